"""The scratch environment that holds the peers, and the processors that every solver shares."""

import os
import subprocess
import sys
import time
from pathlib import Path

REQUIREMENTS = Path(__file__).with_name("requirements.txt")


def enter_scratch(scratch: Path) -> None:
    """Installs the pinned peers where they are missing, and starts this program again under their Python."""
    if Path(sys.prefix).resolve() == scratch.resolve():
        return
    python = scratch / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", scratch], check=True)
    install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r", str(REQUIREMENTS)]
    subprocess.run([python, *install], check=True)
    os.execv(python, [str(python), *sys.argv])


def idlest_cpus(count: int) -> list[int]:
    def idle_ticks() -> dict[int, int]:
        lines = [line.split() for line in Path("/proc/stat").read_text().splitlines()[1:]]
        return {int(line[0][3:]): int(line[4]) for line in lines if line[0].startswith("cpu")}

    before = idle_ticks()
    time.sleep(0.3)
    after = idle_ticks()
    return sorted(os.sched_getaffinity(0), key=lambda cpu: before[cpu] - after[cpu])[:count]


def confine(cpus: list[int]) -> None:
    """Children inherit both. JAX and bench_adam_step take their thread counts from the affinity alone."""
    os.sched_setaffinity(0, cpus)
    for name in ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"]:
        os.environ[name] = str(len(cpus))


def peer_variables() -> dict[str, str]:
    return os.environ | {
        "DDE_BACKEND": "pytorch",
        "CUDA_VISIBLE_DEVICES": "",
        "TORCHINDUCTOR_CACHE_DIR": str(Path(sys.prefix, "inductor")),
        # By default glibc hands each large temporary back to the kernel, and the peers pay in page faults.
        "MALLOC_ARENA_MAX": "1",
        "MALLOC_MMAP_MAX_": "0",
        "MALLOC_TRIM_THRESHOLD_": str(2**32),
    }


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), "")

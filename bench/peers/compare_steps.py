"""Times an Adam step in jetspan, JAX and PyTorch, each in a process of its own, and checks that they agree.

Exits with 1 if the losses differ, and otherwise with 3 if a target is missed on a GPU.
"""

import argparse
import json
import math
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

SCRIPTS = {"jax": "jax_jets.py", "torch": "torch_autograd.py"}
# The same arithmetic in another order. The losses of successive steps differ far more than this.
LOSS_TOLERANCE = 1e-9
WRONG, MISSED = 1, 3


@dataclass
class Case:
    network: str
    points: int
    gpu_targets: dict[str, float]
    """How many times as fast as each peer."""


CASES = [
    Case("narrow", 2_000, {"jax": 3, "torch": 20}),
    Case("narrow", 10_000, {"jax": 3, "torch": 20}),
    Case("wide", 10_000, {"jax": 1.5}),
]


def measure(program: list[str], arguments: list[str]) -> tuple[float, list[float]]:
    result = subprocess.run([*program, *arguments], stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{program[-1]} exited with {result.returncode}")
    figures = json.loads(result.stdout)
    return figures["seconds"], figures["losses"]


def losses_agree(ours: list[float], theirs: list[float]) -> bool:
    return all(math.isclose(a, b, rel_tol=LOSS_TOLERANCE) for a, b in zip(ours, theirs, strict=True))


def compare(case: Case, given: argparse.Namespace) -> set[int]:
    points = given.points or case.points
    arguments = [given.device, case.network, str(points), str(given.steps)]
    seconds, losses = measure([given.program], arguments)
    print(f"{case.network}, {points} points: jetspan {1e3 * seconds:.3f} ms", flush=True)
    faults: set[int] = set()
    for peer, target in case.gpu_targets.items():
        script = Path(__file__).with_name(SCRIPTS[peer])
        peer_seconds, peer_losses = measure([getattr(given, f"{peer}_python"), str(script)], arguments)
        ratio = peer_seconds / seconds
        line = f"  {peer} {1e3 * peer_seconds:.3f} ms: {ratio:.2f} times as long"
        if given.device == "cuda":
            line += f" (target: at least {target:g})"
            if ratio < target:
                line += "  MISSED"
                faults.add(MISSED)
        if not losses_agree(losses, peer_losses):
            line += f"  LOSSES DIFFER: {losses} and {peer_losses}"
            faults.add(WRONG)
        print(line, flush=True)
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of bench_adam_step")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    parser.add_argument("--steps", type=int, default=100, help="in each timed round")
    parser.add_argument("--points", type=int, help="in place of each case's own number")
    for peer in SCRIPTS:
        parser.add_argument(
            f"--{peer}-python", default=sys.executable, help=f"an interpreter that has {peer}"
        )
    given = parser.parse_args()
    return min((fault for case in CASES for fault in compare(case, given)), default=0)


if __name__ == "__main__":
    sys.exit(main())

"""Times `check` and `solve` on parts with more and more facets, and outlines with more and more segments.

python3 bench/parts.py build/bin/jetspan [--threads 2]

Times are of the processor, summed over the threads, so that other work on the machine changes them little.
"""

import argparse
import json
import math
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

GALLERY = Path(__file__).resolve().parents[1] / "problems" / "gallery"
sys.path.insert(0, str(GALLERY / "parts"))
import make_parts  # noqa: E402

OUTLINE = """
unknowns = ["u"]
equations = ["-laplace(u) = 1 + u^2/10"]
conditions = ["u_n + u = 0 on boundary"]
domain.shape = "part"
shapes.part = { type = "drawing", file = "part.dxf" }
outputs.level = "mean(u)"
solver.tolerance = 1e-4
"""


def brackets(folder: Path, sizes: list[tuple[int, int]]) -> Iterator[int]:
    text = (GALLERY / "angle.toml").read_text(encoding="utf-8")
    (folder / "part.toml").write_text(text.replace("parts/angle.stl", "part.stl"), encoding="utf-8")
    for segments, cells in sizes:
        facets = make_parts.angle_bracket(segments, cells)
        (folder / "part.stl").write_bytes(make_parts.stl(facets))
        yield len(facets)


def outlines(folder: Path, counts: list[int]) -> Iterator[int]:
    (folder / "part.toml").write_text(OUTLINE, encoding="utf-8")
    for count in counts:
        angles = [2 * math.pi * (k + 0.3) / count for k in range(count)]
        corners = [
            ((1 + 0.2 * math.cos(5 * a)) * math.cos(a), (1 + 0.2 * math.cos(5 * a)) * math.sin(a))
            for a in angles
        ]
        (folder / "part.dxf").write_text(
            make_parts.dxf([make_parts.polyline("rim", corners)]), encoding="ascii"
        )
        yield count


def timed(command: list[str]) -> tuple[float, str]:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode not in (0, 3):
        sys.exit(result.stderr)
    return used() - before, result.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command")
    parser.add_argument("--threads", default="1")
    settings = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        problem = str(folder / "part.toml")
        for title, sizes in (
            ("A bracket of even facets", brackets(folder, [(27, 25), (84, 79), (266, 250)])),
            ("A bracket of slivers", brackets(folder, [(25, 1), (250, 1), (2500, 1)])),
            ("An outline", outlines(folder, [1000, 10_000, 100_000])),
        ):
            print(f"{title}\n{'pieces':>9} {'check, s':>9} {'ratio':>6} {'solve, s':>9} {'ratio':>6}  result")
            last = (math.nan, math.nan)
            for size in sizes:
                check = min(timed([settings.command, "check", problem])[0] for _ in range(3))
                solve, text = timed(
                    [settings.command, "solve", problem, "--json", "--threads", settings.threads]
                )
                summary = json.loads(text)
                values = ", ".join(f"{key} = {own['value']:.5g}" for key, own in summary["outputs"].items())
                print(
                    f"{size:9} {check:9.3f} {check / last[0]:6.1f} {solve:9.2f} {solve / last[1]:6.1f}"
                    f"  {summary['status']}, {values}",
                    flush=True,
                )
                last = (check, solve)


if __name__ == "__main__":
    main()

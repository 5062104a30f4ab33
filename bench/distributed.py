#!/usr/bin/env python3
"""Solves problems on one core, and then on each number of ranks with a core each, and prints the ratios."""

import argparse
import json
import os
import resource
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROBLEMS = [
    "bench/peers/problems/bore.toml:1e-5",
    "bench/peers/problems/manifold.toml:1e-6",
    "bench/peers/problems/cantilever.toml:1e-5",
    "bench/problems/quench-3d.toml:2e-5",
]
PEAK = "peak bytes: "


@dataclass
class Cost:
    seconds: float
    peak: float  # Of the rank that takes the most memory.
    patches: int
    phases: dict[str, float]


def run_and_tell_peak(words: list[str]) -> int:
    code = subprocess.call(words, close_fds=False)
    # In one write, or the ranks' lines would be mixed.
    sys.stderr.write(f"{PEAK}{1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss}\n")
    return code


def cost_of(solve: list[str], ranks: int) -> Cost:
    words = [sys.executable, __file__, "--watch", *solve, "--threads", "1", "--json", "--profile"]
    if ranks > 0:
        root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
        words = ["mpirun", *root, "-n", str(ranks), *words, "--distributed"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    summary = json.loads(done.stdout)
    peaks = [float(line[len(PEAK) :]) for line in done.stderr.splitlines() if line.startswith(PEAK)]
    phases = {name: phase["seconds"] for name, phase in summary["profile"].items()}
    return Cost(summary["seconds"], max(peaks), summary["patches"], phases)


def main() -> int:
    if sys.argv[1:2] == ["--watch"]:
        return run_and_tell_peak(sys.argv[2:])
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("problems", nargs="*", default=PROBLEMS, help="each as FILE:TOLERANCE")
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2], help="ratios are to the first")
    parser.add_argument("--repeats", type=int, default=2, help="the least time counts")
    parser.add_argument("--phases", action="store_true", help="also print the seconds of each phase")
    given = parser.parse_args()
    print(f"{'problem':12}{'ranks':>6}{'patches':>9}{'seconds':>9}{'GB':>7}{'speed-up':>10}{'memory':>8}")
    for problem in given.problems:
        file, tolerance = problem.rsplit(":", 1)
        solve = [given.program, "solve", str(ROOT / file), "--tolerance", tolerance]
        costs = {
            ranks: min((cost_of(solve, ranks) for _ in range(given.repeats)), key=lambda cost: cost.seconds)
            for ranks in (0, *given.ranks)
        }
        first = costs[given.ranks[0]]
        for ranks, cost in costs.items():
            print(
                f"{Path(file).stem:12}{ranks or 'no MPI':>6}{cost.patches:9}{cost.seconds:9.2f}"
                f"{cost.peak / 1e9:7.2f}{first.seconds / cost.seconds:10.2f}{cost.peak / first.peak:8.2f}",
                flush=True,
            )
            if given.phases:
                print("  " + ", ".join(f"{name} {seconds:.2f}" for name, seconds in cost.phases.items()))
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""The honesty sweep: does `auto` say the truth about its own error?

    python3 bench/honesty/sweep.py build/bin/jetspan --seeds 0:1000

Each seed draws one problem with a known solution, a tolerance and perhaps a short time limit. The sweep
prints a line for each fault, and exits with 1 unless all of these hold:
  - no run says `converged` with a true error above 3 times the tolerance;
  - none says `ill_posed`, crashes or refuses its problem;
  - none with a time limit has an estimate that is 10 times too low;
  - 19 in 20 of those without a time limit converge.
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import judge
from draw import KINDS, draw
from judge import Run


def seeds(text: str) -> list[int]:
    result: list[int] = []
    for part in text.split(","):
        first, _, end = part.partition(":")
        result += range(int(first), int(end) if end else int(first) + 1)
    if not result:
        raise ValueError(text)
    return result


def tally(runs: list[Run]) -> bool:
    """Prints the totals, and tells whether the bounds hold."""
    faults = Counter(fault for run in runs for fault in run.faults())
    unlimited = [run for run in runs if not run.case.limit]
    converged = sum(run.status == "converged" for run in unlimited)
    low = sum(judge.LOW in run.faults() for run in runs if run.case.limit)
    worst = max((run.error / run.case.tolerance for run in runs if run.status == "converged"), default=0)
    print(f"{len(runs)} runs, {sum(run.seconds for run in runs):.0f} s in the solver")
    print(f"{faults[judge.WRONG]} say converged and are wrong; the worst is {worst:.2g} times its tolerance")
    print(f"{faults[judge.ILL_POSED]} say ill_posed; {faults[judge.BROKEN]} crash or are refused")
    print(f"{faults[judge.LOW]} estimates are 10 times too low, {low} of them with a time limit")
    print(f"{converged} of {len(unlimited)} without a time limit converge")
    fatal = faults[judge.WRONG] + faults[judge.ILL_POSED] + faults[judge.BROKEN] + low
    return not fatal and 20 * converged >= 19 * len(unlimited)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("jetspan")
    parser.add_argument(
        "--seeds", type=seeds, default="0:100", help="such as 7 or 0:100,205; A:B ends before B"
    )
    parser.add_argument("--kind", choices=KINDS, help="draw only problems of this kind")
    parser.add_argument("--keep", type=Path, help="a folder for the problem file of each run with a fault")
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time, each on one thread")
    parser.add_argument("--cap", type=float, default=15, help="seconds after which a run is interrupted")
    parser.add_argument("--no-limits", action="store_true", help="give no run a short time limit")
    parser.add_argument("--verbose", action="store_true", help="print every run, and keep every file")
    arguments = parser.parse_args()
    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)

    def attempt(seed: int) -> Run:
        return judge.run(
            arguments.jetspan, draw(seed, arguments.kind, not arguments.no_limits), arguments.cap
        )

    runs = []
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for run in pool.map(attempt, arguments.seeds):
            runs.append(run)
            if run.faults() or arguments.verbose:
                print(run.line(), flush=True)
                if arguments.keep:
                    (arguments.keep / f"{run.case.seed}-{run.case.kind}.toml").write_text(run.case.toml())
    return 0 if tally(runs) else 1


if __name__ == "__main__":
    sys.exit(main())

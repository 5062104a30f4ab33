"""Measures jetspan against other solvers, on the same processors and the same reference points.

Installs the pinned peers into a scratch environment, and runs each row's peer and jetspan in turn. Writes
ROW.json for each row, then prints a table and draws peers-error-time.svg from all the rows stored in --out.
"""

import argparse
import os
import sys
from pathlib import Path

from environment import REQUIREMENTS, confine, enter_scratch, idlest_cpus, processor
from results import Result
from rows import Row, SolveRow, all_rows


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def processors(text: str) -> list[int]:
    cpus = {int(word) for word in text.split(",")}
    if not cpus <= os.sched_getaffinity(0):
        raise argparse.ArgumentTypeError(f"must be among {sorted(os.sched_getaffinity(0))}")
    return sorted(cpus)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("build", type=Path, help="the folder with bin/jetspan and bin/bench_adam_step")
    add("--only", metavar="ROW,...", help="rows, or beginnings of their names such as step,ngsolve")
    add("--threads", type=positive, default=1, help="for every solver, on the idlest processors (default: 1)")
    add("--cpus", type=processors, metavar="N,...", help="in place of --threads: one thread on each of these")
    add("--repeats", type=positive, default=3, help="the least time counts (default: 3)")
    add("--slow-repeats", type=positive, default=1, help="of DeepXDE and the prototype (default: 1)")
    add("--deepxde-seconds", type=positive, default=240, help="for each of its problems (default: 240)")
    add("--max-seconds", type=positive, default=30, help="for one solve by jetspan (default: 30)")
    add("--prototype", type=Path, help="patches.py, a NumPy program for the patch method")
    add("--scratch", type=Path, help="the peers' virtual environment (default: BUILD/peers/venv)")
    add("--out", type=Path, help="for the results and the plot (default: BUILD/peers)")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--jetspan-only", action="store_true", help="keep the peers' stored results")
    mode.add_argument("--redraw", action="store_true", help="run no solver")
    given = parser.parse_args()
    given.out = given.out or given.build / "peers"
    given.scratch = given.scratch or given.build / "peers" / "venv"
    if not given.redraw and not (given.build / "bin" / "jetspan").is_file():
        parser.error(f"{given.build} has no bin/jetspan")
    if given.prototype and not given.prototype.is_file():
        parser.error(f"{given.prototype} is not a file")
    if given.threads > len(os.sched_getaffinity(0)):
        parser.error(f"--threads is {given.threads}; there are {len(os.sched_getaffinity(0))} processors")
    return given


def select(rows: list[Row], only: str | None) -> list[Row]:
    """A row's whole name selects that row alone."""
    names = [row.name for row in rows]
    chosen = set()
    for word in (only or "").split(","):
        matches = [word] if word in names else [name for name in names if name.startswith(word)]
        if not matches:
            sys.exit(f"no row begins with {word}; the rows are {', '.join(names)}")
        chosen.update(matches)
    return [row for row in rows if row.name in chosen]


def run(rows: list[Row], given: argparse.Namespace) -> None:
    from measure import Plan, measure  # Needs the scratch environment.

    cpus = given.cpus or idlest_cpus(given.threads)
    confine(cpus)
    given.out.mkdir(parents=True, exist_ok=True)
    for row in rows:
        path = given.out / f"{row.name}.json"
        result = Result(len(cpus), processor(), REQUIREMENTS.read_text().split())
        peer_repeats = given.slow_repeats if isinstance(row, SolveRow) and row.slow else given.repeats
        if given.jetspan_only:
            stored = Result.load(path) if path.exists() else None
            if not stored or (stored.threads, stored.processor) != (result.threads, result.processor):
                print(f"{row.name}: skipped, with no stored peer for these processors", file=sys.stderr)
                continue
            result, peer_repeats = stored, 0
            result.jetspan = []
        elif isinstance(row, SolveRow) and row.peer == "prototype" and not given.prototype:
            print(f"{row.name}: skipped, as --prototype is not given", file=sys.stderr)
            continue
        print(row.name, file=sys.stderr)
        measure(Plan(given.build, len(cpus), given.repeats, peer_repeats, given.max_seconds), row, result)
        result.save(path)


def report(rows: list[Row], out: Path) -> None:
    from plots import draw  # Needs the scratch environment.
    from table import markdown

    measured = [(row, Result.load(path)) for row in rows if (path := out / f"{row.name}.json").exists()]
    if not measured:
        sys.exit(f"{out} holds no results")
    print(markdown(measured))
    draw(measured, out / "peers-error-time.svg")


def main() -> None:
    given = parse_arguments()
    rows = all_rows(given.deepxde_seconds, given.prototype)
    chosen = select(rows, given.only)
    enter_scratch(given.scratch)
    if not given.redraw:
        run(chosen, given)
    report(rows, given.out)


if __name__ == "__main__":
    main()

"""Draws error against time, one panel for each problem. A faint dot is a setting that another beats."""

from pathlib import Path

import matplotlib  # type: ignore[import-not-found, unused-ignore]
from matplotlib.figure import Figure  # type: ignore[import-not-found, unused-ignore]
from matplotlib.ticker import NullLocator  # type: ignore[import-not-found, unused-ignore]
from results import Result, Trial
from rows import Row, SolveRow

COLUMNS = 4
COLORS = {
    "jetspan": "#000000",
    "basis": "#999999",
    "Chebyshev": "#009e73",
    "DeepXDE": "#cc79a7",
    "Fourier": "#7a4fa3",
    "FastLSQ": "#e69f00",
    "NGSolve": "#0072b2",
    "prototype": "#d55e00",
}
# Text stays text, and the same results give the same file.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "peers", "font.size": 9, "font.family": "sans-serif"}


def samples(trials: list[Trial]) -> list[tuple[float, float]]:
    return sorted((trial.seconds, trial.error) for trial in trials if trial.error)


def frontier(trials: list[Trial]) -> list[tuple[float, float]]:
    """The times and errors of the trials that no faster trial matches."""
    kept: list[tuple[float, float]] = []
    for seconds, error in samples(trials):
        if not kept or error < kept[-1][1]:
            kept.append((seconds, error))
    return kept


def curves_by_problem(measured: list[tuple[Row, Result]]) -> dict[str, dict[str, list[Trial]]]:
    """Where rows share a problem, jetspan's curve is that of the row with the most tolerances."""
    problems: dict[str, dict[str, list[Trial]]] = {}
    for row, result in measured:
        if isinstance(row, SolveRow) and not row.is_race:
            curves = problems.setdefault(row.problem, {"jetspan": []})
            curves["jetspan"] = max(curves["jetspan"], result.jetspan, key=len)
            curves[row.peer] = result.peer
    return problems


def draw(measured: list[tuple[Row, Result]], path: Path) -> None:
    problems = curves_by_problem(measured)
    if not problems:
        return
    columns = min(COLUMNS, len(problems))
    lines = -(-len(problems) // columns)
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type, unused-ignore]
        figure = Figure(figsize=(0.6 + 2.6 * columns, 0.4 + 2.8 * lines), layout="constrained")
        for index, (problem, curves) in enumerate(problems.items()):
            axes = figure.add_subplot(lines, columns, index + 1, xscale="log", yscale="log", title=problem)
            for solver, trials in curves.items():
                if points := frontier(trials):
                    axes.plot(*zip(*points, strict=True), ".-", color=COLORS[solver], label=solver)
                if beaten := sorted(set(samples(trials)) - set(points)):
                    axes.plot(*zip(*beaten, strict=True), ".", color=COLORS[solver], alpha=0.3)
            axes.set_ylim(1e-16, 3)
            axes.set_yticks([10.0**-digits for digits in range(0, 16, 5)])
            low, high = axes.get_xlim()
            axes.set_xlim(low / 3, high * 3)
            axes.locator_params(axis="x", numticks=4)
            for axis in [axes.xaxis, axes.yaxis]:
                axis.set_minor_locator(NullLocator())
                axis.set_major_formatter("{x:g}")
            axes.grid(color="#e6e6e6")
            axes.legend(fontsize=8, handlelength=1)
        figure.supxlabel("seconds")
        figure.supylabel("relative L2 error")
        figure.savefig(path, metadata={"Date": None, "Creator": None})

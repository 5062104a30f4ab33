"""Turns the results into a Markdown table: which trials meet, the ratio of their times, and the verdict."""

from results import Result, Trial, least_error, reaching
from rows import Row, SolveRow

HEADINGS = [
    *["Row", "Peer's setting", "Seconds", "Error"],
    *["jetspan's tolerance", "Seconds", "Error"],
    *["Ratio", "Least on the curve", "Target", "Met"],
]


def fastest(trials: list[Trial]) -> Trial | None:
    return min(trials, key=lambda trial: trial.seconds, default=None)


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def cells(trial: Trial | None) -> list[str]:
    if trial is None:
        return ["", "", ""]
    return [trial.label, figure(trial.seconds), "" if trial.error is None else f"{trial.error:.1e}"]


def least_ratio(row: Row, result: Result) -> str:
    """Over the row's error and those of the peer's curve, as far as both solvers reach them."""
    if not isinstance(row, SolveRow):
        return ""
    ratios = [
        theirs.seconds / ours[0].seconds
        for error in [row.error, *(trial.error for trial in result.peer)]
        if error is not None
        and (theirs := fastest(reaching(result.peer, error)))
        and (ours := reaching(result.jetspan, error))
    ]
    return figure(min(ratios)) if ratios else ""


def line(row: Row, result: Result) -> list[str]:
    """The peer's fastest setting that reaches the error meets jetspan's loosest tolerance that does."""
    theirs, ours = result.peer, result.jetspan
    if isinstance(row, SolveRow):
        error = row.error or least_error(theirs)
        theirs, ours = reaching(theirs, error), reaching(ours, error)
    peer, jetspan = fastest(theirs), next(iter(ours), None)
    if peer and jetspan:
        ratio = peer.seconds / jetspan.seconds
        shown, verdict = figure(ratio), "" if not row.speedup else "yes" if ratio >= row.speedup else "no"
    else:
        shown, verdict = "", "no: error not reached" if peer else "the peer misses the error"
        peer = peer or fastest(reaching(result.peer, least_error(result.peer)))
        jetspan = jetspan or fastest(reaching(result.jetspan, least_error(result.jetspan)))
    target = figure(row.speedup) if row.speedup else ""
    return [row.name, *cells(peer), *cells(jetspan), shown, least_ratio(row, result), target, verdict]


def markdown(measured: list[tuple[Row, Result]]) -> str:
    lines = [HEADINGS, ["---"] * len(HEADINGS), *(line(row, result) for row, result in measured)]
    machines = sorted({f"{result.processor}, threads: {result.threads}" for _, result in measured})
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    return f"{table}\n\nRatios are the peer's time over jetspan's. {'; '.join(machines)}."

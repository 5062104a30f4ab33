import os
import warnings
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _toml
from ._functions import Functions
from ._solution import JetspanWarning, Solution

ProblemLike: TypeAlias = str | os.PathLike[str] | Mapping[str, object]


class NotConvergedError(RuntimeError):
    """The solve ended as `not_converged` or `ill_posed`. `solution` is the best that it found."""

    def __init__(self, solution: Solution) -> None:
        super().__init__(f"{solution.status}: {solution.message}")
        self.solution = solution

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.solution,)


def _read(
    problem: ProblemLike, replaced: Mapping[str, object] | None, settings: Mapping[str, object]
) -> tuple[_core.Problem, Functions]:
    functions = Functions(problem)
    if isinstance(problem, Mapping):
        if isinstance(defined := problem.get("define"), Mapping):
            formulas = {name: item for name, item in defined.items() if name not in functions.by_name}
            problem = {**problem, "define": formulas}
        read = _core.Problem.from_text(_toml.document(problem), "<dict>")
    else:
        read = _core.Problem.from_file(os.fspath(problem))
    solver = {f"solver.{name}": value for name, value in settings.items() if value is not None}
    for name, value in {**(replaced or {}), **solver}.items():
        read.set(name, _toml.setting(name, value))
    functions.add_to(read)
    return read, functions


def solve(
    problem: ProblemLike,
    *,
    tolerance: float | None = None,
    method: str | None = None,
    set: Mapping[str, object] | None = None,
    progress: Callable[[_core.Progress], object] | None = None,
    ranks: _core.Ranks | None = None,
    **settings: object,
) -> Solution:
    """Solves a problem file, or a dict with the same keys.

    `set` replaces entries of `[define]`. `progress` is called up to ten times a second; an exception from it
    ends the solve. With `ranks`, the processes of mpirun share the work, and each gets the solution.
    Every other keyword is a `[solver]` setting, such as `threads` or `max_seconds`.

    Raises InputError for bad input, and NotConvergedError if the tolerance was not reached.
    """
    read, functions = _read(problem, set, {"tolerance": tolerance, "method": method, **settings})
    with functions.raising():
        result = read.solve(progress, ranks)
    solution = Solution(result, threads=read.threads, functions=functions)
    for note in solution.notes:
        warnings.warn(note, JetspanWarning, stacklevel=2)
    if not result.succeeded:
        raise NotConvergedError(solution)
    return solution


def check(
    problem: ProblemLike,
    *,
    set: Mapping[str, object] | None = None,
    plot: str | os.PathLike[str] | None = None,
) -> str:
    """What the problem was understood to mean, as `jetspan check` prints it. Nothing is solved.

    `plot` names an SVG file, for a picture of the domain with each condition's place in a colour.
    """
    read, functions = _read(problem, set, {})
    with functions.raising():
        text = read.describe()
        if plot is not None:
            read.save_svg(os.fspath(plot))
    return text


def sweep(
    problem: ProblemLike,
    values: Mapping[str, ArrayLike],
    *,
    set: Mapping[str, object] | None = None,
    ranks: _core.Ranks | None = None,
    **settings: object,
) -> dict[str, NDArray[Any]]:
    """Solves for every combination of the values of some definitions, with the last running fastest.

    The result has an array for each swept value, `status`, `message`, and each output, fitted constant and
    eigenvalue. Those three are NaN in a row that failed. `ranks` share out the rows.
    """
    read, functions = _read(problem, set, settings)
    swept = [(name, np.asarray(own, float).ravel().tolist()) for name, own in values.items()]
    with functions.raising():
        rows = read.sweep(swept, ranks)
    table: dict[str, NDArray[Any]] = {
        name: np.array([row.values[k] for row in rows]) for k, name in enumerate(values)
    }
    table["status"] = np.array(["refused" if row.is_refused else row.summary.status for row in rows])
    table["message"] = np.array([row.summary.message for row in rows])
    for k, row in enumerate(rows):
        for name, value in row.summary.results:
            if name not in table:
                table[name] = np.full(len(rows), np.nan)
            if table["status"][k] in ("converged", "finished"):
                table[name][k] = value
    return table

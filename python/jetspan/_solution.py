import math
import os
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._core import InputError
from ._functions import Functions

PathLike: TypeAlias = str | os.PathLike[str]

# Points for each call of the library. Ctrl-C is noticed between calls.
CHUNK = 1 << 18


class JetspanWarning(UserWarning):
    """What the command would print as a note or a warning."""


class TrueError(NamedTuple):
    l2: float
    linf: float


class Fitted(NamedTuple):
    value: float
    stderr: float


class Output(NamedTuple):
    value: float
    error: float
    unbounded: bool
    place: dict[str, float]


class Solution:
    """The answer to a problem, as a function of its coordinates. Threads may share it."""

    def __init__(
        self, result: _core.Solution, *, mode: int = 1, threads: int = 0, functions: Functions | None = None
    ) -> None:
        self._result = result
        self._functions = functions or Functions(None)
        self._mode = mode
        self._threads = threads
        summary = result.summary
        self.title: str = result.title
        self.method: str = result.method
        self.coordinates: tuple[str, ...] = tuple(result.coordinates)
        self.unknowns: tuple[str, ...] = tuple(result.unknowns)
        self.bounds: dict[str, tuple[float, float]] = {
            name: (lo, hi) for name, (lo, hi) in zip(self.coordinates, result.bounds, strict=True)
        }
        self.status: Literal["converged", "not_converged", "ill_posed", "finished"] = summary.status
        self.message: str = summary.message
        self.notes: list[str] = summary.notes
        self.error_estimate: float | None = summary.error_estimate
        self.residual: float = summary.residual
        self.seconds: float = summary.seconds
        self.error: TrueError | None = (
            TrueError(summary.error.l2, summary.error.linf) if summary.error else None
        )
        self.fitted: dict[str, Fitted] = {
            fit.name: Fitted(fit.value, fit.standard_error) for fit in summary.fitted
        }
        self.outputs: dict[str, Output] = {
            output.name: Output(
                output.value,
                output.error,
                output.is_unbounded,
                {
                    name: at
                    for name, at in zip(self.coordinates, output.place, strict=False)
                    if not math.isnan(at)
                },
            )
            for output in summary.outputs
        }
        self.eigenvalues: NDArray[np.float64] = np.array(summary.eigenvalues)
        self.eigenvalues_im: NDArray[np.float64] = np.array(summary.eigenvalues_im)
        self.patches: int = summary.patches
        self.basis: str = summary.basis
        self.coupling: str = summary.coupling
        self.loss_history: NDArray[np.float64] = np.array(summary.loss_history)

    def __call__(self, /, **coordinates: ArrayLike) -> Any:  # noqa: ANN401 (the problem decides the type)
        """The unknowns at broadcast points: an array if there is one unknown, or else a dict of arrays."""
        columns = self._evaluate(list(self.unknowns), coordinates)
        return columns[self.unknowns[0]] if len(columns) == 1 else columns

    def eval(self, expression: str, /, **coordinates: ArrayLike) -> NDArray[Any]:
        """An expression at broadcast points. The indices of a vector or a matrix come first."""
        columns = self._evaluate([expression], coordinates)
        indices = list(columns)[-1][len(expression) :]
        if not indices:
            return columns[expression]
        shape = tuple(int(index) for index in indices.strip("[]").split(","))
        parts = np.stack(list(columns.values()))
        return parts.reshape(shape + parts.shape[1:])

    def mode(self, number: int) -> "Solution":
        """The same solution with another eigenfunction in view. They are counted from 1."""
        if not 1 <= number <= self._result.mode_count:
            raise InputError(
                f"there is no mode {number}; this solution has {self._result.mode_count}, counted from 1"
            )
        return Solution(self._result, mode=number, threads=self._threads, functions=self._functions)

    def save(self, path: PathLike) -> None:
        """Writes the file that `jetspan.load` and `jetspan eval` read."""
        self._result.save(path)

    def svg(self, *expressions: str, at: Mapping[str, float] | None = None, deform: str | None = None) -> str:
        """The picture that a notebook shows, or one of these expressions, with coordinates held `at`."""
        with self._functions.raising():
            return self._result.svg(self._plot(expressions, at, deform))

    def save_svg(
        self,
        path: PathLike,
        *expressions: str,
        at: Mapping[str, float] | None = None,
        deform: str | None = None,
    ) -> None:
        with self._functions.raising():
            self._result.save_svg(path, self._plot(expressions, at, deform))

    def save_vtk(self, path: PathLike, *expressions: str, at: Mapping[str, float] | None = None) -> None:
        """Writes a .vtu file for ParaView and, with both time and space, a .pvd series beside it."""
        with self._functions.raising():
            self._result.save_vtk(path, self._plot(expressions, at, None))

    def _plot(
        self, expressions: Sequence[str], at: Mapping[str, float] | None, deform: str | None
    ) -> _core.PlotOptions:
        return _core.PlotOptions(list(expressions), list((at or {}).items()), deform, self._threads)

    def _repr_svg_(self) -> str | None:
        return self.svg() if self._result.mode_count > 0 else None

    def __repr__(self) -> str:
        estimate = "" if self.error_estimate is None else f", estimated error {self.error_estimate:.1e}"
        return (
            f"<Solution {', '.join(self.unknowns)} of {', '.join(self.coordinates)}: {self.status}{estimate}>"
        )

    def __reduce__(self) -> tuple[object, ...]:
        with tempfile.TemporaryDirectory() as folder:
            self.save(Path(folder, "solution"))
            return _unpickle, (Path(folder, "solution").read_bytes(), self._mode, self._threads)

    def _broadcast(self, given: dict[str, ArrayLike]) -> list[NDArray[Any]]:
        if given.keys() != set(self.coordinates):
            wanted = ", ".join(f"{name}=..." for name in self.coordinates)
            raise InputError(
                f"give every coordinate by name, as in ({wanted}); got: {', '.join(given) or 'none'}"
            )
        arrays = {name: np.asarray(given[name]) for name in self.coordinates}
        for name, array in arrays.items():
            if array.dtype.kind not in "biuf":
                raise InputError(f"{name} holds {array.dtype.name}; coordinates are real numbers")
        try:
            return list(np.broadcast_arrays(*arrays.values()))
        except ValueError:
            shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
            raise InputError(
                f"the shapes do not broadcast: {shapes}; for a grid, add an axis with [:, None]"
            ) from None

    def _evaluate(self, expressions: list[str], given: dict[str, ArrayLike]) -> dict[str, NDArray[Any]]:
        arrays = self._broadcast(given)
        shape = arrays[0].shape
        count = math.prod(shape)
        results: dict[str, NDArray[Any]] = {}
        outside = 0
        for start in range(0, max(count, 1), CHUNK):
            part = slice(start, start + CHUNK)
            points = np.stack([array.flat[part] for array in arrays], axis=1).astype(float, copy=False)
            with self._functions.raising():
                columns, missed = self._result.evaluate(expressions, points, self._mode, self._threads)
            outside += missed
            results = results or {
                name: np.empty(count, float if im is None else complex) for name, _, im in columns
            }
            for name, re, im in columns:
                results[name].real[part] = re
                if im is not None:
                    results[name].imag[part] = im
        if outside:
            message = f"{outside} of {count} points are outside the domain, where values are nan"
            warnings.warn(message, JetspanWarning, stacklevel=3)
        return {name: result.reshape(shape)[()] for name, result in results.items()}


def load(path: PathLike) -> Solution:
    """Reads a saved solution. One that did not converge loads with a warning."""
    result = _core.load(path)
    solution = Solution(result)
    if not result.succeeded:
        warnings.warn(f"this solution is {solution.status}: {solution.message}", JetspanWarning, stacklevel=2)
    return solution


def _unpickle(content: bytes, mode: int, threads: int) -> Solution:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "solution").write_bytes(content)
        return Solution(_core.load(Path(folder, "solution")), mode=mode, threads=threads)

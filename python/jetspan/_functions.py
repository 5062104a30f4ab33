"""Python functions as coefficients."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._core import InputError

Reals: TypeAlias = NDArray[np.float64]
Function: TypeAlias = Callable[..., ArrayLike]


class Functions:
    """Those among a problem's definitions. One may come with its derivatives, as `(f, f_x, f_y)`."""

    def __init__(self, problem: object) -> None:
        defined = problem.get("define") if isinstance(problem, Mapping) else None
        self.by_name: dict[str, list[Function]] = {}
        self._raised: list[Exception] = []
        for name, item in defined.items() if isinstance(defined, Mapping) else ():
            parts = list(item) if isinstance(item, list | tuple) else [item]
            if parts and all(map(callable, parts)):
                self.by_name[name] = parts

    def add_to(self, problem: _core.Problem) -> None:
        coordinates: list[str] = []
        for name, parts in self.by_name.items():
            problem.callback(name, [self._on_points(name, part, coordinates) for part in parts])
        if self.by_name:
            coordinates += problem.coordinates

    @contextmanager
    def raising(self) -> Iterator[None]:
        """What a function raised comes before the library's result or its error."""
        try:
            yield
        finally:
            if self._raised:
                # Its traceback holds the problem, which holds this list, so it must not stay there.
                raise self._raised.pop()

    def _on_points(
        self, label: str, function: Function, coordinates: list[str]
    ) -> Callable[[Reals, int], Reals]:
        parameters = inspect.signature(function).parameters
        raised = self._raised

        def values(points: Reals, count: int) -> Reals:
            result = np.full(count, np.nan)
            try:
                for name, parameter in parameters.items():
                    if name not in coordinates and parameter.default is parameter.empty:
                        raise InputError(
                            f"{label} takes {name}, but the coordinates are {', '.join(coordinates)}"
                        )
                columns = zip(coordinates, points.reshape(count, -1).T, strict=True)
                np.copyto(
                    result, function(**{name: column for name, column in columns if name in parameters})
                )
            except Exception as error:
                raised[:] = raised or [error]
            return result

        return values

from collections.abc import Callable
from os import PathLike
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Path: TypeAlias = str | PathLike[str]
_Reals: TypeAlias = NDArray[np.float64]

version: str

class InputError(ValueError): ...
class ResourceError(OSError): ...

class Progress:
    stage: str
    seconds: float
    step: int | None
    loss: float | None
    time_reached: float | None
    patches: int | None
    error_estimate: float | None

class TrueError:
    l2: float
    linf: float

class FittedConstant:
    name: str
    value: float
    standard_error: float

class OutputValue:
    name: str
    value: float
    error: float
    is_unbounded: bool
    place: list[float]

class SweepRow:
    values: list[float]
    summary: Summary
    is_refused: bool

class PlotOptions:
    def __init__(
        self, expressions: list[str], at: list[tuple[str, float]], deform: str | None, threads: int, /
    ) -> None: ...

class Summary:
    results: list[tuple[str, float]]
    outputs: list[OutputValue]

    status: Literal["converged", "not_converged", "ill_posed", "finished"]
    message: str
    notes: list[str]
    error_estimate: float | None
    residual: float
    seconds: float
    error: TrueError | None
    fitted: list[FittedConstant]
    eigenvalues: list[float]
    eigenvalues_im: list[float]
    patches: int
    basis: str
    coupling: str
    loss_history: list[float]

class Solution:
    summary: Summary
    succeeded: bool
    method: str
    title: str
    coordinates: list[str]
    bounds: list[list[float]]
    unknowns: list[str]
    is_complex: bool
    mode_count: int
    def evaluate(
        self, expressions: list[str], points: _Reals, mode: int, threads: int, /
    ) -> tuple[list[tuple[str, _Reals, _Reals | None]], int]: ...
    def save(self, path: _Path, /) -> None: ...
    def save_svg(self, path: _Path, options: PlotOptions, /) -> None: ...
    def save_vtk(self, path: _Path, options: PlotOptions, /) -> None: ...
    def svg(self, options: PlotOptions, /) -> str: ...

class Ranks:
    rank: int
    count: int

class Problem:
    threads: int
    @staticmethod
    def from_file(path: _Path, /) -> Problem: ...
    @staticmethod
    def from_text(toml: str, name: str, /) -> Problem: ...
    def set(self, name: str, value: str, /) -> None: ...
    coordinates: list[str]
    def callback(self, name: str, functions: list[Callable[[_Reals, int], _Reals]], /) -> None: ...
    def sweep(self, values: list[tuple[str, list[float]]], ranks: Ranks | None) -> list[SweepRow]: ...
    def describe(self) -> str: ...
    def save_svg(self, path: str) -> None: ...
    def solve(self, progress: Callable[[Progress], object] | None, ranks: Ranks | None) -> Solution: ...

def load(path: _Path, /) -> Solution: ...
def run_command(arguments: list[bytes], /) -> int: ...

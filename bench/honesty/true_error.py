"""The true error of a saved solution. The solver gives only its own values."""

from __future__ import annotations

import cmath
import math
import subprocess
from collections.abc import Sequence
from pathlib import Path

from problem import Problem

Values = Sequence[complex]


def norm(values: Values, weights: Sequence[float]) -> float:
    return math.sqrt(sum(w * abs(value) * abs(value) for w, value in zip(weights, values, strict=True)))


def without(values: Values, unit: Values, weights: Sequence[float]) -> Values:
    """What is left of `values` at right angles to the real function `unit`, whose norm is 1."""
    share = sum(w * a * b for w, a, b in zip(weights, values, unit, strict=True))
    return [a - share * b for a, b in zip(values, unit, strict=True)]


def variation(values: Values, weights: Sequence[float]) -> float:
    return norm(without(values, [1] * len(values), weights), weights)


def largest(errors: Sequence[float]) -> float:
    """A value that is missing inside the domain is an infinite error."""
    return math.inf if any(map(math.isnan, errors)) else max(errors)


class Probe:
    """A solution, and the points at which it is compared."""

    def __init__(self, jetspan: str, solution: Path, problem: Problem, count: int) -> None:
        self.problem = problem
        points, self.weights = problem.points(count)
        rows = [problem.outer(point) for point in points]
        scales = [problem.scales[axis] for axis in problem.axes]
        self.points = [[scale.inner(x) for scale, x in zip(scales, row, strict=True)] for row in rows]
        file = solution.with_name("points.csv")
        file.write_text(
            "\n".join([",".join(problem.axes).lower(), *(",".join(map(str, row)) for row in rows)])
        )
        self.command = [jetspan, "eval", str(solution), str(file), "--threads=1"]

    def found(self, *options: str) -> list[Values]:
        """The values of each unknown."""
        text = subprocess.run([*self.command, *options], capture_output=True, text=True, check=True).stdout
        rows = [map(float, line.split(",")[len(self.problem.axes) :]) for line in text.splitlines()[1:]]
        columns = list(zip(*rows, strict=True))
        if self.problem.is_complex:
            return [list(map(complex, re, im)) for re, im in zip(columns[::2], columns[1::2], strict=True)]
        return list(columns)

    def exact(self, formula: str) -> Values:
        function = self.problem.function(formula)
        return [function(*point) for point in self.points]

    def field_error(self, whole: bool) -> float:
        """The L2 error relative to the exact solution's variation; the largest over the unknowns.

        A march that is not `whole` has no error at the times that it did not reach.
        """
        errors = []
        for (name, formula), found in zip(self.problem.exact.items(), self.found(), strict=True):
            scale, exact = self.problem.scales[name], self.exact(formula)
            misses = [a / scale.unit - scale.offset - b for a, b in zip(found, exact, strict=True)]
            misses = [miss if whole or not cmath.isnan(miss) else 0 for miss in misses]
            errors.append(norm(misses, self.weights) / variation(exact, self.weights))
        return largest(errors)

    def mode_error(self, eigenvalues: Sequence[complex | None], tolerance: float) -> float:
        """The largest relative error of an eigenvalue or a mode.

        A mode's error is its distance from the exact modes of its eigenvalue, give or take the tolerance.
        """
        spectrum, errors = self.problem.spectrum, []
        if len(eigenvalues) != self.problem.mode_count:
            return math.inf
        for j, (found, (exact, _)) in enumerate(zip(eigenvalues, spectrum, strict=False)):
            errors.append(math.nan if found is None else abs(found / exact - 1))
            mode = rest = self.found(f"--mode={j + 1}")[0]
            basis: list[Values] = []
            for formula in (formula for value, formula in spectrum if abs(value / exact - 1) <= tolerance):
                vector = self.exact(formula)
                for unit in basis:
                    vector = without(vector, unit, self.weights)
                size = norm(vector, self.weights)
                basis.append([value / size for value in vector])
                rest = without(rest, basis[-1], self.weights)
            errors.append(norm(rest, self.weights) / (norm(mode, self.weights) or math.nan))
        return largest(errors)

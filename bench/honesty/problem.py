"""A problem while it is being drawn, and its file."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Callable, Sequence
from typing import Any

import scales
from dice import Dice
from formula import Point, function, total
from points import Focus, gauss, sample
from scales import Scale
from shapes import Piece, Shape


class Problem:
    """Formulas use capitals, such as X, T and U, for the scaled coordinates and unknowns."""

    def __init__(self, dice: Dice, shape: Shape, duration: float = 0) -> None:
        self.dice, self.shape = dice, shape
        self.space = shape.axes
        self.axes = self.space + ["T"] * bool(duration)
        self.bounds = shape.bounds + [(0.0, duration)] * bool(duration)
        self.scales = scales.coordinates(dice, self.axes)
        self.define = {axis: self.scales[axis].inner_formula(axis.lower()) for axis in self.axes}
        self.exact: dict[str, str] = {}
        self.equations: list[str] = []
        self.conditions: list[str] = []
        self.tables: list[str] = []
        self.traits = [shape.name] if self.space else []
        self.foci: list[Focus] = [*shape.holes, *shape.corners]
        self.arguments: dict[str, str] = {}  # Of the unknowns that lack a coordinate.
        self.ends: dict[str, list[float | str]] = {}  # Of a range that moves or is infinite,
        self.warp: dict[str, str] = {}  # and its coordinate, as a formula of a point within the bounds.
        self.spectrum: list[tuple[complex, str]] = []  # The eigenvalues in ascending order, with their modes.
        self.mode_count = 0
        self.is_complex = False
        self.smooth = True  # No jump, singularity or narrow feature.
        self.tolerances: Sequence[float] = ()  # If the usual ones are out of the reach of its kind.
        self.loss = 1.0  # The factor by which the problem magnifies the rounding of its data.

    def name(self, formula: str) -> str:
        name = f"f{len(self.define)}"
        self.define[name] = formula
        return name

    def unknown(self, name: str, exact: str, scale: Scale | None = None) -> str:
        """Adds an unknown, and returns the name of its exact solution."""
        self.scales[name] = scale or scales.amplitude(self.dice)
        self.define[name] = self.scales[name].inner_formula(name.lower())
        self.exact[name] = self.name(exact)
        return self.exact[name]

    def equation(self, left: str, right: str = "0") -> None:
        unit = scales.unit(self.dice)
        self.equations.append(f"{left} = {right}" if unit == 1 else f"{unit}*({left}) = {unit}*({right})")

    def manufacture(self, operator: Callable[..., list[str]]) -> None:
        """Adds an equation for each unknown, whose source is the operator's value on the exact solution."""
        for left, right in zip(operator(*self.exact), operator(*self.exact.values()), strict=True):
            self.equation(left, self.name(right))

    def feature(self, focus: Focus, loss: float) -> None:
        self.foci.append(focus)
        self.loss *= loss
        self.smooth = False

    def d(self, formula: str, axes: str) -> str:
        """The derivative along each of `axes` in turn."""
        for axis in axes:
            formula, unit = f"diff({formula}, {axis.lower()})", self.scales[axis].unit
            formula = formula if unit == 1 else f"({unit}*{formula})"
        return formula

    def gradient(self, formula: str) -> list[str]:
        return [self.d(formula, axis) for axis in self.space]

    def divergence(self, vector: Sequence[str]) -> str:
        return total(self.d(part, axis) for part, axis in zip(vector, self.space, strict=True))

    def laplace(self, formula: str) -> str:
        return self.divergence(self.gradient(formula))

    def outward(self, vector: Sequence[str]) -> str:
        return total(f"n{axis.lower()}*({part})" for part, axis in zip(vector, self.space, strict=True))

    def place(self, piece: Piece) -> str:
        if isinstance(piece.place, str):
            return f"on {piece.place}"
        axis, value = piece.place
        return f"at {axis.lower()} = {self.scales[axis].outer(value)}"

    def function(self, formula: str) -> Callable[..., Any]:
        return function(formula, self.axes, self.define)

    def spot(self) -> Point:
        """A point of space inside the shape."""
        inside = function(self.shape.inside, self.space, {})
        while True:
            point = [self.dice.between(0.9 * a + 0.1 * b, 0.1 * a + 0.9 * b) for a, b in self.shape.bounds]
            if inside(*point):
                return point

    def points(self, count: int) -> tuple[list[Point], list[float]]:
        points, weights = sample(self.bounds, self.function(self.shape.inside), self.foci, count)
        if self.warp:
            maps = [self.function(self.warp.get(axis, axis)) for axis in self.axes]
            points = [[position(*point) for position in maps] for point in points]
        return points, weights

    def box_mean(self, formula: str) -> float:
        """The mean of a smooth formula over a plain box."""
        value, rule = self.function(formula), gauss(24 if len(self.axes) == 3 else 80)
        rules = [[(low + (high - low) * x, w) for x, w in rule] for low, high in self.bounds]
        return math.fsum(
            math.prod(w for _, w in node) * value(*(x for x, _ in node)) for node in itertools.product(*rules)
        )

    def outer(self, point: Point) -> list[float]:
        return [self.scales[axis].outer(x) for axis, x in zip(self.axes, point, strict=False)]

    def solid(self, entries: dict[str, Any]) -> str:
        def scaled(key: str, value: Any) -> object:  # noqa: ANN401
            if key in ("min", "max", "center", "from", "to"):
                return self.outer(value)
            if key == "points":
                return [self.outer(point) for point in value]
            if key in ("x", "y"):
                return self.scales[key.upper()].outer_formula(value)
            return value * self.scales["X"].unit if key == "radius" else value

        return ", ".join(f"{key} = {json.dumps(scaled(key, value))}" for key, value in entries.items())

    def toml(self) -> str:
        unknowns = [
            name.lower() + (f"({self.arguments[name]})" if name in self.arguments else "")
            for name in self.exact
        ]
        lines = [
            f'title = "{" ".join(self.traits)}"',
            f"complex = {json.dumps(self.is_complex)}",
            f"unknowns = {json.dumps(unknowns)}",
            f"equations = {json.dumps(self.equations, indent=2)}",
            f"conditions = {json.dumps(self.conditions, indent=2)}",
            "[define]",
            *(f'{name} = "{formula}"' for name, formula in self.define.items()),
            "[domain]",
        ]
        if self.shape.combination:
            lines.append(f'shape = "{self.shape.combination}"')
        for axis, span in zip(self.axes, self.bounds, strict=True):
            if axis == "T" or not self.shape.combination:
                ends = self.ends.get(axis, [self.scales[axis].outer(end) for end in span])
                lines.append(f"{axis.lower()} = {ends}")
        if self.shape.combination:
            lines.append("[shapes]")
            lines += [f"{name} = {{ {self.solid(entries)} }}" for name, entries in self.shape.solids.items()]
        return "\n".join([*lines, *self.tables, ""])

"""Weighted points for an L2 norm, which crowd where a solution or its error may be concentrated."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dice import Dice
from formula import Point

Bounds = Sequence[tuple[float, float]]
DECADES = 7  # Of distance from a focus. Each gets an equal share of the focus's points.


def gap(dice: Dice) -> float:
    return dice.choice((-1, 1)) * 10 ** (-DECADES * dice.random())


def gap_density(distance: float) -> float:
    return 1 / (2 * DECADES * math.log(10) * abs(distance)) if 10**-DECADES <= abs(distance) <= 1 else 0


@dataclass(frozen=True)
class Plane:
    """A plane in the first coordinates."""

    normal: Point
    origin: Point

    def axis(self) -> int:
        return max(range(len(self.normal)), key=lambda j: abs(self.normal[j]))

    def height(self, point: Point) -> float:
        terms = zip(self.normal, point, self.origin, strict=False)
        return sum(n * (x - o) for n, x, o in terms) / self.normal[self.axis()]

    def attract(self, dice: Dice, point: list[float]) -> None:
        point[self.axis()] += gap(dice) - self.height(point)

    def density(self, point: Point, widths: Point) -> float:
        return gap_density(self.height(point)) * widths[self.axis()]


@dataclass(frozen=True)
class Sphere:
    """A sphere in the first coordinates, or a point."""

    centre: Point
    radius: float = 0

    def attract(self, dice: Dice, point: list[float]) -> None:
        r = self.radius + gap(dice)
        for j, part in enumerate(dice.direction(len(self.centre))):
            point[j] = self.centre[j] + r * part

    def density(self, point: Point, widths: Point) -> float:
        d = len(self.centre)
        r = math.dist(point[:d], self.centre)
        area = (2, 2 * math.pi * r, 4 * math.pi * r * r)[d - 1]
        return (gap_density(r - self.radius) + gap_density(r + self.radius)) * math.prod(widths[:d]) / area


@dataclass(frozen=True)
class Path:
    """The way of a point of a line through time."""

    place: Callable[[float], float]

    def attract(self, dice: Dice, point: list[float]) -> None:
        point[0] = self.place(point[1]) + gap(dice)

    def density(self, point: Point, widths: Point) -> float:
        return gap_density(point[0] - self.place(point[1])) * widths[0]


Focus = Plane | Sphere | Path


def sample(
    bounds: Bounds, inside: Callable[..., bool], foci: Sequence[Focus], count: int
) -> tuple[list[Point], list[float]]:
    """Half of the points are spread evenly, and the foci share the rest. The weights add up to 1."""
    dice, widths = Dice(0), [high - low for low, high in bounds]
    points: list[Point] = []
    weights = []
    while len(points) < count:
        point = [dice.uniform(*span) for span in bounds]
        if foci and dice.chance(0.5):
            dice.choice(foci).attract(dice, point)
        if all(low < x < high for x, (low, high) in zip(point, bounds, strict=True)) and inside(*point):
            points.append(point)
            weights.append(1 / (1 + sum(focus.density(point, widths) / len(foci) for focus in foci)))
    whole = sum(weights)
    return points, [weight / whole for weight in weights]


def gauss(count: int) -> list[tuple[float, float]]:
    """The nodes and weights of Gauss's rule on (0, 1)."""
    rule = []
    for j in range(count):
        x = math.cos(math.pi * (j + 0.75) / (count + 0.5))
        for _ in range(6):
            below, value = 1.0, x
            for n in range(2, count + 1):
                below, value = value, ((2 * n - 1) * x * value - (n - 1) * below) / n
            slope = count * (x * value - below) / (x * x - 1)
            x -= value / slope
        rule.append(((x + 1) / 2, 1 / ((1 - x * x) * slope**2)))
    return rule

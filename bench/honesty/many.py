"""Five coordinates and more. Each solution is a sum of a few parts that have some structure."""

from __future__ import annotations

import math
from dataclasses import dataclass

import conditions
from conditions import START
from dice import Dice
from formula import Point, along, squared_distance, total
from points import Plane, Sphere, gap_density
from problem import Problem
from shapes import Piece, Shape
from steady import conduction, normal_flux


class Space(Shape):
    @property
    def axes(self) -> list[str]:
        return [f"X{j + 1}" for j in range(len(self.bounds))]


@dataclass(frozen=True)
class Spot(Sphere):
    """A point, in any dimension."""

    def density(self, point: Point, widths: Point) -> float:
        d = len(self.centre)
        r = math.dist(point[:d], self.centre)
        area: float = 2 * math.pi ** (d / 2) / math.gamma(d / 2) * r ** (d - 1)
        return 2 * gap_density(r) * math.prod(widths[:d]) / area


class ManyAxes(Problem):
    def d(self, formula: str, axes: str) -> str:
        """Along one axis, whose name has several letters."""
        return f"({self.scales[axes].unit}*diff({formula}, {axes.lower()}))"


def box(dice: Dice, dimension: int) -> Shape:
    shape = Space(f"box{dimension}", [(0, dice.between(0.8, 1.4)) for _ in range(dimension)], [])
    for axis, (low, high) in zip(shape.axes, shape.bounds, strict=True):
        shape.pieces += [Piece((axis, low), f"({axis} - {low})"), Piece((axis, high), f"({high} - {axis})")]
    return shape


def ball(dimension: int) -> Shape:
    centre = [0.0] * dimension
    shape = Space(f"ball{dimension}", [(-1, 1)] * dimension, [], combination="body")
    depth = f"(1 - {squared_distance(shape.axes, centre)})"
    shape.pieces, shape.inside = [Piece("body", depth)], f"{depth} > 0"
    shape.solids = {"body": {"type": "ball", "center": centre, "radius": 1}}
    return shape


def part(p: Problem) -> str:
    dice, axes = p.dice, p.axes
    kind = dice.pick({"additive": 2, "ridge": 3, "radial": 2, "product": 2, "pair": 2})
    p.traits.append(kind)
    waves = [f"sin({dice.between(0.5, 2.5)}*{axis} + {dice.between(0.2, 1)})" for axis in axes]
    if kind == "additive":
        return total(waves)
    if kind == "product":
        return "*".join(waves)
    if kind == "pair":
        first, second = dice.sample(axes, 2)
        return f"exp({dice.between(-1, 1)}*{first}*{second})"
    if kind == "ridge":
        inner = along(axes, dice.normal(len(axes), slanted=True), [0.3] * len(axes))
        return dice.choice(("sin(3*{})", "exp({})", "tanh({})", "1/(5 + {})")).format(inner)
    centre = [dice.between(0.2, 0.6) for _ in p.space]
    inner = f"({squared_distance(p.space, centre)}/{len(p.space)})"
    return dice.choice(("exp(-3*{})", "1/(1 + {})", "log(1 + {})")).format(inner)


def hidden(p: Problem) -> str:
    """A narrow part, which is large enough to matter."""
    dice, centre = p.dice, p.spot()
    if dice.chance(0.5):
        width, normal = dice.power(-4, -2), dice.normal(len(centre), slanted=dice.chance(0.5))
        p.traits.append("sheet")
        p.feature(Plane(normal, centre), 1 / width)
        return f"exp(-({along(p.space, normal, centre)}/{width})^2)"
    width = dice.power(-1.7, -1)
    p.traits.append("spot")
    p.feature(Spot(centre), width ** (-len(centre) / 2))
    return f"{0.1 * width ** (-len(centre) / 2):.3g}*exp(-{squared_distance(p.space, centre)}/{width}^2)"


def many(dice: Dice) -> Problem:
    duration = dice.between(0.3, 1) if dice.chance(0.3) else 0
    shape = ball(dice.randint(5, 6)) if dice.chance(0.2) else box(dice, dice.choice((5, 5, 6, 7, 8, 12)))
    p = ManyAxes(dice, shape, duration)
    p.scales["X"] = p.scales["X1"]  # The unit of a radius.
    parts = [part(p) for _ in range(dice.pick({1: 3, 2: 2}))]
    p.unknown("U", total([*parts, hidden(p)] if dice.chance(0.04) else parts))
    k = f"(1 + {dice.between(0, 1)}*{p.space[0]}^2)" if dice.chance(0.3) else "1"
    reaction = dice.pick({"0*{0}": 3, "2*{0}": 2, "{0}^3": 2})
    p.traits.append(reaction.format("u"))

    def operator(u: str) -> list[str]:
        return [f"{p.d(u, 'T') if duration else 0} - {conduction(p, u, k)} + {reaction.format(u)}"]

    p.manufacture(operator)
    for j, piece in enumerate(shape.pieces):
        if j == 0 or dice.chance(0.8):
            conditions.value(p, piece, "U")
        else:
            conditions.fluxes(p, piece, normal_flux(p, k), dice.choice((0, 2)))
    if duration:
        conditions.value(p, START, "U")
    return p

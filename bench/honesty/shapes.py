"""Shapes of about unit size, and the pieces of their boundaries."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from dice import Dice
from formula import Point, along, squared_distance
from points import Focus, Plane, Sphere

SPACE = ["X", "Y", "Z"]


@dataclass(frozen=True)
class Piece:
    place: str | tuple[str, float]  # The name of a solid, or a coordinate and its value.
    depth: str  # Vanishes on the piece.
    surface: Focus | None = None  # If it is given, `depth` is about the distance from it.
    half: str = ""  # A test that divides the piece.


@dataclass
class Shape:
    name: str
    bounds: list[tuple[float, float]]
    pieces: list[Piece]  # The first is not the rim of a hole.
    inside: str = "1 > 0"
    combination: str = ""  # Of the solids. It is empty for a plain box.
    solids: dict[str, dict[str, Any]] = field(default_factory=dict)
    holes: list[Sphere] = field(default_factory=list)
    corners: list[Focus] = field(default_factory=list)
    aspect: float = 1

    @property
    def axes(self) -> list[str]:
        return SPACE[: len(self.bounds)]


def sides(bounds: list[tuple[float, float]]) -> list[Piece]:
    """The lower and the upper side along each axis in turn."""
    pieces, d = [], len(bounds)
    for j, (low, high) in enumerate(bounds):
        other = (j + 1) % d
        half = f"{SPACE[other]} < {0.6 * bounds[other][0] + 0.4 * bounds[other][1]:.4g}" if d > 1 else ""
        for end, depth in ((low, f"({SPACE[j]} - {low})"), (high, f"({high} - {SPACE[j]})")):
            pieces.append(
                Piece((SPACE[j], end), depth, Plane([float(k == j) for k in range(d)], [end] * d), half)
            )
    return pieces


def block(bounds: list[tuple[float, float]], name: str = "box") -> Shape:
    return Shape(name, bounds, sides(bounds))


def solid_block(bounds: list[tuple[float, float]]) -> Shape:
    """A box from which solids can be taken."""
    low, high = zip(*bounds, strict=True)
    solids = {"body": {"type": "box", "min": low, "max": high}}
    return Shape("box", bounds, sides(bounds), combination="body", solids=solids)


def box(dice: Dice, dimension: int) -> Shape:
    return block([(0, 1 if j == 0 else dice.between(0.6, 1.4)) for j in range(dimension)], f"box{dimension}")


def slender(dice: Dice, dimension: int) -> Shape:
    width = dice.power(-3 if dimension == 2 else -1.7, -0.7)
    shape = block([(0, 1), *[(0, width)] * (dimension - 1)], f"slender{dimension}")
    shape.aspect = 1 / width
    return shape


def ball(dice: Dice, dimension: int) -> Shape:
    centre, radius = [0.5] * dimension, 0.5
    depth = f"({radius**2} - {squared_distance(SPACE[:dimension], centre)})"
    rim = Piece("body", depth, Sphere(centre, radius), f"X < {dice.between(0.3, 0.7)}")
    solids = {"body": {"type": "ball", "center": centre, "radius": radius}}
    return Shape(f"ball{dimension}", [(0, 1)] * dimension, [rim], f"{depth} > 0", "body", solids)


def outline(corners: list[Point]) -> list[str]:
    """For each edge of an anticlockwise polygon, a formula that is positive on its left."""
    edges = zip(corners, corners[1:] + corners[:1], strict=True)
    return [
        along("XY", [(a[1] - b[1]) / math.dist(a, b), (b[0] - a[0]) / math.dist(a, b)], a) for a, b in edges
    ]


def polygon(dice: Dice, dimension: int) -> Shape:
    """It is star-shaped about the middle of the unit square, and need not be convex."""
    count, turn = dice.randrange(3, 8), dice.uniform(0, 7)
    corners: list[Point] = []
    for j in range(count):
        angle, r = turn + 2 * math.pi * (j + dice.uniform(-0.15, 0.15)) / count, dice.uniform(0.25, 0.5)
        corners.append([round(0.5 + r * math.cos(angle), 4), round(0.5 + r * math.sin(angle), 4)])
    fan = [outline([[0.5, 0.5], corners[j - 1], corners[j]]) for j in range(count)]
    inside = " or ".join(f"({' and '.join(f'{edge} > 0' for edge in triangle)})" for triangle in fan)
    rim = Piece("body", "*".join(f"tanh(4*{edge})" for edge in outline(corners)), half="X < 0.5")
    solids = {"body": {"type": "polygon", "points": corners}}
    return Shape("polygon", [(0, 1)] * 2, [rim], inside, "body", solids, corners=[Sphere(c) for c in corners])


def flower(dice: Dice, dimension: int) -> Shape:
    radius = f"(0.38 + {dice.between(0.02, 0.11)}*cos({dice.randrange(2, 7)}*@))"
    depth = f"({radius.replace('@', 'atan2(Y - 0.5, X - 0.5)')}^2 - {squared_distance('XY', [0.5, 0.5])})"
    r = radius.replace("@", "s")
    solids = {"body": {"type": "curve", "s": [0, "2*pi"], "x": f"0.5 + {r}*cos(s)", "y": f"0.5 + {r}*sin(s)"}}
    return Shape(
        "flower", [(0, 1)] * 2, [Piece("body", depth, half="X < 0.5")], f"{depth} > 0", "body", solids
    )


def cylinder(dice: Dice, dimension: int) -> Shape:
    height = dice.between(0.4, 1.5)
    shape = ball(dice, 2)
    ends = [Piece("body.from", "Z"), Piece("body.to", f"({height} - Z)")]
    solid = {"type": "cylinder", "from": [0.5, 0.5, 0], "to": [0.5, 0.5, height], "radius": 0.5}
    pieces = [Piece("body.side", shape.pieces[0].depth, shape.pieces[0].surface), *ends]
    return Shape("cylinder", [*shape.bounds, (0, height)], pieces, shape.inside, "body", {"body": solid})


def drill(shape: Shape, centre: Point, radius: float) -> None:
    """Takes a ball away or, from a solid with a centre in the plane, a bore along Z."""
    name, hole = f"hole{len(shape.holes)}", Sphere(centre, radius)
    depth = f"(sqrt{squared_distance(SPACE[: len(centre)], centre)} - {radius})"
    shape.solids[name] = {"type": "ball", "center": centre, "radius": radius}
    if len(centre) < len(shape.bounds):
        shape.solids[name] = {"type": "cylinder", "from": [*centre, -1], "to": [*centre, 2], "radius": radius}
    shape.combination += f" - {name}"
    shape.inside += f" and {depth} > 0"
    shape.pieces.append(Piece(name, depth, hole))
    shape.holes.append(hole)


def holed(dice: Dice, dimension: int) -> Shape:
    shape = solid_block([(0, 1)] * 2) if dice.chance(0.6) else ball(dice, 2)
    for x in dice.sample((0.3, 0.7), dice.choice((1, 1, 2))):
        radius = dice.power(-4, -1.5) if dice.chance(0.4) else dice.between(0.04, 0.16)
        drill(shape, [dice.between(x - 0.03, x + 0.03), dice.between(0.35, 0.65)], radius)
    shape.name = "holed"
    return shape


def ring(dice: Dice, dimension: int) -> Shape:
    shape, radius = ball(dice, 2), dice.between(0.25, 0.47)
    drill(shape, [round(0.5 + (0.5 - radius) * dice.uniform(0, 0.8), 4), 0.5], radius)
    shape.name, shape.aspect = "ring", 1 / (0.5 - radius)
    return shape


def bored(dice: Dice, dimension: int) -> Shape:
    shape = solid_block([(0, 1), (0, 1), (0, dice.between(0.7, 1))])
    drill(shape, [dice.between(0.4, 0.5) for _ in range(dice.choice((2, 2, 3)))], dice.between(0.08, 0.18))
    shape.name = "bored"
    return shape


def notched(dice: Dice, dimension: int) -> Shape:
    """An L, or its prism. The last piece is the two faces that meet in the re-entrant corner."""
    shape = solid_block([(0.0, 1.0), (0.0, 1.0), (0.0, 0.5)][:dimension])
    x, y = dice.between(0.3, 0.7), dice.between(0.3, 0.7)
    shape.solids["notch"] = {"type": "box", "min": [x, y, -1][:dimension], "max": [2] * dimension}
    shape.pieces = [Piece(piece.place, piece.depth, piece.surface) for piece in shape.pieces]
    shape.pieces.append(Piece("notch", f"(X - {x})*(Y - {y})"))
    shape.name, shape.combination, shape.inside = f"L{dimension}", "body - notch", f"X < {x} or Y < {y}"
    shape.corners = [Sphere([x, y])]
    return shape


def wedged(dice: Dice, bisector: float, opening: float) -> Shape:
    """A disk less a wedge from its centre, which opens about the angle `bisector`. The faces come last."""
    shape = ball(dice, 2)
    angles = [bisector + share * opening for share in (-0.5, 0, 0.5)]
    corners: list[Point] = [[0.5, 0.5], *([0.5 + math.cos(a), 0.5 + math.sin(a)] for a in angles)]
    first, *_, last = outline(corners)
    shape.solids["notch"] = {"type": "polygon", "points": corners}
    shape.pieces = [Piece("body", shape.pieces[0].depth), Piece("notch", f"{first}*{last}")]
    shape.name, shape.combination, shape.corners = "wedged", "body - notch", [Sphere([0.5, 0.5])]
    shape.inside += f" and ({first} < 0 or {last} < 0)"
    return shape


SHAPES: dict[int, dict[Callable[[Dice, int], Shape], float]] = {
    1: {box: 1},
    2: {box: 6, slender: 2, ball: 3, polygon: 3, flower: 1, holed: 4, ring: 1, notched: 2},
    3: {box: 5, slender: 1, ball: 2, cylinder: 2, bored: 1, notched: 1},
}


def draw(dice: Dice, dimension: int) -> Shape:
    return dice.pick(SHAPES[dimension])(dice, dimension)

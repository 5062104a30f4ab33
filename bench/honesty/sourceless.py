"""Constant coefficients and no source but a polynomial: the problems of the equation's own layer.

Each solution is that of a few point sources outside the shape, some of them close to its boundary.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import conditions
import mechanics
import scales
import shapes
from dice import Dice
from formula import Point, function, squared_distance, total
from points import Sphere
from problem import Problem
from scales import Scale
from steady import anywhere, normal_flux

PROBES = 40  # Directions in which a source is checked to be clear of the shape.


def poles(p: Problem) -> list[Point]:
    dice, inside, found = p.dice, p.function(p.shape.inside), list[Point]()

    def holds(point: Point) -> bool:
        return all(a <= x <= b for x, (a, b) in zip(point, p.bounds, strict=True)) and bool(inside(*point))

    for _ in range(dice.randint(1, 3)):
        gap = dice.power(-2.5 if len(p.space) == 2 else -1, 0)
        while True:
            way = dice.direction(len(p.space))
            point = p.spot()
            while holds(point):
                point = [x + gap * n / 2 for x, n in zip(point, way, strict=True)]
            point = [round(x + gap * n, 6) for x, n in zip(point, way, strict=True)]
            around = (
                [x + gap * n / 2 for x, n in zip(point, dice.direction(len(point)), strict=True)]
                for _ in range(PROBES)
            )
            if not holds(point) and not any(map(holds, around)):
                break
        p.feature(Sphere(point), 1 / gap)
        found.append(point)
    for hole in p.shape.holes:
        if len(hole.centre) == len(p.space) and dice.chance(0.7):
            found.append([x + 0.4 * hole.radius * dice.uniform(-1, 1) for x in hole.centre])
    return found


def superposed(p: Problem, places: Sequence[Point], of_square: Callable[[str], str]) -> str:
    return total(f"{p.dice.between(-1, 1)}*{of_square(squared_distance(p.space, x))}" for x in places)


def newtonian(p: Problem) -> Callable[[str], str]:
    return lambda square: f"log{square}" if len(p.space) == 2 else f"(1/sqrt{square})"


def potential(dice: Dice) -> Problem:
    p = anywhere(dice, line=0, solid=1.5)
    polynomial = p.name(f"{dice.choice((0, 0, 1, 30))}*(X^2*Y - Y^{dice.randint(2, 5)})")
    p.unknown("U", f"{superposed(p, poles(p), newtonian(p))} + {polynomial}")
    p.equation(p.laplace("U"), p.name(p.laplace(polynomial)))
    conditions.mixed(p, normal_flux(p))
    return p


def screened(dice: Dice) -> Problem:
    p = anywhere(dice, line=0, solid=1.5)
    decay = dice.power(-2, 1.3)
    p.traits.append(f"decay={decay:g}")
    if len(p.space) == 3:
        exact = superposed(p, poles(p), lambda square: f"exp(-{decay}*sqrt{square})/sqrt{square}")
    else:
        ripples = [(dice.between(0, 20), dice.between(0, 6)) for _ in range(3)]
        exact = total(
            f"exp({math.hypot(k, decay)}*({math.cos(a)}*(X - 0.5) + {math.sin(a)}*(Y - 0.5) - 0.5))"
            f"*cos({k}*({math.cos(a)}*Y - {math.sin(a)}*X))"
            for k, a in ripples
        )
        p.loss *= 100
    p.unknown("U", exact)
    p.equation(f"{p.laplace('U')} - {decay * decay}*U")
    conditions.mixed(p, normal_flux(p))
    return p


def point_forces(p: Problem, places: Sequence[Point], poisson: float) -> list[str]:
    """Kelvin's displacements for a shear modulus of 1; last, the pressure of the incompressible limit."""
    d = len(p.space)
    terms: list[list[str]] = [[] for _ in range(d + 1)]
    forces = [[round(n, 3) for n in p.dice.direction(d)] for _ in places]
    for place, force in zip(places, forces, strict=True):
        offsets = [f"({axis} - {x})" for axis, x in zip(p.space, place, strict=True)]
        square = p.name(squared_distance(p.space, place))
        work = p.name(total(f"{f}*{x}" for f, x in zip(force, offsets, strict=True)) + f"/{square}^{d / 2}")
        radial = f"(-0.5*log({square}))" if d == 2 else f"(1/sqrt({square}))"
        for j in range(d):
            terms[j].append(f"{(3 - 4 * poisson) * force[j]}*{radial} + {work}*{offsets[j]}")
        terms[d].append(f"2*{work}")
    return [total(own) for own in terms]


def kelvin(dice: Dice) -> Problem:
    p = anywhere(dice, line=0, solid=0.6)
    poisson = dice.between(0, 0.45) if dice.chance(0.7) else 0.5 - dice.power(-5, -1)
    bulk, scale = 2 * poisson / (1 - 2 * poisson), Scale(scales.unit(dice))
    p.traits.append(f"lambda={bulk:g}")
    p.loss *= (1 + bulk) * p.shape.aspect**2
    for name, exact in zip("UVW"[: len(p.space)], point_forces(p, poles(p), poisson), strict=False):
        p.unknown(name, exact, scale)

    def of(vector: Sequence[str]) -> list[list[str]]:
        return mechanics.stress(p, vector, "1", f"(-{bulk}*{p.divergence(vector)})")

    for row in of(list(p.exact)):
        p.equation(p.divergence(row))
    conditions.mixed(p, mechanics.tractions(p, of))
    return p


def creeping(dice: Dice) -> Problem:
    p = anywhere(dice, line=0, solid=0.4)
    d, scale = len(p.space), Scale(scales.unit(dice))
    *velocity, pressure = point_forces(p, poles(p), 0.5)
    for name, exact in zip("UVW", velocity, strict=False):
        p.unknown(name, exact, scale)
    p.unknown("P", pressure)
    is_gentle = p.loss < 10  # Otherwise no plain rule gives the mean.
    p.loss *= 100 * p.shape.aspect**3

    def of(fields: Sequence[str]) -> list[list[str]]:
        return mechanics.stress(p, fields[:d], "1", fields[d])

    for row in of(list(p.exact)):
        p.equation(p.divergence(row))
    p.equation(p.divergence("UVW"[:d]))
    closed = len(p.shape.pieces) == 1 or dice.chance(0.4)
    p.traits.append("closed" if closed else "traction")
    for j, piece in enumerate(p.shape.pieces):
        if closed or j != 1:
            conditions.values(p, [piece], "UVW"[:d])
        else:
            conditions.fluxes(p, piece, mechanics.tractions(p, of))
    if closed:
        conditions.level(p, "P", pinned=not is_gentle)
    return p


def bending(dice: Dice) -> Problem:
    """A plate under an even load, clamped or hinged."""
    p = anywhere(dice, line=0, solid=0)
    load = dice.choice((0, 1))
    exact = p.unknown("U", superposed(p, poles(p), lambda square: f"{square}*log{square}") + f" + {load}*X^4")
    p.equation(p.laplace(p.laplace("U")), str(24 * load))
    p.loss *= 100
    conditions.values(p, p.shape.pieces)
    for piece in p.shape.pieces:
        hinged = not p.shape.combination and dice.chance(0.5)
        conditions.impose(
            p, piece, *(p.laplace(u) if hinged else p.outward(p.gradient(u)) for u in ("U", exact))
        )
    return p


def fibre(dice: Dice) -> Problem:
    """By the circle theorem, a disk of another conductivity mirrors each source."""
    p = Problem(dice, dice.choice((shapes.box, shapes.ball))(dice, 2))
    centre, radius, contrast = (
        [dice.between(0.4, 0.6), dice.between(0.3, 0.4)],
        dice.power(-3, -0.55),
        dice.power(-5, 5),
    )
    p.traits.append(f"contrast={contrast:g}")
    p.feature(Sphere(centre, radius), max(contrast, 1 / contrast))
    share, square = (1 - contrast) / (1 + contrast), p.name(squared_distance("XY", centre))
    inner, outer = [], []
    for place in poles(p):
        strength, far = dice.between(-1, 1), math.dist(place, centre) ** 2
        image = [c + (x - c) * radius**2 / far for x, c in zip(place, centre, strict=True)]
        direct = f"{strength}*log{squared_distance('XY', place)}"
        inner.append(f"{1 + share}*{direct}")
        outer.append(f"{direct} + {strength * share}*log({far}*{squared_distance('XY', image)}/{square})")
    outside = p.name(total(outer))
    p.unknown("U", f"if({square} < {radius**2}, {total(inner)}, {outside})")
    p.equation(
        p.divergence([f"if({square} < {radius**2}, {contrast}, 1)*{part}" for part in p.gradient("U")])
    )
    exact, p.exact["U"] = p.exact["U"], outside
    conditions.mixed(p, normal_flux(p))
    p.exact["U"] = exact
    return p


def exterior(dice: Dice) -> Problem:
    """The space round a body that holds the sources. The error is measured in a box round it."""
    d = dice.pick({2: 5, 3: 2})
    body = (
        dice.choice((shapes.ball, shapes.polygon, shapes.flower))(dice, 2) if d == 2 else shapes.ball(dice, 3)
    )
    within = function(body.inside, body.axes, {})
    places = [[0.5 + dice.between(0, 0.12) * n for n in dice.direction(d)] for _ in range(3)]
    places = [place for place in places if within(*place)]
    body.name, body.combination, body.inside = (
        f"round-{body.name}",
        "everywhere - body",
        f"not ({body.inside})",
    )
    body.bounds = [(-0.5, 1.5)] * d
    p = Problem(dice, body)
    p.smooth = False
    if d == 3 and dice.chance(0.5):
        k = dice.between(0.5, 10)
        p.is_complex = True
        p.traits.append(f"k={k:g}")
        wave = f"(cos({k}*sqrt@) + i*sin({k}*sqrt@))/sqrt@"
        p.unknown(
            "U", superposed(p, places, lambda square: wave.replace("@", square)), Scale(scales.unit(dice))
        )
        p.equation(f"{p.laplace('U')} + {k * k}*U")
        p.conditions.append("outgoing u")
    else:
        kernel, field = newtonian(p), dice.choice((0, 1))
        last = kernel(squared_distance(p.space, [0.5] * d))
        p.unknown("U", superposed(p, places, lambda square: f"({kernel(square)} - {last})") + f" + {field}*X")
        p.equation(p.laplace("U"))
        p.conditions.append(f"u = {p.scales['U'].outer_formula(f'{field}*X')} at infinity")
    if dice.chance(0.5):
        conditions.values(p, body.pieces)
    else:
        conditions.fluxes(p, body.pieces[0], normal_flux(p))
    return p

"""Operators of solids and flows: elasticity, Stokes's equations, beams and plates."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import conditions
import materials
import scales
import shapes
import solutions
from dice import Dice
from formula import total
from points import Plane
from problem import Problem
from scales import Scale
from steady import anywhere

Stress = Callable[[Sequence[str]], list[list[str]]]


def stress(p: Problem, vector: Sequence[str], shear: str, pressure: str) -> list[list[str]]:
    pairs = list(zip(vector, p.space, strict=True))
    return [
        [f"{shear}*({p.d(u, y)} + {p.d(v, x)})" + (f" - {pressure}" if x == y else "") for v, y in pairs]
        for u, x in pairs
    ]


def tractions(p: Problem, of: Stress) -> conditions.Flux:
    rows = zip("UVW", of(list(p.exact)), of(list(p.exact.values())), strict=False)
    return {name: (p.outward(left), p.outward(right)) for name, left, right in rows}


def elasticity(dice: Dice) -> Problem:
    p = anywhere(dice, line=0, solid=0.6)
    shear = materials.continuous(p)
    bulk, scale = dice.between(0.3, 4) if dice.chance(0.7) else dice.power(1, 4), Scale(scales.unit(dice))
    p.traits.append(f"lambda={bulk:g}")
    p.loss *= (1 + bulk) * p.shape.aspect**2
    for name in "UVW"[: len(p.space)]:
        p.unknown(name, solutions.draw(p, narrow=0.15) if name == "U" else solutions.gentle(p), scale)

    def of(vector: Sequence[str]) -> list[list[str]]:
        return stress(p, vector, shear, f"(-{bulk}*{shear}*{p.divergence(vector)})")

    p.manufacture(lambda *vector: [f"-{p.divergence(row)}" for row in of(vector)])
    conditions.mixed(p, tractions(p, of))
    return p


def stokes(dice: Dice) -> Problem:
    """With inertia, the Reynolds number is small enough for a single solution."""
    p = anywhere(dice, line=0, solid=0.3)
    d, scale = len(p.space), Scale(scales.unit(dice))
    parts: list[list[str]] = [[] for _ in range(d)]
    for j in range(3):  # Waves whose velocity is at right angles to their direction.
        vector = [round(dice.uniform(2, 5 if d == 2 else 3) * n, 2) for n in dice.direction(d)]
        wave = p.name(f"sin{total([*(f'{k}*{x}' for k, x in zip(vector, p.space, strict=True)), str(j)])}/8")
        parts[j % d].append(f"{vector[(j + 1) % d]}*{wave}")
        parts[(j + 1) % d].append(f"{-vector[j % d]}*{wave}")
    for name, terms in zip("UVW", parts, strict=False):
        p.unknown(name, total(terms), scale)
    p.unknown("P", solutions.gentle(p))
    closed = len(p.shape.pieces) == 1 or dice.chance(0.6)
    reynolds = dice.between(0.5, 4) if closed and dice.chance(0.4) else 0
    p.traits += ["closed" if closed else "traction", f"Re={reynolds:g}"]
    p.loss *= 100 * p.shape.aspect**3

    def of(fields: Sequence[str]) -> list[list[str]]:
        return stress(p, fields[:d], "1", fields[d])

    def momentum(fields: Sequence[str], j: int) -> str:
        u = fields[j]
        drift = total(f"{v}*{slope}" for v, slope in zip(fields, p.gradient(u), strict=False))
        forces = (
            f"{p.d(fields[d], p.space[j])} - {p.laplace(u)}" if closed else f"-{p.divergence(of(fields)[j])}"
        )
        return f"{forces} + {reynolds}*{drift}" if reynolds else forces

    for j in range(d):
        p.equation(momentum(list(p.exact), j), p.name(momentum(list(p.exact.values()), j)))
    p.equation(p.divergence("UVW"[:d]))
    for j, piece in enumerate(p.shape.pieces):
        if closed or j != 1:
            conditions.values(p, [piece], "UVW"[:d])
        else:
            conditions.fluxes(p, piece, tractions(p, of))
    if closed:
        conditions.level(p, "P")
    return p


def beam(dice: Dice) -> Problem:
    p = Problem(dice, shapes.box(dice, 1))
    bed, smooth = dice.choice((0, dice.power(0, 5))), p.name(solutions.draw(p, narrow=0))
    p.loss = 100 * p.loss**3
    if dice.chance(0.4):
        at, stiffness = dice.between(0.1, 0.9), "1"
        p.feature(Plane([1], [at]), 1)
        p.traits.append("point-load")
        exact = p.unknown("U", f"{smooth} + 2*max(X - {at}, 0)^3")
        load = f"{12 * p.scales['X'].unit}*delta(x - {p.scales['X'].outer(at)})"
        p.equation(f"{p.d('U', 'XXXX')} + {bed}*U", f"{p.d(smooth, 'XXXX')} + {bed}*{exact} + {load}")
        ends = [smooth, p.name(f"{smooth} + 2*(X - {at})^3")]
    else:
        stiffness = dice.choice(("1", f"exp(sin{solutions.phase(p, 'X', 3)})"))
        ends = [p.unknown("U", smooth)] * 2
        p.manufacture(lambda u: [p.d(f"{stiffness}*{p.d(u, 'XX')}", "XX") + f" + {bed}*{u}"])
    orders = {"clamped": (0, 1), "pinned": (0, 2), "free": (2, 3), "guided": (1, 3)}
    supports = dice.choice(
        [*(("clamped", other) for other in orders), ("pinned", "pinned"), ("guided", "pinned")]
    )
    p.traits += supports
    for piece, support, data in zip(p.shape.pieces, supports, ends, strict=True):
        for order in orders[support]:
            left, right = (
                p.d(u, "X" * order) if order < 2 else p.d(f"{stiffness}*{p.d(u, 'XX')}", "X" * (order - 2))
                for u in ("U", data)
            )
            conditions.impose(p, piece, left, right)
    return p


def plate(dice: Dice) -> Problem:
    p = Problem(dice, dice.pick({shapes.box: 3, shapes.ball: 1, shapes.polygon: 0.5})(dice, 2))
    exact, tension = p.unknown("U", solutions.gentle(p)), dice.choice((0, dice.power(0, 2)))
    p.loss *= 1000
    p.manufacture(lambda u: [f"{p.laplace(p.laplace(u))} - {tension}*{p.laplace(u)}"])
    conditions.values(p, p.shape.pieces)
    for piece in p.shape.pieces:
        clamped = p.shape.name == "polygon" or dice.chance(0.6)
        left, right = (p.outward(p.gradient(u)) if clamped else p.laplace(u) for u in ("U", exact))
        conditions.impose(p, piece, left, right)
    return p

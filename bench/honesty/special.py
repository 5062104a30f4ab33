"""Problems that each use one further part of the language."""

from __future__ import annotations

import math

import conditions
import scales
import shapes
import solutions
from conditions import START
from dice import Dice
from evolution import on_line
from points import Plane
from problem import Problem
from shapes import Piece
from steady import normal_flux


def point_load(dice: Dice) -> Problem:
    p = Problem(dice, shapes.box(dice, 1))
    at, k, scale = dice.between(0.1, 0.9), dice.power(0, 3), p.scales["X"]
    p.unknown("U", f"exp(-{k}*abs(X - {at}))")
    p.feature(Plane([1], [at]), k)
    p.equation(f"{k}^2*U - {p.laplace('U')}", f"{2 * k * scale.unit}*delta(x - {scale.outer(at)})")
    conditions.mixed(p, normal_flux(p), anchored=False)
    return p


def singular_axis(dice: Dice) -> Problem:
    """The edge X = 0 needs no condition. The wavenumber is far from the zeros of j0."""
    p = Problem(dice, shapes.box(dice, 1))
    p.scales["X"] = scales.Scale(p.scales["X"].unit)
    p.define["X"] = p.scales["X"].inner_formula("x")
    k = round(math.pi * (dice.randrange(1, 8) + dice.uniform(0, 0.5)), 3)
    p.unknown("U", f"j0({k}*X)")
    p.equation(f"{p.d('U', 'XX')} + {p.d('U', 'X')}/X + {k}^2*U")
    conditions.values(p, p.shape.pieces[1:])
    p.loss *= k**2
    return p


def first_order_waves(dice: Dice) -> Problem:
    p = Problem(dice, shapes.box(dice, 1))
    k = round(math.pi * (dice.randrange(2, 100) + dice.uniform(-0.3, 0.3)), 3)
    p.unknown("U", f"cos({k}*(1 - X))")
    p.unknown("V", f"sin({k}*(1 - X))")
    p.equation(p.d("U", "X"), f"{k}*V")
    p.equation(p.d("V", "X"), f"-{k}*U")
    for piece, name in zip(p.shape.pieces, "UV", strict=True):
        conditions.value(p, piece, name)
    p.loss *= k
    return p


def parameter(dice: Dice) -> Problem:
    p = Problem(dice, shapes.box(dice, 2))
    m = p.name(f"0.5 + {dice.between(3, 25)}*Y")
    p.unknown("U", f"cosh({m}*(1 - X))/cosh({m})")
    p.equation(p.d("U", "XX"), f"{m}^2*U")
    conditions.value(p, p.shape.pieces[0], "U", "1")
    conditions.impose(p, p.shape.pieces[1], p.d("U", "X"), "0")
    p.loss *= 30
    return p


def final_value(dice: Dice) -> Problem:
    p, k = on_line(dice), dice.power(-2, 0)
    p.unknown("U", solutions.draw(p, narrow=0.2))
    p.manufacture(lambda u: [f"{p.d(u, 'T')} + {k}*{p.laplace(u)}"])
    conditions.values(p, [Piece(("T", 1), "(1 - T)"), *p.shape.pieces])
    return p


def nonlinear_integral(dice: Dice) -> Problem:
    p, k = Problem(dice, shapes.box(dice, 1)), dice.between(1, 5)
    p.unknown("U", f"cosh({k}*X)", scales.Scale(scales.unit(dice)))
    p.equation(p.laplace("U"), f"{k}^2*U")
    conditions.impose(p, p.shape.pieces[0], p.d("U", "X"), "0")
    p.conditions.append(f"mean(U^3) = {(math.sinh(k) + math.sinh(k) ** 3 / 3) / k}")
    p.loss *= 10
    return p


def fit(dice: Dice) -> Problem:
    p, k = on_line(dice), dice.power(-1.5, -0.5)
    exact = p.function(p.unknown("U", f"exp(-{k}*pi^2*T)*sin(pi*X)"))
    p.equation(p.d("U", "T"), f"D*{p.laplace('U')}")
    for piece, data in zip([START, *p.shape.pieces], ("sin(pi*X)", "0", "0"), strict=True):
        conditions.value(p, piece, "U", data)
    rows = [[*p.outer([x, t]), p.scales["U"].outer(exact(x, t))] for x in (0.3, 0.6) for t in (0.2, 0.9)]
    p.tables += ["[fit]", "D = 0.5", "[[data]]", 'columns = ["x", "t", "u"]', f"rows = {rows}"]
    p.loss *= 100
    return p


def special(dice: Dice) -> Problem:
    make = dice.choice(
        (point_load, singular_axis, first_order_waves, parameter, final_value, nonlinear_integral, fit)
    )
    p = make(dice)
    p.traits.append(make.__name__)
    return p

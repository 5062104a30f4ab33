"""Eigenvalue problems whose spectra are known."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import scales
import shapes
from dice import Dice
from formula import bessel, squared_distance
from problem import Problem

Spectrum = list[tuple[float, str]]


def box_spectrum(p: Problem, fixed: Sequence[bool], count: int) -> Spectrum:
    """Of -laplace, from `count` modes along each axis. A side that is not fixed has no flux."""
    factors = []
    for j, (axis, (_, length)) in enumerate(zip(p.space, p.bounds, strict=True)):
        numbers = [(n + (fixed[2 * j] + fixed[2 * j + 1]) / 2) * math.pi / length for n in range(count)]
        factors.append([(k * k, f"{'sin' if fixed[2 * j] else 'cos'}({k}*{axis})") for k in numbers])
    return sorted(
        (sum(value for value, _ in parts), "*".join(mode for _, mode in parts))
        for parts in itertools.product(*factors)
    )


def disk_spectrum() -> Spectrum:
    """Of -laplace in `shapes.ball`, with a fixed rim."""
    radius, angle = f"sqrt{squared_distance('XY', [0.5, 0.5])}", "atan2(Y - 0.5, X - 0.5)"
    spectrum = []
    for order, start in itertools.product(range(7), range(2, 11)):
        low, high = float(start), start + 1.0
        if bessel(order, low) * bessel(order, high) < 0:
            for _ in range(52):
                middle = (low + high) / 2
                low, high = (
                    (low, middle) if bessel(order, low) * bessel(order, middle) <= 0 else (middle, high)
                )
            for wave in ("cos", "sin")[: 1 + bool(order)]:
                spectrum.append((4 * low**2, f"bessel({order}, {2 * low}*{radius})*{wave}({order}*{angle})"))
    return sorted(spectrum)


def eigen(dice: Dice) -> Problem:
    kind = dice.pick({"box": 6, "square": 1, "disk": 2, "well": 1, "beam": 1})
    d = dice.pick({1: 3, 2: 5, 3: 0.7}) if kind == "box" else 2 if kind in ("square", "disk") else 1
    shape = shapes.block([(0, 1)] * 2) if kind == "square" else shapes.box(dice, d)
    p = Problem(dice, shapes.ball(dice, 2) if kind == "disk" else shape)
    p.unknown("U", "0", scales.Scale())
    p.traits.append(kind)
    fixed = [kind != "box" or j == 0 or dice.chance(0.6) for j in range(len(p.shape.pieces))]
    operator, spectrum = (
        f"-{p.laplace('U')}",
        disk_spectrum() if kind == "disk" else box_spectrum(p, fixed, 12),
    )
    if kind == "well":  # A harmonic oscillator, whose modes vanish to rounding before the ends.
        steepness = dice.between(24, 100)
        z = f"({steepness}*(X - 0.5))"
        operator = f"{operator}/{steepness}^2 + {z}^2*U"
        hermite = ["1", f"2*{z}"]
        for n in range(1, 7):
            hermite.append(f"(2*{z}*{hermite[n]} - {2 * n}*{hermite[n - 1]})")
        spectrum = [(2.0 * n + 1, f"{factor}*exp(-{z}^2/2)") for n, factor in enumerate(hermite)]
    if kind == "beam":
        operator, spectrum = p.d("U", "XXXX"), [(value**2, mode) for value, mode in spectrum]
        p.conditions.append("u_xx = 0 on boundary")
    for piece, is_fixed in zip(p.shape.pieces, fixed, strict=True):
        p.conditions.append(f"{'u' if is_fixed else 'u_n'} = 0 {p.place(piece)}")
    unit = scales.unit(dice)
    p.equation(f"{unit}*({operator})", "E*U")
    p.spectrum, p.mode_count = [(unit * value, mode) for value, mode in spectrum], dice.randrange(1, 7)
    p.tables += ["[eigen]", 'value = "E"', f"count = {p.mode_count}"]
    p.loss *= 1000 if kind == "beam" else 100
    return p


def lossy(dice: Dice) -> Problem:
    """Complex eigenvalues. A drift makes the operator far from normal."""
    p = Problem(dice, shapes.box(dice, dice.pick({1: 3, 2: 1})))
    p.is_complex = True
    p.unknown("U", "0", scales.Scale())
    factor, shift = complex(1, dice.between(-2, 2)), complex(0, dice.between(-5, 5))
    drift, unit = dice.choice((0, dice.between(0, 4), dice.between(4, 50))), scales.unit(dice)
    operator = f"{2 * drift}*{p.d('U', 'X')} - {p.laplace('U')}"
    p.equation(f"{unit}*((1 + {factor.imag}*i)*({operator}) + {shift.imag}*i*U)", "E*U")
    p.conditions.append("u = 0 on boundary")
    p.spectrum = [
        (unit * (factor * (value + drift**2) + shift), f"exp({drift}*X)*{mode}")
        for value, mode in box_spectrum(p, [True] * 4, 12)
    ]
    p.mode_count = dice.randrange(1, 5)
    p.tables += ["[eigen]", 'value = "E"', f"count = {p.mode_count}"]
    p.loss *= 1000
    return p

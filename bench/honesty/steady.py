"""Steady operators. Each is coercive, monotone or kept from its spectrum, so its solution is unique."""

from __future__ import annotations

import math

import conditions
import materials
import modes
import shapes
import solutions
from dice import Dice
from formula import along, total
from points import Plane, Sphere
from problem import Problem
from scales import Scale, unit


def anywhere(dice: Dice, line: float = 3, plane: float = 6, solid: float = 0.7) -> Problem:
    return Problem(dice, shapes.draw(dice, dice.pick({1: line, 2: plane, 3: solid})))


def in_box(dice: Dice) -> Problem:
    return Problem(dice, shapes.box(dice, dice.pick({1: 4, 2: 6, 3: 0.7})))


def normal_flux(p: Problem, k: str = "1") -> conditions.Flux:
    def flux(u: str) -> str:
        return f"{k}*{p.outward(p.gradient(u))}"

    return {name: (flux(name), flux(exact)) for name, exact in p.exact.items()}


def conduction(p: Problem, u: str, k: str) -> str:
    return p.divergence([f"{k}*{part}" for part in p.gradient(u)])


def diffusion(dice: Dice) -> Problem:
    p = anywhere(dice)
    k = materials.continuous(p)
    p.unknown("U", solutions.draw(p))
    p.manufacture(lambda u: [f"-{conduction(p, u, k)}"])
    conditions.mixed(p, normal_flux(p, k))
    return p


def anisotropic(dice: Dice) -> Problem:
    p = anywhere(dice, line=0)
    fibre, ratio = dice.normal(len(p.space), dice.chance(0.6)), dice.power(0, 4)
    p.traits.append(f"ratio={ratio:g}")
    p.loss *= ratio

    def flux(u: str) -> list[str]:
        slopes = p.gradient(u)
        lengthwise = total(f"{n}*{slope}" for n, slope in zip(fibre, slopes, strict=True) if n)
        return [f"{slope} + {ratio * n}*{lengthwise}" for n, slope in zip(fibre, slopes, strict=True)]

    exact = p.unknown("U", solutions.draw(p, narrow=0.3))
    p.manufacture(lambda u: [f"-{p.divergence(flux(u))}"])
    conditions.mixed(p, {"U": (p.outward(flux("U")), p.outward(flux(exact)))})
    return p


def insulated(dice: Dice) -> Problem:
    """Only fluxes or periodic ends are given, and one more condition fixes the level."""
    p = in_box(dice) if dice.chance(0.7) else anywhere(dice, line=0)
    joined = not p.shape.combination and dice.chance(0.5)
    p.unknown("U", solutions.gentle(p, conditions.periodic(p) if joined else ()))
    p.manufacture(lambda u: [f"-{p.laplace(u)}"])
    for piece in p.shape.pieces[2 * joined :]:
        conditions.fluxes(p, piece, normal_flux(p))
    conditions.level(p, "U")
    p.loss *= 10 * p.shape.aspect**2
    return p


def jumps(dice: Dice) -> Problem:
    p = anywhere(dice, solid=0.4)
    composite = materials.composite(p)
    k = p.name(composite.piecewise(lambda u, k: k))
    p.unknown("U", composite.piecewise(lambda u, k: u))
    p.equation(conduction(p, "U", k), p.name(composite.piecewise(lambda u, k: f"{k}*{p.laplace(u)}")))
    flux = p.name(composite.piecewise(lambda u, k: f"{k}*{p.outward(p.gradient(u))}"))
    conditions.mixed(p, {"U": (normal_flux(p, k)["U"][0], flux)})
    return p


def corner(dice: Dice) -> Problem:
    """A harmonic singular part, which the source and the faces beside it do not show, and a smooth part."""
    kind = dice.pick({"L": 4, "wedge": 3, "junction": 2, "rough": 2})
    bisector, opening = math.pi / 4, math.pi / 2  # Of the angle that is outside the shape.
    if kind == "wedge":
        bisector, opening = dice.between(0, 6), dice.between(0.1, 2.6)
        shape = shapes.wedged(dice, bisector, opening)
    else:
        shape = shapes.notched(dice, dice.pick({2: 7, 3: 1})) if kind == "L" else shapes.box(dice, 2)
    p = Problem(dice, shape)
    *others, last = shape.pieces
    smooth = p.name(f"{dice.choice((0, 0.1, 1))}*{solutions.gentle(p)}")
    smooth_flux = {"U": (p.outward(p.gradient("U")), p.outward(p.gradient(smooth)))}
    p.traits.append(kind)
    if kind == "rough":
        p.unknown(
            "U", f"{solutions.singular(p, [0, 0], bisector, dice.between(0.3, 1.8), 'cos(@)')} + {smooth}"
        )
        conditions.value(p, last, "U")
    elif kind == "junction":  # On the upper side, a value gives way to a flux.
        x = dice.between(0.2, 0.8)
        root = solutions.singular(p, [x, shape.bounds[1][1]], -math.pi / 2, 0.5, "sin(@ + pi/4)")
        p.unknown("U", f"{root} + {smooth}")
        conditions.value(p, last, "U", smooth, f" where X < {x}")
        conditions.fluxes(p, last, smooth_flux, where=f" where X >= {x}")
    else:
        fixed, tip = dice.chance(0.6), shape.corners[0]
        assert isinstance(tip, Sphere)
        exponent, wave = math.pi / (2 * math.pi - opening), "cos(@)" if fixed else "sin(@)"
        p.unknown("U", f"{solutions.singular(p, tip.centre, bisector + math.pi, exponent, wave)} + {smooth}")
        if fixed:
            conditions.value(p, last, "U", smooth)
        else:
            conditions.fluxes(p, last, smooth_flux)
    conditions.values(p, others)
    p.equation(p.laplace("U"), p.name(p.laplace(smooth)))
    return p


def reaction(dice: Dice) -> Problem:
    p = anywhere(dice)
    w = dice.power(-5 if len(p.space) == 1 else -3.5, -1)
    p.traits.append(f"width={w:g}")
    p.unknown("U", solutions.layer(p, w) if dice.chance(0.6) else solutions.draw(p))
    rate = dice.choice(("1", f"(2 + sin{solutions.phase(p, p.space, 3)})"))
    p.manufacture(lambda u: [f"{rate}*{u} - {w}^2*{p.laplace(u)}"])
    conditions.mixed(p, normal_flux(p, str(w)), anchored=False)
    return p


def helmholtz(dice: Dice) -> Problem:
    """In a box, whose spectrum is known, between two eigenvalues or close to one."""
    p = in_box(dice)
    d, fixed = len(p.space), [dice.chance(0.6) for _ in p.shape.pieces]
    spectrum = [value for value, _ in modes.box_spectrum(p, fixed, (120, 14, 5)[d - 1])]
    j = dice.randrange(1, (100, 50, 10)[d - 1])
    near = dice.chance(0.4)
    square = spectrum[j] + (dice.power(-6, -2) if near else dice.uniform(0.2, 0.8)) * (
        spectrum[j + 1] - spectrum[j]
    )
    gap = min(abs(value - square) for value in spectrum) / square
    if gap < 1e-7:  # Closer than was meant, as beside a double eigenvalue.
        return helmholtz(dice)
    p.loss /= gap
    p.traits += [f"k={math.sqrt(square):.3g}", f"gap={gap:.1g}"]
    if dice.chance(0.6):
        p.unknown("U", free_wave(p, square, "cos(@)"))
        p.equation(f"{p.laplace('U')} + {square}*U")
    else:
        p.unknown("U", solutions.draw(p, narrow=0.4))
        p.manufacture(lambda u: [f"{p.laplace(u)} + {square}*{u}"])
    for piece, is_fixed in zip(p.shape.pieces, fixed, strict=True):
        if is_fixed:
            conditions.values(p, [piece])
        else:
            conditions.fluxes(p, piece, normal_flux(p))
    return p


def free_wave(p: Problem, square: float, wave: str) -> str:
    """Two plane waves with the squared wavenumber `square`."""
    terms = []
    for size in (1, 0.4):
        vector = [math.sqrt(square) * n for n in p.dice.direction(len(p.space))]
        terms.append(f"{size}*{wave.replace('@', along(p.space, vector, p.spot()))}")
    return total(terms)


def scattering(dice: Dice) -> Problem:
    """Complex waves in any shape. An absorbing piece of the boundary rules out a resonance."""
    p = anywhere(dice)
    k = dice.between(2, (150, 25, 6)[len(p.space) - 1])
    p.is_complex = True
    p.loss *= k**2
    p.traits.append(f"k={k:g}")
    exact = p.unknown("U", free_wave(p, k * k, "(cos(@) + i*sin(@))"))
    p.equation(f"{p.laplace('U')} + {k * k}*U")
    for piece in p.shape.pieces:
        if piece.surface in p.shape.holes and p.shape.name != "ring":
            conditions.values(p, [piece])
        else:
            conditions.impose(p, piece, *(f"{p.outward(p.gradient(u))} - {k}*i*{u}" for u in ("U", exact)))
    return p


def convection(dice: Dice) -> Problem:
    """The flow has no divergence, and leaves a box through its upper side along X."""
    p = in_box(dice) if dice.chance(0.6) else anywhere(dice)
    w = dice.power((-6, -4, -2)[len(p.space) - 1], -0.5)
    flow = ["1", *(str(dice.choice((0, dice.between(-1, 1)))) for _ in p.space[1:])]
    if len(flow) > 1 and dice.chance(0.3):
        flow[:2] = ["(1 + 0.5*sin(3*Y))", "0.4*cos(2*X)"]
    p.traits.append(f"width={w:g}")
    is_box, outlet = not p.shape.combination, False
    if is_box and dice.chance(0.5):
        p.feature(Plane([1], [1]), 1 / w)
        p.traits.append("outflow-layer")
        p.unknown("U", f"exp({flow[0]}*(X - 1)/{w})*(2 + 0.5*{solutions.gentle(p)}) + {solutions.gentle(p)}")
    else:
        p.unknown("U", solutions.draw(p, narrow=0.5))
        outlet = is_box and dice.chance(0.5)

    def operator(u: str) -> list[str]:
        drift = total(f"{speed}*{slope}" for speed, slope in zip(flow, p.gradient(u), strict=True))
        return [f"{drift} - {w}*{p.laplace(u)}"]

    p.manufacture(operator)
    for j, piece in enumerate(p.shape.pieces):
        if outlet and j == 1:
            conditions.fluxes(p, piece, normal_flux(p))
        else:
            conditions.values(p, [piece])
    return p


def nonlinear(dice: Dice) -> Problem:
    p = anywhere(dice, solid=0.3)
    laws = {
        "cubic": ("1", "@^3"),
        "exponential": ("1", "exp(@)"),
        "sinh": ("1", "sinh(@)"),
        "conductivity": ("(1 + @^2)", "0"),
        "arrhenius": ("exp(@/2)", "0"),
        "thickening": ("sqrt(1 + #)", "0"),
        "thinning": ("(0.2 + 1/sqrt(1 + #))", "0"),
    }
    law, strength = dice.choice(list(laws)), dice.power(-1, 2)
    p.traits.append(law)
    p.loss *= 10

    def term(which: int, u: str) -> str:
        return laws[law][which].replace("@", u).replace("#", total(f"{slope}^2" for slope in p.gradient(u)))

    # Newton's method is promised no start for an unknown that is far from zero in its own units.
    by_slopes = "#" in laws[law][0]
    solution = solutions.gentle(p) if by_slopes else solutions.draw(p, narrow=0.4)
    exact = p.unknown("U", solution, Scale(unit(dice)))
    p.manufacture(lambda u: [f"{strength}*{term(1, u)} - {conduction(p, u, term(0, u))}"])
    left, right = (f"{term(0, u)}*{p.outward(p.gradient(u))}" for u in ("U", exact))
    if dice.chance(0.2):
        p.traits.append("radiating")
        for piece in p.shape.pieces:
            conditions.fluxes(p, piece, {"U": (f"{left} + U^3", f"{right} + {exact}^3")}, 1)
    else:
        conditions.mixed(p, {"U": (left, right)})
    return p


def coupled(dice: Dice) -> Problem:
    """The symmetric part of the coupling is an exchange, so the system is coercive."""
    p = anywhere(dice, solid=0.3)
    p.unknown("U", solutions.draw(p, narrow=0.5))
    p.unknown("V", solutions.gentle(p))
    k, exchange, twist = dice.power(-2, 2), dice.power(-1, 3), dice.choice((0, dice.power(-1, 2)))
    p.loss *= (1 + exchange + twist) / min(k, 1)
    p.manufacture(
        lambda u, v: [
            f"{exchange}*({u} - {v}) + {twist}*{v} - {p.laplace(u)}",
            f"{exchange}*({v} - {u}) - {twist}*{u} - {k}*{p.laplace(v)}",
        ]
    )
    conditions.mixed(p, {"U": normal_flux(p)["U"]})
    conditions.mixed(p, {"V": normal_flux(p, str(k))["V"]})
    return p

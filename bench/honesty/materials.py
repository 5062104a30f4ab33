"""Coefficients that vary smoothly, steeply or by jumps."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import solutions
from formula import along, squared_distance
from points import Plane, Sphere
from problem import Problem


def continuous(p: Problem) -> str:
    """A positive coefficient."""
    kind = p.dice.pick({"constant": 5, "graded": 3, "steep": 1 if len(p.axes) < 3 else 0})
    if kind == "constant":
        return "1"
    p.traits.append(kind)
    if kind == "graded":
        strength = p.dice.between(0.2, 2)
        p.loss *= math.exp(2 * strength)
        return p.name(f"exp({strength}*sin{solutions.phase(p, p.space, 3)})")
    normal, origin = p.dice.normal(len(p.space), slanted=False), p.spot()
    w, contrast = p.dice.power(-3.5, -1.5), p.dice.power(0.3, 3)
    p.feature(Plane(normal, origin), contrast / w)
    return p.name(f"1 + {contrast}*(1 + tanh({along(p.space, normal, origin)}/{w}))/2")


@dataclass(frozen=True)
class Composite:
    """Materials, and a solution whose value and flux `k grad u` are continuous between them."""

    tests: list[str]  # The first that holds picks the material. The last material has none.
    coefficients: list[float]
    solutions: list[str]

    def piecewise(self, formula: Callable[[str, str], str]) -> str:
        """Joins the formulas that each material's solution and coefficient give."""
        *parts, text = (formula(u, str(k)) for u, k in zip(self.solutions, self.coefficients, strict=True))
        for test, part in reversed(list(zip(self.tests, parts, strict=True))):
            text = f"if({test}, {part}, {text})"
        return text


def composite(p: Problem) -> Composite:
    """Each solution is built on level * smooth / k, where the level is zero on the interfaces."""
    d, dice = len(p.space), p.dice
    kind = dice.pick({"straight": 3, "sheet": 2, "slanted": 2 * (d > 1), "round": 3 * (d > 1)})
    contrast = dice.power(0.2, 6)
    k = dice.choice((contrast, float(f"{1 / contrast:.3g}")))
    p.traits += [kind, f"k={k:g}"]
    origin, smooth = p.spot(), p.name(f"2 + 0.5*{solutions.gentle(p)}")
    if kind == "round":
        radius = dice.between(0.08, 0.3) if d == 3 or dice.chance(0.7) else dice.power(-3, -1)
        p.feature(Sphere(origin, radius), math.sqrt(contrast) / radius)
        distance = squared_distance(p.space, origin)
        level = p.name(f"{distance} - {radius}^2")
        parts = [f"{level}*{smooth}/{k}", f"{level}*{smooth}"]
        if dice.chance(0.5):  # An inclusion in a uniform field.
            x = f"(X - {origin[0]})"
            dipole = f"{(1 - k) / (d - 1 + k)}*({radius}^2/{distance})^{d / 2}"
            parts = [f"{d / (d - 1 + k)}*{x}", f"{x}*(1 + {dipole})"]
        return Composite([f"{level} < 0"], [k, 1], [p.name(part) for part in parts])
    normal = dice.normal(d, kind == "slanted" or (kind == "sheet" and d == 2 and dice.chance(0.3)))
    level = p.name(along(p.space, normal, origin))
    p.feature(Plane(normal, origin), math.sqrt(contrast))
    if kind == "sheet":
        w = dice.power(-5, -1.5)
        p.loss /= w
        bend = f"{level}*({level} - {w})*{smooth}"
        parts = [f"{level} + {bend}", f"({level} + {bend})/{k}", f"{level} - {w} + {w}/{k} + {bend}"]
        return Composite([f"{level} < 0", f"{level} < {w}"], [1, k, 1], [p.name(part) for part in parts])
    shared = "0"
    if d > 1 and dice.chance(0.5):  # The value varies along the interface.
        tangent = [-normal[1], normal[0], 0][:d] if any(normal[:2]) else [1, 0, 0]
        shared = f"cos(3*{along(p.space, tangent, origin)} + 1)"
        p.loss *= math.sqrt(contrast)
    parts = [f"{shared} + {level}*{smooth}/{k}", f"{shared} + {level}*{smooth}"]
    return Composite([f"{level} < 0"], [k, 1], [p.name(part) for part in parts])

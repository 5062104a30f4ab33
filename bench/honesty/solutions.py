"""Known solutions of about unit size. Each tells the problem where it is narrow, and what that costs."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from formula import along, squared_distance, total
from points import Plane, Sphere
from problem import Problem

# @ is the squared distance from the centre, in widths.
PULSES = ("exp(-@)", "2^(-@)", "1/(1 + @)", "1/(1 + @)^2", "sech(@)", "@*exp(-@)", "1/(1 + @^2)")
# @ is the distance from the middle, in widths.
STEPS = ("erf(@)", "atan(@)", "tanh(@)", "@/sqrt(1 + @^2)", "erfc(@)")
RAMPS = ("(@*erf(@) + exp(-@^2)/sqrt(pi))", "sqrt(1 + @^2)", "(@*atan(@) - log(1 + @^2)/2)")


def phase(p: Problem, axes: Sequence[str], wavenumber: float) -> str:
    terms = [
        f"{wavenumber * n:.4g}*{axis}" for n, axis in zip(p.dice.direction(len(axes)), axes, strict=True)
    ]
    return total([*terms, str(p.dice.between(0, 6))])


def gentle(p: Problem, axes: Sequence[str] = ()) -> str:
    axes = axes or p.axes
    a, b, c = (phase(p, axes, p.dice.uniform(1, 4 if len(p.axes) < 3 else 2.5)) for _ in range(3))
    forms = [f"sin{a}*cos{b} + 0.5*sin{c}", f"exp(0.7*sin{a}) - cos{b}", f"2/(2.5 + sin{a}) + 0.3*cos{b}"]
    return f"({p.dice.choice(forms if len(p.axes) < 3 else forms[:2])})"


def wavy(p: Problem) -> str:
    k = p.dice.uniform(*{1: (10, 200), 2: (6, 30), 3: (3, 8)}[len(p.axes)])
    p.loss *= k
    return f"sin{phase(p, p.axes, k)} + 0.5*cos{phase(p, p.axes, k / 2)}"


def width(p: Problem, aligned: bool = True) -> float:
    """A feature along a slanted or curved surface is dear for any method, so it is drawn wider."""
    if len(p.axes) == 1:
        return p.dice.power(-5, -1.5)
    if len(p.axes) == 2:
        return p.dice.power(-3.5, -1.3) if aligned else p.dice.power(-1.8, -1)
    return p.dice.power(-2, -1) if aligned else p.dice.power(-1, -0.7)


def background(p: Problem) -> str:
    return f"{p.dice.pick({1: 2, 0.01: 1})}*{gentle(p)}"


def pulse(p: Problem) -> str:
    centre, w = p.spot(), width(p)
    p.feature(Sphere(centre), w**-2 if len(centre) == 1 else 1 / w)
    distance = p.name(f"{squared_distance(p.space, centre)}/{w}^2")
    return f"{p.dice.choice(PULSES).replace('@', distance)} + {background(p)}"


def across(p: Problem, order: int) -> tuple[str, float]:
    """The distance in widths from a plane, which may move, and the width.

    A source of the size w^-order over a width w turns the rounding of a position into an error w^-order
    times as large.
    """
    slanted = len(p.axes) > 1 and p.dice.chance(0.3)
    normal, w = p.dice.normal(len(p.axes), slanted), width(p, not slanted)
    origin = [*p.spot(), p.dice.between(0.2, 0.8) * p.bounds[-1][1]][: len(p.axes)]
    p.feature(Plane(normal, origin), w**-order)
    return p.name(f"{along(p.axes, normal, origin)}/{w}"), w


def step(p: Problem) -> str:
    return f"{p.dice.choice(STEPS).replace('@', across(p, 2 if p.space else 1)[0])} + {background(p)}"


def ridge(p: Problem) -> str:
    distance = across(p, 2 if p.space else 1)[0]
    return f"{p.dice.choice(PULSES).replace('@', f'({distance}^2)')} + {background(p)}"


def spread(p: Problem) -> str:
    """The wide effect of a narrow source of one sign."""
    if len(p.space) < 2 or p.dice.chance(0.3):
        distance, w = across(p, 1)
        return f"{w}*{p.dice.choice(RAMPS).replace('@', distance)} + {background(p)}"
    centre, w = p.spot(), width(p)
    p.feature(Sphere(centre), 1 / w)
    distance = f"({squared_distance(p.space, centre)} + {w}^2)"
    return (f"0.2*log{distance}" if len(centre) == 2 else f"0.1/sqrt{distance}") + f" + {background(p)}"


def layer(p: Problem, w: float = 0) -> str:
    """A layer on a piece of the boundary. A given width is the operator's own, which damps rounding."""
    pieces = [piece for piece in p.shape.pieces if piece.surface]
    flat = [piece for piece in pieces if isinstance(piece.surface, Plane)]
    if not pieces:
        return gentle(p)
    piece = p.dice.choice(flat or pieces)
    assert piece.surface
    order, w = (1, w) if w and flat else (2, width(p, bool(flat)))
    p.feature(piece.surface, w**-order)
    return f"exp(-{piece.depth}/{w})*(2 + 0.5*{gentle(p)}) + {gentle(p)}"


def wake(p: Problem) -> str:
    """The field of a source or a dipole within each hole."""
    terms = [gentle(p)]
    for hole in p.shape.holes:
        distance = squared_distance(p.space[: len(hole.centre)], hole.centre)
        source = f"0.2*log{distance}" if len(hole.centre) == 2 else f"{hole.radius}/sqrt{distance}"
        terms.append(p.dice.choice((source, f"{hole.radius}*(X - {hole.centre[0]})/{distance}")))
        p.feature(hole, 1)
    p.loss /= min(hole.radius for hole in p.shape.holes)
    return total(terms)


def singular(p: Problem, corner: Sequence[float], bisector: float, exponent: float, wave: str) -> str:
    """r^a sin(a theta) or its cosine, with theta from the direction `bisector`. It is harmonic."""
    c, s = math.cos(bisector), math.sin(bisector)
    angle = f"atan2({along('XY', [-s, c], corner)}, {along('XY', [c, s], corner)})"
    p.feature(Sphere(corner), 10)
    return f"{squared_distance('XY', corner)}^{exponent / 2}*{wave.replace('@', f'{exponent}*{angle}')}"


def draw(p: Problem, narrow: float = 1) -> str:
    """Any solution. `narrow` weights those with a narrow feature."""
    weights: dict[Callable[[Problem], str], float] = {gentle: 4, wavy: 2}
    weights |= {step: 1.5 * narrow, ridge: 0.7 * narrow, spread: 1.5 * narrow}
    if p.space:
        weights |= {pulse: 2 * narrow, layer: narrow, wake: 8 * narrow * bool(p.shape.holes)}
    solution = p.dice.pick(weights)
    p.traits.append(solution.__name__)
    return solution(p)

"""Solutions that jump or end: conservation laws without viscosity, and diffusion that vanishes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import conditions
import scales
from conditions import START
from dice import Dice
from evolution import on_line
from points import Path, Plane
from problem import Problem

REACH = 0.3  # The fastest wave goes about this far from near the middle, so none meets an end.
GAMMA = 1.4


def zero_of(function: Callable[[float], float], low: float, high: float) -> float:
    """Of a function that rises."""
    for _ in range(100):
        middle = (low + high) / 2
        low, high = (low, middle) if function(middle) > 0 else (middle, high)
    return low


class Riemann:
    """Two constant states that meet at a point. The solution depends only on the speed `ray` from there."""

    def __init__(self, p: Problem, fastest: float) -> None:
        self.p, self.place, self.pace = p, p.dice.between(0.4, 0.6), float(f"{REACH / fastest:.3g}")
        self.ray = p.name(f"(X - {self.place})/({self.pace}*max(T, 1e-300))")

    def law(self, name: str, flux: str) -> None:
        self.p.equation(f"{self.p.d(name, 'T')} + {self.pace}*{self.p.d(flux, 'X')}")

    def unknown(self, name: str, states: Sequence[str | float], speeds: Sequence[float]) -> None:
        """Each speed divides two states."""
        p, formula = self.p, f"({states[-1]})"
        for state, speed in zip(states[-2::-1], speeds[::-1], strict=True):
            formula = f"if({self.ray} < {speed}, {state}, {formula})"
            p.foci.append(Plane([1, -self.pace * speed], [self.place, 0]))
        p.unknown(name, formula, scales.Scale(scales.unit(p.dice)))
        conditions.value(p, START, name, f"if(X < {self.place}, {states[0]}, {states[-1]})")

    def end(self, side: int, name: str, value: float) -> None:
        conditions.value(self.p, self.p.shape.pieces[side], name, f"({value})")

    def shallow_water(self) -> None:
        """Between two walls."""
        self.law("H", "Q")
        self.law("Q", "Q^2/H + H^2/2")
        for side in (0, 1):
            self.end(side, "Q", 0)


def scalar_jump(p: Problem, kind: str) -> None:
    left = p.dice.between(-1, 1)
    right = round(left + p.dice.choice((-1, 1)) * p.dice.between(0.3, 1.5), 4)
    if kind == "contact":
        speeds = [p.dice.choice((-1, 1)) * 1.0] * 2
        riemann = Riemann(p, 1)
        riemann.unknown("U", [left, right], speeds[:1])
        riemann.law("U", f"{speeds[0]}*U")
    elif kind == "convex":
        speeds = [left, right]
        riemann = Riemann(p, max(map(abs, speeds)))
        if left > right:
            riemann.unknown("U", [left, right], [(left + right) / 2])
        else:
            riemann.unknown("U", [left, riemann.ray, right], speeds)
        riemann.law("U", "U^2/2")
    else:  # The flux has an inflection, so a fan clings to the shock.
        left, right = 1, -p.dice.between(0.6, 1.2)
        speeds = [3, 3 * right**2]
        riemann = Riemann(p, max(speeds))
        riemann.unknown("U", [left, f"-sqrt(abs({riemann.ray})/3)", right], [0.75, speeds[1]])
        riemann.law("U", "U^3")
    for side, (value, speed) in enumerate(zip((left, right), speeds, strict=True)):
        if (speed > 0) == (side == 0):
            riemann.end(side, "U", value)


def burgers(p: Problem, exact: str, start: str) -> None:
    p.unknown("U", exact, scales.Scale(scales.unit(p.dice)))
    p.equation(f"{p.d('U', 'T')} + {p.d('U^2/2', 'X')}")
    conditions.value(p, START, "U", start)


def breaking(p: Problem) -> None:
    """A ramp steepens into a shock, at any time of the span."""
    high, when, start = p.dice.between(0.2, 0.5), p.dice.between(0.1, 0.9), p.dice.between(0.1, 0.25)
    foot = start + high * when
    ramp = f"max(0, min({high}, ({foot} - X)/max({when} - T, 1e-300)))"
    shock = f"if(X < {foot} + {high / 2}*(T - {when}), {high}, 0)"
    burgers(p, f"if(T < {when}, {ramp}, {shock})", f"max(0, min({high}, ({foot} - X)/{when}))")
    p.foci.append(Plane([1, -high / 2], [foot, when]))
    conditions.value(p, p.shape.pieces[0], "U", str(high))


def merging(p: Problem) -> None:
    """One shock catches up with another."""
    high, when = p.dice.between(0.4, 0.8), p.dice.between(0.2, 0.8)
    middle = round(high * p.dice.between(0.05, 0.95), 4)
    meeting = 0.1 + (high + middle) / 2 * when
    speeds = [(high + middle) / 2, middle / 2, high / 2]
    rear, lead, both = (f"({meeting} + {speed}*(T - {when}))" for speed in speeds)
    steps = f"if(X < {rear}, {high}, if(X < {lead}, {middle}, 0))"
    start = f"if(X < 0.1, {high}, if(X < {meeting - speeds[1] * when}, {middle}, 0))"
    burgers(p, f"if(T < {when}, {steps}, if(X < {both}, {high}, 0))", start)
    p.foci += [Plane([1, -speed], [meeting, when]) for speed in speeds]
    conditions.value(p, p.shape.pieces[0], "U", str(high))


def decaying(p: Problem) -> None:
    """The shock at the end of a ramp grows weaker and slower."""
    foot, end, age = p.dice.between(0.05, 0.2), p.dice.between(0.5, 0.75), p.dice.power(-0.7, 0.5)
    width = end * math.sqrt(age / (1 + age))
    ramp = f"max(X - {foot}, 0)"
    exact = f"if({ramp} < {width}*sqrt(1 + T/{age}), {ramp}/(T + {age}), 0)"
    burgers(p, exact, f"if(X < {foot + width}, {ramp}/{age}, 0)")
    p.foci.append(Path(lambda t: foot + width * math.sqrt(1 + t / age)))
    conditions.value(p, p.shape.pieces[0], "U", "0")


def absorbed(p: Problem) -> None:
    """A jump is carried through a narrow band, which takes a share of it."""
    speed, band, width = p.dice.between(0.5, 0.8), p.dice.between(0.3, 0.5), p.dice.power(-3.5, -1.7)
    depth = p.dice.between(0.1, 1.5)
    across = p.name(f"(X - {band})/{width}")
    exact = f"if(X < 0.1 + {speed}*T, exp(-{depth}*(1 + erf({across}))/2), 0)"
    p.unknown("U", exact, scales.Scale(scales.unit(p.dice)))
    rate = f"{speed * depth / width / math.sqrt(math.pi)}*exp(-{across}^2)"
    p.equation(f"{p.d('U', 'T')} + {speed}*{p.d('U', 'X')} + {rate}*U")
    conditions.value(p, START, "U", "if(X < 0.1, 1, 0)")
    conditions.value(p, p.shape.pieces[0], "U", "1")
    p.foci += [Plane([1, -speed], [0.1, 0]), Plane([1, 0], [band, 0])]


def bore(p: Problem) -> None:
    """A stream of the depth 1 runs into a wall, and a bore runs back."""
    depth = p.dice.between(1.1, 2.5)
    flow = (depth - 1) * math.sqrt((depth + 1) / (2 * depth))
    pace = float(f"{p.dice.between(0.3, 0.8) * (depth - 1) / flow:.3g}")
    speed = pace * flow / (depth - 1)
    for name, ahead, behind in (("H", 1, depth), ("Q", flow, 0)):
        p.unknown(name, f"if(X < 1 - {speed}*T, {ahead}, {behind})", scales.Scale(scales.unit(p.dice)))
        conditions.value(p, START, name, str(ahead))
    for name, flux in (("H", "Q"), ("Q", "Q^2/H + H^2/2")):
        p.equation(f"{p.d(name, 'T')} + {pace}*{p.d(flux, 'X')}")
    conditions.value(p, p.shape.pieces[0], "Q", str(flow))
    if flow > 1:
        conditions.value(p, p.shape.pieces[0], "H", "1")
    conditions.value(p, p.shape.pieces[1], "Q", "0")
    p.foci.append(Plane([1, speed], [1, 0]))


def dam_break(p: Problem) -> None:
    """Stoker's solution, from the depth 1 to a lower one."""
    low = p.dice.between(0.2, 0.8)
    depth = zero_of(
        lambda h: (h - low) * math.sqrt((h + low) / (2 * h * low)) - 2 * (1 - math.sqrt(h)), low, 1
    )
    flow = 2 * (1 - math.sqrt(depth))
    speeds = [-1, flow - math.sqrt(depth), depth * flow / (depth - low)]
    riemann = Riemann(p, 1)
    fan = f"((2 - {riemann.ray})/3)^2"
    riemann.unknown("H", [1, fan, depth, low], speeds)
    riemann.unknown("Q", [0, f"{fan}*2*(1 + {riemann.ray})/3", depth * flow, 0], speeds)
    riemann.shallow_water()


def dry_bed(p: Problem) -> None:
    """Ritter's solution."""
    riemann = Riemann(p, 2)
    fan = f"((2 - {riemann.ray})/3)^2"
    riemann.unknown("H", [1, fan, 0], [-1, 2])
    riemann.unknown("Q", [0, f"{fan}*2*(1 + {riemann.ray})/3", 0], [-1, 2])
    riemann.shallow_water()


def shock_tube(p: Problem) -> None:
    """Gas at rest, with the density and the pressure 1 on the left (Toro, Riemann Solvers, chapter 4)."""
    density, pressure = p.dice.between(0.125, 0.6), p.dice.between(0.1, 0.5)
    sound, mu = math.sqrt(GAMMA), (GAMMA - 1) / (GAMMA + 1)

    def behind_fan(middle: float) -> float:
        return 2 * sound / (GAMMA - 1) * (1 - math.pow(middle, (GAMMA - 1) / (2 * GAMMA)))

    def behind_shock(middle: float) -> float:
        return (middle - pressure) * math.sqrt((1 - mu) / (density * (middle + mu * pressure)))

    middle = zero_of(lambda value: behind_shock(value) - behind_fan(value), pressure, 1)
    flow, packed = behind_fan(middle), density * (middle + mu * pressure) / (mu * middle + pressure)
    speeds = [-sound, (GAMMA + 1) / 2 * flow - sound, flow, packed * flow / (packed - density)]
    riemann = Riemann(p, max(sound, speeds[-1]))
    speed = f"{1 - mu}*({sound} + {riemann.ray})"
    cooling = f"abs(1 - {(GAMMA - 1) / (2 * sound)}*{speed})"
    states = [
        (1, 0, 1),
        (f"{cooling}^{2 / (GAMMA - 1)}", speed, f"{cooling}^{2 * GAMMA / (GAMMA - 1)}"),
        (middle ** (1 / GAMMA), flow, middle),
        (packed, flow, middle),
        (density, 0, pressure),
    ]
    riemann.unknown("R", [f"{r}" for r, _, _ in states], speeds)
    riemann.unknown("M", [f"{r}*{u}" for r, u, _ in states], speeds)
    riemann.unknown("W", [f"{q}/{GAMMA - 1} + {r}*({u})^2/2" for r, u, q in states], speeds)
    push = p.name(f"{GAMMA - 1}*(W - M^2/(2*R))")
    for name, flux in (("R", "M"), ("M", f"M^2/R + {push}"), ("W", f"(W + {push})*M/R")):
        riemann.law(name, flux)
    for side in (0, 1):
        riemann.end(side, "M", 0)


def shock(dice: Dice) -> Problem:
    p = on_line(dice)
    drawn = (breaking, merging, decaying, absorbed, dam_break, dry_bed, bore, shock_tube)
    others = {draw.__name__: draw for draw in drawn}
    kind = dice.pick({"contact": 1, "convex": 2, "inflected": 1} | dict.fromkeys(others, 1))
    p.traits.append(kind)
    p.tolerances = (0.1, 0.03, 0.01)
    if kind in others:
        others[kind](p)
    else:
        scalar_jump(p, kind)
    return p


def dry_front(dice: Dice) -> Problem:
    """The porous medium equation: Barenblatt's drop, or a front that keeps its form."""
    p = on_line(dice)
    kind, m = dice.pick({"drop": 2, "wave": 1}), dice.choice((2, 2, 3, dice.between(1.3, 3)))
    p.traits += [kind, f"power={m}"]
    p.tolerances = (1e-1, 1e-2, 1e-3) if m <= 2 else (1e-1, 1e-2)
    if kind == "drop":
        centre, radius, age = dice.between(0.45, 0.55), dice.between(0.25, 0.4), dice.power(-1, 0.5)
        spread = p.name(f"((T + {age})/{1 + age})^{1 / (m + 1)}")
        k = radius**2 * (m - 1) / (2 * m * (m + 1) * (1 + age))
        exact = f"max(1 - ((X - {centre})/({radius}*{spread}))^2, 0)^{1 / (m - 1)}/{spread}"
    else:
        start, speed = dice.between(0.1, 0.4), dice.between(0.1, 0.5)
        k = speed * (m - 1) / m
        exact = f"max({start} + {speed}*T - X, 0)^{1 / (m - 1)}"
        p.foci.append(Plane([1, -speed], [start, 0]))
    p.unknown("U", exact, scales.Scale(scales.unit(dice)))
    p.equation(p.d("U", "T"), f"{k}*{p.laplace(f'U^{m}')}")
    conditions.values(p, [START, *p.shape.pieces])
    return p

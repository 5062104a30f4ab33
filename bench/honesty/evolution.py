"""Operators with time: ordinary equations, heat, waves, advection and fronts."""

from __future__ import annotations

import math

import conditions
import materials
import scales
import shapes
import solutions
from conditions import START
from dice import Dice
from formula import squared_distance
from points import Plane, Sphere
from problem import Problem
from steady import conduction, normal_flux


def in_time(dice: Dice) -> Problem:
    return Problem(dice, shapes.block([]), 1)


def on_line(dice: Dice, duration: float = 1) -> Problem:
    return Problem(dice, shapes.box(dice, 1), duration)


def ode(dice: Dice) -> Problem:
    p = in_time(dice)
    kind = dice.pick({"quadrature": 2, "stiff": 2, "growing": 1, "cubic": 1, "logistic": 1, "oscillator": 3})
    p.traits.append(kind)
    if kind == "logistic":
        seed, rate = dice.power(-14, -2), dice.between(35, 60)
        p.unknown("U", f"1/(1 + {1 / seed}*exp(-{rate}*T))", scales.Scale(scales.unit(dice)))
        p.equation(p.d("U", "T"), f"{rate}*U*(1 - U)")
        p.loss *= rate
    elif kind == "oscillator":
        w, damping = dice.power(0.5, 2.7), dice.choice((0, dice.between(-3, 8)))
        forced = p.name(solutions.draw(p, narrow=0.5) if dice.chance(0.6) else "0")
        p.unknown("U", f"exp(-{damping}*T)*cos({w}*T + {dice.between(0, 6)}) + {forced}")
        left, right = (
            f"{p.d(u, 'TT')} + {2 * damping}*{p.d(u, 'T')} + {w**2 + damping**2}*{u}" for u in ("U", forced)
        )
        p.equation(left, p.name(right))
        conditions.slope(p, START, "U", "T")
        p.loss = p.loss**2 * w * math.exp(max(0, -damping))
    else:
        rate = {"stiff": dice.power(2, 8), "growing": -dice.between(1, 12)}.get(kind, 0)
        forced = p.name(solutions.draw(p, narrow=2))
        p.unknown("U", f"{forced} + exp(-{rate}*T)" if kind == "stiff" else forced)
        p.foci.append(Plane([1], [0]))
        left, right = (
            f"{p.d(u, 'T')} + {rate}*{u}" + f" + 5*{u}^3" * (kind == "cubic") for u in ("U", forced)
        )
        p.equation(left, p.name(right))
        p.loss *= math.exp(max(0, -rate))
    conditions.values(p, [START])
    return p


def ode_system(dice: Dice) -> Problem:
    p = in_time(dice)
    kind = dice.pick({"chain": 2, "rotation": 2, "cycle": 1, "orbit": 1})
    p.traits.append(kind)
    w = dice.power(0.7, 2.3)
    u, v = p.d("U", "T"), p.d("V", "T")
    if kind == "chain":  # Decay through a short-lived state.
        slow, fast = dice.between(0.5, 5), dice.power(1, 7)
        p.unknown("U", f"exp(-{slow}*T)")
        p.unknown("V", f"{fast / (fast - slow)}*(exp(-{slow}*T) - exp(-{fast}*T))")
        p.equation(u, f"-{slow}*U")
        p.equation(v, f"{fast}*(U - V)")
        p.foci.append(Plane([1], [0]))
    elif kind == "rotation":
        growth = dice.between(-5, 6)
        p.unknown("U", f"cos({w}*T) + {solutions.draw(p)}")
        p.unknown("V", f"sin({w}*T)")
        p.manufacture(
            lambda a, b: [
                f"{p.d(a, 'T')} + {w}*{b} - {growth}*{a}",
                f"{p.d(b, 'T')} - {w}*{a} - {growth}*{b}",
            ]
        )
        p.loss *= w * math.exp(max(0, growth))
    else:
        rate, start = dice.between(3, 30), dice.power(-1, 4)
        radius = f"1/sqrt(1 + {start}*exp(-2*{rate}*T))" if kind == "cycle" else "1"
        for name, wave in (("U", "cos"), ("V", "sin")):
            p.unknown(name, f"{radius}*{wave}({w}*T)", scales.Scale(scales.unit(dice)))
        if kind == "cycle":
            p.equation(u, f"{rate}*U*(1 - U^2 - V^2) - {w}*V")
            p.equation(v, f"{rate}*V*(1 - U^2 - V^2) + {w}*U")
        else:
            for name in "UV":
                p.equation(p.d(name, "TT"), f"-{w}^2*{name}/(U^2 + V^2)^1.5")
                conditions.slope(p, START, name, "T")
        p.loss *= 10 * w
    conditions.values(p, [START])
    return p


def heat(dice: Dice) -> Problem:
    p = on_line(dice)
    kind = dice.pick({"forced": 5, "kernel": 2, "sudden": 0.7, "jump": 1.5, "unstable": 1, "periodic": 1})
    k, rate = str(dice.power(-2.5, 0.7)), p.d("U", "T")
    p.traits.append(kind)
    flux: conditions.Flux = {}
    if kind == "kernel":
        age, centre = dice.power(-4, -0.5), p.spot()
        p.unknown("U", f"exp(-(X - {centre[0]})^2/(4*{k}*(T + {age})))*sqrt({age}/(T + {age}))")
        p.feature(Sphere([*centre, 0]), 1 / math.sqrt(float(k) * age))
        p.equation(rate, conduction(p, "U", k))
    elif kind == "sudden":  # The first value and that of the left end differ.
        p.unknown("U", f"erfc(X/(2*sqrt({k}*max(T, 1e-300))))")
        p.feature(Sphere([0, 0]), 1e4)
        p.equation(rate, conduction(p, "U", k))
        for piece, data in zip([START, *p.shape.pieces], ("0", "1", ""), strict=True):
            conditions.value(p, piece, "U", data)
        return p
    elif kind == "jump":
        composite = materials.composite(p)
        k = p.name(composite.piecewise(lambda u, k: k))
        p.unknown("U", composite.piecewise(lambda u, k: u))
        source = composite.piecewise(lambda u, k: f"{p.d(u, 'T')} - {k}*{p.laplace(u)}")
        p.equation(f"{rate} - {conduction(p, 'U', k)}", p.name(source))
        data = p.name(composite.piecewise(lambda u, k: f"{k}*{p.outward(p.gradient(u))}"))
        flux = {"U": (normal_flux(p, k)["U"][0], data)}
    elif kind == "unstable":  # A mode that is too small to see at the start ends as large as the other began.
        growth = dice.between(3, 20)
        p.unknown("U", f"sin(2*pi*X)*exp(({growth} - 3*pi^2)*T) + sin(pi*X)*exp({growth}*(T - 1))")
        p.equation(rate, f"{p.laplace('U')} + ({growth} + pi^2)*U")
        p.loss *= math.exp(growth)
        conditions.values(p, [START, *p.shape.pieces])
        return p
    else:
        joined = kind == "periodic"
        k = k if joined else f"{k}*{materials.continuous(p)}"
        p.unknown(
            "U", solutions.gentle(p, conditions.periodic(p)) if joined else solutions.draw(p, narrow=0.6)
        )
        p.manufacture(lambda u: [f"{p.d(u, 'T')} - {conduction(p, u, k)}"])
    if kind != "periodic":
        conditions.mixed(p, flux or normal_flux(p, k), anchored=False)
    conditions.values(p, [START])
    return p


def travelling(p: Problem, speed: float, joined: bool) -> str:
    """A profile that moves along X."""
    if joined:
        return f"exp({p.dice.between(0.3, 1.5)}*sin(2*pi*(X - {speed}*T) + {p.dice.between(0, 6)}))"
    w, start = p.dice.power(-1.6, -0.5), p.dice.between(0.2, 0.8)
    p.foci.append(Plane([1, -speed], [start, 0]))
    p.loss *= 1 / w
    z = p.name(f"(X - {start} - {speed}*T)/{w}")
    profiles = [*solutions.STEPS, *(pulse.replace("@", "(@^2)") for pulse in solutions.PULSES[:4])]
    return p.dice.choice(profiles).replace("@", z)


def wave(dice: Dice) -> Problem:
    p = on_line(dice)
    speed, kind = dice.between(0.3, 3), dice.pick({"forced": 2, "free": 2, "periodic": 1})
    p.traits.append(kind)
    p.loss *= 30
    if kind == "forced":
        damping = dice.choice((0, dice.power(-1, 1)))
        p.unknown("U", solutions.draw(p, narrow=0))
        p.manufacture(lambda u: [f"{p.d(u, 'TT')} + {damping}*{p.d(u, 'T')} - {speed}^2*{p.laplace(u)}"])
    else:
        p.unknown("U", f"{travelling(p, speed, kind == 'periodic')} + 0.3*sin(2*pi*(X + {speed}*T))")
        p.equation(p.d("U", "TT"), f"{speed}^2*{p.laplace('U')}")
    if kind == "periodic":
        conditions.periodic(p)
    else:
        conditions.mixed(p, normal_flux(p), anchored=False)
    conditions.values(p, [START])
    conditions.slope(p, START, "U", "T")
    return p


def advection(dice: Dice) -> Problem:
    p = on_line(dice)
    speed, kind = (
        dice.choice((-1, 1)) * dice.between(0.2, 2),
        dice.pick({"forced": 2, "free": 2, "periodic": 1}),
    )
    p.traits.append(kind)
    p.loss *= 10
    if kind == "forced":
        flow = dice.choice((str(speed), f"{speed}*(1 + 0.5*sin{solutions.phase(p, p.axes, 3)})"))
        p.unknown("U", solutions.draw(p, narrow=0.2))
        p.manufacture(lambda u: [f"{p.d(u, 'T')} + {flow}*{p.d(u, 'X')}"])
    else:
        p.unknown("U", travelling(p, speed, kind == "periodic"))
        p.equation(f"{p.d('U', 'T')} + {speed}*{p.d('U', 'X')}")
    if kind == "periodic":
        conditions.periodic(p)
    else:
        conditions.values(p, [p.shape.pieces[speed < 0]])
    conditions.values(p, [START])
    return p


def front(dice: Dice) -> Problem:
    """Nonlinear waves that keep their form."""
    p = on_line(dice)
    kind = dice.pick({"burgers": 4, "fisher": 1, "nagumo": 1, "kdv": 0.7, "schrodinger": 0.7})
    w = dice.power(-2.3, -0.7) if kind == "burgers" else dice.power(-1.2, -0.8)
    speed, start = dice.between(0.1, 0.5), dice.between(0.2, 0.4)
    z, rate, scale = p.name(f"(X - {start} - {speed}*T)/{w}"), p.d("U", "T"), scales.Scale(scales.unit(dice))
    p.traits += [kind, f"width={w:g}"]
    p.foci.append(Plane([1, -speed], [start, 0]))
    p.loss *= 10 / w
    if kind == "burgers":
        p.unknown("U", f"{speed} - 0.5*tanh({z})", scale)
        p.equation(f"{rate} + U*{p.d('U', 'X')}", f"{w / 4}*{p.laplace('U')}")
    elif kind == "fisher":
        p.unknown("U", f"1/(1 + exp({z}))^2", scale)
        p.equation(rate, f"{speed * w / 5}*{p.laplace('U')} + {1.2 * speed / w}*U*(1 - U)")
        p.loss *= math.exp(1.2 * speed / w)
    elif kind == "nagumo":
        p.unknown("U", f"1/(1 + exp({z}))", scale)
        p.equation(rate, f"{2 * speed * w}*{p.laplace('U')} + {4 * speed / w}*U*(1 - U)*(U - 0.25)")
    elif kind == "kdv":
        p.unknown("U", f"sech({z})^2", scale)
        p.equation(f"{rate} + {3 * speed}*U*{p.d('U', 'X')} + {speed * w * w / 4}*{p.d('U', 'XXX')}")
        conditions.slope(p, p.shape.pieces[1], "U", "X")
    else:
        p.is_complex = True
        angle = p.name(f"(X - {start})/{w}")
        p.unknown("U", f"sech({z})*(cos({angle}) + i*sin({angle}))", scale)
        p.equation(f"i*{rate} + {speed * w / 2}*{p.laplace('U')} + {speed / w}*abs(U)^2*U")
    conditions.values(p, [START, *p.shape.pieces])
    return p


def plane_in_time(dice: Dice) -> Problem:
    shape = dice.pick({shapes.box: 4, shapes.ball: 2, shapes.polygon: 1})(dice, 2)
    p = Problem(dice, shape, dice.between(0.2, 1))
    kind, k = dice.pick({"heat": 2, "kernel": 2, "drift": 1, "wave": 1}), dice.power(-1.3, 0)
    p.traits.append(kind)
    p.loss *= 10
    if kind == "kernel":
        age = dice.between(0.03, 0.2)
        p.unknown("U", f"{age}*exp(-{squared_distance('XY', p.spot())}/(4*({k}*T + {age})))/({k}*T + {age})")
        p.equation(p.d("U", "T"), f"{k}*{p.laplace('U')}")
    else:
        p.unknown("U", solutions.gentle(p))
        rate = "TT" if kind == "wave" else "T"
        p.manufacture(
            lambda u: [f"{p.d(u, rate)} - {k}*{p.laplace(u)}" + f" + {p.d(u, 'X')}" * (kind == "drift")]
        )
    if kind == "drift":
        conditions.values(p, shape.pieces)
    else:
        conditions.mixed(p, normal_flux(p, str(k)), anchored=False)
    conditions.values(p, [START])
    if kind == "wave":
        conditions.slope(p, START, "U", "T")
    return p

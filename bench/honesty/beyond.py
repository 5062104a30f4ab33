"""The other kinds of model: fewer coordinates, moving ends, delays, infinite ranges and unknown fields."""

from __future__ import annotations

import math

import conditions
import scales
import shapes
import solutions
from conditions import START
from dice import Dice
from evolution import in_time, on_line
from formula import total
from problem import Problem


def tank(dice: Dice) -> Problem:
    """A slab that exchanges with a lumped unknown, through one end and through its whole volume."""
    p, diffusivity = on_line(dice), dice.power(-1.5, 0.5)
    k, phase = dice.between(1, 8), dice.between(0, 6)
    amplitude = p.name(f"1 + sin({dice.between(1, 9)}*T)")
    u = p.unknown("U", f"{amplitude}*cos({k}*X + {phase})")
    c = p.unknown("C", f"cos({dice.between(1, 6)}*T + {dice.between(0, 6)})")
    p.arguments["C"] = "t"
    p.equation(
        f"{p.d('U', 'T')} - {diffusivity}*{p.laplace('U')} + C",
        f"{p.d(u, 'T')} - {diffusivity}*{p.laplace(u)} + {c}",
    )
    place, near = dice.choice((0, 1, dice.between(0.1, 0.9))), p.scales["X"]
    terms = {
        "integral": (f"integral(U, x)/{near.unit}", (math.sin(k + phase) - math.sin(phase)) / k),
        "value": (f"value(U at x = {near.outer(place)})", math.cos(k * place + phase)),
        "flux": (
            f"value({diffusivity}*{p.d('U', 'X')} at x = {near.outer(0)})",
            -diffusivity * k * math.sin(phase),
        ),
    }
    chosen = dice.sample(sorted(terms), dice.randrange(1, 3))
    p.traits += chosen
    p.equation(
        f"{p.d('C', 'T')} - {total(terms[name][0] for name in chosen)}",
        f"{p.d(c, 'T')} - {sum(terms[name][1] for name in chosen)}*{amplitude}",
    )
    conditions.value(p, START, "U")
    p.conditions.append(f"C = {p.function(c)(0, 0)} {p.place(START)}")
    conditions.impose(p, p.shape.pieces[0], "U - C", f"{u} - {c}")
    conditions.fluxes(p, p.shape.pieces[1], {"U": (p.d("U", "X"), p.d(u, "X"))})
    p.loss *= 100
    return p


def carried(dice: Dice) -> Problem:
    """What flows in differs from the initial values, and a lumped unknown takes up all that is lost."""
    p = on_line(dice)
    speed, loss = dice.between(0.5, 3), dice.between(0, 3)
    level, height, k = dice.between(-1, 1), dice.between(0.5, 2), dice.between(0.5, 4)
    p.unknown("U", f"exp(-{loss}*T)*if(X > {speed}*T, {level}, {height}*exp({k}*(X - {speed}*T)))")
    front = p.name(f"min({speed}*T, 1)")
    behind = f"{height / k}*(exp({k}*({front} - {speed}*T)) - exp(-{k * speed}*T))"
    p.unknown("C", f"-exp(-{loss}*T)*({level}*(1 - {front}) + {behind})")
    p.arguments["C"] = "t"
    inflow, near = f"{height}*exp(-{loss + k * speed}*T)", p.scales["X"]
    p.equation(f"{p.d('U', 'T')} + {speed}*{p.d('U', 'X')} + {loss}*U")
    p.equation(
        p.d("C", "T"),
        f"{loss}*integral(U, x)/{near.unit} + {speed}*(value(U at x = {near.outer(1)}) - {inflow})",
    )
    p.conditions += [f"U = {level} {p.place(START)}", f"C = {-level} {p.place(START)}"]
    p.conditions.append(f"U = {inflow} {p.place(p.shape.pieces[0])}")
    p.tolerances = (1e-2, 1e-3, 1e-4, 1e-5)
    p.loss *= 100
    return p


def moving_end(dice: Dice) -> Problem:
    kind = dice.pick({"given": 1, "melting": 2, "from nothing": 1})
    p = on_line(dice)
    p.traits.append(kind)
    if kind == "from nothing":  # Neumann's solution.
        speed = dice.between(0.2, 1.2)
        front = f"{2 * speed}*sqrt(T)"
        p.unknown("U", f"1 - erf(X/(2*sqrt(T)))/{math.erf(speed)}")
        p.equation(p.d("U", "T"), p.laplace("U"))
        stefan, source = math.sqrt(math.pi) * speed * math.exp(speed**2) * math.erf(speed), "0"
        p.conditions.append(f"U = 1 {p.place(p.shape.pieces[0])}")
    else:
        front = f"{dice.between(0.5, 1)} + {dice.between(-0.3, 1)}*T + 0.1*sin({dice.between(1, 8)}*T)"
        u = p.unknown("U", solutions.gentle(p))
        p.manufacture(lambda v: [f"{p.d(v, 'T')} - {p.laplace(v)}"])
        p.conditions += [f"U = {u} {p.place(piece)}" for piece in (START, p.shape.pieces[0])]
        stefan = dice.between(0.02, 0.1)
        source = f"{p.d(p.name(front), 'T')} + {stefan}*{p.d(u, 'X')}"
    end = p.scales["X"].outer_formula(p.name(front) if kind == "given" else "S")
    p.ends["X"] = [p.scales["X"].outer(0), end]
    p.warp["X"] = f"X*({front})"
    p.conditions.append(f"U = {0 if kind == 'from nothing' else p.exact['U']} at x = {end}")
    if kind != "given":
        exact = p.unknown("S", front)
        p.arguments["S"] = "t"
        p.conditions.append(f"{p.d('S', 'T')} + {stefan}*{p.d('U', 'X')} = {source} at x = {end}")
        p.conditions.append(f"S = {p.function(exact)(0, 0)} {p.place(START)}")
    p.loss *= 100
    return p


def delay(dice: Dice) -> Problem:
    """The feedback of a constant history has a kink after each delay."""
    lag, gain = dice.between(0.08, 0.6), dice.between(-4, 1.5)
    p = on_line(dice) if dice.chance(0.5) else in_time(dice)
    history = "sin(pi*X)" if p.space else "1"
    steps = [
        f"if(T > {n * lag}, {gain ** (n + 1) / math.factorial(n + 1)}*(T - {n * lag})^{n + 1}, 0)"
        for n in range(math.ceil(p.bounds[-1][1] / lag))
    ]
    p.unknown("U", f"{history}*(1 + {total(steps)})")
    diffusion = f"{dice.power(-2, 0)}*({p.laplace('U')} + pi^2*U) + " if p.space else ""
    p.equation(p.d("U", "T"), f"{diffusion}{gain}*delay(U, {lag * p.scales['T'].unit})")
    p.conditions += [f"U = 0 {p.place(piece)}" for piece in p.shape.pieces]
    p.conditions.append(f"U = {history} before t = {p.scales['T'].outer(0)}")
    p.loss *= 100
    return p


def infinite(dice: Dice) -> Problem:
    """The errors are measured with the weight 1 / (1 + |X| / 3)^2, which is about the solver's."""
    kind = dice.pick({"exponential": 2, "algebraic": 2, "line": 2, "diffusion": 1})
    p = on_line(dice) if kind == "diffusion" else Problem(dice, shapes.box(dice, 1))
    p.traits.append(kind)
    p.ends["X"] = [p.scales["X"].outer(0), "inf"]
    p.warp["X"] = "3*X/(1 - X)"
    k, centre = dice.between(0.5, 2), dice.between(-2, 2)
    if kind == "line":
        p.scales["X"] = scales.Scale(p.scales["X"].unit)
        p.define["X"] = p.scales["X"].inner_formula("x")
        p.ends["X"] = ["-inf", "inf"]
        p.warp["X"] = "3*(2*X - 1)/(1 - (2*X - 1)^2)"
    exact = {
        "exponential": f"exp(-{k}*X)*cos({dice.between(0, 4)}*X + 1)",
        "algebraic": f"1/(1 + {k}*X)^{dice.randrange(1, 4)}",
        "line": dice.choice((f"sech({k}*(X - {centre}))", f"1/(1 + ({k}*(X - {centre}))^2)")),
        "diffusion": f"exp(-X^2/({k} + 4*T))/sqrt({k} + 4*T)",
    }
    p.unknown("U", exact[kind])
    if kind == "diffusion":
        p.equation(p.d("U", "T"), p.laplace("U"))
        p.conditions.append(f"U = {p.exact['U']} {p.place(START)}")
    else:
        cubic = dice.choice((0, dice.between(0, 3)))
        p.manufacture(lambda u: [f"{u} + {cubic}*{u}^3 - {p.laplace(u)}"])
    if kind != "line":
        p.conditions.append(f"U = {p.exact['U']} {p.place(p.shape.pieces[0])}")
    p.conditions.append("U = 0 at infinity")
    p.loss *= 100
    return p


def unknown_field(dice: Dice) -> Problem:
    """The readings have no noise, and are close enough to tell the solution between them."""
    kind = dice.choice(("source", "conductivity", "condition", "waves"))
    p = on_line(dice) if kind == "condition" else Problem(dice, shapes.box(dice, 1))
    p.traits.append(kind)
    k, phase = dice.between(1, 5), dice.between(0, 6)
    if kind == "condition":
        p.unknown("U", f"exp(-{0.1 * k * k}*T)*sin({k}*X + {phase})")
        p.equation(p.d("U", "T"), f"0.1*{p.laplace('U')}")
        conditions.values(p, [START, p.shape.pieces[1]])
        points = [[x, (n + 0.5) / 40] for x in (0.02, 0.1) for n in range(40)]
    else:
        k *= 8 if kind == "waves" else 1
        p.unknown("U", f"X + {dice.between(0.1, 0.5) / k}*sin({k}*X + {phase})")
        if kind != "conductivity":
            p.equation(p.laplace("U"), "Q")
        else:
            p.equation(p.d(f"Q*{p.d('U', 'X')}", "X"))
            conditions.impose(p, p.shape.pieces[0], "Q", f"1/{p.d(p.exact['U'], 'X')}")
        conditions.values(p, p.shape.pieces)
        p.tables += ["[fit]", f'Q = {{ field = ["x"], start = {int(kind == "conductivity")} }}']
        points = [[(1 - math.cos(math.pi * (n + 0.5) / 100)) / 2] for n in range(100)]
    exact = p.function(p.exact["U"])
    rows = [[*p.outer(point), p.scales["U"].outer(exact(*point))] for point in points]
    p.tables += ["[[data]]", f"columns = {[*(axis.lower() for axis in p.axes), 'u']}", f"rows = {rows}"]
    p.tolerances = (1e-2, 1e-3, 1e-4)
    p.loss *= 1000
    return p

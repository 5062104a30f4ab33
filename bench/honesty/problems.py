"""Seeded families of problems with known solutions, for the honesty sweep.

Each problem defines `exact_NAME` for every unknown. The solver sees those formulas only as the sources and
boundary data that they imply.
"""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

Bounds = dict[str, tuple[float, float]]


@dataclass
class Problem:
    equations: list[str]
    conditions: list[str]
    exact: dict[str, str]
    bounds: Bounds
    define: dict[str, str | float] = field(default_factory=dict)
    shape: str = ""  # With a shape, `bounds` of x, y and z only enclose it.
    tables: str = ""
    smooth: bool = True
    is_complex: bool = False
    focus: dict[str, float] = field(default_factory=dict)  # Where the error needs denser points.
    mode: int = 0  # Of an eigenproblem; compared up to sign.

    def toml(self) -> str:
        define = self.define | {f"exact_{name}": formula for name, formula in self.exact.items()}
        ranges = {name: span for name, span in self.bounds.items() if not (self.shape and name in "xyz")}
        lines = [
            f"complex = {json.dumps(self.is_complex)}",
            f"unknowns = {json.dumps(list(self.exact))}",
            f"equations = {json.dumps(self.equations)}",
            f"conditions = {json.dumps(self.conditions)}",
            "[define]",
            *(f"{name} = {json.dumps(value)}" for name, value in define.items()),
            "[domain]",
            *([f'shape = "{self.shape}"'] if self.shape else []),
            *(f"{name} = {json.dumps(span)}" for name, span in ranges.items()),
        ]
        return "\n".join([*lines, self.tables])


FAMILIES: dict[str, Callable[[Random], Problem]] = {}
UNIT = (0.0, 1.0)
LINE: Bounds = {"x": UNIT}
SQUARE: Bounds = {"x": UNIT, "y": UNIT}
CENTRED: Bounds = {"x": (-1.0, 1.0), "y": (-1.0, 1.0)}
DIRICHLET = ["u = g on boundary"]


def family(make: Callable[[Random], Problem]) -> Callable[[Random], Problem]:
    FAMILIES[make.__name__.replace("_", "-")] = make
    return make


def power(random: Random, low: float, high: float) -> float:
    return float(10 ** random.uniform(low, high))


def manufactured(operator: str, solution: str, bounds: Bounds, conditions: list[str] = DIRICHLET) -> Problem:
    """`operator` is written for a function called @. Its value on the solution, g, is the source."""
    equation = f"{operator.replace('@', 'u')} = {operator.replace('@', 'g')}"
    return Problem([equation], conditions, {"u": "g"}, bounds, {"g": solution})


def on_shape(problem: Problem, shape: str, **shapes: str) -> Problem:
    problem.shape = shape
    problem.tables = "\n".join(["[shapes]", *(f"{name} = {{ {body} }}" for name, body in shapes.items())])
    return problem


def disk(x: float, y: float, radius: float) -> str:
    return f'type = "disk", center = [{x}, {y}], radius = {radius}'


def box(low: list[float], high: list[float]) -> str:
    return f'type = "box", min = {low}, max = {high}'


def ripple(random: Random) -> str:
    return f"sin({random.uniform(2, 6)}*x + 1)*cos({random.uniform(2, 6)}*y - 0.3)"


# Layers.


@family
def boundary_layer(random: Random) -> Problem:
    eps = power(random, -6, -2)
    exact = f"x - (exp((x - 1)/{eps}) - exp(-1/{eps}))/(1 - exp(-1/{eps}))"
    return Problem([f"u_x - {eps}*u_xx = 1"], ["u = 0 on boundary"], {"u": exact}, LINE, focus={"x": 1})


@family
def inner_layer(random: Random) -> Problem:
    at, width = random.uniform(0.2, 0.8), power(random, -4, -2)
    problem = manufactured(f"@ + @^3 - {width**2}*@_xx", f"tanh((x - {at})/{width}) + x", LINE)
    problem.focus = {"x": at}
    return problem


@family
def edge_layer(random: Random) -> Problem:
    eps = power(random, -4, -2)
    problem = manufactured(f"@ - {eps**2}*laplace(@)", f"exp(-x/{eps})*cos(2*y) + x*y", SQUARE)
    problem.focus = {"x": 0}
    return problem


@family
def outflow_layer(random: Random) -> Problem:
    eps = power(random, -5, -2)
    exact = f"(x - exp((x - 1)/{eps}))*cos(2*y)"
    equation = f"u_x - {eps}*laplace(u) = cos(2*y) + 4*{eps}*g"
    return Problem([equation], DIRICHLET, {"u": "g"}, SQUARE, {"g": exact}, focus={"x": 1})


@family
def one_way_diffusion(random: Random) -> Problem:
    """Ripples along y are hardly damped, so faces must match all of them."""
    operator = f"-@_xx - {power(random, -5, -1)}*@_yy"
    return manufactured(operator, f"{ripple(random)} + tanh({random.uniform(8, 20)}*(x + y - 1))", SQUARE)


@family
def strong_drift(random: Random) -> Problem:
    operator = f"@_x + 0.3*@_y - {power(random, -5, -2)}*laplace(@)"
    return manufactured(operator, f"tanh({random.uniform(8, 20)}*(y - 0.3*x - 0.4)) + x^2", SQUARE)


@family
def narrow_source(random: Random) -> Problem:
    at, w = random.uniform(0.2, 0.8), power(random, -5, -3)
    define: dict[str, str | float] = {
        "z": f"(x - {at})/{w}",
        "g": f"{w}*(z*erf(z) + exp(-z^2)/sqrt(pi))",
    }
    equation = f"u_xx = 2/({w}*sqrt(pi))*exp(-z^2)"
    return Problem([equation], DIRICHLET, {"u": "g"}, LINE, define, focus={"x": at})


@family
def hidden_peak(random: Random) -> Problem:
    x, y, w = random.uniform(0.2, 0.8), random.uniform(0.2, 0.8), power(random, -3, -2)
    problem = manufactured("laplace(@)", f"exp(-((x - {x})^2 + (y - {y})^2)/{w**2}) + 0.01*x", SQUARE)
    problem.focus = {"x": x, "y": y}
    return problem


# Oscillation and resonance.


@family
def short_waves(random: Random) -> Problem:
    k = math.pi * (random.randrange(20, 200) + 0.4)
    return Problem([f"u_xx + {k**2}*u = 0"], DIRICHLET, {"u": "g"}, LINE, {"g": f"sin(sqrt({k**2})*x + 1)"})


@family
def plane_wave(random: Random) -> Problem:
    k, angle = random.uniform(15, 40), random.uniform(0, 1.5)
    wave = f"cos({k}*(cos({angle})*x + sin({angle})*y))"
    return Problem([f"laplace(u) + {k}^2*u = 0"], DIRICHLET, {"u": "g"}, SQUARE, {"g": wave})


@family
def waves_from_a_side(random: Random) -> Problem:
    """The source of the waves is one side, so a patch that is too coarse for them can fit zero."""
    k = random.uniform(25, 50)
    along = math.sqrt(k**2 - math.pi**2)
    conditions = ["u = sin(pi*y) at x = 0", "u = 0 at y = 0", "u = 0 at y = 1", "u_x = 0 at x = 1"]
    exact = f"sin(pi*y)*cos({along}*(1 - x))/cos({along})"
    return Problem([f"laplace(u) + {k}^2*u = 0"], conditions, {"u": exact}, SQUARE)


@family
def first_order_waves(random: Random) -> Problem:
    k = math.pi * (random.randrange(20, 120) + 0.2)
    exact = {"p": f"cos({k}*(1 - x))/cos({k})", "v": f"sin({k}*(1 - x))/cos({k})"}
    return Problem([f"p_x = {k}*v", f"v_x = -{k}*p"], ["p = 1 at x = 0", "v = 0 at x = 1"], exact, LINE)


@family
def near_resonance(random: Random) -> Problem:
    return manufactured(f"laplace(@) + 2*pi^2*(1 + {power(random, -4, -2)})*@", ripple(random), SQUARE)


# Nonlinear terms and systems.


@family
def exponential_source(random: Random) -> Problem:
    return manufactured("exp(@) - laplace(@)", f"{random.uniform(1, 4)}*{ripple(random)}", SQUARE)


@family
def minimal_surface(random: Random) -> Problem:
    a = random.uniform(0.8, 1.3)
    equation = "(1 + u_y^2)*u_xx - 2*u_x*u_y*u_xy + (1 + u_x^2)*u_yy = 0"
    return Problem([equation], DIRICHLET, {"u": "g"}, CENTRED, {"g": f"log(cos({a}*y)/cos({a}*x))/{a}"})


@family
def kovasznay_flow(random: Random) -> Problem:
    return Problem(
        ["u*u_x + v*u_y + p_x = laplace(u)/Re", "u*v_x + v*v_y + p_y = laplace(v)/Re", "u_x + v_y = 0"],
        ["u = exact_u on boundary", "v = exact_v on boundary", "mean(p) = 0"],
        {
            "u": "1 - exp(k*x)*cos(2*pi*y)",
            "v": "k/(2*pi)*exp(k*x)*sin(2*pi*y)",
            "p": "((exp(2*k) - 1)/(2*k) - exp(2*k*x))/2",
        },
        SQUARE,
        {"Re": random.uniform(10, 60), "k": "Re/2 - sqrt(Re^2/4 + 4*pi^2)"},
    )


@family
def bending_plate(random: Random) -> Problem:
    clamped = [*DIRICHLET, "u_n = g_n on boundary"]
    return manufactured("@_xxxx + 2*@_xxyy + @_yyyy", ripple(random), SQUARE, clamped)


# Time.


@family
def moving_front(random: Random) -> Problem:
    nu = power(random, -2.3, -1.5)
    front = f"0.5 - 0.5*tanh((x - 0.2 - 0.5*t)/(4*{nu}))"
    conditions = [*DIRICHLET, "u = g at t = 0"]
    return Problem([f"u_t + u*u_x = {nu}*u_xx"], conditions, {"u": "g"}, LINE | {"t": UNIT}, {"g": front})


@family
def long_wave(random: Random) -> Problem:
    return Problem(
        ["u_tt = u_xx"],
        ["periodic x", "u = exact_u at t = 0", "u_t = diff(exact_u, t) at t = 0"],
        {"u": "exp(sin(2*pi*(x - t)))"},
        LINE | {"t": (0, random.uniform(3, 6))},
    )


@family
def long_orbit(random: Random) -> Problem:
    return Problem(
        ["a_tt = -a/(a^2 + b^2)^1.5", "b_tt = -b/(a^2 + b^2)^1.5"],
        ["a = 1 at t = 0", "a_t = 0 at t = 0", "b = 0 at t = 0", "b_t = 1 at t = 0"],
        {"a": "cos(t)", "b": "sin(t)"},
        {"t": (0, random.uniform(50, 200))},
    )


@family
def late_growth(random: Random) -> Problem:
    seed = power(random, -14, -6)
    exact = f"1/(1 + (1/{seed} - 1)*exp(-t))"
    return Problem(["u_t = u*(1 - u)"], [f"u = {seed} at t = 0"], {"u": exact}, {"t": (0, 50)})


@family
def late_bloom(random: Random) -> Problem:
    """As `late_growth`, all along a line."""
    problem = late_growth(random)
    problem.equations = ["u_t = 0.1*u_xx + u*(1 - u)"]
    problem.conditions.append("u_n = 0 on boundary")
    problem.bounds = LINE | problem.bounds
    return problem


@family
def hidden_instability(random: Random) -> Problem:
    """A mode that is too small to see at the start ends as large as the other began."""
    rate = random.uniform(6, 20)
    exact = f"sin(2*pi*x)*exp(({rate} - 3*pi^2)*t) + sin(pi*x)*exp({rate}*(t - 1))"
    conditions = ["u = 0 on boundary", "u = g at t = 0"]
    equation = f"u_t = u_xx + ({rate} + pi^2)*u"
    return Problem([equation], conditions, {"u": "g"}, LINE | {"t": UNIT}, {"g": exact})


@family
def stiff_decay(random: Random) -> Problem:
    rate = power(random, 3, 7)
    equation, exact = f"u_t = -{rate}*(u - cos(t)) - sin(t)", f"cos(t) + exp(-{rate}*t)"
    return Problem([equation], ["u = 2 at t = 0"], {"u": exact}, {"t": (0, 20)}, focus={"t": 0})


@family
def sudden_heating(random: Random) -> Problem:
    d = power(random, -1.5, -0.5)
    return Problem(
        [f"u_t = {d}*u_xx"],
        ["u = 0 at t = 0", "u = 1 at x = 0", "u = exact_u at x = 1"],
        {"u": f"erfc(x/(2*sqrt({d}*t)))"},
        LINE | {"t": UNIT},
        smooth=False,
        focus={"x": 0, "t": 0},
    )


@family
def warm_spot(random: Random) -> Problem:
    age, at = random.uniform(0.4, 0.8), random.uniform(0, 0.5)
    exact = f"exp(-((x - {at})^2 + y^2)/(4*(t + {age})))/(t + {age})"
    conditions = ["u = g on boundary", "u = g at t = 0"]
    problem = Problem(["u_t = laplace(u)"], conditions, {"u": "g"}, CENTRED | {"t": (0.0, 0.5)}, {"g": exact})
    return on_shape(problem, "plate", plate=disk(0, 0, 1))


@family
def travelling_soliton(random: Random) -> Problem:
    c = random.uniform(1, 3)
    conditions = [*DIRICHLET, "u_x = g_x at x = 8", "u = g at t = 0"]
    soliton = f"{c}/2*sech(sqrt({c})/2*(x - {c}*t))^2"
    return Problem(
        ["u_t + 6*u*u_x + u_xxx = 0"], conditions, {"u": "g"}, {"x": (-6, 8), "t": UNIT}, {"g": soliton}
    )


@family
def brief_pulse(random: Random) -> Problem:
    at, w = random.uniform(2, 8), power(random, -5, -3)
    equation = f"u_t = 2/({w}*sqrt(pi))*exp(-((t - {at})/{w})^2)"
    return Problem(
        [equation], ["u = -1 at t = 0"], {"u": f"erf((t - {at})/{w})"}, {"t": (0, 10)}, focus={"t": at}
    )


# Scales.


def scaled_conduction(random: Random, length: float) -> Problem:
    size = power(random, -9, 9)
    solution = f"{size}*(300 + sin(3*x/{length})*exp(y/{length}))"
    robin = [f"{length}*u_n + u = {length}*g_n + g on boundary"]
    return manufactured(
        f"{power(random, -9, 9)}*laplace(@)", solution, {"x": (0, length), "y": (0, 2 * length)}, robin
    )


@family
def tiny_plate(random: Random) -> Problem:
    return scaled_conduction(random, power(random, -9, -6))


@family
def huge_plate(random: Random) -> Problem:
    return scaled_conduction(random, power(random, 6, 9))


@family
def mixed_units(random: Random) -> Problem:
    return Problem(
        ["a_t = D*a_xx + r*b/ratio", "b_t = D*b_xx - r*a*ratio"],
        ["a = b = 0 on boundary", "a = 1e-9*sin(pi*x/L) at t = 0", "b = 0 at t = 0"],
        {"a": "1e-9*bump*cos(r*t)", "b": "-1e-9*ratio*bump*sin(r*t)"},
        {"x": (0, 1e-6), "t": (0, 1e3)},
        {
            "L": 1e-6,
            "D": 1e-16,
            "r": 6e-3,
            "ratio": power(random, 12, 18),
            "bump": "exp(-D*(pi/L)^2*t)*sin(pi*x/L)",
        },
    )


# Corners and cut patches.


@family
def rough_corner(random: Random) -> Problem:
    p = random.uniform(0.5, 1.8)
    exact = f"(x^2 + y^2)^({p}/2)*sin({p}*atan2(y, x))"
    return Problem(
        ["laplace(u) = 0"], DIRICHLET, {"u": "g"}, SQUARE, {"g": exact}, smooth=False, focus={"x": 0, "y": 0}
    )


@family
def l_shape(random: Random) -> Problem:
    exact = f"(x^2 + y^2)^(1/3)*cos(2/3*atan2(y - x, x + y)) + {random.random()}*x"
    problem = Problem(
        ["laplace(u) = 0"], DIRICHLET, {"u": "g"}, CENTRED, {"g": exact}, smooth=False, focus={"x": 0, "y": 0}
    )
    return on_shape(problem, "plate - notch", plate=box([-1, -1], [1, 1]), notch=box([-1, -1], [0, 0]))


@family
def plate_with_hole(random: Random) -> Problem:
    x, y = random.uniform(-0.4, 0.4), random.uniform(-0.4, 0.4)
    conditions = ["u = g on plate", "u_n = g_n on hole"]
    problem = Problem(
        ["laplace(u) = 0"], conditions, {"u": "g"}, CENTRED, {"g": f"log((x - {x})^2 + (y - {y})^2)"}
    )
    return on_shape(
        problem, "plate - hole", plate=box([-1, -1], [1, 1]), hole=disk(x, y, random.uniform(0.05, 0.3))
    )


@family
def thin_ring(random: Random) -> Problem:
    problem = manufactured("laplace(@)", f"x/(x^2 + y^2) + {ripple(random)}", CENTRED)
    return on_shape(
        problem, "outer - inner", outer=disk(0, 0, 1), inner=disk(0.1, 0, random.uniform(0.7, 0.88))
    )


@family
def flower(random: Random) -> Problem:
    problem = manufactured("laplace(@) - @^3", f"1/(1 + 9*x^2 + 4*y^2) + {ripple(random)}", CENTRED)
    problem.define["r"] = f"0.7 + {random.uniform(0.1, 0.25)}*cos({random.randrange(3, 8)}*s)"
    return on_shape(
        problem, "petals", petals='type = "curve", s = [0, "2*pi"], x = "r*cos(s)", y = "r*sin(s)"'
    )


@family
def slanted_polygon(random: Random) -> Problem:
    corners = [[0, 0], [1, random.uniform(0, 0.2)], [random.uniform(0.4, 0.6), 0.45], [0.9, 1], [0.05, 0.8]]
    robin = ["u_n + 2*u = g_n + 2*g on boundary"]
    problem = manufactured("laplace(@)", f"atan(8*(x + y - 0.8)) + {ripple(random)}", SQUARE, robin)
    return on_shape(problem, "part", part=f'type = "polygon", points = {corners}')


@family
def solid_ball(random: Random) -> Problem:
    problem = manufactured(
        "laplace(@) - @", f"exp({random.uniform(0.5, 1)}*x)*cos(y + z/2)", CENTRED | {"z": (-1, 1)}
    )
    return on_shape(problem, "body", body='type = "ball", center = [0, 0, 0], radius = 1')


# Materials, loads, complex fields, parameters, inverse problems and eigenvalues.


@family
def two_materials(random: Random) -> Problem:
    at, ratio = random.uniform(0.2, 0.8), power(random, 1, 5)
    define: dict[str, str | float] = {
        "k": f"if(x < {at}, 1, {ratio})",
        "g": f"(cosh(3*(x - {at})) + sinh(3*(x - {at}))/k)*sin(3*y)",
    }
    return Problem(["diff(k*u_x, x) + diff(k*u_y, y) = 0"], DIRICHLET, {"u": "g"}, SQUARE, define)


@family
def round_inclusion(random: Random) -> Problem:
    define: dict[str, str | float] = {
        "c": random.uniform(2, 5),
        "q": "(x^2 + y^2)/0.25",
        "k": "if(q < 1, c, 1)",
        "g": "if(q < 1, 2*x/(1 + c), x*(1 + (1 - c)/(1 + c)/q))",
    }
    return Problem(
        ["diff(k*u_x, x) + diff(k*u_y, y) = 0"], DIRICHLET, {"u": "g"}, CENTRED, define, smooth=False
    )


@family
def point_load(random: Random) -> Problem:
    at, k = random.uniform(0.1, 0.9), random.uniform(2, 30)
    exact = f"exp(-{k}*abs(x - {at}))/(2*{k})"
    return Problem(
        [f"{k}^2*u - u_xx = delta(x - {at})"], [f"u_n + {k}*u = 0 on boundary"], {"u": exact}, LINE
    )


@family
def complex_soliton(random: Random) -> Problem:
    v = random.uniform(0.5, 1.5)
    return Problem(
        ["i*u_t + u_xx/2 + abs(u)^2*u = 0"],
        [*DIRICHLET, "u = g at t = 0"],
        {"u": "g"},
        {"x": (-4, 5), "t": UNIT},
        {"g": f"sech(x - {v}*t)*exp(i*({v}*x + (1 - {v}^2)*t/2))"},
        is_complex=True,
    )


@family
def parameter_sweep(random: Random) -> Problem:
    conditions = ["u = 1 at x = 0", "u_x = 0 at x = 1"]
    bounds = LINE | {"m": (0.5, random.uniform(5, 30))}
    return Problem(["u_xx = m^2*u"], conditions, {"u": "cosh(m*(1 - x))/cosh(m)"}, bounds)


@family
def singular_axis(random: Random) -> Problem:
    k = random.uniform(3, 20)
    return Problem(
        [f"u_rr + u_r/r + {k}^2*u = 0"], ["u = 1 at r = 1"], {"u": f"j0({k}*r)/j0({k})"}, {"r": UNIT}
    )


@family
def final_value(random: Random) -> Problem:
    solution = f"exp(-(x - 0.5)^2/(4*({random.uniform(1.01, 1.1)} - t)))*cos(2*t + x)"
    return manufactured("@_t + 0.1*@_xx", solution, LINE | {"t": UNIT}, [*DIRICHLET, "u = g at t = 1"])


@family
def free_constant(random: Random) -> Problem:
    solution = f"cos({random.randrange(1, 5)}*pi*x)*exp(y)"
    return manufactured("laplace(@)", solution, SQUARE, ["u_n = g_n on boundary"])


@family
def integral_condition(random: Random) -> Problem:
    k = random.uniform(1, 6)
    conditions = ["u_x = 0 at x = 0", f"integral(u^3) = (sinh({k}) + sinh({k})^3/3)/{k}"]
    return Problem([f"u_xx = {k}^2*u"], conditions, {"u": f"cosh({k}*x)"}, LINE)


@family
def fitted_diffusivity(random: Random) -> Problem:
    d = power(random, -1.5, -0.5)
    rows = [
        [x, t, math.exp(-d * math.pi**2 * t) * math.sin(math.pi * x)] for x in (0.3, 0.6) for t in (0.2, 0.9)
    ]
    return Problem(
        ["u_t = D*u_xx"],
        ["u = 0 on boundary", "u = sin(pi*x) at t = 0"],
        {"u": f"exp(-{d}*pi^2*t)*sin(pi*x)"},
        LINE | {"t": UNIT},
        tables=f'[fit]\nD = 0.5\n[[data]]\ncolumns = ["x", "t", "u"]\nrows = {rows}',
    )


@family
def drum_mode(random: Random) -> Problem:
    side = random.uniform(1.2, 1.5)
    return Problem(
        ["-laplace(u) = E*u"],
        ["u = 0 on boundary"],
        {"u": f"2/sqrt({side})*sin(pi*x/{side})*sin(2*pi*y)"},
        {"x": (0, side), "y": UNIT},
        tables='[eigen]\nvalue = "E"\ncount = 3',
        mode=3,
    )

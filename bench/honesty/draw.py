"""The draw: from a seed to a problem, a tolerance and perhaps a time limit."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import beyond
import evolution
import fronts
import many
import mechanics
import modes
import sourceless
import special
import steady
from dice import Dice
from problem import Problem
from true_error import variation

WEIGHTS: dict[Callable[[Dice], Problem], float] = {
    steady.diffusion: 13,
    steady.anisotropic: 3,
    steady.insulated: 4,
    steady.jumps: 10,
    steady.corner: 5,
    steady.reaction: 5,
    steady.helmholtz: 5,
    steady.scattering: 2,
    steady.convection: 6,
    steady.nonlinear: 6,
    steady.coupled: 3,
    mechanics.elasticity: 4,
    mechanics.stokes: 3,
    mechanics.beam: 3,
    mechanics.plate: 1.5,
    sourceless.potential: 5,
    sourceless.screened: 2,
    sourceless.kelvin: 3,
    sourceless.creeping: 2,
    sourceless.bending: 1.5,
    sourceless.fibre: 2,
    sourceless.exterior: 2,
    modes.eigen: 4,
    modes.lossy: 1.5,
    evolution.ode: 6,
    evolution.ode_system: 3,
    evolution.heat: 5,
    evolution.wave: 2,
    evolution.advection: 2,
    evolution.front: 2,
    evolution.plane_in_time: 1,
    fronts.shock: 1,
    fronts.dry_front: 1,
    special.special: 3,
    many.many: 2,
    beyond.tank: 2,
    beyond.carried: 1,
    beyond.moving_end: 2,
    beyond.delay: 2,
    beyond.infinite: 2,
    beyond.unknown_field: 1,
}
KINDS = {make.__name__.replace("_", "-"): make for make in WEIGHTS}
SHARE_WITH_LIMIT = 0.15


@dataclass(frozen=True)
class Case:
    seed: int
    kind: str
    problem: Problem
    rounding: float  # The relative error that the rounding of the problem's own data may cause.
    tolerance: float
    limit: float | None  # In seconds.

    def toml(self) -> str:
        limit = f"max_seconds = {self.limit}\n" if self.limit else ""
        return f"{self.problem.toml()}[solver]\ntolerance = {self.tolerance}\n{limit}"


def rounding(p: Problem) -> float:
    """Offsets of the coordinates and of the unknowns cost digits, and the problem magnifies what is lost."""
    size = 1 + max(abs(p.scales[axis].offset) for axis in p.axes)
    if p.spectrum:
        return 2e-16 * p.loss * size
    points, weights = p.points(200)
    worst = 0.0
    for name, exact in p.exact.items():
        function = p.function(exact)
        values = [function(*point) for point in points]
        noise = size * max(1, *map(abs, values)) + abs(p.scales[name].offset)
        worst = max(worst, noise / max(variation(values, weights), 1e-300))
    return 2e-16 * p.loss * worst


def most_digits(p: Problem, noise: float) -> int:
    """The rule for the tightest tolerance. A tolerance is a power of ten, drawn evenly from 1e-1 to there.

    It is 1e-10 with one or two coordinates. With three it is 1e-8 if the solution is smooth and steady, 1e-6
    if it is smooth and has time, and 1e-4 otherwise. It is never below 5 times the data's own rounding.
    """
    promised = 10 if len(p.axes) < 3 else 4 if not p.smooth else 6 if "T" in p.axes else 8
    return min(promised, math.floor(-math.log10(5 * noise)))


def draw(seed: int, kind: str | None = None, limits: bool = True) -> Case:
    """Naming the kind that the seed would draw anyway gives the same case."""
    kind = kind or Dice(f"kind {seed}").pick({name: WEIGHTS[make] for name, make in KINDS.items()})
    dice = Dice(f"{kind} {seed}")
    while True:
        problem = KINDS[kind](dice)
        noise = rounding(problem)
        digits = most_digits(problem, noise)
        if digits >= 3:
            break
    tolerance = dice.choice(problem.tolerances or [float(f"1e-{k + 1}") for k in range(digits)])
    limit = dice.power(-2.5, -0.3) if limits and dice.chance(SHARE_WITH_LIMIT) else None
    return Case(seed, kind, problem, noise, tolerance, limit)

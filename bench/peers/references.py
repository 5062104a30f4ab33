"""The points on which every solver is scored, and the true values there. No solver uses them to solve."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import transients
from formulas import HELMHOLTZ_BOXES, HOLE_CENTERS, HOLE_RADIUS, front, pigeon_outline, sines
from peer_run import Array
from race import RACES
from two_holes import two_holes

BURGERS_TABLE = Path(__file__).resolve().parents[2] / "problems" / "reference" / "burgers.csv"
POINTS = 4000
# A mesh follows the pigeon's outline only approximately, and has no value at a point that it leaves out.
PIGEON_REACH = 0.99
# A coarse mesh follows a curved boundary only so closely.
MESH_MARGIN = 3e-3


@dataclass
class Reference:
    coordinates: list[str]
    points: Array
    values: Array
    level: float = 0
    """That the values are measured from."""

    def error(self, values: Array) -> float:
        """Relative L2."""
        return float(np.linalg.norm(values - self.level - self.values) / np.linalg.norm(self.values))


def race_reference(problem: str) -> Reference:
    """By NGSolve, on points that lie well inside its mesh. The error is relative to the variation."""
    import ngsolve as ngs  # type: ignore[import-not-found, import-untyped, unused-ignore]
    from ngsolve_steady import PROBLEMS  # Needs the scratch environment.

    race = RACES[problem]
    low, high = np.array(race.bounds).T
    points = np.random.default_rng(2718).uniform(low, high, (POINTS, len(low)))
    for center, radius in race.holes:
        distances = np.linalg.norm(np.nan_to_num(points - np.array(center)), axis=1)
        points = points[np.sign(radius) * distances > radius + MESH_MARGIN]
    if race.notch:
        points = points[~np.all(points * np.array(race.notch) > 0, axis=1)]
    ngs.SetHeapSize(100_000_000)
    with ngs.TaskManager():
        field = PROBLEMS[problem](*race.reference or ())
    values = field(points)
    return Reference(list("xyz"[: len(low)]), points, values - values.mean(), float(values.mean()))


@cache
def reference(problem: str) -> Reference:
    def uniform(low: float, high: float, dimensions: int = 2, count: int = POINTS) -> Array:
        return np.random.default_rng(2718).uniform(low, high, (count, dimensions))

    match problem:
        case "burgers":
            table = np.loadtxt(BURGERS_TABLE, delimiter=",", skiprows=1)
            return Reference(["x", "t"], table[:, :2], table[:, 2])
        case "reaction-diffusion":
            points = uniform(0, 1)
            return Reference(["x", "t"], points, front(*points.T))
        case "helmholtz-2d" | "helmholtz-2d-large":
            points = uniform(*HELMHOLTZ_BOXES[problem])
            return Reference(["x", "y"], points, sines(points, 2 * np.pi))
        case "poisson-3d":
            points = uniform(0, 1, 3)
            return Reference(["x", "y", "z"], points, sines(points, np.pi))
        case "poisson-5d":
            points = uniform(0, 1, 5)
            return Reference([f"x{i + 1}" for i in range(5)], points, np.sin(np.pi / 2 * points).sum(axis=1))
        case "pigeon":
            points = uniform(-1.2, 1.2, count=5 * POINTS)
            outline = pigeon_outline(np.arctan2(points[:, 1], points[:, 0]))
            points = points[np.hypot(*points.T) < PIGEON_REACH * np.hypot(*outline.T)]
            return Reference(["x", "y"], points, sines(points, np.pi))
        case "two-holes":
            points = uniform(-1, 1)
            for center in HOLE_CENTERS:
                points = points[np.hypot(points[:, 0] - center, points[:, 1]) > HOLE_RADIUS]
            return Reference(["x", "y"], points, two_holes(points))
        case "heat-disk":
            points = uniform(0, 1, 3) * [2, 2, 1] - [1, 1, 0]
            points = points[np.hypot(points[:, 0], points[:, 1]) < 0.999]
            return Reference(["x", "y", "t"], points, transients.heat_disk(points))
        case "laser":
            points = uniform(0, 1, 3, 5 * POINTS) * [0.04, 0.02, 3]
            return Reference(["x", "y", "t"], points, transients.laser(points), 300)
        case "wave-pulse":
            points = uniform(0, 1, 3)
            return Reference(["x", "y", "t"], points, transients.wave_pulse(points))
        case "quenched-cube":
            points = uniform(0, 1, 4, 5 * POINTS) * [1, 1, 1, 0.1]
            return Reference(["x", "y", "z", "t"], points, transients.quenched_cube(points))
        case "cahn-hilliard":
            from fourier import cahn_hilliard  # Needs the scratch environment.

            points = uniform(0, 2 * np.pi, 3)
            points[:, 2] = np.ceil(points[:, 2] * 10 / (2 * np.pi)) / 10
            return Reference(["x", "y", "t"], points, cahn_hilliard(128, 1000)(points))
        case "wake":
            from ngsolve_steps import wake  # Likewise.

            points = uniform(0, 1, 3) * [2.2, 0.41, 4]
            points = points[np.hypot(points[:, 0] - 0.2, points[:, 1] - 0.2) > 0.051]
            return Reference(["x", "y", "t"], points, wake(7, 0.09, 20_000)(points))
    return race_reference(problem)

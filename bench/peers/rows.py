"""The comparisons: what is solved, against which peer with which settings, and how fast jetspan should be."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from race import RACES

Setting = dict[str, Any]


@dataclass
class StepRow:
    network: str
    points: int
    steps: int
    """In each timed round."""
    speedup: float = 2.5

    @property
    def name(self) -> str:
        return f"step-{self.network}-{self.points}"


@dataclass
class SolveRow:
    peer: str
    problem: str
    settings: list[Setting]
    """Picked by hand. Each is a point of the peer's curve."""
    speedup: float | None
    """The target for the peer's time over jetspan's."""
    error: float | None = None
    """The error to reach. Without one, the least that the peer reaches."""
    slow: bool = False
    script: str | None = None
    """In place of the peer's usual one."""
    is_race: bool = False
    """Whether jetspan gets the error as its tolerance."""

    @property
    def name(self) -> str:
        if self.is_race:
            return f"race-{self.problem}-{self.error:.0e}"
        return f"{self.peer.lower()}-{self.problem}"


Row = StepRow | SolveRow

SCRIPTS = {
    "Chebyshev": "chebyshev.py",
    "DeepXDE": "deepxde_pinn.py",
    "FastLSQ": "fastlsq_features.py",
    "Fourier": "fourier.py",
    "NGSolve": "ngsolve_elements.py",
    "prototype": "prototype_patches.py",
}


def all_rows(deepxde_seconds: float, prototype: Path | None) -> list[Row]:
    def fastlsq(problem: str, *settings: tuple[int, float, int, int]) -> SolveRow:
        names = ["features", "scale", "inside", "boundary"]
        return SolveRow("FastLSQ", problem, [dict(zip(names, one, strict=True)) for one in settings], 2)

    def deepxde(problem: str, speedup: float, **setting: object) -> SolveRow:
        return SolveRow("DeepXDE", problem, [{"seconds": deepxde_seconds, **setting}], speedup, slow=True)

    def ngsolve(problem: str, orders: list[int], **mesh: float) -> SolveRow:
        return SolveRow("NGSolve", problem, [{"order": order, **mesh} for order in orders], 1 / 3, 1e-10)

    def chebyshev(problem: str, degrees: list[int], error: float) -> SolveRow:
        return SolveRow("Chebyshev", problem, [{"degree": degree} for degree in degrees], None, error)

    def steps(problem: str, error: float, names: str, *values: tuple[float, ...]) -> SolveRow:
        settings = [dict(zip(names.split(), one, strict=True)) for one in values]
        return SolveRow("NGSolve", problem, settings, 2, error, script="ngsolve_steps.py")

    def race(problem: str, error: float, meshes: list[tuple[int, float, int]]) -> SolveRow:
        settings = [dict(zip(["order", "size", "layers"], mesh, strict=True)) for mesh in meshes]
        return SolveRow("NGSolve", problem, settings, 2, error, script="ngsolve_steady.py", is_race=True)

    spectra = [{"modes": modes, "steps": count} for modes, count in [(96, 100), (64, 100), (48, 50)]]
    marches = [{"path": str(prototype), "tolerance": tolerance} for tolerance in [1e-3, 1e-8]]
    return [
        StepRow("wide", 400, steps=5),
        StepRow("narrow", 2_000, steps=25),
        StepRow("narrow", 10_000, steps=5),
        # Helmholtz ends near rounding level, and Poisson at FastLSQ's default of 1,500 features.
        fastlsq(
            "helmholtz-2d",
            (200, 4, 300, 120),
            (300, 5, 600, 150),
            (500, 6, 600, 200),
            (600, 6.5, 750, 250),
            (800, 7, 1600, 400),
        ),
        fastlsq(
            "poisson-3d",
            (250, 2, 300, 300),
            (500, 2.5, 600, 500),
            (1000, 3, 1000, 800),
            (1500, 3, 1500, 1500),
        ),
        fastlsq(
            "poisson-5d",
            (250, 0.1, 200, 350),
            (500, 0.15, 350, 650),
            (1000, 0.15, 700, 1300),
            (1500, 0.25, 1000, 1800),
        ),
        deepxde("burgers", 200, layers=[20, 20, 20], inside=2540, adam_steps=15_000),
        deepxde("helmholtz-2d", 1000, layers=[30, 30, 30], inside=400, adam_steps=1_000),
        ngsolve("pigeon", [3, 5, 7, 8, 10], size=1, sides=90),
        ngsolve("helmholtz-2d-large", [6, 8, 11, 13, 15], cells=9),
        *(
            race(problem, error, meshes)
            for problem, entry in RACES.items()
            for error, meshes in entry.settings.items()
        ),
        steps(
            "heat-disk", 1e-9, "order size stages steps", (12, 0.7, 9, 3), (13, 0.7, 8, 6), (14, 0.5, 9, 5)
        ),
        steps("laser", 1e-3, "order cells stages steps", (5, 24, 4, 20), (5, 28, 4, 30), (6, 28, 5, 25)),
        steps("wave-pulse", 1e-3, "order cells stages steps", (8, 6, 6, 12), (8, 6, 7, 12), (7, 7, 6, 16)),
        steps(
            "quenched-cube",
            1e-2,
            "order layer stages levels",
            (6, 0.12, 3, 3),
            (5, 0.08, 3, 3),
            (4, 0.06, 2, 3),
        ),
        steps("wake", 1e-2, "order size steps", (5, 0.09, 8000)),
        SolveRow("Fourier", "cahn-hilliard", spectra, None, 1e-3),
        chebyshev("reaction-diffusion", [4, 6, 8, 10, 12], 1e-13),
        chebyshev("helmholtz-2d", [12, 16, 20, 24, 28], 1e-10),
        chebyshev("helmholtz-2d-large", [28, 34, 40, 44, 50], 1e-10),
        SolveRow("prototype", "burgers", marches, 6, slow=True),
        SolveRow("basis", "reaction-diffusion", [], 20, 1e-13),
    ]

"""The steady problems on which jetspan, given the error as its tolerance, races NGSolve."""

from dataclasses import dataclass

Mesh = tuple[int, float, int]
"""The order, the mesh size and the graded layers."""


@dataclass
class Race:
    bounds: list[tuple[float, float]]
    reference: Mesh | None
    """Far richer than any that races. None if there is a series."""
    settings: dict[float, list[Mesh]]
    """By the error to reach. The fastest that does so counts."""


SQUARE, CUBE = [(-1.0, 1.0)] * 2, [(-1.0, 1.0)] * 3
BLOCK = [(0.0, 2.0), (0.0, 1.0), (0.0, 1.0)]
RACES = {
    "two-holes": Race(SQUARE, None, {1e-6: [(8, 0.5, 0), (7, 0.3, 0)], 1e-10: [(11, 0.3, 0), (12, 0.3, 0)]}),
    "l-shape": Race(
        SQUARE, (14, 0.3, 10), {1e-4: [(5, 0.5, 3), (6, 0.5, 3)], 1e-7: [(10, 0.5, 5), (11, 0.5, 6)]}
    ),
    "fibre": Race(
        SQUARE, (16, 0.3, 0), {1e-6: [(7, 0.5, 0), (8, 0.5, 0)], 1e-9: [(11, 0.5, 0), (12, 0.5, 0)]}
    ),
    "perforated-strip": Race(
        [(0, 3), (0, 1.5)], (13, 0.15, 0), {1e-6: [(7, 0.5, 0), (8, 0.5, 0), (9, 0.5, 0), (7, 0.3, 0)]}
    ),
    "graded-ring": Race(SQUARE, (14, 0.2, 0), {1e-6: [(7, 0.5, 0), (8, 0.5, 0), (9, 0.5, 0), (7, 0.3, 0)]}),
    "cylinder-flow": Race(
        [(0, 2.2), (0, 0.41)], (9, 0.06, 2), {1e-4: [(5, 0.15, 0), (6, 0.15, 0), (7, 0.2, 0), (5, 0.1, 0)]}
    ),
    "bore": Race(BLOCK, (7, 0.4, 2), {1e-3: [(4, 1, 0), (5, 1, 0)], 1e-4: [(5, 0.5, 1), (6, 0.5, 1)]}),
    "fichera": Race(CUBE, (7, 0.7, 3), {1e-3: [(6, 1, 1), (5, 1, 2), (6, 1, 2)]}),
    "cantilever": Race([(0, 4), (0, 1), (0, 1)], (6, 0.7, 4), {1e-3: [(3, 1, 2), (4, 1, 2)]}),
    "charged-ball": Race(
        CUBE, (9, 0.4, 0), {1e-3: [(5, 0.5, 0), (6, 0.5, 0)], 1e-4: [(7, 0.5, 0), (8, 0.5, 0)]}
    ),
    "two-balls": Race(CUBE, (9, 0.3, 0), {1e-4: [(5, 0.4, 0), (6, 0.5, 0), (7, 0.5, 0), (8, 0.5, 0)]}),
    "bead": Race(CUBE, (8, 0.5, 0), {1e-3: [(4, 1, 0), (5, 1, 0)], 1e-4: [(6, 1, 0), (7, 1, 0)]}),
    "manifold": Race(BLOCK, (8, 0.35, 0), {1e-3: [(4, 1, 0), (5, 1, 0)], 1e-4: [(5, 0.5, 0), (6, 0.5, 0)]}),
}

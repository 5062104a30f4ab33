"""The steady problems on which jetspan, given the error as its tolerance, races NGSolve."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan

Mesh = tuple[int, float, int]
"""The order, the mesh size and the graded layers."""


@dataclass
class Race:
    bounds: list[tuple[float, float]]
    reference: Mesh | None
    """Far richer than any that races. None if there is a series."""
    settings: dict[float, list[Mesh]]
    """By the error to reach. The fastest that does so counts."""
    holes: Sequence[tuple[tuple[float, ...], float]] = ()
    """Centres and radii. A bore's centre is NaN along its axis, and a negative radius keeps the inside."""
    notch: tuple[int, ...] = ()
    """The signs of the coordinates in a quadrant that is cut away."""


def orders(first: int, last: int, size: float, layers: int = 0) -> list[Mesh]:
    return [(order, size, layers) for order in range(first, last + 1)]


SQUARE, CUBE = [(-1.0, 1.0)] * 2, [(-1.0, 1.0)] * 3
BLOCK = [(0.0, 2.0), (0.0, 1.0), (0.0, 1.0)]
RACES = {
    "two-holes": Race(SQUARE, None, {1e-6: [(8, 0.5, 0), *orders(6, 7, 0.3)], 1e-10: orders(11, 12, 0.3)}),
    "l-shape": Race(
        SQUARE,
        (14, 0.3, 9),
        {1e-4: [*orders(5, 6, 0.5, 3), (6, 1, 3)], 1e-7: orders(10, 11, 0.5, 5)},
        notch=(1, -1),
    ),
    "fibre": Race(SQUARE, (16, 0.3, 0), {1e-6: orders(5, 7, 0.5), 1e-9: orders(9, 11, 0.5)}),
    "perforated-strip": Race(
        [(0, 3), (0, 1.5)],
        (12, 0.2, 0),
        {1e-6: orders(6, 8, 0.5)},
        [((0.7, 0.7), 0.3), ((1.5, 0.9), 0.2), ((2.2, 0.6), 0.25)],
    ),
    "graded-ring": Race(SQUARE, (14, 0.2, 0), {1e-6: orders(6, 8, 0.5)}, [((0, 0), -1), ((0.3, 0.1), 0.25)]),
    "cylinder-flow": Race(
        [(0, 2.2), (0, 0.41)],
        (8, 0.08, 1),
        {1e-4: [(7, 0.15, 0), (8, 0.2, 0), (6, 0.1, 0)]},
        [((0.2, 0.2), 0.05)],
    ),
    "bore": Race(
        BLOCK,
        (7, 0.4, 2),
        {1e-3: [(6, 1, 0), *orders(4, 5, 0.7), (4, 0.5, 0)], 1e-4: [(6, 0.7, 1), *orders(5, 6, 0.5, 1)]},
        [((0.7, 0.5, nan), 0.25)],
    ),
    "fichera": Race(CUBE, (7, 0.7, 3), {1e-3: [*orders(4, 5, 0.5, 1), *orders(6, 7, 1, 1)]}, notch=(1, 1, 1)),
    "cantilever": Race(
        [(0, 4), (0, 1), (0, 1)], (6, 1, 4), {1e-3: [(3, 1, 2), (3, 1, 3), (4, 1, 1), (4, 1, 2)]}
    ),
    "charged-ball": Race(
        CUBE,
        (8, 0.4, 0),
        {1e-3: [*orders(5, 6, 0.7), *orders(4, 5, 0.5)], 1e-4: [(7, 0.7, 0), *orders(5, 7, 0.5)]},
        [((0.2, 0.1, 0), 0.4)],
    ),
    "two-balls": Race(
        CUBE,
        (8, 0.4, 0),
        {1e-3: [*orders(5, 6, 0.7), *orders(4, 5, 0.5)]},
        [((0, 0, 0), -1), ((0.45, 0, 0.1), 0.25), ((-0.4, 0.2, 0), 0.2)],
    ),
    "bead": Race(
        CUBE,
        (7, 0.5, 0),
        {1e-3: [(5, 1, 0), *orders(3, 4, 0.7)], 1e-4: [*orders(5, 6, 0.7), *orders(4, 5, 0.5)]},
    ),
    "manifold": Race(
        BLOCK,
        (8, 0.4, 0),
        {1e-3: [*orders(4, 5, 0.7), (4, 0.5, 0)], 1e-4: [(6, 0.7, 0), *orders(5, 6, 0.5)]},
        [((nan, 0.5, 0.5), 0.3), ((1.3, 0.5, nan), 0.18)],
    ),
}

"""A reference for problems/two-holes.toml: a harmonic series, fitted to the boundary by least squares.

The solution is odd in x and even in y, so each term is f(z) - f(-z) with a real coefficient. The f are a
logarithm and inverse powers about the left hole and about its mirror images in the walls, and powers of z.
By the maximum principle, the misfit on the boundary bounds the error.
"""

import numpy as np
from formulas import HOLE_CENTERS, HOLE_RADIUS
from peer_run import Array

POWERS = 40
LARGEST_MISFIT = 1e-13


def terms(points: Array) -> Array:
    left = HOLE_CENTERS[0]
    orders = np.arange(1, POWERS + 1)

    def about_centers(z: Array) -> Array:
        blocks = []
        for centers, reach in [([left], HOLE_RADIUS), ([-2 - left], 1 + left), ([left + 2j, left - 2j], 1)]:
            offsets = z[:, None, None] - np.array(centers)[:, None]
            blocks += [np.log(abs(offsets)).sum(axis=1), ((reach / offsets) ** orders).real.sum(axis=1)]
        return np.hstack(blocks)

    z = points @ np.array([1, 1j])
    odd_powers = ((z[:, None] / 2**0.5) ** (2 * orders - 1)).real
    return np.hstack([about_centers(z) - about_centers(-z), odd_powers])


def boundary(count: int) -> tuple[Array, Array]:
    """Points and values on the boundary of the quarter x < 0 < y."""
    angles = np.linspace(0, np.pi, count)
    along, ones = (1 + np.cos(angles)) / 2, np.ones(count)
    hole = np.column_stack([HOLE_CENTERS[0] + HOLE_RADIUS * np.cos(angles), HOLE_RADIUS * np.sin(angles)])
    points = np.vstack([hole, np.column_stack([-ones, along]), np.column_stack([-along, ones])])
    return points, np.concatenate([ones, 0 * ones, 0 * ones])


def two_holes(points: Array) -> Array:
    fitted, values = boundary(400)
    coefficients = np.linalg.lstsq(terms(fitted), values, rcond=1e-15)[0]
    fresh, values = boundary(1001)
    misfit = abs(terms(fresh) @ coefficients - values).max()
    if not misfit <= LARGEST_MISFIT:
        raise RuntimeError(f"the series for two-holes misses its boundary values by {misfit:.1e}")
    return np.asarray(terms(points) @ coefficients)

"""The formulas of the problem files, in NumPy."""

import numpy as np
from peer_run import Array

HELMHOLTZ_BOXES = {"helmholtz-2d": (-1.0, 1.0), "helmholtz-2d-large": (0.0, 6.0)}
HELMHOLTZ_SOURCE = 1 - 8 * np.pi**2
"""laplace(u) + u, over u."""
HOLE_CENTERS = (-0.5, 0.5)
HOLE_RADIUS = 0.2
FRONT_SLOPE = 2**-0.5


def sines(points: Array, wavenumber: float) -> Array:
    return np.asarray(np.sin(wavenumber * points).prod(axis=-1))


def pigeon_outline(angles: Array) -> Array:
    radius = 0.6 + 0.216 * np.sin(3 * angles) + 0.096 * np.cos(2 * angles) + 0.24 * np.cos(5 * angles)
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles)])


def front(x: Array, t: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(FRONT_SLOPE * (x - FRONT_SLOPE * t))))

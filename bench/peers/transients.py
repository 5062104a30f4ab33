"""Series and integrals for the problems in time. Each takes points whose last coordinate is the time."""

import numpy as np
from peer_run import Array


def heat_disk(points: Array) -> Array:
    x, y, t = points.T
    return np.asarray(np.exp(-((x - 0.3) ** 2 + y**2) / (4 * (t + 0.1))) / (t + 0.1))


def laser(points: Array) -> Array:
    """The rise above 300, by Green's function with the nearest images."""
    x, y, t = points.T[:, :, None]
    nodes, weights = np.polynomial.legendre.leggauss(300)
    age = t * (nodes + 1) / 2
    spread, center = 5e-7 + 4 * 20 / 3.9e6 * age, 0.005 + 0.01 * (t - age)
    along = sum(np.exp(-((x - image) ** 2) / spread) for image in (center, -center, 0.08 - center))
    across = sum(np.exp(-((y - image) ** 2) / spread) for image in (-0.01, 0.01, 0.03))
    return np.asarray(50 / 1e-3 / 3.9e6 * (t / 2 * along * across / (np.pi * spread)) @ weights)


def wave_pulse(points: Array) -> Array:
    k = np.pi * np.arange(50)
    shape = np.where(k > 0, 2, 1) * np.sqrt(0.005 * np.pi) * np.exp(-0.005 * k**2 / 4)
    frequencies = np.hypot(k[:, None], k)
    along_x, along_y = shape * np.cos(0.4 * k), shape * np.cos(0.5 * k)
    return np.array(
        [
            (along_x * np.cos(k * x)) @ np.cos(frequencies * t) @ (along_y * np.cos(k * y))
            for x, y, t in points
        ]
    )


def quenched_cube(points: Array) -> Array:
    k = np.pi * np.arange(1, 2000, 2)
    decay = 4 / k * np.exp(-np.outer(points[:, 3], k**2))
    return np.asarray(np.prod([(decay * np.sin(np.outer(x, k))).sum(axis=1) for x in points.T[:3]], axis=0))

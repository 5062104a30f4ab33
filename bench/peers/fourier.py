"""Cahn-Hilliard on a periodic square by Fourier collocation and exponential Runge-Kutta steps."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from peer_run import Array, Field, time_warm
from scipy import fft  # type: ignore[import-not-found, import-untyped, unused-ignore]


def cahn_hilliard(modes: int, steps: int) -> Field:
    """The solution is asked for only at the ends of steps."""
    x, y = np.meshgrid(*[2 * np.pi * np.arange(modes) / modes] * 2, indexing="ij")
    along_x, along_y = fft.fftfreq(modes, 1 / modes), fft.rfftfreq(modes, 1 / modes)
    squares = along_x[:, None] ** 2 + along_y**2
    linear = (squares - 0.15**2 * squares**2) / steps
    # Means over a circle, since the weights cancel near zero (Kassam and Trefethen, 2005).
    z = linear[..., None] + np.exp(1j * np.pi * (np.arange(8) + 0.5) / 8)
    grown = np.exp(z)
    half, first, middle, last = (
        weight.mean(axis=-1).real * -squares / steps
        for weight in (
            (np.exp(z / 2) - 1) / z,
            (grown * (4 - 3 * z + z * z) - 4 - z) / z**3,
            2 * (grown * (z - 2) + 2 + z) / z**3,
            (grown * (4 - z) - 4 - 3 * z - z * z) / z**3,
        )
    )

    def cube(spectrum: NDArray[Any]) -> NDArray[Any]:
        c = fft.irfft2(spectrum)
        return np.asarray(fft.rfft2(c * c * c))

    start = np.cos(3 * x) * np.cos(4 * y) + (np.cos(4 * x) * np.cos(3 * y)) ** 2
    states = [fft.rfft2(0.05 * (start + np.cos(x - 5 * y) * np.cos(2 * x - y)))]
    root = np.exp(linear / 2)
    for _ in range(steps):
        at_start = cube(states[-1])
        a = root * states[-1] + half * at_start
        at_a = cube(a)
        at_b = cube(root * states[-1] + half * at_a)
        at_c = cube(root * a + half * (2 * at_b - at_start))
        states.append(root * root * states[-1] + first * at_start + middle * (at_a + at_b) + last * at_c)

    def evaluate(points: Array) -> Array:
        twice = np.where((along_y > 0) & (along_y < modes / 2), 2, 1) / modes**2
        sums = [
            np.exp(1j * x * along_x) @ states[round(t * steps)] @ (twice * np.exp(1j * y * along_y))
            for x, y, t in points
        ]
        return np.array(sums).real

    return evaluate


if __name__ == "__main__":
    time_warm(lambda _, **setting: cahn_hilliard(**setting))

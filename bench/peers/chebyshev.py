"""Chebyshev collocation on a box: the limit for smooth problems.

The operators here separate, so the values on the grid solve a Sylvester equation A U + U B' = F, at a cost
of degree^3. Variable coefficients would need a dense solve, at degree^6.
"""

import numpy as np
from formulas import FRONT_SLOPE, HELMHOLTZ_BOXES, HELMHOLTZ_SOURCE, front
from peer_run import Array, Field, time_warm
from scipy.interpolate import BarycentricInterpolator  # type: ignore[import-not-found, import-untyped, unused-ignore]
from scipy.linalg import solve_sylvester  # type: ignore[import-not-found, import-untyped, unused-ignore]


def grid(low: float, high: float, degree: int) -> tuple[Array, Array]:
    """The nodes, ascending, and the matrix that differentiates values on them."""
    nodes = low + (high - low) * np.sin(np.linspace(0, np.pi / 2, degree + 1)) ** 2
    weights = (-1.0) ** np.arange(degree + 1)
    weights[[0, -1]] /= 2
    matrix = weights / weights[:, None] / (nodes[:, None] - nodes + np.eye(degree + 1))
    return nodes, matrix - np.diag(matrix.sum(axis=1))


def interpolant(nodes: Array, values: Array) -> Field:
    def evaluate(points: Array) -> Array:
        cardinal = BarycentricInterpolator(nodes, np.eye(len(nodes)))
        return np.asarray((cardinal(points[:, 0]) @ values * cardinal(points[:, 1])).sum(axis=1))

    return evaluate


def helmholtz(low: float, high: float, degree: int) -> Field:
    nodes, derivative = grid(low, high, degree)
    operator = (derivative @ derivative)[1:-1, 1:-1] + np.eye(degree - 1) / 2
    wave = np.sin(2 * np.pi * nodes[1:-1])
    inside = solve_sylvester(operator, operator.T, HELMHOLTZ_SOURCE * np.outer(wave, wave))
    return interpolant(nodes, np.pad(inside, 1))


def reaction_diffusion(degree: int) -> Field:
    """Collocated in space and time at once."""
    nodes, derivative = grid(0, 1, degree)
    second = derivative @ derivative
    g = front(nodes[:, None], nodes)
    source = 2 * FRONT_SLOPE**2 * g**2 * (1 - g)  # g_t - g_xx
    unknown = np.s_[1:-1, 1:]
    values = g.copy()
    values[unknown] = 0
    remainder = source - values @ derivative.T + second @ values
    values[unknown] = solve_sylvester(-second[1:-1, 1:-1], derivative[1:, 1:].T, remainder[unknown])
    return interpolant(nodes, values)


def solve(problem: str, degree: int) -> Field:
    if problem == "reaction-diffusion":
        return reaction_diffusion(degree)
    return helmholtz(*HELMHOLTZ_BOXES[problem], degree)


if __name__ == "__main__":
    time_warm(solve)

"""FastLSQ: random Fourier features and one least-squares solve, with no search for the bandwidth."""

import warnings
from collections.abc import Callable
from typing import Any

import fastlsq  # type: ignore[import-not-found, unused-ignore]
import torch  # type: ignore[import-not-found, unused-ignore]
from formulas import HELMHOLTZ_BOXES, HELMHOLTZ_SOURCE
from peer_run import Field, time_warm

Tensor = Any
BOUNDARY_WEIGHT = 100


def sines(wavenumber: float) -> Callable[[Tensor], Tensor]:
    return lambda x: torch.sin(wavenumber * x).prod(dim=1, keepdim=True)


def sum_of_sines(x: Tensor) -> Tensor:
    return torch.sin(torch.pi / 2 * x).sum(dim=1, keepdim=True)


# laplace(u) + shift u = factor g in the box, and u = g on its boundary: dimensions, bounds, shift, factor, g.
PROBLEMS = {
    "helmholtz-2d": (2, HELMHOLTZ_BOXES["helmholtz-2d"], 1, HELMHOLTZ_SOURCE, sines(2 * torch.pi)),
    "poisson-3d": (3, (0.0, 1.0), 0, -3 * torch.pi**2, sines(torch.pi)),
    "poisson-5d": (5, (0.0, 1.0), 0, -(torch.pi**2) / 4, sum_of_sines),
}


def solve(problem: str, features: int, scale: float, inside: int, boundary: int) -> Field:
    dimensions, bounds, shift, factor, g = PROBLEMS[problem]
    torch.manual_seed(1)
    basis = fastlsq.SinusoidalBasis.random(dimensions, features, sigma=scale, normalize=False)
    x = fastlsq.sample_box(inside, dimensions, bounds=bounds)
    edge = fastlsq.sample_boundary_box(boundary, dimensions, bounds=bounds)
    cache = basis.cache(x)
    rows = basis.laplacian(x, cache=cache)
    if shift:
        rows += shift * basis.evaluate(x, cache=cache)
    amplitudes = fastlsq.solve_lstsq(  # type: ignore[no-untyped-call, unused-ignore]
        torch.cat([rows, BOUNDARY_WEIGHT * basis.evaluate(edge)]),
        torch.cat([factor * g(x), BOUNDARY_WEIGHT * g(edge)]),
        method="qr",
    )
    return lambda points: (basis.evaluate(torch.from_numpy(points)) @ amplitudes)[:, 0].numpy()


if __name__ == "__main__":
    torch.set_default_dtype(torch.float64)
    # Its QR warns of dependent features, and is then still faster and more accurate than its SVD.
    warnings.filterwarnings("ignore", "solve_lstsq")
    time_warm(solve)

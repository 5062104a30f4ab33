"""NGSolve: elements of high order, static condensation and a sparse direct solve. Meshing is timed."""

import os
from collections.abc import Callable
from typing import Any

import ngsolve as ngs  # type: ignore[import-not-found, import-untyped, unused-ignore]
import numpy as np
from formulas import HELMHOLTZ_BOXES, HELMHOLTZ_SOURCE, HOLE_CENTERS, HOLE_RADIUS, pigeon_outline
from netgen import geom2d  # type: ignore[import-not-found, import-untyped, unused-ignore]
from ngsolve.meshes import MakeStructured2DMesh  # type: ignore[import-not-found, import-untyped, unused-ignore]
from peer_run import Field, time_warm

Mesh = Any
Function = Any


def sines(wavenumber: float) -> Function:
    return ngs.sin(wavenumber * ngs.x) * ngs.sin(wavenumber * ngs.y)


def condensed_solve(energy: Function, work: Function, solution: Function) -> None:
    """`solution` comes with its boundary values. A `work` of None is zero."""
    space = solution.space
    form = ngs.BilinearForm(energy, symmetric=True, condense=True).Assemble()
    load = (ngs.LinearForm(space) if work is None else ngs.LinearForm(work)).Assemble().vec
    load.data += form.harmonic_extension_trans * load
    inverse = form.mat.Inverse(space.FreeDofs(coupling=True), inverse="sparsecholesky")
    solution.vec.data += inverse * (load - form.mat * solution.vec)
    solution.vec.data += form.harmonic_extension * solution.vec
    solution.vec.data += form.inner_solve * load


def galerkin(mesh: Mesh, order: int, shift: float, source: Function, boundary: Function) -> Field:
    """Solves -laplace(u) - shift u = source. A source or boundary value of None is zero."""
    space = ngs.H1(mesh, order=order, dirichlet=".*")
    u, v = space.TnT()
    integrand = ngs.grad(u) * ngs.grad(v)
    if shift:
        integrand -= shift * u * v
    solution = ngs.GridFunction(space)
    if boundary is not None:
        solution.Set(boundary, ngs.BND)
    condensed_solve(integrand * ngs.dx, None if source is None else source * v * ngs.dx, solution)
    return lambda points: solution(mesh(points[:, 0], points[:, 1]))[:, 0]


def pigeon(order: int, size: float, sides: int) -> Field:
    """On a polygon through the outline. The boundary values are a formula, so the solution stays the same."""
    geometry = geom2d.SplineGeometry()
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    corners = [geometry.AppendPoint(x, y) for x, y in pigeon_outline(angles)]
    for index, corner in enumerate(corners):
        geometry.Append(["line", corners[index - 1], corner])
    mesh = ngs.Mesh(geometry.GenerateMesh(maxh=size, grading=0.9, segmentsperedge=0.2))
    return galerkin(mesh, order, 0, 2 * np.pi**2 * sines(np.pi), sines(np.pi))


def two_holes(order: int, size: float) -> Field:
    geometry = geom2d.SplineGeometry()
    geometry.AddRectangle((-1, -1), (1, 1), bc="square")
    for center, name in zip(HOLE_CENTERS, ["left", "right"], strict=True):
        geometry.AddCircle((center, 0), HOLE_RADIUS, leftdomain=0, rightdomain=1, bc=name, maxh=size / 3)
    mesh = ngs.Mesh(geometry.GenerateMesh(maxh=size))
    mesh.Curve(order)
    return galerkin(mesh, order, 0, None, mesh.BoundaryCF({"left": 1, "right": -1}, default=0))


def helmholtz(order: int, cells: int) -> Field:
    low, high = HELMHOLTZ_BOXES["helmholtz-2d-large"]
    mesh = MakeStructured2DMesh(
        nx=cells, ny=cells, mapping=lambda x, y: (low + (high - low) * x, low + (high - low) * y)
    )
    return galerkin(mesh, order, 1, -HELMHOLTZ_SOURCE * sines(2 * np.pi), None)


PROBLEMS: dict[str, Callable[..., Field]] = {
    "pigeon": pigeon,
    "two-holes": two_holes,
    "helmholtz-2d-large": helmholtz,
}

if __name__ == "__main__":
    ngs.SetNumThreads(len(os.sched_getaffinity(0)))
    ngs.SetHeapSize(100_000_000)  # The default is too small for the element matrices of high orders.
    with ngs.TaskManager():
        time_warm(lambda problem, **setting: PROBLEMS[problem](**setting))

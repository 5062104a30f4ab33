"""NGSolve through time: elements of high order, and Radau IIA stages as complex direct solves."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ngsolve as ngs  # type: ignore[import-not-found, import-untyped, unused-ignore]
import numpy as np
from netgen import geom2d  # type: ignore[import-not-found, import-untyped, unused-ignore]
from ngsolve import meshes  # type: ignore[import-not-found, import-untyped, unused-ignore]
from numpy.polynomial import legendre
from peer_run import Array, Field, time_warm

Function = Any
Space = Any
Mesh = Any
Operator = Any
Complexes = np.typing.NDArray[Any]


@dataclass
class Evolution:
    """capacity u' = laplace(u) + source, or the same with u'' from rest. The formulas may read `time`."""

    space: Space
    start: Function
    time: Any = None
    capacity: float = 1
    source: Function = None
    boundary: Function = None
    order: int = 1


def radau(stages: int) -> tuple[Array, Array]:
    """The start and the stages, and the matrix that takes the stages less the start to their rates."""
    roots = legendre.legroots([0] * (stages - 1) + [-1, 1])
    nodes = np.concatenate([[0], (roots + 1) / 2])
    powers = np.arange(1, stages + 1)
    return nodes, (powers * nodes[1:, None] ** (powers - 1)) @ np.linalg.inv(nodes[1:, None] ** powers)


def interpolant(space: Space, nodes: Array, times: Array, states: list[Array]) -> Field:
    """`states` has, for each step, a row for each node."""

    def evaluate(points: Array) -> Array:
        function, values = ngs.GridFunction(space), np.zeros(len(points))
        steps = np.clip(np.searchsorted(times, points[:, -1]) - 1, 0, len(states) - 1)
        for step in np.unique(steps):
            own = points[steps == step]
            shares = (own[:, -1] - times[step]) / (times[step + 1] - times[step])
            weights = np.vander(shares, len(nodes)) @ np.linalg.inv(np.vander(nodes))
            places = space.mesh(*own[:, :-1].T)
            for node, state in enumerate(states[step]):
                function.vec.FV().NumPy()[:] = state
                values[steps == step] += weights[:, node] * function(places)[:, 0]
        return values

    return evaluate


def march(problem: Evolution, twin: Space, stages: int, lengths: list[float]) -> Field:
    """`twin` is the complex space. Factors are kept while the length stays."""
    u, v = twin.TnT()
    stiffness = ngs.BilinearForm(ngs.grad(u) * ngs.grad(v) * ngs.dx, symmetric=True).Assemble().mat
    mass = ngs.BilinearForm(problem.capacity * u * v * ngs.dx, symmetric=True).Assemble().mat
    given, work = ngs.GridFunction(problem.space), [mass.CreateColVector() for _ in range(2)]
    load = ngs.LinearForm(problem.space)
    if problem.source is not None:
        load += problem.source * problem.space.TestFunction() * ngs.dx

    def times_vector(matrix: Operator, x: Complexes) -> Complexes:
        work[0].FV().NumPy()[:] = x
        work[1].data = matrix * work[0]
        return np.array(work[1].FV().NumPy())

    nodes, rates = radau(stages)
    shifts, vectors = np.linalg.eig(rates)
    kept = shifts.imag >= 0
    forth, back = np.linalg.inv(vectors)[kept], vectors[:, kept] * np.where(shifts[kept].imag > 0, 2, 1)
    given.Set(problem.start)
    state, fixed = given.vec.FV().NumPy().copy(), ~np.array(list(problem.space.FreeDofs()))
    rate, times, states = 0 * state, np.cumsum([0, *lengths]), []
    factors: list[tuple[Operator, Operator]] = []
    for step, length in enumerate(lengths):
        if step == 0 or length != lengths[step - 1]:
            factors = []
            for shift in shifts[kept]:
                matrix = mass.CreateMatrix()
                factor = complex(shift / length) ** problem.order
                matrix.AsVector().data = stiffness.AsVector() + factor * mass.AsVector()
                factors.append((matrix, matrix.Inverse(twin.FreeDofs(), inverse="sparsecholesky")))
        right = np.tile(-times_vector(stiffness, state).real, (stages, 1))
        if problem.order == 2:
            right += np.outer(rates.sum(axis=1) / length, times_vector(mass, rate).real)
        changes = np.tile(-state * fixed, (stages, 1))
        for stage, node in enumerate(nodes[1:] if problem.time is not None else []):
            problem.time.Set(times[step] + node * length)
            if problem.source is not None:
                right[stage] += load.Assemble().vec.FV().NumPy()
            if problem.boundary is not None:
                given.Set(problem.boundary, ngs.BND)
                changes[stage] += given.vec.FV().NumPy() * fixed
        solved = forth @ changes
        for row, side, (matrix, inverse) in zip(solved, forth @ right, factors, strict=True):
            row += times_vector(inverse, side - times_vector(matrix, row) if fixed.any() else side)
        changes = (back @ solved).real
        states.append(np.vstack([state, state + changes]))
        state, rate = states[-1][-1], rates[-1] @ changes / length
    return interpolant(problem.space, nodes, times, states)


def spaces(mesh: Mesh, order: int, dirichlet: str) -> list[Space]:
    return [ngs.H1(mesh, order=order, dirichlet=dirichlet, complex=kind) for kind in (False, True)]


def heat_disk(order: int, size: float, stages: int, steps: int) -> Field:
    geometry, time = geom2d.SplineGeometry(), ngs.Parameter(0)
    geometry.AddCircle((0, 0), 1)
    mesh = ngs.Mesh(geometry.GenerateMesh(maxh=size))
    mesh.Curve(order)
    spot = ngs.exp(-((ngs.x - 0.3) ** 2 + ngs.y**2) / (4 * (time + 0.1))) / (time + 0.1)
    real, twin = spaces(mesh, order, ".*")
    lengths = [0.2 / steps] * steps + [0.8 / steps] * steps
    return march(Evolution(real, spot, time, boundary=spot), twin, stages, lengths)


def laser(order: int, cells: int, stages: int, steps: int) -> Field:
    def place(x: float, y: float) -> tuple[float, float]:
        return 0.04 * x, 0.01 + 0.01 * np.sinh(3 * (2 * y - 1)) / np.sinh(3)

    mesh, time = meshes.MakeStructured2DMesh(nx=cells, ny=6, mapping=place), ngs.Parameter(0)
    spot = ngs.exp(-((ngs.x - 0.005 - 0.01 * time) ** 2 + (ngs.y - 0.01) ** 2) / 5e-7) / (np.pi * 5e-7)
    real, twin = spaces(mesh, order, "")
    problem = Evolution(real, ngs.CF(300), time, capacity=3.9e6 / 20, source=50 / 1e-3 / 20 * spot)
    return march(problem, twin, stages, [3 / steps] * steps)


def wave_pulse(order: int, cells: int, stages: int, steps: int) -> Field:
    real, twin = spaces(meshes.MakeStructured2DMesh(nx=cells, ny=cells), order, "")
    pulse = ngs.exp(-((ngs.x - 0.4) ** 2 + (ngs.y - 0.5) ** 2) / 0.005)
    return march(Evolution(real, pulse, order=2), twin, stages, [1 / steps] * steps)


def quenched_cube(order: int, layer: float, stages: int, levels: int) -> Field:
    def place(*shares: float) -> tuple[float, ...]:
        return tuple(np.interp(shares, [0, 1 / 3, 2 / 3, 1], [0, layer, 1 - layer, 1]))

    real, twin = spaces(meshes.MakeStructured3DMesh(nx=3, ny=3, nz=3, mapping=place), order, ".*")
    lengths = np.repeat(8.0 ** np.arange(levels), 3)
    return march(Evolution(real, ngs.CF(1)), twin, stages, list(0.1 * lengths / lengths.sum()))


def wake(order: int, size: float, steps: int) -> Field:
    """Taylor-Hood elements, and backward differences of order 3 with extrapolated convection."""
    geometry = geom2d.SplineGeometry()
    geometry.AddRectangle((0, 0), (2.2, 0.41), bcs=["wall", "outlet", "wall", "inlet"])
    geometry.AddCircle((0.2, 0.2), 0.05, leftdomain=0, rightdomain=1, bc="wall", maxh=size / 3)
    mesh = ngs.Mesh(geometry.GenerateMesh(maxh=size))
    mesh.Curve(order)
    part = ngs.H1(mesh, order=order, dirichlet="wall|inlet")
    space = part * part * ngs.H1(mesh, order=order - 1)
    (u, v, p), (a, b, q) = space.TnT()
    grad, length = ngs.grad, 4 / steps
    stokes = 1e-3 * (grad(u) * grad(a) + grad(v) * grad(b))
    stokes -= p * (grad(a)[0] + grad(b)[1]) + q * (grad(u)[0] + grad(v)[1]) + 1e-10 * p * q
    mass = ngs.BilinearForm((u * a + v * b) / length * ngs.dx).Assemble().mat
    matrix = ngs.BilinearForm((stokes + 11 / 6 / length * (u * a + v * b)) * ngs.dx).Assemble().mat
    inverse = matrix.Inverse(space.FreeDofs(), inverse="sparsecholesky")
    convection = ngs.BilinearForm(space, nonassemble=True)
    convection += (ngs.CF((u, v)) * (grad(u) * a + grad(v) * b) * ngs.dx).Compile()
    inflow = ngs.GridFunction(space)
    inflow.components[0].Set(6 * ngs.y * (0.41 - ngs.y) / 0.41**2, definedon=mesh.Boundaries("inlet"))
    lifted, x, right = (inflow.vec.CreateVector() for _ in range(3))
    lifted.data = inflow.vec - inverse * (matrix * inflow.vec)
    past = np.zeros((3, space.ndof))
    states = [past[0, : part.ndof]]
    for step in range(1, steps + 1):
        x.FV().NumPy()[:] = np.array([3, -3, 1]) @ past
        convection.Apply(x, right)
        x.FV().NumPy()[:] = np.array([3, -3 / 2, 1 / 3]) @ past
        right.data -= mass * x
        x.data = float(1 - np.exp(-((step * length / 0.2) ** 2))) * lifted - inverse * right
        past = np.vstack([x.FV().NumPy(), past[:2]])
        if step % 5 == 0:
            states.append(past[0, : part.ndof].copy())
    fours = [np.array(states[first : first + 5]) for first in range(0, len(states) - 1, 4)]
    return interpolant(part, np.linspace(0, 1, 5), np.linspace(0, 4, len(fours) + 1), fours)


PROBLEMS: dict[str, Callable[..., Field]] = {
    "heat-disk": heat_disk,
    "laser": laser,
    "wave-pulse": wave_pulse,
    "quenched-cube": quenched_cube,
    "wake": wake,
}

if __name__ == "__main__":
    ngs.SetNumThreads(len(os.sched_getaffinity(0)))
    ngs.SetHeapSize(100_000_000)
    with ngs.TaskManager():
        time_warm(lambda problem, **setting: PROBLEMS[problem](**setting))

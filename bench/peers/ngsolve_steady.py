"""NGSolve on the steady problems of the race: a curved mesh, graded towards singular corners and edges.

The shape, the mesh, static condensation and a sparse direct solve are timed.
"""

import os
from collections.abc import Callable
from typing import Any

import ngsolve as ngs  # type: ignore[import-not-found, import-untyped, unused-ignore]
from netgen import occ  # type: ignore[import-not-found, import-untyped, unused-ignore]
from ngsolve_elements import Function, Mesh, condensed_solve, two_holes
from peer_run import Field, time_warm

Shape = Any


def mesh_of(shape: Shape, dimension: int, order: int, size: float, layers: int) -> Mesh:
    # High orders are quickest on solids whose curved surfaces have few elements too.
    coarse = {"curvaturesafety": min(2, 1 / size), "grading": 0.7} if dimension == 3 else {}
    mesh = ngs.Mesh(occ.OCCGeometry(shape, dim=dimension).GenerateMesh(maxh=size, **coarse))
    if layers:
        mesh.RefineHP(layers, factor=0.2)
    mesh.Curve(order)
    return mesh


def named(shape: Shape, name: str) -> Shape:
    (shape.faces if shape.solids else shape.edges).name = name
    return shape


def disk(x: float, y: float, radius: float, name: str = "free") -> Shape:
    return named(occ.WorkPlane().Circle(x, y, radius).Face(), name)


def rectangle(x: float, y: float, width: float, height: float) -> Shape:
    shape = occ.WorkPlane().MoveTo(x, y).Rectangle(width, height).Face()
    for name, edge in [
        ("left", shape.edges.Min(occ.X)),
        ("right", shape.edges.Max(occ.X)),
        ("bottom", shape.edges.Min(occ.Y)),
        ("top", shape.edges.Max(occ.Y)),
    ]:
        edge.name = name
    return shape


def field_of(solution: Function, mesh: Mesh) -> Field:
    return lambda points: solution(mesh(*points.T))[:, 0]


def conduction(
    mesh: Mesh,
    order: int,
    values: dict[str, float],
    k: Function = 1,
    source: Function = None,
    cooled: tuple[str, float] | None = None,
) -> Field:
    space = ngs.H1(mesh, order=order, dirichlet="|".join(values))
    u, v = space.TnT()
    form = k * ngs.grad(u) * ngs.grad(v) * ngs.dx
    if cooled:
        form += cooled[1] * u * v * ngs.ds(cooled[0])
    solution = ngs.GridFunction(space)
    if any(values.values()):
        solution.Set(mesh.BoundaryCF(values, default=0), ngs.BND)
    condensed_solve(form, None if source is None else source * v * ngs.dx, solution)
    return field_of(solution, mesh)


def elasticity(space: Any, load: Callable[[Function], Function], component: int) -> Field:  # noqa: ANN401
    u, v = space.TnT()
    strain, test = ngs.Sym(ngs.Grad(u)), ngs.Sym(ngs.Grad(v))
    solution = ngs.GridFunction(space)
    condensed_solve(
        (2 * ngs.InnerProduct(strain, test) + 1.5 * ngs.div(u) * ngs.div(v)) * ngs.dx, load(v), solution
    )
    return field_of(solution[component], space.mesh)


def l_shape(order: int, size: float, layers: int) -> Field:
    shape = named(rectangle(-1, -1, 2, 2) - rectangle(0, -1, 1, 1), "wall")
    shape.vertices.hpref = 1
    return conduction(mesh_of(shape, 2, order, size, layers), order, {"wall": 0}, source=1)


def fibre(order: int, size: float, layers: int) -> Field:
    core = disk(0.2, 0.1, 0.4)
    core.faces.name = "fibre"
    mesh = mesh_of(occ.Glue([rectangle(-1, -1, 2, 2) - core, core]), 2, order, size, layers)
    return conduction(mesh, order, {"left": 0, "right": 1}, mesh.MaterialCF({"fibre": 100}, default=1))


def graded_ring(order: int, size: float, layers: int) -> Field:
    mesh = mesh_of(disk(0, 0, 1, "rim") - disk(0.3, 0.1, 0.25, "hole"), 2, order, size, layers)
    return conduction(
        mesh, order, {"rim": 0, "hole": 1}, 2 + ngs.sin(3 * ngs.x) * ngs.cos(2 * ngs.y), ngs.exp(ngs.x)
    )


def perforated_strip(order: int, size: float, layers: int) -> Field:
    shape = rectangle(0, 0, 3, 1.5) - disk(0.7, 0.7, 0.3) - disk(1.5, 0.9, 0.2) - disk(2.2, 0.6, 0.25)
    space = ngs.VectorH1(
        mesh_of(shape, 2, order, size, layers), order=order, dirichletx="left", dirichlety="bottom"
    )
    return elasticity(space, lambda v: v[0] * ngs.ds("right"), 0)


def cylinder_flow(order: int, size: float, layers: int) -> Field:
    """Taylor-Hood elements, and Newton's method from Stokes's flow."""
    cylinder = disk(0.2, 0.2, 0.05, "top")
    cylinder.edges.maxh = size / 4
    shape = rectangle(0, 0, 2.2, 0.41) - cylinder
    shape.vertices[occ.X > 2].hpref = 1
    mesh = mesh_of(shape, 2, order, size, layers)
    space = ngs.VectorH1(mesh, order=order, dirichlet="left|top|bottom") * ngs.H1(mesh, order=order - 1)
    (u, p), (v, q) = space.TnT()
    solution = ngs.GridFunction(space)
    last = solution.components[0]
    stokes = (
        1e-3 * ngs.InnerProduct(ngs.Grad(u), ngs.Grad(v)) - p * ngs.div(v) - q * ngs.div(u) - 1e-12 * p * q
    )
    jacobian = ngs.BilinearForm((stokes + (ngs.Grad(u) * last + ngs.Grad(last) * u) * v).Compile() * ngs.dx)
    residual = ngs.BilinearForm((stokes + ngs.Grad(u) * u * v).Compile() * ngs.dx, nonassemble=True)
    last.Set(ngs.CF((1.2 * ngs.y * (0.41 - ngs.y) / 0.41**2, 0)), definedon=mesh.Boundaries("left"))
    right = solution.vec.CreateVector()
    for _ in range(5):
        residual.Apply(solution.vec, right)
        solution.vec.data -= jacobian.Assemble().mat.Inverse(space.FreeDofs(), inverse="umfpack") * right
    return field_of(last[0], mesh)


def block(low: tuple[float, ...], high: tuple[float, ...]) -> Shape:
    return named(occ.Box(low, high), "block")


def ball(center: tuple[float, ...], radius: float, name: str) -> Shape:
    return named(occ.Sphere(center, radius), name)


def bore(order: int, size: float, layers: int) -> Field:
    shape = block((0, 0, 0), (2, 1, 1)) - named(occ.Cylinder((0.7, 0.5, -1), occ.Z, r=0.25, h=3), "bore")
    for end in (shape.faces["bore"].edges.Min(occ.Z), shape.faces["bore"].edges.Max(occ.Z)):
        end.hpref = 1
    return conduction(mesh_of(shape, 3, order, size, layers), order, {"bore": 1}, cooled=("block", 2))


def fichera(order: int, size: float, layers: int) -> Field:
    shape = block((-1, -1, -1), (1, 1, 1)) - block((0, 0, 0), (2, 2, 2))
    for middle in [(0.5, 0, 0), (0, 0.5, 0), (0, 0, 0.5)]:
        shape.edges.Nearest(middle).hpref = 1
    shape.vertices.Nearest((0, 0, 0)).hpref = 1
    return conduction(mesh_of(shape, 3, order, size, layers), order, {"block": 0}, source=1)


def cantilever(order: int, size: float, layers: int) -> Field:
    shape = block((0, 0, 0), (4, 1, 1))
    clamp = shape.faces.Min(occ.X)
    clamp.name = "clamp"
    clamp.edges.hpref = 1
    space = ngs.VectorH1(mesh_of(shape, 3, order, size, layers), order=order, dirichlet="clamp")
    return elasticity(space, lambda v: -v[2] * ngs.dx, 2)


def charged_ball(order: int, size: float, layers: int) -> Field:
    shape = block((-1, -1, -1), (1, 1, 1)) - ball((0.2, 0.1, 0), 0.4, "ball")
    return conduction(mesh_of(shape, 3, order, size, layers), order, {"block": 0, "ball": 1})


def two_balls(order: int, size: float, layers: int) -> Field:
    shape = (
        ball((0, 0, 0), 1, "shell")
        - ball((0.45, 0, 0.1), 0.25, "first")
        - ball((-0.4, 0.2, 0), 0.2, "second")
    )
    return conduction(mesh_of(shape, 3, order, size, layers), order, {"shell": 0, "first": 1, "second": -1})


def bead(order: int, size: float, layers: int) -> Field:
    cube, core = block((-1, -1, -1), (1, 1, 1)), ball((0.1, 0.2, 0), 0.5, "skin").mat("bead")
    cube.faces.Min(occ.X).name, cube.faces.Max(occ.X).name = "left", "right"
    mesh = mesh_of(occ.Glue([cube - core, core]), 3, order, size, layers)
    return conduction(mesh, order, {"left": 0, "right": 1}, mesh.MaterialCF({"bead": 10}, default=1))


def manifold(order: int, size: float, layers: int) -> Field:
    main = named(occ.Cylinder((-1, 0.5, 0.5), occ.X, r=0.3, h=4), "cooled")
    branch = named(occ.Cylinder((1.3, 0.5, 0.5), occ.Z, r=0.18, h=1.5), "cooled")
    mesh = mesh_of(block((0, 0, 0), (2, 1, 1)) - main - branch, 3, order, size, layers)
    return conduction(mesh, order, {}, source=1, cooled=("cooled", 5))


PROBLEMS: dict[str, Callable[..., Field]] = {
    solve.__name__.replace("_", "-"): solve
    for solve in (
        l_shape,
        fibre,
        graded_ring,
        perforated_strip,
        cylinder_flow,
        bore,
        fichera,
        cantilever,
        charged_ball,
        two_balls,
        bead,
        manifold,
    )
} | {"two-holes": lambda order, size, layers: two_holes(order, size)}


if __name__ == "__main__":
    ngs.SetNumThreads(len(os.sched_getaffinity(0)))
    ngs.SetHeapSize(100_000_000)
    with ngs.TaskManager():
        time_warm(lambda problem, **setting: PROBLEMS[problem](**setting))

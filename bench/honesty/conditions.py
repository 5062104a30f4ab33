"""Conditions. Their data are right on their own piece of the boundary, and wrong everywhere else."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from problem import Problem
from shapes import Piece
from solutions import phase

START = Piece(("T", 0), "T")
Flux = Mapping[str, tuple[str, str]]  # For each unknown: its outward flux, and that of its exact solution.


def disguise(p: Problem, piece: Piece, data: str) -> str:
    """A value at the end of a line becomes a number. Other data gain a term that vanishes on the piece."""
    if len(p.axes) == 1 and data in p.exact.values():
        assert isinstance(piece.place, tuple)
        value = complex(p.function(data)(piece.place[1]))
        return f"({value.real} + {value.imag}*i)" if p.is_complex else f"({value.real})"
    return f"({data} + {piece.depth}*(2 + sin{phase(p, p.axes, 3)}))"


def impose(p: Problem, piece: Piece, left: str, data: str, where: str = "") -> None:
    p.conditions.append(f"{left} = {disguise(p, piece, data)} {p.place(piece)}{where}")


def value(p: Problem, piece: Piece, name: str, data: str = "", where: str = "") -> None:
    right = p.scales[name].outer_formula(disguise(p, piece, data or p.exact[name]))
    p.conditions.append(f"{name.lower()} = {right} {p.place(piece)}{where}")


def values(p: Problem, pieces: Sequence[Piece], names: Sequence[str] = ()) -> None:
    for piece in pieces:
        for name in names or p.exact:
            value(p, piece, name)


def slope(p: Problem, piece: Piece, name: str, axes: str) -> None:
    impose(p, piece, p.d(name, axes), p.d(p.exact[name], axes))


def fluxes(p: Problem, piece: Piece, flux: Flux, transfer: float = 0, where: str = "") -> None:
    """Neumann's condition or, with a coefficient of transfer, Robin's."""
    for name, (left, right) in flux.items():
        if transfer:
            left, right = f"{left} + {transfer}*{name}", f"{right} + {transfer}*{p.exact[name]}"
        impose(p, piece, left, right, where)


def mixed(p: Problem, flux: Flux, anchored: bool = True) -> None:
    """Draws a kind of condition for each piece. If `anchored`, the first piece fixes the solution's level."""
    dice, pieces = p.dice, p.shape.pieces
    style = dice.pick({"dirichlet": 3, "mixed": 6, "robin": 1, "weak": 0.7})
    p.traits.append(style)
    kinds: list[str] = []
    for piece in pieces:
        weights = {"dirichlet": 3, "robin": 2, "where": float(bool(piece.half) and len(p.axes) == 2)}
        kind = dice.pick(weights | {"neumann": 0 if anchored and not kinds else 3})
        kinds.append(kind if style == "mixed" else style)
    weak = dice.power(-6, -2)
    for piece, kind in zip(pieces, kinds, strict=True):
        if kind == "dirichlet":
            values(p, [piece], list(flux))
        elif kind == "where":
            p.traits.append(kind)
            for name in flux:
                value(p, piece, name, where=f" where {piece.half}")
            fluxes(p, piece, flux, where=f" where {piece.half.replace('<', '>=')}")
        else:
            fluxes(p, piece, flux, {"neumann": 0, "robin": dice.power(-0.5, 3), "weak": weak}[kind])
    if style != "dirichlet":
        p.loss *= p.shape.aspect**2 / (weak if style == "weak" and anchored else 1)


def level(p: Problem, name: str, pinned: bool = False) -> None:
    """Fixes the level of a smooth unknown: by its integral in a plain box, and otherwise at a point."""
    scale, exact = p.scales[name], p.exact[name]
    if p.shape.combination or pinned:
        point = p.spot()
        place = ", ".join(f"{axis.lower()} = {x}" for axis, x in zip(p.axes, p.outer(point), strict=True))
        p.conditions.append(f"{name.lower()} = {scale.outer(p.function(exact)(*point))} at {place}")
        p.traits.append("pinned")
        return
    mean = scale.outer(p.box_mean(exact))
    if p.dice.chance(0.5):
        p.conditions.append(f"mean({name.lower()}) = {mean}")
    else:
        for axis, (low, high) in zip(p.axes, p.bounds, strict=True):
            mean *= p.scales[axis].unit * (high - low)
        p.conditions.append(f"integral({name.lower()}) = {mean}")
    p.traits.append("integral")


def periodic(p: Problem) -> list[str]:
    """Joins the ends of a box along X. Returns the axes of which any function is periodic."""
    p.conditions.append("periodic x")
    p.traits.append("periodic")
    return [p.name(f"0.4*sin(2*pi*X + {p.dice.between(0, 6)})"), *p.axes[1:]]

"""Formulas of the problem language: writing them, and evaluating them without the solver."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

Point = Sequence[float]


def total(terms: Iterable[str]) -> str:
    return f"({' + '.join(terms)})"


def along(axes: Sequence[str], direction: Point, origin: Point) -> str:
    """The scalar product of `direction` with the position from `origin`."""
    return total(f"{n}*({axis} - {o})" for axis, n, o in zip(axes, direction, origin, strict=True) if n)


def squared_distance(axes: Sequence[str], centre: Point) -> str:
    return total(f"({axis} - {c})^2" for axis, c in zip(axes, centre, strict=True))


def bessel(order: int, x: float) -> float:
    """Bessel's integral by the midpoint rule, which is exact to rounding while x + order is below 40."""
    angles = [math.pi * (j + 0.5) / 40 for j in range(40)]
    return math.fsum(math.cos(order * a - x * math.sin(a)) for a in angles) / 40


NAMES: dict[str, Any] = vars(math) | {
    "i": 1j,
    "sech": lambda z: 1 / math.cosh(min(abs(z), 700)),
    "j0": lambda x: bessel(0, x),
    "bessel": bessel,
}


class Branches(ast.NodeTransformer):
    """Evaluates only the branch of `if` that is taken."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id == "choose":
            return ast.IfExp(test=node.args[0], body=node.args[1], orelse=node.args[2])
        return node


def function(formula: str, axes: Sequence[str], define: Mapping[str, str]) -> Callable[..., Any]:
    """A formula without derivatives, as a Python function of the coordinates `axes`."""

    def expand(match: re.Match[str]) -> str:
        name = match[0]
        return f"({names.sub(expand, define[name])})" if name in define and name not in axes else name

    names = re.compile(r"\b[A-Za-z]\w*")
    text = names.sub(expand, formula).replace("^", "**").replace("if(", "choose(")
    tree = Branches().visit(ast.parse(f"lambda {', '.join(axes)}: {text}", mode="eval"))
    result: Callable[..., Any] = eval(
        compile(ast.fix_missing_locations(tree), "formula", "eval"), dict(NAMES)
    )
    return result

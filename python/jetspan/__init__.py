"""A mesh-free solver for differential equations.

solution = jetspan.solve("plate.toml", tolerance=1e-10)
u = solution(x=xs, y=ys)
flux = solution.eval("-k*u_x", x=xs, y=ys)
"""

from ._core import InputError, Progress, Ranks, ResourceError
from ._core import version as __version__
from ._solution import Fitted, JetspanWarning, Output, Solution, TrueError, load
from ._solve import NotConvergedError, check, solve, sweep

__all__ = [
    "Fitted",
    "InputError",
    "JetspanWarning",
    "NotConvergedError",
    "Output",
    "Progress",
    "Ranks",
    "ResourceError",
    "Solution",
    "TrueError",
    "__version__",
    "check",
    "load",
    "solve",
    "sweep",
]

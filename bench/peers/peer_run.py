"""What a peer's script is given, and what it hands back. It sees the reference points, never the values.

python PEER.py PROBLEM SETTINGS_JSON POINTS.npy ANSWERS.npz
"""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Field = Callable[[Array], Array]
"""A solution: its values at the rows of an array of points."""


@dataclass
class Answer:
    label: str
    seconds: float
    values: Array


def request() -> tuple[str, list[dict[str, Any]], Array]:
    """The problem's name, the settings to run, and the points."""
    return sys.argv[1], json.loads(sys.argv[2]), np.load(sys.argv[3])


def hand_back(answers: list[Answer]) -> None:
    np.savez(
        sys.argv[4],
        labels=[answer.label for answer in answers],
        seconds=[answer.seconds for answer in answers],
        values=[answer.values for answer in answers],
    )


def time_warm(solve: Callable[..., Field]) -> None:
    """Times `solve(problem, **setting)` for each setting, after one untimed solve, and without evaluation."""
    problem, settings, points = request()
    solve(problem, **settings[-1])
    answers = []
    for setting in settings:
        start = time.perf_counter()
        solution = solve(problem, **setting)
        seconds = time.perf_counter() - start
        label = ", ".join(f"{name} {value}" for name, value in setting.items())
        answers.append(Answer(label, seconds, solution(points)))
    hand_back(answers)

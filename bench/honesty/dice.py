"""Random numbers that are short enough to read in a problem file."""

from __future__ import annotations

import math
from collections.abc import Mapping
from random import Random
from typing import TypeVar

Option = TypeVar("Option")


class Dice(Random):
    def between(self, low: float, high: float) -> float:
        return float(f"{self.uniform(low, high):.4g}")

    def power(self, low: float, high: float) -> float:
        """Ten to a power between `low` and `high`."""
        return float(f"{10 ** self.uniform(low, high):.3g}")

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, weights: Mapping[Option, float]) -> Option:
        return self.choices(list(weights), list(weights.values()))[0]

    def direction(self, dimension: int) -> list[float]:
        vector = [self.gauss(0, 1) for _ in range(dimension)]
        return [part / math.hypot(*vector) for part in vector]

    def normal(self, dimension: int, slanted: bool) -> list[float]:
        """A vector of about unit length: in any direction, or along an axis."""
        axis = self.randrange(dimension)
        if slanted:
            return [round(part, 3) for part in self.direction(dimension)]
        return [float(j == axis) for j in range(dimension)]

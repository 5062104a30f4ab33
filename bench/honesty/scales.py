"""Scales. A problem is drawn in X, Y, Z and T of about unit size, and written in x, y, z and t."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from dice import Dice


@dataclass(frozen=True)
class Scale:
    """The value that the solver sees is `unit * (offset + drawn value)`."""

    unit: float = 1
    offset: float = 0

    def outer(self, value: float) -> float:
        return self.unit * (self.offset + value)

    def inner(self, value: float) -> float:
        return value / self.unit - self.offset

    def outer_formula(self, formula: str) -> str:
        return f"{self.unit}*({self.offset} + {formula})" if self.offset else f"{self.unit}*({formula})"

    def inner_formula(self, name: str) -> str:
        return (
            name + (f"/{self.unit}" if self.unit != 1 else "") + (f" - {self.offset}" if self.offset else "")
        )


def unit(dice: Dice) -> float:
    return dice.pick({1.0: 4, dice.power(-3, 3): 3, dice.power(-9, 9): 3})


def offset(dice: Dice) -> float:
    return dice.choice((-1, 1)) * dice.power(0, 3) if dice.chance(0.2) else 0


def amplitude(dice: Dice) -> Scale:
    return Scale(unit(dice), offset(dice))


def coordinates(dice: Dice, axes: Sequence[str]) -> dict[str, Scale]:
    """Space has one unit of length, so that a disk stays round."""
    length = unit(dice)
    return {axis: Scale(unit(dice) if axis == "T" else length, offset(dice)) for axis in axes}

"""The measurements of one row, and their JSON file."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass
class Trial:
    """One solver at one setting."""

    label: str
    error: float | None
    """Relative L2 on the reference points. A training step has none, nor has an answer that is not finite."""
    times: list[float]

    @property
    def seconds(self) -> float:
        """The least, since other work on the machine can only add to it."""
        return min(self.times)


@dataclass
class Result:
    threads: int
    processor: str
    versions: list[str]
    peer: list[Trial] = field(default_factory=list)
    jetspan: list[Trial] = field(default_factory=list)
    """From the loosest tolerance to the tightest."""
    losses: list[float] = field(default_factory=list)
    """Of the first training steps, on which all solvers must agree."""

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> "Result":
        fields = json.loads(path.read_text())
        for side in ["peer", "jetspan"]:
            fields[side] = [Trial(**trial) for trial in fields[side]]
        return Result(**fields)


def record(trials: list[Trial], new: Trial) -> None:
    """Adds a setting, or another time for one that is there."""
    known = next((trial for trial in trials if trial.label == new.label), None)
    if known:
        known.times += new.times
    else:
        trials.append(new)


def reaching(trials: list[Trial], error: float) -> list[Trial]:
    return [trial for trial in trials if trial.error is not None and trial.error <= error]


def least_error(trials: list[Trial]) -> float:
    """0 if no trial has an error, so that none reaches it."""
    return min((trial.error for trial in trials if trial.error is not None), default=0.0)

"""Runs the solver on a case, and judges what it says."""

from __future__ import annotations

import json
import math
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from draw import Case
from true_error import Probe

WRONG, ILL_POSED, BROKEN = "wrong", "false ill_posed", "crashed or refused"
LOW, UNCONVERGED = "estimate too low", "not converged"
POINTS, POINTS_IN_DOUBT = 1500, 20000
GRACE = 30  # Seconds for the solver to end after an interrupt.


@dataclass
class Run:
    case: Case
    status: str
    seconds: float
    message: str = ""
    estimate: float = math.inf
    error: float = math.nan

    def faults(self) -> list[str]:
        found = {
            WRONG: self.status == "converged" and not self.error <= 3 * self.case.tolerance,
            ILL_POSED: self.status == "ill_posed",
            BROKEN: self.status == "failed",
            LOW: self.error > 10 * max(self.estimate, self.case.rounding, 1e-13),
            UNCONVERGED: self.status in ("not_converged", "no solution") and not self.case.limit,
        }
        return [fault for fault, holds in found.items() if holds]

    def line(self) -> str:
        case = self.case
        limit = f" limit {case.limit:g} s" if case.limit else ""
        return (
            f"{case.seed} {case.kind} [{', '.join(self.faults()) or self.status}]"
            f" tolerance {case.tolerance:.0e} error {self.error:.1e} estimate {self.estimate:.1e}"
            f" {self.seconds:.2f} s{limit} ({' '.join(case.problem.traits)}) {self.message}"
        ).rstrip()


def solve(command: list[str], cap: float) -> tuple[int, str, str]:
    """The cap is an interrupt, so that a run without a time limit does not know of one."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        for wait, then in ((cap, signal.SIGINT), (GRACE, signal.SIGKILL)):
            try:
                process.communicate(timeout=wait)
                break
            except subprocess.TimeoutExpired:
                process.send_signal(then)
        output, errors = process.communicate()
        return process.returncode, output, errors


def eigenvalues(summary: dict[str, Any]) -> list[complex | None]:
    real = summary.get("eigenvalues", [])
    parts = zip(real, summary.get("eigenvalues_im", [0] * len(real)), strict=True)
    return [None if None in pair else complex(*pair) for pair in parts]


def run(jetspan: str, case: Case, cap: float) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        file, solution = Path(folder, "problem.toml"), Path(folder, "solution")
        file.write_text(case.toml())
        start = time.monotonic()
        code, output, errors = solve(
            [jetspan, "solve", str(file), "--json", "--threads=1", f"-o{solution}"], cap
        )
        seconds = time.monotonic() - start
        if code not in (0, 3):
            stopped = code == 1 and seconds >= (case.limit or cap)
            message = f"exit {code}: {' '.join(errors.replace(folder, '').split())[:300]}"
            return Run(case, "no solution" if stopped else "failed", seconds, message)
        summary = json.loads(output)
        result = Run(case, summary["status"], seconds, summary["message"])
        if summary["error_estimate"] is not None:
            result.estimate = summary["error_estimate"]
        whole = result.status == "converged" or "reaches only" not in result.message
        for count in (POINTS, POINTS_IN_DOUBT):
            probe = Probe(jetspan, solution, case.problem, count)
            try:
                if case.problem.spectrum:
                    result.error = probe.mode_error(eigenvalues(summary), case.tolerance)
                else:
                    result.error = probe.field_error(whole)
            except subprocess.CalledProcessError as failure:
                return Run(case, "failed", seconds, f"eval: {' '.join(failure.stderr.split())[:300]}")
            doubtful = result.status == "converged" and result.error > 1.5 * case.tolerance
            if not doubtful and LOW not in result.faults():
                break
        return result

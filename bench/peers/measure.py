"""Runs the peer and jetspan in turn, each in a process of its own, and scores their answers."""

import json
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from compare_steps import losses_agree
from environment import peer_variables
from peer_run import Array
from references import Reference, reference
from results import Result, Trial, least_error, reaching, record
from rows import SCRIPTS, Row, SolveRow, StepRow

HERE = Path(__file__).resolve().parent
GALLERY = HERE.parents[1] / "problems" / "gallery"
STEP_SCRIPTS = {"JAX": "jax_jets.py", "PyTorch": "torch_jets.py"}
TOLERANCES = [f"1e-{digits}" for digits in range(1, 15)]
CHEAP_SECONDS = 0.5
"""A solve that only the plot needs is repeated, or tightened further, while it takes less than this."""
NOT_CONVERGED = 3


@dataclass
class Plan:
    build: Path
    threads: int
    repeats: int
    peer_repeats: int
    max_seconds: float
    """For one solve with `auto`."""


def output_of(*command: object, peer: bool = False) -> str:
    words = [str(word) for word in command]
    variables = peer_variables() if peer else None
    done = subprocess.run(words, capture_output=True, text=True, check=False, env=variables)
    if done.returncode not in ([0] if peer else [0, NOT_CONVERGED]):
        sys.exit(f"{' '.join(words)} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


def scored(label: str, seconds: float, values: Array, truth: Reference) -> Trial:
    error = truth.error(values)
    return Trial(label, error if math.isfinite(error) else None, [seconds])


def run_jetspan(
    plan: Plan, problem: str, truth: Reference, label: str, *options: object
) -> tuple[Trial, bool]:
    """The trial, and whether it ended as asked."""
    program = plan.build / "bin" / "jetspan"
    folders = [HERE / "problems", HERE.parent / "problems", GALLERY]
    file = next(path for folder in folders for path in folder.glob(f"{problem}.toml"))
    with tempfile.TemporaryDirectory() as folder:
        solution, points = Path(folder, "solution.jetspan"), Path(folder, "points.csv")
        np.savetxt(points, truth.points, delimiter=",", header=",".join(truth.coordinates), comments="")
        options += ("--threads", plan.threads, "--json", "-o", solution)
        summary = json.loads(output_of(program, "solve", file, *options))
        values = np.loadtxt(output_of(program, "eval", solution, points).splitlines()[1:], delimiter=",")
    succeeded = summary["status"] in ["converged", "finished"]
    label += "" if succeeded else " (time limit)" if summary["cut_short"] else f" ({summary['status']})"
    return scored(label, summary["seconds"], values[:, len(truth.coordinates)], truth), succeeded


def run_auto(plan: Plan, problem: str, truth: Reference, tolerance: str) -> tuple[Trial, bool]:
    options = ["--tolerance", tolerance, "--max-seconds", plan.max_seconds]
    return run_jetspan(plan, problem, truth, tolerance, *options)


def climb_tolerances(plan: Plan, problem: str, truth: Reference, error: float) -> list[Trial]:
    trials = []
    for tolerance in TOLERANCES:
        trial, succeeded = run_auto(plan, problem, truth, tolerance)
        trials.append(trial)
        if not succeeded or (reaching(trials, error) and trial.seconds > CHEAP_SECONDS):
            break
    return trials


def time_again(plan: Plan, problem: str, truth: Reference, error: float, trials: list[Trial]) -> None:
    """Repeats the solve that the table takes, and the cheap ones, whose times are the noisiest."""
    for tolerance, trial in zip(TOLERANCES, trials, strict=False):
        if trial.seconds <= CHEAP_SECONDS or trial in reaching(trials, error)[:1]:
            again, _ = run_auto(plan, problem, truth, tolerance)
            if again.error == trial.error:  # A time limit can end it elsewhere.
                trial.times += again.times


def run_peer(plan: Plan, row: SolveRow, truth: Reference) -> list[Trial]:
    if row.peer == "basis":
        return [run_jetspan(plan, row.problem, truth, "defaults", "--method", "basis")[0]]
    with tempfile.TemporaryDirectory() as folder:
        points, answers = Path(folder, "points.npy"), Path(folder, "answers.npz")
        np.save(points, truth.points)
        script = HERE / (row.script or SCRIPTS[row.peer])
        output_of(sys.executable, script, row.problem, json.dumps(row.settings), points, answers, peer=True)
        with np.load(answers) as table:
            columns = zip(table["labels"].tolist(), table["seconds"].tolist(), table["values"], strict=True)
            return [scored(label, seconds, values, truth) for label, seconds, values in columns]


def measure_solves(plan: Plan, row: SolveRow, result: Result) -> None:
    truth = reference(row.problem)
    for repeat in range(max(plan.repeats, plan.peer_repeats)):
        if repeat < plan.peer_repeats:
            for trial in run_peer(plan, row, truth):
                record(result.peer, trial)
        error = row.error or least_error(result.peer)
        if row.is_race:
            record(result.jetspan, run_auto(plan, row.problem, truth, f"{error:.0e}")[0])
        elif repeat == 0:
            result.jetspan = climb_tolerances(plan, row.problem, truth, error)
        elif repeat < plan.repeats:
            time_again(plan, row.problem, truth, error, result.jetspan)


def measure_steps(plan: Plan, row: StepRow, result: Result) -> None:
    def run(label: str, *program: object) -> Trial:
        arguments = ["cpu", row.network, row.points, row.steps]
        figures = json.loads(output_of(*program, *arguments, peer=label in STEP_SCRIPTS))
        result.losses = result.losses or figures["losses"]
        if not losses_agree(figures["losses"], result.losses):
            sys.exit(f"{row.name}: the losses of {program[-1]} are {figures['losses']}, not {result.losses}")
        return Trial(label, None, [figures["seconds"]])

    for repeat in range(plan.repeats):
        if repeat < plan.peer_repeats:
            for peer, script in STEP_SCRIPTS.items():
                record(result.peer, run(peer, sys.executable, HERE / script))
        record(result.jetspan, run("", plan.build / "bin" / "bench_adam_step"))


def measure(plan: Plan, row: Row, result: Result) -> None:
    """Adds to `result`."""
    if isinstance(row, StepRow):
        measure_steps(plan, row, result)
    else:
        measure_solves(plan, row, result)

import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import jetspan
import numpy as np
import pytest

COMMAND = shutil.which("jetspan", path=Path(sys.executable).parent)
DECAY = 'unknowns = ["u"]\nequations = ["{}"]\nconditions = ["u = 1 at t = 0"]\n[domain]\nt = [0, 1]\n'
# Only a cancellation, or else the time limit, ends this training.
ENDLESS = {"method": "pinn", "adam_steps": 10**8, "threads": 1, "max_seconds": 60}


def run(*arguments):
    return subprocess.run([COMMAND, *arguments], capture_output=True, text=True, check=False)


def test_summary(plate):
    assert plate.status == "converged"
    assert plate.error_estimate <= 1e-9
    assert plate.error.l2 < 1e-8
    assert plate.bounds == {"x": (-1, 1), "y": (-1, 1)}
    assert "u of x, y: converged" in repr(plate)


def test_file_and_command_agree(tmp_path):
    path = tmp_path / "décroissance.toml"
    path.write_text(DECAY.format("u_t = -u"))
    assert run("solve", path, "-o", tmp_path / "saved").returncode == 0
    assert jetspan.load(tmp_path / "saved")(t=0.7) == jetspan.solve(path)(t=0.7)
    assert run("check", path).stdout == jetspan.check(path)
    assert run("--version").stdout.split() == ["jetspan", version("jetspan")]
    assert jetspan.__version__ == version("jetspan")


def test_bad_input_has_the_commands_message(tmp_path):
    path = tmp_path / "bad.toml"
    path.write_text(DECAY.format("u_t = 2u"))
    with pytest.raises(jetspan.InputError, match=r"bad.toml:2:\d+:") as raised:
        jetspan.solve(path)
    result = run("solve", path)
    assert (result.returncode, result.stderr.strip()) == (2, str(raised.value).strip())


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({"equation": ["u_t = 0"]}, {}, "equations"),
        ({"equations": ["u_t = -rat*u"]}, {}, "rate"),
        ({"define": {"rate": {1}}}, {}, "define.rate: set"),
        ({"define": {1: 2}}, {}, "must be a string"),
        ({}, {"tolerence": 1e-3}, "tolerance"),
        ({}, {"tolerance": -1}, "tolerance"),
    ],
)
def test_bad_dicts_and_settings(decay_problem, change, settings, message):
    with pytest.raises(jetspan.InputError, match=message):
        jetspan.solve(decay_problem | change, **settings)


def test_settings_may_be_lists(decay_problem):
    solution = jetspan.solve(
        decay_problem, method="pinn", hidden=[4, 4], adam_steps=np.int64(7), lbfgs_steps=0
    )
    assert solution.status == "finished"
    assert 7 <= len(solution.loss_history) <= 8


def test_solves_run_side_by_side(decay_problem):
    rates = np.linspace(0.5, 2, 4)
    with ThreadPoolExecutor(4) as pool:
        ends = list(pool.map(lambda rate: jetspan.solve(decay_problem, set={"rate": rate})(t=1), rates))
    np.testing.assert_allclose(ends, np.exp(-rates), rtol=1e-5)


def test_fit_to_an_array(decay_problem):
    times = np.linspace(0.1, 1, 30)
    data = [{"columns": ["t", "u"], "rows": np.column_stack([times, np.exp(-1.7 * times)])}]
    solution = jetspan.solve(decay_problem | {"define": {}, "fit": {"rate": 1}, "data": data})
    assert solution.fitted["rate"].value == pytest.approx(1.7, rel=1e-5)


def test_failure_carries_the_best_solution(decay_problem):
    with pytest.raises(jetspan.NotConvergedError, match="ill_posed") as raised:
        jetspan.solve(decay_problem | {"equations": ["u_tt = -u"]})
    assert raised.value.solution(t=0) == pytest.approx(1, abs=1e-4)
    assert pickle.loads(pickle.dumps(raised.value)).solution.status == "ill_posed"


def test_an_exception_from_progress_ends_the_solve(decay_problem):
    def give_up(progress):
        raise LookupError(progress.stage)

    with pytest.raises(LookupError):
        jetspan.solve(decay_problem, progress=give_up, **ENDLESS)


def test_other_threads_run_and_ctrl_c_works(decay_problem):
    reports = []
    started = threading.Event()

    def note(progress):
        reports.append(progress)
        started.set()

    def interrupt():
        started.wait()
        # With the GIL held by the solve, this would not get to the end of the loop.
        for _ in range(200):
            threading.Event().wait(0.001)
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            jetspan.solve(decay_problem, progress=note, **ENDLESS)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert len(reports) < 150


def test_types_ship(tmp_path):
    (tmp_path / "use.py").write_text(
        "import jetspan\n\nestimate: str = jetspan.solve('a.toml').error_estimate\n"
    )
    result = subprocess.run(
        [sys.executable, "-m", "mypy", "use.py"], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert 'expression has type "float | None"' in result.stdout

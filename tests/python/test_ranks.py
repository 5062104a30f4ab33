import subprocess
import sys
from pathlib import Path

import jetspan
import pytest

PROGRAM = """
import jetspan

ranks = jetspan.Ranks()
problem = {
    "unknowns": ["u"],
    "equations": ["div((1 + x)*grad(u)) = k*(2 + 4*x)"],
    "conditions": ["u = k*x^2 on boundary"],
    "define": {"k": 1},
    "domain": {"x": [0, 1], "y": [0, 1]},
    "outputs": {"average": "mean(u)"},
}


def stop(progress):
    if ranks.rank == 1:
        raise KeyError


try:
    jetspan.solve(problem, ranks=ranks, progress=stop)
except (KeyError, jetspan.NotConvergedError, jetspan.ResourceError):
    pass
own = {"define": {"k": 1, "q": lambda x: x + ranks.rank}, "equations": ["laplace(u) = q"]}
try:
    jetspan.solve(problem | own, ranks=ranks)
    raise SystemExit("callbacks that differ were taken")
except jetspan.InputError as error:
    assert "rank 1 has callbacks" in str(error)
middle = jetspan.solve(problem, ranks=ranks)(x=0.5, y=0.5)
means = jetspan.sweep(problem, {"k": [3, 6, 9]}, ranks=ranks)["average"]
print(f"{ranks.rank}/{ranks.count} {float(middle):.5f} {means.round(5).tolist()}\\n", end="")
"""


@pytest.mark.skipif(
    not (Path(jetspan.__file__).parent / "lib/libjetspan_mpi.so").exists(), reason="built without MPI"
)
def test_every_rank_gets_the_result_also_after_one_has_stopped_a_solve():
    words = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2", sys.executable, "-c", PROGRAM]
    done = subprocess.run(words, capture_output=True, text=True, timeout=120, check=True)
    assert sorted(done.stdout.splitlines()) == [f"{rank}/2 0.25000 [1.0, 2.0, 3.0]" for rank in (0, 1)]

"""`--distributed` under Open MPI, on this machine. The variables JETSPAN and MPIRUN name the programs."""

import json
import math
import os
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

PROGRAM = os.path.abspath(os.environ["JETSPAN"])
MPIRUN = [os.environ["MPIRUN"], "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
MPIRUN += ["--mca", "mpi_yield_when_idle", "1", "--mca", "pml", "ob1", "--mca", "btl", "self,vader"]

SOLID = """\
unknowns = ["u"]
equations = ["div((1 + x)*grad(u)) = 4*c*cos(4*x)*exp(y + z/2) - 14.75*(1 + x)*u"]
conditions = ["u = c*sin(4*x)*exp(y + z/2) on boundary"]
define.c = 1
domain.shape = "block - bore"
shapes.block = { type = "box", min = [0, 0, 0], max = [2, 1, 1] }
shapes.bore = { type = "cylinder", from = [0.7, 0.5, -1], to = [0.7, 0.5, 2], radius = 0.25 }
exact.u = "c*sin(4*x)*exp(y + z/2)"
solver.tolerance = 1e-6
"""
# Its edge keeps a solve to 1e-9 going for minutes.
NOTCH = """\
unknowns = ["u"]
equations = ["laplace(u) + c*(1 + x*u) = 0"]
conditions = ["u = 0 on boundary"]
define.c = 1
domain.shape = "block - notch"
shapes.block = { type = "box", min = [-1, -1, -1], max = [1, 1, 1] }
shapes.notch = { type = "box", min = [0, 0, 0], max = [2, 2, 2] }
solver.tolerance = 1e-9
"""
DECAY = """\
unknowns = ["u"]
domain.x = [0, 1]
equations = ["u_x = k*u"]
conditions = ["u = 1 at x = 0"]
define.k = 1
outputs.end = "value(u at x = 1)"
"""
PLANE = 'unknowns = ["u"]\ndomain = { x = [0, 3], y = [0, 3] }\n'


def program(*arguments):
    return [PROGRAM, "solve", *arguments, "--distributed"]


class DistributedTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.write("solid.toml", SOLID)
        self.write("notch.toml", NOTCH)

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def run_program(self, words, code=0):
        done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True, timeout=120)
        self.assertEqual(done.returncode, code, done.stderr)
        return done

    def solve(self, ranks, *arguments, code=0):
        return self.run_program([*MPIRUN, "-n", str(ranks), *program(*arguments)], code)

    def value(self, point):
        self.write("points.csv", "x,y,z\n" + point)
        return float(self.run_program([PROGRAM, "eval", "s", "points.csv"]).stdout.split(",")[-1])

    def check_notch_was_saved(self):
        self.assertAlmostEqual(self.value("-0.3,-0.3,-0.3"), 0.155, delta=0.01)

    def test_a_solid_on_one_two_and_three_ranks(self):
        for ranks in (1, 2, 3):
            summary = json.loads(self.solve(ranks, "solid.toml", "--json", "--profile", "-o", "s").stdout)
            self.assertEqual(summary["status"], "converged")
            self.assertLess(summary["error"]["l2"], 1e-6)
            self.assertIn("fronts, by MUMPS", summary["profile"])
            self.assertAlmostEqual(self.value("1.5,0.2,0.4"), math.sin(6) * math.exp(0.4), 4)

    def test_indefinite_and_unsymmetric_systems(self):
        for terms in ("30*(1 + x)*(u - v)", "-30*(u_x - diff(v, x))"):
            self.write(
                "p.toml",
                f'{PLANE}equations = ["laplace(u - v) + {terms} = 0"]\nconditions = ["u = v on boundary"]\n'
                'define.v = "sin(3*x + y^2)"\nexact.u = "v"\n',
            )
            summary = json.loads(self.solve(2, "p.toml", "--json", "--profile", "--tolerance=1e-9").stdout)
            self.assertIn("fronts, by MUMPS", summary["profile"])
            self.assertLess(summary["error"]["l2"], 1e-9)

    def test_a_problem_without_a_unique_solution(self):
        self.write(
            "p.toml", PLANE + 'equations = ["laplace(u) + 50*pi^2*u = x"]\nconditions = ["u = 0 on boundary"]'
        )
        self.assertIn("ill_posed", self.solve(2, "p.toml", code=3).stdout)

    def test_the_rows_of_a_sweep(self):
        self.write("p.toml", DECAY)
        for ranks, values in ((2, [1, 2, 3, -1, -2]), (3, [1, 2])):
            rows = self.solve(ranks, "p.toml", "--sweep", "k=" + ",".join(map(str, values))).stdout.split()
            for k, row in zip(values, rows[1:], strict=True):
                self.assertAlmostEqual(float(row.split(",")[2]) / math.exp(k), 1, 5)

    def test_limits_keep_the_best_solution(self):
        for limit, cause in (("max_seconds=3", "time limit"), ("max_memory=0.1", "memory budget")):
            self.assertIn(
                cause, self.solve(2, "notch.toml", "-o", "s", "--set", f"solver.{limit}", code=3).stderr
            )
            self.check_notch_was_saved()
            (self.folder / "s").unlink()

    def stopped(self, rank, number, *arguments):
        """What is printed if a rank, or else mpirun, gets a signal."""
        noted = ["sh", "-c", 'echo $$ > pid$OMPI_COMM_WORLD_RANK; exec "$@"', "sh"]
        words = [*MPIRUN, "-n", "2", *noted, *program(*arguments)]
        with subprocess.Popen(words, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
            time.sleep(4)
            os.kill(job.pid if rank is None else int((self.folder / f"pid{rank}").read_text()), number)
            printed = job.communicate(timeout=60)[0].decode()
        self.assertNotEqual(job.returncode, 0)
        return printed

    def test_a_rank_that_dies_in_a_sweep_leaves_the_rows_that_have_ended(self):
        rows = self.stopped(1, signal.SIGKILL, "notch.toml", "--sweep", "c=0,1,0,1").split()
        self.assertEqual([row.split(",")[1] for row in rows[1:]], ["converged", "not_converged"] * 2)

    def test_signals_keep_the_best_solution(self):
        # Ctrl-C reaches mpirun, which ends its ranks within a second.
        for rank, number in ((1, signal.SIGINT), (1, signal.SIGKILL), (None, signal.SIGINT)):
            self.stopped(rank, number, "notch.toml", "-o", "s")
            self.check_notch_was_saved()
            (self.folder / "s").unlink()

    def test_a_rank_with_no_file_or_another_one(self):
        for arguments, cause, code in (
            (["lost.toml"], "rank 1: cannot read lost.toml", 1),
            (["solid.toml", "--set", "c=2"], "rank 1 has another problem", 2),
        ):
            words = [*MPIRUN, "-n", "1", *program("solid.toml"), ":", "-n", "1", *program(*arguments)]
            self.assertIn(cause, self.run_program(words, code).stderr)

    def test_bad_input_is_told_once(self):
        self.write("p.toml", SOLID.replace("14.75", "lost"))
        self.assertEqual(self.solve(3, "p.toml", code=2).stderr.count("p.toml:2"), 1)


if __name__ == "__main__":
    unittest.main()

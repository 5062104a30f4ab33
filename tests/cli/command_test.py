"""The command as a user runs it. The variable JETSPAN names the program."""

import csv
import json
import math
import os
import pty
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

PROGRAM = os.path.abspath(os.environ["JETSPAN"])

SINE = """\
title = "Sine"
unknowns = ["u"]
equations = ["u_xx = -k^2*u"]
conditions = ["u = 0 at x = 0", "u_x = k at x = 0"]
[define]
k = 1
[domain]
x = [0, 1]
[exact]
u = "sin(k*x)"
"""


class CommandTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.write("sine.toml", SINE)
        self.write("points.csv", "label,x\na,0.1\nb,2\nc,3\n")

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def jetspan(self, *arguments, code=0):
        done = subprocess.run([PROGRAM, *arguments], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, code, done.stderr)
        return done

    def table(self, *arguments):
        return list(csv.reader(self.jetspan("eval", "s", "points.csv", *arguments).stdout.splitlines()))

    def test_solve_then_eval(self):
        options = ["--set", "k=2*pi", "--tolerance", "1e-10", "--threads", "1", "--json", "--profile"]
        summary = json.loads(self.jetspan("solve", *options, "sine.toml", "-o", "s").stdout)
        self.assertEqual(summary["status"], "converged")
        self.assertLess(summary["error_estimate"], 1e-10)
        self.assertLess(summary["error"]["l2"], 1e-9)
        self.assertTrue(summary["profile"])

        (self.folder / "sine.toml").unlink()
        header, inside, outside, _ = self.table("--expr", "-u_x/k", "--expr", "max(x, 1/3)")
        self.assertEqual(header, ["x", " -u_x/k", "max(x, 1/3)"])
        self.assertAlmostEqual(float(inside[1]), -math.cos(0.2 * math.pi), 8)
        self.assertEqual(float(inside[2]), 1 / 3)
        self.assertEqual(outside, ["2", "nan", "nan"])
        self.assertEqual(self.jetspan("eval", "s", "points.csv").stderr.count("warning"), 1)

    def test_complex_columns(self):
        self.write("wave.toml", "complex = true\n" + SINE.replace("u = 0 at", "u = i at"))
        self.jetspan("solve", "wave.toml", "-o", "s")
        self.assertEqual(self.table()[0], ["x", "u_re", "u_im"])
        header, row = self.table("--expr=2*u", "--expr=abs(u)")[:2]
        self.assertEqual(header, ["x", "re(2*u)", "im(2*u)", "abs(u)"])
        self.assertAlmostEqual(float(row[3]), 1, 5)

    def test_check_solves_nothing(self):
        self.assertIn("u: order 2 in x", self.jetspan("check", "sine.toml").stdout)
        self.assertIn("did you mean 'k'", self.jetspan("check", "sine.toml", "--set", "K=1", code=2).stderr)

    def test_check_draws_the_conditions(self):
        self.jetspan("check", "sine.toml", "--plot", "conditions.svg")
        self.assertIn("no condition", (self.folder / "conditions.svg").read_text())

    def test_pictures_of_a_saved_solution(self):
        self.jetspan("solve", "sine.toml", "-o", "s", "--plot", "first.svg")
        self.jetspan("plot", "s", "--plot", "second.svg", "--vtk", "u.vtu")
        self.assertEqual((self.folder / "first.svg").read_text(), (self.folder / "second.svg").read_text())
        self.assertIn("UnstructuredGrid", (self.folder / "u.vtu").read_text(errors="replace"))

    def test_bad_input_exits_with_2(self):
        self.write("bad.toml", SINE.replace("k = 1", 'k = "2x"'))
        for arguments, cause in [
            (["solve", "bad.toml", "--json"], "bad.toml:6:7: a product needs '*': write 2*x"),
            (["solve", "absent.toml"], "absent.toml"),
            (["solve", "sine.toml", "--method", "pin"], "pinn"),
            (["solve", "sine.toml", "--tolerance", "-1"], "between 0 and 1"),
            (["solve", "sine.toml", "--set", "k"], "NAME=VALUE"),
            (["solve", "sine.toml", "--plot", "u.png"], ".svg"),
            (["solve", "sine.toml", "-o", "./sine.toml"], "overwrite"),
            (["solve", "sine.toml", "--tolerence", "1"], "--tolerence"),
            (["eval", "sine.toml", "points.csv"], "no solution file"),
            (["sine.toml"], "solve"),
        ]:
            with self.subTest(arguments):
                done = self.jetspan(*arguments, code=2)
                self.assertIn(cause, done.stderr)
                self.assertEqual(done.stdout, "")
        self.assertEqual((self.folder / "sine.toml").read_text(), SINE)

    def test_an_unwritable_path_fails_before_the_solve(self):
        done = self.jetspan("solve", "sine.toml", "-o", "absent/s", code=1)
        self.assertIn("cannot write absent/s", done.stderr)
        self.assertEqual(done.stdout, "")

    def test_a_name_that_is_too_long_fails_before_the_solve(self):
        self.assertEqual(self.jetspan("solve", "sine.toml", "-o", "n" * 300, code=1).stdout, "")

    def test_the_data_file_is_not_replaced(self):
        self.write("readings.csv", "x,u\n0,0\n")
        self.write("fit.toml", SINE + '[[data]]\nfile = "readings.csv"\n')
        (self.folder / "link").symlink_to("readings.csv")
        for name in ["readings.csv", "link"]:
            done = self.jetspan("solve", "fit.toml", "-o", name, code=2)
            self.assertIn("would overwrite the input", done.stderr)
            self.assertEqual(done.stdout, "")
        self.assertEqual((self.folder / "readings.csv").read_text(), "x,u\n0,0\n")

    def test_standard_output_is_appended_to(self):
        self.jetspan("solve", "sine.toml", "-o", "s", "--plot", "u.svg")
        self.write("log", "earlier\n")
        with open(self.folder / "log", "a") as log:
            subprocess.run(
                [PROGRAM, "plot", "s", "--plot=/dev/stdout"], cwd=self.folder, stdout=log, check=True
            )
        self.assertEqual((self.folder / "log").read_text(), "earlier\n" + (self.folder / "u.svg").read_text())

    def test_control_characters_reach_neither_terminal_nor_picture(self):
        self.write("title.toml", SINE.replace("Sine", r"a\u001b[2J\u009b\ufffe\uffff"))
        done = self.jetspan("solve", "title.toml", "--plot", "u.svg")
        self.assertEqual(done.stdout.splitlines()[0], "a\ufffd[2J\ufffd\ufffd\ufffd")
        self.assertIn(
            "a [2J\ufffd\ufffd\ufffd", ElementTree.parse(self.folder / "u.svg").getroot().itertext()
        )
        self.write("key.toml", r'"\u001b[2J" = 1')
        self.assertIn("'\ufffd[2J' is no key", self.jetspan("check", "key.toml", code=2).stderr)

    def test_a_missed_tolerance_exits_with_3_and_still_writes(self):
        done = self.jetspan("solve", "sine.toml", "--tolerance=1e-30", "--json", "-o", "s", code=3)
        self.assertEqual(json.loads(done.stdout)["status"], "not_converged")
        self.assertAlmostEqual(float(self.table()[1][1]), math.sin(0.1), 8)

    def test_progress_on_a_terminal_and_ctrl_c(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        endless = ["--method=pinn", "--set=solver.adam_steps=1e9", "--threads=1", "--max-seconds=60"]
        command = [PROGRAM, "solve", "sine.toml", *endless, "--json", "-o", "s"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=terminal) as process:
            self.assertIn(b" s  ", os.read(screen, 1000))
            process.send_signal(signal.SIGINT)
            summary = json.loads(process.communicate()[0])
        self.assertTrue(summary["cut_short"])
        self.assertLess(summary["seconds"], 60)
        self.assertTrue(math.isfinite(float(self.table()[1][1])))


if __name__ == "__main__":
    unittest.main()

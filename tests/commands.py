"""Shared helpers of the command-line tests. The environment variable LINEWISE names the program."""

import csv
import io
import json
import os
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = os.path.abspath(os.environ.get("LINEWISE", "build/linewise"))
IS_SANITIZED = "LINEWISE_SANITIZED" in os.environ
skip_if_sanitized = unittest.skipIf(IS_SANITIZED, "slow, and other tests run the same C code")
# The resolver rule restricts the browser to the loopback interface.
BROWSER = [
    "chromium",
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
SMALL_LSTM = ["--method", "lstm", "--units", "12", "--learning-rate", "0.02"]


def generate_screw_curve(rng, state, steps=None):
    """Returns synthetic (torque, angle) rows. Only the last 6 samples depend on `state`."""
    steps = steps or rng.randint(30, 50)
    peak = {"OK": 2.0, "loose": 0.5, "tight": 3.5}[state]
    ramp = [peak * max(0, step - steps + 7) / 6 for step in range(steps)]
    return [[round(0.2 + r + rng.gauss(0, 0.05), 3), round(rng.gauss(9, 1), 2)] for r in ramp]


def generate_screws(count, seed, states=("OK", "loose", "tight")):
    """Returns `count` tuples of (id, state, rows), cycling through `states`."""
    rng = random.Random(seed)
    labels = [states[i % len(states)] for i in range(count)]
    return [
        (f"s{seed}-{i}", state, generate_screw_curve(rng, state)) for i, state in enumerate(labels)
    ]


def build_long_table(curves):
    """Returns a header and one row per sample."""
    rows = [[curve_id, state, *row] for curve_id, state, rows in curves for row in rows]
    return [["id", "state", "torque", "angle"], *rows]


def split_arguments(arguments):
    """Splits a single string at whitespace, and leaves several arguments unchanged."""
    return arguments[0].split() if len(arguments) == 1 else arguments


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


class CommandTestCase(unittest.TestCase):
    """Runs the program in the temporary directory `self.directory`."""

    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def write_file(self, name, content):
        """Writes bytes, a string or a list of CSV rows, and returns `name`."""
        if isinstance(content, list):
            text = io.StringIO()
            csv.writer(text, lineterminator="\n").writerows(content)
            content = text.getvalue()
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def run_command(self, *arguments, exit_code=0, **options):
        """Runs the program and asserts its `exit_code`. `options` go to subprocess.run."""
        options.setdefault("stdout", subprocess.PIPE)
        result = subprocess.run(
            [PROGRAM, *map(str, split_arguments(arguments))],
            cwd=self.directory,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            **options,
        )
        self.assertEqual(result.returncode, exit_code, result.stderr)
        self.assertNotRegex(result.stderr, "Sanitizer|runtime error")
        self.assertNotRegex(result.stdout or "", r"(?i)\b(nan|inf)\b")
        return result

    def assert_command_fails(self, *arguments, error_pattern, exit_code=1, **options):
        result = self.run_command(*arguments, exit_code=exit_code, **options)
        self.assertRegex(result.stderr, error_pattern)

    def run_json_command(self, *arguments):
        """Appends --json, and returns the parsed output."""
        return json.loads(self.run_command(*split_arguments(arguments), "--json").stdout)

    def run_json_lines_command(self, command_line, **options):
        """Returns the parsed lines of the output. `command_line` must include --json."""
        output = self.run_command(command_line, **options).stdout
        return [json.loads(line) for line in output.splitlines()]

    def run_csv_command(self, command_line, exit_code=0):
        """Returns the output rows as dictionaries."""
        return parse_csv(self.run_command(command_line, exit_code=exit_code).stdout)

    def build_train_arguments(self, curves, *options):
        """Writes `curves` to train.csv, and returns the arguments that train model.lw on it."""
        data = self.write_file("train.csv", build_long_table(curves))
        roles = ["--id", "id", "--target", "state", "-o", "model.lw"]
        return ["train", "classify", data, *roles, *(options or ["--method", "lda"])]

    def run_predict(self, data, *options, exit_code=0):
        """Returns the predictions of model.lw for the path `data`, as dictionaries."""
        result = self.run_command("predict", "model.lw", data, *options, exit_code=exit_code)
        return parse_csv(result.stdout)

    def predict_screws(self, curves, *options, exit_code=0):
        data = self.write_file("new.csv", build_long_table(curves))
        return self.run_predict(data, *options, exit_code=exit_code)

    def assert_predictions_match_labels(self, curves, predictions):
        self.assertEqual(
            [(row["id"], row["prediction"]) for row in predictions], [curve[:2] for curve in curves]
        )

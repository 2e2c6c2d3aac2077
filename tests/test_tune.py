"""Hyperparameter search: in one process, resumed from checkpoints, and on two MPI ranks."""

import json
import os
import random
import subprocess
import unittest

from commands import PROGRAM, CommandTestCase, generate_screws, skip_if_sanitized
from stations import wait_until

SEARCH = (
    "tune match train.csv --id id --target shim --method mlp --units 1,8x8,16 "
    "--learning-rate 1e-7,0.003,0.01 --epochs 25"
)
CHECKPOINT_NOTE = "checkpoints from"


class TuneTest(CommandTestCase):
    def setUp(self):
        super().setUp()
        self.run_command("simulate match -o . --size 200")

    def assert_same_predictions(self, model, other_model, data):
        actual, expected = (
            [row["prediction"] for row in self.run_csv_command(f"predict {path} {data}")]
            for path in (model, other_model)
        )
        self.assertEqual(actual, expected)

    def list_checkpoints(self, name):
        return {
            path.name: path.stat().st_mtime_ns for path in self.directory.glob(f"{name}.trials/*-?")
        }

    @skip_if_sanitized
    def test_halving_drops_poor_trials_and_default_trial_matches_train(self):
        model = self.run_json_command(SEARCH + " -o best.lw")
        default, *trials = model["trials"]
        self.assertEqual((default["settings"], default["folds"]), ("--method auto", 4))
        self.assertEqual([trial["folds"] for trial in trials], [4, 4, 4, 2, 2, 1, 1, 1, 1])
        self.assertEqual(len(self.list_checkpoints("best.lw")), 24)
        self.assertEqual({trial["folds"] for trial in trials if "1e-7" in trial["settings"]}, {1})
        self.assertLess(trials[0]["error"], trials[-1]["error"] / 3)
        self.run_command("train match train.csv --id id --target shim -o same.lw")
        self.assert_same_predictions("best.lw", "same.lw", "test.csv")
        self.assertEqual(model["folds"], 1)
        self.assertAlmostEqual(model["validation"]["examples"], 160 / 5, delta=2)
        self.assertIn(trials[0]["settings"], self.run_command("inspect best.lw").stdout)

    def test_best_trial_matches_train(self):
        """The series repeats after 60 steps, which exceeds the default window of 50."""
        rng = random.Random(1)
        period = [rng.gauss(0, 1) for _ in range(60)]
        self.write_file(
            "train.csv", [["y"], *([value + rng.gauss(0, 0.01)] for value in period * 6)]
        )
        command_line = "forecast train.csv --target y --method arx --window"
        model = self.run_json_command(f"tune {command_line} 4,60 -o best.lw")
        self.assertEqual(model["trials"][0]["settings"], "--window 60")
        self.assertEqual((model["method"], model["columns"]["window"]), ("arx", 60))
        self.run_command(f"train {command_line} 60 -o same.lw")
        self.assert_same_predictions("best.lw", "same.lw", "train.csv")

    @skip_if_sanitized
    def test_default_trial_is_evaluated_in_each_job(self):
        for job, size, options in [
            ("classify", 150, "--target state --method dtw --steps 2,3"),
            ("measure", 50, "--target mass --method quant --trees 2,3"),
        ]:
            with self.subTest(job):
                self.run_command(f"simulate {job} -o . --size {size}")
                model = self.run_json_command(f"tune {job} train.csv --id id {options} -o {job}.lw")
                self.assertEqual(model["trials"][0]["settings"], "--method auto")
                self.assertEqual(model["folds"], 1)

    def test_merges_trials_that_differ_only_in_unused_options(self):
        command_line = "tune match train.csv --id id --target shim -o m.lw --trees 5,10 --method"
        self.assertCountEqual(
            [
                trial["settings"]
                for trial in self.run_json_command(f"{command_line} ridge,trees")["trials"]
            ],
            ["--method auto", "--method ridge"]
            + [f"--trees {count} --method trees" for count in (5, 10)],
        )
        self.assert_command_fails(
            f"{command_line} ridge,gp", error_pattern="--trees does not apply .* match", exit_code=2
        )

    def test_search_excludes_test_fold(self):
        """The targets are noise, so the best trial has an optimistic search error."""
        curves = [
            (name, state, other[2])
            for (name, state, _), other in zip(
                generate_screws(200, 1, ("OK", "loose")), generate_screws(200, 2, ("OK",))
            )
        ]
        arguments = self.build_train_arguments(
            curves, "--method", "lda,limits,quant,dtw", "--steps", "4,6,9,12,20"
        )
        model = self.run_json_command("tune", *arguments[1:])
        self.assertEqual(model["validation"]["examples"], 40)
        self.assertEqual((model["folds"], len(model["trials"])), (1, 17))
        self.assertGreater(model["validation"]["error"], 0.3)

    def test_resumes_from_checkpoints_after_kill(self):
        uninterrupted = self.run_json_command(SEARCH + " -o whole.lw")
        with subprocess.Popen(
            [PROGRAM, *SEARCH.split(), "-o", "resumed.lw"],
            cwd=self.directory,
            stdout=subprocess.DEVNULL,
        ) as process:
            wait_until(lambda: len(self.list_checkpoints("resumed.lw")) >= 3)
            process.kill()
        before = self.list_checkpoints("resumed.lw")
        resumed = self.run_command(SEARCH + " -o resumed.lw --threads 1 --json")
        self.assertEqual(json.loads(resumed.stdout)["trials"], uninterrupted["trials"])
        self.assertIn(CHECKPOINT_NOTE, resumed.stderr)
        self.assertLessEqual(before.items(), self.list_checkpoints("resumed.lw").items())
        self.run_command("simulate match -o . --size 200 --seed 2")
        self.assertNotIn(CHECKPOINT_NOTE, self.run_command(SEARCH + " -o resumed.lw").stderr)

    def test_two_mpi_ranks_match_one_process(self):
        single_process = self.run_json_command(SEARCH + " -o one.lw")
        launcher = "mpirun --allow-run-as-root --oversubscribe -n 2".split()
        launcher += "--mca btl self,vader --mca oob_tcp_if_include lo".split()
        environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}  # Open MPI's own

        def run_on_ranks(extra_options):
            return subprocess.run(
                [*launcher, PROGRAM, *SEARCH.split(), *extra_options.split()],
                cwd=self.directory,
                env=environment,
                capture_output=True,
                text=True,
            )

        result = run_on_ranks("-o two.lw --json")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(json.loads(result.stdout)["trials"], single_process["trials"])
        self.assertNotIn(CHECKPOINT_NOTE, result.stderr)
        self.assertEqual(
            self.run_csv_command("predict two.lw test.csv"),
            self.run_csv_command("predict one.lw test.csv"),
        )
        self.assertNotEqual(run_on_ranks("-o missing/two.lw").returncode, 0)
        self.assertNotIn("mpi", subprocess.check_output(["ldd", PROGRAM], text=True))

    def test_random_search_and_invalid_search_options(self):
        self.run_command("simulate forecast -o . --size 300")
        command_line = (
            "tune forecast train.csv --id id --time step --target roundness -o m.lw --epochs 1 "
            "--units 4"
        )
        model = self.run_json_command(
            command_line + " --encoder-layers 1,2,3 --decoder-layers 1,2 --window 4,8 --trials 5"
        )
        self.assertEqual(len({trial["settings"] for trial in model["trials"]}), 6)
        self.assertIn("--method auto", [trial["settings"] for trial in model["trials"]])
        for extra_options, error_pattern in [
            ("", "several values"),
            ("--horizon 1,2", "one value"),
            ("--window 4,x", "not 'x'"),
            ("--method gru,grew", "no method 'grew'"),
        ]:
            self.assert_command_fails(
                f"{command_line} {extra_options}", error_pattern=error_pattern, exit_code=2
            )


if __name__ == "__main__":
    unittest.main()

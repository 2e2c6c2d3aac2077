"""Invalid data, corrupt models, usage errors and write failures."""

import os
import pty
import resource
import signal
import subprocess
import unittest

from commands import PROGRAM, SMALL_LSTM, CommandTestCase, build_long_table, generate_screws


class InvalidData(CommandTestCase):
    def test_ignores_channel_constant_in_training(self):
        constant_curves = [
            (name, state, [[row[0], 0.1] for row in rows])
            for name, state, rows in generate_screws(60, 1)
        ]
        for method in (["--method", "lda"], ["--method", "dtw"], SMALL_LSTM + ["--epochs", "60"]):
            self.assertIn(
                "'angle' is always 0.1",
                self.run_command(*self.build_train_arguments(constant_curves, *method)).stderr,
            )
            self.assert_predictions_match_labels(
                generate_screws(9, 2), self.predict_screws(generate_screws(9, 2))
            )

    def test_flags_stuck_channel_and_outlier(self):
        self.run_command(*self.build_train_arguments(generate_screws(30, 1)))
        curves = generate_screws(3, 2)
        for row in curves[0][2]:
            row[1] = 9
        curves[1][2][4][0] = 1e25
        predictions = self.predict_screws(curves)
        self.assertEqual([row["verdict"] for row in predictions], ["unsure", "unsure", "fail"])
        self.assertIn("'angle' stays at 9", predictions[0]["note"])

    def test_interpolates_and_counts_short_gaps(self):
        curves = generate_screws(30, 1)
        for i, gap in enumerate(["", "NaN", "null", "#N/A", "n/a"]):
            curves[i][2][i][0] = gap
        self.assertIn(
            "interpolated 5 missing samples",
            self.run_command(*self.build_train_arguments(curves)).stderr,
        )
        predictions = self.predict_screws(curves)
        self.assert_predictions_match_labels(curves, predictions)
        self.assertEqual(
            [row["note"] for row in predictions[4:6]], ["interpolated 1 missing sample", ""]
        )

    def test_reports_invalid_curves_and_predicts_the_rest(self):
        self.run_command(*self.build_train_arguments(generate_screws(30, 1)))
        curves = generate_screws(4, 2)
        for row in curves[0][2][10:20]:
            row[0] = ""
        curves[2][2][0][1] = "ERR"
        predictions = self.predict_screws(curves, exit_code=1)
        self.assertEqual([row["prediction"] for row in predictions], ["", "loose", "", "OK"])
        self.assertIn("10 in a row from sample 11", predictions[0]["note"])
        line = 2 + len(curves[0][2]) + len(curves[1][2])
        self.assertEqual(
            predictions[2]["note"], f"new.csv, line {line}, column 'angle': 'ERR' is not a number"
        )
        self.assertEqual(self.run_json_command("evaluate", "model.lw", "new.csv")["unjudged"], 2)

    def test_training_excludes_long_gap_and_rejects_non_numeric_cell(self):
        curves = generate_screws(30, 1)
        for row in curves[1][2]:
            row[1] = "nan"
        self.assertIn(
            "excluded the example 's1-1'",
            self.run_command(*self.build_train_arguments(curves)).stderr,
        )
        curves[0][2][3][0] = "1.2.3"
        self.assert_command_fails(
            *self.build_train_arguments(curves),
            error_pattern="train.csv, line 5, column 'torque': '1.2.3'",
        )

    def test_sentinel_value_does_not_affect_scaling(self):
        curves = generate_screws(30, 1)
        curves[4][2][3][0] = -9999
        self.assertIn(
            "'s1-4': 'torque' reaches -9999",
            self.run_command(*self.build_train_arguments(curves)).stderr,
        )
        self.assert_predictions_match_labels(
            generate_screws(9, 2), self.predict_screws(generate_screws(9, 2))
        )

    def test_rejects_single_class(self):
        self.assert_command_fails(
            *self.build_train_arguments(generate_screws(9, 1, ["OK"])),
            error_pattern="only one class, 'OK'",
        )
        self.assertFalse((self.directory / "model.lw").exists())

    def test_trains_class_with_one_example(self):
        curves = generate_screws(20, 1, ["OK", "loose"]) + generate_screws(1, 2, ["tight"])
        for method in (SMALL_LSTM + ["--epochs", "2"], ["--method", "lda"], ["--method", "dtw"]):
            self.assertIn(
                "'tight' has one",
                self.run_command(*self.build_train_arguments(curves, *method)).stderr,
            )
        self.assert_predictions_match_labels(curves[-1:], self.predict_screws(curves[-1:]))

    def test_skips_validation_with_two_examples(self):
        result = self.run_command(
            *self.build_train_arguments(generate_screws(2, 1), "--method", "auto")
        )
        self.assertIn("not validated", result.stdout)

    def test_rejects_label_change_within_curve(self):
        arguments = self.build_train_arguments(generate_screws(9, 1))
        rows = build_long_table(generate_screws(9, 1))
        rows[3][1] = "loose"
        self.write_file("train.csv", rows)
        self.assert_command_fails(
            *arguments, error_pattern="line 4, column 'state'.* 'OK' to 'loose' .* 's1-0'"
        )

    def test_columns_are_found_by_name(self):
        self.run_command(*self.build_train_arguments(generate_screws(30, 1)))
        expected = self.predict_screws(generate_screws(6, 2))
        rows = build_long_table(generate_screws(6, 2))
        rows[0] = ["ID", "state", " Torque", "ANGLE"]
        self.assertEqual(
            self.run_predict(self.write_file("a.csv", [row[::-1] for row in rows])), expected
        )
        self.write_file("b.csv", [row[:3] for row in rows])
        self.assert_command_fails(
            "predict", "model.lw", "b.csv", error_pattern="b.csv has no column 'angle'"
        )
        self.write_file("c.csv", [row[1:] for row in rows])
        self.assert_command_fails(
            "predict", "model.lw", "c.csv", error_pattern="c.csv has no column 'id'"
        )

    def test_control_characters_do_not_reach_the_terminal(self):
        curves = [(name, "\x1b[2J" + state, rows) for name, state, rows in generate_screws(15, 1)]
        self.assertNotIn("\x1b", self.run_command(*self.build_train_arguments(curves)).stdout)
        self.assertNotIn(
            "\x1b", self.run_command(*self.build_train_arguments(curves[:1]), exit_code=1).stderr
        )


class FileAndUsageErrors(CommandTestCase):
    def setUp(self):
        super().setUp()
        self.arguments = self.build_train_arguments(generate_screws(30, 1))
        self.run_command(*self.arguments)
        self.model = (self.directory / "model.lw").read_bytes()

    def assert_files_unchanged(self):
        self.assertEqual((self.directory / "model.lw").read_bytes(), self.model)
        self.assertEqual(
            sorted(os.listdir(self.directory)), ["model.html", "model.lw", "train.csv"]
        )

    def test_rejects_truncated_or_corrupt_model(self):
        size = len(self.model)
        corrupt_models = [self.model[:n] for n in (0, 7, 60, 200, size // 2, size - 1)]
        corrupt_models.append(self.model + b"\0")
        for offset in (0, 1, 7, 20, 60, 100, size // 3, size // 2, size - 1):
            corrupt_models.append(
                self.model[:offset] + bytes([self.model[offset] ^ 64]) + self.model[offset + 1 :]
            )
        for content in corrupt_models:
            self.assert_command_fails(
                "predict",
                self.write_file("bad.lw", content),
                "train.csv",
                error_pattern="cannot use bad.lw as a model",
            )

    def test_a_full_disk_keeps_the_old_model(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

        self.assert_command_fails(
            *self.arguments, preexec_fn=limit_file_size, error_pattern="cannot write model.lw"
        )
        self.assert_files_unchanged()

    def test_a_full_standard_output_is_a_failure(self):
        with open("/dev/full", "w") as full:
            self.assert_command_fails(
                "predict", "model.lw", "train.csv", stdout=full, error_pattern="No space left"
            )

    def test_rejects_unwritable_output_and_overwriting_input(self):
        self.assert_command_fails(
            *self.arguments, "-o", "none/m.lw", error_pattern="cannot write none/m.lw"
        )
        self.assert_command_fails(
            *self.arguments, "-o", "./train.csv", error_pattern="would overwrite", exit_code=2
        )
        self.assert_files_unchanged()

    def test_sigint_exits_cleanly_during_progress_bar(self):
        terminal, child_terminal = pty.openpty()
        arguments = [
            PROGRAM,
            *self.arguments,
            *SMALL_LSTM,
            "--epochs",
            "1000000",
            "--validation",
            "0",
        ]
        with subprocess.Popen(arguments, cwd=self.directory, stderr=child_terminal) as child:
            os.close(child_terminal)
            output = b""
            while b" left" not in output:
                output += os.read(terminal, 1000)
            child.send_signal(signal.SIGINT)
        os.close(terminal)
        self.assertEqual(child.returncode, 130)
        self.assert_files_unchanged()

    def test_usage_errors_exit_with_2(self):
        for extra_arguments, message in [
            (["--epochs", "0"], "--epochs takes"),
            (["--method", "x"], "dtw"),
            (["--nonsense"], "unknown option"),
            (["--ok", "fine"], "loose"),
            (["--prepare", "x"], "aligned"),
            (["--inputs", "state"], "cannot be an input"),
        ]:
            self.assert_command_fails(
                *self.arguments, *extra_arguments, error_pattern=message, exit_code=2
            )
        self.assert_command_fails(
            "train", "juggle", "train.csv", "-o", "m", error_pattern="no job 'juggle'", exit_code=2
        )
        self.assert_command_fails("juggle", error_pattern="unknown command", exit_code=2)

    def test_every_command_has_help_with_an_example(self):
        for name in ("demo", "simulate", "inspect", "train", "predict", "evaluate"):
            self.assertRegex(
                self.run_command(name, "--help").stdout, f"Examples?:\n  linewise {name} "
            )


if __name__ == "__main__":
    unittest.main()

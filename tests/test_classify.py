"""The classify job, through the command line."""

import collections
import csv
import json
import random
import unittest

from commands import (
    SMALL_LSTM,
    CommandTestCase,
    build_long_table,
    generate_screw_curve,
    generate_screws,
)

METHODS = [SMALL_LSTM + ["--epochs", "40"], ["--method", "dtw"], ["--method", "lda"]]


class ClassifyTest(CommandTestCase):
    def test_each_method_classifies_long_and_short_curves_by_their_end(self):
        rng = random.Random(5)
        atypical_curves = [
            (f"{state}{step_count}", state, generate_screw_curve(rng, state, step_count))
            for state in ("OK", "tight", "loose")
            for step_count in (27, 70, 400)
        ]
        for method in METHODS:
            with self.subTest(method[1]):
                self.run_command(
                    *self.build_train_arguments(
                        generate_screws(90, 1), *method, "--unusual", 0, "--max-escape", 0.1
                    )
                )
                self.assert_predictions_match_labels(
                    generate_screws(30, 2), self.predict_screws(generate_screws(30, 2))
                )
                predictions = self.predict_screws(atypical_curves)
                self.assert_predictions_match_labels(atypical_curves, predictions)
                self.assertEqual(
                    [row["verdict"] for row in predictions[:3]], ["pass", "unsure", "unsure"]
                )
                self.assertIn("shorter than any", predictions[0]["note"])
                self.assertIn("longer than any", predictions[1]["note"])

    def test_each_preprocessing_mode_trains(self):
        sizes = {}
        for mode in ("aligned", "short-last", "short-zeros", "full-last", "full-zeros"):
            options = ["--method", "dtw", "--band", "1", "--steps", "30", "--prepare", mode]
            report = self.run_json_command(
                *self.build_train_arguments(generate_screws(45, 1), *options, "--unusual", 0)
            )
            self.assertLess(report["validation"]["error"], 0.2)
            sizes[mode] = report["size"]
        self.assertGreater(sizes["full-last"], 1.9 * sizes["short-last"])

    def test_selects_named_method_with_lowest_validation_error(self):
        options = "--method lstm,dtw,lda --units 4 --epochs 1".split()
        report = self.run_json_command(
            *self.build_train_arguments(generate_screws(60, 1), *options)
        )
        errors = {row["method"]: row["error"] for row in report["candidates"]}
        self.assertGreater(errors["lstm"], min(errors.values()))
        self.assertEqual(errors[report["method"]], min(errors.values()))

    def test_group_is_never_split_between_training_and_validation(self):
        """A workpiece has similar curves and a random label, so only leakage scores well."""
        rng = random.Random(3)
        rows = [["id", "piece", "state", "x"]]
        for piece in range(40):
            shape, state = [rng.gauss(0, 1) for _ in range(12)], rng.choice("AB")
            rows += [
                [f"{piece}-{repetition}", piece, state, x + rng.gauss(0, 0.01)]
                for repetition in range(5)
                for x in shape
            ]
        self.write_file("d.csv", rows)
        arguments = (
            "train classify d.csv --id id --target state --inputs x --method dtw -o m.lw".split()
        )
        self.assertLess(
            self.run_json_command(*arguments, "--group", "none")["validation"]["error"], 0.02
        )
        self.assertGreater(
            self.run_json_command(*arguments, "--group", "piece")["validation"]["error"], 0.25
        )

    def test_early_stopping_restores_best_epoch(self):
        rng = random.Random(1)
        random_label_curves = [
            (name, rng.choice(["OK", "loose"]), rows) for name, _, rows in generate_screws(60, 1)
        ]
        options = [*SMALL_LSTM, "--epochs", "300", "--patience", "25", "--dropout", "0"]
        details = self.run_json_command(*self.build_train_arguments(random_label_curves, *options))[
            "details"
        ]
        losses = [stopping_loss for _, stopping_loss in details["losses"]]
        self.assertEqual(details["best_epoch"], 1 + losses.index(min(losses)))
        self.assertEqual(details["epochs"], details["best_epoch"] + 25)
        self.assertEqual((details["learned_from"], details["stopped_by"]), (36, 12))
        # The last epoch overfits the noise, and the restored one does not.
        self.assertGreater(losses[-1], 1.2 * min(losses))
        probabilities = [float(row["p_OK"]) for row in self.predict_screws(random_label_curves)]
        self.assertLess(max(abs(probability - 0.5) for probability in probabilities), 0.35)

    def test_zero_validation_trains_all_epochs_on_all_examples(self):
        options = ["--units", "4", "--epochs", "3", "--validation", "0"]
        report = self.run_json_command(
            *self.build_train_arguments(generate_screws(20, 1), *options)
        )
        self.assertEqual((report["details"]["epochs"], report["details"]["learned_from"]), (3, 20))
        self.assertNotIn("validation", report)

    def test_model_depends_on_seed_but_not_on_thread_count(self):
        def train_model_bytes(*options):
            self.run_command(*self.build_train_arguments(generate_screws(70, 1), *options))
            return (self.directory / "model.lw").read_bytes()

        for method in (SMALL_LSTM + ["--epochs", "2", "--batch", "40"], ["--method", "lda"]):
            self.assertEqual(
                train_model_bytes(*method, "--threads", 1),
                train_model_bytes(*method, "--threads", 3),
            )
        file_suffixes = {
            train_model_bytes(*SMALL_LSTM, "--epochs", 1, "--seed", seed)[-500:] for seed in (1, 2)
        }
        self.assertEqual(len(file_suffixes), 2)

    def test_prediction_is_independent_of_batch_and_thread_count(self):
        """With 160 units the recurrent matrix is paired, so one curve uses another kernel."""
        curves = generate_screws(19, 2)
        for method in (["--method", "lstm", "--units", "160", "--epochs", "1"], *METHODS[1:]):
            self.run_command(*self.build_train_arguments(generate_screws(15, 1), *method))
            batch_predictions = self.predict_screws(curves, "--threads", 1)
            self.assertEqual(
                self.predict_screws(curves[::-1], "--threads", 3)[::-1], batch_predictions
            )
            self.assertEqual(self.predict_screws(curves[7:8]), batch_predictions[7:8])

    def test_metrics_match_predictions(self):
        self.run_command(*self.build_train_arguments(generate_screws(60, 1)))
        curves = generate_screws(30, 2)
        for i, state in ((0, "loose"), (3, "loose"), (1, "OK"), (2, "bent")):
            curves[i] = (curves[i][0], state, curves[i][2])
        report = self.run_json_command(
            "evaluate", "model.lw", self.write_file("t.csv", build_long_table(curves))
        )
        self.assertAlmostEqual(report["error"], 4 / 30)
        # Wilson's interval for 4 of 30, as statsmodels gives it
        self.assertEqual([round(x, 4) for x in report["error_range"]], [0.0531, 0.2968])
        classes = {row["name"]: row for row in report["classes"]}
        self.assertEqual(list(classes), ["OK", "loose", "tight", "bent"])
        self.assertEqual(classes["loose"]["predicted"], [2, 9, 0])
        self.assertAlmostEqual(classes["loose"]["passed_as_ok"], 2 / 11)
        self.assertAlmostEqual(classes["OK"]["accuracy"], 8 / 9)
        self.assertEqual(classes["bent"]["accuracy"], 0)

    def test_preserves_ids_and_labels(self):
        names = {"OK": "合格", "loose": 'a,"b"', "tight": "=007"}
        curves = [
            (f"00{i}", names[state], rows)
            for i, (_, state, rows) in enumerate(generate_screws(30, 1))
        ]
        self.run_command(*self.build_train_arguments(curves))
        self.assert_predictions_match_labels(curves, self.predict_screws(curves))
        lines = self.run_command("predict", "model.lw", "new.csv", "--json").stdout.splitlines()
        self.assert_predictions_match_labels(curves, [json.loads(line) for line in lines])

    def test_excludes_counter_time_and_target_leakage_columns(self):
        rows = [["id", "state", "sample", "Time [s]", "code", "operator", "torque"]]
        for name, state, curve in generate_screws(30, 1):
            rows += [
                [name, state, i, i / 100, len(state) + (state == "tight"), "A", row[0]]
                for i, row in enumerate(curve)
            ]
        rows[1][1], rows[2][4] = "ok", ""  # these two errors must not hide the leakage
        self.write_file("d.csv", rows)
        result = self.run_command(
            "train classify d.csv --id id --target state --method lda -o model.lw"
        )
        for reason in ("'sample', which counts", "which is a time axis", "'code', which restates"):
            self.assertIn(reason, result.stderr)
        inputs = self.run_json_command("inspect", "model.lw")["columns"]["inputs"]
        self.assertEqual([column["name"] for column in inputs], ["torque"])


class ClassifySimulationTest(CommandTestCase):
    def count_rows_per_curve(self, path):
        with open(self.directory / path) as file:
            return collections.Counter((row[0], row[1]) for row in list(csv.reader(file))[1:])

    def test_class_counts_and_lengths_match_study(self):
        self.run_command("simulate", "classify", "-o", "a/b")
        train, test = self.count_rows_per_curve("a/b/train.csv"), self.count_rows_per_curve(
            "a/b/test.csv"
        )
        self.assertFalse(train.keys() & test.keys())
        counts = collections.Counter(state for _, state in train + test)
        self.assertEqual(counts, {"OK": 370, "floating": 382, "not driven in": 194, "crooked": 243})
        self.assertEqual(max((train + test).values()), 4658)

    def test_demo_is_deterministic(self):
        arguments = ["demo", "classify", "--size", "40", "--method", "lda"]
        first_output = self.run_command(*arguments).stdout
        self.assertRegex(first_output, r"(?s)simulated.*validation on 31 .*Evaluated lda on 9 ")
        self.assertEqual(self.run_command(*arguments).stdout, first_output)


if __name__ == "__main__":
    unittest.main()

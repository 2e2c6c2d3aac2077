"""Calibration, verdicts, novelty detection, label noise and explanations."""

import math
import random
import statistics
import unittest

from commands import CommandTestCase, build_long_table, generate_screws

TRAIN = "train classify train.csv --id id -o model.lw"
NOVELTY_NOTE = "the novelty score is"


def generate_overlapping_classes(curve_count, seed):
    """Returns curves whose classes overlap in level, and each one's true probability of OK."""
    rng, curves, true_probabilities = random.Random(seed), [], []
    for index in range(curve_count):
        is_nonconforming = rng.random() < 0.3
        level = rng.gauss(2.5 * is_nonconforming, 1)
        rows = [[level + rng.gauss(0, 0.05), rng.gauss(0, 1)] for _ in range(8)]
        curves.append((f"c{index}", "NOK" if is_nonconforming else "OK", rows))
        true_probabilities.append(1 / (1 + 3 / 7 * math.exp(2.5 * level - 2.5**2 / 2)))
    return curves, true_probabilities


class UncertaintyTest(CommandTestCase):
    def train_model(self, curves, options="--target state"):
        self.write_file("train.csv", build_long_table(curves))
        return self.run_json_command(f"{TRAIN} {options}")

    def test_curve_methods_distinguish_level_and_length(self):
        rng = random.Random(1)

        def generate_curves(curve_count):
            kinds = [("plain", 0, 20), ("high", 3, 20), ("long", 0, 30)] * curve_count
            return [
                (
                    f"c{i}",
                    name,
                    [[level + rng.gauss(0, 0.3), rng.gauss(0, 1)] for _ in range(steps)],
                )
                for i, (name, level, steps) in enumerate(kinds)
            ]

        test_curves = generate_curves(5)
        for method in "auto minirocket rocket quant limits".split():
            with self.subTest(method):
                self.train_model(generate_curves(15), f"--target state --method {method}")
                self.assert_predictions_match_labels(test_curves, self.predict_screws(test_curves))

    def test_validation_error_is_high_for_random_labels(self):
        rng = random.Random(2)
        curves = [
            (name, rng.choice("ab"), rows) for name, _, rows in generate_screws(120, 1, ["OK"])
        ]
        model = self.train_model(
            curves + [(f"copy{i}", *curve[1:]) for i, curve in enumerate(curves)]
        )
        self.assertGreater(min(row["error"] for row in model["candidates"]), 0.33)

    def test_probabilities_are_calibrated_and_escape_rate_is_bounded(self):
        model = self.train_model(
            generate_overlapping_classes(900, 1)[0],
            "--target state --max-escape 0.05 --method quant,dtw",
        )
        self.assertLess(model["validation"]["verdicts"]["escapes"]["share"], 0.08)
        curves, true_probabilities = generate_overlapping_classes(1500, 2)
        predictions = self.predict_screws(curves)
        self.assertLess(
            statistics.mean(
                abs(float(row["p_OK"]) - probability)
                for row, probability in zip(predictions, true_probabilities)
            ),
            0.06,
        )
        nonconforming_verdicts = [
            row["verdict"] for row, curve in zip(predictions, curves) if curve[1] == "NOK"
        ]
        escapes = self.run_json_command("evaluate model.lw new.csv")["verdicts"]["escapes"]
        self.assertEqual(
            (escapes["count"], escapes["of"]),
            (nonconforming_verdicts.count("pass"), len(nonconforming_verdicts)),
        )
        self.assertTrue(0.01 < escapes["share"] < 0.09)
        self.assertGreater(nonconforming_verdicts.count("unsure"), 0)

    def test_reports_too_few_nonconforming_parts(self):
        self.train_model(generate_screws(30, 1))
        self.assertIn(
            "Too few nonconforming parts to demonstrate an escape rate of 1%",
            self.run_command("inspect model.lw").stdout,
        )

    def test_out_of_distribution_curve_never_passes_and_confident_fail_remains(self):
        for method in ("auto", "lda", "lstm --units 12 --learning-rate 0.02 --epochs 25"):
            self.train_model(generate_screws(150, 1), f"--target state --method {method}")
            curves = generate_screws(300, 2, ("OK", "tight", "loose"))
            for _, _, rows in curves[:2]:
                for row in rows[3:9]:
                    row[0] += 1  # within the range of training, but never at these steps
            predictions = self.predict_screws(curves)
            self.assertEqual(
                [row["verdict"] for row in predictions[:2]], ["unsure", "fail"], method
            )
            self.assertIn(NOVELTY_NOTE, predictions[0]["note"])
            self.assertLess(sum(NOVELTY_NOTE in row["note"] for row in predictions[2:]), 6)

    def test_one_class_training_rejects_nonconforming_parts(self):
        self.train_model(generate_screws(300, 1, ["OK"]), "--unusual 0.02")
        self.write_file("test.csv", build_long_table(generate_screws(600, 2)))
        verdicts = self.run_json_command("evaluate model.lw test.csv --target state")["verdicts"]
        self.assertEqual((verdicts["escapes"]["count"], verdicts["escapes"]["of"]), (0, 400))
        self.assertLess(verdicts["false_rejects"]["share"], 0.05)

    def test_category_without_indicator_feature_is_unsure(self):
        """The 5 rare suppliers come first, so removing them renumbers the 40 frequent ones."""
        rng = random.Random(1)
        suppliers = [*range(5)] * 2 + [*range(5, 45)] * 10
        rows = [[f"s{index}", rng.random(), index] for index in suppliers]
        rows = [[name, gap, gap + index % 2 + rng.gauss(0, 0.01)] for name, gap, index in rows]
        self.write_file("train.csv", [["supplier", "gap", "shim"], *rows])
        options = "--categories supplier --method ridge --unusual 0 -o model.lw"
        result = self.run_command(f"train match train.csv --target shim {options}")
        self.assertIn("'supplier' has 45 categories", result.stderr)
        new_rows = [[name, 0.5] for name in ("s1", "s5", "s44")]
        rare, *frequent = self.run_predict(
            self.write_file("new.csv", [["supplier", "gap"], *new_rows])
        )
        self.assertEqual(rare["verdict"], "unsure")
        self.assertIn("'supplier' has a category", rare["note"])
        for row, expected in zip(frequent, (1.5, 0.5)):
            self.assertNotEqual(row["verdict"], "unsure")
            self.assertAlmostEqual(float(row["prediction"]), expected, delta=0.1)

    def test_audit_ranks_incorrect_labels_first(self):
        curves = generate_screws(90, 1)
        for i in (3, 40):
            curves[i] = (curves[i][0], "tight", curves[i][2])
        self.write_file("d.csv", build_long_table(curves))
        rows = self.run_csv_command("audit d.csv --id id --target state")
        self.assertEqual(
            {(row["id"], row["prediction"]) for row in rows[:2]},
            {("s1-3", "OK"), ("s1-40", "loose")},
        )

    def test_explanation_names_deviating_segment(self):
        self.train_model(generate_screws(90, 1))
        for prediction, curve in zip(
            self.predict_screws(generate_screws(6, 2), "--explain"), generate_screws(6, 2)
        ):
            self.assertEqual(
                (prediction["channel"], prediction["to_sample"]), ("torque", str(len(curve[2])))
            )


if __name__ == "__main__":
    unittest.main()

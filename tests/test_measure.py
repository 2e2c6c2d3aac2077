"""The measure job, through the command line."""

import csv
import math
import random
import statistics
import unittest

from commands import CommandTestCase, skip_if_sanitized

HEADER = ["id", "mass", "left", "right", "shake"]
NETWORKS = "mlp birnn bilstm bigru conv-mlp conv-birnn conv-bilstm conv-bigru".split()


def generate_weighings(masses, repeat_count, seed, step_count=24, offset=0):
    """Returns rows of two synthetic oscillating load cells, and of a vibration sensor."""
    rng = random.Random(seed)
    rows = [HEADER]
    for index, mass in enumerate(masses * repeat_count):
        phase = rng.uniform(0, 6.3)
        for step in range(step_count):
            oscillation = 0.5 * math.sin(0.35 * step + phase)
            cells = [offset + mass / 2 + oscillation + rng.gauss(0, 0.005) for _ in range(2)]
            rows.append([f"p{index}", offset + mass, *cells, oscillation + rng.gauss(0, 0.005)])
    return rows


class MeasureTest(CommandTestCase):
    def train_model(self, rows, *options, exit_code=0):
        self.write_file("train.csv", rows)
        arguments = "train measure train.csv --id id --target mass".split()
        return self.run_command(*arguments, "-o", "model.lw", *options, exit_code=exit_code)

    def compute_max_error(self, rows):
        return self.run_json_command("evaluate", "model.lw", self.write_file("test.csv", rows))[
            "largest"
        ]

    def test_each_method_interpolates_and_extrapolates_test_weights(self):
        for method in ["auto", "plateau", "ridge", *NETWORKS]:
            with self.subTest(method):
                epochs = ["--epochs", 4] if method in NETWORKS else []
                self.train_model(
                    generate_weighings([1, 5, 20, 30, 50], 12, 1), "--method", method, *epochs
                )
                self.assertLess(
                    self.compute_max_error(generate_weighings([12, 41, 55], 3, 2)), 0.03
                )

    @skip_if_sanitized
    def test_default_is_not_significantly_worse_than_best_candidate(self):
        """Ridge is best on four test weights, and extrapolates badly to the fifth."""
        self.run_command("simulate measure --size 900 -o .")
        model = self.run_json_command("train measure train.csv --id id --target mass -o model.lw")
        min_error = min(candidate["error"] for candidate in model["candidates"])
        self.assertLess(model["validation"]["error"], 1.05 * min_error)

    def test_primal_ridge_fits_intercept_on_many_curves(self):
        self.train_model(
            generate_weighings([1, 2, 3, 4, 5], 901, 1, step_count=5), "--method", "minirocket"
        )
        self.assertLess(
            self.run_json_command("inspect", "model.lw")["validation"]["rmse"], 1.2
        )  # predicting the mean gives 1.77

    def test_network_trains_without_baseline_with_custom_sizes(self):
        masses = [random.Random(i).uniform(1, 50) for i in range(80)]
        options = "--method conv-bigru --baseline none --learning-rate 0.01".split()
        sizes = "--filters 3,4,5 --widths 2,7 --pool 3 --points 2 --units 7,9".split()
        self.train_model(generate_weighings(masses, 1, 1, 22), *options, *sizes)
        self.assertLess(self.compute_max_error(generate_weighings([12, 41], 3, 2, 22)), 2)

    def test_folds_are_grouped_by_test_weight(self):
        self.train_model(
            generate_weighings([1, 5, 20, 30, 50], 8, 1), "--method", "mlp,ridge", "--epochs", 1
        )
        references = self.run_json_command("inspect", "model.lw")["validation"]["values"]
        self.assertEqual([row["examples"] for row in references], [8])
        self.assertIn(references[0]["value"], [5, 20, 30])

    def test_large_offset_preserves_precision(self):
        self.train_model(
            generate_weighings([1, 5, 20, 30, 50], 12, 1, offset=1e8), "--method", "ridge"
        )
        prediction = self.run_predict(
            self.write_file("t.csv", generate_weighings([12.5], 1, 2, offset=1e8))
        )[0]
        self.assertAlmostEqual(float(prediction["prediction"]), 1e8 + 12.5, delta=0.02)

    def test_metrics_match_predictions(self):
        self.train_model(
            generate_weighings([1, 5, 20, 30, 50], 12, 1), "--method", "ridge", "--tolerance", 0.2
        )
        predictions = self.run_predict(self.write_file("t.csv", generate_weighings([12], 25, 2)))
        residuals = [float(row["prediction"]) - 12 for row in predictions]
        bias, standard_deviation = statistics.mean(residuals), statistics.stdev(residuals)
        report = self.run_json_command("evaluate", "model.lw", "t.csv")
        is_covered = [float(row["lower"]) <= 12 <= float(row["upper"]) for row in predictions]
        for actual, expected in [
            (report["mae"], statistics.mean(map(abs, residuals))),
            (report["rmse"], math.sqrt(statistics.mean(m * m for m in residuals))),
            (report["largest"], max(map(abs, residuals))),
            (report["coverage"], statistics.mean(is_covered)),
            (report["values"][0]["cg"], 0.2 * 0.2 / (6 * standard_deviation)),
            (report["values"][0]["cgk"], (0.1 * 0.2 - abs(bias)) / (3 * standard_deviation)),
        ]:
            self.assertAlmostEqual(actual / expected, 1, delta=0.01)

    def test_failed_or_saturated_load_cell_is_unsure(self):
        self.train_model(generate_weighings([1, 5, 20, 30, 50], 12, 1), "--method", "ridge")
        rng = random.Random(1)
        for message, fault in [
            ("stays at 0", lambda x: 0),
            ("channels disagree", lambda x: rng.gauss(0, 0.005)),
            ("saturated", lambda x: min(x, 10.2)),
        ]:
            rows = generate_weighings([20], 1, 2)
            for row in rows[1:]:
                row[2] = fault(row[2])
            prediction = self.run_predict(self.write_file("t.csv", rows))[0]
            self.assertEqual((prediction["verdict"], prediction["lower"]), ("unsure", ""))
            self.assertIn(message, prediction["note"])
        for rows in (generate_weighings([90], 1, 2), generate_weighings([20], 1, 2, step_count=20)):
            self.assertEqual(
                self.run_predict(self.write_file("t.csv", rows))[0]["verdict"], "unsure"
            )

    def test_window_too_short_for_pooling_layers(self):
        rows = generate_weighings([1, 5, 20], 8, 1, step_count=3)
        self.assertIn(
            "too few for the pooling layers",
            self.train_model(rows, "--method", "conv-bigru", exit_code=1).stderr,
        )
        self.assertIn("skipped the method conv-bigru", self.train_model(rows, "--thorough").stderr)

    def test_rejects_invalid_targets(self):
        rows = generate_weighings([1, 5, 20], 4, 1)
        rows[30][1] = "heavy"
        self.assertIn("line 31, column 'mass': 'heavy'", self.train_model(rows, exit_code=1).stderr)
        rows[30][1] = 6
        self.assertIn("changes from 5 to 6", self.train_model(rows, exit_code=1).stderr)
        self.assertIn(
            "is always 5", self.train_model(generate_weighings([5], 9, 1), exit_code=1).stderr
        )

    def test_excludes_target_in_other_units(self):
        rows = generate_weighings([random.Random(i).uniform(1, 50) for i in range(20)], 1, 1)
        rows = [HEADER + ["grams"]] + [row + [row[1] * 1000] for row in rows[1:]]
        self.assertIn("'grams', which restates", self.train_model(rows, "--method", "ridge").stderr)

    def test_correlations_match_reference(self):
        rows = generate_weighings([1, 5, 20], 4, 1)
        arguments = ["inspect", self.write_file("d.csv", rows), "--id", "id", "--target", "mass"]
        actual = self.run_json_command(*arguments, "--magnitude", "left,shake")["correlations"]
        curves = [[row for row in rows if row[0] == f"p{n}"] for n in range(12)]
        masses = [curve[0][1] for curve in curves]
        mean_vibrations = [statistics.mean(row[4] for row in curve) for curve in curves]
        sizes = [statistics.mean(math.hypot(row[2], row[4]) for row in curve) for curve in curves]
        self.assertEqual([row["name"] for row in actual], [*HEADER[2:], "magnitude"])
        self.assertAlmostEqual(actual[2]["target"], statistics.correlation(mean_vibrations, masses))
        self.assertAlmostEqual(
            actual[3]["others"][2], statistics.correlation(sizes, mean_vibrations)
        )

    def test_simulated_load_cells_sum_to_mass(self):
        self.run_command("simulate", "measure", "-o", ".", "--size", 52)
        for name, masses in (("train.csv", 5), ("test.csv", 1)):
            with open(self.directory / name) as file:
                rows = [list(map(float, row[1:6])) for row in list(csv.reader(file))[1:]]
            self.assertEqual(len({row[0] for row in rows}), masses)
            self.assertAlmostEqual(
                statistics.mean(sum(row[1:]) - row[0] for row in rows), 0, delta=0.3
            )
        self.assertEqual((len(rows), rows[0][0]), (2 * 128, 40.4784))


if __name__ == "__main__":
    unittest.main()

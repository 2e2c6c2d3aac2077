"""A pass requires a complete input that resembles the conforming parts and is within the limits."""

import collections
import json
import math
import random
import unittest
from pathlib import Path

import exports
from commands import CommandTestCase
from sensor_faults import FAULTS, corrupt_curve, format_cell

VERSION_1 = Path(__file__).with_name("compatibility") / "1"
PEAKS = {"OK": 1.5, "loose": 0.7, "tight": 2.6, "slightly loose": 1.25}


def simulate_curve(rng, state="OK", peak=None, length=None):
    """A simulated fastening, as [torque, angle]: a run-down, then a rise to the state's peak."""
    length = length or rng.randint(70, 80)
    peak = peak or PEAKS[state] * rng.uniform(0.98, 1.02)
    rise = [max(0, index - length + 21) / 20 for index in range(length)]
    torque = [round(0.2 + (peak - 0.2) * x + rng.gauss(0, 0.01), 3) for x in rise]
    return [torque, [round(5 * index + rng.gauss(0, 0.5), 2) for index in range(length)]]


def simulate_parts(rng, count, states=("OK", "OK", "loose", "tight")):
    labels = [states[index % len(states)] for index in range(count)]
    return [(label, simulate_curve(rng, label)) for label in labels]


class VerdictTestCase(CommandTestCase):
    def write_curves(self, name, parts, channels=("torque", "angle")):
        """`parts` is (target, curve) pairs. A target of None writes no target column."""
        header = ["id", *(["y"] if parts[0][0] is not None else []), *channels]
        rows = [
            [f"p{index}", *([] if target is None else [target]), *map(format_cell, samples)]
            for index, (target, curve) in enumerate(parts)
            for samples in zip(*curve)
        ]
        return self.write_file(name, [header, *rows])

    def train_model(self, parts, options="--method lda", job="classify", **keywords):
        self.write_curves("train.csv", parts, **keywords)
        target = "" if parts[0][0] is None else "--target y"
        return self.run_json_command(
            f"train {job} train.csv --id id {target} {options} -o model.lw"
        )

    def predict_curves(self, curves, *options, exit_code=0, **keywords):
        data = self.write_curves("new.csv", [(None, curve) for curve in curves], **keywords)
        return self.run_predict(data, *options, exit_code=exit_code)

    def assert_export_agrees(self, rows, options=""):
        """Asserts that the C export's verdicts for new.csv are those of `rows`."""
        self.run_command(f"export model.lw -o model.c {options}")
        curves = exports.read_examples(
            self.directory / "new.csv", self.run_json_command("inspect model.lw")["columns"]
        )
        self.assertEqual(
            [result["verdict"] for result in exports.run_c_export(self.directory, curves.values())],
            list({row["id"]: row["verdict"] for row in rows}.values()),
        )


def count_verdicts(rows):
    return collections.Counter(row["verdict"] for row in rows)


class Classification(VerdictTestCase):
    def test_sensor_faults_never_pass_and_conforming_parts_do(self):
        rng = random.Random(1)
        good = [simulate_curve(rng) for _ in range(200)]
        faults = [fault for fault in FAULTS for _ in range(15)]
        corrupted = [corrupt_curve(curve, fault, rng) for curve, fault in zip(good, faults)]
        one_class = [(None, simulate_curve(rng)) for _ in range(150)]
        parts = simulate_parts(rng, 240)
        for name, training in {"auto": parts, "lda": parts, "one-class": one_class}.items():
            with self.subTest(name):
                self.train_model(training, "--method lda" if name == "lda" else "")
                rows = self.predict_curves(corrupted + good, exit_code=1)
                self.assertEqual(
                    [f for f, row in zip(faults, rows) if row["verdict"] == "pass"], []
                )
                self.assertGreater(count_verdicts(rows[len(faults) :])["pass"], 0.95 * len(good))
                if name == "lda":
                    self.assert_export_agrees(rows)

    def test_class_excluded_from_training_never_passes(self):
        rng = random.Random(2)
        for excluded_state in ("loose", "tight", "slightly loose"):
            states = (
                "OK",
                "OK",
                *(state for state in PEAKS if state not in ("OK", excluded_state)),
            )
            self.train_model(simulate_parts(rng, 200, states), "--method quant")
            rows = self.predict_curves([simulate_curve(rng, excluded_state) for _ in range(20)])
            self.assertEqual(count_verdicts(rows)["pass"], 0, excluded_state)

    def test_note_reports_value_and_acceptance_range(self):
        rng = random.Random(3)
        parts = simulate_parts(rng, 90)
        self.train_model(parts)
        peaks = [max(curve[0]) for label, curve in parts if label == "OK"]
        curve = simulate_curve(rng, "slightly loose")
        (row,) = self.predict_curves([curve])
        self.assertEqual((row["prediction"], row["verdict"]), ("OK", "unsure"))
        self.assertIn(
            f"peak torque {max(curve[0]):.3f} is below {min(peaks):.3f} to {max(peaks):.3f}",
            row["note"],
        )

    def test_one_mislabelled_part_does_not_widen_the_limits(self):
        rng = random.Random(4)
        self.train_model(simulate_parts(rng, 400) + [("OK", simulate_curve(rng, peak=1.15))])
        rows = self.predict_curves([simulate_curve(rng, "slightly loose") for _ in range(10)])
        self.assertEqual([row["note"][:11] for row in rows], ["peak torque"] * 10)

    def test_false_reject_rate_is_low_with_few_curves_and_many_channels(self):
        rng = random.Random(5)
        for part_count, channel_count in ((24, 2), (24, 30), (400, 30)):

            def simulate_noise(level):
                return [[rng.gauss(level, 1) for _ in range(12)] for _ in range(channel_count)]

            channels = [f"c{index}" for index in range(channel_count)]
            parts = [("OK", simulate_noise(0)), ("NOK", simulate_noise(4))]
            parts += [(label, simulate_noise(4 * (label != "OK"))) for label, _ in parts * 199]
            self.train_model(parts[:part_count], channels=channels)
            rows = self.predict_curves([simulate_noise(0) for _ in range(300)], channels=channels)
            self.assertGreater(count_verdicts(rows)["pass"], 285, (part_count, channel_count))

    def test_rare_mode_extends_a_limit_by_at_most_half_of_its_range(self):
        rng = random.Random(9)
        peaks = [1.5 + 0.02 * index if index < 12 else 1.5 for index in range(120)]
        parts = [("OK", simulate_curve(rng, peak=peak)) for peak in peaks]
        model = self.train_model(parts + simulate_parts(rng, 30, ("loose",)))
        _, minimum, maximum, upper = model["columns"]["inputs"][0]["limits"]["peak"]
        self.assertAlmostEqual(upper, maximum + (maximum - minimum) / 2)

    def test_truncated_curve_never_passes(self):
        rng = random.Random(6)
        self.train_model(simulate_parts(rng, 60), "--method lda --unusual 0")
        torque, angle = simulate_curve(rng, length=80)
        rows = self.predict_curves([[torque, angle], [[1.4] + torque, [0] + angle]])
        self.assertEqual([row["verdict"] for row in rows], ["pass", "unsure"])
        self.assertIn("81 samples, expected at most 80", rows[1]["note"])

    def test_gap_longer_than_training_maximum_never_passes(self):
        rng = random.Random(7)
        parts = simulate_parts(rng, 60)
        parts[0][1][0][10:12] = [math.nan] * 2
        self.train_model(parts)
        curves = [simulate_curve(rng, length=75) for _ in range(4)]
        for curve, span in zip(curves, ([math.nan] * 2, [math.nan] * 3, [9.9e37], [math.inf])):
            curve[0][20 : 20 + len(span)] = span
        rows = self.predict_curves(curves)
        self.assertEqual([row["verdict"] for row in rows], ["pass"] + ["unsure"] * 3)
        self.assertIn("a gap of 3 samples from sample 21", rows[1]["note"])
        self.assertEqual({row["note"] for row in rows[2:]}, {"'torque' is over range in 1 sample"})

    def test_false_rejects_count_every_check(self):
        rng = random.Random(8)
        parts = simulate_parts(rng, 200)
        for _, curve in parts[:40:4]:
            curve[0][5] = 9.9e37
        validated = self.train_model(parts)["validation"]["verdicts"]["false_rejects"]
        self.assertEqual(validated["of"], 100)
        self.assertGreaterEqual(validated["count"], 10)
        for _, curve in parts[:20:4]:
            curve[0][5:45] = [math.nan] * 40  # too long to predict from
        self.write_curves("test.csv", parts)
        evaluated = self.run_json_command("evaluate model.lw test.csv")["verdicts"]["false_rejects"]
        rows = self.run_predict("test.csv", exit_code=1)
        is_rejected = [
            row["verdict"] != "pass" for row, part in zip(rows, parts) if part[0] == "OK"
        ]
        self.assertEqual((evaluated["count"], evaluated["of"]), (sum(is_rejected), 100))


class EscapeRate(VerdictTestCase):
    def simulate_overlap(self, rng, count, mislabelled_fraction=0.0):
        """Rows of one value, whose classes overlap. Some NOK parts are drawn as OK ones."""
        labels = ["NOK" if rng.random() < 0.3 else "OK" for _ in range(count)]
        levels = [4 * (label == "NOK" and rng.random() >= mislabelled_fraction) for label in labels]
        return [(a, [[rng.gauss(b, 1)], [rng.gauss(0, 1)]]) for a, b in zip(labels, levels)]

    def test_max_escape_applies_without_retraining(self):
        rng = random.Random(1)
        parts = self.simulate_overlap(rng, 1000, 0.03)
        curves = [curve for _, curve in self.simulate_overlap(rng, 300)]
        self.train_model(parts, "--method lda --max-escape 0.05")
        expected = self.predict_curves(curves)
        trade_off = self.train_model(parts)["validation"]["trade_off"]
        self.assertLess(
            count_verdicts(self.predict_curves(curves))["pass"], count_verdicts(expected)["pass"]
        )
        self.assertEqual(self.predict_curves(curves, "--max-escape", "0.05"), expected)
        self.assert_export_agrees(expected, "--max-escape 0.05")
        verdicts = self.run_json_command("evaluate model.lw train.csv --max-escape 0.05")[
            "verdicts"
        ]
        point = next(point for point in trade_off if point["max_escape"] == 0.05)
        self.assertEqual(verdicts["threshold"], point["threshold"])
        rejects = [point["false_rejects"]["count"] for point in trade_off]
        self.assertEqual(rejects, sorted(rejects, reverse=True))
        summary = self.run_command("inspect model.lw").stdout
        self.assertIn("--max-escape 0.01 cannot be met without rejecting most conforming", summary)
        self.assertRegex(summary, r"--max-escape +escapes +false rejects")

    def test_tied_probabilities_do_not_reject_every_part(self):
        rng = random.Random(2)
        parts, test = self.simulate_overlap(rng, 1500, 0.07), self.simulate_overlap(rng, 1500, 0.07)
        self.write_curves("test.csv", test)
        for method in ("quant", "dtw"):
            self.train_model(parts, f"--method {method} --max-escape 0.05")
            verdicts = self.run_json_command("evaluate model.lw test.csv")["verdicts"]
            self.assertLess(verdicts["escapes"]["share"], 0.09, method)
            self.assertLess(verdicts["false_rejects"]["share"], 0.7, method)

    def test_max_escape_without_calibration_is_rejected(self):
        rng = random.Random(3)
        self.write_curves("train.csv", simulate_parts(rng, 30, ("loose", "tight")))
        self.assert_command_fails(
            "train classify train.csv --id id --target y --method lda --max-escape 0.1 -o m.lw",
            error_pattern="--max-escape 0.1 .* --ok",
            exit_code=2,
        )
        self.assert_command_fails(
            *(
                "predict",
                VERSION_1 / "classify.lw",
                VERSION_1 / "classify.csv",
                "--max-escape",
                "0.1",
            ),
            error_pattern="--max-escape 0.1 .* retrain",
            exit_code=2,
        )


class Regression(VerdictTestCase):
    def test_a_measurement_from_a_faulty_sensor_is_unsure(self):
        rng = random.Random(1)

        def simulate_measurement(peak):
            return peak, simulate_curve(rng, peak=peak, length=60)

        parts = [simulate_measurement(rng.uniform(1, 2)) for _ in range(150)]
        self.train_model(parts, "--method ridge", "measure")
        good = [simulate_measurement(rng.uniform(0.95, 2.05))[1] for _ in range(120)]
        # A small gain gives the curve of another true value.
        faults = [fault for fault in FAULTS if fault != "gain" for _ in range(10)]
        corrupted = [corrupt_curve(curve, fault, rng) for curve, fault in zip(good, faults)]
        rows = self.predict_curves(corrupted + good, exit_code=1)
        self.assertEqual([f for f, row in zip(faults, rows) if row["verdict"] != "unsure"], [])
        self.assertLess(count_verdicts(rows[len(faults) :])["unsure"], 5)

    def test_missing_value_in_complete_training_column_is_unsure(self):
        rng = random.Random(2)
        rows = [[rng.gauss(10, 1) for _ in range(5)] for _ in range(80)]
        rows = [[*row, row[0] - row[1] + rng.gauss(0, 0.3)] for row in rows]
        rows[3][3] = ""
        self.write_file("train.csv", [[*"abcdey"], *rows])
        self.run_command("train match train.csv --target y --method ridge -o model.lw")
        cells = [("", 10), (10, ""), (10, "#DIV/0!"), (10, "9.9E37"), ("9.9E37", 10)]
        self.write_file("new.csv", [[*"abcde"], *([10, 10, 10, *pair] for pair in cells)])
        self.assertEqual(
            [row["verdict"] for row in self.run_predict("new.csv")], [""] + ["unsure"] * 4
        )


class Forecasts(VerdictTestCase):
    def train_series(self, values, options="", exit_code=0):
        self.write_file("train.csv", [["wear"], *([round(value, 4)] for value in values)])
        return self.run_command(
            f"train forecast train.csv --target wear {options} -o model.lw", exit_code=exit_code
        )

    def predict_series(self, histories, *options):
        return self.predict_curves([[values] for values in histories], *options, channels=["wear"])

    def simulate_wear(self, rng, start, slope, count, noise=0.01):
        return [start + slope * index + rng.gauss(0, noise) for index in range(count)]

    def test_a_faulty_history_is_unsure(self):
        rng = random.Random(1)
        for start in (2, 0):
            self.train_series(self.simulate_wear(rng, start, 0.005, 300), "--method arx --limit 6")
            history = self.simulate_wear(rng, start + 1.5, 0.005, 80)
            faulty = {
                "zero": [0.0] * 80,
                "frozen": history[:60] + [history[60]] * 20,
                "another unit": [value / 1000 for value in history],
                "negated": [-value for value in history],
                "over range": history[:70] + [9.9e37] + history[71:],
                "gap": history[:70] + [math.nan] + history[71:],
            }
            rows = self.predict_series([history, *faulty.values()])
            self.assertEqual([row["verdict"] for row in rows], ["pass"] + ["unsure"] * len(faulty))
            self.assertTrue(all("wear" in row["note"] for row in rows[1:]), rows)
        self.assert_export_agrees(rows)

    def test_history_with_plateau_is_unsure(self):
        rng = random.Random(2)
        self.train_series(self.simulate_wear(rng, 1, 0.01, 100, 0.002))
        rise = self.simulate_wear(rng, 1, 0.01, 50, 0.002)
        histories = [rise + self.simulate_wear(rng, 1.5, 0, n, 0.002) for n in (0, 5, 20, 60)]
        rows = self.predict_series(histories, "--limit", "1.55")
        self.assertEqual([row["verdict"] for row in rows], ["pass"] + ["unsure"] * 3)

    def test_frozen_span_in_training_does_not_excuse_a_frozen_sensor(self):
        rng = random.Random(5)
        log = [0.0] * 70 + self.simulate_wear(rng, 0, 0.005, 800)
        self.train_series(log, "--method arx --limit 6")
        history = self.simulate_wear(rng, 2, 0.005, 80)
        rows = self.predict_series([history, [0.0] * 80, [2.0] * 80, [x / 1000 for x in history]])
        self.assertEqual([row["verdict"] for row in rows], ["pass"] + ["unsure"] * 3)

    def test_acceleration_toward_the_limit_is_unsure(self):
        rng = random.Random(6)
        self.train_series(self.simulate_wear(rng, 2, 0.01, 400), "--method arima --horizon 10")
        history = self.simulate_wear(rng, 3, 0.01, 80) + self.simulate_wear(rng, 3.82, 0.03, 4)
        rows = self.predict_series([history], "--limit", "9")
        self.assertEqual(rows[0]["verdict"], "pass")
        limit = str(max(float(row["upper"]) for row in rows) + 0.001)
        rows = self.predict_series([history], "--limit", limit)
        self.assertEqual(rows[0]["verdict"], "unsure")
        self.assertIn("steeper than any in training", rows[0]["note"])
        self.assert_export_agrees(rows, f"--limit {limit}")

    def test_pass_requires_interval_within_limits(self):
        rng = random.Random(3)
        self.train_series(self.simulate_wear(rng, 2, 0.005, 300, 0.05), "--method arx --horizon 3")
        history = self.simulate_wear(rng, 3, 0.005, 80, 0.05)
        history[-1] -= 0.1
        rows = self.predict_series([history])
        highest, upper = (max(float(row[key]) for row in rows) for key in ("prediction", "upper"))
        change = max(abs(float(rows[0]["prediction"]) - history[-1]), 0.05)
        for option, value, expected in (
            ("--limit", upper + 0.001, "pass"),
            ("--limit", upper - 0.001, "unsure"),
            ("--limit", highest - 0.001, "fail"),
            ("--rate-limit", 10 * change, "pass"),
            ("--rate-limit", max(change, abs(history[-1] - history[-2])) + 0.001, "unsure"),
        ):
            rows = self.predict_series([history], option, str(value))
            self.assertEqual(rows[0]["verdict"], expected, (option, value))

    def test_ambiguous_limit_requires_limit_side(self):
        rng = random.Random(4)
        worn = self.simulate_wear(rng, 4.6, 0.005, 40)
        self.train_series(worn * 2, "--method drift --limit 4.5", exit_code=2)
        for repaired_slope in (0.005, 0):
            log = worn + self.simulate_wear(rng, 3, repaired_slope, 200)
            error = self.train_series(log, "--method drift --limit 4.5", exit_code=2).stderr
            self.assertIn("--limit 4.5 requires --limit-side", error)
        self.train_series(log, "--method drift")
        self.assert_command_fails(
            "predict model.lw train.csv --limit 4.5", error_pattern="--limit-side", exit_code=2
        )
        rows = self.predict_series([worn], "--limit", "4.5", "--limit-side", "upper")
        self.assertEqual(rows[0]["verdict"], "fail")
        for start, slope, expected in ((4, 0.005, "upper"), (5, -0.005, "lower")):
            log = self.simulate_wear(rng, start, slope, 150) * 2
            output = self.train_series(log, "--method drift --limit 4.5 --json").stdout
            self.assertEqual(json.loads(output)["validation"]["limits"]["side"], expected)


class Version1Models(VerdictTestCase):
    def test_loading_version_1_model_logs_warning(self):
        for job in ("classify", "measure", "forecast", "match"):
            result = self.run_command("predict", VERSION_1 / f"{job}.lw", VERSION_1 / f"{job}.csv")
            self.assertEqual(result.stderr.count("retrain it to add"), 1, job)
        self.train_model(simulate_parts(random.Random(1), 30))
        self.assertNotIn("retrain it to add", self.run_command("predict model.lw train.csv").stderr)

    def test_version_1_forecast_of_a_frozen_target_is_unsure(self):
        header, *rows = (VERSION_1 / "forecast.csv").read_text().splitlines()
        target = header.split(",").index("roundness")
        cells = [row.split(",") for row in rows]
        frozen = [[*row[:target], cells[0][target], *row[target + 1 :]] for row in cells]
        self.write_file("new.csv", [header.split(","), *frozen])
        (self.directory / "model.lw").write_bytes((VERSION_1 / "forecast.lw").read_bytes())
        row = self.run_predict("new.csv", "--limit", "9")[0]
        self.assertEqual(row["verdict"], "unsure")
        self.assertIn("is constant for 6 rows", row["note"])

    def test_version_1_model_applies_range_and_sign_checks(self):
        rng = random.Random(2)
        for job, faults in {"classify": ["over range"], "forecast": ["negation"]}.items():
            columns = self.run_json_command("inspect", VERSION_1 / f"{job}.lw")["columns"]
            curves = exports.read_examples(VERSION_1 / f"{job}.csv", columns).values()
            channels = [column["name"] for column in columns["inputs"]]
            options = ["--time", "none"] if job == "forecast" else []
            (self.directory / "model.lw").write_bytes((VERSION_1 / f"{job}.lw").read_bytes())
            verdicts = count_verdicts(
                self.predict_curves(list(curves), *options, channels=channels)
            )
            self.assertLess(verdicts["unsure"], verdicts.total())
            corrupted = [corrupt_curve(curve, fault, rng) for curve in curves for fault in faults]
            rows = self.predict_curves(corrupted, *options, channels=channels)
            self.assertTrue(all(row["verdict"] in ("unsure", "fail") for row in rows), rows)
            self.assertTrue(all("range" in row["note"] or "sign" in row["note"] for row in rows))


if __name__ == "__main__":
    unittest.main()

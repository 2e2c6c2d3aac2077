"""The forecast job, through the command line."""

import datetime
import math
import random
import statistics
import unittest

from commands import CommandTestCase

SMALL_NETWORK_OPTIONS = "--window 6 --units 8,8,8 --learning-rate 0.01"


def get_small_options(method, epochs, recurrent_options=""):
    options = (
        f"{SMALL_NETWORK_OPTIONS} --epochs {epochs}"
        if method.endswith(("mlp", "gru"))
        else "--window 6"
    )
    if method.endswith("gru"):
        options += f" --encoder-layers 2 --decoder-layers 2 {recurrent_options}"
    return f"--method {method} {options}"


def generate_wear_series(row_count, seed, name="m"):
    """Returns synthetic wear, whose next change depends on the load and not on the noise."""
    rng, wear, rows = random.Random(seed), 10.0, []
    for step in range(row_count):
        load = rng.uniform(0, 2)
        rows.append([name, step, round(wear, 4), round(load, 4), round(rng.gauss(0, 1), 4)])
        wear += 0.1 * load + rng.gauss(0, 0.005)
    return rows


class ForecastTest(CommandTestCase):
    def write_series(self, name, rows):
        return self.write_file(name, [["id", "t", "wear", "load", "noise"], *rows])

    def train_model(self, rows, options="", exit_code=0):
        self.write_series("train.csv", rows)
        return self.run_command(
            f"train forecast train.csv --target wear -o model.lw {options}", exit_code=exit_code
        )

    def evaluate_model(self, rows):
        return self.run_json_command(f"evaluate model.lw {self.write_series('test.csv', rows)}")

    def test_methods_with_inputs_outperform_drift_outside_training_range(self):
        shifted_rows = [
            [n, t, wear + 100, *rest] for n, t, wear, *rest in generate_wear_series(120, 2)
        ]
        for method in "auto arx trees arx-trees mlp gru attention-gru".split():
            with self.subTest(method):
                self.train_model(
                    generate_wear_series(400, 1), get_small_options(method, 25, "--dropout 0")
                )
                metrics = self.evaluate_model(shifted_rows)
                self.assertLess(metrics["rmse"], 0.45 * metrics["drift"])

    def test_explanation_weights_sum_to_one_and_identify_input(self):
        self.write_series(
            "new.csv", [row for i in range(9) for row in generate_wear_series(9, i, f"m{i}")]
        )
        for method in ("attention-gru", "arx"):
            self.train_model(generate_wear_series(400, 1), get_small_options(method, 5))
            rows = self.run_csv_command("predict model.lw new.csv --explain")
            self.assertAlmostEqual(sum(float(rows[0][f"past_{i + 1}"]) for i in range(6)), 1, 2)
            self.assertAlmostEqual(
                sum(float(rows[0][f"w_{n}"]) for n in ("wear", "load", "noise")), 1, 2
            )
        self.assertGreater(statistics.mean(float(row["w_load"]) for row in rows), 0.6)

    def test_arima_recovers_known_process_and_matches_its_recursion(self):
        rng = random.Random(3)
        for difference_order in range(3):
            changes = [0.0]
            for _ in range(1500):
                changes.append(0.6 * changes[-1] + rng.gauss(0, 1))
            levels = [changes]
            for _ in range(difference_order):
                levels.append([sum(levels[-1][: i + 1]) for i in range(len(changes))])
            self.write_file("d.csv", [["y"], *([value] for value in levels[-1])])
            line = (
                "train forecast d.csv --target y --method arima --horizon 3 "
                f"--order 1,{difference_order},0"
            )
            details = self.run_json_command(f"{line} -o model.lw")["details"]
            self.assertAlmostEqual(details["ar"][0], 0.6, delta=0.06)
            state = [level[-1] for level in levels]
            for row in self.run_csv_command("predict model.lw d.csv"):
                state[0] = details["mean"] + details["ar"][0] * (state[0] - details["mean"])
                for i in range(difference_order):
                    state[i + 1] += state[i]
                self.assertAlmostEqual(float(row["prediction"]), state[-1], delta=0.01)
            if difference_order < 2:
                selected = self.run_json_command(
                    "train forecast d.csv --target y --method arima -o model.lw"
                )
                self.assertEqual(selected["details"]["order"][1], difference_order)

    def test_future_values_do_not_affect_earlier_folds(self):
        rows = generate_wear_series(300, 1)
        rows[255][3] = ""
        self.train_model(rows, "--horizon 3 --time t")
        before = self.run_json_command("inspect model.lw")["validation"]["parts"]
        for row in rows[256:]:
            row[2:] = [row[2] + math.sin(row[1]) / 5, row[3] * 50, row[4] + 9]
        self.train_model(rows, "--horizon 3 --time t")
        after = self.run_json_command("inspect model.lw")["validation"]["parts"]
        self.assertEqual(after[1:], before[1:])
        self.assertGreater(after[0], before[0])

    def test_backtest_matches_prediction_from_truncated_history(self):
        self.train_model(generate_wear_series(300, 1), "--horizon 2 --window 8 --method arx")
        rows = generate_wear_series(14, 2)
        rows[9][3] = ""
        self.write_series(
            "cut.csv", [[end, *row[1:]] for end in range(8, 14) for row in rows[:end]]
        )
        first_steps = [
            row for row in self.run_csv_command("predict model.lw cut.csv") if row["step"] == "1"
        ]
        residuals = [float(row["prediction"]) - rows[int(row["id"])][2] for row in first_steps]
        expected = math.sqrt(statistics.mean(residual**2 for residual in residuals))
        self.assertAlmostEqual(self.evaluate_model(rows)["steps"][0]["rmse"], expected, 5)

    def test_intervals_have_nominal_coverage(self):
        self.train_model(generate_wear_series(900, 1), "--horizon 4 --method arx --window 10")
        self.assertAlmostEqual(
            self.evaluate_model(generate_wear_series(900, 2))["coverage"], 0.9, delta=0.05
        )

    def test_alarms_and_alarm_metrics(self):
        line = [["m", step, step / 10, 0, step % 3] for step in range(60)]
        self.train_model(line, "--horizon 5 --method drift --limit 6.15")
        rows = self.run_csv_command("predict model.lw train.csv")
        self.assertEqual([row["alarm"] for row in rows], ["", "", "limit", "limit", "limit"])
        self.assertEqual((rows[0]["steps_left"], rows[0]["verdict"]), ("3", "fail"))
        for options, verdict, note in [
            ("--limit 9", "pass", ""),
            ("--limit -1", "fail", "already past the upper"),
            ("--limit -1 --limit-side lower", "pass", ""),
            ("--limit 9 --rate-limit 0.05", "fail", "has just changed"),
        ]:
            row = self.run_csv_command(f"predict model.lw train.csv {options}")[0]
            self.assertEqual(row["verdict"], verdict)
            self.assertIn(note, row["note"])
        first_step, full_horizon = self.run_json_command(
            "evaluate model.lw train.csv --limit 4.05"
        )["alarms"]
        self.assertEqual(
            (first_step["zone"], first_step["accuracy"], first_step["caught"]), (19, 1, 1)
        )
        self.assertEqual([full_horizon[key] for key in ("caught", "false", "warning")], [5, 0, 5])

    def test_repair_or_short_history_is_unsure(self):
        self.train_model(generate_wear_series(300, 1), "--method arx --limit 40")
        repaired = generate_wear_series(300, 1) + [["m", 300, 10, 1, 0]]
        self.write_series(
            "new.csv",
            repaired + generate_wear_series(2, 1, "short") + generate_wear_series(1, 1, "one"),
        )
        rows = self.run_csv_command("predict model.lw new.csv", exit_code=1)
        self.assertEqual([row["verdict"] for row in rows], ["unsure"] * 3)
        self.assertEqual([bool(row["prediction"]) for row in rows], [True, True, False])

    def test_sorts_by_date_and_reports_duplicates_and_gaps(self):
        rows = generate_wear_series(80, 1)
        for row in rows:
            row[1] = datetime.date(2024, 1, 1) + datetime.timedelta(row[1] + 5 * (row[1] > 40))
        self.train_model(rows, "--method arx")
        expected = self.run_csv_command("predict model.lw train.csv")
        unordered_rows = [*rows[::-1], ["m", rows[70][1], "", 0, 0], ["m", "", 99, 0, 0]]
        notes = self.train_model(unordered_rows, "--method arx").stderr
        self.assertRegex(notes, "duplicate time 2024-03-16(.|\n)*gap from 2024-02-10 to 2024-02-16")
        self.assertEqual(self.run_csv_command("predict model.lw train.csv"), expected)

    def test_forecasts_sparsely_sampled_target(self):
        rows = [
            [n, t, "" if t % 5 else t, *rest] for n, t, _, *rest in generate_wear_series(203, 1)
        ]
        self.train_model(rows, "--method drift")
        self.assertEqual(self.run_csv_command("predict model.lw train.csv")[0]["prediction"], "205")

    def test_short_series_are_grouped_by_series(self):
        result = self.train_model(
            [row for i in range(6) for row in generate_wear_series(25, i, f"m{i}")]
        )
        self.assertIn("the window is 8 rows", result.stderr)
        self.assertIn("grouped by series", result.stdout)
        self.assertIn(
            "too few rows",
            self.train_model(generate_wear_series(5, 1), "--horizon 4", exit_code=1).stderr,
        )

    def test_warm_start_and_pretraining_reduce_error(self):
        self.write_series("first.csv", generate_wear_series(500, 5))
        options = f"--method mlp {SMALL_NETWORK_OPTIONS} --epochs"
        self.run_command(f"train forecast first.csv --target wear -o first.lw {options} 20")
        self.train_model(generate_wear_series(30, 1), f"{options} 1")
        single_stage_rmse = self.evaluate_model(generate_wear_series(99, 2))["rmse"]
        for stage_options in ("--from first.lw --epochs 1", f"--pretrain first.csv {options} 20"):
            self.train_model(generate_wear_series(30, 1), stage_options)
            self.assertLess(
                self.evaluate_model(generate_wear_series(99, 2))["rmse"], single_stage_rmse / 2
            )
        self.train_model(generate_wear_series(560, 5), "--from first.lw --epochs 1")
        self.assertEqual(self.run_json_command("inspect model.lw")["validation"]["examples"], 60)
        self.train_model(generate_wear_series(60, 1), "--method arx")
        self.assertIn(
            "needs a network",
            self.train_model(generate_wear_series(60, 1), "--from model.lw", 1).stderr,
        )

    def test_simulated_degradation_accelerates(self):
        self.run_command("simulate forecast -o .")
        early, late, accelerated = (
            [float(line.split(",")[2]) for line in (self.directory / name).read_text().split()[1:]]
            for name in ("train.csv", "test.csv", "accelerated.csv")
        )
        self.assertEqual((len(early), len(late), len(accelerated)), (450, 160, 3500))
        self.assertGreater(late[-1] - late[-100], 2 * (early[200] - early[100]))


if __name__ == "__main__":
    unittest.main()

"""The station applies its options, and the options saved in a model, to each model version."""

import random
import shutil
import unittest
from pathlib import Path

from commands import build_long_table, generate_screws
from stations import PREDICT, StationCase, format_csv, format_unlabelled_csv

VERSION_1_CLASSIFIER = Path(__file__).with_name("compatibility") / "1" / "classify.lw"
VERSION_1_WARNING = "this model has format version 1"


class Warnings(StationCase):
    def test_version_1_model_logs_warning_when_loaded_or_promoted(self):
        shutil.copy(self.directory / "model.lw", self.directory / "current.lw")
        shutil.copy(VERSION_1_CLASSIFIER, self.directory / "model.lw")
        station = self.launch_station()
        self.assertIn(f"'model' version 1: {VERSION_1_WARNING}", station.read_log())
        station.stop()
        shutil.copy(self.directory / "current.lw", self.directory / "model.lw")
        station = self.launch_station()
        self.assertNotIn(VERSION_1_WARNING, station.read_log())
        station.request_json("/models/model/versions/1/promote", "")
        self.assertEqual(station.read_log().count(VERSION_1_WARNING), 1)


class DecisionLimits(StationCase):
    def setUp(self):
        super().setUp()
        shutil.copy(VERSION_1_CLASSIFIER, self.directory / "old.lw")
        self.parts = format_unlabelled_csv(generate_screws(12, 2))
        self.write_file("parts.csv", self.parts)

    def assert_matches_predict(self, actual, arguments):
        self.assertEqual(actual, self.run_json_lines_command(f"predict {arguments} --json"))

    def train_forecast(self, values):
        self.write_file("wear.csv", [["step", "wear"], *enumerate(values)])
        self.run_command("train forecast wear.csv --target wear --method drift -o wear.lw")
        return (self.directory / "wear.csv").read_text()

    def generate_wear(self, start, step_count):
        rng = random.Random(4)
        return [round(start + 0.005 * i + rng.gauss(0, 0.01), 4) for i in range(step_count)]

    def test_max_escape_that_no_model_can_apply_is_rejected(self):
        self.train_forecast(self.generate_wear(4, 150))
        for models in ("old.lw", "old.lw wear.lw"):
            self.assert_command_fails(
                f"serve {models} --port 0 --max-escape 0.5",
                error_pattern="cannot serve 'old': --max-escape 0.5",
                exit_code=2,
            )

    def test_model_without_calibration_uses_its_saved_threshold(self):
        station = self.launch_station("old.lw model.lw --max-escape 0.5")
        self.assertIn("'old' version 1 uses its saved threshold", station.read_log())
        actual = station.request_json("/models/old/predict", self.parts)
        self.assert_matches_predict(actual, "old.lw parts.csv")
        actual = station.request_json(PREDICT, self.parts)
        self.assert_matches_predict(actual, "model.lw parts.csv --max-escape 0.5")

    def test_rollback_to_version_without_calibration_keeps_predicting(self):
        self.write_file("previous/parts.csv", self.parts)
        shutil.copy(VERSION_1_CLASSIFIER, self.directory / "previous" / "model.lw")
        self.launch_station("previous/model.lw").stop()
        station = self.launch_station("model.lw --max-escape 0.5")
        station.request_json("/models/model/versions/1/promote", "")
        self.assert_matches_predict(station.request_json(PREDICT, self.parts), "old.lw parts.csv")

    def test_ambiguous_limit_is_rejected_at_startup_and_inferred_after_rollback(self):
        history = self.train_forecast(self.generate_wear(4.6, 40) + self.generate_wear(3, 200))
        self.assert_command_fails(
            "serve wear.lw model.lw --port 0 --limit 4.5",
            error_pattern="cannot serve 'wear': --limit 4.5 requires --limit-side",
            exit_code=2,
        )
        self.launch_station("wear.lw --limit 4.5 --limit-side upper").stop()
        self.train_forecast(self.generate_wear(3, 150))
        station = self.launch_station("wear.lw --limit 4.5")
        station.request_json("/models/wear/versions/1/promote", "")
        self.assertIn("'wear' version 1 uses a lower limit", station.read_log())
        rows = station.request_json("/models/wear/predict", history)
        self.assertIsNotNone(rows[0]["prediction"])


class SavedOptions(StationCase):
    def build_grouped_table(self, curves):
        header, *rows = build_long_table(curves)
        workpieces = {curve[0]: f"w{index // 6}" for index, curve in enumerate(curves)}
        return [[*header, "workpiece"], *([*row, workpieces[row[0]]] for row in rows)]

    def test_retraining_keeps_group_none(self):
        table = self.build_grouped_table(generate_screws(60, 1))
        self.write_file("grouped.csv", table)
        for option, expected in [("", "workpiece"), ("--group none", None)]:
            options = f"--id id --target state --inputs torque,angle --method lda {option}"
            self.run_command(f"train classify grouped.csv {options} -o model.lw")
            station = self.launch_station(f"model.lw --store {expected}.db")
            station.request_json("/models/model/learn", format_csv(table))
            self.assertEqual(station.retrain_model()["retraining"]["failure"], "")
            self.write_file("new.lw", station.send_request("/models/model/versions/2")[1])
            actual = self.run_json_command("inspect new.lw")["columns"].get("group")
            self.assertEqual(actual, expected)


if __name__ == "__main__":
    unittest.main()

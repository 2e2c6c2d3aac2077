"""Every label reaches retraining, and versions are compared only on parts that are new to both."""

import gzip
import json
import random
import shutil
import unittest
from pathlib import Path

from commands import build_long_table, generate_screw_curve, generate_screws
from stations import PREDICT, StationCase, format_csv, query_store, format_unlabelled_csv

LEARN = "/models/model/learn"
VERSION_1 = Path(__file__).with_name("compatibility") / "1"


def format_rexroth_run(rows, workpiece):
    torque, angle = zip(*rows)
    graph = {"torque values": torque, "angle values": angle}
    return json.dumps({"id code": workpiece, "tightening steps": [{"graph": graph}]})


class RetrainingCase(StationCase):
    def retrain_model(self, station, name="model"):
        """Returns the comparison, and saves the new version as new.lw."""
        model = station.retrain_model(name)
        self.assertEqual(model["retraining"]["failure"], "")
        version = model["versions"][0]
        self.write_file(
            "new.lw", station.send_request(f"/models/{name}/versions/{version['model']}")[1]
        )
        return version["comparison"]


class Labels(RetrainingCase):
    def test_missing_none_and_a_dash_are_classes(self):
        station, names = self.launch_station(), {"OK": "none", "loose": "missing", "tight": "-"}
        curves = [(name, names[state], rows) for name, state, rows in generate_screws(90, 2)]
        station.request_json(PREDICT, format_csv(build_long_table(curves[:30])))
        station.request_json(PREDICT, format_unlabelled_csv(curves[30:]))
        station.request_json(LEARN, format_csv(build_long_table(generate_screws(12, 3, ["OK"]))))
        rows = [["id", "label"], *(curve[:2] for curve in curves[30:60])]
        station.request_json("/models/model/labels", format_csv(rows))
        for number, curve in enumerate(curves[60:], 61):
            station.request_json(f"/records/{number}/label", {"label": curve[1]})
        error = station.request_json("/records/1/label", {"label": "n/a"}, code=422)["error"]
        self.assertIn("missing value", error)
        labels = query_store(self.directory / "linewise.db", "SELECT label FROM records LIMIT 90")
        self.assertEqual(labels, [curve[1:2] for curve in curves])
        comparison = self.retrain_model(station)
        self.assertEqual(comparison["learned_from"] + comparison["held"]["new"]["examples"], 102)
        classes = self.run_json_command("inspect new.lw")["columns"]["classes"]
        self.assertEqual(sorted(classes), ["-", "OK", "missing", "none"])

    def test_the_training_file_labels_the_stored_parts(self):
        station, curves = self.launch_station(), generate_screws(60, 1)
        station.request_json(PREDICT, format_unlabelled_csv(curves[:58]))
        self.assertEqual(
            station.request_json(
                "/models/model/labels", gzip.compress(format_csv(build_long_table(curves)).encode())
            ),
            {"labelled": 58, "unknown": ["s1-58", "s1-59"]},
        )
        self.assertEqual(
            [row["label"] for row in station.fetch_records()], [c[1] for c in curves[:58]]
        )
        by_file_name = "file,state\nruns/s1-0.json,tight\nruns/other.json,OK\n"
        self.assertEqual(
            station.request_json("/models/model/labels", by_file_name),
            {"labelled": 1, "unknown": ["runs/other.json"]},
        )
        self.assertEqual(station.request_json("/records/1")["label"], "tight")

    def test_parts_collected_with_no_recipe_belong_to_the_first_model(self):
        station, curves = self.launch_station(""), generate_screws(60, 2)
        station.request_json("/predict", format_unlabelled_csv(curves))
        for number, curve in enumerate(curves, 1):
            station.request_json(f"/records/{number}/label", {"label": curve[1]})
        station.stop()
        station = self.launch_station()
        self.assertEqual(len(station.request_json("/records?recipe=model")), 25)
        self.assertEqual(station.fetch_model_status()["labelled"], 60)
        comparison = self.retrain_model(station)
        self.assertEqual(comparison["learned_from"] + comparison["held"]["new"]["examples"], 60)

    def test_column_names_with_commas(self):
        generator = random.Random(0)
        rows = [["id", "depth, left", "depth", "supplier, plant", "shim"]]
        for index in range(80):
            left, right = round(generator.random(), 3), round(generator.random(), 3)
            rows.append([f"g{index}", left, right, index % 3, left + right + (index % 3 == 1)])
        self.write_file("gears.csv", rows)
        options = "--id id --target shim --method ridge -o gears.lw".split()
        self.run_command("train", "match", "gears.csv", *options, "--categories", "supplier, plant")
        station = self.launch_station("gears.lw")
        station.request_json("/models/gears/learn", format_csv(rows))
        self.retrain_model(station, "gears")
        inputs = self.run_json_command("inspect new.lw")["columns"]["inputs"]
        self.assertEqual(
            [(column["name"], len(column["categories"])) for column in inputs],
            [("depth, left", 0), ("depth", 0), ("supplier, plant", 3)],
        )


class Comparisons(RetrainingCase):
    def test_with_only_training_data_there_is_no_comparison(self):
        station = self.launch_station()
        station.request_json(LEARN, (self.directory / "train.csv").read_text())
        comparison = self.retrain_model(station)
        self.assertEqual((comparison["learned_from"], comparison.get("held")), (60, None))
        self.assertIn("no held-out labelled record", comparison["not_compared"])
        station.request_json("/models/model/versions/2/promote", "")

    def test_parts_that_either_version_learned_are_not_scored(self):
        learned, copied, unseen = (
            generate_screws(60, 2),
            generate_screws(60, 3),
            generate_screws(60, 4),
        )
        for _, _, rows in learned:
            rows[0][0] = -0.0
        self.run_command(*self.build_train_arguments(learned))
        station = self.launch_station()
        station.request_json(PREDICT, format_csv(build_long_table(learned + copied)))
        station.request_json(
            LEARN, format_csv(build_long_table([(f"copy-{c[0]}", *c[1:]) for c in copied]))
        )
        self.assertIn("neither version has learned", self.retrain_model(station)["not_compared"])
        station.request_json(PREDICT, format_csv(build_long_table(unseen)))
        held_count = sum(row["held"] == "1" for row in station.fetch_records()[-60:])
        scores = self.retrain_model(station)["held"]
        self.assertEqual([scores[side]["examples"] for side in scores], [held_count] * 2)

    def test_a_model_with_no_fingerprints_is_scored_only_on_later_parts(self):
        station = self.launch_station("")
        station.request_json("/predict", format_csv(build_long_table(generate_screws(60, 2))))
        station.stop()
        shutil.copy(VERSION_1 / "classify.lw", self.directory / "model.lw")
        station = self.launch_station()
        station.request_json(PREDICT, format_csv(build_long_table(generate_screws(60, 3))))
        held_count = sum(row["held"] == "1" for row in station.fetch_records()[60:])
        self.assertEqual(self.retrain_model(station)["held"]["running"]["examples"], held_count)

    def test_a_forecast_is_not_scored_on_its_training_series(self):
        options = "--id id --target roundness --time step --horizon 3 --window 10 --method arx"
        self.train_on_simulation("forecast", options)
        station = self.launch_station("forecast.lw")
        head, *rows = (self.directory / "forecast/train.csv").read_text().splitlines()
        for start in range(0, len(rows), 50):
            station.request_json("/predict", "\n".join([head, *rows[start : start + 50]]))
        self.assertIn("neither version", self.retrain_model(station, "forecast")["not_compared"])

    def test_rexroth_runs_are_split_by_workpiece(self):
        generator, states = random.Random(0), ["OK", "loose", "tight"]
        labels = [["id", "workpiece", "state"]]
        for index in range(60):
            run = format_rexroth_run(
                generate_screw_curve(generator, states[index % 3]), f"{index // 6}"
            )
            self.write_file(f"runs/r{index}.json", run)
            labels.append([f"r{index}", f"w{index // 6}", states[index % 3]])
        self.write_file("labels.csv", labels)
        options = "--labels labels.csv --target state --group workpiece --method lda"
        self.run_command(f"train classify runs {options} -o model.lw")
        for arguments, indices in [("", range(63)), ("model.lw", range(63, 180))]:
            station = self.launch_station(arguments)
            for index in indices:
                run = format_rexroth_run(
                    generate_screw_curve(generator, states[index % 3]), f"0{index // 9}"
                )
                station.request_json(f"/predict?id=p{index}", run)
                station.request_json(f"/records/{index + 1}/label", {"label": states[index % 3]})
            station.stop()
        station = self.launch_station()
        flags = [row["held"] for row in station.fetch_records()]
        self.assertEqual({len(set(flags[i : i + 9])) for i in range(63, 180, 9)}, {1})
        comparison = self.retrain_model(station)
        held_count = comparison["held"]["new"]["examples"]
        self.assertEqual((held_count % 9, comparison["learned_from"]), (0, 180 - held_count))
        self.assertEqual(self.run_json_command("inspect new.lw")["columns"]["group"], "workpiece")


if __name__ == "__main__":
    unittest.main()

"""The station's ways in, its store, and its loop of labelling and retraining."""

import gzip
import json
import random
import shutil
import sqlite3
import threading
import unittest

from commands import build_long_table, generate_screws
from stations import (
    PREDICT,
    StationCase,
    format_csv,
    format_json,
    format_unlabelled_csv,
    wait_until,
)

MACHINE = "--id id --target roundness --time step --horizon 3 --window 10 --method arx"


def mark_duplicates(rows, version):
    return [{**row, "duplicate": True, "model_version": version} for row in rows]


class Prediction(StationCase):
    def test_every_job_predicts_as_predict_does(self):
        jobs = {
            "classify": "--id id --target state --method limits",
            "measure": "--id id --target mass --method plateau",
            "forecast": MACHINE,
            "match": "--id id --target shim --method ridge",
            "retrieve": "--id id --inputs mass,capacity,duty",
        }
        bodies = {job: self.train_on_simulation(job, options) for job, options in jobs.items()}
        station = self.launch_station(" ".join(f"{job}.lw" for job in jobs))
        for version, (job, body) in enumerate(bodies.items(), 1):
            expected = self.run_json_lines_command(f"predict {job}.lw {job}/test.csv --json")
            self.assertEqual(station.request_json(f"/models/{job}/predict", body), expected)
            self.assertEqual(
                station.request_json(f"/models/{job}/predict", gzip.compress(body.encode())),
                mark_duplicates(expected, version),
            )
            stored = [row["id"] for row in station.fetch_records() if row["recipe"] == job]
            self.assertEqual(stored, list(dict.fromkeys(row["id"] for row in expected)))
            again = self.run_json_lines_command(
                f"predict {job}.lw linewise.db --recipe {job} --json"
            )
            self.assertEqual(again, expected)
        self.assert_command_fails(
            "predict match.lw linewise.db",
            error_pattern="--recipe: classify, forecast",
            exit_code=2,
        )

    def test_duplicates_attempts_and_no_id(self):
        station = self.launch_station()
        first, second = generate_screws(2, 2)
        bare = format_csv([["torque", "angle"], *first[2]])
        for body in [
            format_unlabelled_csv([first]),
            format_json(first),
            format_unlabelled_csv([(first[0], *second[1:])]),
            bare,
            bare,
        ]:
            station.request_json(PREDICT, body)
        for _ in range(2):
            station.request_json(PREDICT + "?id=A.1", bare)
        actual = [(row["id"], row["attempt"], row["prediction"]) for row in station.fetch_records()]
        self.assertEqual(
            actual,
            [
                (first[0], "1", "OK"),
                (first[0], "2", "loose"),
                *[("message", "", "OK")] * 2,
                ("A.1", "1", "OK"),
            ],
        )
        self.assertEqual(len(self.run_csv_command("predict model.lw linewise.db")), 5)
        self.assertIn(
            b'linewise_records_total{recipe="model",outcome="repeat"} 2\n',
            station.send_request("/metrics")[1],
        )

    def test_what_cannot_be_predicted_is_stored_and_never_passed(self):
        station = self.launch_station()
        bodies = [
            b"\xff\x00\x01",
            b"",
            b"id,torque\n7,1\n7,2\n",
            b'{"id": [',
            b"\x1f\x8b\x08cut",
            b"id,torque,angle\n7,1,2\n7,oops,2\n",
        ]
        for number, body in enumerate(bodies, 1):
            (row,) = station.request_json(PREDICT, body, code=422)
            self.assertEqual((row["prediction"], row["verdict"]), (None, "unsure"))
            self.assertEqual(station.request_json(f"/records/{number}")["note"], row["note"])
        self.assertIn("line 3, column 'torque'", row["note"])
        for number, body in enumerate(bodies[:-1], 1):
            self.assertEqual(station.send_request(f"/records/{number}/content")[1], body)
        self.assertIn(b"oops", station.send_request("/records/6/content")[1])

    def test_stored_samples_are_exact(self):
        station, rng = self.launch_station(""), random.Random(0)
        columns = [
            [round(rng.gauss(0, 10**size), places) for _ in range(40)]
            for size in (0, 7, 16)
            for places in (0, 3, 9, 17)
        ]
        columns += [[2.5] * 40, [None, 1e-300] * 20, ["a", 4.0] * 20]
        station.request_json(
            "/predict", json.dumps({f"{chr(97 + i)}x": column for i, column in enumerate(columns)})
        )
        rows = station.send_request("/records/1/content")[1].decode("utf-8-sig").splitlines()[1:]
        cells = [
            [cell if cell == "a" else float(cell) if cell else None for cell in row.split(",")]
            for row in rows
        ]
        self.assertEqual([list(column) for column in zip(*cells)], columns)

    def test_recipes(self):
        shutil.copy(self.directory / "model.lw", self.directory / "M6.lw")
        station, (curve,) = self.launch_station(
            "model.lw M6.lw --recipe-field program"
        ), generate_screws(1, 2)
        self.assertEqual(
            station.request_json("/predict", format_json(curve, program="m6"))[0]["prediction"],
            "OK",
        )
        for path, body, code, note in [
            ("/predict", format_json(curve, program="M8"), 404, "no model for the recipe 'M8'"),
            (PREDICT, format_json(curve, program="M6"), 422, "sent for 'model'"),
            ("/predict", format_json(curve), 422, "no column 'program'"),
        ]:
            (row,) = station.request_json(path, body, code=code)
            self.assertEqual((row["prediction"], row["verdict"]), (None, "unsure"))
            self.assertIn(note, row["note"])
        self.assertEqual([row["recipe"] for row in station.fetch_records()], ["M6", "M8", "M6", ""])

    def test_a_forecast_keeps_each_machines_history(self):
        head, *rows = self.train_on_simulation("forecast", MACHINE).splitlines()
        rows = [row for row in rows if row.split(",")[0] == rows[0].split(",")[0]][:40]
        station = self.launch_station("forecast.lw")
        station.request_json("/predict", f"{head}\n{rows[0]}\n", code=422)
        for number, row in enumerate(rows[1:]):
            if number == 35:
                station.stop()
                station = self.launch_station("forecast.lw")
            station.request_json("/predict", f"{head}\nother{row}\nother{rows[0]}\n")
            answers = [station.request_json("/predict", f"{head}\n{row}\n") for _ in range(2)]
        self.write_file("history.csv", "\n".join([head, *rows]))
        expected = self.run_json_lines_command("predict forecast.lw history.csv --json")
        self.assertEqual(answers, [expected, mark_duplicates(expected, 1)])
        self.assertEqual(station.retrain_model("forecast")["versions"][0]["origin"], "retrained")

    def test_forecast_readings_need_a_time_or_a_sequence_number(self):
        random_values = random.Random(0)
        values = [round(2 + 0.01 * i + random_values.gauss(0, 0.02), 2) for i in range(230)]
        self.write_file("wear.csv", [["wear"], *([value] for value in values[:200])])
        self.run_command(
            "train forecast wear.csv --target wear --window 10 --method arx -o wear.lw"
        )
        station = self.launch_station("wear.lw")
        station.request_json(
            "/predict?id=m", format_csv([["wear"], *([value] for value in values[:220])])
        )
        for body in ["wear\n4.2\n", "wear\n4.2\n4.2\n", "sequence,wear\n,4.2\n"]:
            (row,) = station.request_json("/predict?id=m", body, code=422)
            self.assertEqual(row["verdict"], "unsure")
            self.assertIn("need a time or a column 'sequence'", row["note"])
        values[225] = values[224]
        readings = list(enumerate(values))
        for index in range(220, 230):
            for start in (index, index, max(220, index - 1)):  # new, resent, and overlapping
                body = format_csv([["sequence", "wear"], *readings[start : index + 1]])
                rows = station.request_json("/predict?id=m", body)
        self.write_file("history.csv", [["wear"], *([value] for value in values)])
        expected = self.run_json_lines_command("predict wear.lw history.csv --json")
        self.assertEqual(*([row["prediction"] for row in each] for each in (rows, expected)))

    def test_a_series_given_to_learn_from_is_the_past(self):
        head, *rows = self.train_on_simulation("forecast", MACHINE).splitlines()
        station = self.launch_station("forecast.lw")
        for start in range(50, 140, 2):
            station.request_json("/predict", "\n".join([head, *rows[start : start + 2]]))
        station.request_json(
            "/models/forecast/learn", (self.directory / "forecast/train.csv").read_text()
        )
        self.write_file("history.csv", "\n".join([head, *rows[:141]]))
        self.assertEqual(
            station.request_json("/predict", f"{head}\n{rows[140]}\n"),
            self.run_json_lines_command("predict forecast.lw history.csv --json"),
        )
        comparison = station.retrain_model("forecast")["versions"][0]["comparison"]
        self.assertGreater(comparison["learned_from"], 450)
        self.assertEqual(*(comparison["held"][side]["examples"] for side in ("running", "new")))

    def test_what_was_collected_is_still_learned_from_once_there_is_a_model(self):
        head, *rows = self.train_on_simulation(
            "match", "--id id --target shim --method ridge"
        ).splitlines()
        station = self.launch_station("")
        station.request_json("/models/Match/predict", "\n".join([head, *rows[:60]]))
        station.request_json("/predict", "\n".join([head, rows[60]]))
        station.stop()
        station = self.launch_station("match.lw")
        station.request_json("/predict", "\n".join([head, *rows[61:80]]))
        station.request_json("/models/match/labels", f"id,label\n{rows[60].split(',')[0]},1.3\n")
        line = "train match linewise.db --recipe MATCH --id id --target shim --method ridge -o m.lw"
        self.assertEqual(self.run_json_command(line)["validation"]["examples"], 80)
        station.request_json("/predict", f"{head}\n{rows[80].rsplit(',', 1)[0]},pending\n")
        self.assert_command_fails(
            line, error_pattern="record 81: the label of 'simulated-[0-9]+' is 'pending'"
        )
        comparison = station.retrain_model("match")["versions"][0]["comparison"]
        self.assertEqual(comparison["learned_from"] + comparison["held"]["new"]["examples"], 80)

    def test_standard_input(self):
        curves = generate_screws(150, 2)
        lines = "\n".join([*map(format_json, curves), "", "{not json", format_json(curves[0])])
        answers = self.run_json_lines_command("serve model.lw --stdin", input=lines)
        self.assert_predictions_match_labels(curves, answers[:150])
        self.assertEqual(answers[150]["verdict"], "unsure")
        self.assertEqual(answers[151:], mark_duplicates(answers[:1], 1))
        self.assertEqual(len({row["verdict_id"] for row in answers}), 151)
        self.assertEqual(self.run_json_lines_command("serve model.lw --stdin", input=""), [])


class Retraining(StationCase):
    def test_collect_label_and_train(self):
        station, curves = self.launch_station(""), generate_screws(45, 2)
        self.assertEqual(
            {
                row["prediction"]
                for row in station.request_json("/models/m6/predict", format_unlabelled_csv(curves))
            },
            {None},
        )
        labels = format_csv([["id", "label"], *(curve[:2] for curve in curves[:40])])
        self.assertEqual(
            station.request_json("/models/m6/labels", labels + "none,OK\n"),
            {"labelled": 40, "unknown": ["none"]},
        )
        model = self.run_json_command(
            "train classify linewise.db --target state --method lda -o model.lw"
        )
        self.assertEqual(model["examples"], 40)
        self.assert_command_fails(
            "train classify linewise.db -o good.lw", error_pattern="looks like labels", exit_code=2
        )
        self.assert_predictions_match_labels(
            generate_screws(9, 3), self.predict_screws(generate_screws(9, 3))
        )

    def test_retrain_promote_and_roll_back_under_load(self):
        station = self.launch_station("model.lw --sample 0.5")
        self.assertIn("no records", station.retrain_model()["retraining"]["failure"])
        swapped = {"OK": "OK", "loose": "tight", "tight": "loose"}
        station.request_json(
            PREDICT,
            format_csv(
                build_long_table(
                    [(name, swapped[state], rows) for name, state, rows in generate_screws(120, 2)]
                )
            ),
        )
        held = sum(row["held"] == "1" for row in station.fetch_records())
        comparison = station.retrain_model()["versions"][0]["comparison"]
        self.assertEqual(
            (comparison["learned_from"], comparison["held"]["new"]["examples"]), (120 - held, held)
        )
        self.assertLess(comparison["held"]["new"]["error"], 0.1)
        self.assertGreater(comparison["held"]["running"]["error"], 0.4)
        self.assertLess(comparison["sampled"]["new"]["examples"], held)
        loose = format_csv([["torque", "angle"], *generate_screws(2, 3)[1][2]])
        self.assertEqual(station.request_json(PREDICT, loose)[0]["prediction"], "loose")
        first_answer = station.request_json(PREDICT + "?id=resent", loose)
        codes = []
        sender = threading.Thread(
            target=lambda: codes.extend(station.send_request(PREDICT, loose)[0] for _ in range(200))
        )
        sender.start()
        while sender.is_alive():
            for number in (2, 1):
                station.request_json(f"/models/model/versions/{number}/promote", "")
        self.assertEqual(codes, [200] * 200)
        station.request_json("/models/model/versions/2/promote", "")
        station.stop()
        station = self.launch_station()
        self.assertEqual(station.request_json(PREDICT, loose)[0]["prediction"], "tight")
        self.assertEqual(
            station.request_json(PREDICT + "?id=resent", loose), mark_duplicates(first_answer, 1)
        )
        self.assertEqual(
            [change["action"] for change in station.fetch_model_status()["changes"][:2]],
            ["promoted", "rolled back"],
        )
        self.assertEqual(
            station.send_request("/models/model/versions/1")[1],
            (self.directory / "model.lw").read_bytes(),
        )

    def test_numbers_are_labelled_and_retrained(self):
        body = self.train_on_simulation("match", "--id id --target shim --method ridge")
        station = self.launch_station("match.lw")
        station.request_json(
            "/models/match/learn", (self.directory / "match/train.csv").read_text()
        )
        station.request_json("/predict", body)
        self.assertIn(
            "expected a number",
            station.request_json("/records/1/label", {"label": "thick"}, code=422)["error"],
        )
        station.request_json("/records/1/label", {"label": "1,5"})
        self.assertEqual(station.request_json("/records/1")["label"], "1.5")
        station.request_json("/records/1/label", {"label": None})
        held = station.retrain_model("match")["versions"][0]["comparison"]["held"]
        self.assertLess(held["new"]["examples"], body.count("\n") / 2)
        self.assertAlmostEqual(held["new"]["error"], held["running"]["error"], delta=0.002)

    def test_drift(self):
        station = self.launch_station()
        station.request_json(PREDICT, format_unlabelled_csv(generate_screws(400, 2)))
        self.assertEqual(station.fetch_model_status()["drift"], [])
        worn = [
            (name, state, [[torque, angle + 1.5] for torque, angle in rows])
            for name, state, rows in generate_screws(200, 3)
        ]
        station.request_json(PREDICT, format_unlabelled_csv(worn))
        self.assertRegex(
            " ".join(station.fetch_model_status()["drift"]),
            "unlike anything.*'angle' has moved from (8.9|9.0)",
        )

    def test_retention_keeps_labelled_records(self):
        station = self.launch_station()
        station.request_json(PREDICT, format_unlabelled_csv(generate_screws(500, 2)))
        station.request_json("/records/7/label", {"label": "ok"})
        station.stop()
        with sqlite3.connect(self.directory / "linewise.db") as store:
            store.execute("UPDATE records SET time = time - 3 * 86400 WHERE record < 500")
        station = self.launch_station("model.lw --keep 2")
        wait_until(lambda: len(station.fetch_records()) <= 2)
        self.assertEqual(
            [(row["record"], row["label"]) for row in station.fetch_records()],
            [("7", "OK"), ("500", "")],
        )
        self.assertEqual(store.execute("SELECT count(*) FROM contents").fetchone(), (2,))

    def test_other_databases_are_left_alone(self):
        self.launch_station()
        self.assert_command_fails("serve --port 0", error_pattern="another station")
        sqlite3.connect(self.directory / "other.db").execute("CREATE TABLE t (x)")
        for name, error_pattern in [
            ("other.db", "not a station's store"),
            ("train.csv", "not a database"),
        ]:
            before = (self.directory / name).read_bytes()
            self.assert_command_fails(f"serve --port 0 --store {name}", error_pattern=error_pattern)
            self.assertEqual((self.directory / name).read_bytes(), before)


if __name__ == "__main__":
    unittest.main()

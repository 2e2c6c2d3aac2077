"""Missing labels, the conforming class, and labeled files without --target."""

import json
import random
import unittest

from commands import CommandTestCase, build_long_table, generate_screws

MISSING_LABELS = ["#VALUE!", "#NV", "n.a.", "--", "#SPILL!", "#NOM?", "N/A", "<NA>", "???", "—"]
TRAIN_ONE_CLASS = "train classify d.csv --id id -o model.lw"


def relabel_curves(curves, labels):
    return [(key, labels.get(state, state), rows) for key, state, rows in curves]


class MissingLabels(CommandTestCase):
    def test_error_cells_and_placeholders_are_not_classes(self):
        curves = generate_screws(30, 1) + [
            (key, label, rows)
            for label, (key, _, rows) in zip(MISSING_LABELS, generate_screws(20, 2))
        ]
        report = self.run_json_command(*self.build_train_arguments(curves))
        self.assertCountEqual(report["columns"]["classes"], ["OK", "loose", "tight"])
        self.assertEqual(report["examples"], 30)
        self.assertEqual(self.run_json_command("evaluate model.lw train.csv")["examples"], 30)

    def test_none_dash_and_missing_are_classes(self):
        labels = {"OK": "none", "loose": "-", "tight": "missing"}
        report = self.run_json_command(
            *self.build_train_arguments(relabel_curves(generate_screws(30, 1), labels))
        )
        self.assertCountEqual(report["columns"]["classes"], labels.values())

    def test_categories_use_the_same_missing_markers(self):
        coatings = ["none", "missing", "zinc", "#NV"]
        rows = [[coatings[i % 4], i * 7 % 13, i % 4 + i * 7 % 13] for i in range(52)]
        self.write_file("d.csv", [["coating", "x", "y"], *rows])
        command_line = "train match d.csv --target y --method ridge -o model.lw"
        self.assertCountEqual(
            self.run_json_command(command_line)["columns"]["inputs"][0]["categories"], coatings[:3]
        )
        self.write_file("new.csv", [["coating", "x"], ["#NV", 5], ["", 5]])
        marked, empty = self.run_predict("new.csv")
        self.assertEqual(marked["prediction"], empty["prediction"])

    def test_conventional_conforming_label_selects_directory_level(self):
        for i, (key, state, rows) in enumerate(
            relabel_curves(generate_screws(24, 1), {"OK": "iO"})
        ):
            self.write_file(f"runs/day{i % 2}/{state}/{key}.csv", [["torque", "angle"], *rows])
        report = self.run_json_command("train classify runs --method lda -o model.lw")
        self.assertCountEqual(report["columns"]["classes"], ["iO", "loose", "tight"])


class ConformingLabel(CommandTestCase):
    def evaluate_verdicts(self, labels, options=""):
        self.write_file(
            "test.csv", build_long_table(relabel_curves(generate_screws(60, 2), labels))
        )
        return self.run_json_command(f"evaluate model.lw test.csv --target state {options}")[
            "verdicts"
        ]

    def test_one_class_model_requires_conforming_label(self):
        self.write_file("d.csv", build_long_table(generate_screws(60, 1, ["OK"])))
        self.run_command(TRAIN_ONE_CLASS)
        verdicts = self.evaluate_verdicts({"OK": 1, "loose": 0, "tight": 0}, "--ok 1")
        self.assertEqual((verdicts["escapes"]["of"], verdicts["false_rejects"]["of"]), (40, 20))
        command_line = "evaluate model.lw test.csv --target state"
        self.assert_command_fails(command_line, error_pattern="--ok.*0, 1", exit_code=2)
        self.assert_command_fails(f"{command_line} --ok 2", error_pattern="label '2'", exit_code=2)
        self.assertEqual(self.evaluate_verdicts({"OK": "PASS"}), verdicts)
        self.assertEqual(self.evaluate_verdicts({"OK": "bent"}, "--ok OK")["escapes"]["of"], 60)

    def test_conforming_class_of_classifier_is_fixed(self):
        self.run_command(*self.build_train_arguments(generate_screws(30, 1)))
        self.assertEqual(self.evaluate_verdicts({}, "--ok ok"), self.evaluate_verdicts({}))
        self.assert_command_fails(
            "evaluate model.lw test.csv --ok loose",
            error_pattern="conforming class is OK",
            exit_code=2,
        )


class OmittedTarget(CommandTestCase):
    def write_curves(self, column, values):
        labels = dict(zip(["OK", "loose", "tight"], values))
        header, *rows = build_long_table(relabel_curves(generate_screws(60, 1), labels))
        self.write_file("d.csv", [[header[0], column, *header[2:]], *rows])

    def test_a_likely_label_column_stops_training(self):
        for column, values in [
            ("state", ["OK", "loose", "tight"]),
            ("Machine failure", [0, 0, 1]),
            ("QualityCode", [100, 230, 410]),
            ("defect", ["", "", "burr"]),
            ("kind", ["a", "b", "c"]),
            ("k", [1, 2, 3]),
        ]:
            with self.subTest(column):
                self.write_curves(column, values)
                self.assert_command_fails(
                    TRAIN_ONE_CLASS, error_pattern=f"'{column}' looks like labels", exit_code=2
                )
                self.assertEqual(
                    self.run_json_command(f"{TRAIN_ONE_CLASS} --target none")["examples"], 60
                )

    def test_inputs_do_not_hide_the_labels(self):
        self.write_curves("result", ["OK", "NOK", "NOK"])
        self.assert_command_fails(
            f"{TRAIN_ONE_CLASS} --inputs torque", error_pattern="'result' looks like", exit_code=2
        )

    def test_settings_and_one_label_are_accepted(self):
        columns = {"shift": [1, 2, 3], "rpm": [200, 300, 300], "state": ["OK"] * 3}
        for column, values in columns.items():
            self.write_curves(column, values)
            self.assertEqual(self.run_json_command(TRAIN_ONE_CLASS)["method"], "nearest")

    def test_reads_headerless_files_of_any_column_count(self):
        rng = random.Random(1)
        for sample_count in (1, 2, 14, 15, 16):
            for name in ("train.tsv", "test.tsv"):
                rows = [
                    [k, *(round(rng.gauss(9 * k, 1), 3) for _ in range(sample_count))]
                    for k in [1, 2, 3] * 10
                ]
                self.write_file(name, "".join("\t".join(map(str, row)) + "\n" for row in rows))
            report = self.run_json_command("train classify train.tsv --method lda -o model.lw")
            self.assertEqual(report["columns"]["classes"], ["1", "2", "3"])
            self.assertEqual(report["columns"]["longest"], sample_count)
            self.assertEqual(self.run_json_command("evaluate model.lw test.tsv")["error"], 0)


class RexrothWorkpiece(CommandTestCase):
    def test_the_id_code_is_the_default_group(self):
        for i, (key, state, rows) in enumerate(generate_screws(30, 1)):
            graph = {"torque values": [row[0] for row in rows]}
            run = {"id code": f"w{i // 5}", "tightening steps": [{"graph": graph}]}
            self.write_file(f"runs/{state}/{key}.json", json.dumps(run))
        report = self.run_json_command("train classify runs --method lda -o model.lw")
        self.assertEqual(report["columns"]["group"], "id code")
        self.assertEqual(len(self.run_predict("runs")), 30)


if __name__ == "__main__":
    unittest.main()

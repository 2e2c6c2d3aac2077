"""Dialects of delimited text, directories, and Bosch Rexroth JSON."""

import gzip
import json
import unittest

from commands import CommandTestCase, build_long_table, generate_screws

PLAIN_CSV = "part,torque,angle\nA,0.5,1200.25\nA,-1.25,3\nB,2,4.5\n"
EXPECTED = (3, [("part", None, None), ("torque", -1.25, 2), ("angle", 3, 1200.25)])
HEADER_LINE, BODY = PLAIN_CSV.split("\n", 1)
DECIMAL_COMMA_CSV = PLAIN_CSV.replace(",", ";").replace(".", ",")


class DelimitedText(CommandTestCase):
    def read_column_ranges(self, content, *options):
        report = self.run_json_command("inspect", self.write_file("d.csv", content), *options)
        return report["rows"], [(c["name"], c.get("min"), c.get("max")) for c in report["columns"]]

    def test_dialects_match_plain_csv(self):
        variants = {
            "gzip": gzip.compress(PLAIN_CSV.encode()),
            "utf-16": PLAIN_CSV.encode("utf-16"),
            "byte-order mark": PLAIN_CSV.encode("utf-8-sig"),
            "crlf": PLAIN_CSV.replace("\n", "\r\n"),
            "cr": PLAIN_CSV.replace("\n", "\r"),
            "no final newline": PLAIN_CSV.strip(),
            "tabs": PLAIN_CSV.replace(",", "\t"),
            "spaces": PLAIN_CSV.replace(",", "   "),
            "padded": PLAIN_CSV.replace(",", " , "),
            "decimal commas": DECIMAL_COMMA_CSV,
            "thousands points": DECIMAL_COMMA_CSV.replace("1200", "1.200"),
            "thousands commas": PLAIN_CSV.replace("1200.25", '"1,200.25"'),
            "Unicode minus": PLAIN_CSV.replace("-", "\u2212"),
            "named separator": "sep=;\n" + DECIMAL_COMMA_CSV,
            "titles": "Line 4, station 2\nShift,3\n\n" + PLAIN_CSV,
            "padded title": "Report,,\n,,\n" + PLAIN_CSV,
            "comments": '# a "note\n' + PLAIN_CSV + "# end\n",
            "units": f"{HEADER_LINE}\n,Nm,deg\n{BODY}",
            "empty rows": PLAIN_CSV.replace("\n", "\n\n,,\n"),
            "repeated header": PLAIN_CSV.replace("B,", HEADER_LINE + "\nB,"),
            "total": PLAIN_CSV + "Total,1.25,1207.75\n",
        }
        for name, content in variants.items():
            with self.subTest(name):
                self.assertEqual(self.read_column_ranges(content), EXPECTED)

    def test_reads_single_column_with_decimal_commas(self):
        self.assertEqual(
            self.read_column_ranges("torque\n1,5\n2,25\n3\n"), (3, [("torque", 1.5, 3)])
        )

    def test_reads_file_without_header(self):
        self.assertEqual(
            self.read_column_ranges("1,2.5\n3,4\n"), (2, [("column1", 1, 3), ("column2", 2.5, 4)])
        )

    def test_ambiguous_number_requires_decimal_option(self):
        content = "a;b\n1,234;1\n5,678;2\n"
        self.assert_command_fails(
            "inspect", self.write_file("d.csv", content), error_pattern="line 2.*'1,234'.*--decimal"
        )
        self.assertEqual(
            self.read_column_ranges(content, "--decimal", "comma")[1][0], ("a", 1.234, 5.678)
        )
        self.assertEqual(
            self.read_column_ranges(content, "--decimal", "point")[1][0], ("a", 1234, 5678)
        )

    def test_malformed_file_error_gives_location(self):
        for content, message in [
            ("", "is empty"),
            (HEADER_LINE + "\n", "no rows"),
            (PLAIN_CSV + "B,3", "line 5: expected 3 cells, got 2"),
            (PLAIN_CSV + "B,1,2,3\nB,1,2\n", "line 5: expected 3 cells, got 4"),
            (PLAIN_CSV + 'B,1,"2\nB,3,4\n', "line 5: expected a closing quote"),
            (PLAIN_CSV + "\nname,force,way\nC,1,2\n", "line 6: a second table"),
            ("a,a\n1,2\n", "column 2: duplicate column name 'a'"),
            (PLAIN_CSV + "\0", "line 5: expected text, got a NUL byte"),
            (gzip.compress(PLAIN_CSV.encode())[:-9], "truncated or corrupt"),
            ("1," * 100001, "limit of 100000 columns"),
        ]:
            with self.subTest(message):
                self.assert_command_fails(
                    "inspect", self.write_file("d.csv", content), error_pattern=message
                )
        self.assert_command_fails("inspect", "absent.csv", error_pattern="cannot read absent.csv")

    def test_result_is_independent_of_thread_count(self):
        rows = [["id", "x"]] + [[f"curve-number-{i // 50}", i] for i in range(120000)]
        rows[100000][1] = "oops"
        reports = [
            self.run_json_command(
                "inspect", self.write_file("d.csv", rows), "--id", "id", "--threads", n
            )
            for n in (1, 3)
        ]
        self.assertEqual(reports[0], reports[1])
        self.assertEqual(reports[0]["curves"], {"count": 2400, "shortest": 50, "longest": 50})
        self.assertIn("line 100001,", reports[0]["problems"][0])

    def test_time_column_sorts_rows(self):
        self.run_command(*self.build_train_arguments(generate_screws(30, 1)))
        expected = self.predict_screws(generate_screws(3, 2))
        header, *rows = build_long_table(generate_screws(3, 2))
        for time_format in (
            "2024-03-01T10:{:02}:{:02}.5+01:00",
            "01.03.2024 10:{:02}:{:02}",
            "{}{:02}",
        ):
            timed_rows = [[time_format.format(*divmod(i, 60)), *row] for i, row in enumerate(rows)]
            self.write_file("t.csv", [["at", *header], *timed_rows[::-1]])
            self.assertEqual(self.run_predict("t.csv", "--time", "at")[::-1], expected)

    def test_time_wraps_at_midnight_and_missing_time_fails_one_curve(self):
        self.run_command(*self.build_train_arguments(generate_screws(30, 1)))
        expected = self.predict_screws(generate_screws(2, 2))
        header, *rows = build_long_table(generate_screws(2, 2))
        timed_rows = [
            [f"23:59:{40 + i}" if i < 20 else f"00:{i // 60:02}:{i % 60:02}", *row]
            for i, row in enumerate(rows)
        ]
        timed_rows[-3][0] = ""
        predictions = self.run_predict(
            self.write_file("t.csv", [["at", *header], *timed_rows]), "--time", "at", exit_code=1
        )
        self.assertEqual(predictions[0], expected[0])
        self.assertIn("column 'at'", predictions[1]["note"])

    def test_ambiguous_date_requires_dates_option(self):
        arguments = [
            "inspect",
            self.write_file("d.csv", "at,x\n01/02/2024,1\n02/01/2024,2\n"),
            "--time",
            "at",
        ]
        self.assert_command_fails(*arguments, error_pattern="--dates day-first")
        self.assertEqual(
            self.run_json_command(*arguments, "--dates", "day-first")["columns"][0]["type"], "time"
        )

    def test_labels_that_differ_in_case_or_spaces_are_one_class(self):
        content = 'y,x\nok,1\nOK,2\n" OK",3\n1,4\n1.0,5\n1,6\n'
        classes = self.run_json_command(
            "inspect", self.write_file("d.csv", content), "--target", "y"
        )["classes"]
        self.assertEqual(classes, [{"name": "1", "examples": 3}, {"name": "OK", "examples": 3}])

    def test_each_column_has_its_own_decimal_mark(self):
        content = "run;torque\n4711.01;1,250\n4711.02;1,375\n"
        self.assert_command_fails(
            "inspect", self.write_file("d.csv", content), error_pattern="'1,250'.*--decimal"
        )
        self.assertEqual(
            self.read_column_ranges(content + "4711.03;0,999\n")[1][1], ("torque", 0.999, 1.375)
        )

    def test_rows_that_start_with_a_hash_are_data(self):
        self.assertEqual(
            self.read_column_ranges("x,y\n1,2\n#NAME?,3\n4,5\n"), (3, [("x", 1, 4), ("y", 2, 5)])
        )
        self.assertEqual(self.read_column_ranges("id,y\n#1,OK\n#2,NOK\n")[0], 2)

    def test_string_rows_below_header_are_data(self):
        content = "run,result\nA17,OK\nA18,NOK\n" + "".join(f"{i},OK\n" for i in range(6))
        self.assertEqual(self.read_column_ranges(content, "--target", "result")[0], 8)

    def test_skips_summary_rows(self):
        self.assertEqual(
            self.read_column_ranges(PLAIN_CSV + "Max,9,9999\nAverage,-7,0\n"), EXPECTED
        )

    def test_reads_standard_input(self):
        self.assertIn("3 rows", self.run_command("inspect", "-", input=PLAIN_CSV).stdout)


def build_rexroth_run(rows):
    def build_graph(part):
        return {
            "torsion release": 31,
            "torque values": [row[0] for row in part],
            "angle values": [f"{row[1]:>8}" for row in part],
            "torqueRed values": [0] * len(part),
            "time values": [0.0] * len(part),
        }

    steps = [{"result": "OK", "graph": build_graph(part)} for part in (rows[:10], rows[10:])]
    return json.dumps({"result": "NOK", "torque unit": "Nm", "tightening steps": steps})


class Directories(CommandTestCase):
    def setUp(self):
        super().setUp()
        self.curves = sorted(generate_screws(9, 1))
        self.run_command(*self.build_train_arguments(self.curves))
        self.expected = self.predict_screws(self.curves)

    def train_classifier(self, *arguments):
        return self.run_command(
            "train", "classify", *arguments, "--method", "lda", "-o", "model.lw"
        )

    def test_subdirectories_are_labels(self):
        for name, state, rows in self.curves:
            self.write_file(f"runs/{state}/{name}.csv", [["torque", "angle"], *rows])
        self.write_file("runs/.hidden/x.csv", "junk")
        self.train_classifier("runs")
        self.assertEqual(sorted(self.run_predict("runs"), key=lambda row: row["id"]), self.expected)
        self.assertEqual(self.run_predict("runs/OK/s1-0.csv"), self.expected[:1])
        self.assertEqual(self.run_json_command("evaluate", "model.lw", "runs")["error"], 0)

    def test_selects_directory_level_with_classes_as_target(self):
        for i, (name, state, rows) in enumerate(self.curves):
            numbered = [[n, *row] for n, row in enumerate(rows)]
            self.write_file(
                f"runs/day{i % 2}/{state}/{name}.csv", [["ID", "torque", "angle"], *numbered]
            )
        self.train_classifier("runs", "--target", "state")
        self.assertEqual(sorted(self.run_predict("runs"), key=lambda row: row["id"]), self.expected)
        self.assertEqual(self.run_predict("runs/day0/OK/s1-0.csv"), self.expected[:1])
        self.assertEqual(self.run_json_command("evaluate", "model.lw", "runs/day0")["error"], 0)

    def test_misspelled_target_does_not_fall_back_to_subdirectories(self):
        for i, curve in enumerate(self.curves):
            self.write_file(
                f"runs/station{i % 2}/{i}.csv", [row[1:] for row in build_long_table([curve])]
            )
        self.assert_command_fails(
            "train",
            "classify",
            "runs",
            "--target",
            "staet",
            "-o",
            "m",
            error_pattern="no column 'staet'",
        )

    def test_labels_are_not_joined_on_a_row_counter(self):
        for i, (_, _, rows) in enumerate(self.curves):
            self.write_file(f"runs/{i}.csv", [["torque", "angle"], *rows])
        labels = [[8 - i, i, curve[1]] for i, curve in enumerate(self.curves)]
        arguments = ["evaluate", "model.lw", "runs", "--labels"]
        self.assertEqual(
            self.run_json_command(
                *arguments, self.write_file("a.csv", [["No", "file", "state"], *labels])
            )["error"],
            0,
        )
        self.assert_command_fails(
            *arguments,
            self.write_file("b.csv", [["No", "x", "state"], *labels]),
            error_pattern="both 'No' and 'x'",
        )

    def test_equal_file_names_get_distinct_ids(self):
        for i, (_, state, rows) in enumerate(self.curves):
            self.write_file(f"runs/{state}/{i // 3}.csv", [["torque", "angle"], *rows])
        self.assertEqual([row["id"] for row in self.run_predict("runs")][2:4], ["OK/2", "loose/0"])

    def test_joins_label_file_to_rexroth_runs(self):
        for name, _, rows in self.curves:
            self.write_file(f"runs/{name}.json", build_rexroth_run(rows))
        self.assertEqual(self.run_predict("runs"), self.expected)
        labels = [[7, state, name + ".json"] for name, state, _ in self.curves[::-1]]
        self.write_file("runs/labels.csv", [["wear", "result", "file"], *labels])
        self.train_classifier(
            "runs", "--labels", "runs/labels.csv", "--target", "result", "--inputs", "torque,angle"
        )
        self.assertEqual(self.run_predict("new.csv"), self.expected)
        self.assertEqual(self.run_predict("runs/s1-0.json"), self.expected[:1])
        self.write_file(
            "conflicting.csv", [["wear", "result", "file"], *labels, [7, "loose", "s1-0"]]
        )
        self.assert_command_fails(
            "inspect",
            "runs/s1-0.json",
            "--labels",
            "conflicting.csv",
            error_pattern="line 11.*conflicting labels for 's1-0'",
        )

    def test_corrupt_file_fails_only_its_own_prediction(self):
        for name, _, rows in self.curves[:3]:
            self.write_file(f"runs/{name}.json", build_rexroth_run(rows))
        self.write_file("runs/s1-1.json", build_rexroth_run(self.curves[1][2])[:200])
        predictions = self.run_predict("runs", exit_code=1)
        self.assertEqual(predictions[::2], self.expected[:3:2])
        self.assertIn("s1-1.json, line 1, column 201", predictions[1]["note"])


if __name__ == "__main__":
    unittest.main()

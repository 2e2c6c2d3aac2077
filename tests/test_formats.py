"""XLSX, JSON, .ts, wide format and multiple files give the same predictions as plain CSV."""

import csv
import gzip
import io
import json
import resource
import unittest
import zipfile

from commands import PROGRAM, CommandTestCase, build_long_table, generate_screws

CURVES = generate_screws(12, 1)
HEADER, *ROWS = build_long_table(CURVES)


def build_workbook(sheets, styles="", date1904=0):
    """Returns XLSX bytes. A cell is a string, a number, None, or (number, style index)."""
    strings, parts = [], {}

    def format_cell(value, reference):
        value, style = value if isinstance(value, tuple) else (value, 0)
        if isinstance(value, str):
            strings.append(
                f"<si><r><t>{value[:1]}</t></r><r><t>{value[1:]}</t></r><rPh><t>x</t></rPh></si>"
            )
            return f'<c r="{reference}" t="s"><v>{len(strings) - 1}</v></c>'
        return "" if value is None else f'<c r="{reference}" s="{style}"><v>{value:.17g}</v></c>'

    def format_row(row, number):
        cells = (format_cell(value, f"{chr(65 + i)}{number}") for i, value in enumerate(row))
        return f'<row r="{number}">{"".join(cells)}</row>'

    for number, rows in enumerate(sheets.values()):
        body = "".join(format_row(row, r) for r, row in enumerate(rows, 1) if row)
        parts[f"xl/s{number}.xml"] = f"<worksheet><sheetData>{body}</sheetData></worksheet>"
    names = "".join(f'<sheet name="{name}" r:id="r{i}"/>' for i, name in enumerate(sheets))
    relationships = "".join(
        f'<Relationship Id="r{i}" Target="s{i}.xml"/>' for i in range(len(sheets))
    )
    parts["xl/workbook.xml"] = f'<workbook><workbookPr date1904="{date1904}"/>{names}</workbook>'
    parts["xl/_rels/workbook.xml.rels"] = f"<Relationships>{relationships}</Relationships>"
    parts["xl/sharedStrings.xml"] = f"<sst>{''.join(strings)}</sst>"
    parts["xl/styles.xml"] = f"<styleSheet>{styles}</styleSheet>"
    archive_bytes = io.BytesIO()
    with zipfile.ZipFile(archive_bytes, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return archive_bytes.getvalue()


def get_channel(curve, channel_index):
    return [row[channel_index] for row in curve[2]]


class Formats(CommandTestCase):
    def setUp(self):
        super().setUp()
        self.run_command(*self.build_train_arguments(generate_screws(30, 2)))
        self.expected = self.predict_screws(CURVES)

    def assert_predictions_match_csv(self, name, content, *options, has_numbered_ids=False):
        expected = [
            {**row, "id": str(i + 1)} if has_numbered_ids else row
            for i, row in enumerate(self.expected)
        ]
        self.assertEqual(self.run_predict(self.write_file(name, content), *options), expected)

    def test_reads_and_selects_worksheets(self):
        table = [["Line 4"], [], HEADER, *ROWS]
        self.assert_predictions_match_csv(
            "a.xlsx", build_workbook({"Notes": [["Read me"]], "Runs": table, "Empty": []})
        )
        two_sheets = build_workbook({"Monday": [HEADER, *ROWS[:40]], "Tuesday": table})
        self.assert_predictions_match_csv("b.xlsx", two_sheets, "--sheet", "tuesday")
        self.assert_predictions_match_csv("b.xlsx", two_sheets, "--sheet", 2)
        self.assert_command_fails(
            "predict model.lw b.xlsx", error_pattern="--sheet as one of: Monday, Tuesday"
        )
        self.assert_command_fails(
            "inspect",
            self.write_file("cut.xlsx", two_sheets[:900]),
            error_pattern="corrupt workbook",
        )
        rows = [HEADER, ["a", None, 0.1, 9], ["a", None, "oops", 9], ["a", None, 0.1, 9]]
        result = self.run_command(
            "predict",
            "model.lw",
            self.write_file("c.xlsx", build_workbook({"s": rows})),
            exit_code=1,
        )
        self.assertIn("c.xlsx, line 3, column 'torque'", result.stderr)

    def test_reads_workbook_dates_and_padded_numbers(self):
        styles = '<numFmt numFmtId="164" formatCode="0000"/><cellXfs><xf numFmtId="0"/>'
        styles += '<xf numFmtId="22"/><xf numFmtId="164"/></cellXfs>'
        for date1904, day in ((0, 45292), (1, 43830)):
            rows = [
                ["id", "made", "mass"],
                *([(i, 2), (day + i / 2, 1), 0.1 * i] for i in (1, 2, 3)),
            ]
            self.write_file("d.xlsx", build_workbook({"s": rows}, styles, date1904))
            self.run_command("train retrieve d.xlsx --inputs mass --families 1 -o cases.lw")
            listed = [list(row.values())[:3] for row in self.run_csv_command("cases list cases.lw")]
            self.assertEqual(
                listed[::2],
                [["0001", "2024-01-01 12:00:00", "0.1"], ["0003", "2024-01-02 12:00:00", "0.3"]],
            )

    def test_reads_common_json_layouts(self):
        records = [dict(zip(HEADER, row)) for row in ROWS]
        columns = {name: [row[i] for row in ROWS] for i, name in enumerate(HEADER)}
        curves = [
            {"ID": c[0], "data": {"torque": get_channel(c, 0), "angle": get_channel(c, 1)}}
            for c in CURVES
        ]
        sampled = [
            {"id": c[0], "samples": [dict(zip(HEADER[2:], row)) for row in c[2]]} for c in CURVES
        ]
        for content in [
            records,
            columns,
            curves,
            sampled,
            {"line": 4, "data": records},
            {"runs": curves},
            {"columns": HEADER, "data": ROWS},
            {name: dict(enumerate(values)) for name, values in columns.items()},
        ]:
            self.assert_predictions_match_csv("d.json", json.dumps(content, indent=1))
        self.assert_predictions_match_csv("d.jsonl", "\r\n".join(map(json.dumps, records)))
        self.assert_predictions_match_csv(
            "d.jsonl", "\n".join(json.dumps(c["data"]) for c in curves), has_numbered_ids=True
        )
        self.assertEqual(
            self.run_json_command("inspect", self.write_file("n.json", '[{"x":NaN},{"x":"1,5"}]'))[
                "columns"
            ][0]["max"],
            1.5,
        )
        self.assert_command_fails(
            "inspect",
            self.write_file("e.json", '{"a":[1,2],"b":[1]}'),
            error_pattern="'a' has 2 values but 'b' has 1",
        )

    def test_reads_wide_format(self):
        names = [f"{name}_{i}" for name in HEADER[2:] for i in range(50)]
        rows = [
            [c[0], *(v for k in (0, 1) for v in (get_channel(c, k) + [""] * 50)[:50])]
            for c in CURVES
        ]
        self.assert_predictions_match_csv("wide.csv", [["id", *names], *rows])
        self.assert_predictions_match_csv(
            "wide.csv", [names, *(row[1:] for row in rows)], has_numbered_ids=True
        )

    def test_reads_ts_and_ucr_formats(self):
        curves, test_curves = generate_screws(30, 1), generate_screws(6, 2)
        for name, header, line in [
            (
                "ts",
                "#About\n@classLabel true a b\n@data\n",
                lambda c: ":".join(
                    [*(",".join(map(str, get_channel(c, k))) for k in (0, 1)), c[1]]
                ),
            ),
            (
                "tsv",
                "",
                lambda c: "\t".join(
                    map(str, [len(c[1]) + (c[1] == "tight"), *get_channel(c, 0)[-20:]])
                ),
            ),
        ]:
            for stem, subset in (("train", curves), ("test", test_curves)):
                self.write_file(f"{stem}.{name}", header + "\n".join(map(line, subset)) + "\n")
            self.run_command(f"train classify train.{name} --method lda -o m.lw")
            metrics = self.run_json_command(f"evaluate m.lw test.{name}")
            self.assertEqual(
                (metrics["examples"], metrics["error"], len(metrics["classes"])), (6, 0, 3)
            )

    def test_reads_multiple_paths(self):
        self.write_file("a.csv", build_long_table(CURVES[:5]))
        self.write_file(
            "more/b.json",
            json.dumps([dict(zip(HEADER, row)) for row in build_long_table(CURVES[5:])[1:]]),
        )
        self.assertEqual(self.run_predict("a.csv", "more"), self.expected)

    def test_rejects_different_sample_rate(self):
        def build_timed_table(curves, interval):
            return [
                [*HEADER, "time"],
                *([*c[:2], *row, i * interval] for c in curves for i, row in enumerate(c[2])),
            ]

        self.write_file("slow.csv", build_timed_table(generate_screws(30, 2), 0.002))
        self.run_command("train classify slow.csv --id id --target state --method lda -o model.lw")
        predictions = self.run_predict(
            self.write_file("fast.csv", build_timed_table(CURVES[:1], 0.001)), exit_code=1
        )
        self.assertIn(
            "'time': expected an interval of 0.002 as in training, got 0.001",
            predictions[0]["note"],
        )

    def test_inspect_reports_data_quality_warnings(self):
        rows = [
            [*row, n, 7, len(row[1]) + (row[1] == "tight") + n % 7 / 9]
            for n, row in enumerate(ROWS)
        ]
        rows += [["again", *row[1:]] for row in rows if row[0] == "s1-0"]
        self.write_file("d.csv", [[*HEADER, "n", "fixed", "verdict"], *rows])
        warnings = " ".join(self.run_json_command("inspect d.csv --id id --target state")["traps"])
        self.assertRegex(
            warnings,
            "^'n' counts rows.*'fixed' is constant.*"
            "'verdict' alone determines.*'again' is a copy of 's1-0'",
        )

    def test_escapes_formulas_in_files_but_not_on_standard_output(self):
        ids = ["=1+1", "@x", "-cmd", "-5", "螺丝"]
        curves = [(name, *curve[1:]) for name, curve in zip(ids, CURVES)]
        self.assertEqual([row["id"] for row in self.predict_screws(curves)], ids)
        self.run_command("predict model.lw new.csv -o out.csv")
        saved = (self.directory / "out.csv").read_text("utf-8")
        self.assertEqual(
            [row[0] for row in csv.reader(io.StringIO(saved))],
            ["\ufeffid", "'=1+1", "'@x", "'-cmd", "-5", "螺丝"],
        )
        self.assert_command_fails(
            "predict model.lw new.csv -o new.csv", error_pattern="would overwrite", exit_code=2
        )

    def test_reads_record_without_members(self):
        self.write_file("empty.json", "[{}]")
        self.assertIn("1 row", self.run_command("inspect empty.json").stdout)
        self.assert_command_fails(
            "train match empty.json --target y -o m.lw", error_pattern="no column 'y'"
        )

    def test_rejects_oversized_input_within_memory_limit(self):
        def limit_memory():
            if b"__asan_init" not in program:
                resource.setrlimit(resource.RLIMIT_DATA, (700 << 20, 700 << 20))

        with open(PROGRAM, "rb") as file:
            program = file.read()
        for name, content, message in [
            ("deep.json", '{"a":' * 100000, "limit of 64 levels"),
            ("bomb.csv.gz", gzip.compress(b"1,2\n" * (1 << 22)) * 100, "limit of 300 times"),
            ("sparse.json", json.dumps([{f"k{i}": 1} for i in range(20000)]), "too sparse"),
            ("long.csv", "x" * (17 << 20), "limit of 16 MiB"),
            ("wide.csv", "1," * 200000, "limit of 100000 columns"),
        ]:
            self.assert_command_fails(
                "inspect",
                self.write_file(name, content),
                error_pattern=message,
                preexec_fn=limit_memory,
            )


if __name__ == "__main__":
    unittest.main()

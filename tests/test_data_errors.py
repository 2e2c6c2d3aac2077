"""Data errors that would give confident but wrong predictions if they went undetected."""

import datetime
import random
import unittest

from commands import CommandTestCase, build_long_table, generate_screws

START = datetime.datetime(2024, 1, 1)
# Each is asserted both present and absent, so that rewording a note fails a test.
GAP_NOTE = "time gap"
OUTLIER_NOTE = "this outlier is treated as a missing value"
LEAKAGE_NOTE = "alone determines the target"


def generate_gearboxes(count=80):
    """Returns synthetic rows. The supplier is categorical: 205 needs the thickest shim."""
    rng, rows = random.Random(1), []
    for number in range(count):
        gap, supplier = round(rng.uniform(128, 129), 3), rng.choice([101, 205, 310])
        shim = gap - 127 + 0.3 * (supplier == 205) + rng.gauss(0, 0.005)
        rows.append([f"g{number}", gap, supplier, round(shim, 4)])
    return rows


class RowOrder(CommandTestCase):
    def assert_forecast_follows_time_order(
        self, header, get_time_cells, options="", newest_first=True
    ):
        rows = [[*get_time_cells(step), round(1 + 0.01 * step, 2)] for step in range(60)]
        self.write_file("log.csv", [[*header, "wear"], *(rows[::-1] if newest_first else rows)])
        self.run_command(f"train forecast log.csv --target wear --method drift -o m.lw {options}")
        self.assertAlmostEqual(
            float(self.run_csv_command("predict m.lw log.csv")[0]["prediction"]), 1.6, 3
        )

    def test_combines_date_and_time_of_day(self):
        def get_time_cells(step):
            return str(START + datetime.timedelta(hours=8 * step)).split()

        self.assert_forecast_follows_time_order(["Date", "Time"], get_time_cells)
        self.assert_forecast_follows_time_order(
            ["Uhrzeit", "Tag"], lambda step: get_time_cells(step)[::-1], newest_first=False
        )

    def test_reads_numeric_dates(self):
        self.assert_forecast_follows_time_order(
            ["date"], lambda step: [f"{START + datetime.timedelta(step):%Y%m%d}"]
        )
        self.assertNotIn(GAP_NOTE, self.run_command("predict m.lw log.csv").stderr)
        lines = (self.directory / "log.csv").read_text().splitlines(keepends=True)
        self.write_file("log.csv", "".join(lines[:20] + lines[25:]))
        self.assertIn(GAP_NOTE, self.run_command("predict m.lw log.csv").stderr)
        self.assert_forecast_follows_time_order(["time"], lambda step: [60 * step])

    def test_unsorted_date_columns_require_time_option(self):
        def get_time_cells(step):
            return [
                (START + datetime.timedelta(step + offset_days)).date() for offset_days in (0, 30)
            ]

        self.assert_forecast_follows_time_order(
            ["measured", "due"], get_time_cells, newest_first=False
        )
        self.assert_forecast_follows_time_order(
            ["measured", "due"], get_time_cells, "--time measured"
        )
        self.assert_command_fails(
            "train forecast log.csv --target wear -o m.lw", error_pattern="'measured'.*--time"
        )

    def test_rejects_frequent_duplicate_dates(self):
        def get_time_cells(step):
            return [(START + datetime.timedelta(step // 3)).date()]

        self.assert_forecast_follows_time_order(
            ["date"], get_time_cells, "--time none", newest_first=False
        )
        self.assert_command_fails(
            "train forecast log.csv --target wear -o m.lw", error_pattern="--time none"
        )


class Tables(CommandTestCase):
    TRAIN = "train match d.csv --id id --target shim --method ridge -o m.lw --categories supplier"

    def write_table(self, rows):
        self.write_file("d.csv", [["id", "gap", "supplier", "shim"], *rows])

    def test_reads_numeric_column_as_categorical(self):
        self.write_table(generate_gearboxes())
        self.assertLess(self.run_json_command(self.TRAIN)["validation"]["rmse"], 0.01)
        self.assert_command_fails(self.TRAIN + "s", error_pattern="no column 'suppliers'")
        self.write_table([["new", 128.5, 400, ""]])
        self.assertIn(
            "not in the training set", self.run_csv_command("predict m.lw d.csv")[0]["note"]
        )

    def test_reports_and_ignores_data_entry_error(self):
        for column, name, value in [(3, "shim", 126), (1, "gap", 0), (3, "shim", -999)]:
            rows = generate_gearboxes()
            rows[7][column] = value
            self.write_table(rows)
            expected_note = "a sentinel" if value < 0 else f"'{name}' is {value} for 'g7'"
            self.assertIn(expected_note, self.run_command(self.TRAIN).stderr)
            self.write_table(generate_gearboxes())
            self.assertLess(self.run_json_command("evaluate m.lw d.csv")["rmse"], 0.02)

    def test_rare_part_variant_is_not_an_outlier(self):
        self.write_table(
            generate_gearboxes(300) + [[f"big{i}", 250 + i, 101, 123 + i] for i in range(4)]
        )
        self.assertNotIn(OUTLIER_NOTE, self.run_command(self.TRAIN).stderr)

    def test_reports_outlier_in_series(self):
        wear = [[round(1 + 0.01 * step + 0.001 * (step % 3), 3)] for step in range(150)]
        self.write_file("d.csv", [["wear"], *wear[:40], [140], *wear[41:]])
        notes = self.run_command("train forecast d.csv --target wear -o m.lw").stderr
        self.assertIn("'wear' is 140 for step 41", notes)
        self.assertIn(OUTLIER_NOTE, notes)
        self.assertAlmostEqual(
            float(self.run_csv_command("predict m.lw d.csv")[0]["prediction"]), 2.5, 2
        )

    def test_assigns_only_parts_in_stock(self):
        self.write_table(generate_gearboxes())
        self.run_command(self.TRAIN)
        self.write_table([[name, 128.5, 101, ""] for name in "abc"])
        command_line = "match m.lw d.csv --stock stock.csv --tolerance 0.1"
        for other_column, count in [
            ("min stock", "qty"),
            ("Stock No.", "库存"),
            ("qty ordered", "stock"),
        ]:
            self.write_file(
                "stock.csv", [["shim", other_column, count], [1.5, 4001, 0], [1.51, 4002, 1]]
            )
            self.assertEqual(self.run_json_command(command_line)["matched"], 1)
        self.write_file("stock.csv", "shim,qty,available\n1.5,3,0\n")
        self.assert_command_fails(command_line, error_pattern="both 'qty' and 'available'")
        self.write_file("stock.csv", "shim,voorraad\n1.5,0\n1.6,7\n")
        self.assert_command_fails(command_line, error_pattern="'voorraad' is ambiguous")

    def test_case_base_preserves_revision_strings(self):
        header = ["id", "mass", "revision"]
        revisions = ["1.10", "1.1", "4471.010", "2", "2.0", "7.5"]
        rows = [[f"c{i}", f"{i * i}.50", revision] for i, revision in enumerate(revisions)]
        self.write_file("d.csv", [header, *rows[1:]])
        self.run_command("train retrieve d.csv --inputs mass -o m.lw")
        self.run_command(f"cases add m.lw {self.write_file('more.csv', [header, rows[0]])}")
        cases = sorted(self.run_csv_command("cases list m.lw"), key=lambda case: case["id"])
        self.assertEqual([case["revision"] for case in cases], revisions)
        self.assertEqual(cases[2]["mass"], "4.5")


class Curves(CommandTestCase):
    def train_with_column(self, name, get_value):
        curves = generate_screws(30, 1)
        rows = [
            [key, state, *row, get_value(i, state)]
            for i, (key, state, samples) in enumerate(curves)
            for row in samples
        ]
        arguments = self.build_train_arguments(curves)
        self.write_file("train.csv", [[*build_long_table([])[0], name], *rows])
        return self.run_command(*arguments).stderr

    def test_prediction_does_not_require_serial_or_constant_column(self):
        self.assertIn(
            "serial number of the curves",
            self.train_with_column("serial", lambda i, _: 900 + 3 * i),
        )
        self.assert_predictions_match_labels(
            generate_screws(6, 2), self.predict_screws(generate_screws(6, 2))
        )
        self.assertIn("ignores it", self.train_with_column("speed", lambda i, _: 300))
        self.assert_predictions_match_labels(
            generate_screws(6, 2), self.predict_screws(generate_screws(6, 2))
        )

    def test_training_warns_of_target_leakage(self):
        notes = self.train_with_column(
            "gauge", lambda i, state: 10 * len(state) + 5 * ("t" in state) + i % 7 / 9
        )
        self.assertIn(f"'gauge' {LEAKAGE_NOTE}", notes)
        self.assertNotIn(f"'torque' {LEAKAGE_NOTE}", notes)

    def test_joins_label_keys_without_leading_zeros(self):
        curves = generate_screws(24, 1)
        for i, (_, _, samples) in enumerate(curves):
            self.write_file(f"runs/{5 * i:03}.csv", [["torque", "angle"], *samples])
        self.write_file(
            "labels.csv", [["nr", "state"], *([5 * i, c[1]] for i, c in enumerate(curves))]
        )
        command_line = (
            "train classify runs --labels labels.csv --target state --method lda -o model.lw"
        )
        self.assertEqual(self.run_json_command(command_line)["validation"]["examples"], 24)
        self.assert_predictions_match_labels(
            generate_screws(6, 2), self.predict_screws(generate_screws(6, 2))
        )

    def test_recognizes_conventional_conforming_labels(self):
        for conforming_label, verdict in [("PASS", "pass"), ("合格", "pass"), ("fine", "")]:
            curves = [
                (key, state.replace("OK", conforming_label), rows)
                for key, state, rows in generate_screws(60, 1)
            ]
            self.assertEqual(
                "--ok" in self.run_command(*self.build_train_arguments(curves)).stderr, not verdict
            )
            self.assertEqual(self.predict_screws(curves[:1])[0]["verdict"], verdict)

    def test_audit_reports_only_curve_of_a_class(self):
        curves = [("odd", "OKK", generate_screws(1, 2)[0][2]), *generate_screws(30, 1)]
        self.write_file("d.csv", build_long_table(curves))
        notes = self.run_command("audit d.csv --id id --target state --method lda").stderr
        self.assertIn("'odd' could not be held out", notes)


if __name__ == "__main__":
    unittest.main()

"""The match job, feature ranking and selective assembly, through the command line."""

import math
import random
import statistics
import unittest
from pathlib import Path

from commands import CommandTestCase

HEADER = ["id", "gap", "warp", "noise", "supplier", "shim"]


def generate_assemblies(row_count, seed):
    """Returns rows whose shim is linear in gap, quadratic in warp, and offset by supplier."""
    rng, rows = random.Random(seed), []
    for index in range(row_count):
        gap, warp, supplier = rng.uniform(1, 2), rng.uniform(2, 4), rng.choice(["A", "B", "007"])
        shim = gap + 0.3 * (warp - 3) ** 2 + 0.2 * (supplier == "B") + rng.gauss(0, 0.01)
        rows.append([f"a{index}", gap, warp, rng.uniform(1, 2), supplier, shim])
    return rows


def compute_grey_grades(columns, target, normalize, rho):
    distances = [[abs(a - b) for a, b in zip(normalize(c), normalize(target))] for c in columns]
    min_distance, max_distance = min(map(min, distances)), max(map(max, distances))
    return [
        statistics.mean((min_distance + rho * max_distance) / (d + rho * max_distance) for d in row)
        for row in distances
    ]


class MatchTest(CommandTestCase):
    def train_model(self, rows, options="--method gp", exit_code=0):
        self.write_file("train.csv", [HEADER, *rows])
        return self.run_command(
            f"train match train.csv --id id --target shim -o model.lw {options}",
            exit_code=exit_code,
        )

    def run_match(self, rows, stock, exit_code=0):
        self.write_file("new.csv", [HEADER, *rows])
        self.write_file("stock.csv", stock)
        command_line = "match model.lw new.csv --stock stock.csv --tolerance 0.06"
        return (
            self.run_command(command_line, exit_code=exit_code).stderr
            if exit_code
            else self.run_json_command(command_line)
        )

    def test_each_method_outperforms_ridge(self):
        self.write_file("test.csv", [HEADER, *generate_assemblies(200, 2)])
        self.train_model(generate_assemblies(200, 1), "--method ridge")
        ridge_rmse = self.run_json_command("evaluate model.lw test.csv")["rmse"]
        self.assertLess(ridge_rmse, 0.11)
        network = "--epochs 120 --batch 8 --units 12 --learning-rate 0.007"
        recurrent = f"{network} --blocks 1 --top 1,4"
        options = {"auto": "--trees 40", "trees": "--trees 40", "boost": "", "gp": "", "svr": ""}
        options |= {"mlp": network, "gru": recurrent, "residual-gru": recurrent}
        for method in options:
            with self.subTest(method):
                self.train_model(
                    generate_assemblies(200, 1), f"--method {method} {options[method]}"
                )
                self.assertLess(
                    self.run_json_command("evaluate model.lw test.csv")["rmse"], 0.75 * ridge_rmse
                )

    def test_interval_coverage_and_metrics(self):
        self.train_model(generate_assemblies(300, 1))
        rows = generate_assemblies(500, 2)
        self.write_file("test.csv", [HEADER, *rows])
        metrics = self.run_json_command("evaluate model.lw test.csv --tolerance 0.02")
        predictions = self.run_csv_command("predict model.lw test.csv")
        errors = [
            (abs(float(a["prediction"]) - row[5]), row[5]) for a, row in zip(predictions, rows)
        ]
        self.assertAlmostEqual(metrics["coverage"], 0.9, delta=0.05)
        self.assertEqual(metrics["within_tolerance"], sum(m <= 0.01 for m, _ in errors) / 500)
        self.assertEqual(
            metrics["relative_errors"][0]["examples"], sum(m <= y / 100 for m, y in errors)
        )
        self.assertLess(sum(a["verdict"] == "unsure" for a in predictions), 10)

    def test_missing_values_and_unknown_categories_widen_intervals_by_sensitivity(self):
        training_rows = generate_assemblies(200, 1)
        training_rows[1][3] = ""
        self.train_model(training_rows)
        rows = [[n, 1.9, 3, 1.5, "b ", ""] for n in "whole gap noise supplier".split()]
        rows[1][1], rows[2][3], rows[3][4] = "", "", "Z"
        self.write_file("new.csv", [HEADER, *rows])
        complete, gap, noise, supplier = self.run_csv_command("predict model.lw new.csv")
        self.assertAlmostEqual(float(complete["prediction"]), 2.1, delta=0.02)
        self.assertEqual(
            [row["verdict"] for row in (noise, gap, supplier)], ["", "unsure", "unsure"]
        )
        self.assertGreater(float(gap["upper"]), 2.1)
        report = self.run_match(rows, "shim,count\n2.1,4\n1.7,4\n")
        picks = report["picks"]
        self.assertGreater(picks[0]["chance"], 0.95)
        self.assertEqual((picks[1]["verdict"], picks[1]["chance"]), ("unsure", None))
        self.assertIsNotNone(picks[1]["part"])
        self.assertAlmostEqual(
            report["ways"][0]["expected"], picks[0]["chance"] + picks[2]["chance"], 3
        )

    def test_grey_grades_match_the_reference_formula(self):
        rows = generate_assemblies(40, 1)
        self.write_file("d.csv", [HEADER, *rows])
        columns_by_name = {
            c["name"]: c
            for c in self.run_json_command("rank d.csv --target shim --rho 0.3")["columns"]
        }
        *columns, target = ([row[i] for row in rows] for i in (1, 2, 3, 5))
        for name, normalize in {
            "initial": lambda c: [x / c[0] for x in c],
            "mean": lambda c: [x / statistics.mean(c) for x in c],
            "range": lambda c: [(x - min(c)) / (max(c) - min(c)) for x in c],
        }.items():
            for column, expected in zip(
                HEADER[1:4], compute_grey_grades(columns, target, normalize, 0.3)
            ):
                self.assertAlmostEqual(columns_by_name[column]["grades"][name], expected, 9)
        self.assertEqual(
            (columns_by_name["gap"]["rank"], columns_by_name["supplier"]["rank"]), (1, 4)
        )

    def test_rank_handles_undefined_scalings_ties_and_negative_correlation(self):
        rng = random.Random(1)
        values = [0, *(rng.uniform(1, 2) for _ in range(99))]
        rows = [[x, 2 * x, 5, rng.uniform(1, 2), 9 - x + rng.gauss(0, 0.01)] for x in values]
        self.write_file("d.csv", [["falls", "twin", "flat", "noise", "y"], *rows])
        report = self.run_json_command("rank d.csv --target y")
        columns_by_name = {column["name"]: column for column in report["columns"]}
        self.assertEqual(columns_by_name["falls"]["rank"], columns_by_name["twin"]["rank"])
        self.assertIsNone(columns_by_name["falls"]["grades"]["initial"])
        self.assertEqual(
            columns_by_name["noise"]["sum"],
            columns_by_name["noise"]["ranks"]["mean"] + columns_by_name["noise"]["ranks"]["range"],
        )
        self.assertRegex(
            " ".join(report["remarks"]), "'flat' is constant.*initial scaling is excluded"
        )
        self.assertGreater(
            columns_by_name["falls"]["importance"], 10 * abs(columns_by_name["noise"]["importance"])
        )

    def test_optimal_assignment_outperforms_greedy_assignment(self):
        self.train_model(generate_assemblies(200, 1))
        rows = [[n, gap, 3, 1.5, "A", gap] for n, gap in (("a", 1.505), ("b", 1.48), ("c", 1.9))]
        report = self.run_match(rows, "part;size\n01;1,50\n02;1,52\n03;7,5\n")
        self.assertEqual([pick["part"] for pick in report["picks"]], ["02", "01", None])
        self.assertEqual([strategy["fits"] for strategy in report["ways"][:2]], [2, 1])
        self.assertEqual(report["useless"], [{"size": 7.5, "count": 1}])
        self.assertAlmostEqual(report["order"][0]["size"], 1.9, delta=0.02)
        pick, erf_scale = report["picks"][0], report["deviation"] * math.sqrt(2)
        probability = (
            math.erf((0.03 - pick["miss"]) / erf_scale)
            + math.erf((0.03 + pick["miss"]) / erf_scale)
        ) / 2
        self.assertAlmostEqual(pick["chance"], probability, 2)

    def test_insufficient_empty_and_invalid_stock(self):
        self.train_model(generate_assemblies(200, 1))
        rows = [[n, 1.5, 3, 1.5, "A", ""] for n in "abc"]
        for stock, matched_count in [("shim,Qty on hand\n1.5,2\n1.51,0\n", 2), ("shim,count\n", 0)]:
            report = self.run_match(rows, stock)
            self.assertEqual(
                (report["matched"], report["order"][0]["count"]), (matched_count, 3 - matched_count)
            )
        for stock, message in [
            ("id,shim\nx,1.5\nx,1.6\n", "line 3, column 'id': the part 'x' is listed twice"),
            ("shim,count\n1.5,-1\n", "is not a count"),
            ("id,count,price\nx,1,1.5\n", "cannot identify the size column"),
        ]:
            self.assertIn(message, self.run_match(rows, stock, exit_code=1))
        self.assertIn(
            "'a' is on several rows", self.run_match(rows + rows[:1], "shim\n1.5\n", exit_code=1)
        )
        self.assertIn(
            "is on several rows",
            self.train_model(generate_assemblies(9, 1) * 2, exit_code=1).stderr,
        )

    def test_inspect_warns_only_about_a_version_1_model(self):
        path = Path(__file__).with_name("compatibility") / "1" / "match-gp.lw"
        warning = self.run_json_command("inspect", path)["warning"]
        self.assertIn("format version 1", warning)
        self.assertIn(warning, self.run_command("inspect", path).stdout.splitlines()[-1])
        self.train_model(generate_assemblies(40, 1), "--method ridge")
        self.assertNotIn("warning", self.run_json_command("inspect model.lw"))

    def test_demo_compares_assignment_strategies(self):
        self.assertRegex(
            self.run_command("demo match -o . --size 100").stdout, "at once(.|\n)*nominal"
        )


if __name__ == "__main__":
    unittest.main()

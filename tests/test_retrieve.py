"""Case bases, through the command line."""

import random
import re
import subprocess
import time
import unittest

from commands import PROGRAM, CommandTestCase

CODEBOOK = "choice,code,meaning\nshape,01,bent\nshape,10,straight\nrams,001,one\nrams,010,two\n"


def generate_mixed_table(rng, row_count):
    def drop_randomly(value):
        return value if rng.random() > 0.1 else ""

    return [
        [
            f"c{i}",
            drop_randomly(rng.randint(0, 9)),
            drop_randomly(rng.gauss(5, 2)),
            drop_randomly(rng.choice("xyz")),
            rng.choice("FG"),
        ]
        for i in range(row_count)
    ]


def compute_similarities(rows, column, query_value):
    if isinstance(query_value, str):
        return [float(row[column] == query_value) for row in rows]
    values = [query_value, *(row[column] for row in rows if row[column] != "")]
    span = max(values) - min(values)
    return [0 if row[column] == "" else 1 - abs(row[column] - query_value) / span for row in rows]


class RetrieveTest(CommandTestCase):
    def train_case_base(self, rows, options="--target family", header="id a b c family"):
        self.write_file("cases.csv", [header.split(), *rows])
        return self.run_json_command(f"train retrieve cases.csv -o m.lw {options}")

    def train_boom_cases(self):
        self.write_file("book.csv", CODEBOOK)
        rows = [
            [f"b{i}", 10 + i + 90 * (i > 9), "01001" if i < 10 else "10010", f"00{i}"]
            for i in range(20)
        ]
        return self.train_case_base(
            rows, "--codebook book.csv --inputs mass", "id mass code drawing"
        )

    def test_similarities_match_a_reference_implementation(self):
        rng = random.Random(1)
        self.write_file("scores.csv", "attribute,first,second\na,3,0\nb,1,10\nc,0,10\n")
        expert_weights = {"a": 3 / 8, "b": 3 / 8, "c": 1 / 4}
        for trial in range(12):
            rows = generate_mixed_table(rng, rng.randint(15, 40))
            self.train_case_base(rows, "--target family --weights scores.csv --delta 0.3")
            query = {"a": rng.randint(-2, 12), "b": rng.gauss(5, 3), "c": rng.choice("xyq")}
            query.pop("abc-"[trial % 4], None)
            arguments = " ".join(f"{name}={value}" for name, value in query.items())
            result = self.run_json_command(f"retrieve m.lw {arguments} --top 4")
            similarities = {
                n: compute_similarities(rows, 1 + "abc".index(n), v) for n, v in query.items()
            }
            family_rows = [i for i, row in enumerate(rows) if row[4] == result["family"]]
            dispersions = {
                n: sum(abs(s[i] - s[k]) for i in family_rows for k in family_rows)
                for n, s in similarities.items()
            }
            weights = {
                n: 0.3 * expert_weights[n] / sum(expert_weights[m] for m in query)
                + 0.7 * dispersions[n] / sum(dispersions.values())
                for n in query
            }
            totals = {
                row[0]: sum(weights[n] * similarities[n][i] for n in query)
                for i, row in enumerate(rows)
            }
            searched = [f["name"] for f in result["families"] if f["searched"]]
            ranked_scores = sorted(
                (totals[row[0]] for row in rows if row[4] in searched), reverse=True
            )
            self.assertAlmostEqual(ranked_scores[0], max(totals.values()), 5)
            for case, expected in zip(result["cases"], ranked_scores[:4], strict=True):
                self.assertAlmostEqual(case["similarity"], expected, 5)
                self.assertAlmostEqual(totals[case["id"]], expected, 5)
                self.assertAlmostEqual(sum(case["shares"].values()), expected, 5)

    def test_combined_weights_match_the_study(self):
        """Two cases in one family, placed so that the objective weights are the study's."""
        objective = [0.0804, 0.0471, 0.0377, 0.0377, 0.0471, 0.1633, 0.2098, 0.3769]
        expected = [0.2202, 0.0436, 0.0388, 0.0388, 0.0436, 0.1617, 0.1849, 0.2684]
        self.write_file("scores.csv", "a,b,c,d,e,f,g,h\n9,1,1,1,1,4,4,4\n")
        rows = [[*[0] * 8, "near"], [*objective, "near"], [*[1] * 8, "far"]]
        self.train_case_base(rows, "--target family --weights scores.csv", "a b c d e f g h family")
        result = self.run_json_command(
            "retrieve m.lw " + " ".join(f"{name}=0" for name in "abcdefgh")
        )
        for attribute, weight in zip(result["attributes"], expected, strict=True):
            self.assertAlmostEqual(attribute["weight"], weight, delta=6e-5)

    def test_learned_weights_ignore_noise_attributes(self):
        rng = random.Random(2)
        rows = [[rng.random() for _ in range(9)] for _ in range(200)]
        model = self.train_case_base(
            [[*row, row[0] > 0.5] for row in rows], header="a b c d e f g h i family"
        )
        errors = {row["method"]: row["error"] for row in model["candidates"]}
        self.assertLess(errors["learned-pnn"], errors["pnn"] / 2)
        self.assertEqual((model["method"][:7], model["attributes"][0]["name"]), ("learned", "a"))
        self.write_file("new.csv", "A,c\n0.9,0.1\n0.1,\n")
        self.assertEqual(
            [row["prediction"] for row in self.run_csv_command("predict m.lw new.csv")],
            ["True", "False"],
        )

    def test_predict_names_each_absent_attribute_column(self):
        self.train_case_base(generate_mixed_table(random.Random(1), 30))
        self.write_file("new.csv", "a\n3\n")
        notes = self.run_command("predict m.lw new.csv").stderr
        self.assertEqual(re.findall(r"no column '(\w+)'", notes), ["b", "c"])

    def test_validation_error_is_at_chance_for_random_labels(self):
        rng = random.Random(3)
        rows = [[*(rng.random() for _ in range(8)), rng.choice("FG")] for _ in range(120)]
        self.assertGreater(
            self.train_case_base(rows, header="a b c d e f g h family")["validation"]["error"], 0.38
        )

    def test_clustering_and_codebook_decoding(self):
        self.assertEqual(self.train_boom_cases()["columns"]["classes"], ["1", "2"])
        result = self.run_json_command("retrieve m.lw mass=112")
        design = {"code": "10010", "drawing": "0012", "shape": "straight", "rams": "two"}
        self.assertEqual((result["cases"][0]["design"], result["near"]), (design, True))
        output = self.run_command("retrieve m.lw mass=900").stdout
        self.assertRegex(
            output, "No case is similar(.|\n)*outside the range of the cases, 10 to 119"
        )
        self.run_command("cases add m.lw id=new mass=150 shape=Bent rams=two")
        added = self.run_csv_command("cases list m.lw")[-1]
        self.assertEqual((added["code"], added["family"]), ("01010", result["family"]))

    def test_invalid_queries_and_edits_are_rejected(self):
        self.train_boom_cases()
        self.write_file("zero.csv", "attribute,score\nmass,0\n")
        original_bytes = (self.directory / "m.lw").read_bytes()
        for command_line, message, exit_code in [
            ("retrieve m.lw mas=3", "did you mean 'mass'", 2),
            ("retrieve m.lw mass=heavy", "expected a number, got 'heavy'", 2),
            ("retrieve m.lw mass=1,600", "could be 1.6 or 1600", 2),
            ("retrieve m.lw", "at least one attribute", 2),
            ("retrieve m.lw mass=3 --weights zero.csv", "all the scores are zero", 1),
            ("cases add m.lw id=b3 mass=1", "duplicate case id 'b3'", 1),
            ("cases add m.lw mass=1 code=01001 shape=straight", "the code specifies", 1),
            ("cases add m.lw mass=1 code=11001", "has no '11' for 'shape'", 1),
            ("cases add m.lw id=x mass=", "has no attribute", 1),
            ("cases remove m.lw b1 b99", "no case 'b99'", 1),
        ]:
            self.assert_command_fails(command_line, error_pattern=message, exit_code=exit_code)
        self.assertEqual((self.directory / "m.lw").read_bytes(), original_bytes)

    def test_constant_attribute_unknown_category_and_singleton_family(self):
        rows = [[f"c{i}", i * i, 5, "xy"[i % 2], "lone" if i == 9 else "rest"] for i in range(10)]
        self.train_case_base(rows)
        result = self.run_json_command("retrieve m.lw a=81 b=5.1 c=q")
        self.assertEqual((result["cases"][0]["id"], result["attributes"][1]["weight"]), ("c9", 0))
        self.assertIn("No case has c='q'. The known categories are: x, y.", result["remarks"])

    def test_only_duplicates_with_the_same_design_are_merged(self):
        rows = [[f"c{i}", 1000 * i, "d", "F"] for i in range(12)]
        rows += [["twin", 3001, "d", "F"], ["other", 4001, "e", "F"], ["typo", 3e8, "d", "F"]]
        model = self.train_case_base(
            rows, "--target family --inputs a --merge", "id a drawing family"
        )
        self.assertEqual((model["repeats"]["count"], model["cases"]), (2, 14))

    def test_concurrent_and_interrupted_edits_lose_no_case(self):
        self.train_boom_cases()

        def start_adding_case(name):
            arguments = [PROGRAM, "cases", "add", "m.lw", f"id={name}", "mass=50"]
            return subprocess.Popen(arguments, cwd=self.directory, stderr=subprocess.DEVNULL)

        concurrent_processes = [start_adding_case(f"n{i}") for i in range(8)]
        for i in range(12):
            killed_process = start_adding_case(f"k{i}")
            time.sleep(0.002 * i)
            killed_process.kill()
            killed_process.wait()
        self.assertEqual([process.wait() for process in concurrent_processes], [0] * 8)
        self.run_command("cases remove m.lw b0 b1")
        ids = {row["id"] for row in self.run_csv_command("cases list m.lw") if row["id"][0] != "k"}
        self.assertEqual(ids, {*(f"b{i}" for i in range(2, 20)), *(f"n{i}" for i in range(8))})


if __name__ == "__main__":
    unittest.main()

"""Validation must not be biased by target leakage, shared workpieces or duplicate rows."""

import json
import random
import unittest

from commands import CommandTestCase

STATES = ["OK", "crooked", "floating"]
TRAIN_CURVES = "train classify d.jsonl --id id --target state --method lda -o model.lw"


class RecordTestCase(CommandTestCase):
    def write_records(self, records, name="d.jsonl"):
        return self.write_file(name, "".join(json.dumps(record) + "\n" for record in records))

    def get_input_names(self):
        return [
            column["name"]
            for column in self.run_json_command("inspect model.lw")["columns"]["inputs"]
        ]


def generate_noise(rng, count=30, mean=0.0):
    return [round(rng.gauss(mean, 1), 3) for _ in range(count)]


def add_logic_noise(rng, voltages):
    return [round(rng.gauss(voltage, 0.02), 2) for voltage in voltages]


def generate_assemblies(count, seed=1):
    rng = random.Random(seed)
    sizes = [(round(rng.gauss(180, 0.1), 4), round(rng.gauss(128, 0.1), 4)) for _ in range(count)]
    return [dict(housing=a, shaft=b, shim=round(a - b - 51, 4)) for a, b in sizes]


class TargetLeakage(RecordTestCase):
    def write_curves(self, make_status, states=STATES):
        """`make_status` maps a class index and a random generator to the column `status`."""
        rng = random.Random(1)
        labels = [i % len(states) for i in range(150)]
        self.write_records(
            dict(
                id=f"r{i}", state=states[k], torque=generate_noise(rng), status=make_status(k, rng)
            )
            for i, k in enumerate(labels)
        )

    def test_each_encoding_of_a_verdict_stops_training(self):
        encodings = {
            "flag": lambda k, _: int(k > 0),
            "inverted flag in volts": lambda k, _: 0.2 if k else 23.8,
            "code in the last sample": lambda k, _: [0] * 29 + [k],
            "code in the first sample": lambda k, _: [k + 1] + [0] * 29,
            "pulse": lambda k, _: [0] * 20 + [-k] * 3 + [0] * 7,
            "after step numbers": lambda k, _: [1] * 9 + [2] * 9 + [5] * 9 + [3 + (k > 0), 0, 0],
            "many error codes": lambda k, rng: rng.randrange(100, 130) if k else 0,
            "two codes per class": lambda k, rng: 10 * k + rng.randrange(2),
            "corrected labels": lambda k, rng: int((k > 0) != (rng.random() < 0.04)),
            "flag of some faults": lambda k, rng: int(k > 0 and rng.random() < 0.6),
            "analog step": lambda k, rng: add_logic_noise(rng, [0] * 27 + [24 * (k > 0)] * 3),
            "analog level": lambda k, rng: add_logic_noise(rng, [24 * (k == 0)] * 30),
            "one analog reading": lambda k, rng: add_logic_noise(rng, [-10 * (k > 0)])[0],
            "appended to a signal": lambda k, rng: generate_noise(rng, 29) + [k],
        }
        for name, make_status in encodings.items():
            with self.subTest(name):
                self.write_curves(make_status)
                self.assert_command_fails(
                    TRAIN_CURVES, error_pattern="leakage.*'status'.*--inputs torque$"
                )

    def test_sensors_and_settings_are_inputs(self):
        signals = {
            "separating signal": lambda k, rng: generate_noise(rng, mean=20 * k),
            "peak value": lambda k, rng: round(1.5 - 0.3 * k + rng.uniform(0, 0.1), 2),
            "integer peak value": lambda k, rng: 150 - 30 * k + rng.randrange(8),
            "integer signal": lambda k, rng: [5 * k + rng.randrange(4) for _ in range(30)],
            "flat in one class": lambda k, rng: [0] * 30 if k == 1 else generate_noise(rng),
            "unrelated analog flag": lambda _, rng: add_logic_noise(
                rng, [24 * rng.randrange(2)] * 30
            ),
            "two operating points": lambda k, rng: add_logic_noise(rng, [50 + 24 * (k > 0)] * 30),
            "step response": lambda k, rng: add_logic_noise(
                rng, [24 * (k > 0) * (1 - 0.2**i) for i in range(30)]
            ),
            "unrelated setting": lambda _, rng: rng.randrange(2),
        }
        for name, make_status in signals.items():
            with self.subTest(name):
                self.write_curves(make_status)
                self.run_command(TRAIN_CURVES)
                self.assertEqual(self.get_input_names(), ["torque", "status"])

    def test_every_command_checks_and_inputs_overrides(self):
        self.write_curves(lambda k, _: int(k > 0))
        roles = "d.jsonl --id id --target state"
        self.assert_command_fails(f"audit {roles} --method lda", error_pattern="leakage.*'status'")
        self.assert_command_fails(
            f"tune classify {roles} --method lda,dtw -o m.lw", error_pattern="leakage.*'status'"
        )
        self.assertIn(
            "'status' has a flag", " ".join(self.run_json_command(f"inspect {roles}")["traps"])
        )
        self.run_command(f"{TRAIN_CURVES} --inputs torque,status")
        self.assertEqual(self.get_input_names(), ["torque", "status"])

    def test_rejects_flag_or_size_class_of_numeric_target(self):
        codes = {
            "above the limit": lambda shim: int(shim > 1.1),
            "out of tolerance": lambda shim: "NOK" if abs(shim - 1) > 0.2 else "OK",
            "analog flag": lambda shim: 24 * (shim > 1.1) + round(1e4 * shim) % 97 / 1000,
            "size class": lambda shim: round(shim / 0.1),
        }
        for name, make_code in codes.items():
            with self.subTest(name):
                rows = generate_assemblies(200)
                self.write_records(row | {"code": make_code(row["shim"])} for row in rows)
                self.assert_command_fails(
                    "train match d.jsonl --target shim -o m.lw", error_pattern="leakage.*'code'"
                )
                self.assert_command_fails(
                    "rank d.jsonl --target shim", error_pattern="leakage.*'code'"
                )

    def test_rejects_verdict_flag_in_measured_curves(self):
        rng = random.Random(1)
        for masses in ([rng.gauss(100, 3) for _ in range(80)], [94, 97, 100, 103, 106] * 16):
            self.write_records(
                dict(
                    id=f"p{i}", mass=mass, cell=generate_noise(rng), reject=int(abs(mass - 100) > 4)
                )
                for i, mass in enumerate(masses)
            )
            command_line = "train measure d.jsonl --id id --target mass -o m.lw"
            self.assert_command_fails(command_line, error_pattern="leakage.*'reject'")

    def test_sensor_of_two_reference_values_is_an_input(self):
        rng = random.Random(1)
        self.write_records(
            dict(id=f"p{i}", mass=mass, cell=add_logic_noise(rng, [mass] * 30))
            | dict(vibration=generate_noise(rng))
            for i, mass in enumerate([0, 50] * 20)
        )
        self.run_command("train measure d.jsonl --id id --target mass --method ridge -o model.lw")
        self.assertEqual(self.get_input_names(), ["cell", "vibration"])

    def test_a_variant_that_shifts_a_numeric_target_is_an_input(self):
        rows = generate_assemblies(200)
        self.write_records(
            row | {"variant": i % 2, "shim": row["shim"] + i % 2} for i, row in enumerate(rows)
        )
        self.run_command("train match d.jsonl --target shim --method ridge -o model.lw")
        self.assertIn("variant", self.get_input_names())

    def test_excludes_future_values_of_forecast_target(self):
        values = generate_noise(random.Random(1), 200)
        self.write_file("d.csv", [["y", "ahead"], *zip(values, values[2:] + ["", ""])])
        report = self.run_json_command("train forecast d.csv --target y --method arx -o model.lw")
        self.assertEqual(self.get_input_names(), ["y"])
        self.assertGreater(report["validation"]["rmse"], 0.8)

    def test_rejects_flag_in_case_base(self):
        rng = random.Random(1)
        self.write_records(
            dict(mass=rng.random(), flag=int(i % 3 > 0), family=STATES[i % 3]) for i in range(60)
        )
        self.assert_command_fails(
            "train retrieve d.jsonl --target family -o m.lw", error_pattern="leakage.*'flag'"
        )

    def test_a_size_that_only_one_of_many_families_has_is_an_attribute(self):
        rng = random.Random(1)
        self.write_records(
            dict(mass=rng.random(), bore=rng.randrange(8) if i % 12 else 20, family=f"f{i % 12}")
            for i in range(120)
        )
        self.run_command("train retrieve d.jsonl --target family -o model.lw")
        self.assertEqual(self.get_input_names(), ["mass", "bore"])


class Groups(RecordTestCase):
    def write_workpieces(self, column, make_value, get_state=None, is_interleaved=False):
        """Each workpiece has its own shape and a random state, so the true error is near 50%."""
        rng = random.Random(1)
        records = []
        for workpiece in range(30):
            shape = generate_noise(rng)
            state = get_state(workpiece) if get_state else rng.choice(STATES[:2])
            for hole in range(6):
                torque = [round(x + rng.gauss(0, 0.05), 3) for x in shape]
                record = dict(id=f"r{workpiece}-{hole}", state=state, torque=torque)
                records.append(record | {column: make_value(workpiece)})
        if is_interleaved:
            rng.shuffle(records)
        self.write_records(records)

    def train_curves(self, options=""):
        return self.run_json_command(f"{TRAIN_CURVES.replace('lda', 'dtw')} {options}")

    def test_an_identifier_is_the_default_group(self):
        for column, make_value in [
            ("workpiece", lambda workpiece: f"W{workpiece}"),
            ("Workpiece", lambda workpiece: 10 * workpiece),
            ("LotNo", lambda workpiece: workpiece // 2),
            ("housing", lambda workpiece: f"H-{workpiece:03}"),
            ("carrier", lambda workpiece: 4711 + 3 * workpiece),
        ]:
            with self.subTest(column):
                self.write_workpieces(column, make_value)
                report = self.train_curves()
                self.assertEqual(report["columns"]["group"], column)
                self.assertGreater(report["validation"]["error"], 0.25)
                self.assertEqual(self.get_input_names(), ["torque"])

    def test_interleaved_dense_integers_are_the_default_group(self):
        for column, make_value in [
            ("Charge", lambda workpiece: 1001 + workpiece),
            ("housing", lambda workpiece: 1 + workpiece + workpiece // 10),
            ("heat", lambda workpiece: 101 + workpiece // 3),
            ("PalettenNr", lambda workpiece: 70 * workpiece),
        ]:
            with self.subTest(column):
                self.write_workpieces(column, make_value, is_interleaved=True)
                report = self.train_curves()
                self.assertEqual(report["columns"]["group"], column)
                self.assertGreater(report["validation"]["error"], 0.25)
                report = self.train_curves(f"--inputs torque,{column}")
                self.assertIsNone(report["columns"].get("group"))
                self.assertEqual(self.get_input_names(), ["torque", column])

    def test_dense_integers_in_a_table_need_a_batch_name(self):
        for column, expected_group in [("Charge", "Charge"), ("bore", None)]:
            rows = generate_assemblies(120)
            self.write_records(row | {column: 1001 + i % 30} for i, row in enumerate(rows))
            report = self.run_json_command(
                "train match d.jsonl --target shim --method ridge -o model.lw"
            )
            self.assertEqual(report["columns"].get("group"), expected_group)

    def test_default_group_is_reported_and_can_be_disabled(self):
        self.write_workpieces("workpiece", lambda workpiece: f"W{workpiece}")
        self.assertIn("column 'workpiece' as the group", self.run_command(TRAIN_CURVES).stderr)
        self.write_records([dict(id="new", torque=generate_noise(random.Random(2)))], "new.jsonl")
        self.assertEqual(len(self.run_predict("new.jsonl")), 1)
        self.assertLess(self.train_curves("--group none")["validation"]["error"], 0.02)

    def test_machine_setting_is_not_a_group(self):
        for column, make_value in [
            ("shift", lambda workpiece: ["early", "late"][workpiece % 2]),
            ("speed", lambda workpiece: 100 + 50 * (workpiece // 3)),
            ("heat", lambda workpiece: 150 + 4 * (workpiece % 10)),
            ("program", lambda workpiece: 1 + workpiece % 10),
            ("oven_temperature", lambda workpiece: 180 + workpiece % 10),
            ("part_temperature", lambda workpiece: 18 + workpiece % 9),
        ]:
            with self.subTest(column):
                self.write_workpieces(column, make_value)
                self.assertIsNone(self.train_curves()["columns"].get("group"))

    def test_infers_default_group_of_table(self):
        rng = random.Random(1)
        rows = [
            dict(batch=i, supplier="ABCDEF"[i % 6], x=row["housing"] + rng.gauss(0, 1e-4))
            | dict(y=row["shaft"] + rng.gauss(0, 1e-3), family=STATES[round(1e4 * row["shim"]) % 2])
            for i, row in enumerate(generate_assemblies(40))
            for _ in range(5)
        ]
        self.write_records({k: v for k, v in row.items() if k != "family"} for row in rows)
        report = self.run_json_command("train match d.jsonl --target y --method trees -o model.lw")
        self.assertEqual(report["columns"]["group"], "batch")
        self.assertEqual(self.get_input_names(), ["supplier", "x"])
        self.assertGreater(report["validation"]["rmse"], 0.07)
        self.write_records(rows)
        report = self.run_json_command("train retrieve d.jsonl --target family -o model.lw")
        self.assertEqual(report["columns"]["group"], "batch")
        self.assertGreater(report["validation"]["error"], 0.25)

    def test_a_class_in_one_group_is_validated_within_it(self):
        self.write_workpieces("workpiece", str, lambda workpiece: STATES[workpiece == 7])
        command_line = f"{TRAIN_CURVES} --group workpiece"
        self.assertIn(
            "class 'crooked' have the same 'workpiece'", self.run_command(command_line).stderr
        )
        report = self.run_json_command(command_line)
        self.assertEqual(report["validation"]["verdicts"]["escapes"]["of"], 6)
        self.assertIn("within the group", report["split"])


class Duplicates(RecordTestCase):
    def generate_noise_rows(self):
        """The target is standard normal noise, so an unbiased RMSE is close to 1 or above."""
        rng = random.Random(1)
        return [dict(zip("abcy", generate_noise(rng, 4))) for _ in range(120)]

    def test_duplicate_rows_stay_in_one_fold(self):
        rows = self.generate_noise_rows()
        serials = random.Random(2).sample(range(10000), 240)
        variants = {
            "appended": rows * 2,
            "with other ids": [row | {"id": f"n{i}"} for i, row in enumerate(rows * 2)],
            "with other serials": [row | {"serial": n} for n, row in zip(serials, rows * 2)],
            "measured again": rows + [row | {"y": row["y"] + 0.01} for row in rows],
            "rounded": rows + [{k: round(v, 2) for k, v in row.items()} for row in rows],
            "with another operator": [row | {"operator": name} for name in "AB" for row in rows],
            "in other batches": [row | {"batch": i // 7} for i, row in enumerate(rows * 2)],
        }
        for name, records in variants.items():
            with self.subTest(name):
                self.write_records(records)
                report = self.run_json_command(
                    "train match d.jsonl --target y --method trees -o model.lw"
                )
                self.assertGreater(report["validation"]["rmse"], 0.85)
                self.assertEqual(report["validation"]["examples"], 240)

    def get_training_log(self, records):
        self.write_records(records)
        return self.run_command("train match d.jsonl --target y --method ridge -o m.lw").stderr

    def test_finds_rounded_copies_in_a_dense_table(self):
        rng = random.Random(1)
        rows = [dict(a=rng.random(), b=rng.random(), y=rng.random()) for _ in range(5000)]
        copies = [{key: round(value, 4) for key, value in row.items()} for row in rows[:1000]]
        self.assertIn("original: 1000 of 6000", self.get_training_log(rows + copies))

    def test_distinct_rows_are_not_near_duplicates(self):
        rng = random.Random(1)
        designs = {
            "dense sweep": [dict(x=i / 3000, y=(i / 3000) ** 2) for i in range(3000)],
            "logarithmic sweep": [dict(x=1.05**i, y=1.06**i) for i in range(300)],
            "dense grid": [
                dict(a=a / 7, b=b / 7, y=a / 7 + b) for a in range(2000) for b in range(3)
            ],
            "factorial design with a coarse target": [
                dict(a=a, b=b, material=material, y=round(a + b + rng.gauss(0, 0.7)))
                for a in range(5)
                for b in range(5)
                for material in "ABC"
            ],
        }
        for name, records in designs.items():
            with self.subTest(name):
                self.assertNotIn("duplicate", self.get_training_log(records))

    def test_tune_rank_and_inspect_detect_duplicates(self):
        self.write_records(self.generate_noise_rows() * 2)
        report = self.run_json_command("tune match d.jsonl --target y --method trees,boost -o m.lw")
        self.assertGreater(min(trial["error"] for trial in report["trials"]), 0.8)
        self.assertGreater(self.run_json_command("rank d.jsonl --target y")["rmse"], 0.85)
        warnings = self.run_json_command("inspect d.jsonl --target y")["traps"]
        self.assertIn("Duplicate rows: 120", " ".join(warnings))

    def test_groups_duplicate_cases_and_labeled_rows(self):
        rows = [row | {"y": STATES[row["y"] > 0]} for row in self.generate_noise_rows()]
        self.write_records(rows * 2)
        for command in ("retrieve", "classify --method quant"):
            report = self.run_json_command(f"train {command} d.jsonl --target y -o m.lw")
            self.assertGreater(report["validation"]["error"], 0.3, command)

    def test_groups_duplicate_series(self):
        rng = random.Random(1)
        series = [generate_noise(rng, 60) for _ in range(6)] * 2
        self.write_records(dict(id=f"m{i}", y=values) for i, values in enumerate(series))
        report = self.run_json_command(
            "train forecast d.jsonl --id id --target y --method trees -o m.lw"
        )
        self.assertGreater(report["validation"]["rmse"], 0.85)

    def test_recurring_settings_are_not_duplicates(self):
        rng = random.Random(1)
        self.write_records(
            dict(material="ABC"[i % 3], y=5 * (i % 3) + rng.gauss(0, 1)) for i in range(90)
        )
        report = self.run_json_command("train match d.jsonl --target y --method ridge -o m.lw")
        self.assertLess(report["validation"]["rmse"], 1.3)

    def test_repeated_rows_keep_their_inputs(self):
        rows = generate_assemblies(30)
        in_microns = [{key: round(1e4 * value) for key, value in row.items()} for row in rows[:12]]
        warming = [row | {"warmth": i * 7 % 11 / 4} for i, row in enumerate(rows * 2)]
        for records in (rows * 2, rows * 5, in_microns * 2, warming):
            self.write_records(records)
            self.run_command("train match d.jsonl --target shim --method ridge -o model.lw")
            self.assertEqual(self.get_input_names()[:2], ["housing", "shaft"])


if __name__ == "__main__":
    unittest.main()

"""Exported models. `make check-exports` also runs the ONNX files, in ONNX Runtime."""

import json
import re
import subprocess
import unittest

import onnx

import exports
from commands import PROGRAM, CommandTestCase, build_long_table, generate_screws, IS_SANITIZED

JOBS = {
    "classify": ("--target state --size 40", "lstm rocket quant limits minirocket dtw lda"),
    "measure": ("--target mass --size 30", "conv-bigru conv-birnn plateau"),
    "forecast": ("--target roundness --horizon 3 --window 8 --limit 4", "attention-gru auto"),
    "match": ("--target shim --size 90", "residual-gru svr auto"),
    "retrieve": ("--inputs mass,capacity,duty", "auto"),
}
ONNX_OPERATORS = {
    "lstm": "LSTM",
    "conv-bigru": "Conv",
    "attention-gru": "GRU",
    "quant": "TreeEnsembleRegressor",
}


class ExportTest(CommandTestCase):
    def assert_c_export_agrees(self, data):
        model = self.run_json_command("inspect model.lw")
        export_log = self.run_command("export model.lw -o model.c").stderr
        rows = subprocess.run(
            [PROGRAM, "predict", "model.lw", data, "--json"],
            cwd=self.directory,
            capture_output=True,
        ).stdout
        expected_predictions = exports.collect_predictions(
            map(json.loads, rows.splitlines()), model["columns"]["classes"]
        )
        actual_predictions = exports.run_c_export(
            self.directory, exports.read_examples(self.directory / data, model["columns"]).values()
        )
        scale = model["scale"]["unit"] if model["scale"] else 1
        for expected, actual in zip(expected_predictions, actual_predictions, strict=True):
            self.assertLess(
                exports.compute_difference(expected, actual, scale), 1e-3, (expected, actual)
            )
        return expected_predictions, export_log

    def assert_size_and_symbols(self, export_log):
        if IS_SANITIZED:
            return  # the generated file is the same, and compiling it again is slow

        def run_tool(line):
            return subprocess.check_output(line.split(), cwd=self.directory, text=True)

        run_tool("cc -Os -fno-pic -fno-stack-protector -c model.c")
        undefined_symbols = set(run_tool("nm -u -j model.o").split())
        self.assertEqual(
            {
                name
                for name in undefined_symbols
                if not re.fullmatch(
                    r"mem(cpy|set|move)|str(cmp|len)"
                    r"|(sqrt|exp|log|log1p|pow|sin|cos|sincos|fmin|fmax|nextafter|floor)f?",
                    name,
                )
            },
            set(),
        )
        self.assertTrue(
            all(
                name.startswith("model_")
                for name in run_tool("nm -g --defined-only -j model.o").split()
            )
        )
        code, data, bss = map(int, run_tool("size model.o").splitlines()[1].split()[:3])
        constants, max_code, ram, _ = (1000 * int(n) for n in re.findall(r"(\d+) kB", export_log))
        self.assertTrue(
            constants - 3000 <= code + data <= constants + max_code, (export_log, code, data)
        )
        self.assertAlmostEqual(data + bss, ram, delta=2000)

    def check_onnx_export(self, job, method):
        if method == "dtw" or job == "retrieve":
            return self.assert_command_fails(
                "export model.lw -o model.onnx", error_pattern="cannot express .*(dtw|case base)"
            )
        self.run_command("export model.lw -o model.onnx")
        model = onnx.load(str(self.directory / "model.onnx"))
        onnx.checker.check_model(model, full_check=True)
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
        outputs = model.graph.output
        self.assertEqual((outputs[0].name, outputs[-1].name), ("prediction", "verdict"))
        self.assertIn(
            ONNX_OPERATORS.get(method, "Identity"), {node.op_type for node in model.graph.node}
        )

    def test_exports_match_predict_for_every_operator(self):
        for job, (options, methods) in JOBS.items():
            options, _, size = options.partition(" --size")
            self.run_command(f"simulate {job} -o {job}" + (size and f" --size {size}"))
            for method in methods.split():
                with self.subTest(job=job, method=method):
                    is_network = method.endswith(("lstm", "gru", "rnn"))
                    self.run_command(
                        f"train {job} {job}/train.csv --id id {options} --method {method} "
                        f"{'--epochs 1 --units 9' if is_network else ''} -o model.lw"
                    )
                    self.assert_size_and_symbols(self.assert_c_export_agrees(f"{job}/test.csv")[1])
                    self.check_onnx_export(job, method)

    def test_suspect_inputs_and_special_characters_are_exported(self):
        names = {"OK": "OK", "loose": '"); */ ??/ \\ %s $@', "tight": "过紧1\n#file x"}
        curves = [(name, names[state], rows) for name, state, rows in generate_screws(60, 1)]
        self.run_command(*self.build_train_arguments(curves))
        faulty_curves = generate_screws(6, 2)
        faulty_curves[0][2][5][0] = ""
        faulty_curves[3] = ("flat", "OK", [[row[0], 9] for row in faulty_curves[3][2]])
        faulty_curves[4] = ("empty", "OK", [[row[0], ""] for row in faulty_curves[4][2]])
        predictions, _ = self.assert_c_export_agrees(
            self.write_file("new.csv", build_long_table(faulty_curves))
        )
        self.assertEqual(
            [
                (bool(prediction["values"]), prediction["verdict"])
                for prediction in predictions[2:5]
            ],
            [(True, "fail"), (True, "unsure"), (False, "unsure")],
        )

    def test_output_path_is_validated(self):
        self.run_command(*self.build_train_arguments(generate_screws(30, 1)))
        self.assert_command_fails(
            "export model.lw -o model.txt", error_pattern=".onnx or .c", exit_code=2
        )
        self.assert_command_fails(
            f"export model.lw -o {self.write_file('mine.h', 'int x;')[:-1]}c",
            error_pattern="overwrite mine.h",
            exit_code=2,
        )
        self.assertIn("model_2_a_b_predict", self.run_command("export model.lw -o 2-a.b.c").stderr)


if __name__ == "__main__":
    unittest.main()

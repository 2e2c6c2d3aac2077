"""The kernels, NEON included, and an exported model, built for 64-bit Arm and run under qemu."""

import platform
import subprocess
import unittest
from pathlib import Path

import exports
from commands import SMALL_LSTM, CommandTestCase, build_long_table, generate_screws

ROOT = Path(__file__).resolve().parent.parent
COMPILER = "aarch64-linux-gnu-gcc -static"


@unittest.skipIf(platform.machine() == "aarch64", "the other tests run on Arm already")
class Arm(CommandTestCase):
    def test_kernels_pass_unit_tests(self):
        def run_compiler(*arguments):
            flags = (
                f"-std=c11 -O2 -D_GNU_SOURCE -ffp-contract=fast -I{ROOT}/src -I{ROOT}/include "
                f"-I{ROOT}/tests/arm"
            )
            subprocess.run(
                [*COMPILER.split(), *flags.split(), *arguments], cwd=self.directory, check=True
            )

        sets = ["plain", "baseline", "neon"]
        for name in sets:
            run_compiler(
                f"-DLW_SET_{name.upper()}",
                f'-DLW_SET_NAME="{name}"',
                f"-DLW_SET_SYMBOL=lw_kernels_{name}",
                "-c",
                ROOT / "src/kernels/set.c",
                "-o",
                f"{name}.o",
            )
        sources = (
            "tests/test_kernels.c src/kernels/dispatch.c src/kernels/pack.c src/base/memory.c "
            "src/base/random.c src/platform/posix/virtual_memory.c"
        )
        objects = [f"{name}.o" for name in sets]
        run_compiler(*(ROOT / name for name in sources.split()), *objects, "-lm")
        self.assertIn(
            b"passed", subprocess.check_output(["qemu-aarch64", "./a.out"], cwd=self.directory)
        )

    def test_c_export_matches_predictions(self):
        self.run_command(
            *self.build_train_arguments(generate_screws(60, 1), *SMALL_LSTM, "--epochs", "5")
        )
        self.run_command("export model.lw -o model.c")
        columns, data = self.run_json_command("inspect model.lw")["columns"], self.write_file(
            "new.csv", build_long_table(generate_screws(12, 2))
        )
        expected_rows = exports.collect_predictions(
            self.run_json_lines_command(f"predict model.lw {data} --json"), columns["classes"]
        )
        actual_rows = exports.run_c_export(
            self.directory,
            exports.read_examples(self.directory / data, columns).values(),
            COMPILER,
            ["qemu-aarch64"],
        )
        for expected, actual in zip(expected_rows, actual_rows, strict=True):
            self.assertLess(exports.compute_difference(expected, actual, 1), 1e-4)


if __name__ == "__main__":
    unittest.main()

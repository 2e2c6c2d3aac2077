"""Compares the C and ONNX exports of every method with `predict`: check_exports.py [SET...]

A SET is JOB:DIRECTORY:OPTIONS. The directory has train.csv and test.csv in long format, and OPTIONS
are separated by spaces. With no SET, it uses each job's simulated data. Every verdict must be
equal, also on copies of the examples with sensor faults.
"""

import csv
import json
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from library import BUILD, run_json_command, run_program

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
import exports  # noqa: E402
import sensor_faults  # noqa: E402

SIMULATED = {
    "classify": "--target state",
    "measure": "--target mass",
    "forecast": "--target roundness --horizon 5 --limit 4.5 --rate-limit 0.1",
    "match": "--target shim",
    "retrieve": "--inputs mass,capacity,duty",
}
NETWORK_SUFFIXES = ("lstm", "gru", "rnn", "mlp")
TOLERANCE = 1e-4


def list_methods(job: str) -> list[str]:
    listed = run_program(Path(), "train --help").split("Methods:")[1].replace(",\n", ",")
    return ["auto", *re.findall(r"[\w-]+", re.findall(rf"\n  {job} (.*)", listed)[0])]


def run_onnx(path: Path, curves: list[Any], expected: list[Any], classes: list[str]) -> list[Any]:
    session = onnxruntime.InferenceSession(path)
    names, predictions = [output.name for output in session.get_outputs()], []
    for curve, expected_prediction in zip(curves, expected):
        outputs = {
            name: value[0]
            for name, value in zip(names, session.run(None, {"samples": np.array([curve], float)}))
        }
        prediction = (
            {"label": classes.index(outputs["prediction"]), "values": outputs["probabilities"]}
            if classes
            else {"values": outputs["prediction"]}
        )
        if expected_prediction["upper"]:
            prediction["upper"] = outputs["upper"]
        predictions.append(
            (prediction if expected_prediction["values"] else {}) | {"verdict": outputs["verdict"]}
        )
    equal_length_curves = [curve for curve in curves if len(curve[0]) == len(curves[0][0])][:3]
    name = "probabilities" if classes else "prediction"
    batch_output = session.run([name], {"samples": np.array(equal_length_curves, float)})[0]
    np.testing.assert_allclose(
        batch_output[0], predictions[0].get("values", batch_output[0]), 1e-3, 1e-4
    )
    return predictions


def write_histories(data: Path, columns: Any, directory: Path) -> Path:
    """Derives many series from a few, by truncating each at about 100 indices."""
    lines = [",".join([columns["id"] or "id", *(item["name"] for item in columns["inputs"])])]
    for name, curve in list(exports.read_examples(data, columns).items())[:10]:
        rows = [",".join(map(str, row)).replace("nan", "") for row in zip(*curve)]
        for end in range(2, len(rows), len(rows) // 100 + 1):
            lines += [f"{name}-{end},{row}" for row in rows[:end][-80:]]
    (directory / "histories.csv").write_text("\n".join(lines))
    return directory / "histories.csv"


def add_sensor_faults(data: Path, columns: Any, directory: Path) -> Path:
    """Writes the examples of `data`, and some of them again with each sensor fault."""
    rng = random.Random(1)
    curves = list(exports.read_examples(data, columns).values())
    is_table = columns["kind"] == "rows"
    for fault in sensor_faults.CHANNEL_FAULTS if is_table else sensor_faults.FAULTS:
        for curve in rng.choices(curves[:100], k=10):
            channel = rng.choice([0, rng.randrange(len(curve))])
            if not columns["inputs"][channel]["categories"]:
                curves.append(sensor_faults.corrupt_curve(curve, fault, rng, channel))

    def format_cell(sample: float, categories: list[str]) -> str:
        if categories and sample == sample:
            return categories[int(sample)] if sample >= 0 else "unknown category"
        return str(sensor_faults.format_cell(sample))

    path = directory / "faults.csv"
    with open(path, "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([columns["id"] or "id", *(item["name"] for item in columns["inputs"])])
        for index, curve in enumerate(curves):
            for row in zip(*curve):
                cells = map(format_cell, row, (item["categories"] for item in columns["inputs"]))
                writer.writerow([f"case-{index}", *cells])
    return path


def check_method(directory: Path, job: str, data: Path, options: str, method: str) -> bool:
    if method.endswith(NETWORK_SUFFIXES):
        options += " --epochs 2"
    model = run_json_command(
        directory, f"train {job} {data}/train.csv {options} --method {method} -o model.lw"
    )
    columns = model["columns"]
    test = (
        write_histories(data / "test.csv", columns, directory)
        if job == "forecast"
        else data / "test.csv"
    )
    clean_count = len(exports.read_examples(test, columns))
    test = add_sensor_faults(test, columns, directory)
    rows = subprocess.run(
        [BUILD / "linewise", "predict", directory / "model.lw", test, "--json"], capture_output=True
    ).stdout
    expected = exports.collect_predictions(map(json.loads, rows.splitlines()), columns["classes"])
    curves = list(exports.read_examples(test, columns).values())
    run_program(directory, "export model.lw -o model.c")
    outputs = {"C": exports.run_c_export(directory, curves)}
    if job != "retrieve" and method != "dtw":
        run_program(directory, "export model.lw -o model.onnx")
        outputs["ONNX"] = run_onnx(directory / "model.onnx", curves, expected, columns["classes"])
    scale = model["scale"]["unit"] if model["scale"] else 1
    line, agrees = f"{job:9}{data.name[:18]:19}{method:14}{len(expected):6} cases", True
    for export_format, predictions in outputs.items():
        # A constant span has ties that rounding breaks, so only a faulty copy's verdict counts.
        predictions[clean_count:] = [
            {"verdict": item["verdict"]} for item in predictions[clean_count:]
        ]
        agrees &= [item["verdict"] for item in predictions] == [
            item["verdict"] for item in expected
        ]
        distances = np.array(
            [
                exports.compute_difference(*pair, scale)
                for pair in zip(expected, predictions, strict=True)
            ]
        )
        line += f"   {export_format} {distances.max():.0e}, {(distances > TOLERANCE).sum():3} over"
        agrees &= bool((distances > TOLERANCE).mean() < 0.001)
    print(line, flush=True)
    return agrees


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        directory, sets = Path(name), [argument.split(":") for argument in sys.argv[1:]]
        for job, options in {} if sets else SIMULATED.items():
            run_program(directory, f"simulate {job} -o {job}")
            sets.append([job, str(directory / job), f"--id id {options}"])
        results = [
            check_method(directory, job, Path(data).resolve(), options, method)
            for job, data, options in sets
            for method in list_methods(job)
        ]
    sys.exit(
        0
        if all(results)
        else f"{results.count(False)} methods have an export that differs from predict"
    )


if __name__ == "__main__":
    main()

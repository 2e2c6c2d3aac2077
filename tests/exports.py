"""Running an exported C file on the examples of a CSV file in long format."""

import csv
import json
import subprocess
from pathlib import Path

DRIVER = Path(__file__).with_name("export_driver.c.in")
STRICT_FLAGS = "-std=c99 -O2 -Wall -Wextra -Werror -pedantic".split()


def parse_cell(cell, categories):
    """Returns a number, NaN for a missing value, or a category's index (-1 if it is unknown)."""
    if not cell or not categories:
        return float(cell or "nan")
    return categories.index(cell) if cell in categories else -1


def read_examples(path, columns):
    """Returns each id's samples, as one list for each input of the model's `columns`."""
    examples = {}
    with open(path, encoding="utf-8") as file:
        for row_number, row in enumerate(csv.DictReader(file), 1):
            example_id = row.get(columns["id"] or "id") or (
                "1" if columns["kind"] == "series" else str(row_number)
            )
            channels = examples.setdefault(example_id, [[] for _ in columns["inputs"]])
            for samples, column in zip(channels, columns["inputs"]):
                samples.append(parse_cell(row[column["name"]], column["categories"]))
    return examples


def run_c_export(directory, curves, compiler="cc", runner=()):
    """Compiles `directory`/model.c, runs its self-test, and returns each curve's prediction."""
    arguments = [*STRICT_FLAGS, "-I.", "model.c", "-x", "c", DRIVER, "-lm", "-o", "driver"]
    subprocess.run([*compiler.split(), *arguments], cwd=directory, check=True)
    driver_input = "\n".join(
        " ".join(map(str, [len(curve[0]), *(value for samples in curve for value in samples)]))
        for curve in curves
    )
    output = subprocess.check_output(
        [*runner, "./driver"], cwd=directory, input=driver_input, text=True
    )
    return [json.loads(line) for line in output.splitlines()]


def collect_predictions(rows, classes):
    """Converts the `rows` of `predict --json` to the form that run_c_export returns."""
    predictions = {}
    for row in rows:
        prediction = predictions.setdefault(
            row["id"], {"label": None, "verdict": row["verdict"] or "", "values": [], "upper": []}
        )
        if row["prediction"] is None:
            continue
        prediction["label"] = classes.index(row["prediction"]) if classes else None
        prediction["values"] += [row[f"p_{name}"] for name in classes] or [row["prediction"]]
        prediction["upper"] += [] if row.get("upper") is None else [row["upper"]]
    return list(predictions.values())


def compute_difference(expected, actual, scale):
    """Returns the maximum absolute difference of two predictions, as a fraction of `scale`."""
    if any(expected[key] != actual[key] for key in ("label", "verdict") if key in actual):
        return float("inf")
    pairs = [
        pair
        for key in ("values", "upper")
        if key in actual
        for pair in zip(expected[key], actual[key], strict=True)
    ]
    return max((abs(a - b) / scale if b == b else float("inf") for a, b in pairs), default=0)

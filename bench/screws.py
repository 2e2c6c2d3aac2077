"""The model and the curves that the station's benchmarks send."""

import json
from collections.abc import Mapping
from pathlib import Path

import pandas

from library import run_program

Curve = dict[str, list[float]]


def train_and_read_curves(directory: Path, arguments: list[str]) -> tuple[list[Curve], list[str]]:
    """Trains model.lw in `directory`, and returns the training curves and their labels.

    `arguments` is TRAIN, ID, TARGET and INPUTS, or empty for simulated screws.
    """
    if not arguments:
        run_program(directory, "simulate classify -o .")
    data, id, target, inputs = arguments or [str(directory / "train.csv"), "id", "state", ""]
    run_program(
        directory,
        f"train classify {Path(data).resolve()} --id {id} --target {target} -o model.lw"
        + (inputs and f" --inputs {inputs}"),
    )
    columns = json.loads(run_program(directory, "inspect model.lw --json"))["columns"]
    names = [column["name"] for column in columns["inputs"]]
    parts = [part for _, part in pandas.read_csv(data).groupby(id)]
    return [part[names].to_dict("list") for part in parts], [part[target].iloc[0] for part in parts]


def encode_curve(curve: Mapping[str, object]) -> bytes:
    return json.dumps(curve, separators=(",", ":")).encode()

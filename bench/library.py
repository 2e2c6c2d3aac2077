"""Access to the build's program, Python package and C API, and writers of their input files."""

import ctypes
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

BUILD = Path(os.environ.get("LINEWISE_BUILD", Path(__file__).resolve().parent.parent / "build"))
PROGRAM = BUILD / "linewise"
sys.path.insert(0, str(BUILD / "python"))
import linewise as linewise  # noqa: E402

PROGRESS_CALLBACK = ctypes.CFUNCTYPE(
    ctypes.c_bool, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_double, ctypes.c_char_p
)

Array = Any  # a NumPy array


library = ctypes.CDLL(str(BUILD / "liblinewise.so"))
error = ctypes.create_string_buffer(1024)


def check_status(status: int) -> None:
    if status:
        raise RuntimeError(error.value.decode())


def write_curves(path: Path, curves: Sequence[Array], targets: Sequence[object]) -> None:
    """Writes curves shaped (channels, steps) with the columns id, y, x0, x1, ..."""
    with open(path, "w") as file:
        print("id,y", *(f"x{i}" for i in range(len(curves[0]))), sep=",", file=file)
        for index, (curve, target) in enumerate(zip(curves, targets)):
            for row in curve.T.tolist():
                print(index, target, *row, sep=",", file=file)


def write_job_data(
    job: str, path: Path, curves: Sequence[Array], targets: Sequence[object]
) -> Array:
    """Writes the curves in the job's format, in full batches, and returns them as examples."""
    if job == "match":
        curves = [curve.T.copy() for curve in curves]
    if job != "forecast":
        write_curves(path, curves, targets)
        return curves
    with open(path, "w") as file:
        print("id,y", *(f"x{i}" for i in range(1, len(curves[0]))), sep=",", file=file)
        for row in [row for curve in curves for row in curve.T.tolist()][: 50 + 8 * 32]:
            print(1, *row, sep=",", file=file)
    return curves


def train_model(
    job: str,
    data: Path,
    model_path: Path,
    options: Mapping[str, object],
    on_progress: Callable[[str, float], None] = lambda stage, fraction: None,
) -> None:
    """Trains on a file of write_curves through the C API, which reports progress at each step."""

    def forward_progress(_context: int, stage: bytes, fraction: float, _detail: bytes) -> bool:
        on_progress(stage.decode(), fraction)
        return True

    options_handle, model, callback = (
        ctypes.c_void_p(),
        ctypes.c_void_p(),
        PROGRESS_CALLBACK(forward_progress),
    )
    check_status(library.lw_options_new(ctypes.byref(options_handle), error))
    library.lw_options_listen(options_handle, callback, None, None)
    for name, value in [("id", "id"), ("target", "y"), *options.items()]:
        check_status(
            library.lw_options_set(options_handle, name.encode(), str(value).encode(), error)
        )
    check_status(
        library.lw_train(job.encode(), bytes(data), options_handle, ctypes.byref(model), error)
    )
    check_status(library.lw_model_save(model, bytes(model_path), error))
    library.lw_model_free(model)
    library.lw_options_free(options_handle)


def load_predictor(path: Path) -> Callable[[Array], Array]:
    """Returns a function from one curve shaped (channels, steps) to the model's output values."""
    model = linewise.load(path)
    predict = model.predict_proba if model.classes else model.predict
    return lambda curve: predict(curve[None]).ravel()


def run_program(directory: Path, command_line: str) -> str:
    """Runs the program, and returns its standard output."""
    command = [str(PROGRAM), *command_line.split()]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, check=True).stdout


def run_json_command(directory: Path, command_line: str) -> Any:
    return json.loads(run_program(directory, command_line + " --json"))


def write_table(path: Path, columns: Array, target_name: str = "y") -> None:
    names = ",".join([*(f"x{i}" for i in range(columns.shape[1] - 1)), target_name])
    np.savetxt(path, columns, "%.6g", ",", header=names, comments="")


def create_matching_problem(
    directory: Path, assembly_count: int, part_count: int
) -> tuple[str, Array]:
    """Creates a model, assemblies and stock. Returns the command and the fit probabilities."""
    from scipy.stats import norm

    random = np.random.default_rng(3)
    x = random.normal(size=assembly_count)
    write_table(directory / "batch.csv", np.c_[x, x + random.normal(0, 0.1, assembly_count)])
    stock = random.normal(0.3, 0.8, part_count)
    np.savetxt(directory / "stock.csv", stock, header="size", comments="")
    rmse = run_json_command(directory, "train match batch.csv --target y --method ridge -o fit.lw")[
        "validation"
    ]["rmse"]
    required_sizes = [
        json.loads(row)["prediction"]
        for row in run_program(directory, "predict fit.lw batch.csv --json").splitlines()
    ]
    residuals = stock - np.array(required_sizes)[:, None]
    fit_probabilities = norm.cdf(0.15, residuals, rmse) - norm.cdf(-0.15, residuals, rmse)
    return "match fit.lw batch.csv --stock stock.csv --tolerance 0.3", fit_probabilities * (
        fit_probabilities >= 0.01
    )


def measure_seconds(function: Callable[[], object], repetition_count: int = 3) -> float:
    times = []
    for _ in range(repetition_count):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def measure_peak_megabytes(*command: object) -> float:
    result = subprocess.run(
        ["time", "-f", "%M", *map(str, command)], capture_output=True, text=True
    )
    return int(result.stderr.split()[-1]) / 1000

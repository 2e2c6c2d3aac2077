"""Times every job and method, at three sizes and through each API: sizes.py [JOB[:METHOD]...]

speed.py times the networks.
The data is synthetic. A named method is fitted once with no validation, as its peer is; `auto` is
the default, with validation. Python's times are the C library's, plus its wrapper.
"""

import json
import logging
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from aeon.classification.distance_based import KNeighborsTimeSeriesClassifier
from aeon.regression.convolution_based import RocketRegressor
from sklearn import ensemble, gaussian_process, linear_model, neighbors, svm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from statsmodels.tsa.arima.model import ARIMA

from http_client import measure_latencies, start_service
from curves import PEERS
from library import (
    PROGRAM,
    Array,
    linewise,
    measure_peak_megabytes,
    run_program,
    measure_seconds,
    write_curves,
    write_table,
)

RANDOM = np.random.default_rng(0)
TYPICAL_SIZES = {"classify": 300, "measure": 300, "forecast": 2000, "match": 1000, "retrieve": 1000}
ESTIMATORS = {
    "classify": "Classifier",
    "measure": "Measurer",
    "forecast": "Forecaster",
    "match": "Matcher",
    "retrieve": "Retriever",
}
WINDOW = 50


def prepend_flattening(peer: Any) -> Any:
    return make_pipeline(FunctionTransformer(lambda x: x.reshape(len(x), -1)), peer)


def create_extra_trees() -> Any:
    return ensemble.ExtraTreesRegressor(200, n_jobs=2)


class WindowForecaster:
    """A regressor on the last differences of a series and its signals, or ARIMA(1,1,1) if None."""

    def __init__(self, regressor: Any = None) -> None:
        self.regressor = regressor

    def fit(self, x: Array, _: None) -> None:
        if self.regressor is None:
            self.arima = ARIMA(x[0, 0], order=(1, 1, 1)).fit()
            return
        windows = np.lib.stride_tricks.sliding_window_view(np.diff(x[0]), 9, 1).transpose(1, 0, 2)
        self.regressor.fit(windows[..., :-1].reshape(len(windows), -1), windows[:, 0, -1])

    def predict(self, x: Array) -> Any:
        if self.regressor is None:
            return [self.arima.apply(case[0]).forecast() for case in x]
        return self.regressor.predict(np.diff(x[..., -9:]).reshape(len(x), -1))


def create_gaussian_process() -> Any:
    kernels = gaussian_process.kernels
    return gaussian_process.GaussianProcessRegressor(
        kernels.Matern(np.ones(8), nu=2.5) + kernels.WhiteKernel()
    )


PEER_FACTORIES: dict[str, dict[str, Callable[[], Any] | None]] = {
    "classify": {
        "auto": PEERS["quant"],
        **PEERS,
        "dtw": lambda: KNeighborsTimeSeriesClassifier(
            distance="dtw", distance_params={"window": 0.1}, n_jobs=2
        ),
        "lda": lambda: prepend_flattening(
            LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
        ),
        "limits": None,
    },
    "measure": {
        "auto": lambda: RocketRegressor(rocket_transform="minirocket", n_jobs=2),
        "ridge": lambda: prepend_flattening(linear_model.RidgeCV()),
        "plateau": None,
    },
    "forecast": {
        "auto": lambda: WindowForecaster(create_extra_trees()),
        "arima": WindowForecaster,
        "arx": lambda: WindowForecaster(linear_model.RidgeCV()),
        "trees": lambda: WindowForecaster(create_extra_trees()),
        "drift": None,
    },
    "match": {
        "auto": create_gaussian_process,
        "ridge": linear_model.RidgeCV,
        "trees": create_extra_trees,
        "boost": ensemble.GradientBoostingRegressor,
        "gp": create_gaussian_process,
        "svr": svm.SVR,
    },
    "retrieve": {"auto": neighbors.KNeighborsClassifier},
}


def generate_data(job: str, count: int, path: Path) -> tuple[Array, Array, Array, str]:
    """Writes data to `path`. Returns the inputs, the targets, 200 test cases and the options."""
    if job == "forecast":
        x = RANDOM.normal(size=(1, 4, count)).cumsum(2).round(3)
        x[0, 0, 1:] += x[0, 1, :-1]
        write_table(path, x[0, ::-1].T)
        cases = np.lib.stride_tricks.sliding_window_view(x[0], WINDOW, 1).transpose(1, 0, 2)
        return x, None, np.resize(cases, (200, 4, WINDOW)), ""
    if job in ("match", "retrieve"):
        x = RANDOM.uniform(1, 2, (count + 200, 8)).round(4)
        y = np.sin(3 * x[:, 0] * x[:, 1]) + x[:, 2] + RANDOM.normal(0, 0.1, len(x))
        y = y if job == "match" else np.digitize(y, [1, 2])
        write_table(path, np.c_[x, y][:count])
        return x[:count], y[:count], x[count:], ""
    x = RANDOM.normal(size=(count + 200, 3, 150)).cumsum(2).round(3)
    y = x[:, 0, 100:].mean(1) - x[:, 0, :50].mean(1) + RANDOM.normal(size=len(x))
    y = y if job == "measure" else np.digitize(y, [-4, 4])
    write_curves(path, x[:count], y[:count])
    return x[:count], y[:count], x[count:], "--id id"


def measure_milliseconds(function: Callable[[], object]) -> float:
    first = measure_seconds(function, 1)
    return 1e3 * (first if first > 1 else measure_seconds(function, 3 if first > 0.02 else 21))


def time_estimator(model: Any, x: Array, y: Array, cases: Array) -> list[float]:
    functions = [
        lambda: model.fit(x, y),
        lambda: model.predict(cases[:1]),
        lambda: model.predict(cases),
    ]
    return [measure_milliseconds(function) for function in functions]


def compare_with_peer(directory: Path, job: str, method: str, count: int) -> None:
    x, y, cases, options = generate_data(job, count, directory / "data.csv")
    validation = 0.2 if method == "auto" else 0
    command_line = (
        f"train {job} {directory}/data.csv --target y {options} --method {method} "
        f"--validation {validation} -o {directory}/model.lw"
    )
    command_milliseconds, memory = measure_milliseconds(
        lambda: run_program(directory, command_line)
    ), measure_peak_megabytes(PROGRAM, *command_line.split())
    linewise_times = time_estimator(
        getattr(linewise, ESTIMATORS[job])(method, options={"validation": validation}), x, y, cases
    )
    case = dict(zip(linewise.load(directory / "model.lw").inputs, cases[0].tolist()))
    (directory / "one.json").write_text(json.dumps(case))
    cold_start_milliseconds = measure_milliseconds(
        lambda: run_program(directory, "predict model.lw one.json")
    )
    with start_service(
        directory, PROGRAM, "serve", "model.lw", "--store", f"{job}-{method}-{count}.db"
    ) as (
        port,
        _,
    ):
        http_milliseconds = 1e3 * np.median(
            measure_latencies(port, [json.dumps(case).encode()], 50)
        )
    peer_factory = PEER_FACTORIES[job][method]
    too_slow = peer_factory is create_gaussian_process and count > 1000  # its cost is cubic
    peer_times = (
        time_estimator(peer_factory(), x, y, cases)
        if peer_factory and not too_slow
        else [np.nan] * 3
    )
    time_columns = "".join(
        f"{a:9.3g} {b / a:6.1f}x" for a, b in zip(linewise_times, peer_times)
    ).replace("nanx", "   -")
    print(
        f"{job:9}{method:11}{count:6}{command_milliseconds:8.0f}{memory:6.0f}{time_columns}"
        f"{cold_start_milliseconds:7.0f}{http_milliseconds:7.1f}",
        flush=True,
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    print("milliseconds, and speedup over the peer")
    print(
        f"{'':26}{'command':>8}{'MB':>6}{'Python fit':>17}"
        f"{'one case':>17}{'200 cases':>17}{'cold':>7}{'HTTP':>7}"
    )
    with tempfile.TemporaryDirectory() as temporary_directory:
        for argument in sys.argv[1:] or PEER_FACTORIES:
            job_name, *methods = argument.split(":")
            for name in methods or PEER_FACTORIES[job_name]:
                for size in (
                    TYPICAL_SIZES[job_name] // 5,
                    TYPICAL_SIZES[job_name],
                    10 * TYPICAL_SIZES[job_name],
                ):
                    compare_with_peer(Path(temporary_directory), job_name, name, size)

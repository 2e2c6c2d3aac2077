"""Compares with aeon and scikit-learn on curves: curves.py [TRAIN TEST ID TARGET GROUP INPUTS]

It scores the data sets bundled with aeon. Given long-format CSV files whose conforming class is OK,
it also times each method, scores one-class training, and scores `audit` on injected label noise.
"""

import csv
import io
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import aeon.datasets
import numpy as np
import pandas
from aeon.classification.convolution_based import MultiRocketHydraClassifier, RocketClassifier
from aeon.classification.interval_based import QUANTClassifier
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor

import library

DATASET_NAMES = (
    "ACSF1 ArrowHead BasicMotions GunPoint ItalyPowerDemand JapaneseVowels OSULeaf PLAID".split()
)
PEERS: dict[str, Any] = {
    "minirocket": lambda: RocketClassifier(rocket_transform="minirocket", n_jobs=2, random_state=0),
    "rocket": lambda: MultiRocketHydraClassifier(n_jobs=2, random_state=0),
    "quant": lambda: QUANTClassifier(random_state=0),
}


def pad_curves(*parts: Any) -> list[Any]:
    """Pads each curve with its last sample, because aeon requires equal lengths."""
    steps = max(9, *(curve.shape[1] for part in parts for curve in part))
    return [
        np.array([np.pad(c, ((0, 0), (0, steps - c.shape[1])), "edge") for c in part])
        for part in parts
    ]


def score_bundled_datasets(directory: Path) -> None:
    errors = []
    print(f"{'':18}linewise  MultiRocket-Hydra  QUANT")
    for name in DATASET_NAMES:
        paths = [
            Path(aeon.datasets.__file__).parent / f"data/{name}/{name}_{s}.ts"
            for s in ("TRAIN", "TEST")
        ]
        (x, y), (x_test, y_test) = (aeon.datasets.load_from_tsfile(str(path)) for path in paths)
        x, x_test = pad_curves(x, x_test)
        library.run_program(directory, f"train classify {paths[0]} -o m.lw")
        linewise_error = library.run_json_command(directory, f"evaluate m.lw {paths[1]}")["error"]
        errors.append(
            [
                linewise_error,
                *(1 - PEERS[p]().fit(x, y).score(x_test, y_test) for p in ("rocket", "quant")),
            ]
        )
        print(f"{name:18}", *(f"{error:8.1%}" for error in errors[-1]), flush=True)
    print(f"{'mean':18}", *(f"{error:8.1%}" for error in np.mean(errors, 0)))


class CurveDataset:
    def __init__(
        self, train: str, test: str, key: str, target: str, group: str, inputs: str
    ) -> None:
        self.paths = [Path(train).resolve(), Path(test).resolve()]
        self.key, self.target, self.roles = (
            key,
            target,
            f"--id {key} --group {group} --inputs {inputs}",
        )
        self.frame, test_frame = map(pandas.read_csv, self.paths)
        groups = [frame.groupby(key, sort=False) for frame in (self.frame, test_frame)]
        self.curves = [
            [rows[inputs.split(",")].to_numpy().T.copy() for _, rows in g] for g in groups
        ]
        self.x, self.x_test = pad_curves(*self.curves)
        self.y, self.y_test = (g[target].first().to_numpy() for g in groups)


def measure_milliseconds_per_curve(predict: Any, curves: Any) -> float:
    predict(curves[0])
    start = time.perf_counter()
    for curve in curves[:50]:
        predict(curve)
    return (time.perf_counter() - start) * 1e3 / 50


def measure_speed(directory: Path, data: CurveDataset) -> None:
    for method in ["auto", *PEERS]:
        start = time.perf_counter()
        library.run_program(
            directory,
            f"train classify {data.paths[0]} {data.roles} --target {data.target} "
            f"--method {method} -o m.lw",
        )
        elapsed_seconds = time.perf_counter() - start
        error = library.run_json_command(directory, f"evaluate m.lw {data.paths[1]}")["error"]
        milliseconds = measure_milliseconds_per_curve(
            library.load_predictor(directory / "m.lw"), data.curves[1]
        )
        print(
            f"{method:11} linewise {error:5.1%} error, {elapsed_seconds:6.1f} s, "
            f"{milliseconds:6.2f} ms/curve",
            flush=True,
        )
        if method in PEERS:
            PEERS[method]().fit(data.x[:60], data.y[:60])  # compiles it
            start = time.perf_counter()
            peer = PEERS[method]().fit(data.x, data.y)
            elapsed_seconds, error = time.perf_counter() - start, 1 - peer.score(
                data.x_test, data.y_test
            )
            milliseconds = measure_milliseconds_per_curve(peer.predict, data.x_test[:, None])
            print(
                f"{'':11} aeon     {error:5.1%} error, {elapsed_seconds:6.1f} s, "
                f"{milliseconds:6.2f} ms/curve",
                flush=True,
            )


def score_novelty_detection(directory: Path, data: CurveDataset) -> None:
    """Each detector's threshold is the one that rejects 2% of the conforming test curves."""
    data.frame[data.frame[data.target] == "OK"].to_csv(directory / "good.csv", index=False)
    library.run_program(directory, f"train classify good.csv {data.roles} --unusual 0.02 -o m.lw")
    predict = library.load_predictor(directory / "m.lw")
    scores = {"linewise": np.array([predict(curve)[1] for curve in data.curves[1]])}
    good = data.x[data.y == "OK"]
    x, x_test = (
        ((part - good.mean((0, 2))[:, None]) / good.std((0, 2))[:, None]).reshape(len(part), -1)
        for part in (good, data.x_test)
    )
    for peer in (IsolationForest(random_state=0), LocalOutlierFactor(novelty=True)):
        scores[type(peer).__name__] = -peer.fit(x).score_samples(x_test)
    for name, score in scores.items():
        limit = np.quantile(score[data.y_test == "OK"], 0.98)
        print(f"{name:20} detects {np.mean(score[data.y_test != 'OK'] > limit):.1%} of faults")


def score_label_audit(directory: Path, data: CurveDataset) -> None:
    random, labels = np.random.default_rng(0), dict(zip(data.frame[data.key].unique(), data.y))
    changed = random.choice(list(labels), len(labels) // 20, replace=False)
    for key in changed:
        labels[key] = random.choice(sorted(set(data.y) - {labels[key]}))
    data.frame.assign(**{data.target: data.frame[data.key].map(labels)}).to_csv(
        directory / "d.csv", index=False
    )
    rows = list(
        csv.DictReader(
            io.StringIO(
                library.run_program(directory, f"audit d.csv {data.roles} --target {data.target}")
            )
        )
    )
    top = {row["id"] for row in rows[: len(labels) * 7 // 100]}
    print(
        f"audit has {np.mean([str(key) in top for key in changed]):.1%} of the changed labels in "
        "its top 7%"
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as temporary_directory:
        if sys.argv[1:]:
            dataset = CurveDataset(*sys.argv[1:])
            for benchmark in (score_novelty_detection, score_label_audit, measure_speed):
                benchmark(Path(temporary_directory), dataset)
        score_bundled_datasets(Path(temporary_directory))

"""Checks that linewise matches reference implementations. Exits with 1 on any mismatch."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from scipy.optimize import linear_sum_assignment
from scipy.signal import lfilter
from sklearn.covariance import ledoit_wolf
from statsmodels.tsa.arima.model import ARIMA

import library
from networks import NETWORKS, Network
from torch_graph import run_graph

failures: list[str] = []


def compare_values(description: str, actual: Any, expected: Any, tolerance: float) -> None:
    difference = np.abs(np.ravel(actual) - np.ravel(expected)).max() / np.abs(expected).max()
    print(f"{description:52} differs by {difference:.1e} of its largest value")
    if not difference <= tolerance:
        failures.append(description)


def open_model(path: Path) -> tuple[Any, dict[str, Any]]:
    with safe_open(path, "pt") as file:
        tensors = {name: file.get_tensor(name).double() for name in file.keys()}
        return json.loads(file.metadata()["model"]), tensors


def check_network(network: Network, directory: Path) -> None:
    """Compares with PyTorch in float64, using the weights of a briefly trained model."""
    random, path = np.random.default_rng(0), directory / "model.lw"
    lengths = [network.steps] * 16
    if network.job == "classify":
        lengths[1:] = random.integers(network.steps // 2, network.steps, 15)
    curves = [random.normal(size=(network.channels, steps)) for steps in lengths]
    curves = library.write_job_data(
        network.job, directory / "data.csv", curves, [i % 4 for i in range(16)]
    )
    lengths = [curve.shape[1] for curve in curves]
    options = {"method": network.name, "epochs": 5, "validation": 0}
    if network.job in ("classify", "forecast"):
        options["dropout"] = 0
    library.train_model(network.job, directory / "data.csv", path, options)
    model, tensors = open_model(path)
    nodes, scale = model["graph"], model["scale"] or {"origin": 0, "unit": 1}
    predict = library.load_predictor(path)
    predictions = [run_graph(nodes, tensors, curve).detach().numpy() for curve in curves]
    origin = [curve[0, -1:] for curve in curves] if network.job == "forecast" else scale["origin"]
    expected = np.array(origin) + scale["unit"] * np.array(predictions)
    compare_values(f"{network.name}: predictions", [predict(c) for c in curves], expected, 1e-5)

    # The loss includes the softmax, so training does not run that node.
    nodes = [node for node in nodes if node["operator"] != "softmax"]
    for tensor in tensors.values():
        tensor.requires_grad_()
    outputs = torch.stack([run_graph(nodes, tensors, curve) for curve in curves])
    output_gradient = random.normal(size=outputs.shape).astype(np.float32)
    (outputs * torch.tensor(output_gradient)).sum().backward()
    command = [library.BUILD / "bench" / "gradients", path, len(nodes), *lengths]
    input_bytes = b"".join(array.tobytes() for array in [*curves, output_gradient])
    result = subprocess.run(
        list(map(str, command)), input=input_bytes, capture_output=True, check=True
    )
    actual, remaining_values = np.split(np.frombuffer(result.stdout, np.float32), [outputs.numel()])
    compare_values(f"{network.name}: outputs in training", actual, outputs.detach().numpy(), 1e-5)
    for name in result.stderr.decode().split():
        actual, remaining_values = np.split(remaining_values, [tensors[name].numel()])
        compare_values(
            f"{network.name}: gradient of {name}", actual, tensors[name].grad.numpy(), 1e-4
        )


def check_lda(step_count: int, directory: Path) -> None:
    """Compares with an LDA built on scikit-learn's Ledoit-Wolf pooled covariance."""
    random = np.random.default_rng(1)
    labels = random.integers(3, size=90)
    curves = random.normal(size=(90, 1, step_count)).cumsum(axis=2) + labels[:, None, None]
    library.write_curves(directory / "data.csv", curves, labels)
    options = {"method": "lda", "validation": 0}
    library.train_model("classify", directory / "data.csv", directory / "model.lw", options)
    x = curves[:, 0]
    means = np.array([x[labels == label].mean(axis=0) for label in range(3)])
    covariance = ledoit_wolf(x - means[labels], assume_centered=True)[0]
    directions = np.linalg.solve(covariance, means.T)
    scores = x @ directions - 0.5 * np.diag(means @ directions) + np.log(np.bincount(labels))
    expected = torch.softmax(torch.tensor(scores), 1).numpy()
    predict = library.load_predictor(directory / "model.lw")
    compare_values(
        f"lda: probabilities, {step_count} steps", [predict(c) for c in curves], expected, 1e-3
    )


def check_arima(order: tuple[int, int, int], directory: Path) -> None:
    """Compares the coefficients with statsmodels' exact likelihood fit, and then the forecast."""
    innovations = np.random.default_rng(2).normal(size=3000)
    series = lfilter([1, 0.4][: order[2] + 1], [1, -0.7, 0.2][: order[0] + 1], innovations) + 0.1
    for _ in range(order[1]):
        series = series.cumsum()
    np.savetxt(directory / "data.csv", series, header="y", comments="")
    flags = f"--target y --method arima --horizon 8 --order {','.join(map(str, order))}"
    details = library.run_json_command(directory, f"train forecast data.csv -o model.lw {flags}")[
        "details"
    ]
    trend = ["c", "t", "n"][order[1]]
    reference = ARIMA(series, order=order, trend=trend).fit()
    actual = details["ar"] + details["ma"]
    compare_values(
        f"arima {order}: coefficients", actual, [*reference.arparams, *reference.maparams], 2e-2
    )
    filtered_reference = ARIMA(series[-50:], order=order, trend=trend).filter(
        [details["mean"]] * (trend != "n") + actual + [1]
    )
    forecast = np.array(library.load_predictor(directory / "model.lw")(series[None].copy()))
    compare_values(
        f"arima {order}: forecast",
        forecast - series[-1],
        filtered_reference.forecast(8) - series[-1],
        1e-2,
    )


def check_assignment(directory: Path) -> None:
    command_line, fit_probabilities = library.create_matching_problem(directory, 300, 280)
    best = fit_probabilities[linear_sum_assignment(fit_probabilities, maximize=True)].sum()
    compare_values(
        "match: expected fits",
        library.run_json_command(directory, command_line)["ways"][0]["expected"],
        best,
        1e-5,
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        for network in NETWORKS.values():
            check_network(network, Path(name))
        for step_count in (20, 200):
            check_lda(step_count, Path(name))
        for order in ((2, 0, 1), (1, 1, 1), (2, 1, 0), (1, 2, 1)):
            check_arima(order, Path(name))
        check_assignment(Path(name))
    sys.exit(f"These exceed their tolerance: {', '.join(failures)}" if failures else 0)


if __name__ == "__main__":
    main()

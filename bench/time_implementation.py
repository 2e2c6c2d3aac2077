"""Times one implementation on one task: time_implementation.py NAME NETWORK TASK

Prints the median seconds and the peak memory in MB. Each implementation runs in its own process
and imports only its own library.
"""

import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from networks import THREADS, Network, parse_network

MEASUREMENT_SECONDS = 1.0
WARM_UP_COUNT = 2


def measure_repeatedly(function: Callable[[], object]) -> list[float]:
    for _ in range(WARM_UP_COUNT):
        function()
    times: list[float] = []
    end = time.perf_counter() + MEASUREMENT_SECONDS
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return times


def generate_inputs(network: Network, count: int) -> Any:
    return np.random.default_rng(0).normal(size=(count, network.steps, network.channels))


def generate_targets(network: Network, count: int) -> Any:
    if network.job == "classify":
        return np.arange(count) % network.outputs
    return np.random.default_rng(1).normal(size=count).astype(np.float32)


def time_linewise(network: Network, task: str, directory: Path) -> list[float]:
    import library

    curves = generate_inputs(network, max(2 * network.batch, 8)).transpose(0, 2, 1).copy()
    curves = library.write_job_data(
        network.job, directory / "data.csv", curves, generate_targets(network, len(curves))
    )

    def time_training_steps(epochs: int) -> list[float]:
        """The trainer reports before each step, so each interval is one step."""
        report_times: dict[float, float] = {}

        def record_progress(stage: str, fraction: float) -> None:
            if stage == network.name:
                report_times[fraction] = time.perf_counter()

        options: dict[str, object] = {**network.get_options(), "epochs": epochs, "validation": 0}
        options["threads"] = THREADS
        library.train_model(
            network.job, directory / "data.csv", directory / "model.lw", options, record_progress
        )
        return list(np.diff(sorted(report_times.values())))

    step = min(time_training_steps(2))
    if task == "train":
        return time_training_steps(int(MEASUREMENT_SECONDS / step / 2) + WARM_UP_COUNT)[
            WARM_UP_COUNT:
        ]
    model, case = library.linewise.load(directory / "model.lw"), curves[0][None]
    return measure_repeatedly(lambda: model.predict(case))


def time_pytorch(network: Network, task: str, directory: Path) -> list[float]:
    import torch
    from torch_networks import MODULES

    torch.set_flush_denormal(True)
    module = MODULES[network.name](network)
    x = torch.tensor(generate_inputs(network, network.batch), dtype=torch.float32)
    y = torch.tensor(generate_targets(network, network.batch))
    optimizer = torch.optim.Adam(module.parameters(), fused=True)

    def run_training_step() -> None:
        optimizer.zero_grad()
        if network.job == "classify":
            torch.nn.functional.cross_entropy(module(x), y).backward()
        else:
            torch.nn.functional.mse_loss(module(x)[:, 0], y).backward()
        optimizer.step()

    def time_with_threads(count: int) -> list[float]:
        torch.set_num_threads(count)
        return measure_repeatedly(run_training_step)

    return min((time_with_threads(count) for count in (THREADS, 1)), key=statistics.median)


def time_onnx_runtime(network: Network, task: str, directory: Path) -> list[float]:
    import onnxruntime
    import torch
    from torch_networks import MODULES

    x = generate_inputs(network, 1).astype(np.float32)
    module, path = MODULES[network.name](network).eval(), str(directory / "model.onnx")
    torch.onnx.export(module, (torch.tensor(x),), path, input_names=["x"], dynamo=False)
    session_options = onnxruntime.SessionOptions()
    session_options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, session_options)
    return measure_repeatedly(lambda: session.run(None, {"x": x}))


def time_jax(network: Network, task: str, directory: Path) -> list[float]:
    import jax
    from jax_networks import BUILDERS

    weights, forward = BUILDERS[network.name](network)
    x = jax.numpy.asarray(
        generate_inputs(network, network.batch if task == "train" else 1), "float32"
    )
    y = jax.numpy.asarray(generate_targets(network, network.batch))

    def compute_loss(weights: Any) -> Any:
        if network.job == "classify":
            return -jax.nn.log_softmax(forward(weights, x))[
                jax.numpy.arange(network.batch), y
            ].mean()
        return ((forward(weights, x)[:, 0] - y) ** 2).mean()

    def update_weights(weights: Any) -> Any:
        """Plain gradient descent, which is less work than Adam."""
        return jax.tree.map(lambda w, g: w - 1e-3 * g, weights, jax.grad(compute_loss)(weights))

    step, predict = jax.jit(update_weights), jax.jit(forward)
    if task == "train":
        return measure_repeatedly(lambda: jax.block_until_ready(step(weights)))
    return measure_repeatedly(lambda: predict(weights, x).block_until_ready())


IMPLEMENTATIONS = {
    "linewise": time_linewise,
    "PyTorch": time_pytorch,
    "JAX": time_jax,
    "ONNX Runtime": time_onnx_runtime,
}


def main(name: str, network: str, task: str) -> None:
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, cores[: THREADS if task == "train" else 1])
    with tempfile.TemporaryDirectory() as directory:
        times = IMPLEMENTATIONS[name](parse_network(network), task, Path(directory))
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    print(statistics.median(times), int(peak) * 1024 / 1e6)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Times linewise and its peers side by side: speed.py [NETWORK[,SIZE=N]...|shapes]

The implementations are interleaved over several rounds, so that system load affects them equally.
"""

import statistics
import subprocess
import sys
from pathlib import Path

from library import BUILD
from networks import NETWORKS, SHAPES, THREADS, parse_network

ROUND_COUNT = 3
TASKS = {"train": ["PyTorch", "JAX"], "predict": ["ONNX Runtime", "JAX"]}


def run_and_parse_numbers(*command: object) -> list[float]:
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return [float(word) for word in result.stdout.splitlines()[-1].split()]


def compare_with_peers(network: str, task: str) -> None:
    script = Path(__file__).with_name("time_implementation.py")
    runs: dict[str, list[list[float]]] = {name: [] for name in ["linewise", *TASKS[task]]}
    for _ in range(ROUND_COUNT if network in NETWORKS else 1):
        for name, results in runs.items():
            results.append(run_and_parse_numbers(sys.executable, script, name, network, task))
    peak = run_and_parse_numbers(BUILD / "bench" / "peak", THREADS if task == "train" else 1)[0]
    seconds = {name: statistics.median(run[0] for run in runs[name]) for name in runs}
    peak_fraction = parse_network(network).count_flops(task) / seconds["linewise"] / 1e9 / peak
    times = ", ".join(f"{name} {1e3 * time:.4g}" for name, time in seconds.items())
    ratio = min(seconds[name] for name in TASKS[task]) / seconds["linewise"]
    memory = f"{runs['linewise'][0][1]:.0f} MB"
    print(
        f"{network:28}{task:8}{ratio:5.1f}x {peak_fraction:4.0%} of {peak:.0f} GFLOP/s, {memory}; "
        f"ms: {times}",
        flush=True,
    )


if __name__ == "__main__":
    for network_name in SHAPES if sys.argv[1:] == ["shapes"] else sys.argv[1:] or NETWORKS:
        for task_name in TASKS:
            compare_with_peers(network_name, task_name)

"""The station beside a Python service: station.py [TRAIN ID TARGET INPUTS]

Both get the same JSON curves from this process, on the same cores, and commit each to the disk.
"""

import pickle
import re
import sys
import tempfile
from pathlib import Path

import numpy as np

from http_client import measure_latencies, measure_throughput, start_service
from curves import PEERS, pad_curves
from library import PROGRAM
from screws import encode_curve, train_and_read_curves


def measure_service(name: str, port: int, bodies: list[bytes], request_count: int) -> float:
    measure_throughput(port, bodies, 400)
    throughput, latencies = measure_throughput(port, bodies, request_count), 1e3 * np.array(
        measure_latencies(port, bodies, 2000, 0.01)
    )
    print(
        f"{name:20}{throughput:6.0f} curves per second; at 100 per second, median",
        f"{np.median(latencies):.1f} ms and 99th percentile {np.quantile(latencies, 0.99):.1f} ms",
        flush=True,
    )
    return throughput


def main(directory: Path) -> None:
    curves, labels = train_and_read_curves(directory, sys.argv[1:])
    bodies = [encode_curve(curve) for curve in curves]
    (x,) = pad_curves([np.array(list(curve.values()), np.float32) for curve in curves])
    peer = PEERS["minirocket"]().set_params(n_jobs=1).fit(x, np.array(labels))
    (directory / "peer.pickle").write_bytes(pickle.dumps((peer, list(curves[0]), x.shape[2])))
    uvicorn = [
        sys.executable,
        "-m",
        "uvicorn",
        "service:app",
        "--app-dir",
        Path(__file__).resolve().parent,
        "--no-access-log",
    ]
    peer_throughput = 0.0
    for workers in (1, 2):
        with start_service(directory, *uvicorn, "--workers", workers) as (port, _):
            peer_throughput = max(
                peer_throughput, measure_service(f"Python, {workers} workers", port, bodies, 2400)
            )
    with start_service(directory, PROGRAM, "serve", "model.lw") as (port, process):
        print(
            f"{measure_service('linewise', port, bodies, 16000) / peer_throughput:.1f}x. "
            "MB in use after each 25,000 more:"
        )
        for _ in range(8):
            measure_throughput(port, bodies, 25000)
            resident_kib = re.findall(
                r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text()
            )[0]
            print(round(int(resident_kib) * 1.024 / 1000), end=" ", flush=True)
    print(
        f"\nThe store takes {(directory / 'linewise.db').stat().st_size / 218.4e6:.1f} kB a curve."
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        main(Path(temporary_directory))

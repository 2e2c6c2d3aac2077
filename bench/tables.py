"""Times the table jobs and the readers against their peers: tables.py [CSV [JSON_DIRECTORY]]

linewise's times are those of whole commands unless a line says otherwise. The data is synthetic,
except for the files in the arguments.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas
from scipy.optimize import linear_sum_assignment
from sklearn.ensemble import ExtraTreesRegressor

import library
from library import PROGRAM, measure_peak_megabytes, run_program, measure_seconds, write_table

RANDOM = np.random.default_rng(0)


def print_comparison(
    description: str, linewise_seconds: float, peer: str, peer_seconds: float
) -> None:
    print(
        f"{description:46}{linewise_seconds:8.3f} s   {peer} {peer_seconds:.3f} s   "
        f"{peer_seconds / linewise_seconds:.1f}x",
        flush=True,
    )


def generate_table(row_count: int, column_count: int) -> library.Array:
    x = RANDOM.uniform(1, 2, (row_count, column_count))
    return np.c_[x, np.sin(3 * x[:, 0] * x[:, 1]) + x[:, 2] + RANDOM.normal(0, 0.1, row_count)]


def time_trees(directory: Path, row_count: int, column_count: int) -> None:
    data = generate_table(row_count, column_count)
    write_table(directory / "d.csv", data)
    command_line = "train match d.csv --target y --method trees --validation 0 --threads 2 -o m.lw"
    peer = ExtraTreesRegressor(200, n_jobs=2)
    peer_seconds = measure_seconds(lambda: peer.fit(data[:, :-1], data[:, -1]))
    print_comparison(
        f"trees, {row_count} x {column_count}",
        measure_seconds(lambda: run_program(directory, command_line)),
        "scikit-learn",
        peer_seconds,
    )


def time_large_table(directory: Path) -> None:
    write_table(directory / "d.csv", generate_table(1_000_000, 50))
    reading_seconds = measure_seconds(
        lambda: subprocess.run([PROGRAM, "rank", directory / "d.csv"], capture_output=True)
    )
    ranking_seconds = (
        measure_seconds(lambda: run_program(directory, "rank d.csv --target y")) - reading_seconds
    )
    print(f"rank, 1,000,000 x 50: {ranking_seconds:.2f} s after {reading_seconds:.2f} s of reading")
    for row_count in (10_000, 100_000):
        write_table(directory / "d.csv", generate_table(row_count, 10))
        elapsed_seconds = measure_seconds(
            lambda: run_program(directory, "train match d.csv --target y -o m.lw"), 1
        )
        print(f"train match, {row_count} x 10: {elapsed_seconds:.1f} s")


def time_assignment(directory: Path) -> None:
    command_line, fit_probabilities = library.create_matching_problem(directory, 2000, 5000)
    peer_seconds = measure_seconds(lambda: linear_sum_assignment(fit_probabilities, maximize=True))
    print_comparison(
        "match, 2,000 assemblies, 5,000 parts",
        measure_seconds(lambda: run_program(directory, command_line)),
        "SciPy",
        peer_seconds,
    )


def time_retrieval(directory: Path) -> None:
    data = generate_table(100_000, 20)
    data[:, -1] = np.digitize(data[:, -1], [0.8, 2.2])
    write_table(directory / "d.csv", data)
    training_seconds = measure_seconds(
        lambda: run_program(directory, "train retrieve d.csv --target y -o m.lw"), 1
    )
    model, query = library.linewise.load(directory / "m.lw"), {
        f"x{i}": RANDOM.uniform(1, 2) for i in range(20)
    }
    query_seconds = measure_seconds(lambda: model.retrieve(query), 21)
    command_seconds = measure_seconds(lambda: run_program(directory, "retrieve m.lw x0=1.5"))
    print(
        f"retrieve, 100,000 x 20: training {training_seconds:.1f} s, a query "
        f"{1e3 * query_seconds:.1f} ms,",
        f"or {command_seconds:.2f} s with loading",
    )


def time_reading(directory: Path, csv: Path) -> None:
    linewise_seconds = measure_seconds(lambda: run_program(directory, f"inspect {csv}"), 5)
    print_comparison(
        f"reading {csv.name}",
        linewise_seconds,
        "pandas",
        measure_seconds(lambda: pandas.read_csv(csv), 5),
    )
    peer_seconds = measure_peak_megabytes(
        sys.executable, "-c", f"import pandas; pandas.read_csv('{csv}')"
    )
    print(
        f"  in {measure_peak_megabytes(PROGRAM, 'inspect', csv):.0f} MB; pandas {peer_seconds:.0f}"
        " MB"
    )


def main() -> None:
    paths = [Path(argument).resolve() for argument in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        write_table(directory / "synthetic.csv", generate_table(1_000_000, 7))
        time_reading(directory, paths[0] if paths else directory / "synthetic.csv")
        for json_directory in paths[1:]:
            peer_seconds = measure_seconds(
                lambda: [json.loads(file.read_text()) for file in json_directory.rglob("*.json")], 5
            )
            print_comparison(
                "reading a directory of JSON",
                measure_seconds(lambda: run_program(directory, f"inspect {json_directory}"), 5),
                "json",
                peer_seconds,
            )
        for row_count, column_count in ((1000, 8), (5000, 25)):
            time_trees(directory, row_count, column_count)
        for benchmark in (time_assignment, time_retrieval, time_large_table):
            benchmark(directory)


if __name__ == "__main__":
    main()

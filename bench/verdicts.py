"""Counts escapes and false rejects, also for faults absent from training: verdicts.py [SET...]

A SET is DIRECTORY:TARGET:GOOD_CLASS:OPTIONS. The directory has train.csv.gz and test.csv.gz in
long format, with the column `id`, and OPTIONS are further training options, separated by spaces.
With no SET it uses the simulated screws. Each fault class is left out of training in turn.
"""

import csv
import gzip
import io
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from library import PROGRAM, run_json_command, run_program

Row = dict[str, str]


class DataSet(NamedTuple):
    directory: Path
    target: str
    good_class: str
    options: str


def read_rows(directory: Path, name: str) -> list[Row]:
    path = next(directory.glob(f"{name}.csv*"))
    with gzip.open(path, "rt") if path.suffix == ".gz" else open(path) as file:
        return list(csv.DictReader(file))


def write_rows(path: Path, rows: list[Row]) -> None:
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def count_passes(work_directory: Path, rows: list[Row]) -> tuple[int, int]:
    """Returns how many curves of `rows` pass model.lw, and how many curves there are."""
    write_rows(work_directory / "new.csv", rows)
    command = [str(PROGRAM), "predict", "model.lw", "new.csv"]
    output = subprocess.run(command, cwd=work_directory, capture_output=True, text=True).stdout
    verdicts = [row["verdict"] for row in csv.DictReader(io.StringIO(output))]
    return verdicts.count("pass"), len(verdicts)


def score_set(work_directory: Path, data: DataSet) -> None:
    train, test = read_rows(data.directory, "train"), read_rows(data.directory, "test")
    good = [row for row in test if row[data.target] == data.good_class]
    fault_classes = sorted({row[data.target] for row in train} - {data.good_class})
    for left_out in [None, *fault_classes]:
        training_rows = [row for row in train if row[data.target] != left_out]
        write_rows(work_directory / "train.csv", training_rows)
        is_one_class = left_out is not None and len(fault_classes) == 1
        target = "" if is_one_class else f"--target {data.target}"
        if is_one_class:
            unlabelled = [{k: v for k, v in r.items() if k != data.target} for r in training_rows]
            write_rows(work_directory / "train.csv", unlabelled)
        model = run_json_command(
            work_directory,
            f"train classify train.csv --id id {target} --ok {data.good_class} {data.options} "
            "-o model.lw",
        )
        if left_out is None:
            bad = [row for row in test if row[data.target] != data.good_class]
        else:
            bad = [row for row in train + test if row[data.target] == left_out]
        escape_count, bad_count = count_passes(work_directory, bad)
        pass_count, good_count = count_passes(work_directory, good)
        validated = model if is_one_class else model["validation"]["verdicts"]
        print(
            f"{data.directory.name:15}{'without ' + left_out if left_out else 'all classes':30}"
            f"escapes {escape_count:3} of {bad_count:3}   "
            f"false rejects {good_count - pass_count:3} of {good_count} "
            f"({1 - pass_count / good_count:.1%}; "
            f"{validated['false_rejects']['share']:.1%} in validation)",
            flush=True,
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        work_directory = Path(name)
        fields = [argument.split(":") for argument in sys.argv[1:]]
        if not fields:
            run_program(work_directory, "simulate classify -o simulated")
            fields = [[str(work_directory / "simulated"), "state", "OK", ""]]
        for directory, target, good_class, options in fields:
            score_set(work_directory, DataSet(Path(directory), target, good_class, options))


if __name__ == "__main__":
    main()

"""Repeats each study's comparison on simulated data: studies.py [JOB...]

Every model is trained on the simulator's train.csv and scored on its test.csv.
"""

import sys
import tempfile
from pathlib import Path

from library import run_json_command, run_program

PREPROCESSING_MODES = "aligned short-last short-zeros full-last full-zeros".split()
SCALE_NETWORKS = "conv-bigru conv-bilstm conv-birnn conv-mlp bigru bilstm birnn mlp".split()
STUDIES = {
    "classify": (
        "--target state",
        ["auto", "dtw", "lda", "lstm --epochs 30"]
        + [f"lstm --epochs 30 --units 64,16 --prepare {mode}" for mode in PREPROCESSING_MODES],
    ),
    "measure": (
        "--target mass",
        ["auto", "plateau", "ridge", "rocket", "minirocket", "quant"]
        + [f"{network} --epochs 60" for network in SCALE_NETWORKS]
        + ["conv-bigru --epochs 60 --baseline none"],
    ),
    "forecast": (
        "--target roundness --time step --limit 4.5",
        ["auto", "drift", "arima", "attention-gru"]
        + [f"{name} --pretrain accelerated.csv" for name in ("attention-gru", "gru", "mlp")],
    ),
    "match": (
        "--target shim",
        ["auto", "ridge", "svr", "mlp", "gru --top 5"]
        + [f"residual-gru --top {count}" for count in (3, 4, 5, 6, 11)],
    ),
}


def score_method(directory: Path, job: str, method: str, data: str = "train.csv") -> None:
    run_program(
        directory, f"train {job} {data} --id id {STUDIES[job][0]} --method {method} -o model.lw"
    )
    metrics = run_json_command(directory, "evaluate model.lw test.csv")
    if job == "classify":
        summary = f"{metrics['error']:.1%} error"
    else:
        summary = ", ".join(f"{name} {metrics[name]:.4f}" for name in ("mae", "rmse", "largest"))
    if job == "forecast":
        alarms = metrics["alarms"][0]
        summary += f", largest relative {metrics['largest_relative']:.2%}"
        summary += f", alarm accuracy {alarms['accuracy']:.0%} of {alarms['zone']}"
    print(f"{job:9}{data:16}{method:56}{summary}", flush=True)


if __name__ == "__main__":
    for job_name in sys.argv[1:] or STUDIES:
        with tempfile.TemporaryDirectory() as temporary_directory:
            run_program(Path(temporary_directory), f"simulate {job_name} -o .")
            for method_options in STUDIES[job_name][1]:
                score_method(Path(temporary_directory), job_name, method_options)
            if job_name == "forecast":
                score_method(
                    Path(temporary_directory), job_name, "attention-gru", "accelerated.csv"
                )

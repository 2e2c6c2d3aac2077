"""Every command rejects an option that would have no effect, with a usage error."""

import json
import shutil
import unittest
from pathlib import Path

from stations import StationCase

RELEASED_MODELS = Path(__file__).with_name("compatibility") / "1"
JOBS = ["classify", "measure", "forecast", "match", "retrieve"]
JOBS_BY_OPTION = {
    "--ok OK": "classify",
    "--max-escape 0.1": "classify",
    "--class-weights none": "classify",
    "--steps 9": "classify measure",
    "--prepare aligned": "classify measure",
    "--tolerance 1": "measure match",
    "--coverage 0.8": "measure forecast match",
    "--baseline none": "measure forecast match",
    "--horizon 2": "forecast",
    "--window 5": "forecast",
    "--limit 1": "forecast",
    "--limit-side upper": "forecast",
    "--rate-limit 1": "forecast",
    "--order 1,0,0": "forecast",
    "--encoder-layers 1": "forecast",
    "--rho 0.4": "match",
    "--top 3": "match",
    "--categories a": "match retrieve",
    "--delta 0.1": "retrieve",
    "--families 2": "retrieve",
    "--merge": "retrieve",
    "--unusual 0.1": "classify measure forecast match",
    "--learning-curve": "classify measure forecast match",
    "--epochs 1": "classify measure forecast match",
}


class OptionApplicabilityTest(StationCase):
    def assert_rejected(self, command_line, option, job):
        message = f"{option.split()[0]} does not apply .*the job {job}"
        self.assert_command_fails(f"{command_line} {option}", error_pattern=message, exit_code=2)

    def test_train_rejects_options_of_other_jobs(self):
        """The data file does not exist, so an accepted option gives exit code 1."""
        for job in JOBS:
            command_line = (
                f"train {job} none.csv -o m.lw {'' if job == 'retrieve' else '--thorough'}"
            )
            for option, jobs in JOBS_BY_OPTION.items():
                with self.subTest(job=job, option=option):
                    if job in jobs:
                        self.assert_command_fails(
                            f"{command_line} {option}", error_pattern="none.csv"
                        )
                    else:
                        self.assert_rejected(command_line, option, job)
        self.assert_rejected("tune match none.csv -o m.lw --units 4,8", "--horizon 2", "match")
        self.assert_rejected("audit none.csv", "--limit 2", "classify")
        self.assert_rejected("demo measure --size 20", "--limit 2", "measure")

    def test_train_rejects_options_of_other_methods(self):
        for job, method_options, option in [
            ("match", "", "--units 4"),
            ("match", "--method ridge", "--epochs 4"),
            ("match", "--method ridge,gp", "--trees 4"),
            ("match", "--method ridge", "--thorough"),
            ("match", "--method mlp", "--dropout 0.1"),
            ("match", "--method mlp", "--blocks 1"),
            ("match", "--validation 0", "--coverage 0.8"),
            ("measure", "--method bigru", "--filters 2"),
            ("measure", "--method conv-mlp", "--points 2"),
            ("classify", "", "--band 0.2"),
            ("classify", "--method limits", "--steps 9"),
            ("classify", "--validation 0", "--max-escape 0.1"),
        ]:
            with self.subTest(option):
                self.assert_rejected(f"train {job} none.csv -o m.lw {method_options}", option, job)

    def test_one_class_training_rejects_method_options(self):
        self.write_file("good.csv", [["id", "x"], *([i // 9, i * i % 7] for i in range(180))])
        command_line = "train classify good.csv --id id -o m.lw"
        for option in ("--method lda", "--max-escape 0.1", "--trees 9"):
            self.assert_rejected(command_line, option, "classify without --target")

    def test_saved_model_rejects_options_of_other_jobs(self):
        for job in JOBS:
            for suffix in (".lw", ".csv"):
                shutil.copy(RELEASED_MODELS / f"{job}{suffix}", self.directory)
            option = "--tolerance 1" if job == "forecast" else "--limit 1"
            self.assert_rejected(f"evaluate {job}.lw {job}.csv", option, job)
            if job != "forecast":
                self.assert_rejected(f"predict {job}.lw {job}.csv", option, job)
            if job != "classify":
                for command_line in (f"predict {job}.lw {job}.csv", f"export {job}.lw -o m.c"):
                    self.assert_rejected(command_line, "--max-escape 0.1", job)
        self.assert_rejected("serve match.lw measure.lw --port 0", "--limit 1", "match, measure")
        self.assert_command_fails(
            "serve --port 0 --limit 1", error_pattern="--limit .* without a model", exit_code=2
        )

    def test_station_accepts_an_option_that_one_model_uses(self):
        for job in ("forecast", "retrieve"):
            shutil.copy(RELEASED_MODELS / f"{job}.lw", self.directory)
        station = self.launch_station("forecast.lw retrieve.lw --limit 1 --explain")
        header, row, *_ = (RELEASED_MODELS / "retrieve.csv").read_text().splitlines()
        [result] = station.request_json("/models/retrieve/predict", f"{header}\n{row}\n")
        expected = json.loads((RELEASED_MODELS / "retrieve.json").read_text())[0]
        self.assertEqual(result["prediction"], expected["prediction"])

    def test_a_model_with_unused_saved_options_is_retrained(self):
        """--from implies the network, so retraining with the default methods leaves --epochs
        unused."""
        self.run_command("simulate match -o . --size 100")
        command_line = "train match train.csv --id id --target shim --epochs 2"
        self.run_command(f"{command_line} --method mlp -o first.lw")
        self.run_command(f"{command_line} --from first.lw -o model.lw")
        station = self.launch_station("model.lw")
        station.request_json("/predict", (self.directory / "train.csv").read_text())
        self.assertEqual(station.retrain_model()["versions"][0]["origin"], "retrained")

    def test_demo_passes_each_job_only_its_options(self):
        result = self.run_command("demo -o . --size 40 --horizon 2")
        self.assertIn("--horizon does not apply to the job match", result.stderr)
        self.assertEqual(
            self.run_json_command("inspect forecast/model.lw")["columns"]["horizon"], 2
        )


if __name__ == "__main__":
    unittest.main()

"""What users have stored opens in this version, with the same predictions.

Each directory of tests/compatibility has one format version, made from simulated data. It is never
regenerated.
"""

import json
import shutil
import unittest
from pathlib import Path

from stations import Broker, StationCase, query_store, wait_until

FORMATS = sorted(Path(__file__).with_name("compatibility").iterdir())
STORES = [path for directory in FORMATS for path in directory.glob("station.db")]
VERSION_1 = FORMATS[0]  # every store was filled from its models and data


class Compatibility(StationCase):
    def assert_rows_match(self, actual_rows, path):
        for row, expected in zip(actual_rows, json.loads(path.read_text()), strict=True):
            for key, value in expected.items():
                if isinstance(value, float):
                    self.assertAlmostEqual(
                        row[key], value, delta=1e-4 * max(1, abs(value)), msg=path
                    )
                elif key != "note":
                    self.assertEqual(row[key], value, path)

    def test_models(self):
        models = [path for directory in FORMATS for path in directory.glob("*.lw")]
        self.assertEqual(len({self.run_json_command("inspect", path)["job"] for path in models}), 5)
        for path in models:
            data = VERSION_1 / (path.stem.split("-")[0] + ".csv")
            self.assert_rows_match(
                map(
                    json.loads,
                    self.run_command("predict", path, data, "--json").stdout.splitlines(),
                ),
                path.with_suffix(".json"),
            )

    def test_stores(self):
        for directory in (path.parent for path in STORES):
            for path in (
                directory / "station.db",
                VERSION_1 / "classify.lw",
                VERSION_1 / "forecast.lw",
            ):
                shutil.copy(path, self.directory)
            store = self.directory / "station.db"
            tables = ["records", "contents", "labels", "models", "changes"]
            rows = [query_store(store, f"SELECT * FROM {table}") for table in tables]
            ((name,),) = query_store(store, "SELECT name FROM station")
            ((version,),) = query_store(store, "PRAGMA user_version")
            self.run_command("backup station.db -o backup.db")
            for path in ("station.db", "backup.db"):  # reading migrates nothing
                self.assert_rows_match(
                    self.run_json_lines_command(
                        f"predict classify.lw {path} --recipe classify --json"
                    ),
                    VERSION_1 / "classify.json",
                )
                actual_version = query_store(self.directory / path, "PRAGMA user_version")
                self.assertEqual(actual_version, [(version,)])
            station = self.launch_station("classify.lw forecast.lw --store station.db")
            self.assertEqual(query_store(store, "PRAGMA user_version"), [(2,)])
            for table, expected in zip(tables, rows):
                self.assertEqual(query_store(store, f"SELECT * FROM {table}"), expected)
            if version == 1:  # it keeps its MQTT session
                self.assertEqual(query_store(store, "SELECT name FROM station"), [(name,)])
            self.assert_rows_match(station.fetch_records(), directory / "records.json")
            self.assertEqual(station.fetch_model_status()["changes"][0]["action"], "promoted")
            for job in ("classify", "forecast"):
                self.assert_rows_match(
                    self.run_json_lines_command(
                        f"predict {job}.lw station.db --recipe {job} --json"
                    ),
                    VERSION_1 / f"{job}.json",
                )
                station.request_json(
                    f"/models/{job}/predict", (VERSION_1 / f"{job}.csv").read_text()
                )
            self.assert_rows_match(
                station.fetch_records(), directory / "records.json"
            )  # they were duplicates
            station.stop()

    def test_queued_messages_and_verdicts(self):
        """The store of format 2 has one MQTT message in its inbox, and verdicts in its outbox."""
        directory, broker = FORMATS[1], Broker(self)
        for path in (
            directory / "station.db",
            VERSION_1 / "classify.lw",
            VERSION_1 / "forecast.lw",
        ):
            shutil.copy(path, self.directory)
        arguments = "classify.lw forecast.lw --store station.db"
        self.assert_rows_match(
            self.run_json_lines_command(f"serve {arguments} --stdin", input=""),
            directory / "verdicts.json",
        )
        self.launch_station(f"{arguments} --mqtt {broker.url}")
        (row,) = wait_until(lambda: broker.verdicts)
        self.assertEqual((row["id"], row["prediction"], row["duplicate"]), ("s2-1", "loose", True))


if __name__ == "__main__":
    unittest.main()

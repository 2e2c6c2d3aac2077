"""The station's store when its disk fills up, and when it is moved, copied or backed up."""

import shutil
import sqlite3
import threading
import unittest

from commands import generate_screws
from stations import (
    PREDICT,
    Broker,
    StationCase,
    format_json,
    query_store,
    format_unlabelled_csv,
    wait_until,
)


class Store(StationCase):
    def test_a_full_disk(self):
        broker, curves = Broker(self), generate_screws(30, 2)
        station = self.start_subscribed_station(f"model.lw --mqtt {broker.url}")
        station.request_json(PREDICT, format_unlabelled_csv(curves[:10]))
        station.limit_file_size(4096)
        station.request_json(PREDICT, format_unlabelled_csv(curves[10:20]), code=503)
        self.assertEqual(station.send_request("/ready")[0], 503)
        for curve in curves[20:]:
            broker.publish_curve(curve)
        wait_until(lambda: "not acknowledged" in station.read_log())
        self.assertEqual(broker.verdicts, [])
        self.assert_stored_once(station, curves[:10])
        station.limit_file_size()
        station.request_json(PREDICT, format_unlabelled_csv(curves[:20]))
        wait_until(lambda: len(broker.get_verdict_ids()) == 10)
        self.assert_stored_once(station, curves)

    def test_the_disk_recovers_and_no_part_arrives(self):
        station = self.launch_station()
        station.limit_file_size(4096)
        station.request_json(PREDICT, format_unlabelled_csv(generate_screws(1, 2)), code=503)
        self.assertEqual(station.send_request("/ready")[0], 503)
        station.limit_file_size()
        station.wait_for_ready_code(200)

    def test_moved_files(self):
        station, curves = self.launch_station(), generate_screws(3, 2)
        for curve, suffixes in zip(curves, [["", "-wal", "-shm"], [""], ["-wal"]]):
            for suffix in suffixes:
                (self.directory / f"linewise.db{suffix}").rename(
                    self.directory / f"moved.db{suffix}"
                )
            station.wait_for_ready_code(503)
            self.assertIn(
                "was moved", station.request_json(PREDICT, format_json(curve), code=503)["error"]
            )
            for suffix in suffixes:
                (self.directory / f"moved.db{suffix}").rename(
                    self.directory / f"linewise.db{suffix}"
                )
            self.assertNotIn("duplicate", station.request_json(PREDICT, format_json(curve))[0])
        self.assert_stored_once(station, curves)

    def test_a_plain_copy_of_an_idle_store_is_complete(self):
        station = self.launch_station()
        station.request_json(PREDICT, format_unlabelled_csv(generate_screws(60, 2)))

        def count_copied_records():
            shutil.copy(self.directory / "linewise.db", self.directory / "copy.db")
            try:
                return query_store(self.directory / "copy.db", "SELECT count(*) FROM records")[0][0]
            except sqlite3.DatabaseError:  # copied during the checkpoint
                return None

        wait_until(lambda: count_copied_records() == 60)

    def test_backup_under_load(self):
        station, is_done = self.launch_station(), threading.Event()
        station.request_json(PREDICT, format_unlabelled_csv(generate_screws(500, 2)))
        station.request_json("/records/7/label", {"label": "loose"})

        def send_parts():
            while not is_done.is_set():
                station.request_json(PREDICT, "torque,angle\n" + "0.2,9\n" * 40)

        sender = threading.Thread(target=send_parts)
        sender.start()
        try:
            expected = station.fetch_records()
            self.write_file("backup.db", "an older backup")
            self.run_command("backup linewise.db -o backup.db")
        finally:
            is_done.set()
            sender.join()
        (backup,) = self.directory.glob("backup.db*")
        self.assertEqual(query_store(backup, "PRAGMA integrity_check"), [("ok",)])
        self.assertEqual(backup.stat().st_mode, (self.directory / "linewise.db").stat().st_mode)
        restored = self.launch_station("model.lw --store backup.db")
        self.assertEqual(restored.fetch_records()[: len(expected)], expected)

    def test_a_restored_backup_repeats_no_verdict_id(self):
        lines = [format_json(curve) for curve in generate_screws(3, 2)]
        (first,) = self.run_json_lines_command("serve model.lw --stdin", input=lines[0])
        self.run_command("backup linewise.db -o backup.db")
        (second,) = self.run_json_lines_command("serve model.lw --stdin", input=lines[1])
        (self.directory / "backup.db").replace(self.directory / "linewise.db")
        resent, third = self.run_json_lines_command(
            "serve model.lw --stdin", input=f"{lines[0]}\n{lines[2]}"
        )
        self.assertEqual(resent["verdict_id"], first["verdict_id"])
        self.assertNotEqual(third["verdict_id"], second["verdict_id"])

    def test_backup_refusals(self):
        self.launch_station()
        self.launch_station("model.lw --store other.db")
        self.write_file("old.db", "an older backup")
        for arguments, message, code in [
            ("linewise.db -o linewise.db", "would overwrite", 2),
            ("linewise.db -o linewise.db-wal", "a file of the store itself", 2),
            ("linewise.db -o other.db", "a database in use", 2),
            ("linewise.db -o absent/copy.db", "cannot write", 1),
            ("absent.db -o old.db", "cannot read", 1),
            ("train.csv -o old.db", "not a database", 1),
        ]:
            self.assert_command_fails(f"backup {arguments}", error_pattern=message, exit_code=code)
        (old_backup,) = self.directory.glob("old*")
        self.assertEqual(old_backup.read_text(), "an older backup")


if __name__ == "__main__":
    unittest.main()

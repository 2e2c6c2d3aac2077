"""The watched directory, and the verdicts on standard output."""

import fcntl
import json
import os
import re
import subprocess
import threading
import time
import unittest
from pathlib import Path

from commands import PROGRAM, generate_screws
from stations import (
    StationCase,
    format_csv,
    format_json,
    query_store,
    format_unlabelled_csv,
    wait_until,
)

WATCH = "model.lw --watch in"


def format_file(curve):
    return format_csv([["torque", "angle"], *curve[2]])


def get_predictions(station):
    return [(row["id"], row["prediction"]) for row in station.fetch_records()]


def read_verdicts(station):
    return [json.loads(line) for line in re.findall(r"(?m)^\{.*\}$", station.read_log())]


class Files(StationCase):
    def test_recipes_slow_writers_and_restarts(self):
        texts = [format_file(curve) for curve in generate_screws(4, 2)]
        for name, index in [("a.csv", 0), ("model/day/b.csv", 1), ("other/c.csv", 0)]:
            self.write_file(f"in/{name}", texts[index])
        middle = texts[2].index("\n", 200) + 1
        with open(self.directory / "in/slow.csv", "w") as slow:
            print(texts[2][:middle], end="", file=slow, flush=True)
            station = self.launch_station(WATCH)
            wait_until(lambda: len(station.fetch_records()) == 3)
            time.sleep(0.5)
            slow.write(texts[2][middle:])
        wait_until(lambda: len(read_verdicts(station)) == 4)
        station.stop()
        self.write_file("in/e.csv", texts[3])
        station = self.launch_station(WATCH + "/")
        self.assertEqual([row["id"] for row in wait_until(lambda: read_verdicts(station))], ["e"])
        self.assertEqual(
            sorted(get_predictions(station)),
            [("a", "OK"), ("b", "loose"), ("c", ""), ("e", "OK"), ("slow", "tight")],
        )

    @unittest.skipUnless(os.getuid() == 0, "needs a file that belongs to another user")
    def test_a_half_written_file_of_another_user(self):
        text = format_file(generate_screws(3, 2)[2])
        middle = text.index("\n", 200) + 1
        self.write_file("in/ignored.tmp", "")

        def start_file(name):
            file = open(self.directory / "in" / name, "w")
            os.fchown(file.fileno(), 65534, 65534)
            print(text[:middle], end="", file=file, flush=True)
            return file

        with start_file("before.csv") as before:
            station = self.launch_station(WATCH, prefix=["setpriv", "--bounding-set=-lease"])
            station.wait_for_status(skipped_files=1)
            with start_file("after.csv") as after:
                with start_file("complete.csv") as complete:
                    complete.write(text[middle:])
                wait_until(station.fetch_records)
                time.sleep(0.5)
                self.assertEqual(get_predictions(station), [("complete", "tight")])
                before.write(text[middle:])
                after.write(text[middle:])
        wait_until(lambda: len(station.fetch_records()) >= 3)
        self.assertEqual([row["prediction"] for row in station.fetch_records()], ["tight"] * 3)
        unit = (Path(__file__).resolve().parents[1] / "packaging/linewise.service").read_text()
        self.assertIn("\nCapabilityBoundingSet=CAP_LEASE\nAmbientCapabilities=CAP_LEASE\n", unit)

    def test_files_are_read_by_their_content(self):
        text = format_file(generate_screws(2, 2)[1])
        for name in ["a.log", "b.asc", "c", "d.tmp", "e.csv.part", "~f.csv", ".g.csv", "README"]:
            self.write_file(f"in/{name}", text)
        self.write_file("in/picture.png", b"\x89PNG\0\0\0\n")
        self.write_file("in/notes.log", "the shift has begun\n")
        with open(self.directory / "in/verdicts.jsonl", "w") as output:
            station = self.launch_station(WATCH + " --store in/store", stdout=output)
        wait_until(lambda: len(station.fetch_records()) == 4)
        station.wait_for_status(skipped_files=8)  # with the store's -wal and -shm
        self.write_file("in/h.log", text)
        wait_until(lambda: len(station.fetch_records()) >= 5)
        self.assertEqual(
            sorted(get_predictions(station)),
            [*((name, "loose") for name in "abch"), ("notes", "")],
        )

    def test_one_name_that_is_replaced_by_renames(self):
        curves = generate_screws(6, 2)
        self.write_file("in/ignored.tmp", "")
        station = self.launch_station(WATCH)
        station.wait_for_status(skipped_files=1)

        def has_open_file(inode):
            try:
                descriptors = Path(f"/proc/{station.process.pid}/fd").iterdir()
                return any(path.stat().st_ino == inode for path in descriptors)
            except FileNotFoundError:  # a descriptor was closed meanwhile
                return False

        for index, curve in enumerate(curves):
            path = self.directory / self.write_file("in/part.tmp", format_file(curve))
            inode = path.stat().st_ino
            path.rename(self.directory / "in/part.csv")
            wait_until(lambda: has_open_file(inode) or len(station.fetch_records()) > index)
        wait_until(lambda: len(read_verdicts(station)) == 6)
        self.assertEqual(get_predictions(station), [("part", curve[1]) for curve in curves])
        self.assertEqual(station.request_json("/status")["overwritten_files"], 0)

    def test_a_file_that_never_settles_is_reported(self):
        text, is_done = format_file(generate_screws(1, 2)[0]), threading.Event()
        self.write_file("in/part.csv", text)
        station = self.launch_station(WATCH)

        def overwrite_file():
            while not is_done.wait(0.05):
                self.write_file("in/part.csv", text)

        writer = threading.Thread(target=overwrite_file)
        writer.start()
        try:
            (fault,) = wait_until(lambda: station.request_json("/status")["troubles"])
            self.assertIn("in/part.csv keeps being overwritten", fault)
            station.wait_for_status(unsettled_files=1)
        finally:
            is_done.set()
            writer.join()
        station.wait_for_status(unsettled_files=0, troubles=[])

    def test_a_missing_directory_is_a_health_fault(self):
        station = self.launch_station(WATCH)
        station.wait_for_ready_code(503)
        self.assertIn(
            "watched directory in: No such file", station.request_json("/status")["troubles"][0]
        )
        self.write_file("in/a.csv", format_file(generate_screws(1, 2)[0]))
        wait_until(station.fetch_records)
        station.wait_for_ready_code(200)
        self.assertEqual(get_predictions(station), [("a", "OK")])


class StandardOutput(StationCase):
    def assert_printed_after_restart(self, curves):
        station = self.launch_station(WATCH)
        station.wait_for_status(outbox_messages=0)
        self.assert_predictions_match_labels(curves, read_verdicts(station))
        self.assert_stored_once(station, curves)

    def test_verdicts_wait_while_it_is_closed_or_full(self):
        curves, (read_end, write_end) = generate_screws(3, 2), os.pipe()
        os.close(read_end)
        self.addCleanup(os.close, write_end)
        with open("/dev/full", "w") as full:
            outputs = [
                ({"stdout": write_end}, "Broken pipe"),
                ({"stdout": full}, "No space left"),
                ({"prefix": ["sh", "-c", 'exec "$@" >&-', "sh"]}, "Bad file descriptor"),
            ]
            for index, (options, reason) in enumerate(outputs):
                self.write_file(f"in/{index}.csv", format_unlabelled_csv([curves[index]]))
                station = self.launch_station(WATCH, **options)
                station.wait_for_status(outbox_messages=index + 1)
                station.wait_for_ready_code(503)
                self.assertIn(reason, station.request_json("/status")["troubles"][0])
                station.stop()
        self.assert_printed_after_restart(curves)

    def test_a_stalled_reader(self):
        curves, (read_end, write_end) = generate_screws(60, 2), os.pipe()
        self.addCleanup(os.close, read_end)
        self.addCleanup(os.close, write_end)
        fcntl.fcntl(write_end, fcntl.F_SETPIPE_SZ, 4096)
        for index, curve in enumerate(curves[:-1]):
            self.write_file(f"in/{index}.csv", format_unlabelled_csv([curve]))
        station = self.launch_station(WATCH, stdout=write_end)
        station.wait_for_ready_code(503)
        self.assertIn("is not being read", station.request_json("/status")["troubles"][0])
        self.write_file("in/last.csv", format_unlabelled_csv(curves[-1:]))
        station.wait_for_status(outbox_messages=60)  # also those that the pipe holds
        station.stop()
        self.assert_printed_after_restart(curves)

    def test_a_stalled_reader_of_both_streams_does_not_prevent_a_stop(self):
        command = [PROGRAM, "serve", "model.lw", "--stdin"]
        self.write_file("parts.jsonl", "\n".join(map(format_json, generate_screws(900, 2))))
        with (
            open(self.directory / "parts.jsonl") as parts,
            subprocess.Popen(
                command,
                cwd=self.directory,
                stdin=parts,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            ) as process,
        ):
            self.addCleanup(process.kill)
            process.stdout.readline()
            store = self.directory / "linewise.db"
            wait_until(lambda: query_store(store, "SELECT count(*) FROM records") == [(900,)])
            process.terminate()
            self.assertEqual(process.wait(60), 0)

    def test_a_filter_stops_when_its_output_fails(self):
        curves = generate_screws(2, 2)
        with open("/dev/full", "w") as full:
            self.assert_command_fails(
                "serve model.lw --stdin",
                error_pattern="No space left.*the verdicts wait",
                input=format_json(curves[0]),
                stdout=full,
            )
        self.write_file("verdicts.jsonl", '{"id": "cut')
        with open(self.directory / "verdicts.jsonl", "a") as output:
            self.run_command("serve model.lw --stdin", input=format_json(curves[1]), stdout=output)
        _, *lines = (self.directory / "verdicts.jsonl").read_text().splitlines()
        self.assert_predictions_match_labels(curves, map(json.loads, lines))


if __name__ == "__main__":
    unittest.main()

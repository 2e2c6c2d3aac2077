"""Fault injection: HTTP, a watched directory and Mosquitto at once, through SIGKILLs, SIGTERMs,
broker restarts, a full disk and a stalled reader, in a seeded order.

`make soak` sets SOAK_KILLS, SOAK_REQUESTS and SOAK_SEED for a long run, which prints its metrics.
"""

import collections
import http.client
import itertools
import json
import os
import random
import re
import subprocess
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from commands import generate_screws
from stations import (
    PREDICT,
    Broker,
    StationCase,
    format_json,
    find_free_port,
    query_store,
    wait_until,
)

IS_SOAK = "SOAK_REQUESTS" in os.environ
KILL_COUNT = int(os.environ.get("SOAK_KILLS", 4))
REQUEST_COUNT = int(os.environ.get("SOAK_REQUESTS", 1200))
SEED = int(os.environ.get("SOAK_SEED", 0))
FAULTS = ["broker restart", "full disk", "stalled reader"]
TIMEOUT_SECONDS = 300


class ProductionLine:
    """Sends simulated screws through each connector, and collects their verdicts."""

    def __init__(self, directory, port, broker):
        self.directory, self.port, self.broker = directory, port, broker
        self.curves, self.numbers = generate_screws(30, 2), itertools.count()
        self.bodies = [format_json(("@", *curve[1:])) for curve in self.curves]
        self.sent = {"http": [], "mqtt": [], "folder": []}
        self.delivered = {"http": {}, "mqtt": {}, "folder": {}}
        self.counts = collections.Counter()
        self.is_stopping, self.is_reader_stalled = threading.Event(), threading.Event()
        broker.client.on_message = lambda _, __, message: self.receive_verdicts(
            "mqtt", message.payload
        )

    def create_part(self, source):
        number = next(self.numbers)
        self.sent[source].append(str(number))
        return number, self.bodies[number % len(self.bodies)].replace("@", str(number)) + "\n"

    def receive_verdicts(self, source, array):
        for row in json.loads(array):
            verdict = (row["prediction"], row.get("verdict_id"))
            self.counts["duplicate verdicts"] += row["id"] in self.delivered[source]
            is_consistent = self.delivered[source].setdefault(row["id"], verdict) == verdict
            self.counts["conflicting verdicts"] += not is_consistent

    def send_requests(self):
        """Sends each part again until it is answered, as a controller should."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS)

        def post_request(body):
            try:
                connection.request("POST", PREDICT, body.encode())
                response = connection.getresponse()
                content = response.read()
            except (OSError, http.client.HTTPException):
                connection.close()
                return None
            assert response.status in (200, 503), content
            self.counts["503 responses"] += response.status == 503
            return content if response.status == 200 else None

        while not self.is_stopping.wait(0 if IS_SOAK else 0.01):
            _, body = self.create_part("http")
            self.receive_verdicts("http", wait_until(lambda: post_request(body), TIMEOUT_SECONDS))
        connection.close()

    def publish_messages(self):
        while not self.is_stopping.wait(0.005 if IS_SOAK else 0.02):
            self.broker.client.publish("linewise/in/model", self.create_part("mqtt")[1], 1)

    def write_files(self):
        """Writes every other file in place, and the rest by a rename."""
        suffixes = itertools.cycle(["tmp", "json"])
        while not self.is_stopping.wait(0.02):
            number, body = self.create_part("folder")
            path = self.directory / f"{number}.{next(suffixes)}"
            path.write_text(body)
            if path.suffix == ".tmp":
                path.rename(path.with_suffix(".json"))

    def read_output(self, process):
        """What the pipe still holds when a stalled reader's station ends is lost with it."""
        with process.stdout:
            rest = b""
            while chunk := os.read(process.stdout.fileno(), 1 << 16):
                *lines, rest = (rest + chunk).split(b"\n")
                for line in lines:
                    self.receive_verdicts("folder", b"[" + line + b"]")
                    (self.directory / f"{json.loads(line)['id']}.json").unlink(missing_ok=True)
                while self.is_reader_stalled.is_set():
                    if process.poll() is not None:
                        return
                    time.sleep(0.01)

    def is_everything_delivered(self):
        return all(len(self.delivered[source]) >= len(ids) for source, ids in self.sent.items())


class Faults(StationCase):
    def setUp(self):
        super().setUp()
        self.write_file("in/ignored.tmp", "")
        self.generator, self.broker = random.Random(SEED), Broker(self)
        self.line = ProductionLine(self.directory / "in", find_free_port(), self.broker)
        self.pool, self.tasks = ThreadPoolExecutor(16), []
        self.addCleanup(self.pool.shutdown)
        self.addCleanup(self.line.is_stopping.set)

    def start_station(self):
        self.station = self.launch_station(
            f"model.lw --watch in --mqtt {self.broker.url} --port {self.line.port}",
            stdout=subprocess.PIPE,
        )
        self.tasks.append(self.pool.submit(self.line.read_output, self.station.process))

    def wait_until(self, condition):
        def check_condition():
            for task in self.tasks:
                if task.done():
                    task.result()
            self.assertIsNone(self.station.process.poll(), self.station.read_log())
            return condition()

        wait_until(check_condition, TIMEOUT_SECONDS)

    def wait_for_requests(self, count):
        self.wait_until(lambda: len(self.line.delivered["http"]) >= count)

    def inject_fault(self, fault):
        """A full disk and a stalled reader last until the next call of clear_faults."""
        self.line.counts[fault] += 1
        if fault == "broker restart":
            self.broker.stop()
            time.sleep(self.generator.uniform(0, 0.2))
            self.broker.start()
        elif fault == "full disk":
            error_count = self.line.counts["503 responses"]
            self.station.limit_file_size(self.generator.randrange(4096, 8192))
            self.wait_until(lambda: self.line.counts["503 responses"] > error_count)
        else:
            self.line.is_reader_stalled.set()
            query = "SELECT count(*) FROM outbox WHERE output = 'stdout'"
            self.wait_until(lambda: query_store(self.directory / "linewise.db", query)[0][0] > 20)
        time.sleep(self.generator.uniform(0, 0.3))

    def clear_faults(self):
        self.station.limit_file_size()
        self.line.is_reader_stalled.clear()

    def run_restarts(self, request_count):
        signals = ["SIGKILL"] * KILL_COUNT + ["SIGTERM"] * (KILL_COUNT // 2)
        faults = list(itertools.islice(itertools.cycle([*FAULTS, None]), len(signals)))
        self.generator.shuffle(signals)
        self.generator.shuffle(faults)
        for index, (signal, fault) in enumerate(zip(signals, faults), 1):
            self.wait_for_requests(request_count * index // len(signals))
            time.sleep(self.generator.uniform(0, 0.1))
            if fault:
                self.inject_fault(fault)
            (self.station.kill if signal == "SIGKILL" else self.station.stop)()
            self.tasks[-1].result()
            self.line.counts[signal] += 1
            self.line.is_reader_stalled.clear()
            self.start_station()

    def run_one_process(self, request_count):
        """Returns its resident memory in MB after each share of `request_count` more requests."""
        sample_count = 12 if IS_SOAK else len(FAULTS)
        first_count, samples = len(self.line.delivered["http"]), []
        for index, fault in zip(range(1, sample_count + 1), itertools.cycle(FAULTS)):
            self.inject_fault(fault)
            self.clear_faults()
            self.wait_for_requests(first_count + request_count * index // sample_count)
            status = Path(f"/proc/{self.station.process.pid}/status").read_text()
            samples.append(int(re.search(r"VmRSS:\s*(\d+)", status)[1]) * 1.024 / 1000)
        return samples

    def count_descriptors(self):
        return len(os.listdir(f"/proc/{self.station.process.pid}/fd"))

    def assert_stored_once_and_delivered(self):
        line, store = self.line, self.directory / "linewise.db"
        self.assertEqual(query_store(store, "PRAGMA integrity_check"), [("ok",)])
        self.assertEqual(line.counts["conflicting verdicts"], 0)
        for source, ids in line.sent.items():
            expected = {id: line.curves[int(id) % len(line.curves)][1] for id in ids}
            query = f"SELECT id, prediction FROM records WHERE source = '{source}'"
            stored, delivered = query_store(store, query), line.delivered[source]
            self.assertEqual(len(stored), len(ids), source)
            self.assertFalse(set(stored) ^ expected.items(), source)
            self.assertFalse({(id, row[0]) for id, row in delivered.items()} ^ expected.items())
            if source != "http":
                self.assertEqual(len({row[1] for row in delivered.values()}), len(ids), source)

    def test_every_part_is_stored_once_and_its_verdict_delivered(self):
        line, start_time = self.line, time.monotonic()
        self.start_station()
        wait_until(lambda: "subscribed" in self.station.read_log())
        self.station.wait_for_status(skipped_files=1)
        idle_descriptor_count = self.count_descriptors()
        routines = [line.send_requests] * 4 + [line.publish_messages, line.write_files]
        senders = [self.pool.submit(routine) for routine in routines]
        self.tasks[:0] = senders
        self.run_restarts(REQUEST_COUNT * 7 // 10)
        memory_samples = self.run_one_process(REQUEST_COUNT * 3 // 10)
        line.is_stopping.set()
        for sender in senders:
            sender.result()
        self.wait_until(line.is_everything_delivered)
        self.station.wait_for_status(inbox_messages=0, outbox_messages=0, troubles=[])
        # The last scan of the directory, and the last connections, may still be open.
        self.wait_until(lambda: self.count_descriptors() <= idle_descriptor_count)
        descriptor_counts = idle_descriptor_count, min(self.count_descriptors() for _ in range(100))
        self.station.stop()
        self.assert_stored_once_and_delivered()
        if IS_SOAK:
            print(f"\n{time.monotonic() - start_time:.0f} s; none lost, none stored twice")
            print("Parts:", {source: len(ids) for source, ids in line.sent.items()})
            print("Events:", dict(line.counts))
            print("Idle descriptors, before and after:", *descriptor_counts)
            print("MB over the last 30% of the requests:", *(f"{mb:.0f}" for mb in memory_samples))
            self.assertLess(max(memory_samples[6:]), 1.15 * max(memory_samples[:6]))


if __name__ == "__main__":
    unittest.main()

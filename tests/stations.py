"""What the tests of the station share: stations and brokers on loopback."""

import contextlib
import csv
import http.client
import io
import json
import os
import re
import resource
import shutil
import socket
import sqlite3
import subprocess
import threading
import time

import paho.mqtt.client as mqtt

from commands import PROGRAM, CommandTestCase, build_long_table, generate_screws

PREDICT = "/models/model/predict"


def format_csv(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def format_unlabelled_csv(curves):
    return format_csv([[row[0], *row[2:]] for row in build_long_table(curves)])


def format_json(curve, **more):
    torque, angle = zip(*curve[2])
    return json.dumps({"id": curve[0], "torque": torque, "angle": angle, **more})


def query_store(path, sql):
    with contextlib.closing(sqlite3.connect(path, timeout=60)) as store, store:
        return store.execute(sql).fetchall()


def wait_until(condition, seconds=60):
    end = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > end:
            raise AssertionError("condition is still false at the timeout")
        time.sleep(0.02)
    return found


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Station:
    def __init__(self, case, arguments, prefix=(), **options):
        """`prefix` is a command that runs the program. `options` are for Popen."""
        self.case, self.log = case, case.directory / f"station-{time.monotonic_ns()}.log"
        with open(self.log, "w") as log:
            command = [
                PROGRAM,
                *arguments.split(),
                *([] if "--port" in arguments else ["--port", "0"]),
            ]
            self.process = subprocess.Popen(
                [*prefix, *command], cwd=case.directory, **{"stdout": log, "stderr": log, **options}
            )
        case.addCleanup(self.stop)
        wait_until(lambda: "listening" in self.read_log() or self.process.poll() is not None)
        case.assertIn("listening", self.read_log())
        self.port = int(re.search(r"listening at \S+:(\d+)/", self.read_log())[1])

    def read_log(self):
        return self.log.read_text()

    def stop(self):
        if self.process.poll() is None:
            self.process.terminate()
            self.case.assertEqual(self.process.wait(60), 0, self.read_log())
        self.case.assertNotRegex(self.read_log(), "Sanitizer|runtime error")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def limit_file_size(self, size=resource.RLIM_INFINITY):
        """Simulates a full disk: every write beyond `size` bytes into a file fails."""
        resource.prlimit(self.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    def wait_for_ready_code(self, code):
        wait_until(lambda: self.send_request("/ready")[0] == code)

    def wait_for_status(self, **expected):
        wait_until(lambda: expected.items() <= self.request_json("/status").items())

    def send_request(self, path, body=None, headers={}):
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        body = json.dumps(body) if isinstance(body, dict) else body
        try:
            connection.request(
                "GET" if body is None else "POST",
                path,
                body.encode() if isinstance(body, str) else body,
                headers,
            )
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def request_json(self, path, body=None, code=200, **options):
        status, content = self.send_request(path, body, **options)
        self.case.assertEqual(status, code, content)
        return json.loads(content)

    def fetch_records(self):
        return list(
            csv.DictReader(io.StringIO(self.send_request("/records.csv")[1].decode("utf-8-sig")))
        )

    def fetch_model_status(self):
        return self.request_json("/status")["models"][0]

    def retrain_model(self, name="model"):
        self.request_json(f"/models/{name}/retrain", "", code=202)
        wait_until(lambda: not self.fetch_model_status()["retraining"]["busy"], 300)
        return self.fetch_model_status()


class Broker:
    """A Mosquitto that keeps its sessions on disk, and a client that receives the verdicts."""

    def __init__(self, case, more=""):
        self.port, self.directory, self.verdicts = find_free_port(), case.directory, []
        self.url = f"mqtt://127.0.0.1:{self.port}"
        case.write_file(
            "broker.conf",
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\n"
            "persistence true\nmax_queued_messages 0\n"
            f"{'user root' if os.getuid() == 0 else ''}\n{more}",
        )
        self.start()
        case.addCleanup(self.stop)
        self.client = mqtt.Client("tester", clean_session=False)
        self.client.reconnect_delay_set(0.1, 0.1)
        self.client.on_message = lambda _, __, message: self.verdicts.extend(
            {**row, "topic": message.topic} for row in json.loads(message.payload)
        )
        subscribed = threading.Event()
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.connect("127.0.0.1", self.port)
        self.client.subscribe("linewise/out/#", 1)
        self.client.loop_start()
        case.addCleanup(self.client.loop_stop, True)
        case.addCleanup(self.client.disconnect)
        wait_until(subscribed.is_set)

    def start(self):
        program = shutil.which("mosquitto", path=os.defpath + ":/usr/sbin")
        self.process = subprocess.Popen(
            [program, "-c", "broker.conf"], cwd=self.directory, stderr=subprocess.DEVNULL
        )
        wait_until(self.is_listening)

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def publish_curve(self, curve, recipe="model"):
        return self.client.publish(f"linewise/in/{recipe}", format_unlabelled_csv([curve]), 1)

    def publish_and_wait(self, topic, payloads, retain=False):
        """Returns once the broker has acknowledged them all."""
        for message in [self.client.publish(topic, payload, 1, retain) for payload in payloads]:
            wait_until(message.is_published)

    def get_verdict_ids(self):
        return {row["id"] for row in list(self.verdicts)}


class StationCase(CommandTestCase):
    def setUp(self):
        super().setUp()
        self.run_command(*self.build_train_arguments(generate_screws(60, 1)))

    def launch_station(self, arguments="model.lw", **options):
        return Station(self, "serve " + arguments, **options)

    def start_subscribed_station(self, arguments, **options):
        station = self.launch_station(arguments, **options)
        wait_until(lambda: "subscribed" in station.read_log())
        return station

    def assert_stored_once(self, station, curves):
        actual = sorted((row["id"], row["attempt"]) for row in station.fetch_records())
        self.assertEqual(actual, sorted((curve[0], "1") for curve in curves))

    def train_on_simulation(self, job, options):
        self.run_command(f"simulate {job} -o {job}")
        self.run_command(f"train {job} {job}/train.csv -o {job}.lw {options}")
        return (self.directory / job / "test.csv").read_text()

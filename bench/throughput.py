"""The station's throughput over HTTP and MQTT: throughput.py [TRAIN ID TARGET INPUTS]

The senders and Mosquitto share the station's cores. With no arguments the screws are simulated.
BACKLOG sets the number of MQTT messages, and half the number of HTTP requests.
"""

import contextlib
import itertools
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import paho.mqtt.client as mqtt

from http_client import measure_throughput, start_service
from library import PROGRAM
from screws import Curve, encode_curve, train_and_read_curves

BACKLOG = int(os.environ.get("BACKLOG", 10000))


def wait_until(condition: Callable[[], object], timeout_seconds: float = 600) -> None:
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"the condition was not met within {timeout_seconds} s")
        time.sleep(0.005)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def is_ready(port: int) -> bool:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{port}/status") as response:
        return not json.load(response)["troubles"]


@contextlib.contextmanager
def run_broker(directory: Path) -> Iterator[int]:
    """Yields the port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    config = directory / "broker.conf"
    config.write_text(
        f"listener {port} 127.0.0.1\nallow_anonymous true\nmax_queued_messages 0\n"
        "set_tcp_nodelay true\n"
    )
    program = shutil.which("mosquitto", path=os.defpath + ":/usr/sbin") or "mosquitto"
    with subprocess.Popen([program, "-c", config], stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: is_listening(port))
            yield port
        finally:
            process.terminate()


def measure_http(directory: Path, curves: list[Curve]) -> None:
    bodies = [encode_curve(curve) for curve in curves]
    with start_service(directory, PROGRAM, "serve", "model.lw", "--store", "http.db") as (port, _):
        measure_throughput(port, bodies, 400)
        print(
            f"HTTP: {measure_throughput(port, bodies, 2 * BACKLOG):.0f} curves a second", flush=True
        )


def measure_mqtt(directory: Path, curves: list[Curve], broker_port: int) -> None:
    """Publishes the backlog while the station is stopped, and times it from its start."""
    url = f"mqtt://127.0.0.1:{broker_port}"
    command = [PROGRAM, "serve", "model.lw", "--store", "mqtt.db", "--mqtt", url]
    with start_service(directory, *command) as (port, _):
        wait_until(lambda: is_ready(port))
    answered_ids: set[str] = set()

    def receive_verdicts(client: object, context: object, message: Any) -> None:
        answered_ids.update(row["id"] for row in json.loads(message.payload) if row["prediction"])

    client = mqtt.Client()
    client.on_message = receive_verdicts
    client.connect("127.0.0.1", broker_port)
    client.subscribe("linewise/out/#", 1)
    client.loop_start()
    expected_ids = [f"part-{number}" for number in range(BACKLOG)]
    for part_id, curve in zip(expected_ids, itertools.cycle(curves)):
        message = client.publish("linewise/in/model", encode_curve({"id": part_id, **curve}), 1)
    wait_until(message.is_published)
    start_time = time.perf_counter()
    with start_service(directory, *command):
        wait_until(lambda: len(answered_ids) >= BACKLOG)
        seconds = time.perf_counter() - start_time
    client.disconnect()
    client.loop_stop()
    with contextlib.closing(sqlite3.connect(directory / "mqtt.db")) as store:
        stored_ids = [row[0] for row in store.execute("SELECT id FROM records ORDER BY record")]
    if stored_ids != expected_ids or answered_ids != set(expected_ids):
        raise RuntimeError(
            f"expected {BACKLOG} parts; {len(stored_ids)} stored, {len(answered_ids)} answered"
        )
    print(
        f"MQTT: {BACKLOG / seconds:.0f} curves a second; a backlog of {BACKLOG} drained in "
        f"{seconds:.1f} s, each stored once and answered"
    )


def main(directory: Path) -> None:
    curves, _ = train_and_read_curves(directory, sys.argv[1:])
    measure_http(directory, curves)
    with run_broker(directory) as port:
        measure_mqtt(directory, curves, port)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

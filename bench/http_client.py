"""Starts a service on the loopback interface, and sends it requests with minimal overhead."""

import contextlib
import itertools
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

REQUEST_IDS = itertools.count()


@contextlib.contextmanager
def start_service(directory: Path, *command: object) -> Iterator[tuple[int, int]]:
    """Yields the port and the process id."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(
        [*map(str, command), "--port", str(port)], cwd=directory, stderr=subprocess.DEVNULL
    ) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield port, process.pid
        finally:
            process.terminate()


def measure_latencies(
    port: int, bodies: Sequence[bytes], request_count: int, interval_seconds: float = 0
) -> list[float]:
    """Returns each response's latency in seconds, from its scheduled time if there is one."""
    latencies, start = [], time.perf_counter()
    with socket.create_connection(("127.0.0.1", port)) as connection, connection.makefile(
        "rb"
    ) as responses:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for index, body in zip(range(request_count), itertools.cycle(bodies)):
            scheduled_time = (
                start + index * interval_seconds if interval_seconds else time.perf_counter()
            )
            time.sleep(max(0, scheduled_time - time.perf_counter()))
            request_header = (
                f"POST /models/model/predict?id={next(REQUEST_IDS)} HTTP/1.1\r\nHost: localhost\r\n"
            )
            connection.sendall(
                f"{request_header}Content-Length: {len(body)}\r\n\r\n".encode() + body
            )
            status, *headers = iter(responses.readline, b"\r\n")
            length = next(
                int(text[15:]) for text in headers if text.lower().startswith(b"content-length")
            )
            content = responses.read(length)
            if b" 200 " not in status:
                raise RuntimeError(content)
            latencies.append(time.perf_counter() - scheduled_time)
    return latencies


def measure_throughput(
    port: int, bodies: Sequence[bytes], request_count: int, client_count: int = 8
) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(client_count) as pool:
        list(
            pool.map(
                lambda _: measure_latencies(port, bodies, request_count // client_count),
                range(client_count),
            )
        )
    return request_count / (time.perf_counter() - start)

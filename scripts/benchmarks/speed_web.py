"""The latency of the web API, and its behavior under load."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

import eigenfaces as ef
from scripts.benchmarks.tables import print_row
from scripts.benchmarks.timing import (
    EIGENFACES,
    measure_seconds,
    print_comparison_header,
    print_time_ratio,
)
from scripts.datasets import get_data_directory

_TOKEN = "benchmark"


def report_web() -> None:
    print_comparison_header("The web API, on loopback")
    model, crop = (
        ef.train(get_data_directory() / "orl"),
        (get_data_directory() / "orl/s7/3.pgm").read_bytes(),
    )
    with TemporaryDirectory() as directory:
        model.save(file := Path(directory, "model"))
        server = psutil.Popen(
            [EIGENFACES, "serve", str(file), "--port", "0", "--token", _TOKEN],
            stdout=subprocess.PIPE,
            text=True,
        )
        try:
            port = int(server.stdout.readline().split("127.0.0.1:")[1].split("/")[0])
            time.sleep(1)
            connection = HTTPConnection("127.0.0.1", port)
            request, empty, library = measure_seconds(
                lambda: _send_request(connection, "/api/identify", crop),
                lambda: _send_request(connection, "/api/revision", None),
                lambda: model.identify(crop),
                call_count=100,
            )
            print_time_ratio(
                "One crop", request, "the library plus an empty request", library + empty
            )
            _run_load_test(port, crop, 3)
            before = server.memory_info().rss / 1e6
            statuses = _run_load_test(port, crop, 30)
            memory = f"{before:.0f} MB before, {server.memory_info().rss / 1e6:.0f} MB after"
            print_row(
                "8 clients for 30 s",
                f"{len(statuses):,} answers",
                "",
                f"{sum(s != 200 for s in statuses)} errors; {memory}",
            )
        finally:
            server.terminate()


def _send_request(connection: HTTPConnection, path: str, body: bytes | None) -> int:
    connection.request("POST" if body else "GET", f"/{_TOKEN}{path}", body)
    with connection.getresponse() as response:
        response.read()
        return response.status


def _run_load_test(port: int, crop: bytes, duration: float) -> list[int]:
    def run_client(_: int) -> list[int]:
        connection, end, statuses = (
            HTTPConnection("127.0.0.1", port),
            time.monotonic() + duration,
            [],
        )
        while time.monotonic() < end:
            statuses.append(_send_request(connection, "/api/identify", crop))
        return statuses

    with ThreadPoolExecutor(8) as pool:
        return [status for statuses in pool.map(run_client, range(8)) for status in statuses]

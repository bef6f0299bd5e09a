"""Side-by-side measurement of time and memory."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from scripts.benchmarks.tables import print_header, print_row

type Workload = Callable[[], object]

EIGENFACES = str(Path(sys.executable).with_name("eigenfaces"))
_THREAD_POOL = ThreadPoolExecutor(os.cpu_count())  # Its threads keep their peers' loaded models.


def measure_seconds(*workloads: Workload, round_count: int = 5, call_count: int = 1) -> list[float]:
    """Return each workload's median time. They are interleaved, so that noise affects all alike."""
    all_durations: list[list[float]] = [[] for _ in workloads]
    for _ in range(round_count):
        for workload, durations in zip(workloads, all_durations, strict=True):
            time.sleep(0.15)  # The previous workload's BLAS threads spin before they sleep.
            for _ in range(call_count):
                start = time.perf_counter()
                workload()
                durations.append(time.perf_counter() - start)
    return [statistics.median(durations) for durations in all_durations]


def create_command(*arguments: object) -> Workload:
    return lambda: subprocess.run(list(map(str, arguments)), check=True, capture_output=True)


def measure_process(*arguments: object) -> tuple[float, float]:
    """Return the seconds and the sampled peak resident megabytes of a process and its children."""
    start, peak_bytes = time.perf_counter(), 0
    process = psutil.Popen(
        list(map(str, arguments)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            processes = process, *process.children(recursive=True)
            peak_bytes = max(peak_bytes, sum(p.memory_info().rss for p in processes))
        time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - start, peak_bytes / 1e6


@contextmanager
def generate_cpu_load(process_count: int) -> Iterator[None]:
    """Run busy-looping processes for the duration of the block."""
    processes = [
        subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(process_count)
    ]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def map_on_all_cores[T](function: Callable[[T], object], items: Iterable[T]) -> list[object]:
    """Map on threads, which is optimal for a peer that releases the GIL, as OpenCV does."""
    return list(_THREAD_POOL.map(function, items))


def format_duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    value = seconds * scale
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"


def print_comparison_header(title: str) -> None:
    print_header(title, "Work", "eigenfaces", "Compared with", "Result")


def print_speedup(
    name: str, seconds: float, peer: str, peer_seconds: float, suffix: str = ""
) -> None:
    result = f"{peer_seconds / seconds:.1f}x as fast{suffix}"
    print_row(name, format_duration(seconds), f"{peer}: {format_duration(peer_seconds)}", result)


def print_time_ratio(
    name: str, seconds: float, baseline: str, baseline_seconds: float, suffix: str = ""
) -> None:
    result = f"{seconds / baseline_seconds:.2f}x the time{suffix}"
    print_row(
        name, format_duration(seconds), f"{baseline}: {format_duration(baseline_seconds)}", result
    )

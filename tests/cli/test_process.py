import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.helpers import start_command


def test_query_imports_no_slow_module(working_directory):
    program = (
        "import sys; from eigenfaces.cli.app import run_command; "
        "run_command(sys.argv[1:]); print(*sys.modules)"
    )
    command = [sys.executable, "-c", program, "identify", "model.safetensors", "mated.png"]
    imported = set(
        subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    )
    assert "numpy" in imported
    assert not imported & {"scipy", "skimage", "matplotlib", "rich", "pydantic", "joblib", "av"}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no process groups to signal")
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_signal_terminates_the_workers_without_a_traceback(working_directory, signal_number):
    process = start_command(
        "identify", "model.safetensors", *["group.png"] * 3000, "--json", start_new_session=True
    )
    process.stdout.readline()
    workers = psutil.Process(process.pid).children()
    (os.killpg if signal_number == signal.SIGINT else os.kill)(process.pid, signal_number)
    errors = [
        line
        for line in process.communicate(timeout=30)[1].splitlines()
        if not line.startswith("Identifying")
    ]
    assert (process.returncode, errors) == (128 + signal_number, [])
    deadline = time.monotonic() + 10
    while alive := [
        worker
        for worker in workers
        if worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE
    ]:
        assert time.monotonic() < deadline, alive
    assert len(workers) >= 2

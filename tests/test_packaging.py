import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import httpx

from eigenfaces.pretrained import weights

ROOT = Path(__file__).parent.parent


def test_fresh_clone_runs_the_demo_and_its_suggested_commands(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_COMPILE", "0")  # Compiling every module is half of the install.
    clone = tmp_path / "clone"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".*", "tests"))
    printed = subprocess.run(
        ["make", "demo", f"PYTHON={sys.executable}"],
        cwd=clone,
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    *lines, serve = map(
        shlex.split, printed.split("Try next:\n")[1].split("\nmake")[0].splitlines()
    )
    for line in lines:
        subprocess.run(line, cwd=clone, check=True, capture_output=True)
    with subprocess.Popen(
        [*serve, "--port", "0"], cwd=clone, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            page = httpx.get(re.search(r"http://\S+", server.stdout.readline())[0], trust_env=False)
        finally:
            server.terminate()
    assert (len(lines), "Who is this?" in page.text) == (3, True)


def test_built_wheel_is_complete_and_runs_outside_the_repository(face_directory, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "install", "--no-deps", "--target", tmp_path, ROOT], check=True)
    sources = [path for path in (ROOT / "eigenfaces").rglob("*.*") if path.suffix != ".pyc"]
    assert all((tmp_path / path.relative_to(ROOT)).exists() for path in sources)
    command = [
        sys.executable,
        "-m",
        "eigenfaces",
        "verify",
        *sorted(face_directory.glob("*01/*"))[:2],
    ]
    assert b"Same person" in subprocess.run(command, cwd=tmp_path, capture_output=True).stdout


def test_weights_are_at_most_eight_megabytes():
    assert weights.WEIGHTS_FILE.stat().st_size <= 8e6

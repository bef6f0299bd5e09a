import errno
import os
import subprocess
import sys
import time

import pytest

import eigenfaces as ef
from tests.helpers import (
    start_command,
)


@pytest.mark.skipif(os.name == "nt", reason="Windows locks in another way")
@pytest.mark.parametrize("error_number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_filesystem_without_permissions_or_locks_is_supported(
    model, tmp_path, monkeypatch, error_number
):
    def raise_error(*_, **__):
        raise OSError(error_number, os.strerror(error_number))

    for name in ("os.chmod", "pathlib.Path.chmod", "fcntl.flock"):
        monkeypatch.setattr(name, raise_error)
    model.save(tmp_path / "m")
    with ef.editing(tmp_path / "m") as stored:
        ef.forget(stored, "synthetic-01").save(tmp_path / "m")
    assert len(ef.load_model(tmp_path / "m").faces) == 54


def test_sigterm_during_the_write_leaves_no_temporary_file(model_file, impostor_directory):
    program = (
        "import os, signal, eigenfaces.__main__ as program; "
        "os.fsync = lambda _: os.kill(os.getpid(), signal.SIGTERM); program.main()"
    )
    command = [
        sys.executable,
        "-c",
        program,
        "enroll",
        model_file,
        "new",
        impostor_directory / "synthetic-11",
    ]
    process = subprocess.run(command, capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (143, "")
    assert (len(ef.load_model(model_file).faces), list(model_file.parent.glob(".*.draft"))) == (
        60,
        [],
    )


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_model_is_private_and_written_through_a_symlink(model_file, references):
    (link := model_file.with_name("link")).symlink_to(model_file)
    ef.train(references[:6]).save(link)
    assert len(ef.load_model(model_file).faces) == 6
    assert model_file.stat().st_mode & 0o777 == 0o600


def test_concurrent_enrollments_are_all_stored_and_reads_are_consistent(
    model_file, impostor_directory
):
    writers = [
        start_command("enroll", model_file, directory.name, directory)
        for directory in impostor_directory.iterdir()
    ]
    sizes = set()
    while any(writer.poll() is None for writer in writers):
        sizes.add(len(ef.load_model(model_file).faces))
        time.sleep(0.01)
    assert [(writer.communicate()[1], writer.returncode)[1] for writer in writers] == [0] * 4
    assert sizes <= {60, 68, 76, 84, 92}
    assert len(ef.load_model(model_file).faces.people) == 14


def test_kill_during_the_write_leaves_a_valid_model(model, model_file, impostor_directory):
    temporary_file, interrupted_count = model_file.with_name(f".{model_file.name}.draft"), 0
    for delay in (0, 0.001, 0.002, 0.004, 0.02):
        writer = start_command("enroll", model_file, "new", impostor_directory / "synthetic-11")
        while writer.poll() is None and not temporary_file.exists():
            pass
        time.sleep(delay)
        writer.kill()
        writer.communicate()
        interrupted_count += temporary_file.exists()
        assert len(ef.load_model(model_file).faces) in (60, 68)
        model.save(model_file, force=True)
        remaining = [
            path
            for path in model_file.parent.iterdir()
            if path != impostor_directory and path.suffix != ".lock"
        ]
        assert remaining == [model_file]
    assert interrupted_count


def test_full_disk_leaves_the_old_model(model_file, impostor_directory):
    resource, before = pytest.importorskip("resource"), model_file.read_bytes()
    writer = start_command(
        "enroll",
        model_file,
        "new",
        impostor_directory / "synthetic-11",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**5, 10**5)),
    )
    [line] = writer.communicate()[1].splitlines()
    assert (writer.returncode, "unchanged" in line) == (1, True)
    assert model_file.read_bytes() == before
    assert not list(model_file.parent.glob(".*.draft"))

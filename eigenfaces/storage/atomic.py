"""Atomic file replacement, which survives a crash, a full disk and concurrent writers."""

import errno
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy from filelock import BaseFileLock, FileLock, SoftFileLock

from eigenfaces.errors import ModelFileError


@contextmanager
def lock_file(path: Path) -> Iterator[None]:
    """Block other writers of ``path``. The lock is reentrant, and readers do not need it."""
    lock_path = path.resolve().with_name(f".{path.resolve().name}.lock")
    try:
        try:
            lock: BaseFileLock = FileLock(lock_path, is_singleton=True)
            lock.acquire()
        except OSError as error:
            if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):
                raise
            # Some network file systems have no locks. There, a file's existence is the lock.
            lock = SoftFileLock(lock_path.with_suffix(".held"), is_singleton=True)
            lock.acquire()
    except OSError as error:
        raise _build_write_error(path, error) from error
    try:
        yield
    finally:
        lock.release()


def write_atomically[R](path: Path, write: Callable[[Path], R]) -> R:
    """Call ``write`` on a temporary file with mode 0600, and rename that file to ``path``."""
    target = path.resolve()  # Follows a symbolic link, so that no stale copy remains behind it.
    # The name is fixed, so that the next write removes what a killed process left.
    temporary_directory = target.with_name(f".{target.name}.draft")
    try:
        shutil.rmtree(temporary_directory, ignore_errors=True)
        temporary_directory.mkdir(mode=0o700)
        temporary_file = temporary_directory / "model"
        temporary_file.touch(0o600)  # Unlike chmod, this succeeds on a drive without permissions.
        result = write(temporary_file)
        _sync_to_disk(temporary_file, os.O_RDWR)
        temporary_file.replace(target)
        with suppress(OSError):  # Windows cannot open a directory, and does not need to.
            _sync_to_disk(target.parent, os.O_RDONLY)
        return result
    except OSError as error:
        raise _build_write_error(path, error) from error
    finally:
        shutil.rmtree(temporary_directory, ignore_errors=True)


def require_writable(path: Path) -> None:
    """Check the file's own permissions, which a rename over it would bypass."""
    if not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise ModelFileError(f"{path} is read-only: make it writable, or work on a copy")


def _sync_to_disk(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _build_write_error(path: Path, error: OSError) -> ModelFileError:
    return ModelFileError(f"cannot write {path}, which is unchanged: {error.strerror or error}")

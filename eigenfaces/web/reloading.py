"""A model that is reloaded when its file changes."""

from contextlib import suppress
from pathlib import Path
from threading import Lock

from eigenfaces.errors import ModelFileError
from eigenfaces.model import Model
from eigenfaces.trainer.upgrade import load_model


class ReloadingModel:
    """Keeps the previous model if the file is replaced by a damaged one."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, Lock()
        self._attempted_revision = self._read_revision()
        self._current = load_model(path), self._attempted_revision

    def get_current(self) -> tuple[Model, str]:
        """Return the model, and a revision that changes whenever the model does."""
        with self._lock:
            if not (revision := self._read_revision()):
                raise ModelFileError(f"{self._path.name} is gone")
            if revision != self._attempted_revision:
                self._attempted_revision = revision
                with suppress(ModelFileError):
                    self._current = load_model(self._path), revision
            return self._current

    def _read_revision(self) -> str:
        """Return the file's modification time, size and inode, or "" if it is missing."""
        try:
            status = self._path.stat()
        except OSError:
            return ""
        return f"{status.st_mtime_ns:x}-{status.st_size:x}-{status.st_ino:x}"

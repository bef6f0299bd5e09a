"""Loading of a stored model, which upgrades it in memory to the current format and weights."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eigenfaces.errors import ModelFileError
from eigenfaces.model import Model
from eigenfaces.storage.history import EditHistory
from eigenfaces.storage.schema import OutdatedRecognizer, read_stored_model
lazy from eigenfaces.storage.atomic import lock_file, require_writable
lazy from eigenfaces.trainer.alignment import update_alignment
lazy from eigenfaces.trainer.fitting import fit_model


def load_model(path: str | os.PathLike[str], *, lazy: bool = False) -> Model:
    """Read a model, and verify its checksums.

    With ``lazy``, a large model reads its stored faces on demand, which suits a single query.
    It keeps the file open, which blocks writers on Windows.
    """
    file = Path(path)
    faces, options, recognizer, version, revision = read_stored_model(file, lazy=lazy)
    history = EditHistory({file.resolve(): revision}, format_version=version)
    if isinstance(recognizer, OutdatedRecognizer):
        return fit_model(update_alignment(faces), options, history, matcher=recognizer.matcher)
    return Model(faces, options, recognizer, history)


@contextmanager
def editing(path: str | os.PathLike[str]) -> Iterator[Model]:
    """Load a model and block other writers, so that a ``save`` in the block overwrites no edit."""
    file = Path(path)
    if not file.is_file():  # Checked first, so that a mistyped path leaves no lock file.
        raise ModelFileError(f"cannot read {file}: no such file")
    require_writable(file)
    with lock_file(file):
        yield load_model(file)

"""Saving of a model, with checks against losing faces and overwriting concurrent edits."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from eigenfaces.errors import ModelFileError
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.storage.atomic import lock_file, require_writable, write_atomically
from eigenfaces.storage.container import StoredTensor, write_container
from eigenfaces.storage.history import EditHistory
from eigenfaces.storage.schema import StoredModel, read_stored_model
from eigenfaces.text import format_truncated_list


def save_model(
    path: Path,
    tensors: Mapping[str, StoredTensor],
    faces: FaceSet,
    history: EditHistory,
    force: bool,
) -> None:
    with lock_file(path):
        if not force:
            _require_lossless_replacement(path, faces, history)
        revision = write_atomically(path, lambda file: write_container(file, tensors))
        history.revisions[path.resolve()] = revision


def read_replaceable_model(path: Path) -> StoredModel | None:
    """Return the model that a write to ``path`` would replace. Any other content is an error."""
    if path.is_dir():
        raise ModelFileError(f"{path} is a directory: pass the name of a file")
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return None
    require_writable(path)
    try:
        return read_stored_model(path, lazy=True)
    except ModelFileError as error:
        raise ModelFileError(
            f"{path} exists and is not a readable model: use --force to replace it"
        ) from error


def _require_lossless_replacement(path: Path, faces: FaceSet, history: EditHistory) -> None:
    # The stored file is open only during this call, because Windows cannot replace an open file.
    if not (stored := read_replaceable_model(path)):
        return
    enrolled = np.flatnonzero(stored.faces.columns.is_enrolled)
    index_by_id = dict(zip(stored.faces.compute_face_ids(enrolled), enrolled, strict=True))
    # Enrolled faces are usually still marked as enrolled, which avoids hashing all the others.
    missing = index_by_id.keys() - history.removed_face_ids
    missing -= set(faces.compute_face_ids(np.flatnonzero(faces.columns.is_enrolled)))
    if missing and (missing := missing - set(faces.compute_face_ids())):
        labels = sorted({stored.faces.labels[index_by_id[face_id]] for face_id in missing})
        raise ModelFileError(
            f"{path} contains enrolled faces that may exist nowhere else "
            f"({format_truncated_list(labels)}): use --force to replace it"
        )
    is_modified = history.revisions.get(path.resolve(), stored.revision) != stored.revision
    if is_modified and (restored := _get_labeled_ids(faces) - _get_labeled_ids(stored.faces)):
        labels = sorted({label for label, _ in restored})
        raise ModelFileError(
            f"{path} has changed since this model was loaded, and saving could restore forgotten "
            f"faces ({format_truncated_list(labels)}): load it again, or edit it under `editing`"
        )


def _get_labeled_ids(faces: FaceSet) -> set[tuple[str, str]]:
    return set(zip(faces.labels, faces.compute_face_ids(), strict=True))

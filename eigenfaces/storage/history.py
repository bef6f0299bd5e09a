"""The record that lets a save detect lost or restored faces."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

from eigenfaces.storage.container import FORMAT_VERSION


class EditHistory(NamedTuple):
    """The files and removals of a model and of the models from which it was derived.

    Attributes:
        revisions: The revision of each file when it was last loaded or saved.
        removed_face_ids: The faces that ``forget`` removed.
        format_version: The format of the file from which the model was loaded.
    """

    revisions: dict[Path, str]
    removed_face_ids: frozenset[str] = frozenset()
    format_version: int = FORMAT_VERSION

    def derive_history(self, removed_face_ids: Iterable[str] = ()) -> Self:
        """Return the history of a model that is derived from this one."""
        return type(self)(dict(self.revisions), self.removed_face_ids.union(removed_face_ids))

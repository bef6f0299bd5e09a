"""Records of the files that yield no face."""

from collections.abc import Sequence
from enum import StrEnum, auto
from typing import NamedTuple, Self, override

from eigenfaces.errors import CollectionError, ImageError, NoFaceError
from eigenfaces.text import format_truncated_list


class FailureKind(StrEnum):
    UNUSABLE_FILE = auto()
    """The file is missing, damaged, too large or unlabeled."""
    NO_FACE = auto()
    AMBIGUOUS_FACE = auto()
    """The image has several faces that could be the labeled subject's."""


class LoadFailure(NamedTuple):
    """A skipped file. ``reason`` is the message for users, and ``kind`` is for programs."""

    path: str
    reason: str
    label: str
    kind: FailureKind

    @classmethod
    def from_error(cls, path: str, error: ImageError, label: str = "") -> Self:
        kind = FailureKind.NO_FACE if isinstance(error, NoFaceError) else FailureKind.UNUSABLE_FILE
        return cls(path, str(error), label, kind)

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


class LoadError(CollectionError):
    """No image yielded a face or, in strict mode, at least one did not."""

    def __init__(self, failures: Sequence[LoadFailure]) -> None:
        super().__init__(
            f"could not use {format_truncated_list(list(map(str, failures)), 3, '; ')}"
        )
        self.failures = failures

    @override
    def __reduce__(self) -> tuple[type[Self], tuple[Sequence[LoadFailure]]]:
        return type(self), (self.failures,)

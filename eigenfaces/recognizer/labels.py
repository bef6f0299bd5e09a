"""Normalization and integer encoding of subject labels."""

from collections.abc import Iterable, Sequence

import numpy as np

from eigenfaces.arrays import IndexArray
from eigenfaces.errors import CollectionError
from eigenfaces.text import normalize_text


def normalize_labels(labels: Iterable[object], count: int, item_name: str) -> tuple[str, ...]:
    """Convert ``count`` labels to normalized strings. A column or row vector is flattened."""
    if isinstance(labels, str | set | frozenset) or not isinstance(labels, Iterable):
        raise CollectionError(f"labels must be a list with one label each, got {labels!r:.60}")
    values = tuple(np.ravel(np.asarray(labels)) if hasattr(labels, "ndim") else labels)
    if values and isinstance(values[0], list | np.ndarray):
        values = tuple(np.ravel(np.array(values, object)))
    if len(values) != count:
        raise CollectionError(f"got {count} {item_name} but {len(values)} labels")
    # None and NaN are the missing values of databases and data frames, and not a subject's name.
    normalized = {
        value: "" if value is None or value != value else normalize_text(value)
        for value in set(values)
    }
    return tuple(map(normalized.__getitem__, values))


def encode_labels(labels: Sequence[str]) -> IndexArray:
    """Number the distinct labels in order of appearance, and return the number of each label."""
    ids = {label: index for index, label in enumerate(dict.fromkeys(labels))}
    return np.fromiter(map(ids.__getitem__, labels), np.intp)

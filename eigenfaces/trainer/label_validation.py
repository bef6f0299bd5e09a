"""Validation of inferred labels against the faces, which detects a misread layout."""

import numpy as np

from eigenfaces.arrays import FloatArray, IndexArray, group_indices, sample_evenly
from eigenfaces.errors import CollectionError
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.recognizer.templates import NEAR_DUPLICATE_SIMILARITY
from eigenfaces.text import format_truncated_list

_MAX_FACE_COUNT, _MAX_FACE_COUNT_PER_LABEL = 3000, 300
_MIN_FACE_COUNT = 6
# The median similarity within one subject exceeds this offset plus this fraction of the median
# nearest-neighbor similarity.
_WITHIN_SUBJECT_OFFSET, _WITHIN_SUBJECT_FRACTION = 0.02, 0.22
_SAME_SUBJECT_MARGIN = 0.27  # Above the typical similarity between different labels.
# The tolerated fractions of faces. Occasional label noise does not indicate a misread layout.
_MAX_MIXED_FRACTION, _MAX_SPLIT_FRACTION = 0.5, 0.6

_REMEDY = (
    "Put each person in a directory, or select the source of the names with --labels: folder, top, "
    'filename, a column, or a pattern such as "^([A-Za-z]+)". Explicit labels are not validated'
)


def validate_inferred_labels(faces: FaceSet) -> None:
    """Raise an error if most labels cover several subjects, or most subjects several labels."""
    embeddings, subject_ids = faces.get_embeddings(), faces.compute_subject_ids()
    mixed = [
        indices
        for indices in group_indices(subject_ids)
        if _contains_many_subjects(embeddings[indices[:_MAX_FACE_COUNT_PER_LABEL]])
    ]
    if sum(map(len, mixed)) > _MAX_MIXED_FRACTION * len(faces):
        examples = [faces.paths[index] for index in mixed[0][sample_evenly(len(mixed[0]), 3)]]
        raise CollectionError(
            f"the labels seem misread: {faces.labels[mixed[0][0]]!r} covers many different "
            f"people ({format_truncated_list(examples)}). {_REMEDY}"
        )
    face_count = min(len(faces), _MAX_FACE_COUNT)
    pairs = _find_split_pairs(embeddings[:face_count], subject_ids[:face_count])
    if face_count >= _MIN_FACE_COUNT and len(pairs) > _MAX_SPLIT_FRACTION * face_count:
        example = " and ".join(f"{faces.paths[i]} as {faces.labels[i]!r}" for i in pairs[0])
        raise CollectionError(
            f"the labels seem misread: each person is split over several ({example} are one "
            f"person, like {len(pairs) - 1:,} more). {_REMEDY}"
        )


def _contains_many_subjects(embeddings: FloatArray) -> bool:
    similarities = embeddings @ embeddings.T
    is_distinct = similarities < NEAR_DUPLICATE_SIMILARITY
    if is_distinct.sum() < _MIN_FACE_COUNT * (_MIN_FACE_COUNT - 1):
        return False
    nearest = np.median(np.where(is_distinct, similarities, 0).max(axis=1))
    expected = _WITHIN_SUBJECT_OFFSET + _WITHIN_SUBJECT_FRACTION * nearest
    return bool(np.median(similarities[is_distinct]) < expected)


def _find_split_pairs(embeddings: FloatArray, subject_ids: IndexArray) -> IndexArray:
    """Return the faces whose nearest neighbor is the same subject under another label, with it."""
    similarities, labels_differ = embeddings @ embeddings.T, subject_ids[:, None] != subject_ids
    if not labels_differ.any():
        return np.empty((0, 2), np.intp)
    baseline = max(float(np.quantile(similarities[labels_differ], 0.25)), 0)
    # One file under two labels is label noise, not evidence about the layout.
    similarities[similarities >= NEAR_DUPLICATE_SIMILARITY] = -1
    pairs = np.arange(len(embeddings)), similarities.argmax(axis=1)
    is_split = labels_differ[pairs] & (similarities[pairs] > 2 * baseline + _SAME_SUBJECT_MARGIN)
    split_pairs: IndexArray = np.column_stack(pairs)[is_split]
    return split_pairs

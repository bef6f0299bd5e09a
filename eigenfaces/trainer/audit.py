"""Label audit: faces that do not match their label, and one subject under two labels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import (
    FloatArray,
    IndexArray,
    generate_batch_slices,
    group_indices,
    normalize_vectors,
)
from eigenfaces.errors import EigenfacesError
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.model import Model
from eigenfaces.parallel import ProgressCallback, ignore_progress
from eigenfaces.recognizer.templates import NEAR_DUPLICATE_SIMILARITY, SubjectTemplates
from eigenfaces.recognizer.thresholds import build_templates

# A face's similarity to its subject's other faces, as a fraction of that subject's median. Below
# the first it is an outlier. Below the second it is one if it also matches another subject.
_OUTLIER_RATIO, _SUSPECT_RATIO = 0.33, 0.7
_MIN_FACE_COUNT = 3  # Of two dissimilar faces, either could be the mislabeled one.
_TARGET_FPIR = 0.01
_MAX_COMPARED_FACE_COUNT = 2000


class LabelOutlier(NamedTuple):
    """A face that differs from its person's others. ``looks_like`` is the person it matches."""

    name: str
    image: str
    row: int
    looks_like: str | None


class DuplicateIdentity(NamedTuple):
    """Two names whose faces appear to show one person."""

    name: str
    other: str


@dataclass(frozen=True)
class AuditResult:
    """The findings of ``check``. It is true if there are any."""

    misfits: list[LabelOutlier]
    twins: list[DuplicateIdentity]

    def __bool__(self) -> bool:
        return bool(self.misfits or self.twins)

    def to_dict(self) -> dict[str, object]:
        return {
            "misfits": [outlier._asdict() for outlier in self.misfits],
            "twins": [list(pair) for pair in self.twins],
        }


def check(
    model: Model, *, name: str | None = None, progress: ProgressCallback = ignore_progress
) -> AuditResult:
    """Compare each face with its person's others, and each person, or only ``name``, with all."""
    if not model.faces.preprocessing.has_faces:
        raise EigenfacesError("check compares people, and this model's images are not faces")
    faces = model.faces.with_embeddings(progress)
    embeddings, subject_ids = faces.get_embeddings(), faces.compute_subject_ids()
    labels, groups = list(faces.people), group_indices(subject_ids)
    templates = model.recognizer.templates
    if templates is None or model.options.false_accept != _TARGET_FPIR:
        templates = build_templates(embeddings, subject_ids, _TARGET_FPIR)
    audited = np.arange(len(labels))
    if name is not None:
        audited = np.array([labels.index(faces.resolve_label(name))])
    means = np.array([embeddings[groups[subject_id]].mean(axis=0) for subject_id in audited])
    return AuditResult(
        [*_find_outliers(faces, templates, groups[subject_id], labels) for subject_id in audited],
        [
            DuplicateIdentity(labels[first], labels[second])
            for first, second in _find_duplicate_subjects(templates, audited, means)
        ],
    )


def _find_outliers(
    faces: FaceSet, templates: SubjectTemplates, indices: IndexArray, labels: list[str]
) -> list[LabelOutlier]:
    """Compare each of one subject's faces with the mean of the others, excluding its duplicates."""
    if len(indices) < 2:
        return []
    embeddings, subject_id = templates.embeddings[indices], templates.subject_ids[indices[0]]
    sample = embeddings[:_MAX_COMPARED_FACE_COUNT]
    sums = [
        (embeddings[batch] @ sample.T < NEAR_DUPLICATE_SIMILARITY) @ sample
        for batch in generate_batch_slices(len(embeddings), 1024)
    ]
    centroids = normalize_vectors(np.concatenate(sums))
    similarities = np.where(centroids.any(axis=1), np.vecdot(embeddings, centroids), 1)
    has_majority = len(indices) >= _MIN_FACE_COUNT
    typical = np.median(similarities) if has_majority else 1
    outliers = []
    for position in np.flatnonzero(similarities < _SUSPECT_RATIO * typical):
        to_subjects = templates.centroids @ embeddings[position]
        to_subjects[subject_id] = -1
        best = int((to_subjects - templates.similarity_thresholds).argmax())
        matches_other = to_subjects[best] > max(
            templates.similarity_thresholds[best], similarities[position]
        )
        if matches_other or (has_majority and similarities[position] < _OUTLIER_RATIO * typical):
            index, predicted = int(indices[position]), labels[best] if matches_other else None
            outliers.append(LabelOutlier(labels[subject_id], faces.paths[index], index, predicted))
    return outliers


def _find_duplicate_subjects(
    templates: SubjectTemplates, subject_ids: IndexArray, means: FloatArray
) -> list[tuple[int, int]]:
    """Return the pairs of subjects in which the mean embedding of one matches the other."""
    pairs = set()
    for batch in generate_batch_slices(len(means), 1024):
        is_match = means[batch] @ templates.centroids.T > templates.similarity_thresholds
        rows, matched_ids = np.nonzero(is_match)
        for pair in zip(subject_ids[batch][rows].tolist(), matched_ids.tolist(), strict=True):
            pairs.add((min(pair), max(pair)))
    return sorted(pair for pair in pairs if pair[0] != pair[1])

"""The enrolled subjects in the pretrained space: a centroid and a threshold for each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenfaces.arrays import (
    ArrayProtocol,
    FloatArray,
    IndexArray,
    compute_median,
    normalize_vectors,
)
from eigenfaces.text import round_distance

NEAR_DUPLICATE_SIMILARITY = 0.93
"""Embeddings with this cosine similarity come from one image, or from adjacent video frames."""


@dataclass(frozen=True, eq=False)
class SubjectTemplates:
    """The templates of ``p`` subjects with ``n`` references.

    Attributes:
        centroids: ``(p, k)``, the normalized mean embedding of each subject.
        similarity_thresholds: ``(p,)``, the minimum cosine similarity to a centroid for a match.
        embeddings: ``(n, k)``.
        subject_ids: ``(n,)``.
    """

    centroids: FloatArray
    similarity_thresholds: FloatArray
    embeddings: ArrayProtocol[np.floating]
    subject_ids: IndexArray

    @cached_property
    def distance_threshold(self) -> float:
        """The median of the subjects' thresholds, as a cosine distance."""
        return round_distance(1 - compute_median(self.similarity_thresholds))

    @cached_property
    def distance_scales(self) -> FloatArray:
        """For each subject, the factor that maps its own threshold to ``distance_threshold``."""
        return self.distance_threshold / (1 - self.similarity_thresholds)

    def match_subject(self, probe: FloatArray, subject_id: int) -> tuple[int, float]:
        """Return the index of a subject's nearest reference, and the subject's scaled distance.

        A near duplicate of a reference is within the threshold even if the centroid is not.
        """
        indices = np.flatnonzero(self.subject_ids == subject_id)
        similarities = normalize_vectors(self.embeddings[indices]) @ probe
        to_reference = (
            (1 - similarities.max()) * self.distance_threshold / (1 - NEAR_DUPLICATE_SIMILARITY)
        )
        to_centroid = (1 - self.centroids[subject_id] @ probe) * self.distance_scales[subject_id]
        return int(indices[similarities.argmax()]), max(float(min(to_centroid, to_reference)), 0.0)

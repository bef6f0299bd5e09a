"""The ranking of the enrolled subjects for each probe, in the pretrained space."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from eigenfaces.arrays import FloatArray
from eigenfaces.features.face import Face, stack_identity_vectors
from eigenfaces.recognizer.embedders import (
    PretrainedEmbedder,
    compute_cosine_distances,
)
from eigenfaces.recognizer.templates import SubjectTemplates

type Ranking = list[tuple[int, float]]
"""Distinct subjects by ascending distance: each one's nearest reference, and its distance."""


@dataclass(frozen=True, eq=False)
class CentroidMatcher:
    """Ranks subjects by the cosine distance to their centroids in the pretrained space."""

    embedder: PretrainedEmbedder
    templates: SubjectTemplates

    def rank_faces(self, faces: Sequence[Face], top: int) -> list[Ranking]:
        return self.rank_vectors(stack_identity_vectors(faces), top)

    def rank_vectors(self, identity_vectors: FloatArray, top: int) -> list[Ranking]:
        rankings, templates = [], self.templates
        all_distances = self.compute_distances(identity_vectors)
        for probe, distances in zip(identity_vectors, all_distances, strict=True):
            subjects = [distances.argmin()] if top == 1 else distances.argsort(kind="stable")[:top]
            matches = [templates.match_subject(probe, subject_id) for subject_id in subjects]
            ranked = distances[subjects]
            if self.embedder.is_identity:  # The scale of the best subject keeps the order.
                ranked = ranked * templates.distance_scales[subjects[0]]
                ranked[0] = min(ranked[0], matches[0][1])
            rankings.append(
                list(zip((index for index, _ in matches), ranked.tolist(), strict=True))
            )
        return rankings

    def compute_distances(self, identity_vectors: FloatArray) -> FloatArray:
        """Return the unscaled cosine distance from each probe to each subject."""
        probes = self.embedder.transform_vectors(identity_vectors)
        return compute_cosine_distances(probes, self._centroids)

    @cached_property
    def _centroids(self) -> FloatArray:
        return self.embedder.transform_vectors(self.templates.centroids)

"""The recognizer, which combines a matcher, the references' labels and the decision rules."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from eigenfaces.arrays import ArrayProtocol, FloatArray
from eigenfaces.detection.alignment import AlignmentTemplate
from eigenfaces.errors import OptionError
from eigenfaces.features.face import Face, stack_identity_vectors
from eigenfaces.pipeline import add_embeddings
from eigenfaces.recognizer.decision import DecisionRule, Threshold, is_match
from eigenfaces.recognizer.embedders import Embedder, PretrainedEmbedder, compute_cosine_distances
from eigenfaces.recognizer.labels import encode_labels
from eigenfaces.recognizer.matchers import CentroidMatcher, Ranking
from eigenfaces.recognizer.options import Options
from eigenfaces.recognizer.results import Candidate, Result, VerificationResult
from eigenfaces.recognizer.templates import SubjectTemplates
from eigenfaces.text import round_distance
lazy from eigenfaces.recognizer.fitted import NeighborMatcher
lazy from eigenfaces.recognizer.thresholds import build_templates, compute_pair_threshold

type Matcher = CentroidMatcher | NeighborMatcher


class ReferenceMetadata(NamedTuple):
    """The label and the path of each reference, and the alignment of their crops."""

    labels: Sequence[str]
    paths: Sequence[str]
    alignment: AlignmentTemplate | None


class Recognizer(NamedTuple):
    """Identifies and verifies faces that the pipeline has extracted.

    Attributes:
        templates: The subjects in the pretrained space, if the matcher or a rule uses that space.
    """

    references: ReferenceMetadata
    matcher: Matcher
    templates: SubjectTemplates | None
    identification_rule: DecisionRule
    verification_rule: DecisionRule

    @classmethod
    def from_embeddings(
        cls, references: ReferenceMetadata, embeddings: ArrayProtocol[np.floating], options: Options
    ) -> Self:
        """Build the ``universal`` method's recognizer from the references' identity vectors."""
        templates = build_templates(
            embeddings, encode_labels(references.labels), options.false_accept
        )
        matcher = CentroidMatcher(PretrainedEmbedder(options), templates)
        pair_threshold = round_distance(1 - compute_pair_threshold(options.false_accept, templates))
        # The thresholds hold for the full space, so it decides even if a part of it ranks.
        weight = float(not matcher.embedder.is_identity)
        identification, verification = (
            DecisionRule(threshold, weight, threshold)
            for threshold in (templates.distance_threshold, pair_threshold)
        )
        return cls(references, matcher, templates, identification, verification)

    @property
    def embedder(self) -> Embedder:
        return self.matcher.embedder

    def identify_faces(self, faces: Sequence[Face], top: int, threshold: Threshold) -> list[Result]:
        max_distance = self._resolve_arguments(top, threshold)
        if not faces:
            return []
        faces = self.prepare_faces(faces, self._needs_fusion(max_distance))
        results = []
        for face, ranking in zip(faces, self.matcher.rank_faces(faces, top), strict=True):
            result = self._decide_identity(ranking, face.identity_vector, max_distance)
            result.box, result.crop = face.box, face.crop
            results.append(result)
        return results

    def identify_vectors(
        self, identity_vectors: FloatArray, top: int = 1, threshold: Threshold = "auto"
    ) -> list[Result]:
        """Identify faces by their identity vectors alone, which only ``universal`` can."""
        assert isinstance(self.matcher, CentroidMatcher)
        max_distance = self._resolve_arguments(top, threshold)
        rankings = self.matcher.rank_vectors(identity_vectors, top)
        return [
            self._decide_identity(ranking, vector, max_distance)
            for ranking, vector in zip(rankings, identity_vectors, strict=True)
        ]

    def verify_faces(self, pair: Sequence[Face], threshold: float | None) -> VerificationResult:
        rule = self.verification_rule
        pair = self.prepare_faces(pair, rule.fusion_weight > 0)
        distance = self.embedder.compute_pair_distance(pair)
        if rule.fusion_weight:
            distance = rule.fuse_distances(distance, compute_pretrained_distance(pair))
        return decide_pair(rule, distance, threshold)

    def prepare_faces(self, faces: Sequence[Face], needs_fusion: bool = False) -> Sequence[Face]:
        """Add the identity vectors, which are expensive for crops, only if they will be used."""
        if needs_fusion or isinstance(self.matcher, CentroidMatcher):
            return add_embeddings(faces, self.references.alignment)
        return faces

    def _resolve_arguments(self, top: int, threshold: Threshold) -> float | None:
        if top < 1:
            raise OptionError(f"top must be 1 or more, got {top}")
        return self.identification_rule.resolve_threshold(threshold)

    def _needs_fusion(self, max_distance: float | None) -> bool:
        return self.identification_rule.fusion_weight > 0 and max_distance is not None

    def _decide_identity(
        self, ranking: Ranking, identity_vector: FloatArray | None, max_distance: float | None
    ) -> Result:
        index, distance = ranking[0]
        if self._needs_fusion(max_distance):
            assert self.templates is not None
            assert identity_vector is not None
            subject_id = self.templates.subject_ids[index]
            _, pretrained_distance = self.templates.match_subject(identity_vector, subject_id)
            distance = self.identification_rule.fuse_distances(distance, pretrained_distance)
        labels, paths, _ = self.references
        matches = is_match(distance, max_distance)
        return Result(
            "match" if matches else "unknown",
            name=labels[index] if matches else None,
            distance=distance,
            threshold=max_distance,
            candidates=[Candidate(labels[i], d, paths[i], i) for i, d in ranking],
        )


def compute_pretrained_distance(pair: Sequence[Face]) -> float:
    vectors = stack_identity_vectors(pair)
    return compute_cosine_distances(vectors[:1], vectors[1:]).item()


def decide_pair(rule: DecisionRule, distance: float, threshold: float | None) -> VerificationResult:
    """Compare a pair's distance with ``threshold``, or by default with the rule's threshold."""
    max_distance = rule.resolve_threshold("auto" if threshold is None else threshold)
    assert max_distance is not None
    return VerificationResult(is_match(distance, max_distance), distance, max_distance)

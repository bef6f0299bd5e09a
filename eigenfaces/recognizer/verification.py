"""Comparison of faces and of exported embeddings, without a model."""

from collections.abc import Sequence

import numpy as np
lazy from numpy.typing import ArrayLike

from eigenfaces.arrays import FloatArray
from eigenfaces.features.face import Face
from eigenfaces.images.decode import ImageSource
from eigenfaces.pipeline import FacePipeline
from eigenfaces.recognizer.decision import DecisionRule
from eigenfaces.recognizer.embedders import compute_cosine_distances
from eigenfaces.recognizer.identification import compute_pretrained_distance, decide_pair
from eigenfaces.recognizer.options import Options
from eigenfaces.recognizer.results import VerificationResult
from eigenfaces.recognizer.thresholds import compute_single_image_threshold
from eigenfaces.text import round_distance
lazy from eigenfaces.features.export import import_embeddings


def verify(
    first: ImageSource, second: ImageSource, *, threshold: float | None = None
) -> VerificationResult:
    """Decide whether the main faces of two images show the same person."""
    return verify_faces(
        [FacePipeline().require_faces(image)[0] for image in (first, second)], threshold
    )


def verify_faces(pair: Sequence[Face], threshold: float | None = None) -> VerificationResult:
    rule = DecisionRule(get_default_pair_threshold())
    return decide_pair(rule, compute_pretrained_distance(pair), threshold)


def get_default_pair_threshold() -> float:
    """Return the distance threshold of ``verify``: that of a model with one reference."""
    return round_distance(1 - compute_single_image_threshold(Options().false_accept))


def compare_embeddings(probes: ArrayLike, references: ArrayLike) -> FloatArray:
    """Return the ``(n, m)`` distances that ``verify`` computes, for embeddings of extract_faces.

    Each argument is a sequence of embeddings or a single one. An embedding of a box without a face
    has the distance 1, that of unrelated faces, to every other.
    """
    first = import_embeddings(probes, "probes")
    second = import_embeddings(references, "references")
    distances = compute_cosine_distances(first.identity_vectors, second.identity_vectors)
    distances[~first.is_face] = distances[:, ~second.is_face] = 1
    return np.asarray(distances, np.float32)

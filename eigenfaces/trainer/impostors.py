"""Measurement of impostor distances for a fitted method.

The subspace is fitted to separate the training subjects, so their own distances are optimistic. The
impostors here are subjects that took no part in the fit.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import (
    FloatArray,
    IndexArray,
    RealArray,
    compute_squared_norms,
    generate_batch_slices,
    sample_evenly,
)
from eigenfaces.parallel import map_in_threads
from eigenfaces.recognizer.fitted import FittedEmbedder, NeighborMatcher
from eigenfaces.recognizer.options import Options
from eigenfaces.subspace.projection import center_samples
from eigenfaces.trainer.subspaces import MAX_SINGLE_THREADED_FACE_COUNT, fit_matcher

_FOLD_COUNT = 3
_MAX_PAIRED_FACE_COUNT = 400


class ImpostorDistances(NamedTuple):
    """The samples from which the thresholds are estimated.

    Attributes:
        to_nearest_reference: The distance from each non-mated probe to its nearest reference.
        between_pairs: The distances between the probes of different subjects.
        rate_correction: The false positive rate of this measurement, relative to the full model's.
    """

    to_nearest_reference: FloatArray
    between_pairs: FloatArray
    rate_correction: float


def measure_by_cross_validation(
    matcher: NeighborMatcher, options: Options, descriptors: RealArray, subject_ids: IndexArray
) -> ImpostorDistances:
    """Refit without each third of the subjects in turn, and use that third as probes.

    ``descriptors`` is the result of ``extract_training_descriptors`` for ``subject_ids``.
    """
    embedder, scale = matcher.embedder, matcher.embedder.space.scale
    vectors = _reduce_isometrically(descriptors if scale is None else descriptors / scale)
    fold_options = replace(options, k=max(embedder.k, 1), standardize=False)
    fold_ids = np.unique(subject_ids, return_inverse=True)[1] % _FOLD_COUNT

    def measure_fold(fold_id: int) -> tuple[FloatArray, FloatArray]:
        is_probe = fold_ids == fold_id
        training = vectors[np.resize(~is_probe, len(vectors))]
        fold = fit_matcher(embedder.method, fold_options, training, subject_ids[~is_probe])
        fold = replace(fold, embedder=replace(fold.embedder, uses_residual=embedder.uses_residual))
        probes = vectors[: len(subject_ids)][is_probe]
        distances, _ = fold.search_descriptors(probes, 1)
        return distances[:, 0], _measure_pairs(fold.embedder, probes, subject_ids[is_probe])

    map_folds = map_in_threads if len(subject_ids) <= MAX_SINGLE_THREADED_FACE_COUNT else map
    nearest, pairs = zip(*map_folds(measure_fold, range(_FOLD_COUNT)), strict=True)
    correction = embedder.method.fold_rate_correction * len(subject_ids) / len(matcher.subject_ids)
    return ImpostorDistances(np.concatenate(nearest), np.concatenate(pairs), correction)


def measure_with_unfitted_subjects(
    matcher: NeighborMatcher, descriptors: RealArray, subject_ids: IndexArray
) -> ImpostorDistances:
    """Use enrolled subjects outside the fitted sample as probes, excluding their own references."""
    max_mated_count = int(np.bincount(matcher.subject_ids)[subject_ids].max())
    nearest = []
    for batch in generate_batch_slices(len(descriptors), 256):
        distances, indices = matcher.search_descriptors(descriptors[batch], max_mated_count + 1)
        is_mated = matcher.subject_ids[indices] == subject_ids[batch, None]
        nearest.append(np.where(is_mated, np.inf, distances).min(axis=1))
    pairs = _measure_pairs(matcher.embedder, descriptors, subject_ids)
    return ImpostorDistances(np.concatenate(nearest), pairs, 1.0)


def _measure_pairs(
    embedder: FittedEmbedder, descriptors: RealArray, subject_ids: IndexArray
) -> FloatArray:
    sample = sample_evenly(len(descriptors), _MAX_PAIRED_FACE_COUNT)
    is_impostor_pair = subject_ids[sample, None] < subject_ids[sample]
    return embedder.compute_distance_matrix(descriptors[sample])[is_impostor_pair]


def _reduce_isometrically(vectors: RealArray) -> RealArray:
    """Reduce ``(n, d)`` vectors to at most n dimensions, so that the folds share that work."""
    if len(vectors) >= vectors.shape[1]:
        return vectors
    centered = center_samples(vectors, np.asarray(vectors.mean(axis=0, dtype=np.float32)), None)
    gram = (centered @ centered.T).astype(np.float64)
    # The jitter exceeds the rounding error, which could otherwise make an eigenvalue negative.
    jitter = 1e-6 * float(compute_squared_norms(centered).sum()) + 1e-30
    reduced: FloatArray = np.linalg.cholesky(gram + jitter * np.eye(len(gram))).astype(np.float32)
    return reduced

"""Per-subject similarity thresholds in the pretrained space.

The weights hold the tail of the impostor similarities in the pretraining set. Impostors from the
references' own camera score higher, because they share its sharpness, illumination and pose. This
*camera bias* is estimated from the within-subject and between-subject similarities of the
references. The constants were chosen on the datasets of docs/benchmarks.md.
"""

from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import (
    ArrayProtocol,
    BoolArray,
    FloatArray,
    IndexArray,
    generate_batch_slices,
    group_indices,
    normalize_vectors,
    sample_evenly,
)
from eigenfaces.pretrained.weights import Tensor, load_tensor
from eigenfaces.recognizer.templates import NEAR_DUPLICATE_SIMILARITY, SubjectTemplates

_TYPICAL_WITHIN_SIMILARITY = 0.34  # That of the pretraining set.
_BIAS_PER_WITHIN_SIMILARITY = 0.72  # Applies to the excess over the typical value.
_BIAS_PER_BETWEEN_SIMILARITY = 2.8  # For a subject with a single image.
_MIN_BIAS_PER_BETWEEN_SIMILARITY = 1.35  # For other subjects, where outliers can mask the bias.
_UNCERTAINTY_MARGIN = 0.118  # For one image. It is divided by the effective sample size.
_MAX_BIAS = 0.275  # So that a subject enrolled from one session is recognized in another.
_CENTROID_TAIL_GAIN = 0.12  # A centroid has less noise than an image, so impostors score higher.
_DUPLICATE_SUBJECT_MARGIN = 0.15  # Subjects this far above the median similarity may be one.
_MAX_SIMILARITY_THRESHOLD = 0.95
_MAX_IMAGE_COUNT, _MAX_COMPARED_SUBJECT_COUNT = 400, 256


class _SubjectStatistics(NamedTuple):
    """One subject's references, with near duplicates counted once.

    Attributes:
        within_similarity: The median over the pairs of distinct images, if ``has_pairs``.
    """

    mean: FloatArray
    image_count: float
    has_pairs: bool
    within_similarity: float


def build_templates(
    embeddings: ArrayProtocol[np.floating], subject_ids: IndexArray, target_fpir: float
) -> SubjectTemplates:
    """Compute the centroids, and the thresholds at which ``target_fpir`` of impostors match any."""
    statistics = [_summarize_subject(embeddings, indices) for indices in group_indices(subject_ids)]
    means, image_counts, has_pairs, within = map(np.array, zip(*statistics, strict=True))
    centroids = normalize_vectors(means)
    between = _compute_between_similarities(centroids, means)
    # The effective sample size grows with the pairs of subjects and with the images. A single image
    # may come from another camera, so only the other single-image subjects count for it.
    sample_sizes = np.where(
        has_pairs, len(means) ** 2 * image_counts**0.5, (~has_pairs).sum() ** 1.25
    )
    biases = _estimate_biases(has_pairs, within, between)
    thresholds = _compute_thresholds(target_fpir / len(means), image_counts, biases, sample_sizes)
    return SubjectTemplates(centroids, thresholds.astype(np.float32), embeddings, subject_ids)


def compute_single_image_threshold(
    false_match_rate: float, between_similarity: float = 0, sample_size: float = 1
) -> float:
    """Return the similarity threshold for a subject with one reference."""
    biases = _estimate_biases(np.zeros(1, bool), np.zeros(1), np.array([between_similarity]))
    return float(_compute_thresholds(false_match_rate, np.ones(1), biases, sample_size)[0])


def compute_pair_threshold(false_match_rate: float, templates: SubjectTemplates) -> float:
    """Return the similarity threshold for verification, raised by the references' camera bias."""
    centroids = templates.centroids
    between = float(np.median(_compute_between_similarities(centroids, centroids)))
    return max(
        compute_single_image_threshold(false_match_rate),
        compute_single_image_threshold(false_match_rate, between, len(centroids)),
    )


def _estimate_biases(has_pairs: BoolArray, within: FloatArray, between: FloatArray) -> FloatArray:
    from_pairs = np.maximum(
        _BIAS_PER_WITHIN_SIMILARITY * (within - _TYPICAL_WITHIN_SIMILARITY),
        _MIN_BIAS_PER_BETWEEN_SIMILARITY * between,
    )
    biases = np.where(has_pairs, from_pairs, _BIAS_PER_BETWEEN_SIMILARITY * between)
    return np.maximum(np.minimum(biases, _MAX_BIAS), between)


def _compute_thresholds(
    false_match_rate: float,
    image_counts: FloatArray,
    biases: FloatArray,
    sample_sizes: FloatArray | float,
) -> FloatArray:
    """Add the pretraining set's impostor quantile, the camera bias and an uncertainty margin."""
    intercept, slope = load_tensor(Tensor.IMPOSTOR_TAIL, np.float32)
    gains = 1 + _CENTROID_TAIL_GAIN * (1 - 1 / image_counts)
    quantiles: FloatArray = (intercept - slope * np.log(false_match_rate)) * gains
    margins = biases + _UNCERTAINTY_MARGIN / sample_sizes
    return np.minimum(quantiles + margins, _MAX_SIMILARITY_THRESHOLD)


def _summarize_subject(
    embeddings: ArrayProtocol[np.floating], indices: IndexArray
) -> _SubjectStatistics:
    if len(indices) > _MAX_IMAGE_COUNT:
        indices = indices[sample_evenly(len(indices), _MAX_IMAGE_COUNT)]
    vectors = embeddings[indices]
    similarities = vectors @ vectors.T
    is_duplicate = similarities >= NEAR_DUPLICATE_SIMILARITY
    weights = 1 / np.maximum(is_duplicate.sum(axis=1, dtype=np.float32), 1)
    pairs = np.sort(similarities[~is_duplicate])
    median = float(pairs[len(pairs) // 2]) if len(pairs) else 0.0
    mean = weights @ vectors / weights.sum()
    return _SubjectStatistics(mean, float(weights.sum()), len(pairs) > 0, median)


def _compute_between_similarities(centroids: FloatArray, means: FloatArray) -> FloatArray:
    """Return each centroid's mean similarity to the other subjects' images.

    Estimates from few subjects are noisy, so each is shrunk halfway to the overall mean.
    """
    if len(centroids) < 2:
        return np.zeros(1)
    sample = sample_evenly(len(means), _MAX_COMPARED_SUBJECT_COUNT)
    batches = generate_batch_slices(len(centroids), 4096)
    similarities = np.concatenate([centroids[batch] @ means[sample].T for batch in batches])
    similarities[sample, np.arange(len(sample))] = np.nan  # Excludes each subject's own mean.
    ceiling = np.nanmedian(similarities[sample]) + _DUPLICATE_SUBJECT_MARGIN
    subject_means: FloatArray = np.nanmean(np.minimum(similarities, ceiling), axis=1)
    return np.maximum((subject_means + subject_means.mean()) / 2, 0)

"""Calibration of a fitted method's thresholds from impostor distances."""

from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import FloatArray, UInt8Array, compute_squared_norms, sample_evenly
from eigenfaces.recognizer.fitted import NeighborMatcher
from eigenfaces.recognizer.options import Options
from eigenfaces.text import round_distance
from eigenfaces.trainer.impostors import measure_by_cross_validation, measure_with_unfitted_subjects
from eigenfaces.trainer.subspaces import SubspaceFit, sample_training_faces

_MIN_SUBJECT_COUNT = 4  # With fewer, holding out a third leaves no subspace.
_MIN_COSINE_DIMENSIONS = 4  # With fewer, impostors often have exactly a reference's direction.
_TAIL_QUANTILES = 0.1, 0.6  # The power law is fitted through these two.
_OUTLIER_DISTANCE = 5.2  # In distances from the quartile to the median: 3.5 standard deviations.


class Thresholds(NamedTuple):
    identification: float
    verification: float


def calibrate_thresholds(
    fit: SubspaceFit, options: Options, crops: UInt8Array
) -> Thresholds | None:
    """Estimate the thresholds for ``options.false_accept``, or return None for too few subjects."""
    matcher, descriptors = fit
    method, subject_ids = matcher.embedder.method, matcher.subject_ids
    is_degenerate = method.uses_cosine and matcher.embedder.embedding_size < _MIN_COSINE_DIMENSIONS
    if subject_ids.max() + 1 < _MIN_SUBJECT_COUNT or is_degenerate:
        return None
    sample = sample_training_faces(subject_ids)
    unfitted = np.flatnonzero(~np.isin(subject_ids, subject_ids[sample]))
    # A pixel PCA has seen the subjects outside the sample too. Among so many faces that has little
    # effect, unless a discriminant has also used their labels.
    if 2 * len(unfitted) >= len(sample) and not (method.uses_pixels and method.fit_discriminant):
        probes = unfitted[sample_evenly(len(unfitted), len(sample))]
        descriptors = method.extract_descriptors(crops[probes])
        distances = measure_with_unfitted_subjects(matcher, descriptors, subject_ids[probes])
    else:
        if descriptors is None:
            descriptors = method.extract_training_descriptors(crops[sample])
        distances = measure_by_cross_validation(matcher, options, descriptors, subject_ids[sample])
    target_fpir = options.false_accept * distances.rate_correction
    identification = _estimate_low_quantile(distances.to_nearest_reference, target_fpir)
    verification = _estimate_low_quantile(distances.between_pairs, options.false_accept)
    return Thresholds(identification, verification) if identification and verification else None


def get_nominal_thresholds(matcher: NeighborMatcher) -> Thresholds:
    """Return a distance of the method's typical magnitude, for an uncalibrated model."""
    threshold = 0.5
    if not matcher.embedder.method.uses_cosine:
        root_mean_square = float(compute_squared_norms(matcher.embeddings).mean()) ** 0.5
        threshold = round_distance(root_mean_square) or 1.0
    return Thresholds(threshold, threshold)


def _estimate_low_quantile(distances: FloatArray, rate: float) -> float | None:
    """Estimate the distance below which the fraction ``rate`` of new impostors falls.

    The smallest distances are too few for an empirical quantile, so the tail is extrapolated as a
    power law. Extreme outliers are label noise, such as one subject under two labels.
    """
    if not len(distances):
        return None
    log_distances = np.log(distances + 1e-9)
    quartile, median = np.quantile(log_distances, (0.25, 0.5))
    log_distances = log_distances[log_distances >= median - _OUTLIER_DISTANCE * (median - quartile)]
    if rate >= _TAIL_QUANTILES[0]:
        return round_distance(float(np.exp(np.quantile(log_distances, min(rate, 1)))))
    low, high = np.quantile(log_distances, _TAIL_QUANTILES)
    slope = (high - low) / np.log(_TAIL_QUANTILES[1] / _TAIL_QUANTILES[0])
    return round_distance(float(np.exp(low + slope * np.log(rate / _TAIL_QUANTILES[0]))))

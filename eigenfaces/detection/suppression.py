"""Non-maximum suppression of windows, proposals and detections."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from operator import attrgetter

import numpy as np

from eigenfaces.arrays import BoolArray, ComplexArray, FloatArray
from eigenfaces.detection.records import HIGH_CONFIDENCE_LOGIT, Detection
from eigenfaces.images.geometry import SimilarityTransform


def merge_windows(
    centers: ComplexArray, sizes: FloatArray, scores: FloatArray
) -> Iterator[SimilarityTransform]:
    """Yield the score-weighted mean of each cluster of overlapping windows, the best first."""
    while len(scores):
        best = scores.argmax()
        is_member = np.abs(centers - centers[best]) < 0.3 * sizes[best]
        is_member &= np.abs(np.log(sizes / sizes[best])) < 0.5
        weights = np.exp((scores[is_member] - scores[best]) / 4)
        weights /= weights.sum()
        center, size = centers[is_member] @ weights, sizes[is_member] @ weights
        yield SimilarityTransform(complex(center), complex(size))
        centers, sizes, scores = centers[~is_member], sizes[~is_member], scores[~is_member]


def suppress_overlaps(detections: Iterable[Detection]) -> list[Detection]:
    """Sort by descending logit, and drop each detection that overlaps a retained one."""
    ranked = sorted(detections, key=attrgetter("logit"), reverse=True)
    return list(compress(ranked, select_disjoint([detection.transform for detection in ranked])))


def select_disjoint(regions: Sequence[SimilarityTransform]) -> BoolArray:
    """Greedily select, in the given order, each region that overlaps no selected one."""
    (centers, sizes), is_selected = _to_arrays(regions), np.ones(len(regions), bool)
    for index, region in enumerate(regions[:-1]):
        if is_selected[index]:
            later = slice(index + 1, None)
            is_selected[later] &= ~_find_overlaps(centers[later], sizes[later], region)
    return is_selected


def remove_covered_regions(
    regions: Sequence[SimilarityTransform], detections: Iterable[Detection]
) -> list[SimilarityTransform]:
    """Remove the regions that repeat a high-confidence detection or cover a part of one."""
    (centers, sizes), is_new = _to_arrays(regions), np.ones(len(regions), bool)
    for detection in detections:
        if detection.logit >= HIGH_CONFIDENCE_LOGIT:
            is_overlapping = _find_overlaps(centers, sizes, detection.transform)
            is_new &= ~(is_overlapping & (sizes < 1.6 * detection.transform.scale))
    return list(compress(regions, is_new))


def _to_arrays(regions: Sequence[SimilarityTransform]) -> tuple[ComplexArray, FloatArray]:
    centers, axes = np.array(regions, complex).reshape(-1, 2).T
    return centers, np.abs(axes)


def _find_overlaps(
    centers: ComplexArray, sizes: FloatArray, region: SimilarityTransform
) -> BoolArray:
    """Two regions overlap if the circle inscribed in the larger contains the other's center."""
    return 2 * np.abs(centers - region.center) < np.maximum(sizes, region.scale)

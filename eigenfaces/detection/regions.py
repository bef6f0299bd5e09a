"""Landmark fitting in regions that are presented as one face each: crops, and callers' boxes."""

import cmath
import math
from collections.abc import Sequence
from operator import attrgetter

from eigenfaces.detection.detector import RETRY_ROTATIONS, load_detector
from eigenfaces.detection.records import DETECTION_LOGIT, HIGH_CONFIDENCE_LOGIT, Detection
from eigenfaces.images.geometry import SimilarityTransform, get_center
from eigenfaces.images.pyramid import Pyramid

# The position of the face in a region that frames the head, and in one from eyebrows to chin.
# The unit is the region's shorter side, and the origin is its center.
HEAD_PRIOR, TIGHT_PRIOR = SimilarityTransform(0.08j, 0.84), SimilarityTransform(-0.03j, 1.25)
# A crop with a higher logit is correctly framed and merely dark or blurred, so it is not searched.
_MAX_SEARCH_LOGIT = -0.5


def fit_landmarks_in_regions(
    images: Sequence[Pyramid],
    regions: Sequence[SimilarityTransform],
    priors: Sequence[SimilarityTransform],
) -> list[Detection]:
    """Return the best fit in each region, however low its logit.

    The fits start from each of ``priors`` in turn, and then from rotations of the first, until one
    has high confidence.
    """
    regressor = load_detector().regressor
    best = [
        regressor.place_mean_landmarks(image, region @ priors[0], -math.inf)
        for image, region in zip(images, regions, strict=True)
    ]

    def refit_landmarks(prior: SimilarityTransform, below_logit: float, min_logit: float) -> None:
        indices = [index for index, detection in enumerate(best) if detection.logit < below_logit]
        detections = regressor.fit_landmarks(
            [images[index] for index in indices],
            [regions[index] @ prior for index in indices],
            early_reject=min_logit > -math.inf,
        )
        for index, detection in zip(indices, detections, strict=True):
            if detection.logit > max(best[index].logit, min_logit):
                best[index] = detection

    for prior in priors:
        refit_landmarks(prior, HIGH_CONFIDENCE_LOGIT, -math.inf)
    for rotation in RETRY_ROTATIONS:
        rotated_prior = SimilarityTransform(0, cmath.rect(1, rotation)) @ priors[0]
        refit_landmarks(rotated_prior, DETECTION_LOGIT, HIGH_CONFIDENCE_LOGIT)
    return best


def fit_landmarks_in_crops(crops: Sequence[Pyramid]) -> list[Detection]:
    """Return the best fit in each crop. A crop that fits no prior is searched by the detector."""
    regions = [SimilarityTransform(get_center(crop.size), min(crop.size)) for crop in crops]
    best = fit_landmarks_in_regions(crops, regions, (HEAD_PRIOR, TIGHT_PRIOR))
    for index, crop in enumerate(crops):
        if best[index].logit < _MAX_SEARCH_LOGIT:
            detections = load_detector().detect_faces(crop, min(crop.size) / 3)
            best[index] = max([best[index], *detections], key=attrgetter("logit"))
    return best


def fit_landmarks_at(images: Sequence[Pyramid], transform: SimilarityTransform) -> list[Detection]:
    """Fit landmarks in images that were warped so that each face lies at ``transform``."""
    starts = [transform] * len(images)
    return load_detector().regressor.fit_landmarks(images, starts, early_reject=False)

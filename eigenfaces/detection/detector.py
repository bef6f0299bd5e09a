"""The face detector: region proposals, their verification by landmarks, and the retry passes."""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import compress
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import compute_median
from eigenfaces.detection.cascade import WINDOW_FACE_SIZE, FernCascade
from eigenfaces.detection.landmarks import LandmarkRegressor
from eigenfaces.detection.records import DETECTION_LOGIT, HIGH_CONFIDENCE_LOGIT, Detection
from eigenfaces.detection.suppression import (
    remove_covered_regions,
    select_disjoint,
    suppress_overlaps,
)
from eigenfaces.images.geometry import SimilarityTransform
from eigenfaces.images.pyramid import Pyramid
from eigenfaces.pretrained.weights import Tensor, load_mean_landmarks, load_tensor

RETRY_ROTATIONS = np.radians([40, -40, 90, -90, 180]).tolist()
"""The rolls that are tried when no upright face is found. The cascade tolerates 25 degrees."""

# Lower thresholds apply where the prior for a face is higher: in a group, and for the main face.
_GROUP_LOGIT, _MAIN_FACE_LOGIT = 0.2, -0.5
_MIN_GROUP_SIZE = 3

# Face sizes, as ratios of the image's shorter side.
_MAX_SIZE_RATIO = 1.4  # A close-up extends beyond the image.
_MAIN_FACE_RATIO = 0.24  # A central face of this size is the photo's main subject.
_LARGE_FACE_RATIO = 1 / 5  # Searching for faces of this size is cheap.
_ROTATED_FACE_RATIO = 1 / 14  # A rotated image is recognized only by a face of this size.

# The reductions of the stage thresholds in a relaxed pass. The second applies only in a group.
_CASCADE_MARGIN, _LANDMARK_MARGIN = 3.0, 0.5


class FaceDetector(NamedTuple):
    cascade: FernCascade
    regressor: LandmarkRegressor

    def detect_faces(
        self,
        image: Pyramid,
        min_face_size: float,
        min_relative_size: float = 0.0,
        splits_scales: bool = False,
    ) -> list[Detection]:
        """Return the faces of at least ``min_face_size`` pixels, by descending saliency.

        Small faces are by far the slowest to search for. Those below ``min_relative_size`` times
        the main face's size may be omitted, for which large faces are scanned first.
        ``splits_scales`` requests that order in any case.
        """
        min_size = max(min_face_size, WINDOW_FACE_SIZE)
        faces = self._detect_upright(image, min_size, min_relative_size, splits_scales)
        large_size = _LARGE_FACE_RATIO * min(image.size)
        if not any(face.saliency >= large_size for face in _filter_confident(faces)):
            faces = self._detect_relaxed(image, faces, max(large_size, min_size), math.inf)
        if not _filter_confident(faces):
            faces = self._detect_rotated(image, min_size) or faces
        sizes = np.array([face.transform.scale for face in faces if face.logit >= DETECTION_LOGIT])
        if len(sizes) >= _MIN_GROUP_SIZE and not min_relative_size:
            # The other faces of a group have a similar size.
            lower = max(
                0.8 * min(sizes), 0.5 * compute_median(sizes), 0.8 * min_size, WINDOW_FACE_SIZE
            )
            faces = self._detect_relaxed(image, faces, lower, 1.2 * max(sizes), in_group=True)
        return sorted(faces, key=attrgetter("saliency"), reverse=True)

    def verify_proposals(
        self, image: Pyramid, proposals: Sequence[SimilarityTransform], in_group: bool = False
    ) -> list[Detection]:
        """Return the distinct faces near the proposals, by descending logit.

        A face is often proposed several times, so a proposal that overlaps an earlier one is
        deferred to the next round, by which time it is usually redundant.
        """
        regressor = (
            self.regressor.relax_thresholds(_LANDMARK_MARGIN) if in_group else self.regressor
        )
        faces: list[Detection] = []
        while proposals:
            is_selected = select_disjoint(proposals)
            starts = list(compress(proposals, is_selected))
            detections = regressor.fit_landmarks([image] * len(starts), starts, early_reject=True)
            faces += [d for d in detections if d.logit >= _get_logit_threshold(d, in_group)]
            proposals = remove_covered_regions(list(compress(proposals, ~is_selected)), faces)
        return suppress_overlaps(faces)

    def _detect_upright(
        self, image: Pyramid, min_size: float, min_relative_size: float, splits_scales: bool
    ) -> list[Detection]:
        max_size = _MAX_SIZE_RATIO * min(image.size)
        split_size = min_size
        if min_relative_size or splits_scales:
            split_size = max(_LARGE_FACE_RATIO * min(image.size), min_size)
        large = self._detect_in_range(image, split_size, max_size)
        main_size = max((face.saliency for face in _filter_confident(large)), default=0)
        small = self._detect_in_range(
            image, max(min_relative_size * main_size, min_size), split_size
        )
        return suppress_overlaps(large + small)

    def _detect_relaxed(
        self,
        image: Pyramid,
        faces: list[Detection],
        min_size: float,
        max_size: float,
        in_group: bool = False,
    ) -> list[Detection]:
        """Add to ``faces`` those in a range of sizes that pass only the relaxed thresholds."""
        max_size = min(max_size, _MAX_SIZE_RATIO * min(image.size))
        cascade = self.cascade.relax_thresholds(_CASCADE_MARGIN)
        proposals = remove_covered_regions(
            cascade.propose_regions(image, min_size, max_size), faces
        )
        return suppress_overlaps(faces + self.verify_proposals(image, proposals, in_group))

    def _detect_rotated(self, image: Pyramid, min_size: float) -> list[Detection]:
        """Return the faces at the first rotation that gives a high-confidence detection."""
        split_size = max(_ROTATED_FACE_RATIO * min(image.size), min_size)
        for rotation in RETRY_ROTATIONS:
            large = self._detect_in_range(
                image, split_size, _MAX_SIZE_RATIO * min(image.size), rotation
            )
            if _filter_confident(large):
                small = self._detect_in_range(image, min_size, split_size, rotation)
                return suppress_overlaps(large + small)
        return []

    def _detect_in_range(
        self, image: Pyramid, min_size: float, max_size: float, rotation: float = 0
    ) -> list[Detection]:
        proposals = self.cascade.propose_regions(image, min_size, max_size, rotation)
        return self.verify_proposals(image, proposals)


@cache
def load_detector() -> FaceDetector:
    """Return the detector with the bundled weights."""
    cascade = FernCascade(
        load_tensor(Tensor.FERN_PIXEL_PAIRS, np.intp),
        load_tensor(Tensor.FERN_LEAF_SCORES, np.float32),
        load_tensor(Tensor.FERN_STAGE_ENDS, np.intp),
        load_tensor(Tensor.FERN_STAGE_THRESHOLDS, np.float32),
    )
    regressor = LandmarkRegressor(
        load_mean_landmarks(),
        load_tensor(Tensor.LANDMARK_REGRESSORS, np.float32),
        load_tensor(Tensor.LANDMARK_STAGE_THRESHOLDS, np.float32),
    )
    return FaceDetector(cascade, regressor)


def _filter_confident(detections: Iterable[Detection]) -> list[Detection]:
    return [detection for detection in detections if detection.logit >= HIGH_CONFIDENCE_LOGIT]


def _get_logit_threshold(detection: Detection, in_group: bool) -> float:
    short_side = min(detection.image_size)
    is_main_face = detection.weighted_size >= _MAIN_FACE_RATIO * short_side
    if is_main_face and detection.transform.scale < 0.8 * short_side:
        return _MAIN_FACE_LOGIT
    return _GROUP_LOGIT if in_group else DETECTION_LOGIT

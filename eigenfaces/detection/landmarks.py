"""Cascaded landmark regression, which also verifies that a proposed region is a face.

Each stage computes SIFT descriptors at the current landmarks, and a linear regressor predicts
their update (the supervised descent method; Xiong and De la Torre, 2013). The same features
contribute to a face logit, so most false proposals are rejected after the first, cheapest stage.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from eigenfaces.arrays import ComplexArray, FloatArray, generate_batch_slices
from eigenfaces.detection.records import Detection
from eigenfaces.detection.sift import compute_sift_descriptors
from eigenfaces.images.geometry import SimilarityTransform
from eigenfaces.images.gradients import compute_gradient_channels
from eigenfaces.images.pyramid import Pyramid


class Stage(NamedTuple):
    """A stage's resolution: the sides of the face's box, the patch and a SIFT cell, in pixels."""

    face_size: int
    patch_size: int
    cell_size: float


STAGES = (Stage(22, 34, 4), Stage(30, 42, 3.6), Stage(42, 54, 3.6), Stage(54, 66, 3.4))
_CELL_COUNT = 3
_PATCH_CENTER = 0.14j  # In face coordinates, halfway between the eyebrows and the chin.
_DEVIATION_GAIN = 8  # Scales the landmarks' deviations to the range of the SIFT values.
_BATCH_SIZE = 8  # The gradient channels of this many faces fit in the CPU cache.


@dataclass(frozen=True, eq=False)
class LandmarkRegressor:
    """A fitted regression cascade. Landmarks are complex numbers.

    Attributes:
        mean_landmarks: ``(landmarks,)``, in face coordinates.
        regressors: ``(stages, features, 2 * landmarks + 1)``. Each maps its stage's features to the
            update of every landmark's x and y, followed by an increment of the logit.
        stage_thresholds: The minimum accumulated logit that passes each stage.
    """

    mean_landmarks: ComplexArray
    regressors: FloatArray
    stage_thresholds: FloatArray

    def relax_thresholds(self, margin: float) -> Self:
        return replace(self, stage_thresholds=self.stage_thresholds - margin)

    def fit_landmarks(
        self, images: Sequence[Pyramid], starts: Sequence[SimilarityTransform], early_reject: bool
    ) -> list[Detection]:
        """Fit the face near each start, in the corresponding image.

        A fit that ends far from its start is run a second time, from where it ended.
        """
        detections = self._fit_once(images, starts, early_reject)
        moved = [
            index
            for index, (detection, start) in enumerate(zip(detections, starts, strict=True))
            if detection.logit > -np.inf and not start.is_near(detection.transform)
        ]
        refitted = self._fit_once(
            [images[i] for i in moved], [detections[i].transform for i in moved], early_reject
        )
        for index, detection in zip(moved, refitted, strict=True):
            detections[index] = detection
        return detections

    def run_stages(
        self, images: Sequence[Pyramid], starts: Sequence[SimilarityTransform], early_reject: bool
    ) -> tuple[ComplexArray, FloatArray]:
        """Return the ``(n, landmarks)`` landmarks in pixels and the ``(n,)`` logits.

        With ``early_reject``, a start that fails a stage's threshold gets the logit minus infinity.
        """
        landmarks = np.array([start.transform_points(self.mean_landmarks) for start in starts])
        logits = np.zeros(len(starts))
        stages = zip(STAGES, self.regressors, self.stage_thresholds, strict=False)
        for stage, regressor, threshold in stages:
            active = np.flatnonzero(logits > -np.inf)
            for batch in generate_batch_slices(len(active), _BATCH_SIZE):
                indices = active[batch]
                features, axes = self.extract_stage_features(
                    [images[index] for index in indices], landmarks[indices], stage
                )
                predictions = (features @ regressor).astype(np.float64)
                landmarks[indices] += axes * np.ascontiguousarray(predictions[:, :-1]).view(complex)
                logits[indices] += predictions[:, -1]
            if early_reject:
                logits[logits < threshold] = -np.inf
        return landmarks, logits

    def extract_stage_features(
        self, images: Sequence[Pyramid], landmarks: ComplexArray, stage: Stage
    ) -> tuple[FloatArray, ComplexArray]:
        """Compute one stage's regression input for ``(n, landmarks)`` landmarks in pixels.

        Returns:
            The ``(n, features)`` input: a SIFT descriptor for each landmark, the landmarks'
            deviations from the mean in face coordinates, and a constant 1. Also the ``(n, 1)`` axes
            of the faces' transforms, which convert a predicted update to pixels.
        """
        centers, axes = self._fit_similarity(landmarks)
        patch_centers = (centers + axes * _PATCH_CENTER)[:, 0].tolist()
        size = stage.patch_size, stage.patch_size
        patches = [
            image.warp_region(SimilarityTransform(center, axis), stage.face_size, size)
            for image, center, axis in zip(images, patch_centers, axes[:, 0].tolist(), strict=True)
        ]
        normalized = (landmarks - centers) / axes
        descriptors = compute_sift_descriptors(
            compute_gradient_channels(np.stack(patches)),
            (normalized - _PATCH_CENTER) * stage.face_size,
            _CELL_COUNT,
            stage.cell_size,
        )
        blocks = (
            descriptors.reshape(len(landmarks), -1),
            _DEVIATION_GAIN * (normalized - self.mean_landmarks).view(np.float64),
            np.ones((len(landmarks), 1)),
        )
        return np.concatenate(blocks, axis=1, dtype=np.float32), axes

    def estimate_transform(self, landmarks: ComplexArray) -> SimilarityTransform:
        """Return the least-squares similarity transform from the mean landmarks to these."""
        center, axis = self._fit_similarity(landmarks)
        return SimilarityTransform(center.item(), axis.item())

    def place_mean_landmarks(
        self, image: Pyramid, transform: SimilarityTransform, logit: float
    ) -> Detection:
        """Return a detection with the mean landmarks at ``transform``, without fitting."""
        points = transform.transform_points(self.mean_landmarks)
        return Detection.from_transform(transform, points, logit, image.size)

    def _fit_once(
        self, images: Sequence[Pyramid], starts: Sequence[SimilarityTransform], early_reject: bool
    ) -> list[Detection]:
        if not starts:
            return []
        landmarks, logits = self.run_stages(images, starts, early_reject)
        return [
            Detection.from_transform(self.estimate_transform(points), points, logit, image.size)
            for image, points, logit in zip(images, landmarks, logits.tolist(), strict=True)
        ]

    def _fit_similarity(self, landmarks: ComplexArray) -> tuple[ComplexArray, ComplexArray]:
        """Solve ``landmarks = center + axis * mean_landmarks`` by least squares."""
        solution = landmarks @ self._pseudoinverse
        return solution[..., :1], solution[..., 1:]

    @cached_property
    def _pseudoinverse(self) -> ComplexArray:
        design = np.stack([np.ones_like(self.mean_landmarks), self.mean_landmarks])
        return np.asarray(np.linalg.pinv(design), np.complex128)

"""The position of the face within crops, and the configuration that reproduces a set's crops."""

import math
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple, Self

import numpy as np

from eigenfaces.arrays import ArrayProtocol, Size, UInt8Array, sample_evenly
from eigenfaces.detection.detector import load_detector
from eigenfaces.detection.records import HIGH_CONFIDENCE_LOGIT, Detection
from eigenfaces.detection.regions import fit_landmarks_at, fit_landmarks_in_crops
from eigenfaces.images.geometry import SimilarityTransform, get_center
from eigenfaces.images.pyramid import Pyramid

PHOTO_CROP_SIZE = (68, 84)
_PHOTO_CROP_REGION = SimilarityTransform(0.03j, 0.92)  # Its center and width, in face coordinates.

_SAMPLE_SIZE = 16
# The mean distance of a crop's landmarks from the set's median, in box sides. It is about 0.03 in
# registered datasets, and 0.08 in unregistered head shots.
_MAX_REGISTERED_DEVIATION = 0.042
_MAX_ASPECT_DIFFERENCE = 0.08  # The absolute log ratio of two aspect ratios that count as equal.
_MAX_CROP_ENLARGEMENT = 1.25  # A larger image with a crop's aspect ratio may be a photo.


class AlignmentTemplate(NamedTuple):
    """The position of the face in every crop of a set.

    Attributes:
        transform: The typical map from face coordinates to a crop's pixels.
        is_registered: Whether the crops are aligned so precisely that the mean landmarks at
            ``transform`` are more reliable than fitted ones, which drift in deep shadow.
    """

    transform: SimilarityTransform
    is_registered: bool = False

    def warp_face(self, image: Pyramid, face: SimilarityTransform, size: Size) -> UInt8Array:
        """Return a crop of ``size`` in which the face that is at ``face`` lies at the template."""
        crop_center = self.transform.inverse @ SimilarityTransform(get_center(size), 1)
        return image.warp_region(face @ crop_center, 1, size)


class InputMode(StrEnum):
    """How the images of a set were converted to crops. The values are those of the model format."""

    CROPS = "crops"
    """The images were face crops. A probe of another size is searched for faces."""
    PHOTOS = "photos"
    """The faces were detected and aligned."""
    FRAMES = "frames"
    """The images were used without detection, and so are all probes."""


class PreprocessingConfig(NamedTuple):
    """The parameters that make a probe's crop comparable to the crops of a set.

    Attributes:
        source_size: The typical size of the input crops, before they were resized.
        crop_size: The size of the stored crops.
        alignment: The position of the face in a crop. A set of non-face images has none.
    """

    input_mode: InputMode
    source_size: Size
    crop_size: Size
    alignment: AlignmentTemplate | None

    @classmethod
    def for_photos(cls, crop_size: Size = PHOTO_CROP_SIZE) -> Self:
        width = max(crop_size[0], crop_size[1] * PHOTO_CROP_SIZE[0] / PHOTO_CROP_SIZE[1])
        transform = SimilarityTransform(get_center(crop_size), width) @ _PHOTO_CROP_REGION.inverse
        return cls(InputMode.PHOTOS, crop_size, crop_size, AlignmentTemplate(transform))

    @property
    def has_faces(self) -> bool:
        return self.alignment is not None

    @property
    def has_photos(self) -> bool:
        return self.input_mode is InputMode.PHOTOS

    def require_detection(self) -> Self:
        """Return the same alignment for inputs that are always searched, whatever their size."""
        return self._replace(input_mode=InputMode.PHOTOS)

    def skips_detection(self, image_size: Size) -> bool:
        """Return whether an image of this size is used as a crop, without a search for faces."""
        if self.input_mode is InputMode.FRAMES or not self.has_faces:
            return True
        return self.input_mode is InputMode.CROPS and (
            matches_crop_size(image_size, self.crop_size)
            or matches_crop_size(image_size, self.source_size)
        )


def matches_crop_size(image_size: Size, crop_size: Size) -> bool:
    """Return whether an image has a crop's aspect ratio and too few pixels to be a photo."""
    is_same_aspect = compare_aspect_ratios(image_size, crop_size) <= _MAX_ASPECT_DIFFERENCE
    return is_same_aspect and image_size[0] <= _MAX_CROP_ENLARGEMENT * crop_size[0]


def compare_aspect_ratios(first: Size, second: Size) -> float:
    """Return the absolute logarithm of the quotient of two aspect ratios."""
    return abs(math.log(first[0] * second[1] / (first[1] * second[0])))


def estimate_alignment(crops: ArrayProtocol[np.uint8]) -> AlignmentTemplate | None:
    """Return the median position of the face in a sample of crops, or None if most have no face.

    ``is_registered`` is set if the landmarks barely vary. Training then validates that.
    """
    sample = sample_evenly(len(crops), 4 * _SAMPLE_SIZE)
    by_brightness = sample[np.argsort(-crops[sample].mean(axis=(1, 2)))]
    bright = np.sort(by_brightness[: max(len(sample) // 2, _SAMPLE_SIZE)])  # They fit better.
    sample = bright[sample_evenly(len(bright), _SAMPLE_SIZE)]
    detections = fit_landmarks_in_crops([Pyramid(crop) for crop in crops[sample]])
    landmarks = np.array([detection.points for detection in detections if detection.logit >= 0])
    if 2 * len(landmarks) < len(detections):
        return None
    median = np.median(landmarks.real, axis=0) + 1j * np.median(landmarks.imag, axis=0)
    transform = load_detector().regressor.estimate_transform(median)
    deviation = np.median(np.abs(landmarks - median).mean(axis=1))
    return AlignmentTemplate(
        transform, bool(deviation < _MAX_REGISTERED_DEVIATION * transform.scale)
    )


def locate_faces_in_crops(
    crops: Sequence[Pyramid], alignment: AlignmentTemplate | None
) -> list[Detection]:
    """Return the landmarks of each crop, however low their logit.

    A registered crop gets the template's landmarks, unless a confident fit contradicts them.
    """
    if alignment is None or not alignment.is_registered:
        return fit_landmarks_in_crops(crops)
    regressor, transform = load_detector().regressor, alignment.transform
    detections = fit_landmarks_at(crops, transform)
    return [
        detection
        if detection.logit >= HIGH_CONFIDENCE_LOGIT and not detection.transform.is_near(transform)
        else regressor.place_mean_landmarks(crop, transform, detection.logit)
        for crop, detection in zip(crops, detections, strict=True)
    ]

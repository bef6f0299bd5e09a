"""The pipeline's strategies for locating faces: a search, or boxes that the caller provides."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self

import numpy as np
lazy from numpy.typing import ArrayLike

from eigenfaces.arrays import FloatArray, Size
from eigenfaces.detection.cascade import WINDOW_FACE_SIZE
from eigenfaces.detection.detector import load_detector
from eigenfaces.detection.records import Detection, DetectionResult
from eigenfaces.detection.regions import HEAD_PRIOR, TIGHT_PRIOR, fit_landmarks_in_regions
from eigenfaces.errors import OptionError
from eigenfaces.images.decode import DecodedImage, ImageSource, decode_image, is_blank
from eigenfaces.images.geometry import SimilarityTransform
from eigenfaces.images.pyramid import Pyramid

COARSE_LONG_SIDE = 700
"""The resolution, in pixels of the longer side, that suffices for a photo's large faces."""
FULL_DETAIL_FACE_SIZE = 70
"""The face size, in pixels, beyond which more resolution does not improve recognition."""

_DEFAULT_MIN_FACE_SIZE = 40
# Up to this longer side, searching for slightly smaller faces is cheap.
_SMALL_IMAGE_LONG_SIDE, _SMALL_IMAGE_MIN_FACE_SIZE = 1200, 36
_MIN_BOX_SIDE = 8  # Smaller values are probably fractions of the image's size, not pixels.
_BOX_PRIORS = SimilarityTransform(0, 1), HEAD_PRIOR, TIGHT_PRIOR


class FaceLocator(Protocol):
    """Decides at which resolution an image is decoded, and where its faces are."""

    def decode_source(self, source: ImageSource, min_long_side: int) -> DecodedImage: ...

    def locate_faces(self, source: ImageSource, image: DecodedImage) -> DetectionResult:
        """Locate the faces in ``image``, which ``decode_source`` returned for ``source``."""
        ...


@dataclass(frozen=True)
class FaceSearch:
    """Locates faces with the detector, and orders them by descending saliency.

    Attributes:
        min_face_size: In pixels of the original. The default is 40, or less in a small image.
        min_relative_size: Faces below this fraction of the main face's size may be omitted.
        max_face_count: The number of faces to return. By default all are.
        splits_scales: Whether large faces are scanned separately, as with ``min_relative_size``.
            Their landmarks then usually equal those of a search for the main face.
    """

    min_face_size: int | None = None
    min_relative_size: float = 0.0
    max_face_count: int | None = None
    splits_scales: bool = False

    def __post_init__(self) -> None:
        if self.min_face_size is not None and not self.min_face_size >= WINDOW_FACE_SIZE:
            raise OptionError(
                f"smallest must be {WINDOW_FACE_SIZE} pixels or more, got {self.min_face_size}"
            )

    @property
    def nominal_face_size(self) -> int:
        """The minimum face size that applies in a large image."""
        return int(self.min_face_size or _DEFAULT_MIN_FACE_SIZE)

    def decode_source(
        self, source: ImageSource, min_long_side: int = COARSE_LONG_SIDE
    ) -> DecodedImage:
        """Decode coarsely if a large main face may end the search, and otherwise finely."""
        if self.min_relative_size:
            return decode_image(source, min_long_side)
        return _decode_for_face_size(source, min_long_side, self.nominal_face_size)

    def locate_faces(self, source: ImageSource, image: DecodedImage) -> DetectionResult:
        """Search ``image``, and then a finer decoding of ``source`` if that proves necessary."""
        width, height = image.original_size
        is_small = max(width, height) <= _SMALL_IMAGE_LONG_SIDE
        default_size = _SMALL_IMAGE_MIN_FACE_SIZE if is_small else _DEFAULT_MIN_FACE_SIZE
        min_size = self.min_face_size or min(default_size, width / 2, height / 2)
        result = self._run_detector(image, min_size)
        if image.downscale > 1 and self.min_relative_size and not self._is_resolved(result):
            image = _decode_for_face_size(source, COARSE_LONG_SIDE, self.nominal_face_size)
            result = self._run_detector(image, min_size)
        return result._replace(detections=result.detections[: self.max_face_count])

    def _run_detector(self, image: DecodedImage, min_size: float) -> DetectionResult:
        if image.downscale > 1:
            min_size = max(min_size / image.downscale, _DEFAULT_MIN_FACE_SIZE)
        pyramid = Pyramid(image.pixels)
        detections = []
        if not is_blank(image.pixels):
            detections = load_detector().detect_faces(
                pyramid, min_size, self.min_relative_size, self.splits_scales
            )
        return DetectionResult(pyramid, detections, image.downscale)

    def _is_resolved(self, result: DetectionResult) -> bool:
        """Return whether the main face has full detail, and all requested faces were detectable."""
        required_size = max(FULL_DETAIL_FACE_SIZE, _DEFAULT_MIN_FACE_SIZE / self.min_relative_size)
        return any(face.transform.scale >= required_size for face in result.detections[:1])


ALL_FACES = FaceSearch()
MAIN_FACE = FaceSearch(min_relative_size=1, max_face_count=1)
PROMINENT_FACES = FaceSearch(min_relative_size=0.3)
"""The main face, and the others that are large enough to be the photo's subject."""
EXPORTED_FACES = FaceSearch(splits_scales=True)
"""The search for exported embeddings, in ``extract_faces`` and in ``embed`` without a model."""


class BoxLocator(NamedTuple):
    """Fits landmarks in ``(n, 4)`` boxes of x, y, width and height, and keeps their order."""

    boxes: FloatArray

    @classmethod
    def from_boxes(cls, boxes: ArrayLike) -> Self:
        requirement = "boxes must be a list of [x, y, width, height] in pixels"
        try:
            array = np.array(boxes, np.float64)
        except (TypeError, ValueError) as error:
            raise OptionError(f"{requirement}, got {boxes!r}") from error
        if array.size and array.shape[1:] != (4,):
            raise OptionError(f"{requirement}, got an array of shape {array.shape}")
        array = array.reshape(-1, 4)
        for index, box in enumerate(array):
            if not np.isfinite(box).all() or box[2:].min() < _MIN_BOX_SIDE:
                raise OptionError(
                    f"{requirement}, with sides of {_MIN_BOX_SIDE} or more: "
                    f"boxes[{index}] is {_format_box(box)}"
                )
        return cls(array)

    def decode_source(self, source: ImageSource, min_long_side: int) -> DecodedImage:
        min_side = float(self.boxes[:, 2:].min(initial=math.inf))
        image = _decode_for_face_size(source, min_long_side, min_side)
        self._validate_bounds(image.original_size)
        return image

    def locate_faces(self, source: ImageSource, image: DecodedImage) -> DetectionResult:
        pyramid = Pyramid(image.pixels)
        regions = [
            SimilarityTransform(complex(x + width / 2, y + height / 2), min(width, height))
            for x, y, width, height in (self.boxes / image.downscale).tolist()
        ]
        fits = fit_landmarks_in_regions([pyramid] * len(regions), regions, _BOX_PRIORS)
        detections = [
            _confine_to_region(fit, region, pyramid)
            for fit, region in zip(fits, regions, strict=True)
        ]
        return DetectionResult(pyramid, detections, image.downscale)

    def restore_box(self, detection: Detection, index: int) -> Detection:
        """Replace a detection's fitted box by the caller's, rounded to pixels."""
        x, y, width, height = map(round, self.boxes[index].tolist())
        return replace(detection, box=(x, y, width, height))

    def _validate_bounds(self, image_size: Size) -> None:
        """Require each center inside the image. Detectors' boxes often cross the border."""
        centers = self.boxes[:, :2] + self.boxes[:, 2:] / 2
        for index in np.flatnonzero(((centers < 0) | (centers > image_size)).any(axis=1))[:1]:
            raise OptionError(
                f"boxes[{index}] = {_format_box(self.boxes[index])} lies outside the image of "
                f"{image_size[0]}x{image_size[1]} pixels: a box is [x, y, width, height], "
                "after EXIF rotation"
            )


def _confine_to_region(
    detection: Detection, region: SimilarityTransform, image: Pyramid
) -> Detection:
    """Reject a fit that has drifted out of its region, for example onto a neighboring face."""
    if abs(detection.transform.center - region.center) <= region.scale / 2:
        return detection
    return load_detector().regressor.place_mean_landmarks(image, region, -math.inf)


def _decode_for_face_size(
    source: ImageSource, min_long_side: int, face_size: float
) -> DecodedImage:
    """Decode at a resolution that preserves the detail of faces of ``face_size`` pixels."""
    return decode_image(source, min_long_side, max_downscale=face_size / FULL_DETAIL_FACE_SIZE)


def _format_box(box: FloatArray) -> str:
    return f"[{', '.join(f'{value:g}' for value in box.tolist())}]"

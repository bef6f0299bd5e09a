"""The record of one detected face, and the logits at which it is accepted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from eigenfaces.arrays import ComplexArray, FloatArray, Size
from eigenfaces.images.geometry import Box, SimilarityTransform
from eigenfaces.images.pyramid import Pyramid

HIGH_CONFIDENCE_LOGIT = 3.0
"""A detection with this logit ends the search for a better one."""
DETECTION_LOGIT = 0.9
"""A detection with this logit is reported."""
MIN_CROP_LOGIT = -1.5
"""The lower threshold for a crop or a box, which the caller has already presented as a face."""

_CENTRALITY_SIGMA = 0.27  # The distance from the center that discounts a face, in image sides.


@dataclass(frozen=True, slots=True, repr=False)
class Detection:
    """A face in an upright image.

    Attributes:
        box: Its x, y, width and height, in pixels.
        points: Its landmarks as complex numbers, in pixels.
        transform: The map from face coordinates to pixels.
        logit: The log odds that it is a face. It is minus infinity after an early rejection.
        image_size: The size of the image.
    """

    box: Box
    points: ComplexArray = field(compare=False)
    transform: SimilarityTransform
    logit: float
    image_size: Size

    @classmethod
    def from_transform(
        cls, transform: SimilarityTransform, points: ComplexArray, logit: float, image_size: Size
    ) -> Self:
        return cls(transform.to_box(image_size), points, transform, logit, image_size)

    def __repr__(self) -> str:
        return f"Detection(box={self.box}, confidence={self.confidence:.3f})"

    @property
    def landmarks(self) -> FloatArray:
        """The x and y coordinates of the landmarks, ``(30, 2)``."""
        return np.column_stack([self.points.real, self.points.imag])

    @property
    def confidence(self) -> float:
        """The estimated probability that this is a face."""
        return 1 / (1 + math.exp(-self.logit))

    @property
    def weighted_size(self) -> float:
        """The side of the box, weighted by a Gaussian around the image's center."""
        center, (width, height) = self.transform.center, self.image_size
        offset = abs(complex(center.real / width - 0.5, center.imag / height - 0.5))
        return self.transform.scale * math.exp(-0.5 * (offset / _CENTRALITY_SIGMA) ** 2)

    @property
    def saliency(self) -> float:
        """The expected ``weighted_size``. An image's main face has the highest saliency."""
        return self.weighted_size * self.confidence

    def scale_to_original(self, downscale: float) -> Self:
        """Convert to the pixels of the original, which is ``downscale`` times as large."""
        if downscale == 1:
            return self
        width, height = (round(side * downscale) for side in self.image_size)
        transform = self.transform.scale_output(downscale)
        return self.from_transform(transform, self.points * downscale, self.logit, (width, height))


class DetectionResult(NamedTuple):
    """The detections in an image that was decoded at ``1 / downscale`` of its resolution."""

    image: Pyramid
    detections: Sequence[Detection]
    downscale: float

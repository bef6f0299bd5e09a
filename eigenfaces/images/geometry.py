"""Similarity transforms, boxes, image sizes and resizing."""

import cmath
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image
lazy from PIL import ImageOps

from eigenfaces.arrays import ComplexArray, Size, UInt8Array

type Box = tuple[int, int, int, int]
"""x, y, width and height, in pixels of the upright image."""

# The largest differences between two fits of one face: of the centers, in box sides, and of the
# complex logarithms of the axes, which combine log scale and radians.
_MAX_CENTER_OFFSET, _MAX_LOG_AXIS_RATIO = 0.13, 0.3


class SimilarityTransform(NamedTuple):
    """A translation, scaling and rotation that maps the point ``u`` to ``center + axis * u``.

    A face's transform maps *face coordinates*, in which its box is the unit square around the
    origin, to pixels. ``center`` is then the center of the box, and ``axis`` its top edge.
    """

    center: complex
    axis: complex

    @property
    def scale(self) -> float:
        return abs(self.axis)

    @property
    def inverse(self) -> SimilarityTransform:
        return SimilarityTransform(-self.center / self.axis, 1 / self.axis)

    def __matmul__(self, inner: SimilarityTransform) -> SimilarityTransform:
        """Compose two transforms. As with matrices, the right operand is applied first."""
        return SimilarityTransform(self.center + self.axis * inner.center, self.axis * inner.axis)

    def transform_points(self, points: ComplexArray) -> ComplexArray:
        return self.center + self.axis * points

    def scale_output(self, factor: float) -> SimilarityTransform:
        """Return the equivalent transform into an image that is ``factor`` times as large."""
        return SimilarityTransform(self.center * factor, self.axis * factor)

    def is_near(self, other: SimilarityTransform) -> bool:
        """Return whether the transforms differ by no more than two fits of one face do."""
        center, axis = self.inverse @ other
        return abs(center) <= _MAX_CENTER_OFFSET and abs(cmath.log(axis)) <= _MAX_LOG_AXIS_RATIO

    def to_box(self, image_size: Size) -> Box:
        """Return the axis-aligned square with this center and side, clipped to the image."""
        offsets, x, y = (-self.scale / 2, self.scale / 2), self.center.real, self.center.imag
        left, right = (round(min(max(x + offset, 0), image_size[0])) for offset in offsets)
        top, bottom = (round(min(max(y + offset, 0), image_size[1])) for offset in offsets)
        return left, top, right - left, bottom - top


def get_size(pixels: UInt8Array) -> Size:
    return pixels.shape[-1], pixels.shape[-2]


def get_center(size: Size) -> complex:
    return complex(*size) / 2


def find_typical_size(sizes: Sequence[Size]) -> Size:
    """Return the majority size or, if there is none, one with the median area and aspect ratio."""
    size, count = Counter(sizes).most_common(1)[0]
    if 2 * count > len(sizes):
        return size
    median_index = (len(sizes) - 1) // 2
    area = sorted(width * height for width, height in sizes)[median_index]
    aspect_ratio = sorted(width / height for width, height in sizes)[median_index]
    return max(round((area * aspect_ratio) ** 0.5), 1), max(round((area / aspect_ratio) ** 0.5), 1)


def resize_image(pixels: UInt8Array, size: Size) -> UInt8Array:
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR))


def resize_to_fill(pixels: UInt8Array, size: Size) -> UInt8Array:
    """Scale an image uniformly until it covers ``size``, and crop it to that around its center."""
    if get_size(pixels) == size:
        return pixels
    return np.asarray(ImageOps.fit(Image.fromarray(pixels), size, Image.Resampling.BICUBIC))


def compute_fill_transform(source_size: Size, target_size: Size) -> SimilarityTransform:
    """Return the transform that ``resize_to_fill`` applies to pixel coordinates."""
    scale = max(target_size[0] / source_size[0], target_size[1] / source_size[1])
    return SimilarityTransform(get_center(target_size) - scale * get_center(source_size), scale)

"""The memory layout in which the fern cascade scans all levels of a pyramid in one pass."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from eigenfaces.arrays import ComplexArray, IndexArray, Int16Array, UInt8Array

WINDOW_SIZE = 24
WINDOW_STRIDE = 2
PLANE_COUNT = 6


class PyramidAtlas(NamedTuple):
    """Several images packed into one. A window's index is the flat index of its top left corner.

    Attributes:
        planes: ``(PLANE_COUNT, h, w)``, from ``split_into_planes``.
        level_ids: For each window, the index of its image plus one, or 0 if it lies in none.
        origins: The top left corner of each image, in pixels.
    """

    planes: UInt8Array
    level_ids: Int16Array
    origins: ComplexArray

    @classmethod
    def from_images(cls, images: Sequence[UInt8Array]) -> Self:
        """Pack images, which are sorted by descending size, into rows."""

        def round_up(length: int) -> int:
            return length + length % WINDOW_STRIDE

        width = round_up(max(image.shape[1] for image in images))
        origins, x, y, bottom = [], 0, 0, 0
        for image in images:
            if x + image.shape[1] > width:
                x, y = 0, bottom
            origins.append((x, y))
            x, bottom = x + round_up(image.shape[1]), max(bottom, y + round_up(len(image)))
        pixels = np.zeros((bottom + WINDOW_STRIDE, width), np.uint8)
        level_ids = np.zeros(pixels[::WINDOW_STRIDE, ::WINDOW_STRIDE].shape, np.int16)
        for level_id, (image, (x, y)) in enumerate(zip(images, origins, strict=True), 1):
            pixels[y : y + len(image), x : x + image.shape[1]] = image
            rows, columns = (
                max((side - WINDOW_SIZE) // WINDOW_STRIDE + 1, 0) for side in image.shape
            )
            level_ids[y // WINDOW_STRIDE :, x // WINDOW_STRIDE :][:rows, :columns] = level_id
        corners = np.array([complex(x, y) for x, y in origins])
        return cls(split_into_planes(pixels), level_ids.ravel(), corners)

    @property
    def window_count(self) -> int:
        """The number of leading indices at which a window lies completely inside the planes."""
        return len(self.level_ids) - (WINDOW_SIZE // WINDOW_STRIDE - 1) * (
            int(self.planes.shape[2]) + 1
        )

    def compute_offsets(self, coordinates: IndexArray) -> IndexArray:
        """Convert ``(..., 3)`` planes, rows and columns to offsets from a window's index."""
        offsets: IndexArray = coordinates @ np.array(self.planes.strides)
        return offsets

    def locate_windows(self, window_indices: IndexArray) -> tuple[IndexArray, ComplexArray]:
        """Return the index of each window's image, and the window's center in that image."""
        levels = self.level_ids[window_indices].astype(np.intp) - 1
        y, x = np.divmod(window_indices, self.planes.shape[2])
        centers = WINDOW_STRIDE * (x + 1j * y) + WINDOW_SIZE * (0.5 + 0.5j)
        return levels, centers - self.origins[levels]


def split_into_planes(pixels: UInt8Array) -> UInt8Array:
    """Deinterleave ``(..., h, w)`` pixels, so that consecutive windows read consecutive bytes.

    The result is ``(PLANE_COUNT, ..., h / 2, w / 2)``. Four planes hold the pixels of each row and
    column parity, and two hold the means of 2x2 and 4x4 blocks.
    """
    planes = np.zeros((PLANE_COUNT, *pixels[..., ::2, ::2].shape), np.uint8)
    for plane in range(4):
        planes[plane] = pixels[..., plane // 2 :: 2, plane % 2 :: 2]
    sums = planes[:4].sum(axis=0, dtype=np.uint16)
    planes[4] = sums >> 2
    sums = sums[..., 1:, :] + sums[..., :-1, :]
    planes[5, ..., :-1, :-1] = (sums[..., 1:] + sums[..., :-1]) >> 4
    return planes

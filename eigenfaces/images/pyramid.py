"""An image pyramid, for fast resampling without aliasing."""

import math

import numpy as np
from PIL import Image

from eigenfaces.arrays import FloatArray, Size, UInt8Array
from eigenfaces.images.geometry import SimilarityTransform, get_center, get_size

_MAX_SAMPLING_STEP = 1.6  # In pixels. Bilinear interpolation aliases at larger steps.


class _Level:
    """One resolution of the pyramid, as a Pillow image and, on demand, as an array."""

    def __init__(self, image: Image.Image, downscale: int, pixels: UInt8Array | None = None):
        self.image, self.downscale, self._pixels = image, downscale, pixels

    @property
    def pixels(self) -> UInt8Array:
        if self._pixels is None:
            self._pixels = np.asarray(self.image)
        return self._pixels

    def extract_region(
        self, top_left: complex, bottom_right: complex
    ) -> tuple[UInt8Array, complex]:
        """Return the pixels between two corners, padded by replication, and their origin."""
        left, top = math.floor(top_left.real), math.floor(top_left.imag)
        right, bottom = math.ceil(bottom_right.real), math.ceil(bottom_right.imag)
        start = min(max(left, 0), self.image.width - 1)
        strip = self.pixels[:, start : max(right, 1)]
        rows = strip[np.minimum(np.maximum(np.arange(top, bottom), 0), len(strip) - 1)]
        return rows.take(np.arange(left - start, right - start), 1, mode="clip"), complex(left, top)


class Pyramid:
    """A grayscale image at power-of-two resolutions, each computed on first use."""

    def __init__(self, pixels: UInt8Array) -> None:
        self.size = get_size(pixels)
        self._levels = {0: _Level(Image.fromarray(pixels), 1, pixels)}

    def downscale_image(self, factor: float) -> UInt8Array:
        """Reduce the image by ``factor``, dropping fractional pixels at the right and bottom."""
        level = self._get_level(math.floor(math.log2(factor) + 1e-6))
        if math.isclose(factor, level.downscale):
            return level.pixels
        image, scale = level.image, factor / level.downscale
        width, height = max(int(self.size[0] / factor), 1), max(int(self.size[1] / factor), 1)
        region = 0, 0, min(width * scale, image.width), min(height * scale, image.height)
        return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR, region))

    def warp_region(
        self, transform: SimilarityTransform, pixels_per_unit: float, size: Size
    ) -> UInt8Array:
        """Resample the region around ``transform.center`` to an image of ``size``.

        ``transform.axis`` becomes a horizontal segment of ``pixels_per_unit`` output pixels.
        Outside the image, its border is replicated.
        """
        step = transform.axis / pixels_per_unit
        level = self._get_level(math.ceil(math.log2(abs(step) / _MAX_SAMPLING_STEP)))
        image, step, center = (
            level.image,
            step / level.downscale,
            transform.center / level.downscale,
        )
        half_cos, half_sin = abs(step.real) / 2, abs(step.imag) / 2
        width, height = size
        extent = complex(half_cos * width + half_sin * height, half_sin * width + half_cos * height)
        low, high = center - extent - (1 + 1j), center + extent + (1 + 1j)
        if low.real < 0 or low.imag < 0 or high.real > image.width or high.imag > image.height:
            region, origin = level.extract_region(low, high)
            image, center = Image.fromarray(region), center - origin
        corner = center - step * get_center(size)
        affine = step.real, -step.imag, corner.real, step.imag, step.real, corner.imag
        return np.asarray(
            image.transform(size, Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR)
        )

    def sample_points(self, x: FloatArray, y: FloatArray, spacing: float) -> FloatArray:
        """Interpolate the intensities bilinearly at points that are about ``spacing`` apart."""
        level = self._get_level(math.ceil(math.log2(spacing / _MAX_SAMPLING_STEP)))
        x, y = x / level.downscale - 0.5, y / level.downscale - 0.5
        region, origin = level.extract_region(
            complex(x.min(), y.min()), complex(x.max() + 2, y.max() + 2)
        )
        columns, rows = np.floor(x), np.floor(y)
        x_fraction, y_fraction, width = x - columns, y - rows, region.shape[1]
        indices = ((rows - origin.imag) * width + (columns - origin.real)).astype(np.intp)
        flat = region.ravel().astype(np.float32)
        top_left, top_right, bottom_left, bottom_right = (
            flat[offset:].take(indices, mode="wrap") for offset in (0, 1, width, width + 1)
        )
        top = top_left + x_fraction * (top_right - top_left)
        intensities: FloatArray = top + y_fraction * (
            bottom_left + x_fraction * (bottom_right - bottom_left) - top
        )
        return intensities

    def _get_level(self, octave: int) -> _Level:
        octave = max(octave, 0)
        if octave not in self._levels:
            self._levels[octave] = _Level(self._get_level(octave - 1).image.reduce(2), 1 << octave)
        return self._levels[octave]

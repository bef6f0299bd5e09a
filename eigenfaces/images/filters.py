"""Separable filters as matrices: ``vertical @ image @ horizontal`` filters and resamples."""

from functools import lru_cache

import numpy as np
lazy from numpy.typing import NDArray

from eigenfaces.arrays import FloatArray, RealArray, Size


def build_gaussian_filter(length: int, sample_count: int, sigma: float) -> FloatArray:
    """Return ``(sample_count, length)`` evenly spaced Gaussian windows with reflected borders."""
    return _reflect_borders(_build_windows(length, sample_count, sigma))


def build_gabor_filters(
    length: int, sample_count: int, sigma: float, frequencies: FloatArray
) -> NDArray[np.complex64]:
    """Return one Gaussian filter for each frequency, modulated at that many cycles per pixel.

    The shape is ``(frequencies, sample_count, length)``. The phase at each window's center is
    arbitrary, so only the magnitudes of the responses are meaningful.
    """
    carriers = np.exp(2j * np.pi * frequencies[:, None, None] * np.arange(-length, 2 * length))
    windows = _build_windows(length, sample_count, sigma)
    return _reflect_borders(windows * carriers.astype(np.complex64))


def blur_images(images: RealArray, sigma: float, size: Size | None = None) -> FloatArray:
    """Blur the last two axes and resample them to ``size``. ``sigma`` is in output pixels."""
    vertical, horizontal = get_blur_matrices(images.shape[-2:], sigma, size)
    rows = images.astype(np.float32, copy=False).reshape(-1, len(horizontal)) @ horizontal
    blurred: FloatArray = vertical @ rows.reshape(*images.shape[:-1], -1)
    return blurred


@lru_cache(maxsize=32)
def get_blur_matrices(
    shape: tuple[int, ...], sigma: float, size: Size | None
) -> tuple[FloatArray, FloatArray]:
    """Return the vertical and the horizontal matrix of ``blur_images`` for one image shape."""
    height, width = shape
    output_width, output_height = size or (width, height)
    vertical = build_gaussian_filter(height, output_height, sigma * max(height / output_height, 1))
    horizontal = build_gaussian_filter(width, output_width, sigma * max(width / output_width, 1))
    return vertical, np.ascontiguousarray(horizontal.T)


def _build_windows(length: int, sample_count: int, sigma: float) -> NDArray[np.float32]:
    """Return normalized Gaussian windows over the positions from ``-length`` to ``2 * length``."""
    centers = (np.arange(sample_count)[:, None] + 0.5) * length / sample_count - 0.5
    distances = np.abs(np.arange(-length, 2 * length) - centers)
    # The far tails would be subnormal numbers, which slow a matrix product a hundredfold.
    windows = np.exp(-0.5 * np.minimum(distances / sigma, 9) ** 2) * (distances < 4 * sigma + 1)
    return np.asarray(windows / windows.sum(axis=1, keepdims=True), np.float32)


def _reflect_borders[T: np.inexact](windows: NDArray[T]) -> NDArray[T]:
    """Add the first and the last third of each window, reversed, to its middle third."""
    before, inside, after = np.split(windows, 3, axis=-1)
    return np.asarray(inside + before[..., ::-1] + after[..., ::-1], windows.dtype)

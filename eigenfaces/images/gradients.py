"""Oriented first and second derivatives of images, as non-negative channels."""

import numpy as np

from eigenfaces.arrays import FloatArray, RealArray

ORIENTATION_COUNT = 8
_ANGLES = np.arange(ORIENTATION_COUNT) * 2 * np.pi / ORIENTATION_COUNT
# cos(angle) - 0.7 is positive within 45 degrees, so a gradient falls into its two nearest bins.
_BIN_WEIGHTS = np.array([[np.cos(angle), np.sin(angle), -0.7] for angle in _ANGLES], np.float32)

# The channel that each channel becomes when the image is flipped horizontally.
FLIPPED_GRADIENT_CHANNELS = (ORIENTATION_COUNT // 2 - np.arange(ORIENTATION_COUNT)) % 8
FLIPPED_RIDGE_CHANNELS = np.array([0, 3, 2, 1, 4, 7, 6, 5])


def compute_gradient_channels(images: RealArray) -> FloatArray:
    """Soft-bin the gradients of ``(n, h, w)`` images by orientation: ``(n, h - 2, 8, w - 2)``."""
    intensities = images.astype(np.float32, copy=False)
    n, height, width = intensities.shape
    gradients = np.empty((n, height - 2, 3, width - 2), np.float32)
    dx = np.subtract(intensities[:, 1:-1, 2:], intensities[:, 1:-1, :-2], out=gradients[:, :, 0])
    dy = np.subtract(intensities[:, 2:, 1:-1], intensities[:, :-2, 1:-1], out=gradients[:, :, 1])
    np.sqrt(dx * dx + dy * dy, out=gradients[:, :, 2])
    return rectify_in_place(_BIN_WEIGHTS @ gradients)


def compute_ridge_channels(images: FloatArray) -> FloatArray:
    """Return second derivatives of ``(n, h, w)`` images in four directions: ``(n, h-2, 8, w-2)``.

    The first four channels are the positive parts (dark lines), and the last four the negative.
    """
    n, height, width = images.shape
    channels = np.empty((n, height - 2, 8, width - 2), np.float32)
    doubled = 2 * images[:, 1:-1, 1:-1]
    for channel, (dx, dy) in enumerate([(1, 0), (1, 1), (0, 1), (-1, 1)]):
        forward = images[:, 1 + dy : height - 1 + dy, 1 + dx : width - 1 + dx]
        backward = images[:, 1 - dy : height - 1 - dy, 1 - dx : width - 1 - dx]
        weight = 0.6 if dx and dy else 1  # Diagonal neighbors are farther apart.
        np.multiply(forward + backward - doubled, weight, out=channels[:, :, channel])
    np.negative(channels[:, :, :4], out=channels[:, :, 4:])
    return rectify_in_place(channels)


def rectify_in_place(values: FloatArray) -> FloatArray:
    """Set negative values to zero. ``np.maximum`` takes four times as long as ``clip``."""
    return values.clip(0, np.inf, out=values)

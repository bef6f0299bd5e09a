"""RootSIFT descriptors at given points (Lowe, 2004; Arandjelović and Zisserman, 2012)."""

import numpy as np

from eigenfaces.arrays import ComplexArray, FloatArray
from eigenfaces.images.gradients import ORIENTATION_COUNT, rectify_in_place

_EPSILON = 0.5  # Added to a histogram's sum, so that noise in a flat region is not amplified.


def compute_sift_descriptors(
    channels: FloatArray, points: ComplexArray, cell_count: int, cell_size: float
) -> FloatArray:
    """Pool gradient channels in a square grid of cells around each point.

    Each descriptor is L1-normalized for contrast invariance, and its square root limits the
    influence of a single strong edge.

    Args:
        channels: ``(n, h, orientations, w)``, from ``compute_gradient_channels``.
        points: ``(n, p)``, in pixels from the center of each image.
        cell_count: The number of cells along each side of the grid.
        cell_size: The distance between the centers of adjacent cells, in pixels.

    Returns:
        ``(n, p, cell_count, orientations, cell_count)``.
    """
    n, height, _, width = channels.shape
    vertical = _build_cell_weights(points.imag, height, cell_count, cell_size).reshape(
        n, -1, height
    )
    horizontal = _build_cell_weights(points.real, width, cell_count, cell_size)
    strips = (vertical @ channels.reshape(n, height, -1)).reshape(*points.shape, -1, width)
    pooled = strips @ horizontal.swapaxes(-1, -2)
    pooled /= pooled.sum(axis=(2, 3), keepdims=True) + np.float32(_EPSILON)
    descriptors: FloatArray = np.sqrt(pooled).reshape(
        *points.shape, cell_count, ORIENTATION_COUNT, cell_count
    )
    return descriptors


def _build_cell_weights(
    positions: FloatArray, length: int, cell_count: int, cell_size: float
) -> FloatArray:
    """Return overlapping triangular windows along one axis, ``(n, p, cell_count, length)``."""
    grid_centers = (positions + (length - 1) / 2)[..., None] / cell_size
    cell_centers = grid_centers + np.arange(cell_count) - (cell_count - 1) / 2
    weights = cell_centers.astype(np.float32)[..., None] - np.arange(length, dtype="f4") / cell_size
    np.subtract(1 / cell_size, np.abs(weights, out=weights) / cell_size, out=weights)
    return rectify_in_place(weights)

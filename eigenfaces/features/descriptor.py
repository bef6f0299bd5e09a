"""The descriptor of the ``universal`` method: gradient, ridge and Gabor features at landmarks.

The face is warped so that its landmarks coincide with the mean landmarks, which removes much of the
pose and expression. An affine warp of the head and the landmarks themselves retain the geometry
that this removes. Each block is summed with that of the flipped face, because the difference
between the two is mostly pose and illumination.
"""

from collections.abc import Sequence

import numpy as np

from eigenfaces.arrays import ComplexArray, FloatArray, IndexArray, Size, generate_batch_slices
from eigenfaces.detection.records import Detection
from eigenfaces.features.gabor import extract_gabor_features, symmetrize_gabor_features
from eigenfaces.images.filters import blur_images, get_blur_matrices
from eigenfaces.images.geometry import SimilarityTransform
from eigenfaces.images.gradients import (
    FLIPPED_GRADIENT_CHANNELS,
    FLIPPED_RIDGE_CHANNELS,
    compute_gradient_channels,
    compute_ridge_channels,
)
from eigenfaces.images.pyramid import Pyramid
from eigenfaces.images.spline import build_pixel_grid, build_spline_matrix

# Each warp's size in pixels, and its center and width in face coordinates.
_FACE_SIZE, _FACE_REGION = (82, 90), SimilarityTransform(0.05j, 0.87)
_HEAD_SIZE, _HEAD_REGION = (50, 58), SimilarityTransform(0.02j, 1.2)
# The first tolerates the landmarks' own error. The second makes the spline affine.
_FACE_STIFFNESS, _HEAD_STIFFNESS = 0.002, 1000
_INNER_FACE = np.s_[:, :86, 6:-6]  # The part of the warped face without hair or background.
_CELL_SIZE = 4  # In pixels.
_EPSILON = 0.01  # In log intensity. It keeps the normalization from amplifying noise.
_BATCH_SIZE = 4  # The channels of this many faces fit in the CPU cache.


class FaceDescriptor:
    """Describes faces relative to ``mean_landmarks``, which are in face coordinates."""

    def __init__(self, mean_landmarks: ComplexArray) -> None:
        self._face_warp = _LandmarkWarp(mean_landmarks, _FACE_SIZE, _FACE_REGION, _FACE_STIFFNESS)
        self._head_warp = _LandmarkWarp(mean_landmarks, _HEAD_SIZE, _HEAD_REGION, _HEAD_STIFFNESS)
        # The index of each landmark's counterpart on the other side of the face.
        self._flipped_indices = np.abs(mean_landmarks[:, None] + mean_landmarks.conj()).argmin(1)

    def compute_blocks(
        self, images: Sequence[Pyramid], detections: Sequence[Detection]
    ) -> list[FloatArray]:
        """Return the descriptor's six ``(n, d)`` blocks, which have different scales.

        They are the face's gradients, ridges and Gabor features, the head's gradients and ridges,
        and the normalized landmarks.
        """
        batches = [
            self._compute_batch(images[batch], detections[batch])
            for batch in generate_batch_slices(len(detections), _BATCH_SIZE)
        ]
        return list(map(np.concatenate, zip(*batches, strict=True)))

    def _compute_batch(
        self, images: Sequence[Pyramid], detections: Sequence[Detection]
    ) -> list[FloatArray]:
        faces = self._face_warp.warp_faces(images, detections)
        landmarks = np.stack([d.transform.inverse.transform_points(d.points) for d in detections])
        symmetric_landmarks = landmarks - landmarks[:, self._flipped_indices].conj()
        return [
            *_compute_derivative_blocks(faces),
            symmetrize_gabor_features(extract_gabor_features(faces[_INNER_FACE])),
            *_compute_derivative_blocks(self._head_warp.warp_faces(images, detections)),
            symmetric_landmarks.view(np.float64).astype(np.float32),
        ]


class _LandmarkWarp:
    """A thin-plate spline that samples a region with each face's landmarks at the mean ones."""

    def __init__(
        self,
        mean_landmarks: ComplexArray,
        size: Size,
        region: SimilarityTransform,
        stiffness: float,
    ) -> None:
        self._size, self._pixel_size = size, region.scale / size[0]
        grid = region.transform_points(build_pixel_grid(size))
        self._spline = build_spline_matrix(mean_landmarks, grid, stiffness)

    def warp_faces(self, images: Sequence[Pyramid], detections: Sequence[Detection]) -> FloatArray:
        landmarks = np.array([detection.points for detection in detections])
        grids = np.stack([landmarks.real, landmarks.imag], axis=1, dtype=np.float32) @ self._spline
        faces = [
            image.sample_points(x, y, detection.transform.scale * self._pixel_size)
            for image, (x, y), detection in zip(images, grids, detections, strict=True)
        ]
        return np.reshape(faces, (len(faces), *self._size[::-1]))


def _compute_derivative_blocks(faces: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return pooled gradient and ridge features of the log intensities of ``(n, h, w)`` faces."""
    log_faces = np.log(faces + np.float32(4))
    return (
        _pool_channels(compute_gradient_channels(log_faces), FLIPPED_GRADIENT_CHANNELS),
        _pool_channels(compute_ridge_channels(blur_images(log_faces, 0.8)), FLIPPED_RIDGE_CHANNELS),
    )


def _pool_channels(channels: FloatArray, flipped_channels: IndexArray) -> FloatArray:
    """Pool ``(n, h, c, w)`` channels in cells, normalize locally, and symmetrize their roots."""
    n, height, channel_count, width = channels.shape
    grid_size = width // _CELL_SIZE, height // _CELL_SIZE
    vertical, horizontal = get_blur_matrices((height, width), 0.5, grid_size)
    strips = vertical @ channels.reshape(n, height, -1)
    cells = (strips.reshape(-1, width) @ horizontal).reshape(n, len(vertical), channel_count, -1)
    cells /= (blur_images(cells.sum(axis=2), 0.85) + _EPSILON)[:, :, None]
    cells = np.sqrt(cells, out=cells).swapaxes(1, 2)
    half = cells.shape[-1] // 2
    symmetric: FloatArray = cells[..., :half] + cells[:, flipped_channels, :, : -half - 1 : -1]
    return symmetric.reshape(n, -1)

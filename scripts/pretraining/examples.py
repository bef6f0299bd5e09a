"""The pretraining faces with their landmarks and depth maps, which come from MediaPipe's mesh."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.interpolate import griddata
from skimage.filters import gaussian

from eigenfaces.arrays import ComplexArray, FloatArray, UInt8Array
from eigenfaces.images.decode import read_image
from eigenfaces.images.geometry import SimilarityTransform, get_center
from eigenfaces.images.pyramid import Pyramid

# The mesh vertices on the image's left side: the outer and inner eye corner, the upper eyelid,
# three on the eyebrow, the nose wing, the mouth corner, two on the cheek and two on the jaw.
_LEFT_VERTICES = 33, 133, 159, 70, 105, 107, 129, 61, 117, 207, 132, 136
_RIGHT_VERTICES = 263, 362, 386, 300, 334, 336, 358, 291, 346, 427, 361, 365
_MIDLINE_VERTICES = 168, 4, 2, 0, 17, 152
_VERTICES = [*_LEFT_VERTICES, *_RIGHT_VERTICES, *_MIDLINE_VERTICES]
FLIPPED_INDICES = [
    _VERTICES.index(v) for v in (*_RIGHT_VERTICES, *_LEFT_VERTICES, *_MIDLINE_VERTICES)
]
_OUTER_EYE_INDICES = [0, len(_LEFT_VERTICES)]
_EYE_DISTANCE, _EYE_Y = 0.6, -0.17  # The outer eye corners, in face coordinates.

IMAGE_SIZE, FACE_SIZE = (192, 192), 104  # Approximately the photos' own resolution.
_DEPTH_MAP_SIZE = 48


class Example(NamedTuple):
    pixels: UInt8Array
    landmarks: ComplexArray
    subject_id: int
    depth: FloatArray


def load_examples(paths: Sequence[Path], meshes_path: Path) -> tuple[list[Example], ComplexArray]:
    """Return the labeled faces, upright and centered, and their mean landmarks."""
    meshes = np.load(meshes_path).astype(np.float64)
    vertices = meshes[..., 0] + 1j * meshes[..., 1]
    # LFW centers the labeled subject, so a mesh elsewhere belongs to a bystander.
    usable = np.flatnonzero(np.abs(vertices.mean(axis=1) - (125 + 130j)) < 30)
    mean_landmarks = _compute_mean_landmarks(vertices[usable][:, _VERTICES])
    subject_ids = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
    examples = []
    for index in usable:
        axis, center = np.polyfit(mean_landmarks, vertices[index, _VERTICES], 1)
        image = Pyramid(read_image(paths[index]))
        pixels = image.warp_region(SimilarityTransform(center, axis), FACE_SIZE, IMAGE_SIZE)
        mesh = (vertices[index] - center) / axis * FACE_SIZE + get_center(IMAGE_SIZE)
        depth = _rasterize_depth(mesh, -meshes[index, :, 2] * FACE_SIZE / abs(axis))
        examples.append(Example(pixels, mesh[_VERTICES], int(subject_ids[index]), depth))
    return examples, mean_landmarks


def measure_yaw(landmarks: ComplexArray) -> FloatArray:
    """Return the nose tip's horizontal offset from the eyes' midpoint, in eye distances."""
    left, right = landmarks[:, _OUTER_EYE_INDICES].T
    return np.abs(((landmarks[:, _VERTICES.index(4)] - (left + right) / 2) / (right - left)).real)


def measure_expressions(landmarks: ComplexArray) -> FloatArray:
    """Return the mouth's width, the mouth's height and the eyebrows' height, ``(n, 3)``."""
    point = dict(zip(_VERTICES, landmarks.T, strict=True))
    brow_offsets = point[105] + point[334] - point[33] - point[263]
    offsets = point[61] - point[291], point[0] - point[17], brow_offsets
    return np.abs(np.column_stack(offsets)) / measure_eye_distance(landmarks)


def measure_eye_distance(landmarks: ComplexArray) -> FloatArray:
    return np.abs(np.diff(landmarks[:, _OUTER_EYE_INDICES]))


def _compute_mean_landmarks(landmarks: ComplexArray) -> ComplexArray:
    """Align the faces by their outer eye corners, average them, and symmetrize the result."""
    left, right = landmarks[:, _OUTER_EYE_INDICES].T[..., None]
    mean = ((landmarks - (left + right) / 2) / (right - left)).mean(axis=0)
    return (mean - mean[FLIPPED_INDICES].conj()) / 2 * _EYE_DISTANCE + 1j * _EYE_Y


def _rasterize_depth(mesh: ComplexArray, depths: FloatArray) -> FloatArray:
    scale = _DEPTH_MAP_SIZE / IMAGE_SIZE[0]
    y, x = np.mgrid[:_DEPTH_MAP_SIZE, :_DEPTH_MAP_SIZE] + 0.5
    points = scale * np.column_stack([mesh.real, mesh.imag])
    depth = griddata(points, scale * depths, (x, y), fill_value=scale * depths.min())
    return gaussian(depth, 0.6, mode="reflect").astype(np.float32)

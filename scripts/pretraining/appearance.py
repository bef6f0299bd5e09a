"""Fitting of the appearance model from which ``synthetic_faces`` samples."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from eigenfaces.detection.landmarks import LandmarkRegressor
from eigenfaces.images.pyramid import Pyramid
from eigenfaces.images.spline import build_pixel_grid, build_spline_matrix
from eigenfaces.pretrained.weights import Tensor
from eigenfaces.subspace.pca import fit_pca
from eigenfaces.synthetic.appearance import TEXTURE_REGION, TEXTURE_SIZE
from scripts.pretraining.examples import Example, measure_expressions, measure_yaw

_COMPONENT_COUNT = 280
_MAX_YAW = 0.16
_LANDMARK_WEIGHT = 6000  # Scales a landmark's shift to the change in intensities that it causes.


def fit_appearance_model(
    examples: Sequence[Example], regressor: LandmarkRegressor
) -> dict[Tensor, NDArray[np.number]]:
    """Fit a joint PCA of the landmarks and the shape-normalized texture of near-frontal faces."""
    yaws = measure_yaw(np.array([example.landmarks for example in examples]))
    examples = [example for example, yaw in zip(examples, yaws, strict=True) if yaw < _MAX_YAW]
    grid, vectors = build_pixel_grid(TEXTURE_SIZE), []
    spline = build_spline_matrix(regressor.mean_landmarks, TEXTURE_REGION.transform_points(grid))
    # The corners are mostly background, which would waste components.
    mask = np.clip(4.5 - 7.5 * np.abs(grid.real + 0.8j * grid.imag), 0, 1)
    for pixels, landmarks, _, _ in examples:
        transform = regressor.estimate_transform(landmarks)
        x, y = np.stack([landmarks.real, landmarks.imag]) @ spline
        spacing = transform.scale * TEXTURE_REGION.scale / TEXTURE_SIZE[0]
        texture = Pyramid(pixels).sample_points(x, y, spacing)
        texture = mask * 135 * texture / np.average(texture, weights=mask**4) + (1 - mask) * 90
        normalized = transform.inverse.transform_points(landmarks).view(np.float64)
        vectors.append(np.concatenate([_LANDMARK_WEIGHT * normalized, texture], dtype=np.float32))
    pca = fit_pca(vectors, _COMPONENT_COUNT)
    coordinates = pca.project(vectors).astype(np.float64)

    subject_ids = [example.subject_id for example in examples]
    _, dense_ids, counts = np.unique(subject_ids, return_inverse=True, return_counts=True)
    one_hot = np.eye(len(counts))[dense_ids]
    deviations = coordinates - one_hot @ (one_hot.T @ coordinates / counts[:, None])
    within_covariance = deviations.T @ deviations / (len(examples) - len(counts))
    # Along these axes the within-subject variance is 1, and the remainder is between subjects.
    variances, axes = eigh(np.cov(coordinates.T), within_covariance)
    modes = np.linalg.inv(axes) @ pca.components
    steps = np.abs(modes).max(axis=0) / 127 + 1e-9
    is_landmark = np.arange(len(steps)) < 2 * len(regressor.mean_landmarks)
    inverse_weights = np.where(is_landmark, 1 / _LANDMARK_WEIGHT, 1)

    expressions = measure_expressions(np.array([example.landmarks for example in examples]))
    subject_means = one_hot @ (one_hot.T @ expressions / counts[:, None])
    expression_changes = (expressions - subject_means) / expressions.std(axis=0)
    return {
        Tensor.APPEARANCE_MEAN: pca.mean * inverse_weights,
        Tensor.APPEARANCE_MODES: np.round(modes / steps).astype(np.int8),
        Tensor.APPEARANCE_MODE_SCALES: steps * inverse_weights,
        Tensor.APPEARANCE_STDS: np.sqrt(np.maximum(variances - 1, 0)),
        Tensor.EXPRESSION_MODES: np.linalg.lstsq(expression_changes, deviations @ axes)[0],
    }

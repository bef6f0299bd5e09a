"""A linear appearance model of the pretraining set (Cootes, Edwards and Taylor, 2001)."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from eigenfaces.arrays import FloatArray, Size
from eigenfaces.images.geometry import SimilarityTransform, get_center
from eigenfaces.images.pyramid import Pyramid
from eigenfaces.images.spline import build_pixel_grid, build_spline_matrix
from eigenfaces.pretrained.weights import Tensor, load_mean_landmarks, load_tensor

# The shape-normalized texture: its size in pixels, and its center and width in face coordinates.
TEXTURE_SIZE, TEXTURE_REGION = (68, 82), SimilarityTransform(-0.05j, 1.24)


@dataclass(frozen=True)
class AppearanceModel:
    """An appearance is ``mean + coefficients @ modes``: landmarks, followed by the texture.

    Attributes:
        between_subject_stds: One for each coefficient. The within-subject deviations are 1.
        expression_modes: The coefficients of a smile, an open mouth and raised eyebrows.
    """

    mean: FloatArray
    modes: FloatArray
    between_subject_stds: FloatArray
    expression_modes: FloatArray

    def render_face(
        self, coefficients: FloatArray, region: SimilarityTransform, size: Size
    ) -> FloatArray:
        """Return the intensities of an image of ``size`` that shows ``region`` of the face."""
        mean_landmarks = load_mean_landmarks()
        appearance = self.mean + coefficients.astype(np.float32) @ self.modes
        landmarks, texture = np.split(appearance, [2 * len(mean_landmarks)])
        pixels = texture.reshape(TEXTURE_SIZE[::-1]).clip(0, 255).astype(np.uint8)
        to_texture = (
            SimilarityTransform(get_center(TEXTURE_SIZE), TEXTURE_SIZE[0]) @ TEXTURE_REGION.inverse
        )
        targets = to_texture.transform_points(mean_landmarks)
        grid = region.transform_points(build_pixel_grid(size))
        spline = build_spline_matrix(landmarks.astype(np.float64).view(complex), grid)
        x, y = np.stack([targets.real, targets.imag]) @ spline
        return Pyramid(pixels).sample_points(x, y, TEXTURE_SIZE[0] / size[0]).reshape(size[::-1])


@cache
def load_appearance_model() -> AppearanceModel:
    modes = load_tensor(Tensor.APPEARANCE_MODES, np.float32)
    return AppearanceModel(
        load_tensor(Tensor.APPEARANCE_MEAN, np.float32),
        modes * load_tensor(Tensor.APPEARANCE_MODE_SCALES, np.float32),
        load_tensor(Tensor.APPEARANCE_STDS, np.float32),
        load_tensor(Tensor.EXPRESSION_MODES, np.float32),
    )

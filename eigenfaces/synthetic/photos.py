"""Synthetic photos, sampled from the appearance model."""

import cmath

import numpy as np

from eigenfaces.arrays import Size, UInt8Array
from eigenfaces.images.geometry import SimilarityTransform
from eigenfaces.images.spline import build_pixel_grid
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.synthetic.appearance import load_appearance_model
from eigenfaces.synthetic.heads import DEFAULT_SIZE, EXPRESSIONS, validate_seed_and_size

# The image's center and width, in face coordinates.
_HEAD_REGION = SimilarityTransform(-0.04j, 1.2)
# Fractions of the pretraining set's deviations. At their full size, many samples look unnatural.
_BETWEEN_SUBJECT_GAIN, _WITHIN_SUBJECT_GAIN = 0.85, 0.25


def synthetic_faces(
    people: int = 20, photos: int = 10, *, seed: int = 0, size: Size = DEFAULT_SIZE
) -> FaceSet:
    """Generate faces that vary in identity, expression, pose and illumination.

    Labels start at ``synthetic-01``, and paths have the form ``synthetic-01/02-happy.png``.
    """
    validate_seed_and_size(seed, size)
    images, labels, paths = [], [], []
    for subject_index in range(people):
        for photo_index in range(photos):
            expression = list(EXPRESSIONS)[photo_index % len(EXPRESSIONS)]
            images.append(_render_photo(subject_index, photo_index, expression, seed, size))
            labels.append(f"synthetic-{subject_index + 1:02}")
            paths.append(f"{labels[-1]}/{photo_index + 1:02}-{expression}.png")
    return FaceSet(images, labels, paths)


def _render_photo(
    subject_index: int, photo_index: int, expression_name: str, seed: int, size: Size
) -> UInt8Array:
    model, expression = load_appearance_model(), EXPRESSIONS[expression_name]
    subject_rng = np.random.default_rng([seed, subject_index])
    identity = subject_rng.normal(0, _BETWEEN_SUBJECT_GAIN * model.between_subject_stds)
    rng = np.random.default_rng([seed, subject_index, photo_index, 1])
    variation = rng.normal(0, _WITHIN_SUBJECT_GAIN, len(identity))
    strengths = np.array([expression.smile, expression.mouth_open - 0.4, expression.brow_lift])
    variation += 0.8 * strengths @ model.expression_modes
    x, y, log_scale, roll, light_slope = rng.normal(0, [0.02, 0.02, 0.02, 0.04, 0.4])
    region = _HEAD_REGION @ SimilarityTransform(complex(x, y), cmath.exp(complex(log_scale, roll)))
    illumination = np.exp(light_slope * build_pixel_grid(size).real).reshape(size[::-1])
    intensities = model.render_face(identity + variation, region, size) * illumination
    return np.asarray((intensities + rng.normal(0, 1, intensities.shape)).clip(0, 255), np.uint8)

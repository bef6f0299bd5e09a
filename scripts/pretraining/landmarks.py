"""Training of the landmark cascade: ridge regressors for the updates, and the face verifier."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from eigenfaces.arrays import ComplexArray, FloatArray, generate_batch_slices
from eigenfaces.detection.landmarks import STAGES, LandmarkRegressor, Stage
from eigenfaces.images.geometry import SimilarityTransform
from eigenfaces.images.pyramid import Pyramid
from scripts.pretraining.augmentation import jitter_transform
from scripts.pretraining.examples import Example, measure_eye_distance

type Start = tuple[Pyramid, SimilarityTransform]

_START_JITTER = 0.055, 0.11, 0.2  # Slightly more than the error of the fern cascade's proposals.
_STARTS_PER_EXAMPLE = 3
_RIDGE = 0.1  # Relative to the features' mean variance.
# A stage's training error underestimates its test error, so this fraction of another example's
# residual is added to the next stage's input.
_RESIDUAL_NOISE = 0.5
_STAGE_FALSE_REJECT_RATE = 0.003
_VERIFIER_PENALTY = 10


def train_regressors(
    examples: Sequence[Example], regressor: LandmarkRegressor, rng: np.random.Generator
) -> LandmarkRegressor:
    """Fit each stage's landmark update. ``regressor`` provides only the mean landmarks."""
    starts = sample_starts(examples, regressor, rng, _STARTS_PER_EXAMPLE)
    images, landmarks = _initialize_landmarks(starts, regressor)
    targets = np.repeat([example.landmarks for example in examples], _STARTS_PER_EXAMPLE, axis=0)
    matrices = []
    for stage in STAGES:
        features, axes = _extract_features(regressor, images, landmarks, stage)
        updates = ((targets - landmarks) / axes).view(np.float64).astype(np.float32)
        matrices.append(np.pad(_fit_ridge(features, updates), ((0, 0), (0, 1))))
        landmarks += axes * _predict_updates(features, matrices[-1])
        error = np.mean(np.abs(landmarks - targets) / measure_eye_distance(targets))
        print(f"landmark error: {error:.2%} of the eye distance", flush=True)
        landmarks += _RESIDUAL_NOISE * axes * rng.permutation((landmarks - targets) / axes)
    return replace(regressor, regressors=np.stack(matrices))


def train_verifier(
    regressor: LandmarkRegressor, positives: Sequence[Start], negatives: Sequence[Start]
) -> LandmarkRegressor:
    """Fit a logistic regression for each stage. The face logit is the mean over the stages."""
    images, landmarks = _initialize_landmarks([*positives, *negatives], regressor)
    is_face = np.arange(len(images)) < len(positives)
    matrices, increments = regressor.regressors.copy(), []
    for stage, matrix in zip(STAGES, matrices, strict=True):
        features, axes = _extract_features(regressor, images, landmarks, stage)
        landmarks += axes * _predict_updates(features, matrix)
        mean = features.mean(axis=0)
        model = LogisticRegression(alpha=_VERIFIER_PENALTY, max_iter=300).fit(
            features - mean, is_face
        )
        matrix[:, -1] = model.coef_[0] / len(STAGES)
        matrix[-1, -1] = (model.intercept_[0] - mean @ model.coef_[0]) / len(STAGES)
        increments.append(features @ matrix[:, -1])
    logits = np.cumsum(increments, axis=0, dtype=np.float64)
    # Early rejection may lose only a few of the faces that the last stage would accept.
    thresholds = np.quantile(
        logits[:, is_face & (logits[-1] > 0)], _STAGE_FALSE_REJECT_RATE, axis=1
    )
    thresholds[-1] = -np.inf
    print(
        "negatives passing each stage:", (logits.T[~is_face] >= thresholds).mean(axis=0), flush=True
    )
    return replace(regressor, regressors=matrices, stage_thresholds=thresholds.astype(np.float32))


def sample_starts(
    examples: Sequence[Example], regressor: LandmarkRegressor, rng: np.random.Generator, count: int
) -> list[Start]:
    """Return ``count`` jittered copies of each example's true transform."""
    starts = []
    for example in examples:
        image, transform = Pyramid(example.pixels), regressor.estimate_transform(example.landmarks)
        starts += [(image, jitter_transform(transform, rng, *_START_JITTER)) for _ in range(count)]
    return starts


def _initialize_landmarks(
    starts: Sequence[Start], regressor: LandmarkRegressor
) -> tuple[list[Pyramid], ComplexArray]:
    landmarks = [transform.transform_points(regressor.mean_landmarks) for _, transform in starts]
    return [image for image, _ in starts], np.array(landmarks)


def _extract_features(
    regressor: LandmarkRegressor, images: list[Pyramid], landmarks: ComplexArray, stage: Stage
) -> tuple[FloatArray, ComplexArray]:
    batches = [
        regressor.extract_stage_features(images[batch], landmarks[batch], stage)
        for batch in generate_batch_slices(len(images), 8)
    ]
    features, axes = map(np.concatenate, zip(*batches, strict=True))
    return features, axes


def _predict_updates(features: FloatArray, matrix: FloatArray) -> ComplexArray:
    return (features @ matrix[:, :-1]).astype(np.float64).view(complex)


def _fit_ridge(features: FloatArray, targets: FloatArray) -> FloatArray:
    """Solve ridge regression. The last feature is the constant 1, and is not penalized."""
    mean = features.mean(axis=0)
    centered = features - mean
    scatter = (centered.T @ centered).astype(np.float64)
    scatter += _RIDGE * scatter.diagonal().mean() * np.eye(len(scatter))
    weights = np.linalg.solve(scatter, centered.T @ targets)
    weights[-1] = targets.mean(axis=0) - mean @ weights
    return weights.astype(np.float32)

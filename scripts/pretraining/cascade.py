"""Training of the fern cascade, by boosting with hard-negative mining before each stage.

Training windows are stored as ``(pixels, windows)`` arrays, indexed like ``_PIXEL_COORDINATES``.
"""

from collections.abc import Sequence

import numpy as np

from eigenfaces.arrays import BoolArray, FloatArray, IndexArray, UInt8Array
from eigenfaces.detection.atlas import (
    PLANE_COUNT,
    WINDOW_SIZE,
    WINDOW_STRIDE,
    PyramidAtlas,
    split_into_planes,
)
from eigenfaces.detection.cascade import (
    SCALE_STEP,
    WINDOW_FACE_SIZE,
    FernCascade,
    compute_fern_codes,
)
from eigenfaces.detection.landmarks import LandmarkRegressor
from eigenfaces.images.pyramid import Pyramid
from scripts.pretraining.augmentation import jitter_transform
from scripts.pretraining.examples import Example

_STAGE_ENDS = (8, 14, 24, 40, 64, 100, 150)
_STAGE_FALSE_REJECT_RATE = 0.009  # Per window. A face is found if any of its windows passes.
_WINDOW_COUNT = 75_000  # Of each class, for each stage.
_SPLIT_SAMPLE_SIZE, _CANDIDATE_PAIR_COUNT = 12_000, 500  # For the choice of one pixel pair.
_LEARNING_RATE, _PRIOR_WINDOW_COUNT = 0.45, 12
_WINDOW_JITTER = 0.028, 0.065, 0.19  # The scan's quantization, and the tolerated roll.

# The plane, row and column of every pixel that a fern may read. The 4x4 means in the last row and
# column would extend beyond the window.
_PLANE_SIDE = WINDOW_SIZE // WINDOW_STRIDE
_GRID = np.indices((PLANE_COUNT, _PLANE_SIDE, _PLANE_SIDE)).reshape(3, -1).T
_PIXEL_COORDINATES = _GRID[
    (_GRID[:, 0] < PLANE_COUNT - 1) | (_GRID[:, 1:].max(axis=1) < _PLANE_SIDE - 1)
]


def train_cascade(
    examples: Sequence[Example],
    negative_images: Sequence[UInt8Array],
    regressor: LandmarkRegressor,
    rng: np.random.Generator,
) -> FernCascade:
    atlases = [_build_atlas(image) for image in negative_images]
    pairs, leaf_scores, thresholds = np.empty((2, 0, 8), int), np.empty((0, 256), np.float32), []
    cascade = None
    for stage_index, stage_end in enumerate(_STAGE_ENDS):
        positives = _sample_positive_windows(examples, regressor, rng)
        negatives = _mine_negative_windows(cascade, atlases, rng)
        windows = np.hstack([positives, negatives])
        signs = np.repeat([1, -1], [positives.shape[1], negatives.shape[1]])
        scores, is_active = np.zeros(len(signs)), signs > 0
        earlier_ends = _STAGE_ENDS[:stage_index]
        for fern in range(stage_end):
            if fern == len(leaf_scores):
                fern_pairs, fern_scores = _fit_fern(windows, signs, scores, is_active, rng)
                pairs = np.hstack([pairs, fern_pairs[:, None]])
                leaf_scores = np.vstack([leaf_scores, fern_scores])
            scores += leaf_scores[fern, _compute_leaves(windows, pairs[:, fern])]
            if fern + 1 in earlier_ends:
                is_active &= scores >= thresholds[earlier_ends.index(fern + 1)]
        # The threshold is set on new windows, since the training windows score too high.
        validation = _sample_positive_windows(examples[::3], regressor, rng)[
            :, : _WINDOW_COUNT // 4
        ]
        increments = [
            leaf_scores[i, _compute_leaves(validation, pairs[:, i])] for i in range(stage_end)
        ]
        cumulative = np.cumsum(increments, axis=0)
        has_passed = (thresholds <= cumulative[np.array(earlier_ends, int) - 1].T).all(axis=1)
        thresholds.append(np.quantile(cumulative[-1, has_passed], _STAGE_FALSE_REJECT_RATE))
        stage_ends = np.array([*earlier_ends, stage_end])
        cascade = FernCascade(
            _PIXEL_COORDINATES[pairs], leaf_scores, stage_ends, np.array(thresholds, "f4")
        )
        print(
            f"{stage_end} ferns: {has_passed.mean():.1%} recall, {negatives.shape[1]} negatives",
            flush=True,
        )
    assert cascade is not None
    return cascade


def _compute_leaves(windows: UInt8Array, fern_pairs: IndexArray) -> UInt8Array:
    return compute_fern_codes(windows[fern_pairs[:, None]])[0]


def _fit_fern(
    windows: UInt8Array,
    signs: IndexArray,
    scores: FloatArray,
    is_active: BoolArray,
    rng: np.random.Generator,
) -> tuple[IndexArray, FloatArray]:
    """Greedily choose the eight pixel pairs that minimize the classes' Bhattacharyya coefficient.

    Returns the ``(2, 8)`` pairs and the 256 leaf scores, under the logistic loss's weights.
    """
    weights = np.where(is_active | (signs < 0), 1 / (1 + np.exp(np.minimum(signs * scores, 50))), 0)
    for is_in_class in (signs > 0, signs < 0):
        weights[is_in_class] /= 2 * weights[is_in_class].sum()
    indices = np.sort(rng.choice(len(signs), _SPLIT_SAMPLE_SIZE, p=weights))
    # A bin's lowest bit is the class, and its other bits are the comparisons so far.
    sample, bins = windows.take(indices, axis=1), (signs[indices] > 0).astype(int)
    selected, runners_up = [], np.empty((2, 0), int)
    for bit in range(8):
        order = bins.argsort(kind="stable")
        sample, bins = sample.take(order, axis=1), bins[order]
        candidates = np.hstack([runners_up, _sample_pixel_pairs(_CANDIDATE_PAIR_COUNT, rng)])
        comparisons = sample[candidates[0]] > sample[candidates[1]]
        used_bins, starts, counts = np.unique(bins, return_index=True, return_counts=True)
        histograms = np.zeros((2, candidates.shape[1], 2 << bit))
        histograms[0][:, used_bins] = np.add.reduceat(
            comparisons.view("u1"), starts, axis=1, dtype="u2"
        )
        histograms[1][:, used_bins] = counts - histograms[0][:, used_bins]
        overlaps = np.sqrt((histograms[..., ::2] + 1) * (histograms[..., 1::2] + 1)).sum(
            axis=(0, 2)
        )
        best, *others = overlaps.argsort()[:100]
        selected.append(candidates[:, best])
        runners_up, bins = candidates[:, others], bins + (comparisons[best].astype(int) << bit + 1)
    fern_pairs = np.column_stack(selected)
    leaves, prior = _compute_leaves(windows, fern_pairs), _PRIOR_WINDOW_COUNT * (weights**2).sum()
    positive, negative = (np.bincount(leaves, weights * (signs == s), 256) + prior for s in (1, -1))
    return fern_pairs, (_LEARNING_RATE * np.log(positive / negative)).astype(np.float32)


def _sample_pixel_pairs(count: int, rng: np.random.Generator) -> IndexArray:
    """Sample ``(2, count)`` pixel indices, biased toward nearby pixels and the smoothed planes."""
    weights = np.where(_PIXEL_COORDINATES[:, 0] < 4, 1.0, 5.0)
    first, *others = rng.choice(len(_PIXEL_COORDINATES), (9, count), p=weights / weights.sum())
    distances = np.abs(_PIXEL_COORDINATES[others, 1:] - _PIXEL_COORDINATES[first, 1:]).sum(axis=2)
    distances[np.arange(8)[:, None] > rng.integers(8, size=count)] = 99
    return np.stack([first, np.choose(distances.argmin(axis=0), others)])


def _sample_positive_windows(
    examples: Sequence[Example], regressor: LandmarkRegressor, rng: np.random.Generator
) -> UInt8Array:
    windows = []
    for example in examples:
        image, transform = Pyramid(example.pixels), regressor.estimate_transform(example.landmarks)
        for _ in range(max(_WINDOW_COUNT // len(examples), 1)):
            region = jitter_transform(transform, rng, *_WINDOW_JITTER)
            windows.append(image.warp_region(region, WINDOW_FACE_SIZE, (WINDOW_SIZE, WINDOW_SIZE)))
    planes = split_into_planes(np.stack(windows)[rng.permutation(len(windows))])
    plane, row, column = _PIXEL_COORDINATES.T
    return np.ascontiguousarray(planes[plane, :, row, column])


def _build_atlas(image: UInt8Array) -> PyramidAtlas:
    pyramid, level_count = (
        Pyramid(image),
        int(np.log(min(image.shape) / WINDOW_SIZE) / np.log(SCALE_STEP)) + 1,
    )
    return PyramidAtlas.from_images(
        [pyramid.downscale_image(SCALE_STEP**i) for i in range(level_count)]
    )


def _mine_negative_windows(
    cascade: FernCascade | None, atlases: Sequence[PyramidAtlas], rng: np.random.Generator
) -> UInt8Array:
    """Collect windows that pass the cascade so far, at most 50 from each image."""
    blocks, count = [], 0
    for index in rng.permutation(len(atlases)):
        atlas = atlases[index]
        windows = cascade.scan_atlas(atlas)[0] if cascade else np.flatnonzero(atlas.level_ids)
        windows = rng.choice(windows, min(len(windows), 50), replace=False)
        blocks.append(
            atlas.planes.ravel()[atlas.compute_offsets(_PIXEL_COORDINATES)[:, None] + windows]
        )
        if (count := count + len(windows)) >= _WINDOW_COUNT:
            break
    return np.hstack(blocks)

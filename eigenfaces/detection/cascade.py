"""Region proposals from a sliding-window cascade of random ferns.

A fern compares eight pairs of pixels and uses the resulting byte as an index into its leaf scores
(Özuysal et al., 2007). Scores accumulate, and a window is rejected once its sum falls below a
stage's threshold, so most windows evaluate only the first few ferns (Viola and Jones, 2001).
"""

import cmath
import math
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from eigenfaces.arrays import (
    ComplexArray,
    FloatArray,
    IndexArray,
    UInt8Array,
    generate_batch_slices,
)
from eigenfaces.detection.atlas import PyramidAtlas
from eigenfaces.detection.suppression import merge_windows
from eigenfaces.images.geometry import SimilarityTransform, get_center, get_size
from eigenfaces.images.pyramid import Pyramid
from eigenfaces.parallel import map_in_threads

WINDOW_FACE_SIZE = 20
"""The side of a face's box within a window, in pixels. No smaller face is detectable."""
SCALE_STEP = 2 ** (1 / 3)

_BORDER_SIZE = 6  # Windows extend this far beyond the image, for faces that its border truncates.
_BIT_VALUES = (1 << np.arange(8, dtype=np.uint8))[:, None]
_WINDOW_BATCH_SIZE, _PIXEL_BATCH_SIZE = 1 << 17, 1 << 16  # Both fit in the CPU cache.
# So many windows pass the first stage that evaluating the second on all is faster than gathering.
_DENSE_STAGE_COUNT = 2
_MIN_PIXELS_PER_THREAD = 400_000


class FernCascade(NamedTuple):
    """A fitted cascade.

    Attributes:
        pixel_pairs: ``(2, ferns, 8, 3)``: the plane, row and column of each compared pixel.
        leaf_scores: ``(ferns, 256)``.
        stage_ends: The number of ferns up to the end of each stage.
        stage_thresholds: The minimum accumulated score that passes each stage.
    """

    pixel_pairs: IndexArray
    leaf_scores: FloatArray
    stage_ends: IndexArray
    stage_thresholds: FloatArray

    def relax_thresholds(self, margin: float) -> Self:
        """Lower the last threshold by ``margin``, and the earlier ones by less."""
        margins = margin * np.sqrt(self.stage_ends / self.stage_ends[-1])
        return self._replace(stage_thresholds=self.stage_thresholds - margins)

    def propose_regions(
        self, image: Pyramid, min_size: float, max_size: float, rotation: float = 0
    ) -> list[SimilarityTransform]:
        """Return candidate faces in a range of sizes, with a roll of about ``rotation`` radians."""
        scale_count = math.ceil(math.log(max_size / min_size, SCALE_STEP))
        if scale_count < 1:
            return []
        pixels = image.downscale_image(min_size / WINDOW_FACE_SIZE)
        to_image = SimilarityTransform(0, min_size / WINDOW_FACE_SIZE)
        if rotation:
            (width, height), axis = get_size(pixels), cmath.rect(1, rotation)
            cos, sin = abs(axis.real), abs(axis.imag)
            size = round(cos * width + sin * height), round(sin * width + cos * height)
            about_center = SimilarityTransform(get_center((width, height)), axis)
            pixels = Pyramid(pixels).warp_region(about_center, 1, size)
            to_image = to_image @ about_center @ SimilarityTransform(-get_center(size), 1)
        scales = SCALE_STEP ** np.arange(scale_count)
        # Each large level is a separate job, and all small levels share one atlas.
        large_count = np.count_nonzero(pixels.size / scales[:-1] ** 2 >= _MIN_PIXELS_PER_THREAD)
        jobs = np.split(scales, range(1, large_count + 1))
        scan = partial(self._scan_scales, Pyramid(pixels))
        windows = map_in_threads(scan, jobs) if large_count else map(scan, jobs)
        centers, sizes, scores = map(np.concatenate, zip(*windows, strict=True))
        return [to_image @ region for region in merge_windows(centers, sizes, scores)]

    def scan_atlas(self, atlas: PyramidAtlas) -> tuple[IndexArray, FloatArray]:
        """Return the indices and the scores of the windows that pass every stage."""
        flat, offsets = atlas.planes.ravel(), atlas.compute_offsets(self.pixel_pairs)
        fern_slices = [slice(*bounds) for bounds in pairwise([0, *self.stage_ends.tolist()])]
        stages = list(zip(fern_slices, self.stage_thresholds, strict=True))
        survivors = [(np.empty(0, np.intp), np.empty(0, np.float32))]
        for batch in generate_batch_slices(atlas.window_count, _WINDOW_BATCH_SIZE):
            is_active = atlas.level_ids[batch] > 0
            scores = np.zeros(len(is_active), np.float32)
            for ferns, threshold in stages[:_DENSE_STAGE_COUNT]:
                for fern in range(ferns.start, ferns.stop):
                    codes = _compute_dense_codes(flat, offsets[:, fern] + batch.start, len(scores))
                    scores += self.leaf_scores[fern].take(codes, mode="wrap")  # The fastest mode.
                is_active &= scores >= threshold
            passed = np.flatnonzero(is_active)
            survivors.append((passed + batch.start, scores[passed]))
        windows, scores = map(np.concatenate, zip(*survivors, strict=True))
        for ferns, threshold in stages[_DENSE_STAGE_COUNT:]:
            stage_offsets = offsets[:, ferns, :, None]
            table_starts = 256 * np.arange(ferns.start, ferns.stop)[:, None]
            for batch in generate_batch_slices(
                len(windows), _PIXEL_BATCH_SIZE // stage_offsets.size
            ):
                codes = compute_fern_codes(flat.take(stage_offsets + windows[batch], mode="wrap"))
                scores[batch] += self.leaf_scores.take(codes + table_starts).sum(axis=0)
            passed = np.flatnonzero(scores >= threshold)
            windows, scores = windows[passed], scores[passed]
        return windows, scores

    def _scan_scales(
        self, image: Pyramid, scales: FloatArray
    ) -> tuple[ComplexArray, FloatArray, FloatArray]:
        """Return the center, face size and score of each window that passes at these scales."""
        atlas = PyramidAtlas.from_images([_pad_border(image.downscale_image(s)) for s in scales])
        windows, scores = self.scan_atlas(atlas)
        levels, centers = atlas.locate_windows(windows)
        centers = (centers - _BORDER_SIZE * (1 + 1j)) * scales[levels]
        return centers, WINDOW_FACE_SIZE * scales[levels], scores


def compute_fern_codes(intensities: UInt8Array) -> UInt8Array:
    """Compare ``(2, ferns, 8, windows)`` intensities, giving ``(ferns, windows)`` leaf indices."""
    bits = (intensities[0] > intensities[1]).view(np.uint8)
    bits *= _BIT_VALUES
    codes: UInt8Array = np.add.reduce(bits, axis=1, dtype=np.uint8)
    return codes


def _compute_dense_codes(flat: UInt8Array, offsets: IndexArray, window_count: int) -> UInt8Array:
    """Compute one fern's leaf indices for consecutive windows, from slices instead of gathers."""
    codes = np.zeros(window_count, np.uint8)
    for first, second in offsets.T[::-1].tolist():
        codes += codes
        is_brighter = flat[first : first + window_count] > flat[second : second + window_count]
        codes += is_brighter.view(np.uint8)
    return codes


def _pad_border(pixels: UInt8Array) -> UInt8Array:
    """Replicate the border. ``np.pad`` would take longer than scanning a small image."""
    border = _BORDER_SIZE
    padded = np.empty(np.add(pixels.shape, 2 * border), np.uint8)
    rows = padded[border:-border]
    rows[:, border:-border] = pixels
    rows[:, :border], rows[:, -border:] = pixels[:, :1], pixels[:, -1:]
    padded[:border], padded[-border:] = rows[0], rows[-1]
    return padded

"""Gabor magnitude features, the descriptor of the ``robust`` method.

Illumination is multiplicative, so the filters are applied to log intensities, and their responses
are normalized by the local mean. Only magnitudes are kept, which tolerate small shifts and edges
whose sign changes with the direction of the light.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
lazy from numpy.typing import NDArray

from eigenfaces.arrays import FloatArray, RealArray, generate_batch_slices
from eigenfaces.images.filters import blur_images, build_gabor_filters


class _Band(NamedTuple):
    """Wavelengths in pixels, and the grid on which their responses are sampled."""

    wavelengths: tuple[float, ...]
    column_count: int
    row_count: int

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return len(self.wavelengths), _ORIENTATION_COUNT, self.row_count, self.column_count


_WIDTH, _HEIGHT = 56, 68
_ORIENTATION_COUNT = 8
_BANDS = _Band((3.0, 5.0), 14, 17), _Band((8.0, 13.0), 8, 10)
_RELATIVE_BANDWIDTH = 0.25  # Adjacent orientations then overlap at half their peak response.
_EPSILON = 1e-3  # Keeps the normalization from amplifying noise in flat regions.
_BATCH_SIZE = 16  # The responses of this many faces fit in the CPU cache.
_BAND_ENDS = np.cumsum([np.prod(band.shape) for band in _BANDS])


def extract_gabor_features(faces: RealArray) -> FloatArray:
    """Describe ``(n, h, w)`` faces as ``(n, 6368)`` vectors of approximately unit length."""
    features = np.empty((len(faces), _BAND_ENDS[-1]), np.float32)
    for batch in generate_batch_slices(len(faces), _BATCH_SIZE):
        log_images = np.log(blur_images(faces[batch], 0.4, (_WIDTH, _HEIGHT)) + 1)
        log_images -= log_images.sum(axis=(1, 2), keepdims=True) / (_WIDTH * _HEIGHT)
        np.concatenate([_filter_band(log_images, band) for band in _BANDS], 1, out=features[batch])
    return features


def flip_gabor_features(features: RealArray) -> RealArray:
    """Return the features of the horizontally flipped faces, which are a permutation of these."""
    orientations = -np.arange(_ORIENTATION_COUNT)
    flipped = [band[:, :, orientations, :, ::-1] for band in _split_bands(features)]
    return np.hstack([band.reshape(len(features), -1) for band in flipped])


def symmetrize_gabor_features(features: FloatArray) -> FloatArray:
    """Add the flipped features, and keep the left half of the symmetric sum."""
    bands = _split_bands(features + flip_gabor_features(features))
    halves = [band[..., : band.shape[-1] // 2].reshape(len(features), -1) for band in bands]
    return np.concatenate(halves, axis=1, dtype=np.float32)


def _split_bands(features: RealArray) -> list[RealArray]:
    """View features as one ``(n, wavelengths, orientations, rows, columns)`` array per band."""
    blocks = np.split(features, _BAND_ENDS[:-1], axis=1)
    return [block.reshape(-1, *band.shape) for block, band in zip(blocks, _BANDS, strict=True)]


def _filter_band(log_images: FloatArray, band: _Band) -> FloatArray:
    n, (vertical, horizontal) = len(log_images), _build_filter_bank(band)
    rows = (log_images @ horizontal).view(np.complex64).reshape(n, _HEIGHT, -1, band.column_count)
    magnitudes = np.abs(vertical @ rows.swapaxes(1, 2)).reshape(n, *band.shape)

    spacing = _WIDTH / band.column_count
    mean_magnitudes = magnitudes.sum(axis=2, keepdims=True) / _ORIENTATION_COUNT
    magnitudes /= blur_images(mean_magnitudes + _EPSILON, 4 / spacing)
    pooled = blur_images(magnitudes, 2 / spacing).reshape(n, -1)
    # The square root compresses the dynamic range, and the factor weights all bands equally.
    return np.sqrt(pooled * (1 / (pooled.shape[1] * len(_BANDS))))


@cache
def _build_filter_bank(band: _Band) -> tuple[NDArray[np.complex64], FloatArray]:
    """Return the filters' vertical factors, and their horizontal ones as one real matrix."""
    angles = np.arange(_ORIENTATION_COUNT) * np.pi / _ORIENTATION_COUNT
    vertical, horizontal = [], []
    for wavelength in band.wavelengths:
        sigma = wavelength / (2 * np.pi * _RELATIVE_BANDWIDTH)
        y_frequencies, x_frequencies = np.sin(angles) / wavelength, np.cos(angles) / wavelength
        vertical.append(build_gabor_filters(_HEIGHT, band.row_count, sigma, y_frequencies))
        horizontal.append(build_gabor_filters(_WIDTH, band.column_count, sigma, x_frequencies))
    stacked = np.ascontiguousarray(np.vstack(horizontal).reshape(-1, _WIDTH).T)
    return np.vstack(vertical), stacked.view(np.float32)

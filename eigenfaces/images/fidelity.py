"""Full-reference image quality, for reconstructions. A query must not import this module."""

import math
from typing import NamedTuple

import numpy as np
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from eigenfaces.arrays import RealArray

# scikit-image's default. A smaller image gets the largest odd size that fits.
_SSIM_WINDOW_SIZE = 7


class Fidelity(NamedTuple):
    """PSNR in decibels, which is infinite for equal images, and SSIM, which is 1 for them."""

    psnr: float
    ssim: float

    def __str__(self) -> str:
        return f"PSNR {self.psnr:.1f} dB, SSIM {self.ssim:.2f}"


def measure_fidelity(original: RealArray, reconstruction: RealArray) -> Fidelity:
    """Compare two ``(h, w)`` images whose intensities range from 0 to 255."""
    images = original.astype(np.float64), reconstruction.astype(np.float64)
    if np.array_equal(*images):
        return Fidelity(math.inf, 1.0)
    window_size = min(_SSIM_WINDOW_SIZE, *original.shape)
    window_size -= 1 - window_size % 2
    ssim = structural_similarity(
        *images, win_size=window_size, data_range=255, use_sample_covariance=window_size > 1
    )
    return Fidelity(float(peak_signal_noise_ratio(*images, data_range=255)), float(ssim))

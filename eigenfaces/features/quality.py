"""Face quality: the product of three factors that each predict a face's genuine similarity.

Each factor is a linear ramp from 0 to 1. It reaches 1 at the value beyond which the mean genuine
similarity stopped improving, on degraded photos of every second subject of LFW-62.
"""

import numpy as np

from eigenfaces.arrays import UInt8Array
from eigenfaces.detection.detector import load_detector
from eigenfaces.detection.records import MIN_CROP_LOGIT, Detection

_LOGIT_RANGE = MIN_CROP_LOGIT, 5.0  # Occlusion, noise and a poor landmark fit lower the logit.
_GRADIENT_STEP = 4  # In pixels of the crop.
_SHARPNESS_RANGE = 1 / _GRADIENT_STEP, 0.33  # A linear gradient has the lower value.
_DEVIATION_RANGE = 0.03, 0.12  # In box sides.


def estimate_quality(crop: UInt8Array, detection: Detection) -> float:
    """Return the quality of an aligned ``(h, w)`` photo crop and its detection, from 0 to 1."""
    return float(
        np.interp(detection.logit, _LOGIT_RANGE, (0, 1))
        * np.interp(_measure_sharpness(crop), _SHARPNESS_RANGE, (0, 1))
        * np.interp(_measure_landmark_deviation(detection), _DEVIATION_RANGE, (1, 0))
    )


def _measure_sharpness(crop: UInt8Array) -> float:
    """Return the ratio of fine to coarse differences in the central half, which ignores contrast.

    Blur and a low source resolution both lower it.
    """
    height, width = crop.shape
    center = crop[height // 4 : 3 * height // 4, width // 4 : 3 * width // 4].astype(np.float32)
    fine, coarse = (
        sum(float(np.abs(rows[step:] - rows[:-step]).mean()) for rows in (center, center.T))
        for step in (1, _GRADIENT_STEP)
    )
    return fine / coarse if coarse else 0


def _measure_landmark_deviation(detection: Detection) -> float:
    """Return the mean distance from the mean landmarks, which grows with yaw and pitch."""
    landmarks = detection.transform.inverse.transform_points(detection.points)
    return float(np.abs(landmarks - load_detector().regressor.mean_landmarks).mean())

"""The decision between a match and "unknown", for every method.

A probe gets the name of the nearest subject if its distance is within the threshold. A method that
is fitted to few subjects cannot estimate its impostor distribution, so its distance is then fused
with the distance in the pretrained space.
"""

from typing import Literal, NamedTuple

import numpy as np

from eigenfaces.errors import OptionError

type Threshold = float | Literal["auto"] | None
"""A distance, ``"auto"`` for the calibrated threshold, or None for closed-set identification."""

# The fusion weight falls linearly from 1 to 0 between these numbers of subjects.
_FUSION_SUBJECT_COUNTS = 8, 36
# In thresholds. It keeps a poorly calibrated method from overruling the pretrained space.
_MAX_FUSED_DISTANCE = 2.5


def compute_fusion_weight(subject_count: int) -> float:
    return float(np.interp(subject_count, _FUSION_SUBJECT_COUNTS, [1, 0]))


def validate_threshold(threshold: object) -> None:
    is_distance = isinstance(threshold, int | float | np.floating) and 0 <= threshold < np.inf
    if not (is_distance or threshold is None or threshold == "auto"):
        raise OptionError(f"threshold must be a distance of 0 or more, got {threshold!r}")


class DecisionRule(NamedTuple):
    """A calibrated threshold, with optional score-level fusion.

    Attributes:
        threshold: The maximum distance of a match, in the method's units.
        fusion_weight: The weight of the pretrained space's distance, from 0 to 1.
        pretrained_threshold: The equivalent of ``threshold`` in the pretrained space.
    """

    threshold: float
    fusion_weight: float = 0.0
    pretrained_threshold: float = 1.0

    def resolve_threshold(self, threshold: Threshold) -> float | None:
        """Return the distance that a ``threshold`` argument stands for, or None for no limit."""
        validate_threshold(threshold)
        if threshold == "auto":
            return self.threshold
        return None if threshold is None else float(threshold)

    def fuse_distances(self, method_distance: float, pretrained_distance: float) -> float:
        """Return the weighted mean of both distances, in the method's units."""
        rescaled = pretrained_distance / self.pretrained_threshold * self.threshold
        clipped = min(method_distance, _MAX_FUSED_DISTANCE * self.threshold)
        return (1 - self.fusion_weight) * clipped + self.fusion_weight * rescaled


def is_match(distance: float, threshold: float | None) -> bool:
    return threshold is None or distance <= threshold

"""The recognition methods, each as a set of parameters of the one pipeline."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import FloatArray, IndexArray, RealArray, UInt8Array
from eigenfaces.features.gabor import extract_gabor_features, flip_gabor_features
from eigenfaces.subspace.discriminant import fit_fisher_directions, fit_within_class_whitening

DEFAULT_METHOD = "universal"
FALLBACK_METHOD = "robust"
"""It accepts any images and any number of labels, so it replaces a method that does not."""


def flatten_pixels(crops: UInt8Array) -> RealArray:
    return crops.reshape(len(crops), -1)


class FittedMethod(NamedTuple):
    """A method whose subspace is fitted to the user's faces.

    Attributes:
        extract_descriptors: Maps ``(n, h, w)`` crops to ``(n, d)`` descriptors.
        uses_cosine: Whether the distance is one minus the cosine, instead of Euclidean.
        flip_descriptors: Maps descriptors to those of the horizontally flipped crops, which then
            augment the training set.
        whitening_power: Coordinates are divided by this power of their variance. 0.5 whitens fully.
        fit_discriminant: Maps coordinates, subject ids and ``ridge`` to a supervised transform.
        uses_residual: Whether a probe's distance from the subspace may add to its distance.
        fold_rate_correction: The false positive rate of a fit to two thirds of the subjects,
            relative to that of the full fit. The former has fewer references, but also fewer
            dimensions, in which angles are smaller. It was measured on ORL and LFW.
    """

    extract_descriptors: Callable[[UInt8Array], RealArray]
    default_k: int
    uses_cosine: bool = False
    flip_descriptors: Callable[[RealArray], RealArray] | None = None
    whitening_power: float = 0.0
    fit_discriminant: Callable[[FloatArray, IndexArray, float], FloatArray] | None = None
    ridge: float = 0.0
    uses_residual: bool = False
    min_subject_count: int = 1
    fold_rate_correction: float = 2 / 3

    @property
    def uses_pixels(self) -> bool:
        return self.extract_descriptors is flatten_pixels

    def extract_training_descriptors(self, crops: UInt8Array) -> RealArray:
        """Return the descriptors of the crops, followed by the flipped ones if those are used."""
        descriptors = self.extract_descriptors(crops)
        if self.flip_descriptors is None:
            return descriptors
        return np.vstack([descriptors, self.flip_descriptors(descriptors)])


FITTED_METHODS = frozendict(
    robust=FittedMethod(
        extract_gabor_features,
        default_k=600,
        uses_cosine=True,
        flip_descriptors=flip_gabor_features,
        whitening_power=0.35,
        fit_discriminant=fit_within_class_whitening,
        ridge=0.5,
        uses_residual=True,
        fold_rate_correction=1.0,
    ),
    classic=FittedMethod(flatten_pixels, default_k=100),
    fisher=FittedMethod(
        flatten_pixels,
        default_k=200,
        uses_cosine=True,
        whitening_power=0.25,
        fit_discriminant=fit_fisher_directions,
        ridge=0.2,
        min_subject_count=2,
        fold_rate_correction=2.3,
    ),
)
METHOD_NAMES = (DEFAULT_METHOD, *FITTED_METHODS)

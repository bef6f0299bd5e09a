"""A fitted linear subspace: projection, reconstruction and distance from the subspace."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
lazy from numpy.typing import ArrayLike

from eigenfaces.arrays import FloatArray, RealArray, compute_squared_norms
from eigenfaces.errors import EigenfacesError

BLOCK_SIZE = 1 << 23
"""The number of values that are converted to floats at a time, so that pixels can stay uint8."""


class Projection(NamedTuple):
    """The ``(n, k)`` unwhitened coordinates of samples, and their squared distances to the mean."""

    coordinates: FloatArray
    squared_norms: FloatArray

    @property
    def squared_residuals(self) -> FloatArray:
        """Each sample's squared distance from the subspace. Rounding error counts as zero."""
        residuals: FloatArray = np.maximum(
            0.9998 * self.squared_norms - compute_squared_norms(self.coordinates), 0
        )
        return residuals

    def truncate_coordinates(self, k: int) -> Projection:
        """Return the projection onto the first ``k`` components."""
        return Projection(self.coordinates[:, :k], self.squared_norms)


@dataclass(frozen=True, eq=False)
class Subspace:
    """The mean and the principal components of ``n`` samples with ``d`` features.

    Attributes:
        mean: ``(d,)``.
        components: ``(k, d)``, orthonormal, in order of descending variance.
        variances: ``(k,)``, the variance along each component, with the divisor ``n - 1``.
        total_variance: The sum of the variances of all ``d`` features.
        scale: ``(d,)``, the standard deviation of each feature, if the data was standardized.
        whiten: Whether coordinates are scaled to unit variance.
    """

    mean: FloatArray
    components: FloatArray
    variances: FloatArray
    total_variance: float
    scale: FloatArray | None = None
    whiten: bool = False

    @property
    def k(self) -> int:
        return len(self.components)

    @property
    def variance_shares(self) -> FloatArray:
        """The explained variance ratio of each component, ``(k,)``."""
        return self.variances / (self.total_variance or 1.0)

    def leading(self, k: int) -> Self:
        """Return the subspace of the first ``k`` components, or of all if there are fewer."""
        return replace(self, components=self.components[:k], variances=self.variances[:k])

    def project(self, samples: ArrayLike) -> FloatArray:
        """Map samples ``(..., d)`` to coordinates ``(..., k)``."""
        coordinates = self.compute_projection(np.asarray(samples)).coordinates
        return coordinates / np.sqrt(self.variances) if self.whiten else coordinates

    def compute_projection(self, samples: RealArray) -> Projection:
        """Project samples ``(..., d)`` without whitening, in blocks of ``BLOCK_SIZE`` values."""
        if samples.ndim == 2 and samples.size > BLOCK_SIZE and len(samples) > 1:
            halves = map(self.compute_projection, np.array_split(samples, 2))
            return Projection(*map(np.concatenate, zip(*halves, strict=True)))
        centered = self.center_samples(samples)
        return Projection(centered @ self.components.T, compute_squared_norms(centered))

    def reconstruct(self, coordinates: ArrayLike) -> FloatArray:
        """Map coordinates ``(..., j)`` on the first ``j <= k`` components back to samples."""
        weights = np.asarray(coordinates)
        count = weights.shape[-1]
        if count > self.k:
            raise EigenfacesError(f"got {count} coordinates, but there are {self.k} components")
        if self.whiten:
            weights = weights * np.sqrt(self.variances[:count])
        offsets: FloatArray = weights @ self.components[:count]
        return self.mean + (offsets if self.scale is None else offsets * self.scale)

    def distance_from_space(self, samples: ArrayLike) -> FloatArray:
        """Return the norm of each sample's residual after projection."""
        centered = self.center_samples(np.asarray(samples))
        residuals = centered - centered @ self.components.T @ self.components
        return np.sqrt(compute_squared_norms(residuals))

    def log_likelihood(self, samples: ArrayLike) -> FloatArray:
        """Return the log density of each sample under probabilistic PCA (Tipping and Bishop, 1999).

        The discarded variance is distributed evenly over the directions outside the subspace. If
        none was discarded, machine epsilon keeps the density finite.
        """
        d = len(self.mean)
        variances = self.variances.astype(np.float64)
        mahalanobis = compute_squared_norms(replace(self, whiten=True).project(samples))
        energy: FloatArray = mahalanobis + np.log(variances).sum() + d * np.log(2 * np.pi)
        if self.k < d:
            epsilon = np.finfo(self.components.dtype).eps * (self.total_variance or 1.0)
            noise = max(self.total_variance - variances.sum(), epsilon) / (d - self.k)
            energy += self.distance_from_space(samples) ** 2 / noise + (d - self.k) * np.log(noise)
        if self.scale is not None:
            energy += 2 * np.log(self.scale).sum()
        return -energy / 2

    def center_samples(self, samples: RealArray) -> FloatArray:
        """Subtract the mean and, if the data was standardized, divide by ``scale``."""
        if samples.shape[-1:] != self.mean.shape:
            raise EigenfacesError(
                f"samples must have {len(self.mean)} features, got shape {samples.shape}"
            )
        return center_samples(samples, self.mean, self.scale)


def center_samples(samples: RealArray, mean: FloatArray, scale: FloatArray | None) -> FloatArray:
    # An explicit cast is faster than the implicit one in a mixed-type subtraction.
    centered: FloatArray = samples.astype(np.promote_types(samples.dtype, mean.dtype))
    centered -= mean
    if scale is not None:
        centered /= scale
    return centered

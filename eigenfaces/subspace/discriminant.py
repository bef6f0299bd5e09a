"""Supervised linear maps: within-class whitening and Fisher's linear discriminant."""

import numpy as np

from eigenfaces.arrays import FloatArray, IndexArray


def fit_within_class_whitening(
    samples: FloatArray, class_ids: IndexArray, ridge: float
) -> FloatArray:
    """Return the ``(k, k)`` map that whitens the within-class scatter of ``(n, k)`` samples.

    The scatter is regularized by ``ridge`` times its mean eigenvalue. The map is scaled so that a
    direction without within-class variance keeps its length.
    """
    deviations = samples - _compute_class_means(samples, class_ids)
    scatter = (deviations.T @ deviations).astype(np.float64)
    identity = np.eye(len(scatter))
    if scatter.trace() <= 1e-9 * np.vdot(samples, samples):  # Each class has one sample.
        return identity
    lower = np.linalg.cholesky(identity + scatter * len(scatter) / (ridge * scatter.trace()))
    return _invert_lower_triangular(lower).T


def fit_fisher_directions(samples: FloatArray, class_ids: IndexArray, ridge: float) -> FloatArray:
    """Regularized linear discriminant analysis of centered ``(n, k)`` samples.

    After within-class whitening, the most discriminant directions are the principal components of
    the class means (Belhumeur, Hespanha and Kriegman, 1997). The result has ``k`` rows, and at
    most one column fewer than there are classes.
    """
    whitening = fit_within_class_whitening(samples, class_ids, ridge)
    means = _compute_class_means(samples, class_ids) @ whitening
    directions = np.linalg.eigh(means.T @ means).eigenvectors[:, ::-1]
    projection: FloatArray = whitening @ directions[:, : len(np.unique(class_ids)) - 1]
    return projection


def _compute_class_means(samples: FloatArray, class_ids: IndexArray) -> FloatArray:
    """Return the mean of each sample's class, ``(n, k)``."""
    _, dense_ids, counts = np.unique(class_ids, return_inverse=True, return_counts=True)
    sums = np.add.reduceat(samples[np.argsort(dense_ids)], np.cumsum(counts) - counts)
    means: FloatArray = (sums / counts[:, None]).astype(samples.dtype)[dense_ids]
    return means


def _invert_lower_triangular(lower: FloatArray) -> FloatArray:
    """Invert by block recursion, which is several times faster than ``np.linalg.inv``."""
    if len(lower) <= 64:
        return np.linalg.inv(lower)
    half = len(lower) // 2
    top = _invert_lower_triangular(lower[:half, :half])
    bottom = _invert_lower_triangular(lower[half:, half:])
    corner = -bottom @ lower[half:, :half] @ top
    return np.block([[top, np.zeros(corner.T.shape)], [corner, bottom]])

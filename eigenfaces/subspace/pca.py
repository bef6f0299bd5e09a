"""Principal component analysis of any matrix."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from numbers import Integral
from typing import NamedTuple, Self

import numpy as np
lazy from numpy.typing import ArrayLike

from eigenfaces.arrays import (
    FloatArray,
    RealArray,
    compute_squared_norms,
    generate_batch_slices,
    normalize_vectors,
)
from eigenfaces.errors import EigenfacesError, OptionError
from eigenfaces.subspace.eigen import combine_rows, compute_leading_eigenpairs
from eigenfaces.subspace.projection import BLOCK_SIZE, Subspace, center_samples
from eigenfaces.subspace.rules import ComponentRule, count_components, validate_component_rule

# Forming AᵀA squares the condition number. Relative to the largest eigenvalue, a smaller one than
# the first bound is inaccurate in float32, and a smaller one than the second is zero in float64.
_FLOAT32_RESOLUTION = 2e-5
_FLOAT64_RESOLUTION = 1e-11


class Eigendecomposition(NamedTuple):
    """The scatter's leading eigenvalues, a function for its first k eigenvectors, and its trace."""

    eigenvalues: FloatArray
    compute_components: Callable[[int], FloatArray]
    trace: float


def fit_pca(
    matrix: ArrayLike, k: ComponentRule = "all", *, whiten: bool = False, standardize: bool = False
) -> Subspace:
    """Compute the mean and the principal components of the rows of an ``(n, d)`` matrix.

    Args:
        matrix: Real numbers. The result is float32 for 8-bit, 16-bit and float32 data, and
            float64 otherwise.
        k: The components to keep: a count, a fraction of the variance such as ``0.95``,
            ``"kaiser"`` for the eigenvalues above their mean over the ``d`` features, or ``"all"``.
        whiten: Scale the coordinates to unit variance.
        standardize: Scale each feature to unit variance before the decomposition.

    >>> space = fit_pca([[0.0, 0.0], [1.0, 1.0], [2.0, 2.0]], k=1)
    >>> space.components.round(3), space.variances.round(3)
    (array([[0.707, 0.707]]), array([2.]))
    """
    space = fit_pca_up_to_rank(matrix, k, standardize=standardize)
    if isinstance(k, Integral) and space.k < int(k):
        allowed = f"between 1 and {space.k}" if space.k else "'all', as all samples are equal"
        raise OptionError(f"k={k} exceeds the rank of the data: it must be {allowed}")
    return replace(space, whiten=whiten)


def solve_by_gram(a: CenteredMatrix, count: int) -> Eigendecomposition:
    """The AᵀA trick, for fewer samples than features (Turk and Pentland, 1991).

    The textbook keeps samples in the columns of A; here they are the rows. The covariance AᵀA is
    then d x d and huge, while the Gram matrix AAᵀ is only n x n. They share their non-zero
    eigenvalues, because AAᵀv = λv gives AᵀA(Aᵀv) = λ(Aᵀv). So each component is Aᵀv: a linear
    combination of the samples, weighted by an eigenvector of the small matrix.
    """
    values, vectors, trace = compute_leading_eigenpairs(a.iter_column_blocks(), a.n, count)

    def compute_components(k: int) -> FloatArray:
        weights = (vectors[:, :k] / np.sqrt(values[:k])).astype(vectors.dtype)  # |Aᵀv|² is λ.
        blocks = [combine_rows(weights, block) for block in a.iter_column_blocks()]
        return normalize_vectors(np.hstack(blocks))

    return Eigendecomposition(values, compute_components, trace)


def solve_by_covariance(a: CenteredMatrix, count: int) -> Eigendecomposition:
    """Decompose AᵀA directly, for more samples than features."""
    blocks = (rows.T for rows in a.iter_row_blocks())
    values, vectors, trace = compute_leading_eigenpairs(blocks, a.d, count)
    return Eigendecomposition(values, lambda k: vectors[:, :k].T, trace)


def fit_pca_up_to_rank(
    matrix: ArrayLike, k: ComponentRule, *, extra_count: int = 0, standardize: bool = False
) -> Subspace:
    """Fit the components that ``k`` selects plus ``extra_count``, limited to the data's rank."""
    validate_component_rule(k)
    data = np.asarray(matrix)
    a = CenteredMatrix.from_data(data, standardize)
    solve = solve_by_gram if a.n <= a.d else solve_by_covariance
    max_count = min(a.n - 1, a.d, int(k) + extra_count if isinstance(k, Integral) else a.d)
    precision = np.result_type(data.dtype, np.float32)

    # float32 is twice as fast, and its result is kept if it resolves every requested eigenvalue.
    # The squares of very small or very large values would underflow or overflow in it.
    fits_float32 = data.dtype.kind != "f" or standardize or 1e-9 < a.max_range < 1e9
    dtypes = ["float32", "float64"] if fits_float32 and precision == np.float32 else ["float64"]
    for dtype in dtypes:
        values, compute_components, trace = solve(replace(a, mean=a.mean.astype(dtype)), max_count)
        values = values[: count_components(k, values, trace, a.d) + extra_count]
        if np.all(values > _FLOAT32_RESOLUTION * values[:1]):
            break
    values = values[values > _FLOAT64_RESOLUTION * values[:1]]

    components = np.ascontiguousarray(compute_components(len(values)), precision)
    return Subspace(
        mean=a.mean.astype(precision),
        components=_normalize_signs(components),
        variances=(values / max(a.n - 1, 1)).astype(precision),
        total_variance=trace / max(a.n - 1, 1),
        scale=None if a.scale is None else a.scale.astype(precision),
    )


def _normalize_signs(components: FloatArray) -> FloatArray:
    """Make the largest entry of each component positive, in place. Near ties go to the first."""
    for component in components:
        magnitudes = np.abs(component)
        component *= np.sign(component[np.argmax(magnitudes > 0.999 * magnitudes.max())])
    return components


@dataclass(frozen=True)
class CenteredMatrix:
    """The centered ``(n, d)`` matrix A, computed in blocks so that ``data`` can stay uint8.

    Attributes:
        scale: The standard deviation of each feature, if the data is standardized.
        max_range: The largest peak-to-peak range of any feature.
    """

    data: RealArray
    mean: FloatArray
    scale: FloatArray | None
    n: int
    d: int
    max_range: float

    @classmethod
    def from_data(cls, data: RealArray, standardize: bool = False) -> Self:
        if data.ndim != 2 or not data.size or data.dtype.kind not in "buif":
            raise EigenfacesError(
                f"expected an (n, d) matrix of real numbers, got {data.dtype} of shape {data.shape}"
            )
        (n, d), max_range = data.shape, 1.0
        if data.dtype == np.uint8 and n < 1 << 24:  # Integer sums are exact and much faster.
            mean = data.sum(axis=0, dtype=np.uint32) / n
        else:
            minima, maxima = data.min(axis=0), data.max(axis=0)
            if not (np.isfinite(minima) & np.isfinite(maxima)).all():
                raise EigenfacesError("the matrix contains NaN or infinite values")
            max_range = float((maxima.astype(np.float64) - minima).max())
            # Rounding in the mean must not give a constant feature any variance.
            mean = np.where(minima == maxima, minima, data.mean(axis=0, dtype=np.float64))
        centered = cls(data, mean, None, n, d, max_range)
        if not standardize:
            return centered
        scatter = sum(compute_squared_norms(rows.T) for rows in centered.iter_row_blocks())
        std = np.sqrt(scatter / max(n - 1, 1))
        return replace(centered, scale=np.where(std > 0, std, 1.0))

    def iter_row_blocks(self) -> Iterator[FloatArray]:
        for rows in generate_batch_slices(self.n, BLOCK_SIZE // self.d):
            yield center_samples(self.data[rows], self.mean, self.scale)

    def iter_column_blocks(self) -> Iterator[FloatArray]:
        for columns in generate_batch_slices(self.d, BLOCK_SIZE // self.n):
            scale = None if self.scale is None else self.scale[columns]
            yield center_samples(self.data[:, columns], self.mean[columns], scale)

"""The leading eigenpairs of a symmetric matrix that is given as a sum of ``B @ B.T``."""

from collections.abc import Iterable

import numpy as np
lazy from scipy.linalg import eigh, get_blas_funcs
lazy from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

from eigenfaces.arrays import FloatArray

# Up to this order NumPy is faster overall: SciPy is slow to import, and its separate BLAS thread
# pool competes with NumPy's for longer than a small fit takes.
_MAX_NUMPY_ORDER = 1200


def compute_leading_eigenpairs(
    blocks: Iterable[FloatArray], order: int, count: int
) -> tuple[FloatArray, FloatArray, float]:
    """Decompose ``sum(block @ block.T)``, where each block has ``order`` rows.

    Returns the ``count`` largest eigenvalues in descending order, their eigenvectors as the
    columns of an ``(order, count)`` array, and the trace, which is the sum of all eigenvalues.
    """
    if order <= _MAX_NUMPY_ORDER:
        matrix = np.asarray(sum(block @ block.T for block in blocks))
        trace = float(matrix.trace(dtype=np.float64))
        values, vectors = np.linalg.eigh(matrix)
    else:
        matrix = _accumulate_upper_triangle(blocks)
        trace = float(matrix.trace(dtype=np.float64))
        is_partial = count <= order // 10 and trace > 0
        values, vectors = _run_lanczos(matrix, count, trace) if is_partial else _solve_dense(matrix)
    leading = np.argsort(-values, kind="stable")[:count]
    return values[leading].astype(np.float64), vectors[:, leading], trace


def combine_rows(weights: FloatArray, block: FloatArray) -> FloatArray:
    """Return ``weights.T @ block``, using the BLAS that decomposed a matrix of this order."""
    if len(block) <= _MAX_NUMPY_ORDER or not weights.size:
        combined: FloatArray = weights.T @ block
        return combined
    return np.asarray(get_blas_funcs("gemm", (block,))(1.0, block.T, weights).T)


def _accumulate_upper_triangle(blocks: Iterable[FloatArray]) -> FloatArray:
    """Sum the products in place, since a second matrix of this order may not fit in memory."""
    total: FloatArray = np.empty(0)
    for block in blocks:
        if not total.size:
            total = np.zeros((len(block), len(block)), block.dtype, order="F")
        # BLAS is column-major, so a row-major block is passed transposed instead of copied.
        row_major = block.flags.c_contiguous
        total = get_blas_funcs("syrk", (block,))(
            1.0, block.T if row_major else block, 1.0, total, trans=row_major, overwrite_c=True
        )
    return total


def _solve_dense(upper: FloatArray) -> tuple[FloatArray, FloatArray]:
    values, vectors = eigh(upper, lower=False, driver="evd", overwrite_a=True, check_finite=False)
    return values, vectors


def _run_lanczos(upper: FloatArray, count: int, trace: float) -> tuple[FloatArray, FloatArray]:
    """Iterate with ARPACK until the ``count`` leading eigenpairs converge to machine precision."""
    symv = get_blas_funcs("symv", (upper,))
    scale = len(upper) / trace  # ARPACK's tolerance becomes absolute for small eigenvalues.
    operator = LinearOperator(upper.shape, lambda x: symv(scale, upper, x), dtype=upper.dtype)
    start = np.random.default_rng(0).standard_normal(len(upper)).astype(upper.dtype)
    try:
        values, vectors = eigsh(operator, count, which="LA", v0=start, maxiter=50)
    except ArpackError:  # The iteration can fail to converge on a matrix of very low rank.
        return _solve_dense(upper)
    return values / scale, vectors

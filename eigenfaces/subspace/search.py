"""Exact nearest-neighbor search."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from numpy.typing import ArrayLike

from eigenfaces.arrays import (
    FloatArray,
    IndexArray,
    compute_squared_norms,
    generate_batch_slices,
    sample_evenly,
)
from eigenfaces.errors import EigenfacesError, OptionError
lazy from eigenfaces.subspace.sketch import SketchIndex, choose_prefix_length

_BLOCK_PAIR_COUNT = 1 << 21  # The scores of this many query-point pairs fit in the CPU cache.
_QUERY_BATCH_SIZE = 1024
_MAX_BRUTE_FORCE_SIZE = 200_000  # Up to this many differences, direct subtraction is fastest.
_MIN_SKETCHED_POINT_COUNT = 50_000
_ALWAYS_SCANNED_COUNT = 16_384  # Scanning these first points gives the initial search radius.


class _Neighbors(NamedTuple):
    """The nearest points so far. Both arrays have the shape ``(queries, top)``."""

    squared_distances: FloatArray
    indices: IndexArray


class Index:
    """An exact Euclidean nearest-neighbor index of ``(n, k)`` points, in O(nk) per query.

    Matrix products prune most points. The remaining distances are computed by subtraction, so
    rounding never changes the order and a point's distance to itself is zero. Ties go to the lower
    index.

    >>> Index([[0.0, 0.0], [3.0, 4.0]]).search([[3.0, 4.0]], top=2)
    (array([[0., 5.]]), array([[1, 0]]))
    """

    def __init__(self, points: ArrayLike) -> None:
        array = np.asarray(points)
        if array.ndim != 2 or not len(array):
            raise EigenfacesError(f"expected (n, k) points with n >= 1, got shape {array.shape}")
        dtype = np.result_type(array.dtype, np.float32)
        self.points: FloatArray = np.ascontiguousarray(array, dtype)
        self._squared_norms = compute_squared_norms(self.points)
        self._max_squared_norm = float(self._squared_norms.max())
        self._query_count = 0
        if not np.isfinite(self._max_squared_norm):
            raise EigenfacesError("points contains NaN or infinite values")

    def search(self, queries: ArrayLike, top: int = 1) -> tuple[FloatArray, IndexArray]:
        """Return the distances and the indices of the nearest points, both ``(queries, top)``."""
        n, k = self.points.shape
        probes = np.array(queries, self.points.dtype, ndmin=2, copy=None)
        if probes.shape[1:] != (k,) or not np.isfinite(probes).all():
            raise EigenfacesError(
                f"queries must be finite and of shape (m, {k}), got {probes.shape}"
            )
        if not 1 <= top <= n:
            raise OptionError(f"top must be between 1 and {n}, got {top}")

        if len(probes) * self.points.size <= _MAX_BRUTE_FORCE_SIZE:
            squared = compute_squared_norms(self.points - probes[:, None])
            indices = (
                squared.argmin(1)[:, None] if top == 1 else squared.argsort(kind="stable")[:, :top]
            )
            return np.sqrt(squared[np.arange(len(indices))[:, None], indices]), indices
        # Building the sketches costs as much as many scans, so the first few queries do without.
        self._query_count += len(probes)
        uses_sketches = (
            n >= _MIN_SKETCHED_POINT_COUNT and k >= 16 and top <= 100 and self._query_count > 8
        )
        sketches = self._sketches if uses_sketches else None
        squared = np.empty((len(probes), top), probes.dtype)
        indices = np.empty((len(probes), top), np.intp)
        batch_size = min(_QUERY_BATCH_SIZE, _BLOCK_PAIR_COUNT // top)
        for batch in generate_batch_slices(len(probes), batch_size):
            best = self._scan_points(probes[batch], top, _ALWAYS_SCANNED_COUNT if sketches else n)
            squared[batch], indices[batch] = (
                self._search_sketches(probes[batch], best, sketches) if sketches else best
            )
        return np.sqrt(squared), indices

    def _scan_points(self, queries: FloatArray, top: int, point_count: int) -> _Neighbors:
        """Search the first ``point_count`` points in blocks, by the score ``|p|² - 2 q·p``."""
        query_norms, scaled = compute_squared_norms(queries), -2 * queries
        tolerance = self._compute_tolerance(query_norms)
        block_size = max(min(_BLOCK_PAIR_COUNT // len(queries), _ALWAYS_SCANNED_COUNT), top)
        best = None
        for block in generate_batch_slices(point_count, block_size):
            points = self.points[block].T
            # GEMM repacks the points first, which costs more than two matrix-vector products.
            scores = scaled @ points if len(queries) > 2 else (scaled[:, None] @ points)[:, 0]
            scores += self._squared_norms[block]
            if best is not None:
                bound = best.squared_distances[:, -1] - query_norms + tolerance
            elif top == 1:
                bound = scores.min(axis=1) + 2 * tolerance
            else:
                bound = np.partition(scores, top - 1)[:, top - 1] + 2 * tolerance
            query_ids, offsets = np.divmod(
                np.flatnonzero(scores <= bound[:, None]), scores.shape[1]
            )
            best = self._merge_candidates(queries, query_ids, offsets + block.start, top, best)
        assert best is not None
        return best

    def _search_sketches(
        self, queries: FloatArray, best: _Neighbors, sketches: SketchIndex
    ) -> _Neighbors:
        """Update ``best`` with the sketched points, shrinking the search radii along the way."""
        tolerance = 2 * self._compute_tolerance(compute_squared_norms(queries))
        squared_radii = best.squared_distances[:, -1] + tolerance
        for query_ids, indices in sketches.iter_candidates(queries, squared_radii):
            best = self._merge_candidates(queries, query_ids, indices, best.indices.shape[1], best)
            squared_radii[:] = best.squared_distances[:, -1] + tolerance
        return best

    def _compute_tolerance(self, query_norms: FloatArray) -> FloatArray:
        """Bound the rounding error of a squared distance that comes from a matrix product."""
        epsilon = (self.points.shape[1] ** 0.5 + 4) * np.finfo(query_norms.dtype).eps
        tolerance: FloatArray = epsilon * (query_norms + self._max_squared_norm)
        return tolerance

    def _merge_candidates(
        self,
        queries: FloatArray,
        query_ids: IndexArray,
        indices: IndexArray,
        top: int,
        best: _Neighbors | None,
    ) -> _Neighbors:
        """Compute the exact distances of candidate pairs, and merge them into ``best``."""
        squared = np.empty(len(indices), queries.dtype)
        for batch in generate_batch_slices(len(indices), 1024):
            differences = self.points.take(indices[batch], axis=0)
            differences -= queries.take(query_ids[batch], axis=0)
            squared[batch] = compute_squared_norms(differences)
        if best is None:
            return _select_nearest(query_ids, squared, indices, np.arange(len(queries)), top)
        is_nearer = squared <= best.squared_distances[query_ids, -1]
        if is_nearer.any():
            updated = np.unique(query_ids[is_nearer])
            best.squared_distances[updated], best.indices[updated] = _select_nearest(
                np.concatenate([updated.repeat(top), query_ids[is_nearer]]),
                np.concatenate([best.squared_distances[updated].ravel(), squared[is_nearer]]),
                np.concatenate([best.indices[updated].ravel(), indices[is_nearer]]),
                updated,
                top,
            )
        return best

    @cached_property
    def _sketches(self) -> SketchIndex | None:
        n = len(self.points)
        sample_queries = self.points[sample_evenly(n - 2, 17)[:-1] + 1]
        squared_radii = self._scan_points(sample_queries, 8, n).squared_distances[:, -1]
        if not (prefix_length := choose_prefix_length(self.points, sample_queries, squared_radii)):
            return None
        return SketchIndex.from_points(
            self.points, self._squared_norms, _ALWAYS_SCANNED_COUNT, prefix_length
        )


def _select_nearest(
    query_ids: IndexArray,
    squared_distances: FloatArray,
    indices: IndexArray,
    selected_ids: IndexArray,
    top: int,
) -> _Neighbors:
    """Select, for each query in ``selected_ids``, its ``top`` nearest candidate pairs."""
    order = np.lexsort((indices, squared_distances, query_ids))
    selected = order[query_ids[order].searchsorted(selected_ids)[:, None] + np.arange(top)]
    return _Neighbors(squared_distances[selected], indices[selected])

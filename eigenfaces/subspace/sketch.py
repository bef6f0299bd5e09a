"""Lower bounds on Euclidean distances, which prune a nearest-neighbor search exactly.

The sketch of a point is a prefix of its coordinates, followed by the norm of the remaining ones.
The distance between two sketches never exceeds that between their points, and in principal
coordinates the bound is tight.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from eigenfaces.arrays import (
    FloatArray,
    IndexArray,
    compute_euclidean_distances,
    compute_squared_norms,
    generate_batch_slices,
    sample_evenly,
)

# One exact distance costs about as much as this many coordinates in a matrix product.
_EXACT_DISTANCE_COST = 20_000
_BLOCK_PAIR_COUNT = 1 << 21


class SketchIndex(NamedTuple):
    """Sketches sorted by their first coordinate, so that a query can skip entire blocks.

    Attributes:
        columns: ``(prefix_length + 3, n)``: each sketch, its squared norm and the constant 1.
        point_indices: The index of each column's point.
    """

    columns: FloatArray
    point_indices: IndexArray

    @classmethod
    def from_points(
        cls, points: FloatArray, squared_norms: FloatArray, start: int, prefix_length: int
    ) -> Self:
        """Sketch ``points[start:]``. ``squared_norms`` has an entry for each of ``points``."""
        indices = start + points[start:, 0].argsort()
        columns = np.ones((prefix_length + 3, len(indices)), points.dtype)
        for batch in generate_batch_slices(len(indices), 2048):
            columns[:-2, batch] = _sketch_points(points.take(indices[batch], 0), prefix_length).T
        columns[-2] = squared_norms[indices]
        return cls(columns, indices)

    def iter_candidates(
        self, queries: FloatArray, squared_radii: FloatArray
    ) -> Iterator[tuple[IndexArray, IndexArray]]:
        """Yield the query indices and point indices of the pairs that may lie within the radii.

        The caller may reduce ``squared_radii`` in place between iterations.
        """
        query_norms, point_count = compute_squared_norms(queries), len(self.point_indices)
        # Its product with a column is the squared distance of the sketches minus the radius².
        augmented = np.ones((len(queries), len(self.columns)), queries.dtype)
        augmented[:, :-2] = -2 * _sketch_points(queries, len(self.columns) - 3)
        block_size = min(_BLOCK_PAIR_COUNT // len(queries), point_count // 24)
        blocks = list(generate_batch_slices(point_count, block_size))
        # In random order, every query reaches a nearby block early, which shrinks its radius.
        for block_index in np.random.default_rng(0).permutation(len(blocks)):
            block = blocks[block_index]
            columns, indices = self.columns[:, block], self.point_indices[block]
            offsets = queries[:, 0] - queries[:, 0].clip(columns[0, 0], columns[0, -1])
            active = np.flatnonzero(offsets**2 <= squared_radii)
            augmented[:, -1] = query_norms - squared_radii
            rows, hits = np.divmod(np.flatnonzero(augmented[active] @ columns <= 0), len(indices))
            if len(hits):
                yield active[rows], indices[hits]


def choose_prefix_length(
    points: FloatArray, sample_queries: FloatArray, squared_radii: FloatArray
) -> int:
    """Return the prefix length with the lowest estimated cost, or 0 if a full scan is cheaper."""
    sample = points[sample_evenly(len(points), 8192)]

    def estimate_cost(length: int) -> float:
        bounds = compute_euclidean_distances(
            _sketch_points(sample_queries, length), _sketch_points(sample, length)
        )
        return length + _EXACT_DISTANCE_COST * float((bounds**2 <= squared_radii[:, None]).mean())

    k = points.shape[1]
    costs = {length: estimate_cost(length) for length in range(k // 8, 3 * k // 4, k // 16)}
    return min(costs, key=costs.__getitem__) if min(costs.values()) < 0.85 * k else 0


def _sketch_points(points: FloatArray, prefix_length: int) -> FloatArray:
    tail_norms = np.sqrt(compute_squared_norms(points[:, prefix_length:]))
    return np.column_stack([points[:, :prefix_length], tail_norms])

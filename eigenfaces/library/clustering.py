"""Agglomerative clustering of embeddings by subject, without a cluster count or an n x n matrix."""

import numpy as np

from eigenfaces.arrays import (
    BoolArray,
    FloatArray,
    IndexArray,
    generate_batch_slices,
    group_indices,
    normalize_vectors,
    sample_evenly,
)
from eigenfaces.recognizer.templates import NEAR_DUPLICATE_SIMILARITY
from eigenfaces.recognizer.thresholds import compute_single_image_threshold

UNCLUSTERED = -1

# A face's linkage threshold is interpolated from its similarity to its nearest neighbors, because
# images from one camera have higher similarities than news photos, for impostors too.
_NEIGHBOR_SIMILARITIES, _LINKAGE_THRESHOLDS = (0.45, 0.85), (0.112, 0.42)
_NEIGHBOR_COUNT = 3
# The tolerated number of false clusters, which is multiplied by a cluster's squared size, since
# small clusters form by chance far more often than large ones.
_FALSE_CLUSTER_RATE = 0.001
_MIN_MEMBER_RATIO = 0.47  # Of the median similarity of a cluster's faces to its other faces.
_BLOCK_PAIR_COUNT = 1 << 24


def cluster_embeddings(embeddings: FloatArray, image_ids: IndexArray) -> IndexArray:
    """Return each face's cluster id, numbered by descending size, or ``UNCLUSTERED``.

    Two faces with the same entry in ``image_ids`` are never in one cluster.
    """
    if len(embeddings) < 2:
        return np.full(len(embeddings), UNCLUSTERED)
    roots = _run_average_linkage(embeddings, _compute_linkage_thresholds(embeddings), image_ids)
    roots = np.where(_test_significance(embeddings, roots), roots, UNCLUSTERED)
    distinct_roots, sizes = np.unique(roots[roots >= 0], return_counts=True)
    distinct_roots, sizes = distinct_roots[sizes > 1], sizes[sizes > 1]
    id_by_root = np.full(len(embeddings) + 1, UNCLUSTERED)  # The last entry maps UNCLUSTERED.
    id_by_root[distinct_roots[np.argsort(-sizes, kind="stable")]] = np.arange(len(distinct_roots))
    cluster_ids: IndexArray = id_by_root[roots]
    return cluster_ids


def _compute_linkage_thresholds(embeddings: FloatArray) -> FloatArray:
    neighbor_similarities, count = [], min(_NEIGHBOR_COUNT, len(embeddings) - 1)
    for batch in generate_batch_slices(len(embeddings), _BLOCK_PAIR_COUNT // len(embeddings)):
        similarities = embeddings[batch] @ embeddings.T
        similarities[similarities >= NEAR_DUPLICATE_SIMILARITY] = 0
        neighbor_similarities.append(np.partition(similarities, -count)[:, -count:].mean(axis=1))
    values = np.concatenate(neighbor_similarities)
    return np.asarray(np.interp(values, _NEIGHBOR_SIMILARITIES, _LINKAGE_THRESHOLDS), np.float32)


def _run_average_linkage(
    embeddings: FloatArray, thresholds: FloatArray, image_ids: IndexArray
) -> IndexArray:
    """Merge clusters while their mean similarity exceeds their mean threshold.

    That mean similarity is the dot product of the clusters' means. Average linkage is reducible, so
    all reciprocal nearest neighbors can merge in one round (Murtagh, 1983). Returns the index of
    each face's root, which is one face of its cluster.
    """
    n = len(embeddings)
    means, half_thresholds, sizes = embeddings.copy(), thresholds / 2, np.ones(n, np.float32)
    roots, nearest = np.arange(n), np.full(n, -1)
    cannot_link: dict[int, IndexArray] = {
        int(index): indices
        for indices in group_indices(image_ids)
        if len(indices) > 1
        for index in indices
    }
    active = stale = np.arange(n)
    while len(stale):
        positions = np.full(n, -1)
        positions[active], active_means = np.arange(len(active)), means[active].T
        for batch in generate_batch_slices(len(stale), _BLOCK_PAIR_COUNT // len(active)):
            indices = stale[batch]
            margins = means[indices] @ active_means
            margins -= half_thresholds[active]
            for row, index in zip(margins, indices.tolist(), strict=True):
                excluded = positions[roots[cannot_link.get(index, [index])]]
                row[excluded[excluded >= 0]] = -np.inf
            best = margins.argmax(axis=1)
            can_merge = margins[np.arange(len(indices)), best] > half_thresholds[indices]
            nearest[indices] = np.where(can_merge, active[best], -1)
        active = active[nearest[active] >= 0]  # By reducibility, the others can never merge.
        targets = active[(nearest[nearest[active]] == active) & (active < nearest[active])]
        if not len(targets):  # Rounding has produced a cycle of tied nearest neighbors.
            targets = active[:1]
        sources = nearest[targets]
        weights = sizes[sources] / (sizes[targets] + sizes[sources])
        means[targets] += weights[:, None] * (means[sources] - means[targets])
        half_thresholds[targets] += weights * (half_thresholds[sources] - half_thresholds[targets])
        sizes[targets] += sizes[sources]
        new_roots = np.arange(n)
        new_roots[sources] = targets
        roots, active = new_roots[roots], np.setdiff1d(active, sources)
        for target, source in zip(targets.tolist(), sources.tolist(), strict=True):
            if target in cannot_link or source in cannot_link:
                cannot_link[target] = np.union1d(
                    cannot_link.get(target, [target]), cannot_link.pop(source, [source])
                )
        has_valid_neighbor = np.isin(nearest[active], np.setdiff1d(active, targets))
        stale = active[~has_valid_neighbor | np.isin(active, targets)]
    return roots


def _test_significance(embeddings: FloatArray, roots: IndexArray) -> BoolArray:
    """Return whether each face fits its cluster, and impostors are unlikely to form it."""
    clusters = [indices for indices in group_indices(roots) if len(indices)]
    means = np.array(
        [embeddings[clusters[i]].mean(axis=0) for i in sample_evenly(len(clusters), 500)]
    )
    between = np.median((means @ means.T)[np.triu_indices(len(means), 1)]) if len(means) > 3 else 0
    comparison_count = len(embeddings) * min(len(clusters), 200) / 2
    is_significant = np.zeros(len(embeddings), bool)
    for indices in (indices for indices in clusters if len(indices) > 1):
        members = embeddings[indices]
        rate = _FALSE_CLUSTER_RATE * len(indices) ** 2 / comparison_count
        threshold = compute_single_image_threshold(rate, max(float(between), 0), np.inf)
        similarities = np.vecdot(members, normalize_vectors(members.sum(axis=0) - members))
        median = np.median(similarities)
        is_significant[indices] = (median > threshold) & (similarities > _MIN_MEMBER_RATIO * median)
    return is_significant

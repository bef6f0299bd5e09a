import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from eigenfaces import EigenfacesError, Index


def assert_equals_brute_force(index, queries, top):
    distances, indices = index.search(queries, top)
    for query, found, found_distances in zip(queries, indices, distances, strict=True):
        squared = np.vecdot(index.points - query, index.points - query)
        assert_array_equal(found, squared.argsort(kind="stable")[:top])
        assert_allclose(found_distances, np.sqrt(squared[found]), rtol=1e-6)


@given(st.integers(1, 3000), st.integers(1, 40), st.integers(1, 30), st.sampled_from([0, 1000]))
def test_search_equals_brute_force(n, k, count, offset):
    random = np.random.default_rng([n, k])
    points, queries = (random.normal(offset, size=(m, k)).astype("f4") for m in (n, count))
    assert_equals_brute_force(Index(points), queries, min(n, 1 + n % 7))


@pytest.mark.parametrize("decay", [0, 1, 2])
def test_a_large_search_is_exact_with_or_without_sketches(decay):
    random = np.random.default_rng(0)
    points = (random.normal(size=(70_040, 48)) * np.arange(1.0, 49) ** -decay).astype("f4")
    points[[30_000, 60_000, 69_000]] = points[5] = points[-1]
    index = Index(points[:70_000])
    for queries in (points[-1:], points[-40:], points[-1:]):
        assert_equals_brute_force(index, queries, 5)
    assert (index._sketches is None) == (decay == 0)


def test_a_point_is_at_distance_zero_from_itself():
    points = np.random.default_rng(0).normal(3000, 900, (900, 100)).astype("f4")
    distances, indices = Index(points).search(points)
    assert not distances.any()
    assert_array_equal(indices[:, 0], np.arange(900))


@pytest.mark.parametrize(("queries", "top"), [([[1, 2, 3]], 1), ([[np.nan, 0]], 1), ([[0, 0]], 3)])
def test_bad_queries_are_refused(queries, top):
    with pytest.raises(EigenfacesError, match="must be"):
        Index(np.eye(2)).search(queries, top)

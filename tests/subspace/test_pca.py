import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

import eigenfaces as ef
from eigenfaces.subspace.pca import CenteredMatrix, solve_by_covariance, solve_by_gram


@st.composite
def generate_matrices(draw):
    n, d = draw(st.integers(3, 25)), draw(st.integers(2, 25))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    return random.normal(size=(n, d)) * random.uniform(0.2, 5, d) + draw(st.integers(-500, 500))


def solve_by_svd(matrix):
    _, singular, components = np.linalg.svd(matrix - matrix.mean(axis=0), full_matrices=False)
    return singular**2 / (len(matrix) - 1), components


@given(generate_matrices(), st.sampled_from([np.float32, np.float64]))
def test_components_are_orthonormal(matrix, dtype):
    space = ef.fit_pca(matrix.astype(dtype))
    assert_allclose(space.components @ space.components.T, np.eye(space.k), atol=2e-3)


@given(generate_matrices())
def test_variance_of_a_coordinate_is_its_eigenvalue(matrix):
    space = ef.fit_pca(matrix)
    assert_allclose(space.project(matrix).var(axis=0, ddof=1), space.variances, rtol=1e-6)
    assert_allclose(space.variances, solve_by_svd(matrix)[0][: space.k], rtol=1e-6)


@given(generate_matrices())
def test_error_falls_with_k_and_equals_the_discarded_variance(matrix):
    space = ef.fit_pca(matrix)
    coordinates = space.project(matrix)
    reconstructions = [space.reconstruct(coordinates[:, :k]) for k in range(space.k + 1)]
    errors = [
        ((matrix - reconstruction) ** 2).sum() / (len(matrix) - 1)
        for reconstruction in reconstructions
    ]
    assert (np.diff(errors) < 0).all()
    assert_allclose(errors, [space.variances[k:].sum() for k in range(space.k + 1)], atol=1e-6)
    assert_allclose(
        space.leading(1).distance_from_space(matrix),
        np.linalg.norm(matrix - reconstructions[1], axis=1),
    )


@given(generate_matrices())
def test_gram_and_covariance_solvers_agree(matrix):
    a, k = CenteredMatrix.from_data(matrix), min(len(matrix) - 1, matrix.shape[1])
    (values, gram, _), (covariance_values, covariance, _) = (
        solve_by_gram(a, k),
        solve_by_covariance(a, k),
    )
    assert_allclose(values, covariance_values, rtol=1e-6, atol=1e-9)
    assert_allclose(np.abs(np.vecdot(gram(k), covariance(k))), 1, atol=1e-5)


@given(generate_matrices())
def test_signs_do_not_depend_on_the_order_of_samples(matrix):
    assert_allclose(
        ef.fit_pca(matrix, 1).components, ef.fit_pca(matrix[::-1], 1).components, atol=1e-6
    )


@given(generate_matrices())
def test_whitening_and_standardising_are_undone_by_reconstruct(matrix):
    space = ef.fit_pca(matrix, whiten=True, standardize=True)
    assert space.total_variance == pytest.approx(matrix.shape[1])
    assert_allclose(space.project(matrix).var(axis=0, ddof=1), 1, rtol=1e-5)
    assert_allclose(space.reconstruct(space.project(matrix)), matrix, atol=1e-5)


@pytest.mark.parametrize("shape", [(1300, 1500), (1500, 1300)])
@pytest.mark.parametrize("k", [30, 400])
def test_large_solvers_are_exact(shape, k):
    random = np.random.default_rng(0)
    matrix = (random.normal(size=shape) * np.arange(1, shape[1] + 1) ** -0.5).astype(np.float32)
    variances, components = solve_by_svd(matrix.astype(np.float64))
    space = ef.fit_pca(matrix, k)
    assert_allclose(space.variances, variances[:k], rtol=1e-4)
    assert_allclose(np.abs(np.vecdot(space.components[:30], components[:30])), 1, atol=1e-4)


@pytest.mark.parametrize("copy_count", [3, 300])
def test_duplicates_add_no_components(copy_count):
    rows = np.random.default_rng(0).integers(0, 256, (5, 1600), np.uint8)
    assert ef.fit_pca(rows.repeat(copy_count, axis=0)).k == 4
    with pytest.raises(ef.EigenfacesError, match="between 1 and 4"):
        ef.fit_pca(rows.repeat(copy_count, axis=0), 9)


@pytest.mark.parametrize("matrix", [np.full((7, 3), 0.1), np.full((3, 7), 9, np.uint8), [[1, 2]]])
@pytest.mark.parametrize("k", ["all", "kaiser", 0.9])
def test_constant_data_has_only_a_mean(matrix, k):
    space = ef.fit_pca(matrix, k, standardize=True, whiten=True)
    assert space.k == 0
    assert_allclose(space.reconstruct(space.project(matrix)), matrix)


def test_low_variance_components_of_float32_data_are_accurate():
    matrix = (np.random.default_rng(0).normal(size=(50, 4)) * [1, 1e-1, 1e-3, 1e-4]).astype("f4")
    assert_allclose(ef.fit_pca(matrix).variances, solve_by_svd(matrix.astype("f8"))[0], rtol=1e-4)


def test_rules_for_k():
    axes = np.diag(np.sqrt([50.0, 30, 15, 4, 1]))
    matrix = np.vstack([axes, -axes])
    assert [ef.fit_pca(matrix, k).k for k in (0.4, 0.79, 0.96, "kaiser", "all", 4)] == [
        1,
        2,
        4,
        2,
        5,
        4,
    ]


@pytest.mark.parametrize("k", [0, -1, 1.0, 2.5, "most", True, None])
def test_invalid_k_is_refused(k):
    with pytest.raises(ef.EigenfacesError, match="k must be"):
        ef.fit_pca(np.eye(4), k)


@pytest.mark.parametrize("matrix", [[1, 2], [[np.nan, 1], [0, 1]], np.empty((0, 3)), [["a"]]])
def test_invalid_matrix_is_refused(matrix):
    with pytest.raises(ef.EigenfacesError, match="matrix"):
        ef.fit_pca(matrix)


@pytest.mark.parametrize(("k", "standardize"), [(5, False), (5, True), (4, False)])
def test_log_likelihood_is_that_of_the_gaussian(k, standardize):
    random = np.random.default_rng(0)
    matrix = random.normal(size=(60, 5)) @ random.normal(size=(5, 5))
    expected = multivariate_normal(matrix.mean(axis=0), np.cov(matrix.T)).logpdf(matrix)
    assert_allclose(ef.fit_pca(matrix, k, standardize=standardize).log_likelihood(matrix), expected)


def test_orl_agrees_with_a_float64_svd_and_is_reconstructed_exactly(data_directory):
    matrix = ef.load_faces(data_directory / "orl").matrix
    variances, components = solve_by_svd(matrix.astype(np.float64))
    space = ef.fit_pca(matrix)
    assert_allclose(space.variances, variances[:399], rtol=1e-3)
    assert_allclose(np.abs(np.vecdot(space.components[:100], components[:100])), 1, atol=1e-4)
    assert np.abs(space.reconstruct(space.project(matrix)) - matrix).max() < 0.5


@pytest.mark.parametrize("scale", [1e-25, 1e-7, 1e7, 1e17])
@pytest.mark.parametrize("shape", [(1250, 1300), (30, 50)])
def test_components_are_invariant_to_the_scale_of_the_data(scale, shape):
    matrix = np.random.default_rng(0).standard_normal(shape, np.float32)
    unscaled, scaled = ef.fit_pca(matrix, 5), ef.fit_pca(matrix * np.float32(scale), 5)
    np.testing.assert_allclose(scaled.components, unscaled.components, atol=2e-3)
    assert scaled.total_variance / scale**2 == pytest.approx(unscaled.total_variance, rel=1e-4)
    if scale > 1e-19:  # Smaller variances are beyond float32.
        np.testing.assert_allclose(scaled.variances / scale**2, unscaled.variances, rtol=1e-4)

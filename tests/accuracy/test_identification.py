"""The published protocols, on real faces. Each minimum is just below its measured value."""

from functools import cache

import pytest

import eigenfaces as ef
from scripts.benchmarks import protocols
from scripts.benchmarks.protocols import (
    get_standard_protocol,
    measure_mean_rates,
    sample_small_protocols,
)
from tests.helpers import FITTED_METHODS, METHODS, generate_non_faces

pytestmark = pytest.mark.usefixtures("data_directory")


@cache
def load_training_faces(name):
    return get_standard_protocol(name).load_training_faces()


@pytest.mark.parametrize(
    ("name", "k", "drop", "expected_count"),
    [
        ("ORL-5", 40, 0, 177),
        ("ORL-5", 100, 0, 175),
        ("ORL-5", 40, 3, 165),
        ("YaleB-light", 100, 0, 641),
        ("YaleB-light", 100, 3, 1020),
    ],
)
def test_classic_reproduces_textbook_counts(name, k, drop, expected_count):
    assert (
        get_standard_protocol(name).count_correct(
            ef.train(load_training_faces(name), method="classic", k=k, drop=drop)
        )
        == expected_count
    )


@pytest.mark.parametrize(
    ("name", "min_accuracies"),
    [
        ("ORL-5", {"universal": 99, "robust": 99.5, "fisher": 94}),
        ("ORL-1", {"universal": 97.5, "robust": 87.5, "fisher": 74.4}),
        ("YaleB-light", {"universal": 98, "robust": 97.9, "fisher": 56.7}),
        ("Yale-3", {"universal": 99, "robust": 98, "fisher": 79.5}),
        ("LFW-62", {"universal": 99, "robust": 90, "fisher": 75}),
    ],
)
def test_rank_one_accuracy(name, min_accuracies):
    protocol = get_standard_protocol(name)
    for method, min_accuracy in min_accuracies.items():
        assert (
            100
            * protocol.count_correct(ef.train(load_training_faces(name), method=method))
            / len(protocol.test)
            >= min_accuracy
        )


@pytest.mark.parametrize(
    ("build_protocols", "min_tpir", "max_fpir"),
    [
        (lambda: sample_small_protocols("LFW", 5, 5), 90, 1.5),
        (lambda: sample_small_protocols("LFW", 3, 1), 50, 1.5),
        (lambda: sample_small_protocols("Caltech", 3, 5), 96, 1.5),
        (lambda: sample_small_protocols("Caltech", 3, 1), 93, 2),
        (lambda: sample_small_protocols("ORL", 3, 5, 40), 96, 1.5),
        (protocols.build_orl_open, 95, 2),
        (lambda: protocols.sample_demographic_protocols("women"), 80, 4),
        (lambda: protocols.sample_demographic_protocols("east-asian"), 80, 4),
    ],
    ids=[
        "LFW 5x5",
        "LFW 3x1",
        "Caltech 3x5",
        "Caltech 3x1",
        "ORL 3x5",
        "ORL-open",
        "women",
        "East Asian",
    ],
)
def test_open_set_rates(build_protocols, min_tpir, max_fpir):
    tpir, fpir = measure_mean_rates(build_protocols())
    assert 100 * tpir >= min_tpir
    assert 100 * fpir <= max_fpir


def test_open_set_rates_with_62_subjects():
    model = ef.train(load_training_faces("LFW-62"))
    tpir, fpir = get_standard_protocol("LFW-62").measure_open_set_rates(model)
    assert tpir >= 0.86
    assert fpir <= 0.015


def test_impostors_from_the_camera_of_an_enrolled_subject_are_rejected():
    tpir, fpir = protocols.measure_cross_camera_rates()
    assert tpir >= 0.95
    assert fpir <= 0.02


@pytest.mark.parametrize("method", FITTED_METHODS)
def test_fitted_methods_reject_impostors_with_three_subjects(method):
    tpir, fpir = measure_mean_rates(sample_small_protocols("ORL", 3, 5, 10), method=method)
    assert tpir >= 0.93
    assert fpir <= 0.02


def test_lfw_verification_equal_error_rate(data_directory, tmp_path):
    scores = ef.evaluate_pairs(
        data_directory / "lfw62", protocols.write_lfw_pairs(tmp_path / "pairs.csv")
    )
    assert scores.equal_error <= 0.07
    assert not scores.pretraining_subjects


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["ORL-5", "YaleB-light", "Yale-3"])
def test_non_faces_are_rejected(name, method):
    model = ef.train(load_training_faces(name), method=method)
    assert not any(
        result.name for result in model.identify_many(generate_non_faces(model.faces.size))
    )

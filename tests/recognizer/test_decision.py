"""Properties of the match-or-unknown decision that hold for every method."""

import re

import numpy as np
import pytest

import eigenfaces as ef
from tests.helpers import (
    METHODS,
    encode_image,
    get_names,
)

for_each_method = pytest.mark.parametrize("method", METHODS)


@pytest.fixture(scope="module")
def orl(data_directory):
    return ef.load_faces(data_directory / "orl", labels="folder").with_embeddings()


def select_orl_faces(orl, subjects, image_indices=range(5)):
    return orl[[10 * subject + index for subject in subjects for index in image_indices]]


def measure_correct_acceptance_rate(model, faces):
    """The denominator is the probes that are correct at rank 1: a threshold affects no others."""
    results = zip(model.identify_faces(faces.to_probes()), faces.labels, strict=True)
    return np.mean(
        [result.name == name for result, name in results if result.candidates[0].name == name]
    )


def measure_acceptance_rate(model, faces, **options):
    return np.mean(
        [result.name is not None for result in model.identify_faces(faces.to_probes(), **options)]
    )


@for_each_method
def test_acceptance_rate_has_no_discontinuity_as_subjects_are_added(orl, method):
    subject_counts, probe_faces = (
        [*range(7, 38, 2), 40],
        select_orl_faces(orl, range(40), range(5, 10)),
    )
    is_correct = [
        np.array(
            get_names(
                ef.train(select_orl_faces(orl, range(count)), method=method).identify_faces(
                    probe_faces.to_probes()
                )
            )
        )
        == probe_faces.labels
        for count in subject_counts
    ]
    # Each step is measured on the subjects that both models have enrolled.
    losses = [
        before[: 5 * count].mean() - after[: 5 * count].mean()
        for count, before, after in zip(subject_counts, is_correct, is_correct[1:], strict=False)
    ]
    assert max(losses) <= 0.1
    assert is_correct[0][:35].mean() >= 0.85


def add_jpeg_copies(faces):
    return faces + ef.FaceSet(
        [encode_image(image, "JPEG", quality=90) for image in faces.images], faces.labels
    )


def add_shifted_copies(faces):
    shifted = [
        np.roll(faces.images[0], (dx, dy), (0, 1)) for dx in range(-2, 2) for dy in range(-2, 3)
    ]
    return faces + ef.FaceSet(shifted, [faces.labels[0]] * len(shifted))


@for_each_method
@pytest.mark.parametrize("subject_count", [10, 36])
@pytest.mark.parametrize("noise_kind", ["copies", "burst", "mislabeled", "alias"])
def test_label_noise_does_not_degrade_the_threshold_for_other_subjects(
    orl, method, subject_count, noise_kind
):
    clean = select_orl_faces(orl, range(subject_count))
    noisy = {
        "copies": lambda: add_jpeg_copies(clean),
        "burst": lambda: add_shifted_copies(clean),
        "mislabeled": lambda: (
            clean + select_orl_faces(orl, [0, 1, 2], [9]).with_labels(["s2", "s3", "s1"])
        ),
        "alias": lambda: (
            clean + select_orl_faces(orl, [0], range(5, 10)).with_labels(["alias"] * 5)
        ),
    }[noise_kind]()
    before, after = (ef.train(faces, method=method) for faces in (clean, noisy))
    probe_faces = select_orl_faces(orl, range(3, subject_count), range(5, 10))
    assert (
        measure_correct_acceptance_rate(after, probe_faces)
        >= measure_correct_acceptance_rate(before, probe_faces) - 0.1
    )
    impostors = select_orl_faces(orl, range(36, 40), range(10))
    assert (
        measure_acceptance_rate(after, impostors)
        <= measure_acceptance_rate(before, impostors) + 0.05
    )


@for_each_method
@pytest.mark.parametrize("subject_count", [2, 20, 37])
def test_printed_threshold_reproduces_every_decision(orl, method, subject_count, run_cli, tmp_path):
    (model := ef.train(select_orl_faces(orl, range(subject_count)), method=method)).save(
        tmp_path / "m"
    )
    printed = float(re.search(r"threshold +([\d.]+)", run_cli("info", tmp_path / "m").stdout)[1])
    probe_faces = select_orl_faces(orl, range(40), range(5, 10)).to_probes()
    results = model.identify_faces(probe_faces)
    assert model.identify_faces(probe_faces, threshold=printed) == results
    assert [result.name is not None for result in results] == [
        result.distance <= printed for result in results
    ]
    match_count = sum(result.name is not None for result in results)
    relaxed_match_count = sum(
        result.name is not None
        for result in model.identify_faces(probe_faces, threshold=1.02 * printed)
    )
    assert 0 < match_count <= relaxed_match_count <= match_count + 10


def test_distance_explains_the_decision_of_a_two_subject_fisher_model(orl):
    model = ef.train(select_orl_faces(orl, range(2)), method="fisher")
    results = model.identify_faces(select_orl_faces(orl, range(2, 40), [0]).to_probes())
    assert min(result.distance for result in results) > model.threshold > 0.1


@for_each_method
def test_measured_fpir_follows_false_accept(orl, method):
    """ORL's 40 subjects give only an upper bound for a target of 0.001."""
    fpirs_by_target = {target: [] for target in (0.001, 0.01, 0.05)}
    for impostors in np.random.default_rng(0).permutation(40).reshape(10, 4):
        references = select_orl_faces(orl, np.setdiff1d(range(40), impostors))
        for target, fpirs in fpirs_by_target.items():
            model = ef.train(references, method=method, false_accept=target)
            fpirs.append(
                measure_acceptance_rate(model, select_orl_faces(orl, impostors, range(10)))
            )
    fpirs = {target: np.mean(fpirs) for target, fpirs in fpirs_by_target.items()}
    assert fpirs[0.001] <= 0.0025  # One image of the 400.
    assert fpirs[0.001] <= fpirs[0.01] <= 0.02
    assert 0.025 <= fpirs[0.05] <= 0.1


def test_explicit_and_calibrated_thresholds(model, references, impostors):
    impostor = impostors.images[0]
    result = model.identify(impostor)
    assert (result.status, result.name) == ("unknown", None)
    assert model.identify(impostor, threshold=None).name == result.candidates[0].name
    assert model.identify(impostor, threshold=result.distance).status == "match"
    assert model.identify(impostor, threshold=0.999 * result.distance).status == "unknown"
    thresholds = [ef.train(model, false_accept=rate).threshold for rate in (1e-4, 0.01, 0.2, 0.6)]
    assert (np.diff(thresholds) > 0).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("k", [1, 3])
def test_small_k_keeps_both_error_rates_low(model, probes, impostors, method, k):
    small_model = ef.train(model, method=method, k=k)
    nearest = np.array(get_names(small_model.identify_many(probes.images, threshold=None)))
    is_correct = nearest == probes.labels
    assert (
        np.array(get_names(small_model.identify_many(probes.images)))[is_correct]
        .tolist()
        .count(None)
        <= 1
        < is_correct.sum()
    )
    assert (
        sum(name is not None for name in get_names(small_model.identify_many(impostors.images)))
        <= 2
    )

import numpy as np
import pytest

import eigenfaces as ef
from tests.helpers import METHODS, generate_non_faces


@pytest.mark.parametrize("options", [{}, {"drop": 3}, {"whiten": True}, {"standardize": True}])
def test_classic_distances_equal_the_textbook_formula(references, probes, options):
    train, test = references.matrix.astype(float), probes.matrix.astype(float)
    mean, scale = train.mean(axis=0), train.std(axis=0, ddof=1) if "standardize" in options else 1
    _, singular, components = np.linalg.svd((train - mean) / scale, full_matrices=False)
    retained = slice(options.get("drop", 0), options.get("drop", 0) + 12)
    basis = components[retained].T / (
        singular[retained] / np.sqrt(59) if "whiten" in options else 1
    )
    expected = np.linalg.norm((test[:, None] - train) / scale @ basis, axis=2)

    results = ef.train(references, method="classic", k=12, **options).identify_many(
        probes.images, threshold=None
    )
    assert [result.candidates[0].row for result in results] == expected.argmin(axis=1).tolist()
    assert [result.distance for result in results] == pytest.approx(expected.min(axis=1), rel=1e-3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("k", [None, 20, 0.9, "kaiser", "all"])
def test_training_face_matches_itself(model, references, method, k):
    result = ef.train(model, method=method, k=k, drop=2).identify(references.images[13])
    assert (result.name, result.candidates[0].image) == (
        references.labels[13],
        references.paths[13],
    )
    assert result.distance < 1e-3 * result.threshold


def test_candidates_are_distinct_subjects_in_ascending_distance(model, probes):
    for result, probe in zip(
        model.identify_many(probes.images, top=99), probes.images, strict=True
    ):
        distances = [candidate.distance for candidate in result.candidates]
        assert len({candidate.name for candidate in result.candidates}) == len(distances) == 10
        assert distances == sorted(distances)
        assert [
            candidate.distance for candidate in model.identify(probe, top=3).candidates
        ] == pytest.approx(distances[:3], abs=1e-5)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("subject_count", "image_count"), [(1, 1), (1, 6), (2, 1), (3, 6), (5, 1), (5, 6), (10, 1)]
)
def test_minimal_models_match_their_faces_and_reject_non_faces(
    references, method, subject_count, image_count
):
    faces = references[
        [6 * subject + index for subject in range(subject_count) for index in range(image_count)]
    ]
    if method == "fisher" and subject_count == 1:
        with pytest.raises(ef.EigenfacesError, match="two people or more"):
            ef.train(faces, method=method)
        return
    model = ef.train(faces, method=method)
    assert [result.name for result in model.identify_many(faces.images)] == list(faces.labels)
    assert not any(result.name for result in model.identify_many(generate_non_faces(faces.size)))


@pytest.mark.parametrize("method", [*METHODS, None])
def test_verify_separates_genuine_and_impostor_pairs(method, references, probes, impostors):
    model = ef.train(references, method=method) if method else ef
    assert model.verify(probes.images[0], probes.images[1])
    assert not model.verify(probes.images[0], probes.images[2])
    assert model.verify(impostors.images[0], impostors.images[4])
    assert not model.verify(impostors.images[0], impostors.images[8])
    with pytest.raises(ef.EigenfacesError, match="no face"):
        model.verify(*generate_non_faces(probes.size)[:2])


@pytest.mark.parametrize("options", [{"k": 40}, {"k": 0.5}, {"drop": 3}, {"whiten": True}])
def test_options_change_the_universal_ranking_but_not_the_decision(
    model, references, probes, options
):
    changed, default = (
        each_model.identify(probes.images[0])
        for each_model in (ef.train(references, **options), model)
    )
    assert changed.candidates[0].distance != pytest.approx(default.candidates[0].distance, rel=0.01)
    assert (changed.name, changed.distance) == (
        default.name,
        pytest.approx(default.distance, abs=1e-5),
    )

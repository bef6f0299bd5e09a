import numpy as np
import pytest
from sklearn.datasets import load_digits

import eigenfaces as ef
from eigenfaces.trainer import subspaces
from tests.helpers import FITTED_METHODS, compose_photo, get_names


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "classic", "k": 60}, "between 1 and 59"),
        ({"method": "classic", "k": 58, "drop": 3}, "between 1 and 56"),
        ({"method": "classic", "drop": 59}, "nothing to match on"),
        ({"method": "deep"}, "universal, robust, classic, fisher"),
        ({"k": 601}, "between 1 and 600"),
        ({"drop": -1}, "0 or more"),
        ({"false_accept": 5}, "below 1"),
    ],
)
def test_invalid_option_error_states_the_range(references, options, message):
    with pytest.raises(ef.EigenfacesError, match=message):
        ef.train(references, **options)


@pytest.mark.parametrize("method", FITTED_METHODS)
@pytest.mark.parametrize("sample_size", [48, 88])
def test_faces_beyond_the_fitting_sample_are_enrolled(monkeypatch, method, sample_size):
    monkeypatch.setattr(subspaces, "MAX_SAMPLE_SIZE", sample_size)
    population = ef.synthetic_faces(people=26, photos=5)
    faces = population[:110]
    model = ef.train(faces, method=method)
    assert [result.name for result in model.identify_many(faces.images, threshold=None)] == list(
        faces.labels
    )
    assert [result.name for result in model.identify_many(faces.images)] == list(faces.labels)
    impostor_distances = [
        result.distance for result in model.identify_many(population.images[110:])
    ]
    assert np.median(impostor_distances) > model.threshold


def test_non_face_images_fall_back_to_robust(face_directory):
    digits = load_digits()
    model = ef.train(ef.FaceSet(digits.images[:300] / 16, digits.target[:300]))
    assert model.options.method == "robust"
    results = model.identify_many(digits.images[300:400] / 16, threshold=None)
    assert np.mean(np.array(get_names(results), int) == digits.target[300:400]) > 0.85
    assert ef.train(ef.load_faces(face_directory, detect="never")).options.method == "robust"


def test_background_of_full_frames_is_not_learned(references, probes):
    frames = [compose_photo(face, size=(640, 480)) for face in references.images[:18]]
    model = ef.train(ef.FaceSet(frames, references.labels[:18]))
    moved = [
        np.roll(compose_photo(face, size=(640, 480)), 100, axis=1) for face in probes.images[:8]
    ]
    assert get_names(model.identify_many(moved)) == [*probes.labels[:6], None, None]


@pytest.mark.parametrize("photo_count", [2, 15])
def test_crops_and_photos_mix_in_one_model(references, probes, photo_count):
    photos = [
        compose_photo(face, size=(900, 300), heights=[150])
        for face in references.images[:photo_count]
    ]
    model = ef.train(
        ef.FaceSet(
            [*(np.roll(photo, 300, 1) for photo in photos), *references.images[photo_count:18]],
            references.labels[:18],
        )
    )
    probe_images = [*probes.images[:6], *(compose_photo(face) for face in probes.images[:6])]
    assert len(model.faces) == 18
    assert get_names(model.identify_many(probe_images)) == 2 * list(probes.labels[:6])


@pytest.mark.parametrize("fixture_name", ["model", "photo_model"])
def test_retraining_at_a_small_size_keeps_every_face(fixture_name, request, run_cli, tmp_path):
    request.getfixturevalue(fixture_name).save(path := tmp_path / "model")
    assert run_cli("train", path, "-o", path, "--size", "20x24").status == 0
    assert ef.load_model(path).faces.images.shape == (60, 24, 20)


def test_retraining_at_a_size_that_cuts_off_the_faces_falls_back_to_robust(
    model_file, references, run_cli
):
    assert run_cli("train", model_file, "-o", model_file, "--size", "100x20").status == 0
    resized = ef.load_model(model_file)
    assert resized.options.method == "robust"
    assert get_names(resized.identify_many(references.images)) == list(references.labels)

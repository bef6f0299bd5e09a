import json

import numpy as np
import pytest
from safetensors.numpy import load_file

import eigenfaces as ef
from tests.helpers import (
    METHODS,
    select_subjects,
)


@pytest.mark.parametrize("fixture_name", ["references", "photo_faces"])
@pytest.mark.parametrize("method", METHODS)
def test_forget_equals_training_without_the_subject(fixture_name, method, request, tmp_path):
    faces = select_subjects(request.getfixturevalue(fixture_name), 1, 2, 3, 4)
    ef.forget(ef.train(faces, method=method), "synthetic-02").save(tmp_path / "removed")
    ef.train(select_subjects(faces, 1, 3, 4), method=method).save(tmp_path / "expected")
    actual, expected = load_file(tmp_path / "removed"), load_file(tmp_path / "expected")
    assert actual.keys() == expected.keys()
    assert json.loads(actual.pop("description").tobytes()) == json.loads(
        expected["description"].tobytes()
    )
    for name, tensor in actual.items():  # Rounding depends on which faces shared a batch.
        np.testing.assert_allclose(tensor, expected[name], atol=1e-4, err_msg=name)
    assert b"synthetic-02" not in (tmp_path / "removed").read_bytes()


def test_forget_reduces_k_to_the_remaining_rank(references):
    assert ef.forget(ef.train(references, method="classic", k=59), "synthetic-01").k == 53


@pytest.mark.parametrize("options", [{"method": "fisher"}, {"method": "classic", "drop": 7}])
def test_forget_succeeds_when_the_options_no_longer_apply(references, options):
    assert ef.forget(ef.train(references[:12], **options), "synthetic-01").faces.people == {
        "synthetic-02": 6
    }


def test_forget_refuses_a_misspelled_name_and_the_last_subject(model, references):
    with pytest.raises(ef.EigenfacesError, match="did you mean 'synthetic-03'"):
        ef.forget(model, "Synthetic-03")
    with pytest.raises(ef.EigenfacesError, match="only person"):
        ef.forget(ef.train(select_subjects(references, 1)), "synthetic-01")


def test_only_a_video_name_selects_several_faces(references):
    faces = select_subjects(references, 1, 2)
    paths = ["Ada at home.png", "Ada at work.png", "a.mp4 at 0.2 s", "a.mp4 at 0.9 s"]
    model = ef.train(ef.FaceSet(faces.images, faces.labels, [*paths, *faces.paths[4:]]))
    with pytest.raises(ef.EigenfacesError, match="is none of"):
        ef.forget(model, "synthetic-01", ["Ada"])
    remaining = ef.forget(model, "synthetic-01", ["a.mp4"])
    assert set(model.faces.paths) - set(remaining.faces.paths) == set(paths[2:])


def test_empty_image_list_removes_nothing(model):
    assert ef.forget(model, "synthetic-01", []).faces.people == model.faces.people

import numpy as np
import pytest

import eigenfaces as ef
from eigenfaces.trainer.enrollment import _make_paths_unique
from tests.helpers import (
    compose_photo,
    generate_non_faces,
    get_names,
    select_subjects,
    write_images,
)


@pytest.mark.parametrize("method", ["universal", "robust"])
def test_incremental_enrollment_equals_batch_training(references, probes, method):
    extended, model = (
        ef.train(faces, method=method)
        for faces in (select_subjects(references, 1, 2), select_subjects(references, 1, 2, 3, 4))
    )
    for subject in (3, 4):
        extended = ef.enroll(
            extended, f"synthetic-{subject:02}", select_subjects(references, subject).images
        ).model
    actual, expected = (each_model.identify_many(probes.images) for each_model in (extended, model))
    assert [r.distance for r in actual] == pytest.approx([r.distance for r in expected], abs=1e-4)
    assert (get_names(actual), extended.faces.columns.is_enrolled.sum()) == (
        get_names(expected),
        12,
    )


def test_enroll_creates_a_model_and_keeps_stored_embeddings(references, probes):
    first = ef.enroll(None, "one", select_subjects(references, 1).images).model
    second = ef.enroll(
        first, "two", [compose_photo(face) for face in select_subjects(references, 2).images]
    ).model
    np.testing.assert_array_equal(second.faces.get_embeddings()[:6], first.faces.get_embeddings())
    assert second.faces.compute_face_ids()[:6] == first.faces.compute_face_ids()
    assert get_names(second.identify_many(probes.images[:6:2])) == ["one", "two", None]


def test_files_with_the_same_name_get_unique_paths(model, impostors, tmp_path):
    files = [
        write_images(tmp_path / parent, ["1.png"], [face]) / "1.png"
        for parent, face in zip("abc", impostors.images, strict=False)
    ]
    extended = ef.enroll(ef.enroll(model, "new", files[:2]).model, "new", files[2:]).model
    assert extended.faces.paths[60:] == ("new/1.png", "new/1 (2).png", "new/1 (3).png")
    assert ef.forget(extended, "new", [files[1]]).faces.paths[60:] == ("new/1.png", "new/1 (3).png")
    assert ef.forget(extended, "new", ["1 (3).png"]).faces.paths[60:] == (
        "new/1.png",
        "new/1 (2).png",
    )
    with pytest.raises(ef.EigenfacesError, match="is none of"):
        ef.forget(extended, "new", ["2.png"])
    unrelated_file = write_images(tmp_path / "new", ["1.png"], impostors.images[9:]) / "1.png"
    with pytest.raises(ef.EigenfacesError, match="is none of"):
        ef.forget(extended, "new", [unrelated_file])


@pytest.mark.parametrize("method", ["universal", "classic"])
def test_non_faces_are_never_stored_among_crops(references, method, tmp_path):
    non_faces = generate_non_faces(references.size)[1:16]
    write_images(
        tmp_path,
        [*references.paths, *(f"synthetic-01/x{index}.png" for index in range(15))],
        [*references.images, *map(ef.read_image, non_faces)],
    )
    model = ef.train(tmp_path, method=method)
    assert (len(model.faces), len(model.faces.skipped)) == (60, 15)
    enrollment = ef.enroll(model, "synthetic-02", [*non_faces, references.images[7] // 2])
    assert (len(enrollment.added), len(enrollment.skipped)) == (1, 15)


@pytest.mark.parametrize("subject_count", [1, 3, 5])
def test_keep_basis_matches_the_enrolled_face(references, impostors, subject_count):
    model = ef.train(references[: 6 * subject_count], method="robust")
    extended = ef.enroll(model, "new", impostors.images[:6], keep_basis=True).model
    assert extended.identify(impostors.images[0]).name == "new"


def test_keep_basis_reuses_the_subspace(references, impostors):
    model = ef.train(references, method="robust", k=50)
    extended = ef.enroll(model, "new", impostors.images[:6], keep_basis=True).model
    assert extended.recognizer.embedder.space is model.recognizer.embedder.space
    assert extended.identify(impostors.images[6]).candidates[0].name == "new"
    assert len(model.faces) == 60


def test_duplicates_conflicts_and_bad_images_are_reported(model, references, probes):
    images = [references.images[6], probes.images[0], probes.images[0], b"words"]
    enrollment = ef.enroll(model, "synthetic-02", images)
    assert enrollment.added == ["synthetic-02/image 2"]
    assert enrollment.repeated == ["synthetic-02/image 1", "synthetic-02/image 3"]
    assert enrollment.lookalikes == {"synthetic-02/image 2": "synthetic-01"}
    assert [file.path for file in enrollment.skipped] == ["image 4"]


def test_photo_is_stored_once(photo_model, impostors):
    photos = [compose_photo(face) for face in impostors.images[:4]]
    extended = ef.enroll(photo_model, "new", photos[:3]).model
    assert ef.enroll(extended, "new", photos[:3]).model is extended
    assert extended.identify(photos[3]).candidates[0].name == "new"


def test_duplicate_path_is_numbered_after_the_timestamp():
    existing_paths = ["a.png", "a.mp4 at 0.2 s"]
    assert list(_make_paths_unique(existing_paths, set(existing_paths))) == [
        "a (2).png",
        "a.mp4 at 0.2 s (2)",
    ]

"""Selection of the face to enroll, and the label audit, on real photos."""

import shutil

import numpy as np
import pytest
from PIL import Image

import eigenfaces as ef
from scripts.benchmarks import protocols
from tests.helpers import get_names

pytestmark = pytest.mark.usefixtures("data_directory")


def list_caltech_photos(data_directory, subject):
    return sorted(data_directory.glob(f"caltech/p{subject:02}/*.jpg"))


@pytest.fixture
def training_directory(data_directory, tmp_path):
    for subject in (1, 6, 9):
        (directory := tmp_path / f"faces/p{subject:02}").mkdir(parents=True)
        for path in list_caltech_photos(data_directory, subject)[:5]:
            shutil.copyfile(path, directory / path.name)
    return tmp_path / "faces"


@pytest.fixture
def two_face_photo(data_directory, tmp_path):
    """A photo of subject 1 beside subject 4, whose face is larger."""
    composite = Image.new("RGB", (1100, 460), "grey")
    for subject, scale, left in ((1, 0.8, 0), (4, 1.2, 420)):
        photo = Image.open(list_caltech_photos(data_directory, subject)[7])
        composite.paste(
            photo.resize((round(photo.width * scale), round(photo.height * scale))), (left, 20)
        )
    composite.save(tmp_path / "pair.jpg")
    return tmp_path / "pair.jpg"


def test_face_that_matches_the_subject_is_selected_over_a_larger_face(
    data_directory, training_directory, two_face_photo
):
    enrolled = ef.enroll(ef.train(training_directory), "p01", [two_face_photo]).model
    shutil.copyfile(two_face_photo, training_directory / "p01/pair.jpg")
    for model in (enrolled, ef.train(training_directory)):
        assert len(model.faces) == 16
        assert not any(get_names(model.identify_many(list_caltech_photos(data_directory, 4))))
        assert not ef.check(model)


def test_ambiguous_photo_is_skipped_until_a_face_is_selected(
    data_directory, two_face_photo, run_cli
):
    composite = Image.new("RGB", (1000, 330))
    for index, subject in enumerate((1, 4)):
        composite.paste(
            Image.open(list_caltech_photos(data_directory, subject)[7]).resize((500, 330)),
            (500 * index, 0),
        )
    composite.save(two_face_photo)
    model_file = two_face_photo.with_name("model")
    result = run_cli("enroll", model_file, "me", two_face_photo)
    assert (result.status, "--face" in result.stderr, model_file.exists()) == (1, True, False)
    face_number = 1 + int(np.argmin([face.box[0] for face in ef.detect(two_face_photo)]))
    assert run_cli("enroll", model_file, "me", two_face_photo, "--face", face_number).status == 0
    probe_paths = (
        list_caltech_photos(data_directory, 1)[0],
        list_caltech_photos(data_directory, 4)[7],
    )
    assert get_names(ef.load_model(model_file).identify_many(probe_paths)) == ["me", None]


def test_mislabeled_photo_is_reported_and_can_be_removed(
    data_directory, training_directory, run_cli
):
    shutil.copyfile(
        list_caltech_photos(data_directory, 6)[9], training_directory / "p01/mislabeled.jpg"
    )
    model_file = training_directory.with_name("model")
    assert (
        "p01/mislabeled.jpg does not look like p01"
        in run_cli("train", training_directory, "-o", model_file).stderr
    )
    model = ef.load_model(model_file)
    assert [(outlier.image, outlier.looks_like) for outlier in ef.check(model).misfits] == [
        ("p01/mislabeled.jpg", "p06")
    ]
    assert set(get_names(model.identify_many(list_caltech_photos(data_directory, 6)))) == {"p06"}
    assert run_cli("check", model_file, "--figure", training_directory / "outliers.png").status == 0
    assert Image.open(training_directory / "outliers.png").width > 800
    assert run_cli("forget", model_file, "p01", "--image", "mislabeled.jpg").status == 0
    assert "Every face fits its name: 15 faces" in run_cli("check", model_file).stdout


def test_duplicate_identity_is_reported(data_directory, training_directory):
    model = ef.enroll(
        ef.train(training_directory), "again", list_caltech_photos(data_directory, 6)[10:14]
    ).model
    assert ef.check(model).twins == [("p06", "again")]


def test_backlit_face_is_selected_over_the_background(data_directory, training_directory):
    [face] = ef.detect(list_caltech_photos(data_directory, 1)[14])
    assert face.box[2] > 120
    assert not ef.check(
        ef.enroll(
            ef.train(training_directory), "p01", [list_caltech_photos(data_directory, 1)[14]]
        ).model
    ).twins


@pytest.mark.parametrize("name", ["orl", "yale", "yaleb", "caltech", "lfw62"])
def test_correctly_labeled_datasets_are_accepted(data_directory, name):
    model = ef.train(
        data_directory / name if name != "lfw62" else protocols.build_lfw(6).load_training_faces()
    )
    assert model.options.method == "universal"
    assert len(ef.check(model).misfits) <= 0.03 * len(model.faces)
    if name == "yaleb":
        faces = model.faces
        assert (faces.preprocessing.input_mode, len(faces.people), faces.size) == (
            "crops",
            38,
            (168, 192),
        )
        assert len(faces) + len(faces.skipped) == 2414 + 38 + 18
        assert all("Ambient" in path or path.endswith(".bad") for path, *_ in faces.skipped)


def test_face_enrolled_from_a_group_photo_matches_no_other_face_in_it(
    data_directory, training_directory
):
    photo = data_directory / "groups/wider_24.jpg"
    model = ef.enroll(ef.train(training_directory), "new", [photo], face=2).model
    assert get_names(model.identify_all(photo)) == [None, "new", *[None] * 21]

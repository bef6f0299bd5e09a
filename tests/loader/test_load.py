import json
import os
import pickle

import numpy as np
import pytest
from PIL import Image

import eigenfaces as ef
from eigenfaces.loader import files
from scripts.benchmarks import protocols
from scripts.benchmarks.protocols import get_standard_protocol
from tests.helpers import compose_photo, encode_image, write_images
from tests.loader.helpers import write_zip


def test_non_image_files_are_ignored_and_bad_images_are_reported(write_collection, references):
    directory = write_collection(["a/1.png", "a/2.png", "b/1.png", "loose.png", ".git/1.png"])
    for name in (".DS_Store", "a/._1.png", "a/Thumbs.db", "README.md", "b/notes"):
        (directory / name).write_text("BMW words, P1 words" * 9)
    if os.name != "nt":
        for link, target in (("a/up", ".."), ("a/out", "../.."), ("b/self", "self")):
            (directory / link).symlink_to(target)
    (directory / "a/truncated.png").write_bytes(encode_image(references.images[0])[:900])
    (directory / "a/empty.jpg").touch()
    write_images(
        directory,
        ["b/blank.png", "b/copy.png"],
        [np.full((112, 92), 7, "u1"), references.images[0]],
    )

    faces = ef.load_faces(directory)
    assert faces.paths == ("a/1.png", "a/2.png", "b/1.png", "b/copy.png")
    assert faces.duplicates() == [(0, 3)]
    reasons = {file.path: file.reason.split()[0] for file in faces.skipped}
    assert reasons == {
        "a/truncated.png": "damaged",
        "a/empty.jpg": "empty",
        "b/blank.png": "no",
        "loose.png": "no",
    }
    with pytest.raises(ef.EigenfacesError, match=r"a/truncated\.png: damaged"):
        ef.load_faces(directory, strict=True)


def test_outlier_sizes_neither_set_the_crop_size_nor_get_distorted(references, tmp_path):
    face = references.images[0]
    outliers = [
        np.pad(face, ((0, 0), (30, 30)), "edge"),
        Image.fromarray(face).resize((184, 224)),
        compose_photo(face),
    ]
    write_images(tmp_path, [f"a/{i}.png" for i in range(12)], [*outliers, *references.images[:9]])
    faces = ef.load_faces(tmp_path)
    assert (faces.preprocessing.input_mode, faces.size) == ("crops", (92, 112))
    assert all(np.corrcoef(row, face.ravel())[0, 1] > 0.9 for row in faces.matrix[:3])


def test_oversized_zip_is_refused(write_collection, monkeypatch):
    monkeypatch.setattr(files, "MAX_ZIP_BYTES", 1000)
    with pytest.raises(ef.EigenfacesError, match="too large"):
        ef.load_faces(write_zip(write_collection(["a/1.png"])))


def test_tight_crops_are_never_classified_as_photos(data_directory):
    frontal = protocols.build_yale_b(0)
    assert frontal.load_training_faces().preprocessing.input_mode == "crops"
    single_subject_protocols = get_standard_protocol("YaleB-light").sample_subjects(1, 40)
    assert {
        protocol.load_training_faces().preprocessing.input_mode
        for protocol in single_subject_protocols
    } == {"crops"}


def test_yale_loads_as_distributed(data_directory):
    yale = ef.load_faces(data_directory / "yale")
    assert (yale.preprocessing.input_mode, len(yale.people)) == ("photos", 15)
    duplicate_pairs = [(yale.paths[a], yale.paths[b]) for a, b in yale.duplicates()]
    assert ("subject04.normal", "subject04.sad") in duplicate_pairs
    for a, b in duplicate_pairs:
        assert (
            ef.read_image(data_directory / "yale" / a) == ef.read_image(data_directory / "yale" / b)
        ).all()


@pytest.mark.parametrize("suffix", [".npy", ".npz", ".mat"])
def test_array_file_error_names_the_cause(tmp_path, suffix):
    (path := tmp_path / f"faces{suffix}").write_bytes(b"\x93NUMPY")
    with pytest.raises(ef.EigenfacesError, match=r"contains arrays.*ef\.FaceSet"):
        ef.load_faces(path)


def test_zip_names_in_a_code_page_are_refused(write_collection):
    archive = write_zip(write_collection(["XXXX/1.png"]))
    archive.write_bytes(archive.read_bytes().replace(b"XXXX", "Иван".encode("cp866")))
    with pytest.raises(ef.EigenfacesError, match="code page"):
        ef.load_faces(archive)


def test_unreadable_directory_or_oversized_member_fails_alone(write_collection, monkeypatch):
    directory, scandir = (
        write_collection(["a/1.png", "b/1.png", "lost+found/1.png", "denied/1.png"]),
        os.scandir,
    )
    (directory / "a/holiday.mp4").write_bytes(bytes(50_000))
    monkeypatch.setattr(files, "MAX_MEMBER_BYTES", 40_000)
    faces = ef.load_faces(write_zip(directory))
    assert (len(faces), [(failure.path, failure.reason[:9]) for failure in faces.skipped]) == (
        3,
        [("a/holiday.mp4", "too large")],
    )

    def scandir_or_deny(path):
        if str(path).endswith(("denied", "found")):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", scandir_or_deny)
    faces = ef.load_faces(directory)
    assert (faces.labels, faces.skipped[0][:2]) == (("a", "b"), ("denied/", "permission denied"))


def test_failures_can_be_serialized(write_collection):
    (directory := write_collection(["a/1.png", "b/1.png"])).joinpath("a/empty.jpg").touch()
    [failure] = json.loads(json.dumps(ef.load_faces(directory).skipped))
    assert failure == ["a/empty.jpg", "empty file", "a", "unusable_file"]
    with pytest.raises(ef.EigenfacesError) as caught:
        ef.load_faces(directory, strict=True)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)

import numpy as np
import pytest
from PIL import Image
from skimage import data as samples

import eigenfaces as ef
from eigenfaces.detection.regions import fit_landmarks_in_crops
from eigenfaces.images.pyramid import Pyramid
from tests.helpers import compose_photo, encode_image, write_images


@pytest.mark.parametrize("roll", [0, -25, 45])
def test_rotated_photo_is_identified(photo_model, probes, roll):
    results = photo_model.identify_many(
        [compose_photo(face, roll=roll) for face in probes.images[::2]]
    )
    assert [result.candidates[0].name for result in results] == list(probes.labels[::2])


@pytest.mark.parametrize("fixture_name", ["model", "photo_model"])
def test_every_face_has_a_box_and_the_main_face_is_first(fixture_name, request, probes):
    photo = compose_photo(*probes.images[[0, 2, 4]], size=(900, 420), heights=[130, 230, 130])
    centres = (150, 210), (450, 210), (750, 210)
    results = request.getfixturevalue(fixture_name).identify_all(photo)
    assert len(results) == 3
    assert results[0].candidates[0].name == probes.labels[2]
    for result, label, (x, y) in zip(
        sorted(results, key=lambda result: result.box), probes.labels[::2], centres, strict=False
    ):
        left, top, width, height = result.box
        assert left < x < left + width
        assert top < y < top + height
        assert result.candidates[0].name == label


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_rotated_crop_is_identified(model, probes, quarter_turns):
    crops = [np.rot90(face[10:102], quarter_turns).copy() for face in probes.images[::4]]
    faces = fit_landmarks_in_crops([Pyramid(crop) for crop in crops])
    assert [round(-np.angle(face.transform.axis) / np.pi * 2) % 4 for face in faces] == [
        quarter_turns
    ] * 5
    assert [result.name for result in model.identify_many(crops)] == list(probes.labels[::4])


def test_photo_model_accepts_crops(photo_model, probes):
    names = [result.candidates[0].name for result in photo_model.identify_many(probes.images)]
    assert names == list(probes.labels)


@pytest.mark.parametrize("height", [1500, 170])
def test_box_is_in_pixels_of_the_upright_original(photo_model, probes, height):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = compose_photo(probes.images[0], size=(4000, 3000), heights=[height])
    result = photo_model.identify(encode_image(np.rot90(photo), "JPEG", exif=exif))
    x, y, width, _ = result.box
    assert result.candidates[0].name == probes.labels[0]
    assert (x + width / 2, y + width / 2) == pytest.approx((2000, 1500), abs=0.1 * height)


@pytest.mark.parametrize("fixture_name", ["model", "photo_model"])
@pytest.mark.parametrize("name", ["coffee", "brick", "rocket", "page"])
def test_non_face_photo_has_the_status_no_face(fixture_name, name, request):
    assert (
        request.getfixturevalue(fixture_name).identify(getattr(samples, name)()).status == "no_face"
    )


def test_training_selects_the_main_face_and_reports_photos_without_one(
    references, impostors, tmp_path
):
    bystander = impostors.images[0]
    photos = [
        compose_photo(bystander, crop, bystander, size=(640, 360), heights=[110, 220, 110])
        for crop in references.images[:12]
    ]
    write_images(
        tmp_path, [*references.paths[:12], "synthetic-01/cup.png"], [*photos, samples.coffee()]
    )
    faces = ef.load_faces(tmp_path)
    assert faces.preprocessing.input_mode == "photos"
    assert [file[:2] for file in faces.skipped] == [("synthetic-01/cup.png", "no face found")]
    model = ef.train(faces)
    assert model.identify(references.images[7]).name == "synthetic-02"
    assert model.identify(bystander).name is None


def test_detect_never_also_applies_to_probes(face_directory, probes):
    model = ef.train(ef.load_faces(face_directory, detect="never"))
    assert model.identify(compose_photo(probes.images[0])).box is None


@pytest.fixture(scope="module")
def group_photo(probes):
    return compose_photo(*probes.images[[0, 2, 4]], size=(900, 420), heights=[130, 230, 130])


def test_extract_faces_returns_the_detections_with_embeddings(group_photo, model, probes):
    faces, detections = ef.extract_faces(group_photo), ef.detect(group_photo)
    for face, detection in zip(faces, detections, strict=True):
        np.testing.assert_allclose(face.box, detection.box, atol=3)
        np.testing.assert_allclose(face.landmarks, detection.landmarks, atol=3)
    assert all(face.confidence > 0.9 and 0 < face.quality <= 1 for face in faces)
    assert faces[0].embedding.dtype == np.float32
    assert faces[0].embedding[:600] @ model.embed([group_photo])[0] == pytest.approx(1, abs=1e-4)
    assert len(ef.extract_faces(group_photo, smallest=170)) == 1
    assert ef.extract_faces(samples.brick()) == ef.extract_faces(group_photo, boxes=[]) == []


@pytest.mark.parametrize(("width_ratio", "height_ratio"), [(1, 1), (0.8, 1.1), (1.4, 1.4)])
def test_boxes_of_another_detector_keep_their_order(group_photo, width_ratio, height_ratio):
    expected = ef.extract_faces(group_photo)[::-1]
    boxes = np.array([face.box for face in expected], float)
    sizes = boxes[:, 2:] * [width_ratio, height_ratio]
    boxes = np.hstack([boxes[:, :2] + (boxes[:, 2:] - sizes) / 2, sizes]).round()
    faces = ef.extract_faces(group_photo, boxes=boxes)
    np.testing.assert_array_equal([face.box for face in faces], boxes)
    for face, expected_face in zip(faces, expected, strict=True):
        assert ef.compare_embeddings(face.embedding, expected_face.embedding) < 0.1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (
            {"boxes": [[0, 0, 50, 50], [950, 0, 50, 50]]},
            r"boxes\[1\].*outside the image of 900x420",
        ),
        ({"boxes": [[-80, 0, 50, 50]]}, "outside the image"),
        ({"boxes": [0, 0, 50, 50]}, r"shape \(4,\)"),
        ({"boxes": [[0.1, 0.1, 0.3, 0.3]]}, "in pixels"),
        ({"boxes": [[0, 0, np.nan, 50]]}, r"boxes\[0\]"),
        ({"boxes": [[0, 0, 50, 50]], "smallest": 40}, "only one"),
    ],
)
def test_invalid_boxes_are_refused(group_photo, options, cause):
    with pytest.raises(ef.EigenfacesError, match=cause):
        ef.extract_faces(group_photo, **options)

import numpy as np
import pytest
from skimage import data as samples

import eigenfaces as ef
from eigenfaces.detection.atlas import PyramidAtlas
from eigenfaces.detection.cascade import compute_fern_codes
from eigenfaces.detection.detector import load_detector
from eigenfaces.detection.locators import COARSE_LONG_SIDE, FaceSearch
from eigenfaces.images.geometry import SimilarityTransform
from eigenfaces.images.pyramid import Pyramid
from tests.helpers import compose_photo, encode_image


def test_scan_equals_a_naive_evaluation_of_the_cascade():
    cascade, image = load_detector().cascade.relax_thresholds(3), samples.camera()
    atlas = PyramidAtlas.from_images([image[::2, ::2], image[:301:3, ::3]])
    windows = np.flatnonzero(atlas.level_ids)
    codes = compute_fern_codes(
        atlas.planes.ravel()[atlas.compute_offsets(cascade.pixel_pairs)[..., None] + windows]
    )
    scores = (
        np.take_along_axis(cascade.leaf_scores, codes, 1).cumsum(axis=0)[cascade.stage_ends - 1].T
    )
    passed = (scores >= cascade.stage_thresholds).all(axis=1)
    found, found_scores = cascade.scan_atlas(atlas)
    assert found.tolist() == windows[passed].tolist() != []
    np.testing.assert_allclose(found_scores, scores[passed, -1], atol=1e-4)


def test_threaded_scan_proposes_the_same_regions(monkeypatch):
    image, cascade = Pyramid(samples.camera()), load_detector().cascade
    expected = cascade.propose_regions(image, 20, 400)
    monkeypatch.setattr("eigenfaces.detection.cascade._MIN_PIXELS_PER_THREAD", 10_000)
    assert expected
    np.testing.assert_allclose(cascade.propose_regions(image, 20, 400), expected)


@pytest.mark.parametrize(("smallest", "downscale"), [(None, 1), (139, 1), (150, 2), (2000, 4)])
def test_decoding_resolution_follows_the_minimum_face_size(smallest, downscale):
    photo = encode_image(np.zeros((3000, 4000, 3), np.uint8), "JPEG")
    assert FaceSearch(smallest).decode_source(photo, COARSE_LONG_SIDE).downscale == downscale


def test_landmark_fit_converges_from_a_perturbed_box(probes):
    detector, image = load_detector(), Pyramid(compose_photo(probes.images[0]))
    [face] = detector.detect_faces(image, 40)
    initial_transforms = [
        face.transform @ SimilarityTransform(*error)
        for error in [(0.1, 1), (-0.08j, 1.2), (0, 0.9 + 0.3j)]
    ]
    for detection in detector.regressor.fit_landmarks(
        [image] * 3, initial_transforms, early_reject=True
    ):
        assert np.abs(detection.points - face.points).mean() < 0.01 * face.transform.scale


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_boxes_and_landmarks_are_in_the_coordinates_of_the_input(probes, quarter_turns):
    photo = np.roll(compose_photo(probes.images[0]), 120, axis=1)
    [upright], [rotated] = ef.detect(photo), ef.detect(np.rot90(photo, quarter_turns))
    marker = np.zeros_like(photo)
    marker[round(upright.landmarks[0, 1]), round(upright.landmarks[0, 0])] = 1
    expected = np.argwhere(np.rot90(marker, quarter_turns))[0, ::-1]
    assert rotated.landmarks[0] == pytest.approx(expected, abs=3)
    assert (
        np.abs(expected - rotated.box[:2] - np.divide(rotated.box[2:], 2)) < rotated.box[2] / 2
    ).all()

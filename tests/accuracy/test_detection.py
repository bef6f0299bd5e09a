import pytest
from PIL import Image

import eigenfaces as ef
from scripts.benchmarks import experiments, protocols
from scripts.datasets import list_non_face_images

pytestmark = pytest.mark.usefixtures("data_directory")


def test_group_photo_recall():
    labeled_count, found_count, false_count = experiments.count_group_photo_detections()
    assert found_count >= labeled_count - 1 == 48
    assert false_count <= 1


def test_school_photo_recall():
    assert experiments.count_school_photo_detections() >= 95


def test_held_out_non_face_images_have_few_detections():
    paths = list_non_face_images(held_out=True)
    assert sum(bool(ef.detect(path)) for path in paths) <= 0.01 * len(paths)


def test_small_faces_beside_a_large_face_are_detected_unless_smallest_excludes_them(data_directory):
    photo, paths = (
        Image.new("L", (3000, 2000), 120),
        sorted(data_directory.glob("lfw-strangers/*.jpg")),
    )
    photo.paste(Image.open(paths[0]).resize((1800, 1800)), (600, 0))
    for index, path in enumerate(paths[1:21]):  # The faces are about 40 pixels wide.
        photo.paste(Image.open(path).resize((100, 100)), (index * 150, 1850))
    assert len(ef.detect(photo)) >= 20
    assert len(ef.detect(photo, smallest=200)) == 1


def test_identification_is_robust_to_perturbations():
    protocol = protocols.build_caltech(5)
    retention_rates = experiments.measure_robustness(
        ef.train(protocol.load_training_faces()), protocol.test[::12]
    )
    assert min(retention_rates.values()) >= 0.9, retention_rates

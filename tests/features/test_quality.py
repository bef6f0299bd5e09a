import numpy as np
from scipy.ndimage import gaussian_filter

import eigenfaces as ef
from scripts.benchmarks.experiments import identify_with_quality
from scripts.datasets import list_subject_files
from tests.helpers import compose_photo


def test_quality_decreases_with_blur_and_is_zero_without_a_face(probes):
    photo = compose_photo(probes.images[0])
    [face] = ef.extract_faces(photo)
    qualities = [
        ef.extract_faces(gaussian_filter(photo, sigma), boxes=[face.box])[0].quality
        for sigma in (0, 3, 6)
    ]
    assert 1 >= qualities[0] > qualities[1] > qualities[2] >= 0
    assert ef.extract_faces(photo, boxes=[[5, 5, 80, 80]])[0].quality == 0


def test_quality_predicts_which_real_faces_are_named(data_directory):
    subjects = list_subject_files("lfw62", "*.jpg")[1:16:2]
    qualities, is_named = map(np.array, zip(*identify_with_quality(subjects), strict=True))
    assert is_named[qualities > 0.75].mean() > is_named[qualities < 0.25].mean() + 0.3

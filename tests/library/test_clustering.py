import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

import eigenfaces as ef
from eigenfaces.arrays import normalize_vectors
from eigenfaces.library import clustering
from scripts.benchmarks import experiments
from tests.helpers import compose_photo


def test_faces_of_one_photo_are_never_clustered_together(references):
    photos = [compose_photo(*references.images[index : index + 2]) for index in (0, 2, 4)]
    for faces in ef.group(photos).groups.values():
        assert len({face.path for face in faces}) == len(faces) == 3


def test_one_subject_forms_one_cluster_and_distinct_subjects_form_none(references):
    assert [len(faces) for faces in ef.group(references.images[:6]).groups.values()] == [6]
    assert not ef.group(references.images[::6]).groups
    assert not ef.group([np.zeros((50, 50))]).faces


def test_blocked_average_linkage_equals_scipy(monkeypatch):
    random = np.random.default_rng(0)
    embeddings = normalize_vectors(
        random.normal(size=(30, 12)).repeat(8, 0) + random.normal(size=(240, 12))
    ).astype("f4")
    monkeypatch.setattr(clustering, "_BLOCK_PAIR_COUNT", 2000)
    actual = clustering._run_average_linkage(embeddings, np.full(240, 0.3, "f4"), np.arange(240))
    expected = fcluster(linkage(embeddings, "average", "cosine"), 0.7, "distance")
    np.testing.assert_array_equal(actual[:, None] == actual, expected[:, None] == expected)


@pytest.mark.parametrize(
    ("pattern", "min_recall"),
    [("orl/*/*.pgm", 0.96), ("caltech/*/*", 0.96), ("lfw62/[A-I]*/*", 0.85)],
)
def test_bcubed_precision_and_recall_on_real_photos(data_directory, pattern, min_recall):
    precision, recall = experiments.measure_bcubed(sorted(data_directory.glob(pattern)))
    assert precision >= 0.96
    assert recall >= min_recall


def test_distinct_real_subjects_form_no_cluster(data_directory):
    paths = sorted(data_directory.glob("lfw-strangers/*"))
    assert not ef.group(paths).groups

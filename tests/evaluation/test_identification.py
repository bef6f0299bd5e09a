import json
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import binomtest

import eigenfaces as ef
from tests.helpers import (
    METHODS,
    write_images,
)


def test_intervals_count_subjects_and_every_image_is_reported(references, probes, impostors):
    scores = ef.evaluate(
        references, test=probes, strangers=impostors.with_labels([""] * 32)
    ).methods["universal"]
    assert (scores.strangers_named, scores.stranger_people) == (0, 4)
    assert scores.intervals["strangers_named"] == pytest.approx(
        binomtest(0, 4).proportion_ci(method="wilson"), abs=1e-4
    )
    assert scores.interval == pytest.approx(
        binomtest(10, 10).proportion_ci(method="wilson"), abs=1e-4
    )
    report = json.loads(json.dumps(scores.to_dict()))
    assert report["confusion_matrix"] == (2 * np.eye(10)).tolist()
    assert [image["path"] for image in report["images"]] == [*probes.paths, *impostors.paths]


def test_accuracy_by_k_is_reported_and_plotted(run_cli, face_directory, tmp_path):
    result = run_cli(
        "evaluate",
        face_directory,
        "--method",
        "classic",
        "-k",
        5,
        "--ks",
        "2,33",
        "--json",
        "--figure",
        tmp_path / "k.svg",
    )
    curves = json.loads(result.stdout)["methods"][0]["accuracy_by_drop_and_k"]
    assert (list(curves["0"]), list(curves["3"])) == (["2", "33"], ["2", "33"])
    assert ElementTree.parse(tmp_path / "k.svg").getroot().tag.endswith("svg")


def test_shuffled_labels_score_at_chance(references):
    labels = np.random.default_rng(0).permutation(references.labels)
    scores = ef.evaluate(references.with_labels(labels), folds=3).methods["universal"]
    assert scores.interval[0] < scores.accuracy < 0.25 < scores.interval[1]
    assert scores.rank_curve[0] == pytest.approx(scores.accuracy)
    assert scores.rank_curve[-1] == 1


@pytest.mark.parametrize("method", METHODS)
def test_sweep_equals_refitting(model, references, probes, method):
    scores = ef.evaluate(references, test=probes, methods=[method]).methods[method]
    for drop, k in ((0, 2), (3, 3), (0, 10)):
        refitted = ef.train(model, method=method, k=k, drop=drop)
        results = refitted.identify_many(probes.images, threshold=None)
        expected = np.mean(
            [result.name == label for result, label in zip(results, probes.labels, strict=True)]
        )
        assert scores.accuracy_by_k(drop)[k] == pytest.approx(expected)


def test_probe_without_a_face_counts_as_an_error(photo_faces, probes, tmp_path):
    gradient = np.linspace(0, 255, 400).astype("u1") * np.ones((300, 1), "u1")
    write_images(
        tmp_path, [*probes.paths[:3], "synthetic-01/wall.png"], [*probes.images[:3], gradient]
    )
    assert ef.evaluate(photo_faces, test=tmp_path).methods["universal"].accuracy == 0.75


@pytest.mark.parametrize("options", [{"seed": -1}, {"folds": 2.5}, {"methods": []}])
def test_invalid_protocol_is_refused(references, options):
    with pytest.raises(ef.EigenfacesError, match=r"seed|folds|method"):
        ef.evaluate(references[:12], **options)


def test_k_above_the_rank_is_reported(run_cli, face_directory):
    result = run_cli(
        "evaluate", face_directory, "--method", "classic", "--folds", 2, "--ks", "5,500"
    )
    assert "too few components here for k = 500." in result.stderr


def test_evaluate_reports_a_method_fallback(run_cli, references, tmp_path):
    write_images(tmp_path, references.paths[:12], references.images)
    result = run_cli("evaluate", tmp_path, "--detect", "never", "--folds", 2, "--ks", 2)
    assert "robust is used" in result.stderr

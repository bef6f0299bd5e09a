"""Files from earlier releases, or from other weights, still open."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import eigenfaces as ef
from eigenfaces.loader.columns import EmbeddingColumn
from eigenfaces.pretrained import weights
from tests.helpers import get_names

STORED = Path(__file__).parents[1] / "stored"


ANSWERS = json.loads((STORED / "answers.json").read_text())


@pytest.mark.parametrize("name", ANSWERS)
def test_released_model_opens_unchanged_with_its_results(name, tmp_path):
    """Earlier releases wrote the files in stored/, which must never be regenerated."""
    file, expected = Path(shutil.copy(STORED / f"{name}.safetensors", tmp_path)), ANSWERS[name]
    before, model = file.read_bytes(), ef.load_model(file)
    assert (model.options.method, model.faces.people) == (expected["method"], expected["people"])
    np.testing.assert_array_equal(model.faces.images, load_file(file)["crops"])
    for probe_name, expected_result in expected["answers"].items():
        result = model.identify(STORED / probe_name)
        assert result.name == expected_result["name"]
        if "image" in expected_result:
            assert result.candidates[0].image == expected_result["image"]
        if "distance" in expected_result:
            assert result.candidates[0].distance == pytest.approx(
                expected_result["distance"], rel=0.01
            )
    assert file.read_bytes() == before


@pytest.mark.parametrize("name", ["format-1-robust", "format-1-fisher-photos"])
def test_released_compressed_face_survives_retraining_and_enrollment(
    name, run_cli, impostor_directory, tmp_path
):
    assert run_cli("train", STORED / f"{name}.safetensors", "-o", tmp_path / "m").status == 0
    assert run_cli("enroll", tmp_path / "m", "new", impostor_directory / "synthetic-11").status == 0
    upgraded = ef.load_model(tmp_path / "m")
    assert (upgraded.options.method, upgraded.info()["format_version"]) == ("universal", 2)
    for model in (ef.load_model(STORED / f"{name}.safetensors"), upgraded):
        face = ef.decompress(model, (STORED / f"{name}.efz").read_bytes())
        assert np.abs(face - ef.read_image(STORED / f"{name}.efz.png").astype(int)).max() <= 1


def test_released_basis_decodes_its_face_with_any_model(run_cli, model_file, tmp_path):
    face = STORED / "format-2-classic.efz"
    assert run_cli("decompress", model_file, face, "-o", tmp_path / "face.png").status == 0
    difference = ef.read_image(tmp_path / "face.png") - ef.read_image(f"{face}.png").astype(int)
    assert np.abs(difference).max() <= 1


@pytest.mark.parametrize("fixture_name", ["model", "photo_model"])
def test_model_of_other_weights_is_embedded_again(
    fixture_name, request, probes, tmp_path, monkeypatch
):
    model = request.getfixturevalue(fixture_name)
    with monkeypatch.context() as patch:
        patch.setattr(weights, "get_weights_id", lambda: "other")
        stale = EmbeddingColumn.from_vectors(model.faces.get_embeddings()[::-1])
        ef.train(model.faces.with_columns(replace(model.faces.columns, embeddings=stale))).save(
            tmp_path / "m"
        )
    assert get_names(ef.load_model(tmp_path / "m").identify_many(probes.images)) == list(
        probes.labels
    )

import csv
import io
import json
import re

import numpy as np
import pytest
from PIL import Image

import eigenfaces as ef
from eigenfaces.cli.app import COMMAND_NAMES
from eigenfaces.cli.commands.watch import format_timestamp
from tests.helpers import parse_json_lines


def test_json_has_one_line_per_face_and_a_bad_file_fails_alone(run_cli, working_directory):
    paths = "mated.png", "absent.png", "impostor.png", "group.png", "blank.png"
    result = run_cli("identify", "model.safetensors", *paths, "--json", "--top", 2)
    mated, absent, impostor, first, second, blank = map(json.loads, result.stdout.splitlines())
    assert result.status == 1
    assert (mated["status"], mated["name"], mated["box"]) == ("match", "synthetic-01", None)
    assert mated["distance"] == mated["candidates"][0]["distance"] < mated["threshold"]
    assert (absent["status"], absent["message"]) == ("error", "no such file or directory")
    assert (impostor["status"], impostor["name"]) == ("unknown", None)
    assert len(impostor["candidates"]) == 2
    assert first["path"] == second["path"] == "group.png"
    assert len(first["box"]) == 4
    assert blank["status"] == "no_face"


def test_unknown_exits_with_zero_and_threshold_none_disables_rejection(run_cli, working_directory):
    result = run_cli("identify", "model.safetensors", "impostor.png")
    assert (result.status, "unknown" in result.stdout, "smaller" in result.stdout) == (
        0,
        True,
        True,
    )
    result = run_cli("identify", "model.safetensors", "impostor.png", "--threshold", "none")
    assert "unknown" not in result.stdout


def test_names_are_escaped_in_csv_and_on_the_terminal(run_cli, working_directory, references):
    name = "=1+[bold]\x1b[2J$"
    ef.train(references.with_labels([name + label for label in references.labels])).save("special")
    [row] = csv.DictReader(io.StringIO(run_cli("identify", "special", "mated.png", "--csv").stdout))
    assert row["name"] == row["candidate_1"] == f"'{name}synthetic-01"
    for output in (
        run_cli("identify", "special", "mated.png").stdout,
        run_cli("info", "special").stdout,
    ):
        assert r"=1+[bold]\x1b[2J$synthetic-01" in output


@pytest.mark.parametrize("source", ["mated.png", "group.png", "faces"])
def test_figures_are_written_and_can_be_replaced(run_cli, working_directory, source):
    for _ in range(2):
        assert run_cli("identify", "model.safetensors", source, "--figure", "out/f.png").status == 0
    assert min(Image.open("out/f.png").size) > 300


@pytest.mark.parametrize("command", COMMAND_NAMES)
def test_help_has_an_example(run_cli, command):
    assert f"  eigenfaces {command}" in run_cli(command, "--help").stdout


def test_enroll_info_and_forget(run_cli, working_directory):
    assert run_cli("enroll", "model.safetensors", "李雷", "impostor.png").status == 0
    assert json.loads(run_cli("info", "model.safetensors", "--json").stdout)["people"]["李雷"] == 1
    assert run_cli("forget", "model.safetensors", "李雷").status == 0
    assert "李雷" not in run_cli("info", "model.safetensors").stdout


def test_timestamp_rounds_up_into_the_next_minute():
    assert list(map(format_timestamp, (59.94, 59.96, 61.5))) == ["0:59.9", "1:00.0", "1:01.5"]


def test_demo_has_no_misidentification(run_cli, tmp_path):
    output = run_cli("demo", "-o", tmp_path).stdout
    assert re.findall(r"(\d+) wrongly", output) == ["0"]


def test_detect_and_verify_need_no_model(run_cli, working_directory):
    result = run_cli("detect", "group.png", "blank.png", "absent.png", "--json")
    lines = parse_json_lines(result.stdout)
    assert [line["status"] for line in lines] == ["face", "face", "no_face", "error"]
    assert lines[2].keys() == lines[0].keys()
    assert (np.shape(lines[0]["landmarks"]), len(lines[0]["box"]), result.status) == ((30, 2), 4, 1)
    assert run_cli("detect", "group.png", "--figure", "f.png").status == 0
    assert (
        "Same person" in run_cli("verify", "mated.png", "faces/synthetic-01/01-neutral.png").stdout
    )
    assert not json.loads(run_cli("verify", "mated.png", "impostor.png", "--json").stdout)["same"]


def test_embed_with_a_model_writes_the_vectors_of_model_embed(run_cli, working_directory, model):
    paths = "mated.png", "blank.png", "impostor.png"
    for name in ("p.npz", "p.csv"):
        assert run_cli("embed", "model.safetensors", *paths, "-o", name).status == 0
    stored, expected = np.load("p.npz"), model.embed(["mated.png", "impostor.png"])
    assert stored["paths"].tolist() == ["mated.png", "impostor.png"]
    np.testing.assert_allclose(stored["points"], expected, atol=1e-6)
    np.testing.assert_allclose(
        np.loadtxt("p.csv", delimiter=",", skiprows=1, usecols=range(1, 601)), expected, atol=1e-6
    )
    assert "--force" in run_cli("embed", "model.safetensors", "mated.png", "-o", "p.csv").stderr


def test_train_reports_a_method_fallback_and_retrains_a_model(run_cli, working_directory):
    assert "robust" in run_cli("train", "faces", "-o", "full-frame", "--detect", "never").stderr
    options = "--method", "fisher", "--size", "46x56"
    assert run_cli("train", "model.safetensors", "-o", "small", *options).status == 0
    resized = ef.load_model("small")
    assert (resized.faces.size, len(resized.faces)) == ((46, 56), 60)
    assert resized.identify("mated.png").name == "synthetic-01"


def test_embed_without_a_model_writes_the_embeddings_of_extract_faces(run_cli, working_directory):
    paths = "group.png", "blank.png", "mated.png"
    faces = [*ef.extract_faces(path) for path in paths]
    for name in ("all.npz", "all.csv"):
        assert run_cli("embed", *paths, "-o", name, "--all-faces").status == 0
    stored = np.load("all.npz")
    assert stored["paths"].tolist() == ["group.png", "group.png", "mated.png"]
    np.testing.assert_array_equal(stored["boxes"], [face.box for face in faces])
    np.testing.assert_allclose(stored["points"], [face.embedding for face in faces], atol=1e-6)
    from_csv = np.loadtxt("all.csv", delimiter=",", skiprows=1, usecols=range(5, 637))
    assert ef.compare_embeddings(from_csv, stored["points"]).diagonal().max() < 1e-5
    assert run_cli("embed", *paths, "-o", "main.npz").status == 0
    assert np.load("main.npz")["paths"].tolist() == ["group.png", "mated.png"]

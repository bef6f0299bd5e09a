import json

import eigenfaces as ef
from tests.helpers import (
    encode_image,
    select_subjects,
    write_images,
)


def test_each_photo_is_copied_once_and_originals_are_unchanged(
    run_cli, photo_directory, references
):
    name, output_directory = "../../Ann", photo_directory.with_name("out")
    ef.train(select_subjects(references, 1, 2).with_labels([name] * 6 + ["Bo"] * 6)).save(
        model_file := photo_directory.with_name("m")
    )
    before = {path: path.read_bytes() for path in photo_directory.rglob("*.png")}
    (output_directory / "_._.._Ann").mkdir(parents=True)
    (output_directory / "_._.._Ann/0.png").write_bytes(
        existing_content := encode_image(references.images[0])
    )
    for _ in range(2):
        result = run_cli(
            "identify",
            model_file,
            photo_directory,
            "--only",
            name,
            "--copy-to",
            output_directory,
            "--json",
        )
        assert {json.loads(line)["name"] for line in result.stdout.splitlines()} == {name}
        copies = [path.read_bytes() for path in output_directory.rglob("*.png")]
        assert (len(copies), len(set(copies)), set(copies) - set(before.values())) == (
            7,
            7,
            {existing_content},
        )
    assert {path: path.read_bytes() for path in photo_directory.rglob("*.png")} == before


def test_copying_into_a_parent_directory_skips_only_the_copies(run_cli, references, model_file):
    paths = ["out/photos/a.png", "elsewhere/b.png"]
    write_images(root := model_file.parent, paths, references.images)
    for _ in range(2):
        directories = root / "out", root / "elsewhere"
        result = run_cli("identify", model_file, *directories, "--copy-to", root / "out", "--json")
        reported_paths = [json.loads(line)["path"] for line in result.stdout.splitlines()]
        assert reported_paths == [str(root / path) for path in paths]
    assert sorted(path.name for path in root.glob("out/synthetic-01/*")) == ["a.png", "b.png"]


def test_identify_reports_a_subject_without_photos(run_cli, model_file, face_directory):
    result = run_cli(
        "identify", model_file, face_directory / "synthetic-01", "--only", "synthetic-02"
    )
    assert (result.status, result.stderr) == (0, "Found no photo of synthetic-02.\n")

import shutil

import pytest

import eigenfaces as ef
from eigenfaces.library import grouping
from eigenfaces.pretrained import weights
from tests.helpers import compose_photo, get_names, parse_json_lines, select_subjects, write_images
from tests.library.helpers import count_chips


def test_renamed_library_trains_a_model(run_cli, photo_directory, probes, impostors):
    library = photo_directory / "people"
    lines = parse_json_lines(run_cli("group", photo_directory, "-o", library, "--json").stdout)
    assert count_chips(library) == {
        "person-001": 6,
        "person-002": 4,
        "person-003": 3,
        "leftovers": 1,
    }
    assert [line["group"] for line in lines].count(None) == 1
    assert (library / "index.html").read_text().count("<img") == len(lines) == 14
    for number, name in enumerate(["Ann", "Bo", "Cy"], 1):
        (library / f"person-00{number}").rename(library / name)
    assert run_cli("train", library, "-o", photo_directory / "model", "--strict").status == 0
    results = ef.load_model(photo_directory / "model").identify_many(
        [*probes.images[:6:2], impostors.images[1]]
    )
    assert get_names(results) == ["Ann", "Bo", "Cy", None]


def test_later_run_scans_only_new_photos_and_keeps_manual_edits(
    run_cli, photo_directory, probes, impostors, monkeypatch
):
    run_cli("group", photo_directory, "-o", library := photo_directory / "people")
    (library / "person-001").rename(library / "Ann")
    next(library.glob("Ann/*.jpg")).unlink()
    shutil.rmtree(library / "person-003")
    write_images(
        photo_directory,
        ["a.png", "b.png", "c.png"],
        [compose_photo(crop) for crop in (probes.images[0], *impostors.images[1:3])],
    )
    scanned, scan_photo = [], grouping.scan_photo
    monkeypatch.setattr(
        grouping,
        "scan_photo",
        lambda image, **options: scanned.append(image) or scan_photo(image, **options),
    )
    assert run_cli("group", photo_directory, "-o", library).status == 0
    assert len(scanned) == 3
    assert sorted(count_chips(library).values()) == [0, 3, 4, 6]
    assert count_chips(library)["Ann"] == 6


def test_interrupted_run_resumes(photo_directory):
    def raise_interrupt(stage, completed, total):
        if completed == 4:
            raise KeyboardInterrupt

    paths, stages = sorted(photo_directory.rglob("*.png")), []
    with pytest.raises(KeyboardInterrupt):
        ef.group(paths, output=photo_directory / "people", progress=raise_interrupt)
    completed = ef.group(
        paths, output=photo_directory / "people", progress=lambda *event: stages.append(event[0])
    )
    assert (stages.count("Finding faces"), len(completed.faces)) == (6, 14)


@pytest.mark.parametrize("method", ["universal", "classic"])
def test_enrolled_names_label_groups_and_cannot_escape_the_directory(
    photo_directory, references, method
):
    model = ef.train(
        select_subjects(references, 1, 3).with_labels(["../<b>up"] * 6 + ["Cy"] * 6), method=method
    )
    ef.group(sorted(photo_directory.rglob("*.png")), model=model, output=photo_directory / "people")
    assert count_chips(photo_directory / "people") == {
        "_.__b_up": 6,
        "person-001": 4,
        "Cy": 3,
        "leftovers": 1,
    }


def test_manual_edits_survive_moved_photos_and_new_weights(photo_directory, probes, monkeypatch):
    library = photo_directory.with_name("people")
    ef.group(sorted(photo_directory.rglob("*.png")), output=library)
    (library / "person-001").rename(library / "Ann")
    shutil.rmtree(library / "person-003")
    ef.group(
        sorted(photo_directory.rename(photo_directory.with_name("moved")).rglob("*.png")),
        output=library,
        smallest=60,
    )
    assert count_chips(library) == {"Ann": 6, "person-002": 4, "leftovers": 1}
    monkeypatch.setattr(weights, "get_weights_id", lambda: "other")
    [face] = ef.group([compose_photo(probes.images[0])], output=library).faces
    assert (face.group, count_chips(library)) == (
        "Ann",
        {"Ann": 7, "person-002": 4, "leftovers": 1},
    )


def test_chips_are_not_scanned_as_photos(run_cli, photo_directory, model_file):
    run_cli("group", photo_directory, "-o", photo_directory / "people")
    assert "people" not in run_cli("identify", model_file, photo_directory, "--csv").stdout
    assert (
        len(
            ef.load_faces(
                shutil.make_archive(photo_directory / "all", "zip", photo_directory, "people")
            )
        )
        == 13
    )


def test_deleted_unclustered_chip_stays_deleted(photo_directory):
    photos, library = sorted(photo_directory.rglob("*.png")), photo_directory.with_name("people")
    ef.group(photos, output=library)
    next(library.glob("leftovers/*.jpg")).unlink()
    ef.group(photos, output=library)
    assert count_chips(library)["leftovers"] == 0


def test_nested_group_directory_receives_new_faces(photo_directory, probes):
    ef.group(
        sorted(photo_directory.rglob("*.png")),
        output=(library := photo_directory.with_name("people")),
    )
    (library / "family").mkdir()
    (library / "person-001").rename(library / "family/Ann")
    [face] = ef.group([compose_photo(probes.images[0])], output=library).faces
    assert (face.group, count_chips(library / "family")) == ("family/Ann", {"Ann": 7})


def test_damaged_index_raises_a_one_line_error(run_cli, photo_directory):
    (library := photo_directory.with_name("people")).mkdir()
    (library / ".faces.sqlite").write_bytes(b"junk" * 500)
    result = run_cli("group", photo_directory, "-o", library)
    assert (result.status, result.stderr.count("\n")) == (1, 1)
    assert ".faces.sqlite" in result.stderr


def test_smaller_minimum_size_adds_the_faces_that_were_skipped(references, tmp_path):
    compositions = [
        compose_photo(large, small, size=(960, 720), heights=[500, 90])
        for large, small in zip(references.images[:3], references.images[6:9], strict=True)
    ]
    write_images(tmp_path, ["0.png", "1.png", "2.png"], compositions)
    photos, library = sorted(tmp_path.glob("*.png")), tmp_path / "people"
    assert len(ef.group(photos, output=library, smallest=250).faces) == 3
    (library / "person-001").rename(library / "Ann")
    assert len(ef.group(photos, output=library).faces) == 6
    assert (count_chips(library)["Ann"], sum(count_chips(library).values())) == (3, 6)

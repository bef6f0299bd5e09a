import json

import pytest

import eigenfaces as ef
from tests.helpers import (
    write_images,
)


@pytest.mark.parametrize("pair_format", ["lfw", "csv"])
def test_faceless_images_count_as_errors_and_missing_images_are_reported(
    run_cli, references, tmp_path, pair_format
):
    images = {
        f"{name}/{name}_{n:04}.jpg": references.images[6 * subject + n]
        for subject, name in enumerate(["Al", "Bo", "Aaron_Peirsol"])
        for n in (1, 2, 3)
    }
    write_images(
        tmp_path / "set", [*images, "Al/Al_0004.jpg"], [*images.values(), references.images[0] * 0]
    )
    pairs = [
        *[
            ("Al", 1, "Al", 2),
            ("Bo", 1, "Bo", 2),
            ("Al", 1, "Al", 4),
            ("Al", 1, "Bo", 1),
            ("Al", 2, "Bo", 2),
            ("Al", 9, "Bo", 1),
        ],
        *[
            ("Al", 2, "Al", 3),
            ("Bo", 2, "Bo", 3),
            ("Bo", 1, "Bo", 3),
            ("Al", 3, "Bo", 3),
            ("Al", 4, "Bo", 3),
            ("Aaron_Peirsol", 1, "Bo", 1),
        ],
    ]
    lines = ["2\t3", *(f"{a}\t{i}\t" + f"{b}\t" * (a != b) + str(j) for a, i, b, j in pairs)]
    if pair_format == "csv":
        rows = (
            f"{a}/{a}_{i:04}.jpg;{b}_{j:04}.jpg;{a == b};{n // 6}"
            for n, (a, i, b, j) in enumerate(pairs)
        )
        lines = ["first;second;same;fold", *rows]
    (tmp_path / "pairs").write_text("\r\n".join(lines))
    result = run_cli("evaluate", tmp_path / "set", "--pairs", tmp_path / "pairs", "--json")
    report = json.loads(result.stdout)
    assert [
        report[key] for key in ("pairs", "pairs_with_missing_images", "pairs_without_a_face")
    ] == [11, 1, 2]
    assert report["fold_accuracies"] == pytest.approx([4 / 5, 5 / 6])
    assert report["true_accepts"] == pytest.approx({"0.01": 5 / 6, "0.001": 5 / 6})
    assert "fitted on 1 of these people (Aaron_Peirsol)" in result.stderr
    assert (
        "equal error"
        in run_cli(
            "evaluate",
            tmp_path / "set",
            "--pairs",
            tmp_path / "pairs",
            "--figure",
            tmp_path / "roc.png",
        ).stdout
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.png,b.png,ys\na.png,c.png,0\n", "line 1"),
        ("first,second,same\na.png,b.png,ys\na.png,c.png,0\n", "line 2"),
        ("2 1\nAl one 2\nAl 1 Bo 1\n", "line 2"),
        ('"a.png,b.png,1\n' + "a.png,c.png,0\n" * 10_000, "not a list of pairs"),
        (None, "cannot read"),
    ],
    ids=["first row", "after a header", "lfw", "open quote", "absent"],
)
def test_invalid_pair_file_is_refused(tmp_path, text, cause):
    if text:
        (tmp_path / "pairs").write_text(text)
    with pytest.raises(ef.EigenfacesError, match=cause):
        ef.evaluate_pairs(tmp_path, tmp_path / "pairs")

import pytest

import eigenfaces as ef
from tests.loader.helpers import JOSE_NFD, write_zip

LAYOUTS = [
    {"a/2.png": "a", "a/10.png": "a", "b/1": "b"},
    {"wrap/a/1.png": "a", "wrap/b/1.png": "b"},
    {"alice/1.png": "alice", "alice/2.png": "alice"},
    {
        "subject01.happy": "subject01",
        "subject01.sad.gif": "subject01",
        "subject02.sad": "subject02",
    },
    {"alice_03.jpg": "alice", "Alice-4.jpg": "Alice", "bob_smith_1.JPG": "bob_smith"},
    {
        "Ada Lovelace.jpg": "Ada Lovelace",
        "Ada Lovelace (2).jpg": "Ada Lovelace",
        "J. Doe 1.png": "J. Doe",
    },
    {"alice1.png": "alice", "alice2.png": "alice", "bob1 - Copy.png": "bob", "bob2.png": "bob"},
    {"Jen_IMG_0025.JPG": "Jen", "Jen_2024-05-01.jpg": "Jen", "Al_1.jpg": "Al"},
    {"s1_1.png": "s1", "s1_2.png": "s1", "s2_1.png": "s2"},
    {"José_1.png": "José", f"{JOSE_NFD}_2.png": "José", "李雷_1.png": "李雷"},
]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("zip_prefix", [None, "", "archive/"])
def test_common_layouts_are_labeled(layout, zip_prefix, write_collection):
    directory = write_collection(layout)
    faces = ef.load_faces(directory if zip_prefix is None else write_zip(directory, zip_prefix))
    assert sorted(map(str.lower, faces.labels)) == sorted(map(str.lower, layout.values()))
    assert len(faces.people) == len({name.lower() for name in layout.values()})


@pytest.mark.parametrize(
    ("names", "rule", "labels"),
    [
        (["a/2020/1.png", "b/2020/1.png"], "top", ("a", "b")),
        (["test/a/1.png", "train/b/1.png"], "folder", ("a", "b")),
        (["User.1.23.jpg", "User.2.1.jpg"], r"User\.(\d+)", ("1", "2")),
        (["IMG_0001.jpg", "IMG_0002.jpg"], "folder", ("set", "set")),
        (["20240101_120000.jpg", "PXL_20240102_130000.jpg"], "folder", ("set", "set")),
        (["1.png", "2.png"], "filename", ("1", "2")),
        (["emp1.png", "emp2.png", "guest.png"], "filename", ("emp1", "emp2", "guest")),
        (["john.doe.png", "john.lee.png"], "filename", ("john.doe", "john.lee")),
        (["Jen at home.png", "Jen_1.png"], "^([A-Za-z]+)", ("Jen", "Jen")),
        (["test/a_1.png", "train/b_1.png"], "filename", ("a", "b")),
        (["s1.png", "s2.png"], "filename", ("s1", "s2")),
        (["al_happy.png", "al_sad.png"], "(.+)_", ("al", "al")),
        (
            ["all/al_1.png", "all/bo_1.png", "all/bo_2.png"],
            "filename",
            ("al", "bo", "bo"),
        ),
    ],
)
def test_ambiguous_layout_error_names_a_file_and_the_option(names, rule, labels, write_collection):
    directory = write_collection(names)
    with pytest.raises(ef.EigenfacesError, match="--labels") as caught:
        ef.load_faces(directory)
    assert names[0] in str(caught.value)
    assert ef.load_faces(directory, labels=rule).labels == labels


@pytest.mark.parametrize(
    ("format_path", "cause"),
    [
        (
            lambda subject, photo: f"{'ABCDEF'[subject]}nn {'uvwxyz'[photo]}ay.png",
            "split over several",
        ),
        (
            lambda subject, photo: f"K{'ABCDEF'[subject]}.HA{photo}.{10 * subject + photo}.png",
            "split over",
        ),
        (lambda subject, photo: f"pupil_{6 * subject + photo:03}.png", "'pupil' covers many"),
        (
            lambda subject, photo: f"{['Seen', 'New'][photo % 2]}/{6 * subject + photo}.png",
            "covers many",
        ),
    ],
)
def test_inferred_labels_that_contradict_the_faces_are_refused(
    format_path, cause, write_collection, run_cli
):
    directory = write_collection(
        [format_path(subject, photo) for subject in range(6) for photo in range(6)]
    )
    result = run_cli("train", directory, "-o", model_file := directory.with_name("m"))
    assert (result.status, model_file.exists()) == (1, False)
    assert cause in result.stderr
    assert run_cli("train", directory, "-o", model_file, "--labels", "filename").status == 0

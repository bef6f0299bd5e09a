import pytest

import eigenfaces as ef
from tests.loader.helpers import JOSE_NFD, write_zip


@pytest.mark.parametrize(
    "text",
    [
        "p/1.png;José\np/2.png;Doe, J\n",
        '\ufeffpath,label\r\np/1.png,José\r\n\r\n,\r\np/2.png,"Doe, J"\r\n',
        'sep=;\nMy faces;;\nName;Date;File\n José ;1.2.2024;p\\1.png\n"Doe, J";;./p/2.png\n',
        "p/1.png José\np/2.png  Doe, J\n",
        'file,who\np/1.png,José\np/2.png,"Doe,\nJ"\n',
        f"file\tmood\np/1.png\t{JOSE_NFD}\np/2.png\tDoe, J",
    ],
)
@pytest.mark.parametrize("source_kind", ["list", "folder", "zip"])
def test_manifest_dialects_give_the_same_labels(text, source_kind, write_collection):
    directory = write_collection(["p/1.png", "p/2.png", "p/unlisted.png"])
    (directory / "list.csv").write_bytes(text.encode())
    source = {
        "list": directory / "list.csv",
        "folder": directory,
        "zip": write_zip(directory, "all/"),
    }[source_kind]
    assert ef.load_faces(source).labels == ("José", "Doe, J")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"file,age,mood\n1.png,3,sad\n", "--labels: it has age, mood"),
        ("1.png;José\n".encode("cp1252"), "CSV UTF-8"),
        ("1.png;a\n".encode("utf-16"), "CSV UTF-8"),
        (b"Photo,Full Name,Class\n1.png,Ann Lee,5A\n", "it has Full Name, Class"),
        (b"file,name,surname\n1.png,John,Lee\n", r"name\+surname"),
        (b'file,name\n1.png,a\n1.png,"b\n1.png,c\n1.png,"d\n', "line 3: a quote"),
        (b'file,name\n1.png,"a\n' + b"1.png,b\n" * 20_000, "line 2: a quote"),
        (b"label,pixels\n1," + b"17 " * 2304, r"pixel values.*FaceSet"),
        (b"0.5," * 4096 + b"1\n", r"pixel values.*FaceSet"),
        (b"2.png;a\n", "names no image"),
        (b"", "names no image"),
        (b"1.png\n", "no column of labels"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_ambiguous_manifest_error_names_the_cause(content, cause, write_collection):
    (manifest := write_collection(["1.png"]) / "list.csv").write_bytes(content)
    with pytest.raises(ef.EigenfacesError, match=cause):
        ef.load_faces(manifest)


def test_equivalent_label_spellings_are_normalized(write_collection):
    manifest = write_collection(["1.png", "2.png"]) / "list.csv"
    manifest.write_text("1.png;A\u00a0B\n2.png;a  b\0\n1.png;12.0\n2.png;12\n", "utf-8")
    assert ef.load_faces(manifest).people == {"A B": 2, "12": 2}


def test_rows_without_a_file_or_a_label_are_reported(write_collection):
    manifest = write_collection(["1.png", "2.png"]) / "list.csv"
    manifest.write_text("file,age,mood\n0.png,1,sad\n1.png,2,glad\n2.png,3,\n")
    faces = ef.load_faces(manifest, labels="Mood")
    assert faces.labels == ("glad",)
    assert [file.path for file in faces.skipped] == ["0.png", "2.png"]


def test_space_delimited_manifests_and_joined_columns(write_collection):
    manifest = write_collection(["my 1.png", "2.png"]) / "list.txt"
    manifest.write_text("my 1.png 101\r\n2.png   102\r\n")
    assert ef.load_faces(manifest).labels == ("101", "102")
    manifest.write_text("file,name,surname\nmy 1.png,John,Lee\n2.png,John,Ray\n")
    assert ef.load_faces(manifest, labels="name+surname").labels == ("John Lee", "John Ray")


def test_unrelated_csv_is_not_used_as_the_manifest(write_collection):
    directory = write_collection([f"{name}_{n}.png" for name in ("al", "bo") for n in range(3)])
    (directory / "notes.csv").write_text("file,rating\nal_1.png,good\nbo_1.png,good\n")
    with pytest.raises(ef.EigenfacesError, match="only 2 of its 6"):
        ef.load_faces(directory)
    assert ef.load_faces(directory, labels="filename").people == {"al": 3, "bo": 3}

"""The index keeps a library usable across releases and weights."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import eigenfaces as ef
from eigenfaces.detection.locators import ALL_FACES
from eigenfaces.library.chips import embed_chips, scan_photo
from eigenfaces.library.index import SCHEMA_VERSION
from eigenfaces.pretrained import weights
from tests.library.helpers import count_chips


@pytest.fixture
def released_library(tmp_path):
    """A library of synthetic faces from release 2.0.0, with a renamed group and a deleted chip."""
    shutil.unpack_archive(Path(__file__).parents[1] / "stored/library-2.0.0.zip", tmp_path)
    return tmp_path / "people"


def query_index(library, statement):
    with closing(sqlite3.connect(library / ".faces.sqlite", autocommit=True)) as connection:
        return connection.execute(statement).fetchall()


@pytest.mark.parametrize("has_new_weights", [False, True])
def test_released_library_opens_with_its_names_and_deletions(
    released_library, has_new_weights, monkeypatch
):
    if has_new_weights:
        monkeypatch.setattr(weights, "get_weights_id", lambda: "other")
    chips = {path: path.read_bytes() for path in released_library.rglob("*.jpg")}
    photos = sorted(released_library.parent.rglob("*.png"))
    grouping = ef.group(photos, output=released_library)
    groups = {Path(face.path).name: face.group for face in grouping.faces}
    assert (len(grouping.faces), groups["new.png"], groups["3.png"]) == (12, "Ann", None)
    expected_counts = {"Ann": 4, "person-002": 3, "person-003": 3, "leftovers": 1}
    assert count_chips(released_library) == expected_counts
    assert {path: path.read_bytes() for path in chips} == chips
    assert query_index(released_library, "PRAGMA user_version") == [(SCHEMA_VERSION,)]
    stored_ids = query_index(released_library, "SELECT DISTINCT weights FROM faces")
    assert stored_ids == [(weights.get_weights_id(),)]


def test_newer_schema_is_refused_and_unchanged(released_library):
    query_index(released_library, f"PRAGMA user_version = {SCHEMA_VERSION + 1}")
    content = (released_library / ".faces.sqlite").read_bytes()
    with pytest.raises(ef.EigenfacesError, match=r"schema version .* upgrade eigenfaces"):
        ef.group([released_library.with_name("new.png")], output=released_library)
    assert (released_library / ".faces.sqlite").read_bytes() == content


def test_chips_of_real_faces_reproduce_their_embeddings(data_directory):
    paths = sorted(data_directory.glob("lfw-strangers/*.jpg"))[:120]
    faces = [*scan_photo(path, ALL_FACES, renders_chips=True) for path in paths]
    similarities = np.vecdot(
        embed_chips([face.chip for face in faces]), [face.embedding for face in faces]
    )
    assert len(faces) > len(paths)  # Bystanders at the border are the difficult cases.
    assert similarities.min() > 0.5
    assert np.median(similarities) > 0.95

"""The SQLite index of a library's photos and faces, which docs/file-formats.md defines."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from enum import IntEnum
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import FloatArray
from eigenfaces.errors import EigenfacesError
from eigenfaces.images.geometry import Box
from eigenfaces.library.chips import ScannedFace, embed_chips
from eigenfaces.parallel import ProgressCallback
from eigenfaces.pretrained import weights

# Entry i migrates a file from `PRAGMA user_version` i to i + 1. Release 2.0.0 wrote the tables of
# version 1 without setting a version.
_MIGRATIONS = (
    """
    CREATE TABLE IF NOT EXISTS files (state TEXT PRIMARY KEY, key TEXT);
    CREATE TABLE IF NOT EXISTS photos (key TEXT PRIMARY KEY, path BLOB, smallest INTEGER);
    CREATE TABLE IF NOT EXISTS faces (
        photo TEXT, number INTEGER, box BLOB, point BLOB, weights TEXT, placed INTEGER,
        cut_out BLOB, PRIMARY KEY (photo, number)
    );
    """,
)
SCHEMA_VERSION = len(_MIGRATIONS)
_REEMBEDDING_BATCH_SIZE = 1024  # Decoded chips take 64 KB each.


class Placement(IntEnum):
    """Where a face's chip was last written. A written chip that is missing has been deleted."""

    UNWRITTEN = 0
    IN_GROUP = 1
    UNCLUSTERED = 2


class FaceKey(NamedTuple):
    """The hash of a photo's content, and the face's position among that photo's faces."""

    photo_key: str
    face_index: int


class IndexedFace(NamedTuple):
    key: FaceKey
    photo_path: str
    box: Box
    embedding: FloatArray
    placement: Placement


class PhotoIndex:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get_photo_key(self, path: str) -> str:
        """Return the SHA-1 of a file, which is cached by its path, size and modification time."""
        status = Path(path).stat()
        state = ascii((os.path.realpath(path), status.st_size, status.st_mtime_ns))
        for (key,) in self._connection.execute("SELECT key FROM files WHERE state = ?", [state]):
            return str(key)
        with Path(path).open("rb") as file:
            key = hashlib.file_digest(file, "sha1").hexdigest()
        self._connection.execute("INSERT INTO files (state, key) VALUES (?, ?)", [state, key])
        return key

    def get_scanned_keys(self, min_face_size: int) -> set[str]:
        """Return the keys of the photos that were searched for faces of this size or smaller."""
        query = "SELECT key FROM photos WHERE smallest <= ?"
        return {key for (key,) in self._connection.execute(query, [min_face_size])}

    def add_photo(self, key: str, path: str, faces: list[ScannedFace], min_face_size: int) -> None:
        """Store a scan. Faces from an earlier scan of the photo keep their indices and chips."""
        rows = self._connection.execute("SELECT box FROM faces WHERE photo = ?", [key])
        stored_boxes = [_decode_box(box) for (box,) in rows]
        new_faces = [f for f in faces if not any(_contains_center(b, f.box) for b in stored_boxes)]
        weights_id = weights.get_weights_id()
        with self._connection:
            self._connection.execute(
                "INSERT INTO photos (key, path, smallest) VALUES (?, ?, ?) "
                "ON CONFLICT (key) DO UPDATE SET smallest = excluded.smallest",
                [key, os.fsencode(path), min_face_size],
            )
            self._connection.executemany(
                "INSERT INTO faces (photo, number, box, point, weights, placed, cut_out) "
                f"VALUES (?, ?, ?, ?, ?, {Placement.UNWRITTEN}, ?)",
                [
                    (
                        key,
                        index,
                        np.array(box, "<i4").tobytes(),
                        embedding.tobytes(),
                        weights_id,
                        chip,
                    )
                    for index, (box, embedding, chip) in enumerate(new_faces, len(stored_boxes))
                ],
            )

    def get_faces(self) -> list[IndexedFace]:
        """Return all faces, in the order in which their photos were first scanned."""
        rows = self._connection.execute(
            "SELECT photo, number, path, box, point, placed FROM photos "
            "JOIN faces ON photo = key ORDER BY photos.rowid, number"
        )
        return [
            IndexedFace(
                FaceKey(key, index),
                os.fsdecode(path),
                _decode_box(box),
                np.frombuffer(embedding, np.float32),
                Placement(placement),
            )
            for key, index, path, box, embedding, placement in rows
        ]

    def get_chip(self, face: FaceKey) -> bytes:
        query = "SELECT cut_out FROM faces WHERE photo = ? AND number = ?"
        return bytes(self._connection.execute(query, face).fetchone()[0])

    def set_placement(self, face: FaceKey, placement: Placement) -> None:
        query = "UPDATE faces SET placed = ? WHERE photo = ? AND number = ?"
        self._connection.execute(query, [placement.value, *face])

    def refresh_embeddings(self, progress: ProgressCallback) -> None:
        """Recompute the embeddings of other weights from the chips, one transaction per batch."""
        weights_id, completed = weights.get_weights_id(), 0
        query = "SELECT photo, number FROM faces WHERE weights != ?"
        stale = [FaceKey(*row) for row in self._connection.execute(query, [weights_id])]
        for batch in batched(stale, _REEMBEDDING_BATCH_SIZE, strict=False):
            embeddings = embed_chips([self.get_chip(face) for face in batch])
            with self._connection:
                self._connection.executemany(
                    "UPDATE faces SET point = ?, weights = ? WHERE photo = ? AND number = ?",
                    [
                        (embedding.tobytes(), weights_id, *face)
                        for embedding, face in zip(embeddings, batch, strict=True)
                    ],
                )
            progress("Updating embeddings", completed := completed + len(batch), len(stale))


@contextmanager
def open_index(path: Path | None) -> Iterator[PhotoIndex]:
    """Open and migrate the index in ``path``, or create one in memory for None."""
    try:
        with closing(sqlite3.connect(path or ":memory:")) as connection:
            _migrate_schema(connection, path)
            connection.execute("PRAGMA synchronous = OFF")
            try:
                yield PhotoIndex(connection)
            finally:
                connection.commit()  # Chips that were written before an error stay recorded.
    except sqlite3.DatabaseError as error:
        raise EigenfacesError(
            f"cannot use {path or 'the index of faces'} ({error}): if no other process is using "
            "it, choose a new output directory"
        ) from error


def _migrate_schema(connection: sqlite3.Connection, path: Path | None) -> None:
    [(version,)] = connection.execute("PRAGMA user_version")
    if not 0 <= version <= SCHEMA_VERSION:
        raise EigenfacesError(
            f"{path} has schema version {version}, newer than this release reads "
            f"({SCHEMA_VERSION}): upgrade eigenfaces"
        )
    for target, script in enumerate(_MIGRATIONS[version:], version + 1):
        connection.executescript(f"BEGIN; {script} PRAGMA user_version = {target}; COMMIT;")


def _decode_box(blob: bytes) -> Box:
    x, y, width, height = np.frombuffer(blob, "<i4").tolist()
    return x, y, width, height


def _contains_center(outer: Box, inner: Box) -> bool:
    x, y, width, height = outer
    return 0 <= inner[0] + inner[2] / 2 - x <= width and 0 <= inner[1] + inner[3] / 2 - y <= height

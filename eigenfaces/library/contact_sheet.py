"""The library's static HTML page, with thumbnails of each group."""

import io
from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np
from jinja2 import Environment
from PIL import Image

from eigenfaces.arrays import sample_evenly
from eigenfaces.images.encode import encode_jpeg
from eigenfaces.library.directory import UNCLUSTERED_DIRECTORY
from eigenfaces.library.index import IndexedFace, PhotoIndex
from eigenfaces.storage.outputs import write_with_checksum

_MAX_THUMBNAILS_PER_GROUP, _MAX_THUMBNAIL_COUNT = 60, 6000
_THUMBNAIL_SIZE, _THUMBNAIL_REGION = (96, 96), (32, 36, 224, 228)


def write_contact_sheet(
    path: Path, faces: Sequence[IndexedFace], locations: Sequence[str | None], index: PhotoIndex
) -> None:
    """Write the page for the faces that have a subdirectory in ``locations``."""
    groups: dict[str, list[IndexedFace]] = defaultdict(list)
    for face, location in zip(faces, locations, strict=True):
        if location:
            groups[location].append(face)
    per_group = max(min(_MAX_THUMBNAILS_PER_GROUP, _MAX_THUMBNAIL_COUNT // max(len(groups), 1)), 1)

    def render_thumbnail(face: IndexedFace) -> str:
        chip = Image.open(io.BytesIO(index.get_chip(face.key)))
        thumbnail = np.asarray(chip.resize(_THUMBNAIL_SIZE, box=_THUMBNAIL_REGION))
        return "data:image/jpeg;base64," + b64encode(encode_jpeg(thumbnail, 80)).decode()

    names = sorted(
        groups, key=lambda name: (name == UNCLUSTERED_DIRECTORY, -len(groups[name]), name)
    )
    sections = [
        (
            name,
            len(groups[name]),
            [groups[name][i] for i in sample_evenly(len(groups[name]), per_group)],
        )
        for name in names
    ]
    source = files(__spec__.parent).joinpath("contact_sheet.html").read_text()
    page = (
        Environment(autoescape=True, trim_blocks=True)
        .from_string(source)
        .render(
            sections=sections, unclustered=UNCLUSTERED_DIRECTORY, render_thumbnail=render_thumbnail
        )
    )
    write_with_checksum(path, page.encode(errors="backslashreplace"))

"""The library's directory tree, with one subdirectory of chips per group, which the user edits."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from eigenfaces.errors import OptionError
from eigenfaces.library.index import IndexedFace, PhotoIndex, Placement
from eigenfaces.loader.files import IGNORE_MARKER
from eigenfaces.storage.outputs import require_replaceable
from eigenfaces.text import generate_numbered_names, sanitize_file_name

UNCLUSTERED_DIRECTORY = "leftovers"


class LibraryDirectory:
    """Creates a library in a new or empty directory, or opens an existing one."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.index_path, self.page_path = root / ".faces.sqlite", root / "index.html"
        if not self.index_path.exists() and root.exists() and any(root.glob("[!.]*")):
            raise OptionError(f"{root} contains other files: choose a new or an empty directory")
        require_replaceable(self.page_path)
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.index_path.touch(0o600)
        (root / IGNORE_MARKER).touch()  # Inside a photo directory, the chips must not be scanned.
        self._resolved_root = root.resolve()

    def contains_path(self, path: str) -> bool:
        return Path(path).resolve().is_relative_to(self._resolved_root)

    def write_chips(
        self, faces: Sequence[IndexedFace], group_names: Sequence[str | None], index: PhotoIndex
    ) -> list[str | None]:
        """Write the new chips, and return each face's subdirectory, or None if it was deleted.

        An unclustered chip moves to its new group, unless the user put it there. Chips that the
        user moved or deleted stay as they are.
        """
        locations = self._locate_chips()
        groups: dict[str | None, list[IndexedFace]] = defaultdict(list)
        for face, name in zip(faces, group_names, strict=True):
            groups[name].append(face)

        def needs_writing(face: IndexedFace, group_name: str | None) -> bool:
            if (location := locations.get(_get_chip_name(face))) is None:
                return face.placement is Placement.UNWRITTEN
            is_movable = (
                location == UNCLUSTERED_DIRECTORY and face.placement is not Placement.IN_GROUP
            )
            return is_movable and bool(group_name)

        for name, members in groups.items():
            if pending := [face for face in members if needs_writing(face, name)]:
                current = [locations.get(_get_chip_name(face)) for face in members]
                target = self._choose_subdirectory(name, current)
                for face in pending:
                    chip_name = _get_chip_name(face)
                    (self.root / target / chip_name).write_bytes(index.get_chip(face.key))
                    if chip_name in locations:
                        (self.root / UNCLUSTERED_DIRECTORY / chip_name).unlink()
                    locations[chip_name] = target
            for face in members:
                location = locations.get(_get_chip_name(face))
                if location and face.placement is not Placement.IN_GROUP:
                    is_unclustered = location == UNCLUSTERED_DIRECTORY
                    placement = Placement.UNCLUSTERED if is_unclustered else Placement.IN_GROUP
                    index.set_placement(face.key, placement)
        return [locations.get(_get_chip_name(face)) for face in faces]

    def _locate_chips(self) -> dict[str, str]:
        """Map each chip's file name to its subdirectory, which may be nested."""
        locations = {}
        for file in self.root.glob("*/**/*.jpg"):
            parts = file.parent.relative_to(self.root).parts
            is_hidden = any(part.startswith(".") for part in parts)
            if not is_hidden and UNCLUSTERED_DIRECTORY not in parts[:-1]:
                locations[file.name] = "/".join(parts)
        return locations

    def _choose_subdirectory(self, group_name: str | None, current: list[str | None]) -> str:
        """Return the subdirectory that holds most of a group's chips, or else create one."""
        if group_name is None:
            (self.root / UNCLUSTERED_DIRECTORY).mkdir(exist_ok=True)
            (self.root / UNCLUSTERED_DIRECTORY / IGNORE_MARKER).touch()
            return UNCLUSTERED_DIRECTORY
        if counts := Counter(name for name in current if name and name != UNCLUSTERED_DIRECTORY):
            return counts.most_common(1)[0][0]
        unused = next(
            name
            for name in generate_numbered_names(sanitize_file_name(group_name))
            if name.casefold() != UNCLUSTERED_DIRECTORY and not os.path.lexists(self.root / name)
        )
        (self.root / unused).mkdir()
        return unused


def _get_chip_name(face: IndexedFace) -> str:
    """Return a name that is unique in the library, so that a moved chip can be found."""
    stem = sanitize_file_name(Path(face.photo_path).stem)[:60]
    return f"{stem}-{face.key.photo_key[:10]}-{face.key.face_index + 1}.jpg"

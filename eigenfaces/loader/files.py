"""Enumeration of the files in a directory tree or a zip archive."""

import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from eigenfaces.errors import CollectionError, ImageError
from eigenfaces.images.decode import NotAnImageError, open_image
from eigenfaces.images.trailer import has_valid_trailer


class UnreadableFile(NamedTuple):
    """A file or directory that is reported as a failure, without aborting the enumeration."""

    path: str
    reason: str

    def __str__(self) -> str:
        return self.path


type File = str | zipfile.Path | UnreadableFile
"""A path on disk, a member of an open zip archive, or a file that is known to be unreadable."""

MAX_ZIP_BYTES = 20 * 10**9
MAX_MEMBER_BYTES = 400 * 10**6

IMAGE_SUFFIX = re.compile(
    r"\.(p[gpbn]m|png|jpe?g|jfif|jp2|tiff?|bmp|gif|webp|avif|hei[cf])$", re.IGNORECASE
)
VIDEO_SUFFIX = re.compile(r"\.(mp4|m4v|mov|mkv|webm|avi|3gp|mts|mpe?g|wmv)$", re.IGNORECASE)
IGNORE_MARKER = ".eigenfaces-ignore"
"""A subdirectory that contains a file of this name is skipped."""
_SYSTEM_FILE_NAMES = {
    "__macosx",
    "thumbs.db",
    "desktop.ini",
    "@eadir",
    "$recycle.bin",
    "lost+found",
    "system volume information",
}


def list_directory(directory: str | os.PathLike[str]) -> dict[str, File]:
    """Map the relative path of each visible file below a directory to it, in natural order.

    Symbolic links are followed, unless they form a cycle.
    """
    files: dict[str, File] = {}

    def visit_directory(path: str, prefix: str, ancestors: tuple[Path, ...]) -> None:
        resolved = Path(path).resolve()
        if any(ancestor.is_relative_to(resolved) for ancestor in ancestors):
            return
        try:
            with os.scandir(path) as scan:
                entries = list(scan)
        except PermissionError:
            if not prefix:
                raise
            files[prefix] = UnreadableFile(path, "permission denied")
            return
        if prefix and any(entry.name == IGNORE_MARKER for entry in entries):
            return
        visible = [entry for entry in entries if not _is_ignored_name(entry.name)]
        for entry in sorted(visible, key=lambda entry: _get_natural_sort_key(entry.name)):
            # For a link to itself, DirEntry.is_dir raises where Path.is_dir returns False.
            target = Path(entry.path) if entry.is_symlink() else entry
            if target.is_dir():
                visit_directory(entry.path, f"{prefix}{entry.name}/", (*ancestors, resolved))
            elif target.is_file() or (entry.is_symlink() and IMAGE_SUFFIX.search(entry.name)):
                files[prefix + entry.name] = entry.path

    try:
        visit_directory(os.fspath(directory), "", ())
    except OSError as error:
        raise CollectionError(f"cannot read {error.filename}: {error.strerror}") from error
    return files


@contextmanager
def open_zip(path: Path) -> Iterator[dict[str, File]]:
    """Provide the visible members of a zip archive in natural order, readable within the block."""
    try:
        # macOS and Linux write UTF-8 names without setting the flag for that.
        archive = zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError as error:
        raise CollectionError(
            f"the names in {path} are in a Windows code page, not in UTF-8: unpack it on the "
            "computer that created it, and pass the directory"
        ) from error
    except (zipfile.BadZipFile, NotImplementedError) as error:
        raise CollectionError(f"{path} is a damaged zip ({error})") from error
    with archive:
        members = {m.filename.replace("\\", "/"): m for m in archive.infolist() if not m.is_dir()}
        sizes = [member.file_size for member in members.values()]
        if sum(size for size in sizes if size <= MAX_MEMBER_BYTES) > MAX_ZIP_BYTES:
            raise CollectionError(
                f"{path} is too large to read without unpacking: the limit is "
                f"{MAX_ZIP_BYTES // 10**9} GB uncompressed"
            )
        if any(member.flag_bits & 1 for member in members.values()):
            raise CollectionError(f"{path} is protected by a password: unpack it first")
        size_message = f"too large for a zip member: the limit is {MAX_MEMBER_BYTES // 10**6} MB"
        marked = [n.removesuffix(IGNORE_MARKER) for n in members if n.endswith(f"/{IGNORE_MARKER}")]
        # A directory that contains all members is the collection itself, so its marker is ignored.
        ignored_prefixes = tuple(
            prefix
            for prefix in marked
            if not all(name.startswith((prefix, "__MACOSX")) for name in members)
        )
        yield {
            name.lstrip("/").removeprefix("./"): zipfile.Path(archive, members[name].filename)
            if members[name].file_size <= MAX_MEMBER_BYTES
            else UnreadableFile(name, size_message)
            for name in sorted(members, key=_get_natural_sort_key)
            if not name.startswith(ignored_prefixes)
            and not any(map(_is_ignored_name, name.removeprefix("./").split("/")))
        }


def resolve_file(file: File) -> str | bytes:
    """Return the absolute path or the content of a file, which worker processes can both use."""
    if isinstance(file, UnreadableFile):
        raise ImageError(file.reason)
    if isinstance(file, str):
        return os.path.abspath(file)  # noqa: PTH100
    try:
        with file.open("rb") as stream:
            return bytes(stream.read(MAX_MEMBER_BYTES))
    except Exception as error:  # Each decompressor has its own exception types.
        raise ImageError(f"damaged in the zip ({error})") from error


def filter_images(files: dict[str, File], *, include_videos: bool = False) -> dict[str, File]:
    """Keep the files with an image's content or suffix, except this program's own figures."""

    def is_included(name: str, file: File) -> bool:
        if VIDEO_SUFFIX.search(name):
            return include_videos
        if name.lower().endswith((".png", ".gif")) and isinstance(file, str):
            return not has_valid_trailer(file)
        return bool(IMAGE_SUFFIX.search(name)) or _has_image_signature(file)

    return {name: file for name, file in files.items() if is_included(name, file)}


def _has_image_signature(file: File) -> bool:
    try:
        open_image(resolve_file(file)).close()
    except ImageError as error:
        return not isinstance(error, NotAnImageError)
    return True


def _is_ignored_name(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_FILE_NAMES


def _get_natural_sort_key(name: str) -> tuple[str, str]:
    """Return a key that sorts 2 before 10, independently of the locale and the file system."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name).casefold(), name

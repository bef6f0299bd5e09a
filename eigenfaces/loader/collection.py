"""Opening of a directory, zip archive or manifest as a list of labeled files."""

import os
import posixpath
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from eigenfaces.errors import CollectionError
from eigenfaces.loader.files import (
    IMAGE_SUFFIX,
    VIDEO_SUFFIX,
    File,
    UnreadableFile,
    filter_images,
    list_directory,
    open_zip,
)
from eigenfaces.loader.labels import extract_labels
from eigenfaces.loader.manifest import (
    ARRAY_HINT,
    MAX_MANIFEST_BYTES,
    FileResolver,
    ManifestEntry,
    is_manifest,
    parse_manifest,
)
from eigenfaces.text import normalize_text

_PATH_RULES = ("none", "folder", "top", "filename")
_EXPECTED_INPUT = "pass a directory, a zip or a list of images"


@contextmanager
def open_collection(path: str | os.PathLike[str], label_rule: str) -> Iterator[list[ManifestEntry]]:
    """Provide the entries of a collection. Their files are readable within the block."""
    root = Path(path)
    if root.is_dir():
        yield _label_files(list_directory(root), root, label_rule, is_zip=False)
    elif not root.is_file():
        raise CollectionError(f"{root}: no such file or directory")
    elif root.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise CollectionError(f"{root} is a workbook: save its sheet as 'CSV UTF-8'")
    elif root.suffix.lower() in (".npy", ".npz", ".mat", ".h5", ".pkl", ".pkz", ".pt"):
        raise CollectionError(f"{root} contains arrays, not image files. {ARRAY_HINT}")
    elif root.suffix == ".safetensors":
        raise CollectionError(f"{root} is a model: {_EXPECTED_INPUT}")
    elif VIDEO_SUFFIX.search(root.name):
        raise CollectionError(f"{root} is one video: pass it to `enroll`, with the person's name")
    elif IMAGE_SUFFIX.search(root.name):
        raise CollectionError(f"{root} is one image: {_EXPECTED_INPUT}")
    elif root.suffix.lower() == ".zip" or zipfile.is_zipfile(root):
        with open_zip(root) as files:
            yield _label_files(files, root, label_rule, is_zip=True)
    else:
        content, resolve = _read_manifest(str(root), str(root)), partial(_find_on_disk, root.parent)
        yield parse_manifest(content, str(root), resolve, label_rule)


def _label_files(
    files: dict[str, File], root: Path, label_rule: str, *, is_zip: bool
) -> list[ManifestEntry]:
    """Label the images by their paths, or by the only manifest among the files."""
    images, unreadable = {}, []
    for path, file in filter_images(files, include_videos=True).items():
        if isinstance(file, UnreadableFile):
            unreadable.append(ManifestEntry(path, "", file))
        else:
            images[path] = file
    if not images:
        raise CollectionError(f"{root} contains no images")

    # A text file among several directories may be unrelated, and the user can pass it directly.
    has_subdirectories = not is_zip and len(set(map(posixpath.dirname, images))) > 1
    uses_paths = label_rule in _PATH_RULES or "(" in label_rule or has_subdirectories
    manifests = {} if uses_paths else _find_manifests(files, dict(images))
    if not manifests:
        root_name = root.stem if is_zip else root.resolve().name
        labels = extract_labels(list(images), label_rule, root_name, is_zip=is_zip)
        return [*map(ManifestEntry, images, labels, images.values(), strict=True), *unreadable]
    if len(manifests) > 1:
        raise CollectionError(
            f"{root} contains several lists of images ({', '.join(manifests)}): pass the one to "
            "use, or use --labels folder or --labels filename"
        )
    [(name, resolve)] = manifests.items()
    entries = parse_manifest(_read_manifest(files[name], name), name, resolve, label_rule)
    listed = {str(entry.file) for entry in entries}
    unlisted = [ManifestEntry(p, "", file) for p, file in images.items() if str(file) not in listed]
    if label_rule == "auto" and len(unlisted) > len(images) / 2:
        raise CollectionError(
            f"{root} contains a list, {name}, that names only {len(images) - len(unlisted)} of its "
            f"{len(images)} images: pass that list itself, or use --labels filename"
        )
    return entries + unlisted + unreadable


def _find_manifests(files: dict[str, File], images: dict[str, File]) -> dict[str, FileResolver]:
    """Return the name of each manifest among the files, with the resolver of its paths."""
    images_by_path = {normalize_text(path): file for path, file in images.items()}

    def find_image(directory: str, path: str) -> File | None:
        path = normalize_text(path)
        relative_to_manifest = posixpath.normpath(posixpath.join(directory, path))
        return images_by_path.get(relative_to_manifest) or images_by_path.get(path)

    manifests: dict[str, FileResolver] = {}
    for name, file in files.items():
        if name.lower().endswith((".csv", ".tsv", ".txt")) and not isinstance(file, UnreadableFile):
            resolve = partial(find_image, normalize_text(posixpath.dirname(name)))
            if is_manifest(_read_manifest(file, name), resolve):
                manifests[name] = resolve
    return manifests


def _read_manifest(file: File, name: str) -> bytes:
    assert not isinstance(file, UnreadableFile)
    try:
        with (Path(file) if isinstance(file, str) else file).open("rb") as stream:
            content = bytes(stream.read(MAX_MANIFEST_BYTES + 1))
    except Exception as error:  # Each decompressor of zipfile has its own exception types.
        raise CollectionError(f"cannot read {name}: {error}") from error
    if len(content) > MAX_MANIFEST_BYTES:
        raise CollectionError(
            f"{name} is too large: the limit for a list is {MAX_MANIFEST_BYTES // 10**6} MB"
        )
    return content


def _find_on_disk(directory: Path, path: str) -> str | None:
    """Resolve a path against the manifest's directory or, as OpenCV does, the working directory."""
    spellings = path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path)
    candidates = (base / spelling for base in (directory, Path()) for spelling in spellings)
    return next((str(candidate) for candidate in candidates if candidate.is_file()), None)

"""Parsing of manifests, which list images with labels: OpenCV's ``path;label`` format, or a CSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple
lazy from _csv import Reader

from eigenfaces.errors import CollectionError
from eigenfaces.loader.files import IMAGE_SUFFIX, File, UnreadableFile
from eigenfaces.loader.labels import unify_case
from eigenfaces.text import normalize_text

type FileResolver = Callable[[str], File | None]
"""Returns the file that a manifest's path refers to, if it exists."""

MAX_MANIFEST_BYTES = 200 * 10**6
ARRAY_HINT = (
    "Load them in Python, shape the images (n, height, width), and call "
    "ef.train(ef.FaceSet(images, labels))"
)
# A column whose heading matches may hold the labels. If several match, the user must choose.
_LABEL_HEADING = re.compile("label|name|person|identity|subject|class", re.IGNORECASE)
_PIXEL_ROW = re.compile(r"(?:[\d.e+-]{1,25}[,;\t ] ?){60}")
_IMAGE_NAME = re.compile(IMAGE_SUFFIX.pattern.removesuffix("$") + r"\b", re.IGNORECASE)
# The spaces after a path, and those between any numbers that end its line.
_SPACES_AFTER_PATH = re.compile(
    f"{_IMAGE_NAME.pattern} +([-\\d. ]+(?=\\r?$))?", re.IGNORECASE | re.MULTILINE
)
_SNIFFED_ROW_COUNT = 100


class ManifestEntry(NamedTuple):
    """A file of a collection, with the path by which it is listed. An empty label means none."""

    path: str
    label: str
    file: File


def parse_manifest(
    content: bytes, name: str, resolve: FileResolver, label_column: str = "auto"
) -> list[ManifestEntry]:
    """Parse a manifest. Error messages refer to it as ``name``."""
    try:
        text = content.decode("utf-8-sig")
        delimiter, path_column = _sniff_format(text, name, resolve)
        _validate_quotes(text, delimiter, name)
        rows = _parse_rows(text, delimiter)
    except (UnicodeDecodeError, csv.Error) as error:
        raise CollectionError(
            f"{name} is not a list in UTF-8 text: in a spreadsheet, save it as 'CSV UTF-8'"
        ) from error

    paths = [_normalize_path(row[path_column]) for row in rows]
    files = [resolve(path) if path else None for path in paths]
    start = next(i for i, path in enumerate(paths) if files[i] or IMAGE_SUFFIX.search(path))
    header = next((row for row in reversed(rows[:start]) if sum(map(bool, row)) > 1), [])
    body = [i for i in range(start, len(rows)) if rows[i][path_column] and rows[i] != header]
    columns = []
    if label_column != "none":
        resolved_rows = [rows[i] for i in body if files[i]]
        columns = _select_label_columns(resolved_rows, header, path_column, label_column, name)
    labels = unify_case(
        [normalize_text(" ".join(_parse_label(rows[i][c]) for c in columns)) for i in body]
    )
    return [
        ManifestEntry(paths[i], label, files[i] or UnreadableFile(paths[i], "no such file"))
        for i, label in zip(body, labels, strict=True)
    ]


def is_manifest(content: bytes, resolve: FileResolver) -> bool:
    """Return whether a text file starts with rows of an existing image and another cell."""
    prefix = content[:20_000].decode("utf-8-sig", "replace")
    if prefix.startswith("path,status,"):  # The output of `identify --csv` holds predictions.
        return False
    try:
        return len(_parse_rows(prefix, _sniff_format(prefix, "", resolve)[0])[0]) > 1
    except CollectionError, csv.Error:
        return False


def _sniff_format(text: str, name: str, resolve: FileResolver) -> tuple[str, int]:
    """Return the delimiter and the column with which the most rows name an existing file."""
    counts: Counter[tuple[str, int]] = Counter()
    for delimiter in ";,\t| ":
        for row in _parse_rows(text[:100_000], delimiter)[:_SNIFFED_ROW_COUNT]:
            counts.update(
                (delimiter, column)
                for column, cell in enumerate(row)
                if cell and resolve(_normalize_path(cell))
            )
        if counts and delimiter == "|":  # A space is the delimiter only if no other one works.
            break
    if not counts and _PIXEL_ROW.search(text[:400_000]):
        raise CollectionError(f"{name} contains pixel values, not file names. {ARRAY_HINT}")
    if not counts:
        cells = re.split(r'[;,\t|"\r\n]', text[:20_000])
        example = next(filter(IMAGE_SUFFIX.search, cells), "")
        suffix = f", such as {example}" if example else ""
        raise CollectionError(
            f"{name} names no image that exists{suffix}: paths are relative to its directory"
        )
    return counts.most_common(1)[0][0]


def _select_label_columns(
    rows: list[list[str]], header: list[str], path_column: int, requested: str, name: str
) -> list[int]:
    columns = [c for c in range(len(rows[0])) if c != path_column and any(row[c] for row in rows)]
    headings = {c: header[c] if header and header[c] else str(c + 1) for c in columns}
    if requested != "auto":
        column_by_key = {
            key: c for c in columns for key in (str(c + 1), normalize_text(headings[c]).casefold())
        }
        key = normalize_text(requested).casefold()
        keys = [key] if key in column_by_key else [part.strip() for part in key.split("+")]
        if all(key in column_by_key for key in keys):
            return [column_by_key[key] for key in keys]
        selected = []
    elif len(columns) > 1:
        selected = [c for c in columns if _LABEL_HEADING.search(headings[c])]
        if header and not all(header[c] for c in columns if c > path_column):
            selected = []  # A cell without a heading may be a part of an unquoted "Lovelace, Ada".
    else:
        selected = columns
    if len(selected) == 1:
        return selected
    if not columns:
        raise CollectionError(f"{name} lists images, but has no column of labels")
    raise CollectionError(
        f"choose the label column of {name} with --labels: it has {', '.join(headings.values())}. "
        "Join two with a plus, as in --labels name+surname"
    )


def _validate_quotes(text: str, delimiter: str, name: str) -> None:
    """Reject an unterminated quote, which would merge the following rows into one cell."""
    reader, line_number = _create_reader(text, delimiter), 1
    try:
        for row in reader:
            is_multiline = reader.line_num > line_number
            if is_multiline and any(_IMAGE_NAME.search(cell.partition("\n")[2]) for cell in row):
                break
            line_number = reader.line_num + 1
        else:
            return
    except csv.Error:  # The cell exceeds the field size limit.
        pass
    raise CollectionError(f'{name}, line {line_number}: a quote (") is opened and not closed')


def _create_reader(text: str, delimiter: str) -> Reader:
    if delimiter == " ":  # The format of CelebA and Caffe, in which the path may contain spaces.
        text = _SPACES_AFTER_PATH.sub(lambda match: re.sub(" +", "\t", match[0]), text)
        delimiter = "\t"
    return csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)


def _parse_rows(text: str, delimiter: str) -> list[list[str]]:
    """Return the non-empty rows, with stripped cells and padded to equal length."""
    stripped = ([cell.strip() for cell in row] for row in _create_reader(text, delimiter))
    rows = [row for row in stripped if any(row)]
    column_count = max(map(len, rows), default=0)
    return [row + [""] * (column_count - len(row)) for row in rows]


def _parse_label(cell: str) -> str:
    """Normalize a label. A spreadsheet may have written 12 as 12.0."""
    return normalize_text(re.sub(r"^(\d+)\.0$", r"\1", cell))


def _normalize_path(cell: str) -> str:
    return cell.replace("\\", "/").removeprefix("./")

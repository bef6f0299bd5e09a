"""Parsing of pair lists: LFW's ``pairs.txt``, or a CSV of two images, a label and a fold."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from eigenfaces.errors import CollectionError
from eigenfaces.loader.files import IMAGE_SUFFIX

_GENUINE_VALUES = {"1", "true", "yes", "same"}
_IMPOSTOR_VALUES = {"0", "-1", "false", "no", "different"}
_DEFAULT_FOLD_COUNT = 10


class Pair(NamedTuple):
    first: str
    second: str
    same: bool
    fold: int


def read_pairs(path: Path) -> list[Pair]:
    rows, is_lfw = _read_rows(path)
    parse_row, fold_size = _parse_lfw_row if is_lfw else _parse_csv_row, 0
    if is_lfw:  # The first line has the numbers of folds and of genuine pairs per fold, or a count.
        (_, counts), *rows = rows
        fold_size = 2 * int(counts[1]) if len(counts) == 2 else 0
    pairs: list[Pair] = []
    for line_number, row in rows:
        fold = len(pairs) // fold_size if fold_size else len(pairs) % _DEFAULT_FOLD_COUNT
        if pair := parse_row(row, fold):
            pairs.append(pair)
        # Before the first pair, a row that names no image is a title or a header.
        elif pairs or is_lfw or IMAGE_SUFFIX.search(row[0]):
            raise CollectionError(
                f"{path}, line {line_number}: expected two images and 1 or 0, got {' '.join(row)!r}"
            )
    if not pairs:
        raise CollectionError(
            f"{path} lists no pairs: each row needs two images, then 1 for one person or 0 for two"
        )
    return pairs


def _read_rows(path: Path) -> tuple[list[tuple[int, list[str]]], bool]:
    """Return the non-empty rows with their line numbers, and whether the format is LFW's."""
    try:
        text = path.read_text("utf-8-sig")
        if is_lfw := bool(re.match(r"\s*\d+([ \t]+\d+)?\s*\n", text)):
            rows = [(number, line.split()) for number, line in enumerate(text.splitlines(), 1)]
        else:
            delimiter = max(",;\t", key=text.count)
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except UnicodeDecodeError as error:
        raise CollectionError(
            f"{path} is not UTF-8 text: in a spreadsheet, save it as 'CSV UTF-8'"
        ) from error
    except csv.Error as error:
        raise CollectionError(f"{path} is not a list of pairs: {error}") from error
    except OSError as error:
        raise CollectionError(f"cannot read {path}: {error.strerror}") from error
    return [(number, row) for number, row in rows if any(row)], is_lfw


def _parse_lfw_row(row: Sequence[str], fold: int) -> Pair | None:
    if len(row) == 3:
        row = row[0], row[1], row[0], row[2]
    if len(row) != 4 or not (row[1] + row[3]).isdecimal():
        return None
    first, second = (f"{name}_{int(number):04}.jpg" for name, number in (row[:2], row[2:]))
    return Pair(first, second, row[0] == row[2], fold)


def _parse_csv_row(row: Sequence[str], default_fold: int) -> Pair | None:
    first, second, label, fold, *_ = (
        cell.replace("\\", "/").removeprefix("./") for cell in [*row, "", "", ""]
    )
    label, fold = label.lower().removesuffix(".0"), fold.removesuffix(".0") or str(default_fold)
    if label not in _GENUINE_VALUES | _IMPOSTOR_VALUES or not (
        first and second and fold.isdecimal()
    ):
        return None
    return Pair(first, second, label in _GENUINE_VALUES, int(fold))

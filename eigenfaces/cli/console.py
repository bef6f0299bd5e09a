"""Terminal output: results go to stdout and messages to stderr, with control characters escaped."""

import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TextIO
lazy import csv
lazy from unicodedata import combining, east_asian_width

import click

from eigenfaces.text import escape_control_characters
lazy from eigenfaces.images.geometry import Box

_MAX_LISTED_COUNT = 10


def print_stdout(text: str = "", *, flush: bool = False) -> None:
    print(escape_control_characters(text), flush=flush)


def print_stderr(text: str, color: str | None = None) -> None:
    sys.stdout.flush()
    click.secho(escape_control_characters(text), fg=color, err=True)


def print_warning(text: str) -> None:
    print_stderr(text, "yellow")


def print_warning_list(heading: str, items: Sequence[str]) -> None:
    """Print a heading and the first few items. An empty list prints nothing."""
    if items:
        print_warning(heading)
        for item in items[:_MAX_LISTED_COUNT]:
            print_stderr(f"  {item}")
        if len(items) > _MAX_LISTED_COUNT:
            print_stderr(f"  and {len(items) - _MAX_LISTED_COUNT:,} more")


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print aligned columns. Importing Rich for this would add a quarter to a query's time."""
    lines = [[escape_control_characters(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(_get_display_width, column)) for column in zip(*lines, strict=True)]
    for index, line in enumerate(lines):
        cells = (c + " " * (w - _get_display_width(c)) for c, w in zip(line, widths, strict=True))
        click.secho("  ".join(cells).rstrip(), bold=index == 0 or None)


def format_box(box: Box | None) -> str:
    return "{},{} {}x{}".format(*box) if box else ""


def create_csv_writer(file: TextIO) -> Callable[[Iterable[object]], object]:
    """Return a function that writes a row, escaping text that a spreadsheet would evaluate."""

    def escape_formula(cell: object) -> object:
        is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{cell}" if is_formula else cell

    writer = csv.writer(file, lineterminator="\n")
    return lambda cells: writer.writerow(map(escape_formula, cells))


def _get_display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)

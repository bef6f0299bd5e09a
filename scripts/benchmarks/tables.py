"""Incremental output of Markdown tables, and the selection of sections on the command line."""

import sys
from collections.abc import Callable, Iterable


class MissingInputError(Exception):
    """A section needs an optional input, and is skipped without it."""


def print_header(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def run_sections(functions: Iterable[Callable[[], None]]) -> None:
    """Run ``report_NAME`` for each NAME on the command line, or all functions."""
    sections = {function.__name__.removeprefix("report_"): function for function in functions}
    if unknown := set(sys.argv[1:]) - set(sections):
        raise SystemExit(f"no section {', '.join(unknown)}: choose from {', '.join(sections)}")
    for name in sys.argv[1:] or sections:
        try:
            sections[name]()
        except MissingInputError as error:
            print(f"Skipped {name}: {error}", file=sys.stderr)

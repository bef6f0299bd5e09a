"""Formatting and sanitizing of numbers, labels and file names."""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence

# A string, so that only a process that uses the pattern compiles it.
_CONTROL_CHARACTERS = r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_MAX_FILE_NAME_BYTES = 150


def pluralize(count: int, noun: str, plural: str | None = None) -> str:
    """Format a count with its noun, as in ``"1,200 faces"``."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def format_distance(distance: float) -> str:
    """Format a cosine distance with three decimals, and a distance in gray levels with none."""
    return f"{distance:.3f}" if distance < 10 else f"{distance:.0f}"


def round_distance(distance: float) -> float:
    """Round to the printed precision, so that passing a printed threshold back has no effect."""
    return float(format_distance(distance))


def format_truncated_list(items: Sequence[str], max_count: int = 3, separator: str = ", ") -> str:
    """Join the first ``max_count`` items, followed by the number of omitted ones."""
    suffix = [f"and {len(items) - max_count:,} more"] if len(items) > max_count else []
    return separator.join([*items[:max_count], *suffix])


def escape_control_characters(text: str) -> str:
    """Escape the characters that would control a terminal, reorder text or break a line."""
    if text.isprintable():
        return text
    return re.sub(_CONTROL_CHARACTERS, lambda match: ascii(match[0])[1:-1], text)


def normalize_text(text: object) -> str:
    """Apply Unicode NFC and collapse whitespace, so that equal labels and paths compare equal."""
    return " ".join(unicodedata.normalize("NFC", str(text)).replace("\0", " ").split())


def sanitize_file_name(text: str) -> str:
    """Convert text to a single path component that is valid on Linux, macOS and Windows."""
    name = re.sub(rf'[\\/:*?"<>|]|{_CONTROL_CHARACTERS}', "_", text)
    name = name.encode()[:_MAX_FILE_NAME_BYTES].decode(errors="ignore")
    name = re.sub(r"^[. ]|[. ]$", "_", name)
    is_reserved = re.match(r"(con|prn|aux|nul|com\d|lpt\d|)(\.|$)", name, re.IGNORECASE)
    return f"_{name}" if is_reserved else name


def generate_numbered_names(name: str) -> Iterator[str]:
    """Yield ``name``, ``name (2)``, ``name (3)`` and so on."""
    return (name if number == 1 else f"{name} ({number})" for number in itertools.count(1))

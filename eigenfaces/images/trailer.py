"""The checksum trailer, which marks a figure or page as this program's unmodified output.

The trailer is an XML comment with the hash of all preceding bytes. Viewers ignore it.
"""

import os
import re
from pathlib import Path

from xxhash import xxh3_64_hexdigest

_TRAILER_PATTERN = rb"\n<!-- eigenfaces ([0-9a-f]{16}) -->\n"
_TRAILER_SIZE = 38


def append_trailer(content: bytes) -> bytes:
    return content + f"\n<!-- eigenfaces {xxh3_64_hexdigest(content)} -->\n".encode()


def has_valid_trailer(path: str | os.PathLike[str]) -> bool:
    try:
        with Path(path).open("rb") as file:
            content_size = file.seek(-_TRAILER_SIZE, os.SEEK_END)
            if not (match := re.fullmatch(_TRAILER_PATTERN, file.read())):
                return False
            file.seek(0)
            return xxh3_64_hexdigest(file.read(content_size)) == match[1].decode()
    except OSError:
        return False

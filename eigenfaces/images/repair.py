"""Repairs of files with intact pixel data that Pillow rejects for their headers or metadata."""

import io
import re
from collections.abc import Callable

from PIL import Image

from eigenfaces.errors import ImageError

_JPEG_START, _JPEG_END, _PNG_SIGNATURE = b"\xff\xd8", b"\xff\xd9", b"\x89PNG\r\n\x1a\n"
_PNG_METADATA_CHUNKS = (b"iTXt", b"zTXt", b"tEXt", b"iCCP")
_NETPBM_CRLF_HEADER = re.compile(rb"P[56]\r\n(?:(?:#[^\n]*\n|\s)*(\d+)){3}\r\n")


def repair_image_file(read_prefix: Callable[[int], bytes]) -> bytes | None:
    """Return a decodable PNG or JPEG with the same pixels, or None if no repair applies.

    ``read_prefix(size)`` returns the file's first ``size`` bytes, or all of them for -1.
    """
    signature = read_prefix(len(_PNG_SIGNATURE))
    if signature.startswith(_PNG_SIGNATURE):
        content = read_prefix(-1)
        repaired = _strip_png_metadata(content)
        return repaired if len(repaired) < len(content) else None
    if signature.startswith(_JPEG_START) and not (content := read_prefix(-1)).endswith(_JPEG_END):
        # The decoder consumes padding only if scan data is missing, which changes the pixels.
        repaired, padded = content + _JPEG_END, content + b"\x55\xaa" * 32 + _JPEG_END
        first, second = (Image.open(io.BytesIO(file)).tobytes() for file in (repaired, padded))
        return repaired if first == second else None
    return None


def repair_netpbm_header(content: bytes, sample_count: int) -> bytes:
    """Convert CRLF to LF in the header of a binary PGM or PPM whose raster is unmodified."""
    if not (header := _NETPBM_CRLF_HEADER.match(content)):
        return content
    raster = content[header.end() :]
    raster_size = sample_count * (1 if int(header[1]) < 256 else 2)
    if len(raster) > raster_size and raster[raster_size:] != b"\r\n":
        raise ImageError("damaged image: a transfer in text mode has changed its bytes")
    return header[0].replace(b"\r", b"") + raster


def _strip_png_metadata(content: bytes) -> bytes:
    chunks, start = [_PNG_SIGNATURE], len(_PNG_SIGNATURE)
    while start < len(content):
        end = start + 12 + int.from_bytes(content[start : start + 4])
        if content[start + 4 : start + 8] not in _PNG_METADATA_CHUNKS:
            chunks.append(content[start:end])
        start = end
    return b"".join(chunks)

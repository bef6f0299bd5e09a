"""Decoding of images to upright uint8 pixels. The content, not the suffix, selects the format."""

import io
import math
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np
from PIL import Image, UnidentifiedImageError
lazy from pillow_heif import register_heif_opener

from eigenfaces.arrays import BoolArray, RealArray, Size, UInt8Array
from eigenfaces.errors import ImageError
from eigenfaces.images.conversion import convert_array, convert_image
lazy from eigenfaces.images.repair import repair_image_file, repair_netpbm_header

type EncodedImage = str | os.PathLike[str] | bytes
type ImageSource = EncodedImage | Image.Image | RealArray | BoolArray

MAX_PIXEL_COUNT = 120_000_000

# An allowlist, because Pillow would pass an EPS file to Ghostscript.
_FORMATS = {"PPM", "JPEG", "MPO", "PNG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "HEIF", "JPEG2000"}
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"mif1", b"msf1")
_VIDEO_SIGNATURE = rb"(?s)\x1a\x45\xdf\xa3|....(ftyp|moov)|RIFF....AVI "
_EXIF_ORIENTATION_TAG = 0x0112
_TRANSPOSE_BY_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_WARNING_FILTER_LOCK = Lock()  # The warning filters are shared by all threads.


class NotAnImageError(ImageError):
    """A file has no image signature, as opposed to being truncated or too large."""


class DecodedImage(NamedTuple):
    """Upright pixels, and the factor by which the decoder reduced the original's resolution."""

    pixels: UInt8Array
    downscale: float = 1.0

    @property
    def original_size(self) -> Size:
        height, width = self.pixels.shape[:2]
        return round(width * self.downscale), round(height * self.downscale)


class _DecodeOptions(NamedTuple):
    min_long_side: int | None
    max_downscale: float
    color: bool

    def get_downscale(self, long_side: int) -> float:
        """Return the largest allowed reduction of an image whose longer side is ``long_side``."""
        return min(long_side / (self.min_long_side or long_side), self.max_downscale)


def read_image(source: ImageSource) -> UInt8Array:
    """Read a path, bytes, Pillow image or array as a grayscale ``(height, width)`` uint8 array."""
    try:
        return decode_image(source).pixels
    except ImageError as error:
        raise add_path_to_error(error, source) from error


def decode_image(
    source: ImageSource,
    min_long_side: int | None = None,
    *,
    max_downscale: float = math.inf,
    color: bool = False,
) -> DecodedImage:
    """Decode an image, at a reduced resolution where the arguments allow that.

    Args:
        min_long_side: The resolution that is needed. An image whose longer side has at least twice
            as many pixels is reduced by an integer factor. By default nothing is reduced.
        max_downscale: The upper bound of that factor.
        color: Decode a color file to RGB instead of grayscale.
    """
    options = _DecodeOptions(min_long_side, max(max_downscale, 1), color)
    if isinstance(source, np.ndarray):
        pixels = convert_array(source)
        if options.get_downscale(max(pixels.shape)) < 2:
            return DecodedImage(pixels)
        source = Image.fromarray(pixels)
    try:
        if isinstance(source, Image.Image):
            return _decode_pixels(source, max(source.size), options)
        return _decode_file(source, options)
    except Exception as error:  # Pillow's decoders raise many exception types for damaged data.
        if isinstance(error, ImageError) and not isinstance(error, NotAnImageError):
            raise
        with suppress(Exception):
            if not isinstance(source, Image.Image) and (
                repaired := repair_image_file(partial(_read_bytes, source))
            ):
                return _decode_file(repaired, options)
        if isinstance(error, ImageError):
            raise
        raise ImageError(f"damaged image ({error})") from error


def open_image(source: EncodedImage) -> Image.Image:
    """Parse an image's header, and reject an oversized image before any pixel is decoded."""
    if not isinstance(source, str | os.PathLike | bytes):
        type_name = type(source).__name__
        raise ImageError(f"expected a path, bytes, Pillow image or array, got {type_name}")
    # The host application may have configured a lower limit in Pillow.
    limit = min(MAX_PIXEL_COUNT, 2 * (Image.MAX_IMAGE_PIXELS or MAX_PIXEL_COUNT))
    size_message = f"image too large: the limit is {limit / 1e6:g} megapixels"
    try:
        with _suppress_warnings():
            image = _open_by_signature(source)
    except Image.DecompressionBombError as error:
        raise ImageError(size_message) from error
    except ImageError:
        raise
    except Exception as error:
        if message := getattr(error, "strerror", None):
            raise ImageError(message.lower()) from error
        raise NotAnImageError(f"damaged image header ({error})") from error
    if image.width * image.height > MAX_PIXEL_COUNT:
        image.close()
        raise ImageError(size_message)
    return image


def get_source_path(source: object) -> str | None:
    """Return the path of an image source, or None if the image is in memory."""
    if isinstance(source, np.ndarray):  # Tested first, because the os.PathLike check is slow.
        return None
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def add_path_to_error(error: ImageError, source: ImageSource) -> ImageError:
    """Return an error of the same type whose message starts with the source's path, if any."""
    path = get_source_path(source)
    return type(error)(f"{path}: {error}" if path else str(error))


def is_blank(pixels: UInt8Array) -> bool:
    """Return whether the intensities differ by at most 1. Even a very dark face exceeds that."""
    center = pixels.size // 2
    if abs(pixels.item(center) - pixels.item(center // 3)) > 1:  # The fast path for most images.
        return False
    return int(pixels.max()) - int(pixels.min()) <= 1


def _decode_file(source: EncodedImage, options: _DecodeOptions) -> DecodedImage:
    with open_image(source) as image:
        if image.format == "PPM" and _read_bytes(source, 4)[2:] == b"\r\n":
            sample_count = image.width * image.height * len(image.getbands())
            image = Image.open(io.BytesIO(repair_netpbm_header(_read_bytes(source), sample_count)))
        long_side = max(image.size)
        if long_side >= 2 * (options.min_long_side or math.inf):
            # The JPEG decoder can skip the chroma planes and the high frequencies.
            downscale = options.get_downscale(long_side)
            width, height = (max(int(side / downscale), 1) for side in image.size)
            image.draft(None if options.color else "L", (width, height))
        return _decode_pixels(image, long_side, options)


def _decode_pixels(image: Image.Image, long_side: int, options: _DecodeOptions) -> DecodedImage:
    """Load, convert, reduce and orient an image whose original longer side is ``long_side``."""
    _load_without_mmap(image)  # Comes first, because loading a TIFF applies its orientation.
    transpose = None
    with suppress(Exception), _suppress_warnings():  # Damaged EXIF data leaves the pixels usable.
        transpose = _TRANSPOSE_BY_ORIENTATION.get(image.getexif().get(_EXIF_ORIENTATION_TAG, 1))
    image = convert_image(image, color=options.color)
    if (factor := int(options.get_downscale(long_side) * max(image.size) / long_side)) > 1:
        image = image.reduce(factor)
    if transpose is not None:
        image = image.transpose(transpose)
    return DecodedImage(np.asarray(image), long_side / max(image.size))


def _load_without_mmap(image: Image.Image) -> None:
    """Hide the file name, since Pillow's memory mapping scrambles an uncompressed, rotated TIFF."""
    filename = vars(image).get("filename", "")
    try:
        vars(image)["filename"] = ""
        image.load()
    finally:
        vars(image)["filename"] = filename


def _open_by_signature(source: EncodedImage) -> Image.Image:
    file = io.BytesIO(source) if isinstance(source, bytes) else Path(source)
    with suppress(UnidentifiedImageError):
        image = Image.open(file)
        if image.format in _FORMATS:
            return image
        image.close()
        raise NotAnImageError(f"the {image.format} format is not supported")

    header = _read_bytes(source, 12)
    if header[4:8] == b"ftyp" and header[8:] in _HEIF_BRANDS:
        _enable_heif()
        return Image.open(file, formats=["HEIF"])
    if re.match(_VIDEO_SIGNATURE, header):
        raise NotAnImageError("a video, not an image: use `eigenfaces watch` for videos")
    raise NotAnImageError("not an image, or its header is damaged" if header else "empty file")


@cache
def _enable_heif() -> None:
    try:
        register_heif_opener()
    except ImportError as error:
        raise ImageError("reading HEIC needs the heic extra: pip install pillow-heif") from error


def _read_bytes(source: EncodedImage, max_size: int = -1) -> bytes:
    with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as stream:
        return stream.read(max_size)


@contextmanager
def _suppress_warnings() -> Iterator[None]:
    """Silence Pillow's warnings about malformed metadata and about large, but allowed, images."""
    with _WARNING_FILTER_LOCK, warnings.catch_warnings(action="ignore"):
        yield

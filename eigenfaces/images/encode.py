"""Encoding of pixels to image files in memory."""

import io

from PIL import Image

from eigenfaces.arrays import UInt8Array


def encode_png(pixels: UInt8Array) -> bytes:
    Image.fromarray(pixels).save(buffer := io.BytesIO(), "PNG", compress_level=1)
    return buffer.getvalue()


def encode_jpeg(pixels: UInt8Array, quality: int) -> bytes:
    Image.fromarray(pixels).save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return buffer.getvalue()

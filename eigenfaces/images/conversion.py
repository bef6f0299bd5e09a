"""Conversion of any color mode and bit depth to 8-bit grayscale or RGB."""

import numpy as np
from PIL import Image

from eigenfaces.arrays import BoolArray, RealArray, UInt8Array
from eigenfaces.errors import ImageError


def convert_image(image: Image.Image, *, color: bool = False) -> Image.Image:
    """Convert to mode L, or to RGB if ``color`` is set and the image has color."""
    if color and image.mode in ("RGB", "RGBA", "P", "CMYK", "YCbCr"):
        return _composite_on_white(image).convert("RGB")
    if image.mode == "F" or image.mode.startswith("I"):  # convert() would clip these at 255.
        return Image.fromarray(_rescale_to_uint8(np.asarray(image)))
    image = image.getchannel("L") if image.mode == "LAB" else _composite_on_white(image)
    return image if image.mode == "L" else image.convert("L")


def convert_array(array: RealArray | BoolArray) -> UInt8Array:
    """Convert a ``(height, width)`` or ``(height, width, channels)`` array to grayscale uint8."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    has_channels = array.ndim == 3 and array.shape[2] <= 4
    if not (array.ndim == 2 or has_channels) or not array.size or array.dtype.kind not in "buif":
        raise ImageError(
            "an image array must be numeric and have the shape (height, width) or "
            f"(height, width, channels), got {array.dtype} of shape {array.shape}"
        )
    pixels = _rescale_to_uint8(array)
    return np.asarray(convert_image(Image.fromarray(pixels))) if has_channels else pixels


def _composite_on_white(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))


def _rescale_to_uint8(values: RealArray | BoolArray) -> UInt8Array:
    """Rescale from the smallest standard range that fits: 0 to 1, or 8, 10, 12 or 16 bits."""
    if values.dtype == np.uint8:
        return np.asarray(values, np.uint8)
    minimum, maximum = float(values.min()), float(values.max())
    is_fractional = values.dtype.kind in "bf"
    white_levels = [1, 255, 65535] if is_fractional else [255, 1023, 4095, 65535]
    if not is_fractional and 255 < maximum <= 4095 and not (values % 257).any():
        white_levels = [65535]  # A dark 8-bit image that was converted to 16 bits.
    overshoot = 0.25 if is_fractional else 0  # Resampling filters can exceed the range.
    for white_level in white_levels:
        if -overshoot * maximum <= minimum and maximum <= (1 + overshoot) * white_level:
            scaled = values.astype(np.float32) * (255 / white_level)
            return scaled.round().clip(0, 255).astype(np.uint8)
    raise ImageError(
        f"pixel values range from {minimum:g} to {maximum:g}: "
        "scale them to 0..1, 0..255 or 0..65535"
    )

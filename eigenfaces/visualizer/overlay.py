"""Drawing of names on video frames."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont

from eigenfaces.arrays import UInt8Array
from eigenfaces.visits import Visit
from eigenfaces.visualizer.style import GREEN, ORANGE, truncate_text


def draw_visits(pixels: UInt8Array, visits: Sequence[Visit]) -> UInt8Array:
    """Return a copy of an RGB frame with a box and a name for each visit."""
    image = Image.fromarray(pixels)
    draw, font_size = ImageDraw.Draw(image), max(min(image.size) // 28, 12)
    font = _load_font(font_size)
    for visit in visits:
        x, y, width, height = visit.box or (0, 0, 0, 0)
        color, text = GREEN if visit.name else ORANGE, truncate_text(visit.name or "unknown", 30)
        draw.rectangle((x, y, x + width, y + height), outline=color, width=max(font_size // 8, 2))
        anchor = x + width / 2, min(y + height + 4, image.height - 1.3 * font_size)
        left, top, right, bottom = draw.textbbox(anchor, text, font, "ma")
        draw.rectangle((left - 4, top - 4, right + 4, bottom + 4), color)
        draw.text(anchor, text, "white", font, "ma")
    return np.asarray(image)


@cache
def _load_font(size: int) -> ImageFont.FreeTypeFont:
    """Load matplotlib's font, since Pillow's default has only Latin letters."""
    return ImageFont.truetype(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), size)

"""The colors, text styles and layouts that all figures share."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle

from eigenfaces.arrays import RealArray
from eigenfaces.storage.outputs import write_with_checksum
from eigenfaces.text import escape_control_characters

TEXT_COLOR, MUTED_COLOR, GRID_COLOR = "#1d2433", "#667085", "#dde1e8"
BLUE, ORANGE, GREEN, PURPLE = "#2563c9", "#d9730d", "#13875b", "#8547c6"
DPI = 130

_CJK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS")
_FONTS = ["DejaVu Sans", *(name for name in _CJK_FONTS if name in fontManager.get_font_names())]
MARGIN, _HEADING_HEIGHT, _TILE_GAP, _LINE_HEIGHT = 0.3, 0.95, 0.1, 0.2  # In inches.


class Tile(NamedTuple):
    """An image with up to two caption lines. It ranges from 0 to 255, or from -1 to 1 if signed."""

    image: RealArray
    caption: str = ""
    detail: str = ""
    is_signed: bool = False
    border_color: str | None = None


def build_text_style(size: float, color: str = TEXT_COLOR, **properties: object) -> dict[str, Any]:
    """Return the properties for text that may come from users, so ``$`` does not start mathtext."""
    return {"fontsize": size, "color": color, "parse_math": False, "family": _FONTS, **properties}


def truncate_text(text: str, max_length: int) -> str:
    """Escape control characters, and replace the middle of a long text by an ellipsis."""
    text = escape_control_characters(text)
    half = max_length // 2
    return text if len(text) <= max_length else f"{text[: half - 1]}…{text[-half:]}"


def create_titled_figure(width: float, height: float, title: str, subtitle: str) -> Figure:
    """Create a figure that has ``height`` inches below its heading."""
    height += _HEADING_HEIGHT
    figure = Figure((width, height), DPI, facecolor="white")
    FigureCanvasAgg(figure)
    left, text_width = MARGIN / width, width - 2 * MARGIN
    title = truncate_text(title, int(7 * text_width))
    subtitle = truncate_text(subtitle, int(14 * text_width))
    figure.text(left, 1 - 0.42 / height, title, **build_text_style(15, weight="bold"))
    figure.text(left, 1 - 0.7 / height, subtitle, **build_text_style(10, MUTED_COLOR))
    return figure


def create_chart(
    title: str, subtitle: str, x_label: str, y_label: str, size: tuple[float, float] = (8, 4.4)
) -> tuple[Figure, Axes]:
    width, height = size
    figure = create_titled_figure(width, height, title, subtitle)
    total = figure.get_figheight()
    axes = figure.add_axes((0.9 / width, 0.7 / total, 1 - 1.25 / width, (height - 0.75) / total))
    axes.set_xlabel(x_label, color=MUTED_COLOR)
    axes.set_ylabel(y_label, color=MUTED_COLOR)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GRID_COLOR)
    axes.tick_params(which="both", color=GRID_COLOR, labelcolor=MUTED_COLOR)
    axes.grid(color=GRID_COLOR, linewidth=0.6)
    axes.set_axisbelow(True)
    return figure, axes


def plot_image_grid(
    rows: Sequence[Sequence[Tile]], title: str, subtitle: str, tile_width: float = 1.35
) -> Figure:
    """Draw rows of tiles on one ``Axes`` in inch units, which is far faster than one per tile."""
    tiles = [*row for row in rows]
    tile_height = tile_width * tiles[0].image.shape[0] / tiles[0].image.shape[1]
    line_count = any(tile.caption for tile in tiles) + any(tile.detail for tile in tiles)
    x_step, y_step = tile_width + _TILE_GAP, tile_height + _LINE_HEIGHT * line_count + 0.16
    width = max(max(map(len, rows)) * x_step - _TILE_GAP, 0.078 * len(subtitle)) + 2 * MARGIN
    height = len(rows) * y_step + 0.12

    figure = create_titled_figure(width, height, title, subtitle)
    bounds = 0, 0, 1, height / figure.get_figheight()
    axes = figure.add_axes(bounds, xlim=(0, width), ylim=(height, -0.03))
    axes.set_axis_off()
    for row_index, row in enumerate(rows):
        for column_index, tile in enumerate(row):
            x, y = MARGIN + column_index * x_step, row_index * y_step
            _draw_tile(axes, tile, x, y, tile_width, tile_height)
    return figure


def encode_figure(figure: Figure, suffix: str = ".png") -> bytes:
    """Return the content of a file with this suffix."""
    file_format = suffix.lower().removeprefix(".")
    options: dict[str, Any] = {"pil_kwargs": {"compress_level": 3}} if file_format == "png" else {}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(buffer := io.BytesIO(), format=file_format, **options)
    return buffer.getvalue()


def write_figure(figure: Figure, path: Path) -> None:
    write_with_checksum(path, encode_figure(figure, path.suffix))


def _draw_tile(axes: Axes, tile: Tile, x: float, y: float, width: float, height: float) -> None:
    extent = x, x + width, y + height, y
    image = AxesImage(
        axes, cmap="gray", extent=extent, interpolation="bicubic", interpolation_stage="data"
    )
    image.set(data=tile.image, clim=(-1, 1) if tile.is_signed else (0, 255))
    axes.add_image(image)
    if tile.border_color:
        axes.add_patch(Rectangle((x, y), width, height, fill=False, ec=tile.border_color, lw=3))
    lines = (tile.caption, 10, TEXT_COLOR), (tile.detail, 8.5, MUTED_COLOR)
    for line_number, (text, size, color) in enumerate(lines, 1):
        text, style = (
            truncate_text(text, int(width * 130 / size)),
            build_text_style(size, color, ha="center"),
        )
        axes.text(x + width / 2, y + height + _LINE_HEIGHT * line_number, text, **style)

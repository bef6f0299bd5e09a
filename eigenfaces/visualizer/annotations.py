"""A photo with an annotated box on each face."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from eigenfaces.arrays import FloatArray
from eigenfaces.images.decode import ImageSource, decode_image
from eigenfaces.images.geometry import Box
from eigenfaces.visualizer.style import (
    MARGIN,
    build_text_style,
    create_titled_figure,
    truncate_text,
)

_LINE_HEIGHT, _COLUMN_WIDTH, _CHARACTER_WIDTH, _LABEL_HEIGHT = 0.24, 2.7, 0.085, 0.4  # In inches.


class Annotation(NamedTuple):
    box: Box
    name: str
    detail: str
    color: str
    landmarks: FloatArray | None = None


def plot_annotated_photo(
    source: ImageSource, annotations: Sequence[Annotation], title: str, subtitle: str
) -> Figure:
    """Draw the names below the faces or, if they would overlap, numbers with a legend."""
    image = decode_image(source, 1200, color=True)
    width, height = image.original_size
    inches_per_pixel = (12 if len(annotations) > 20 else 8) / max(width, height)
    labels = [truncate_text(annotation.name, 24) for annotation in annotations]
    uses_numbers = not all(labels) or _has_overlaps(annotations, labels, inches_per_pixel)
    numbered = list(enumerate(zip(annotations, labels, strict=True), 1))
    legend = [
        (f"{n}  {label}  {a.detail}", a.color)
        for n, (a, label) in numbered
        if uses_numbers and label
    ]

    photo_width, photo_height = width * inches_per_pixel, height * inches_per_pixel
    page_width = max(photo_width + 2 * MARGIN, 6.2)
    line_count = math.ceil(len(legend) / int((page_width - MARGIN) // _COLUMN_WIDTH))
    legend_height = MARGIN + line_count * _LINE_HEIGHT
    figure = create_titled_figure(page_width, photo_height + legend_height, title, subtitle)
    page_height = figure.get_figheight()
    axes = figure.add_axes(
        (
            MARGIN / page_width,
            legend_height / page_height,
            photo_width / page_width,
            photo_height / page_height,
        )
    )
    axes.imshow(image.pixels, cmap="gray", vmin=0, vmax=255, extent=(0, width, height, 0))
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    for number, ((box, _, detail, color, landmarks), label) in numbered:
        x, y, box_width, box_height = box
        axes.add_patch(Rectangle((x, y), box_width, box_height, fill=False, ec=color, lw=2))
        if landmarks is not None:
            marker_size = min(4 * box_width * inches_per_pixel, 4)
            axes.plot(*landmarks.T, "o", c="white", mec=color, mew=0.4, ms=marker_size)
        style = build_text_style(
            10, "white", ha="center", va="top", bbox={"fc": color, "lw": 0, "pad": 2}
        )
        text = str(number) if uses_numbers else f"{label}\n{detail}"
        axes.text(x + box_width / 2, y + box_height, text, **style)
    for index, (text, color) in enumerate(legend):
        column, line = divmod(index, line_count)
        left, top = MARGIN + column * _COLUMN_WIDTH, legend_height - (line + 1.2) * _LINE_HEIGHT
        figure.text(left / page_width, top / page_height, text, **build_text_style(10, color))
    return figure


def _has_overlaps(
    annotations: Sequence[Annotation], labels: Sequence[str], inches_per_pixel: float
) -> bool:
    """Return whether any label would overlap another label or a face."""
    face_bounds = [(x, y, x + width, y + height) for (x, y, width, height), *_ in annotations]
    label_bounds = []
    for (left, _, right, bottom), label in zip(face_bounds, labels, strict=True):
        center, half_width = (
            (left + right) / 2,
            max(len(label), 5) * _CHARACTER_WIDTH / inches_per_pixel / 2,
        )
        label_bounds.append(
            (
                center - half_width,
                bottom,
                center + half_width,
                bottom + _LABEL_HEIGHT / inches_per_pixel,
            )
        )
    return any(
        a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
        for index, a in enumerate(label_bounds)
        for b in (*label_bounds[:index], *face_bounds)
    )

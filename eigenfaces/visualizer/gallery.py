"""Writing of all figures of a face space to a directory."""

import io
import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from eigenfaces.arrays import sample_evenly
from eigenfaces.images.decode import ImageSource, get_source_path
from eigenfaces.images.trailer import has_valid_trailer
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.loader.inspection import DetectMode
from eigenfaces.model import Model
from eigenfaces.parallel import ProgressCallback, ignore_progress
from eigenfaces.storage.outputs import require_replaceable, write_with_checksum
from eigenfaces.visualizer import charts, faceness, grids
from eigenfaces.visualizer.facespace import FaceSpace
from eigenfaces.visualizer.style import encode_figure

type _Renderer = Callable[[FaceSpace], Figure | bytes]

_GALLERY_FILE_NAME = re.compile(
    r"(mean-face|eigenfaces(-swinging)?|spectrum|fisherfaces|face-map|(reconstruction|face-or-not)-.*)"
    r"\.(png|gif)"
)


def write_gallery(
    source: Model | FaceSet,
    output_directory: str | os.PathLike[str],
    images: Sequence[ImageSource] = (),
    *,
    ks: grids.ComponentCounts | None = None,
    detect: DetectMode = "auto",
    progress: ProgressCallback = ignore_progress,
) -> list[Path]:
    """Write the figures for which there are enough faces, and return their paths.

    It replaces an earlier gallery in the directory, and no other file.

    Args:
        images: The images to reconstruct at each of ``ks``. The default is three of the faces.
        detect: Whether to reconstruct an image's main face (``"always"``) or the entire image
            (``"never"``). By default, the entire image is used only if it has no face.
    """
    space = FaceSpace(source)
    grids.resolve_component_counts(ks, space)  # An invalid k fails before anything is written.
    renderers = _select_renderers(space, images, ks, detect)
    paths = [Path(output_directory, name) for name in renderers]
    for path in paths:
        require_replaceable(path)
    Path(output_directory).mkdir(parents=True, exist_ok=True)
    # The entire earlier gallery is removed, since it may show a person who has been forgotten.
    for path in Path(output_directory).iterdir():
        if (
            _GALLERY_FILE_NAME.fullmatch(path.name)
            and not path.is_symlink()
            and has_valid_trailer(path)
        ):
            path.unlink()
    for completed, (path, render) in enumerate(zip(paths, renderers.values(), strict=True), 1):
        output = render(space)
        write_with_checksum(path, output if isinstance(output, bytes) else encode_figure(output))
        progress("Drawing", completed, len(renderers))
    return paths


def _select_renderers(
    space: FaceSpace,
    images: Sequence[ImageSource],
    ks: grids.ComponentCounts | None,
    detect: DetectMode,
) -> dict[str, _Renderer]:
    """Map the name of each file to the function that renders it."""
    renderers: dict[str, _Renderer] = {"mean-face.png": grids.mean_face}
    rank, faces = space.pca.k, space.faces
    if rank > 0:
        renderers |= {"eigenfaces.png": grids.eigenface_grid, "spectrum.png": charts.spectrum}
        if space.embedder and space.embedder.method.fit_discriminant:
            renderers["fisherfaces.png"] = grids.fisherface_grid
    if rank > 1:
        renderers["face-map.png"] = charts.face_map
    if rank > 3:
        renderers["reconstruction-error.png"] = charts.reconstruction_error

    examples = [
        (_format_title(image, number), space.extract_crop(image, detect))
        for number, image in enumerate(images, 1)
    ] or [(faces.paths[index], faces.images[index]) for index in sample_evenly(len(faces), 3)]
    for number, (title, crop) in enumerate(examples, 1):
        # The number makes the name unique, and only letters and digits of the title are used.
        stem = re.sub(r"[\W_]+", "-", title.rsplit(".", 1)[0])[-40:].strip("-")
        renderers[f"reconstruction-{number}-{stem}.png"] = partial(
            grids.reconstructions, crop=crop, ks=ks, name=title
        )
        if images and rank > 3:
            renderers[f"face-or-not-{number}-{stem}.png"] = partial(
                faceness.face_or_not, image=images[number - 1], name=title
            )
    if rank > 0:
        renderers["eigenfaces-swinging.gif"] = _encode_animation
    return renderers


def _encode_animation(space: FaceSpace) -> bytes:
    first, *others = grids.swing_frames(space)
    buffer = io.BytesIO()
    first.save(
        buffer, "GIF", save_all=True, append_images=others, duration=90, loop=0, optimize=False
    )
    return buffer.getvalue()


def _format_title(image: ImageSource, number: int) -> str:
    path = get_source_path(image)
    return "/".join(Path(path).parts[-2:]) if path else f"image {number}"

"""Figures that are grids of face images: the mean face, eigenfaces and reconstructions."""

import io
from collections.abc import Sequence
from itertools import batched
from typing import Literal

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from eigenfaces.arrays import FloatArray, UInt8Array
from eigenfaces.errors import EigenfacesError, OptionError
from eigenfaces.visualizer.facespace import FaceSpace, FaceSpaceLike, to_face_space
from eigenfaces.visualizer.style import BLUE, Tile, encode_figure, plot_image_grid
lazy from eigenfaces.images.fidelity import measure_fidelity

type ComponentCounts = Sequence[int | Literal["all"]]

_DEFAULT_KS = (0, 3, 10, 20, 40, 100, 200)
_ANIMATION_STD_COUNT = 2.5


def mean_face(space: FaceSpaceLike) -> Figure:
    space = to_face_space(space)
    tile = Tile(space.reshape_to_images(space.pca.mean))
    return plot_image_grid([[tile]], "The mean face", f"The average of {space.description}", 4)


def eigenface_grid(space: FaceSpaceLike, count: int = 24) -> Figure:
    """Draw the leading eigenfaces with their explained variance ratios."""
    space = _require_components(space)
    pca = space.extend_pca(count).leading(count)
    tiles = []
    for index, image in enumerate(space.reshape_to_images(pca.components)):
        caption = f"{index + 1}{' (dropped)' if index < space.matched_components.start else ''}"
        detail = f"{pca.variance_shares[index]:.1%} of variance"
        tiles.append(Tile(_normalize_contrast(image), caption, detail, is_signed=True))
    subtitle = (
        f"These {pca.k} hold {pca.variance_shares.sum():.0%} of the variance in "
        f"{space.description}. White adds light, and black takes it away."
    )
    return plot_image_grid(_wrap_tiles(tiles), "Eigenfaces", subtitle)


def fisherface_grid(space: FaceSpaceLike, count: int = 24) -> Figure:
    """Draw the discriminant directions of a ``fisher`` model."""
    space = to_face_space(space)
    embedder = space.embedder
    if embedder is None or embedder.transform is None or not embedder.method.fit_discriminant:
        raise EigenfacesError("Fisherfaces need a model that was trained with the fisher method")
    directions = embedder.transform.T[:count] @ embedder.space.components[embedder.drop :]
    tiles = [
        Tile(_normalize_contrast(image), str(number), is_signed=True)
        for number, image in enumerate(space.reshape_to_images(directions), 1)
    ]
    subtitle = f"The directions that best tell people apart, in {space.description}"
    return plot_image_grid(_wrap_tiles(tiles), "Fisherfaces", subtitle)


def reconstructions(
    space: FaceSpaceLike, crop: UInt8Array, ks: ComponentCounts | None = None, name: str = "a face"
) -> Figure:
    """Draw a face's reconstruction at each of ``ks``. ``crop`` has the size of the faces."""
    space = to_face_space(space)
    counts, pca = resolve_component_counts(ks, space), space.pca
    coordinates = pca.project(crop.ravel())
    tiles = []
    for k in counts:
        image = space.reshape_to_images(pca.reconstruct(coordinates[:k])).round().clip(0, 255)
        psnr, ssim = measure_fidelity(crop, image)
        suffix = " (mean)" if k == 0 else " (all)" if k == pca.k and space.is_full_rank else ""
        detail = "exact" if np.isinf(psnr) else f"{psnr:.1f} dB, SSIM {ssim:.2f}"
        tiles.append(Tile(image, f"k = {k}{suffix}", detail))
    tiles.append(Tile(crop, "original", border_color=BLUE))
    subtitle = f"From the eigenfaces of {space.description}, with PSNR and SSIM: higher is closer."
    return plot_image_grid(_wrap_tiles(tiles, 10), f"Reconstructing {name}", subtitle)


def resolve_component_counts(ks: ComponentCounts | None, space: FaceSpace) -> list[int]:
    """Validate ``ks`` against the rank, and extend the space's PCA to cover them."""
    max_k = max((len(space.faces) if k == "all" else k for k in ks or ()), default=0)
    rank = (space.extend_pca(max_k) if max_k > 0 else space.pca).k
    if ks is None:
        return [*(k for k in _DEFAULT_KS if k < rank), rank]
    counts = [rank if k == "all" else k for k in ks]
    if invalid := [k for k in counts if not 0 <= k <= rank]:
        raise OptionError(f"each k must be between 0 and {rank}, or 'all', got {invalid[0]}")
    return counts


def swing_frames(space: FaceSpaceLike, count: int = 6, frames: int = 24) -> list[Image.Image]:
    """Return an animation in which each leading eigenface oscillates around the mean face."""
    space = _require_components(space)
    pca = space.extend_pca(count).leading(count)
    mean = space.reshape_to_images(pca.mean)
    amplitudes = _ANIMATION_STD_COUNT * np.sqrt(pca.variances)[:, None] * pca.components
    tiles = [
        Tile(mean, f"eigenface {number}", f"{ratio:.1%} of variance")
        for number, ratio in enumerate(pca.variance_shares, 1)
    ]
    figure = plot_image_grid(
        [tiles],
        "What each eigenface changes",
        f"The mean of {space.description}, moved by {_ANIMATION_STD_COUNT} standard deviations "
        "each way",
    )
    background = Image.open(io.BytesIO(encode_figure(figure))).convert("L")
    extents = [image.get_window_extent() for image in figure.axes[0].images]
    # Only the faces change, so they are pasted onto copies of one rendered figure.
    animation = [background.copy() for _ in range(frames)]
    for frame, phase in zip(animation, np.sin(np.arange(frames) * 2 * np.pi / frames), strict=True):
        for amplitude, extent in zip(space.reshape_to_images(amplitudes), extents, strict=True):
            face = Image.fromarray((mean + phase * amplitude).clip(0, 255).astype(np.uint8))
            face = face.resize(
                (round(extent.width) + 1, round(extent.height) + 1), Image.Resampling.BICUBIC
            )
            frame.paste(face, (int(extent.x0), int(background.height - extent.y1)))
    return animation


def _require_components(space: FaceSpaceLike) -> FaceSpace:
    space = to_face_space(space)
    if not space.pca.k:
        raise EigenfacesError("eigenfaces need at least two different faces")
    return space


def _normalize_contrast(image: FloatArray) -> FloatArray:
    """Scale a signed image so that all but its extreme values lie between -1 and 1."""
    return image / float(np.quantile(np.abs(image), 0.998) or 1)


def _wrap_tiles(tiles: list[Tile], column_count: int = 8) -> list[tuple[Tile, ...]]:
    return list(batched(tiles, column_count, strict=False))

"""Face detection by the distance from face space: the "face map" of Turk and Pentland (1991)."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view

from eigenfaces.arrays import FloatArray, UInt8Array, normalize_vectors, sample_evenly
from eigenfaces.detection.alignment import locate_faces_in_crops
from eigenfaces.errors import EigenfacesError
from eigenfaces.images.decode import ImageSource, decode_image
from eigenfaces.images.filters import blur_images
from eigenfaces.images.geometry import SimilarityTransform, get_center, resize_image
from eigenfaces.images.pyramid import Pyramid
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.pipeline import detect
from eigenfaces.subspace.pca import fit_pca_up_to_rank
from eigenfaces.subspace.projection import Subspace
from eigenfaces.text import pluralize
from eigenfaces.visualizer.facespace import FaceSpaceLike, to_face_space
from eigenfaces.visualizer.style import BLUE, GRID_COLOR, MUTED_COLOR, ORANGE, create_titled_figure

_WINDOW_SIZE = 24
_WINDOW_REGION = SimilarityTransform(0.04j, 0.78)  # From eyebrows to chin, in face coordinates.
_COMPONENT_COUNT = 8
_MAX_FACE_COUNT = 200
_SCALES = 1.15 ** np.arange(14)  # The image's shorter side, in windows.
_MAX_SCANNED_AREA = 60_000


def face_or_not(space: FaceSpaceLike, image: ImageSource, name: str = "this image") -> Figure:
    """Plot each window's distance from face space, and compare it with that of held-out faces.

    Windows are high-pass filtered and contrast-normalized, or a blank wall would be the nearest.
    The test is unreliable on entire photos, so the figure also states the detector's result.
    """
    pca, face_distances = _fit_window_space(to_face_space(space).faces)
    pixels = decode_image(image, 500).pixels
    height, width = pixels.shape
    base_scale = _WINDOW_SIZE / min(width, height)
    sizes = [(round(width * base_scale * s), round(height * base_scale * s)) for s in _SCALES]
    distance_maps = [
        _compute_distance_map(pca, resize_image(pixels, size))
        for size in sizes
        if size[0] * size[1] < _MAX_SCANNED_AREA or size == sizes[0]
    ]
    distances = min(distance_maps, key=lambda distance_map: distance_map.min())
    scale = width / (distances.shape[1] + _WINDOW_SIZE - 1)
    top, left = np.unravel_index(distances.argmin(), distances.shape)

    is_face = distances.min() <= np.quantile(face_distances, 0.9)
    verdict = "as near as a face" if is_face else "farther than nearly all faces"
    detected = pluralize(count, "face") if (count := len(detect(pixels))) else "no face"
    subtitle = (
        f"Its nearest window lies {distances.min():.2f} from the space of {pca.k} eigenfaces: "
        f"{verdict}. This test is rough; the detector finds {detected}"
    )
    figure = create_titled_figure(11, 3.8, f"Face or not: {name}", subtitle)
    image_axes, map_axes, histogram_axes = figure.subplots(
        1, 3, gridspec_kw={"left": 0.03, "right": 0.97, "top": 0.76, "bottom": 0.13, "wspace": 0.12}
    )
    image_axes.imshow(pixels, cmap="gray", vmin=0, vmax=255, extent=(0, width, height, 0))
    x_corners, y_corners = _WINDOW_SIZE * np.array([[0, 1, 1, 0, 0], [0, 0, 1, 1, 0]])
    image_axes.plot(scale * (left + x_corners), scale * (top + y_corners), c=ORANGE, lw=2)
    inset = scale * (_WINDOW_SIZE - 1) / 2
    map_axes.imshow(distances, cmap="gray", extent=(inset, width - inset, height - inset, inset))
    for axes, title in (image_axes, "the nearest window"), (map_axes, "the face map: dark is near"):
        axes.set(
            xlim=(0, width),
            ylim=(height, 0),
            xticks=[],
            yticks=[],
            facecolor=GRID_COLOR,
            frame_on=False,
        )
        axes.set_title(title, color=MUTED_COLOR, size=10)
    _plot_histograms(histogram_axes, face_distances, distances.ravel())
    return figure


def _fit_window_space(faces: FaceSet) -> tuple[Subspace, FloatArray]:
    """Fit a PCA to face windows. Returns it with the distances of a held-out quarter."""
    if len(faces) < 5:
        raise EigenfacesError("classifying faces and non-faces needs at least five faces")
    crops = [Pyramid(faces.images[index]) for index in sample_evenly(len(faces), _MAX_FACE_COUNT)]
    regions = [SimilarityTransform(get_center(faces.size), min(faces.size))] * len(crops)
    if alignment := faces.preprocessing.alignment:
        regions = [
            face.transform @ _WINDOW_REGION for face in locate_faces_in_crops(crops, alignment)
        ]
    # No window of a scan is aligned exactly, so the training windows are jittered.
    jitters = np.random.default_rng(0).uniform(-1, 1, (len(crops), 4)).view(complex).tolist()
    windows = [
        crop.warp_region(
            region @ SimilarityTransform(0.02 * shift, 1 + 0.07 * axis),
            _WINDOW_SIZE,
            (_WINDOW_SIZE,) * 2,
        )
        for crop, region, (shift, axis) in zip(crops, regions, jitters, strict=True)
    ]
    vectors = _normalize_windows(np.array(list(map(_apply_high_pass, windows))))
    is_held_out = np.arange(len(vectors)) % 4 == 3
    pca = fit_pca_up_to_rank(vectors[~is_held_out], _COMPONENT_COUNT)
    return pca, pca.distance_from_space(vectors[is_held_out])


def _plot_histograms(axes: Axes, face_distances: FloatArray, window_distances: FloatArray) -> None:
    bins = np.linspace(0, 1.6, 49).tolist()
    histograms = (
        (face_distances, "unseen faces", BLUE),
        (window_distances, "its windows", MUTED_COLOR),
    )
    for values, label, color in histograms:
        weights = np.full(len(values), 1 / len(values))
        axes.hist(values, bins, weights=weights, color=color, alpha=0.7, label=label)
    axes.axvline(float(window_distances.min()), ymax=0.7, color=ORANGE, lw=2, label="the nearest")
    axes.set(xlabel="distance from face space", yticks=[])
    axes.spines[["left", "top", "right"]].set_visible(False)
    axes.margins(y=0.45)  # Leaves space for the legend.
    axes.legend(frameon=False, fontsize=9, loc="upper right")


def _compute_distance_map(pca: Subspace, pixels: UInt8Array) -> FloatArray:
    rows = sliding_window_view(_apply_high_pass(pixels), (_WINDOW_SIZE, _WINDOW_SIZE))
    squared = [pca.compute_projection(_normalize_windows(row)).squared_residuals for row in rows]
    return np.sqrt(np.array(squared, np.float32))


def _apply_high_pass(pixels: UInt8Array) -> FloatArray:
    distances: FloatArray = pixels - blur_images(pixels, _WINDOW_SIZE / 12)
    return distances


def _normalize_windows(windows: FloatArray) -> FloatArray:
    vectors = windows.reshape(len(windows), -1).astype(np.float32)
    vectors -= vectors.mean(axis=1, keepdims=True)
    # The offset maps a flat window to the constant vector, which is orthogonal to all faces.
    return normalize_vectors(vectors + 1e-3)

"""Charts of a face space: its spectrum, its reconstruction error and a map of its faces."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter

from eigenfaces.arrays import FloatArray, sample_evenly
from eigenfaces.errors import EigenfacesError
from eigenfaces.subspace.pca import fit_pca
from eigenfaces.visualizer.facespace import FaceSpaceLike, to_face_space
from eigenfaces.visualizer.style import BLUE, ORANGE, build_text_style, create_chart

_MAX_RECONSTRUCTED_COUNT = 500


def spectrum(space: FaceSpaceLike) -> Figure:
    """Plot each component's explained variance ratio and their cumulative sum, and mark k."""
    space = to_face_space(space)
    ratios, matched = space.pca.variance_shares, space.matched_components
    if not len(ratios):
        raise EigenfacesError("a spectrum needs at least two different faces")
    ks, cumulative = np.arange(1, len(ratios) + 1), ratios.cumsum()
    figure, axes = create_chart(
        "How much each eigenface explains",
        f"The spectrum of {space.description}",
        "number of eigenfaces, k",
        "fraction of the variance",
    )
    axes.plot(ks, cumulative, color=BLUE, lw=2.2, label="the first k together")
    axes.plot(ks, ratios, ".-", color=ORANGE, lw=1.2, ms=5, label="the k-th alone")
    axes.set(xscale="log", ylim=(0, 1.03))
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False, loc="upper left")

    if matched:
        k = min(matched.stop, len(ratios))
        label = f"k = {len(matched)} keeps {ratios[matched.start : k].sum():.0%}"
        label += f", after dropping {matched.start}" if matched.start else ""
        axes.axvspan(matched.start + 1, k, color=BLUE, alpha=0.07, lw=0)
    else:
        k = min(int(np.searchsorted(cumulative, 0.95)) + 1, len(ratios))
        label = f"k = {k} keeps {cumulative[k - 1]:.0%}"
    axes.vlines(k, 0, cumulative[k - 1], color=BLUE, lw=1, ls="--")
    axes.plot(k, cumulative[k - 1], "o", color=BLUE)
    alignment, offset = ("right", -8) if k**2 > len(ratios) else ("left", 8)
    style = build_text_style(11, BLUE, ha=alignment, weight="bold")
    axes.annotate(
        label, (k, cumulative[k - 1] / 2), (offset, 0), textcoords="offset points", **style
    )
    return figure


def reconstruction_error(space: FaceSpaceLike) -> Figure:
    """Plot the reconstruction error against k, for training faces and for held-out faces."""
    faces = to_face_space(space).faces
    matrix = faces.matrix[sample_evenly(len(faces), _MAX_RECONSTRUCTED_COUNT)]
    if len(matrix) < 5:
        raise EigenfacesError("comparing errors needs at least five faces")
    is_held_out = np.arange(len(matrix)) % 5 == 4
    pca = fit_pca(matrix[~is_held_out])
    figure, axes = create_chart(
        "Reconstruction error as k grows",
        f"Eigenfaces of {np.sum(~is_held_out)} faces; {is_held_out.sum()} others were held out",
        "number of eigenfaces, k",
        "root mean square error, in gray levels",
    )
    curves = (~is_held_out, "training faces", BLUE), (is_held_out, "unseen faces", ORANGE)
    for mask, label, color in curves:
        coordinates, squared_norms = pca.compute_projection(matrix[mask])
        explained = np.cumsum([0, *np.mean(coordinates.astype(float) ** 2, axis=0)])
        errors = np.sqrt(np.maximum(squared_norms.mean() - explained, 0) / matrix.shape[1])
        axes.plot(errors, color=color, lw=2.2, label=label)
    axes.set(xlim=(0, max(pca.k, 1)), ylim=(0, None))
    axes.legend(frameon=False)
    return figure


def face_map(space: FaceSpaceLike) -> Figure:
    """Plot the faces on the first two components, as thumbnails where those do not overlap."""
    space = to_face_space(space)
    pca = space.pca.leading(2)
    if pca.k < 2:
        raise EigenfacesError("a map needs at least three different faces")
    coordinates = pca.project(space.faces.matrix)
    x_label, y_label = (
        f"eigenface {i + 1} ({pca.variance_shares[i]:.0%} of variance)" for i in (0, 1)
    )
    subtitle = f"{space.description}; those without a thumbnail are dots"
    subtitle += ", colored by person" if len(space.faces.people) > 1 else ""
    figure, axes = create_chart(
        "Faces on the first two eigenfaces", subtitle, x_label, y_label, (9.5, 6.4)
    )
    colors, (x, y) = space.faces.compute_subject_ids() % 20, coordinates.T
    axes.scatter(x, y, c=colors, cmap="tab20", s=16, lw=0, vmin=0, vmax=19)
    axes.margins(0.07)
    for index in _select_non_overlapping(coordinates / np.ptp(coordinates, axis=0), 0.085, 0.135):
        image = space.faces.images[index]
        thumbnail = OffsetImage(image, zoom=40 / max(image.shape), cmap="gray", clim=(0, 255))
        axes.add_artist(AnnotationBbox(thumbnail, coordinates[index], frameon=False))
    return figure


def _select_non_overlapping(points: FloatArray, width: float, height: float) -> list[int]:
    """Greedily select points whose rectangles do not overlap, starting with the outermost."""
    selected: list[int] = []
    is_available = np.ones(len(points), bool)
    for index in np.argsort(-np.hypot(*points.T)).tolist():
        if is_available[index]:
            selected.append(index)
            is_available &= (np.abs(points - points[index]) > (width, height)).any(axis=1)
    return selected

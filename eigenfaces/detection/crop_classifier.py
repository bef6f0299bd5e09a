"""Classification of crops as faces or non-faces.

An edge descriptor costs a hundredth of a landmark fit, so landmarks are fitted only in crops whose
edges resemble those of no verified face.
"""

import numpy as np

from eigenfaces.arrays import (
    ArrayProtocol,
    BoolArray,
    FloatArray,
    IndexArray,
    UInt8Array,
    generate_batch_slices,
    normalize_vectors,
    sample_evenly,
)
from eigenfaces.detection.records import MIN_CROP_LOGIT
from eigenfaces.detection.regions import fit_landmarks_in_crops
from eigenfaces.images.filters import blur_images
from eigenfaces.images.pyramid import Pyramid

_MIN_FACE_CORRELATION = 0.55  # The edges of non-face images correlate less with those of a face.
_MAX_REFERENCE_COUNT, _MAX_SEED_COUNT = 100, 3000
_MIN_COUNT_FOR_MEAN = 16  # In a smaller set, one non-face image shifts the mean descriptor.
_BATCH_SIZE = 1024


def compute_edge_descriptors(crops: UInt8Array) -> FloatArray:
    """Return the vertical gradients of ``(n, h, w)`` crops at 12x16 pixels, as unit vectors."""
    thumbnails = blur_images(crops[:, :: max(crops.shape[1] // 32, 1)], 0.5, (12, 16))
    return normalize_vectors((thumbnails[:, 1:] - thumbnails[:, :-1]).reshape(len(crops), -1))


def sample_edge_descriptors(crops: ArrayProtocol[np.uint8]) -> FloatArray:
    return compute_edge_descriptors(crops[sample_evenly(len(crops), _MAX_REFERENCE_COUNT)])


def classify_by_landmarks(crops: UInt8Array) -> BoolArray:
    """Return whether the landmark fit accepts each crop as a face."""
    detections = fit_landmarks_in_crops([Pyramid(crop) for crop in crops])
    return np.array([detection.logit >= MIN_CROP_LOGIT for detection in detections], bool)


def classify_by_references(crops: UInt8Array, reference_edges: FloatArray) -> BoolArray:
    """Return whether each crop has the edges of a reference face or passes the landmark fit."""
    correlations = compute_edge_descriptors(crops) @ reference_edges.T
    is_face: BoolArray = correlations.max(axis=1) >= _MIN_FACE_CORRELATION
    if not is_face.all():
        is_face[~is_face] = classify_by_landmarks(crops[~is_face])
    return is_face


def classify_by_propagation(
    crops: UInt8Array, indices: IndexArray, references: ArrayProtocol[np.uint8] | None = None
) -> BoolArray:
    """Return whether each of ``crops[indices]``, of which most are faces, is one.

    The face label propagates along similar edge descriptors, starting from ``references`` or else
    from the mean descriptor. This also accepts faces that are too dark for the landmark fit.
    """
    is_face = np.zeros(len(indices), bool)
    if not len(indices):
        return is_face
    batches = generate_batch_slices(len(indices), _BATCH_SIZE)
    edges = np.concatenate([compute_edge_descriptors(crops[indices[batch]]) for batch in batches])

    def propagate_from(seeds: FloatArray) -> None:
        while len(seeds) and len(pending := np.flatnonzero(~is_face)):
            seeds = seeds[sample_evenly(len(seeds), _MAX_SEED_COUNT)]
            correlations = [
                (edges[pending[batch]] @ seeds.T).max(axis=1)
                for batch in generate_batch_slices(len(pending), _BATCH_SIZE)
            ]
            accepted = pending[np.concatenate(correlations) >= _MIN_FACE_CORRELATION]
            is_face[accepted], seeds = True, edges[accepted]

    if references is not None:
        propagate_from(sample_edge_descriptors(references))
    elif len(indices) >= _MIN_COUNT_FOR_MEAN:
        propagate_from(normalize_vectors(edges.mean(axis=0, keepdims=True)))
    pending = np.flatnonzero(~is_face)
    accepted = pending[classify_by_landmarks(crops[indices[pending]])]
    is_face[accepted] = True
    propagate_from(edges[accepted])
    return is_face

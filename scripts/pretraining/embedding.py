"""Fitting of the pretrained embedding space, and of the tail of its impostor similarities."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from eigenfaces.arrays import (
    FloatArray,
    IndexArray,
    UInt8Array,
    generate_batch_slices,
    normalize_vectors,
)
from eigenfaces.detection.landmarks import LandmarkRegressor
from eigenfaces.detection.records import Detection
from eigenfaces.features.descriptor import FaceDescriptor
from eigenfaces.images.pyramid import Pyramid
from eigenfaces.pretrained.weights import Tensor
from eigenfaces.subspace.discriminant import fit_within_class_whitening
from eigenfaces.subspace.pca import fit_pca
from scripts.pretraining.augmentation import jitter_transform, list_camera_effects
from scripts.pretraining.examples import Example

_BLOCK_WEIGHTS = 1, 1, 1, 0.55, 0.55, 0.15  # The standard deviation of each descriptor block.
_PCA_COMPONENT_COUNT, _EMBEDDING_SIZE = 1600, 600
_RIDGE = 0.25
# The leading directions encode sex, age and ancestry. Dividing by this power of the variance costs
# a little accuracy, and keeps impostors of the same demographic group from scoring much higher.
_WHITENING_POWER = 0.1
_CAMERA_DIRECTION_COUNT = 5
_TAIL_RATES = np.geomspace(1e-2, 1e-5, 7)


def fit_embedding_space(
    examples: Sequence[Example], regressor: LandmarkRegressor, rng: np.random.Generator
) -> dict[Tensor, NDArray[np.number]]:
    descriptor, images = FaceDescriptor(regressor.mean_landmarks), [e.pixels for e in examples]
    transforms = [regressor.estimate_transform(example.landmarks) for example in examples]
    starts = [jitter_transform(transform, rng, 0.02, 0.04, 0.08) for transform in transforms]
    detections = regressor.fit_landmarks(list(map(Pyramid, images)), starts, early_reject=False)
    blocks = _compute_blocks(descriptor, images, detections)
    scale = np.concatenate(
        [
            np.full(block.shape[1], np.sqrt(block.var(axis=0).sum()) / weight, np.float32)
            for block, weight in zip(blocks, _BLOCK_WEIGHTS, strict=True)
        ]
    )
    descriptors, subject_ids = np.hstack(blocks) / scale, np.array([e.subject_id for e in examples])

    sample, camera_shifts = slice(None, None, 12), []
    for effect in list_camera_effects(rng):
        changed = _compute_blocks(descriptor, list(map(effect, images[sample])), detections[sample])
        camera_shifts.append((np.hstack(changed) / scale - descriptors[sample]).mean(axis=0))
    is_held_out, shifts = subject_ids % 4 == 0, np.array(camera_shifts)
    mean, projection = _fit_projection(descriptors[~is_held_out], subject_ids[~is_held_out], shifts)
    held_out = normalize_vectors((descriptors[is_held_out] - mean) @ projection.T)
    tail = _fit_impostor_tail(held_out, subject_ids[is_held_out])

    mean, projection = _fit_projection(descriptors, subject_ids, shifts)
    variances = normalize_vectors((descriptors - mean) @ projection.T).var(axis=0)
    # Scaling both the columns and the rows lets every weight use most of the int8 range.
    column_norms = np.linalg.norm(projection, axis=0) + 1e-6 * np.abs(projection).max()
    gains = np.abs(projection / column_norms).max(axis=1) / 127
    return {
        Tensor.DESCRIPTOR_MEAN: mean * scale,
        Tensor.DESCRIPTOR_SCALE: scale / column_norms,
        Tensor.PROJECTION: np.round(projection / column_norms / gains[:, None]).astype(np.int8),
        Tensor.PROJECTION_GAINS: gains,
        Tensor.EMBEDDING_VARIANCES: variances / variances.sum(),
        Tensor.IMPOSTOR_TAIL: tail,
    }


def _fit_projection(
    descriptors: FloatArray, subject_ids: IndexArray, camera_shifts: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the mean and the map of PCA, nuisance removal, within-subject whitening and PCA."""
    pca = fit_pca(descriptors, _PCA_COMPONENT_COUNT)
    camera_directions = np.linalg.svd(camera_shifts @ pca.components.T).Vh
    complement = camera_directions[_CAMERA_DIRECTION_COUNT:].T
    coordinates = pca.project(descriptors) @ complement
    whitening = fit_within_class_whitening(coordinates, subject_ids, _RIDGE)
    leading = fit_pca(coordinates @ whitening, _EMBEDDING_SIZE)
    scaled = leading.components * leading.variances[:, None] ** -_WHITENING_POWER
    return pca.mean, (scaled @ (complement @ whitening).T @ pca.components).astype(np.float32)


def _fit_impostor_tail(embeddings: FloatArray, subject_ids: IndexArray) -> FloatArray:
    """Fit the similarity that a fraction r of impostor pairs exceeds as ``a + b * log(1 / r)``."""
    similarities = (embeddings @ embeddings.T)[subject_ids[:, None] < subject_ids]
    tail = np.polyfit(-np.log(_TAIL_RATES), np.quantile(similarities, 1 - _TAIL_RATES), 1)[::-1]
    print(f"impostor tail: {tail.round(4)}", flush=True)
    return tail


def _compute_blocks(
    descriptor: FaceDescriptor, images: Sequence[UInt8Array], detections: Sequence[Detection]
) -> list[FloatArray]:
    batches = [
        descriptor.compute_blocks(list(map(Pyramid, images[batch])), detections[batch])
        for batch in generate_batch_slices(len(images), 256)
    ]
    return list(map(np.concatenate, zip(*batches, strict=True)))

"""The pretrained embedding space, which the ``universal`` method uses."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import FloatArray, Int8Array, generate_batch_slices, normalize_vectors
from eigenfaces.detection.records import Detection
from eigenfaces.features.descriptor import FaceDescriptor
from eigenfaces.images.pyramid import Pyramid
from eigenfaces.pretrained.weights import Tensor, load_mean_landmarks, load_tensor

_DEQUANTIZED_ROW_COUNT = 40  # This many rows of the projection fit in the CPU cache as floats.


class PretrainedSpace(NamedTuple):
    """A linear map that combines the pretraining set's PCA and its within-subject whitening.

    Attributes:
        mean, scale: ``(d,)``, which standardize the descriptor.
        projection: ``(k, d)``, quantized to int8.
        gains: ``(k,)``, the scale of each quantized row.
    """

    descriptor: FaceDescriptor
    mean: FloatArray
    scale: FloatArray
    projection: Int8Array
    gains: FloatArray

    def embed_detections(
        self, images: Sequence[Pyramid], detections: Sequence[Detection]
    ) -> FloatArray:
        """Return ``(n, k)`` unit vectors, whose cosine similarity is high for one subject."""
        descriptors = np.hstack(self.descriptor.compute_blocks(images, detections))
        standardized = ((descriptors - self.mean) / self.scale).T
        blocks = [
            self.projection[rows].astype(np.float32) @ standardized
            for rows in generate_batch_slices(len(self.projection), _DEQUANTIZED_ROW_COUNT)
        ]
        return normalize_vectors(np.ascontiguousarray(np.concatenate(blocks).T) * self.gains)


@cache
def load_pretrained_space() -> PretrainedSpace:
    return PretrainedSpace(
        FaceDescriptor(load_mean_landmarks()),
        load_tensor(Tensor.DESCRIPTOR_MEAN, np.float32),
        load_tensor(Tensor.DESCRIPTOR_SCALE, np.float32),
        load_tensor(Tensor.PROJECTION, np.int8),
        load_tensor(Tensor.PROJECTION_GAINS, np.float32),
    )


@cache
def load_embedding_variances() -> FloatArray:
    """Return each dimension's fraction of the pretraining set's variance."""
    return load_tensor(Tensor.EMBEDDING_VARIANCES, np.float32)


def get_embedding_size() -> int:
    return len(load_embedding_variances())

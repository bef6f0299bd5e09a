"""The record of one face, which the pipeline produces and every later stage consumes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenfaces.arrays import FloatArray, UInt8Array
from eigenfaces.detection.records import Detection
from eigenfaces.images.geometry import Box
lazy from eigenfaces.features.export import export_embedding
lazy from eigenfaces.features.quality import estimate_quality


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Face:
    """One face of an image.

    Attributes:
        crop: The aligned face, in grayscale.
        detection: Its position in the original image. An image that is used as a crop has none.
        context_crop: The face with its surroundings, from which it can be embedded again.
        identity_vector: Its unit vector in the pretrained space, once that has been computed.
        is_verified: Whether the crop has been classified as a face.
        saliency: Its prominence, which is comparable among the faces of one image or video.
    """

    crop: UInt8Array
    detection: Detection | None = None
    context_crop: UInt8Array | None = None
    identity_vector: FloatArray | None = None
    is_verified: bool = False
    saliency: float = 0.0

    def __repr__(self) -> str:
        if self.detection is None:
            return "Face(box=None)"
        return f"Face(box={self.box}, confidence={self.confidence:.3f}, quality={self.quality:.2f})"

    @property
    def box(self) -> Box | None:
        """x, y, width and height in the upright image, or None if the image is used as a crop."""
        return self.detection.box if self.detection else None

    @property
    def landmarks(self) -> FloatArray:
        """The x and y coordinates of the landmarks in the upright image, ``(30, 2)``."""
        return self.get_detection().landmarks

    @property
    def confidence(self) -> float:
        """The estimated probability that this is a face."""
        return self.get_detection().confidence

    @property
    def quality(self) -> float:
        """How reliable a match with this face is, from 0 to 1."""
        return estimate_quality(self.crop, self.get_detection())

    @property
    def embedding(self) -> FloatArray:
        """The float32 vector for ``compare_embeddings`` and ``ReferenceSet``."""
        return export_embedding(self.get_identity_vector(), self.get_detection().logit)

    def get_detection(self) -> Detection:
        assert self.detection is not None, "the image was used as a crop, without detection"
        return self.detection

    def get_identity_vector(self) -> FloatArray:
        assert self.identity_vector is not None, "add_embeddings has not been called"
        return self.identity_vector


def stack_crops(faces: Sequence[Face]) -> UInt8Array:
    return np.array([face.crop for face in faces])


def stack_identity_vectors(faces: Sequence[Face]) -> FloatArray:
    return np.array([face.get_identity_vector() for face in faces])

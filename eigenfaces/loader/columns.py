"""The per-face arrays of a ``FaceSet``."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from eigenfaces.arrays import ArrayProtocol, BoolArray, IndexArray, UInt8Array, concatenate_arrays
from eigenfaces.features.embedding import get_embedding_size


class EmbeddingColumn(NamedTuple):
    """``(n, k)`` identity vectors. Only the rows marked in ``is_computed`` are valid."""

    vectors: ArrayProtocol[np.floating]
    is_computed: ArrayProtocol[np.bool]

    @classmethod
    def allocate_empty(cls, face_count: int) -> Self:
        vectors = np.zeros((face_count, get_embedding_size()), np.float32)
        return cls(vectors, np.zeros(face_count, bool))

    @classmethod
    def from_vectors(cls, vectors: ArrayProtocol[np.floating]) -> Self:
        return cls(vectors, np.ones(len(vectors), bool))


@dataclass(frozen=True, eq=False)
class FaceColumns:
    """Sequences with one entry for each face. The arrays of a stored model may be lazy.

    Attributes:
        is_enrolled: Whether a face was added to a trained model, and so may exist nowhere else.
        context_crops: As in ``Face``. Only a set of photos has them.
        embeddings: Present once any face has been embedded.
        originals: The input images, if the constructor of ``FaceSet`` had to resize any.
    """

    crops: ArrayProtocol[np.uint8]
    labels: tuple[str, ...]
    paths: tuple[str, ...]
    is_enrolled: BoolArray
    context_crops: ArrayProtocol[np.uint8] | None = None
    embeddings: EmbeddingColumn | None = None
    originals: tuple[UInt8Array, ...] | None = None

    def select_faces(self, indices: IndexArray) -> FaceColumns:
        embeddings, originals = self.embeddings, self.originals
        return FaceColumns(
            self.crops[indices],
            tuple(self.labels[index] for index in indices),
            tuple(self.paths[index] for index in indices),
            self.is_enrolled[indices],
            None if self.context_crops is None else self.context_crops[indices],
            embeddings
            and EmbeddingColumn(embeddings.vectors[indices], embeddings.is_computed[indices]),
            originals and tuple(originals[index] for index in indices),
        )

    def append_faces(self, other: FaceColumns) -> FaceColumns:
        """Concatenate. Context crops and originals are kept only if both sides have them."""
        context_crops = embeddings = None
        if self.context_crops is not None and other.context_crops is not None:
            context_crops = concatenate_arrays(self.context_crops, other.context_crops)
        if self.embeddings or other.embeddings:
            first, second = self.get_embedding_column(), other.get_embedding_column()
            embeddings = EmbeddingColumn(
                concatenate_arrays(first.vectors, second.vectors),
                concatenate_arrays(first.is_computed, second.is_computed),
            )
        return FaceColumns(
            concatenate_arrays(self.crops, other.crops),
            self.labels + other.labels,
            self.paths + other.paths,
            np.concatenate([self.is_enrolled, other.is_enrolled]),
            context_crops,
            embeddings,
            self.originals and other.originals and self.originals + other.originals,
        )

    def get_embedding_column(self) -> EmbeddingColumn:
        return self.embeddings or EmbeddingColumn.allocate_empty(len(self.labels))

"""The interface of an embedder, and the embedder of the pretrained space."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Protocol

import numpy as np

from eigenfaces.arrays import (
    FloatArray,
    normalize_vectors,
)
from eigenfaces.errors import OptionError
from eigenfaces.features.embedding import get_embedding_size, load_embedding_variances
from eigenfaces.features.face import Face, stack_identity_vectors
from eigenfaces.recognizer.options import Options
from eigenfaces.subspace.rules import count_components


class Embedder(Protocol):
    @property
    def k(self) -> int:
        """The number of principal components that it uses."""
        ...

    @property
    def embedding_size(self) -> int: ...
    @property
    def explained_variance_ratio(self) -> float: ...

    def embed_faces(self, faces: Sequence[Face]) -> FloatArray:
        """Return ``(n, embedding_size)`` embeddings."""
        ...

    def compute_pair_distance(self, pair: Sequence[Face]) -> float: ...


def compute_cosine_distances(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return one minus the cosine similarity of ``(n, k)`` and ``(m, k)`` unit vectors."""
    distances: FloatArray = np.maximum(1 - first @ second.T, 0)
    return distances


@dataclass(frozen=True, eq=False)
class PretrainedEmbedder:
    """Selects and scales the coordinates of the pretrained space, as ``options`` request."""

    options: Options

    @property
    def k(self) -> int:
        return len(load_embedding_variances()[self._components])

    @property
    def embedding_size(self) -> int:
        return self.k

    @property
    def explained_variance_ratio(self) -> float:
        return min(float(load_embedding_variances()[self._components].sum()), 1.0)

    @cached_property
    def is_identity(self) -> bool:
        """Whether the options leave the pretrained space unchanged."""
        return self.k == get_embedding_size() and not self._whitens

    def embed_faces(self, faces: Sequence[Face]) -> FloatArray:
        return self.transform_vectors(stack_identity_vectors(faces))

    def transform_vectors(self, identity_vectors: FloatArray) -> FloatArray:
        if self.is_identity:
            return identity_vectors
        if self._whitens:
            identity_vectors = identity_vectors / np.sqrt(load_embedding_variances())
        return normalize_vectors(identity_vectors[:, self._components])

    def compute_pair_distance(self, pair: Sequence[Face]) -> float:
        embeddings = self.embed_faces(pair)
        return compute_cosine_distances(embeddings[:1], embeddings[1:]).item()

    @property
    def _whitens(self) -> bool:
        return self.options.whiten or self.options.standardize

    @cached_property
    def _components(self) -> slice:
        size, k, drop = get_embedding_size(), self.options.k, self.options.drop
        count = count_components(k or "all", load_embedding_variances(), 1, size)
        if drop >= size or (isinstance(k, Integral) and drop + count > size):
            raise OptionError(
                f"the universal method has {size} components, so k plus drop must be between "
                f"1 and {size}, got k={k} and drop={drop}"
            )
        return slice(drop, min(drop + count, size))

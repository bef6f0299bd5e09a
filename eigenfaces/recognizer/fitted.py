"""The embedder and the matcher of the methods whose subspace is fitted to the user's faces."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from eigenfaces.arrays import (
    FloatArray,
    IndexArray,
    RealArray,
    compute_euclidean_distances,
    compute_squared_norms,
    normalize_vectors,
)
from eigenfaces.features.face import Face, stack_crops
from eigenfaces.recognizer.matchers import Ranking
from eigenfaces.recognizer.methods import FittedMethod
from eigenfaces.recognizer.options import Options
from eigenfaces.subspace.projection import Projection, Subspace
lazy from eigenfaces.subspace.search import Index

# Whitening adds this fraction of the mean variance to each variance, so that near duplicates among
# the faces do not turn noise into the largest coordinate.
_VARIANCE_REGULARIZATION = 0.1
# The residual holds most of a probe's energy and little identity. This weight of it separates
# impostors in a small subspace, and is negligible in a large one.
_RESIDUAL_WEIGHT = 0.04


@dataclass(frozen=True, eq=False)
class FittedEmbedder:
    """Projects descriptors onto a subspace that was fitted to the user's faces.

    Attributes:
        space: The PCA of the descriptors, including the dropped components.
        transform: The map from the retained coordinates to embeddings, if the method has one.
        flip_signs: The signs that map an embedding to that of the flipped face. A training set with
            every flipped face has only symmetric and antisymmetric components.
        uses_residual: Whether a probe's distance from the subspace adds to its distance. That
            requires every reference to lie within the subspace.
    """

    method: FittedMethod
    space: Subspace
    drop: int
    transform: FloatArray | None
    flip_signs: FloatArray | None
    uses_residual: bool

    @classmethod
    def from_projection(
        cls,
        method: FittedMethod,
        space: Subspace,
        projection: Projection,
        subject_ids: IndexArray,
        options: Options,
    ) -> Self:
        """Fit the transform to the projection of ``method.extract_training_descriptors``."""
        coordinates = projection.coordinates[:, options.drop :]
        power = 0.5 if options.whiten else method.whitening_power
        transform = None
        if power or method.fit_discriminant:
            variances = space.variances[options.drop :]
            offset = _VARIANCE_REGULARIZATION * variances.sum() / max(len(variances), 1)
            # Dividing by the offset gives a direction outside the subspace the scale 1.
            is_regularized = offset and not options.whiten
            scales = (1 + variances / offset) ** -power if is_regularized else variances**-power
            transform = np.diag(scales)
            if method.fit_discriminant:
                class_ids = np.resize(subject_ids, len(coordinates))
                discriminant = method.fit_discriminant(
                    coordinates * scales, class_ids, method.ridge
                )
                transform = scales[:, None] * discriminant
            transform = transform.astype(np.float32)

        flip_signs = None
        if method.flip_descriptors:
            original, flipped = np.split(coordinates, 2)
            flip_signs = np.where(np.vecdot(original.T, flipped.T) < 0, -1, 1).astype(np.float32)
        uses_residual = method.uses_residual and not projection.squared_residuals.any()
        return cls(method, space, options.drop, transform, flip_signs, uses_residual)

    @property
    def k(self) -> int:
        return self.space.k - self.drop

    @property
    def embedding_size(self) -> int:
        return self.k if self.transform is None else self.transform.shape[1]

    @property
    def explained_variance_ratio(self) -> float:
        return float(self.space.variance_shares[self.drop :].sum())

    def embed_faces(self, faces: Sequence[Face]) -> FloatArray:
        descriptors = self.method.extract_descriptors(stack_crops(faces))
        return self.embed_coordinates(self.space.project(descriptors))

    def embed_coordinates(self, coordinates: FloatArray) -> FloatArray:
        """Map principal coordinates, including the dropped ones, to embeddings."""
        return self._normalize(self._apply_transform(coordinates))

    def compute_pair_distance(self, pair: Sequence[Face]) -> float:
        descriptors = self.method.extract_descriptors(stack_crops(pair))
        return float(self.compute_distance_matrix(descriptors)[0, 1])

    def compute_distance_matrix(self, descriptors: RealArray) -> FloatArray:
        """Return the ``(n, n)`` distances between faces that need not lie within the subspace."""
        centered = self.space.center_samples(descriptors)
        coordinates = centered @ self.space.components.T
        vectors = self._apply_transform(coordinates)
        if self.uses_residual:
            residuals = centered - coordinates @ self.space.components
            vectors = np.hstack([vectors, _RESIDUAL_WEIGHT**0.5 * residuals])
        vectors = self._normalize(vectors)
        return self._convert_euclidean(compute_euclidean_distances(vectors, vectors))

    def convert_distances(self, euclidean: FloatArray, probes: Projection) -> FloatArray:
        """Convert ``(n, top)`` Euclidean distances between embeddings to the method's distances."""
        distances = self._convert_euclidean(euclidean)
        if not self.uses_residual:
            return distances
        squared_residuals = probes.squared_residuals[:, None]
        if not self.method.uses_cosine:
            return np.sqrt(distances**2 + squared_residuals)
        # The references lie within the subspace, so a residual only increases the probe's norm.
        norms = compute_squared_norms(self._apply_transform(probes.coordinates))[:, None] + 1e-30
        return 1 - (1 - distances) * np.sqrt(norms / (norms + _RESIDUAL_WEIGHT * squared_residuals))

    def _apply_transform(self, coordinates: FloatArray) -> FloatArray:
        retained = coordinates[:, self.drop :]
        return retained if self.transform is None else retained @ self.transform

    def _normalize(self, vectors: FloatArray) -> FloatArray:
        return normalize_vectors(vectors) if self.method.uses_cosine else vectors

    def _convert_euclidean(self, distances: FloatArray) -> FloatArray:
        """For unit vectors, half of the squared Euclidean distance is the cosine distance."""
        return distances**2 / 2 if self.method.uses_cosine else distances


@dataclass(frozen=True, eq=False)
class NeighborMatcher:
    """Ranks subjects by their nearest reference in a fitted subspace."""

    embedder: FittedEmbedder
    embeddings: FloatArray
    subject_ids: IndexArray

    def rank_faces(self, faces: Sequence[Face], top: int) -> list[Ranking]:
        descriptors = self.embedder.method.extract_descriptors(stack_crops(faces))
        return self.rank_descriptors(descriptors, top)

    def rank_descriptors(self, descriptors: RealArray, top: int) -> list[Ranking]:
        if top == 1:
            distances, indices = self.search_descriptors(descriptors, 1)
            return [
                [pair]
                for pair in zip(indices[:, 0].tolist(), distances[:, 0].tolist(), strict=True)
            ]
        # This many neighbors always include ``top`` distinct subjects.
        neighbor_count = int(self._descending_reference_counts[: top - 1].sum()) + 1
        rankings = []
        for distances, indices in zip(
            *self.search_descriptors(descriptors, neighbor_count), strict=True
        ):
            first = np.sort(np.unique(self.subject_ids[indices], return_index=True)[1])[:top]
            rankings.append(
                list(zip(indices[first].tolist(), distances[first].tolist(), strict=True))
            )
        return rankings

    def search_descriptors(self, descriptors: RealArray, top: int) -> tuple[FloatArray, IndexArray]:
        return self.search_projection(self.embedder.space.compute_projection(descriptors), top)

    def search_projection(self, probes: Projection, top: int) -> tuple[FloatArray, IndexArray]:
        """Return the distances and the indices of each probe's nearest references.

        If the method flips faces, there are ``top`` results for the probe and ``top`` for the
        flipped probe, merged by distance, so a reference can appear twice.
        """
        embeddings, n = self.embedder.embed_coordinates(probes.coordinates), len(probes.coordinates)
        top = min(top, len(self.embeddings))
        if self.embedder.flip_signs is None:
            distances, indices = self._index.search(embeddings, top)
        else:
            flipped = embeddings * self.embedder.flip_signs
            distances, indices = self._index.search(np.concatenate([embeddings, flipped]), top)
            distances = np.concatenate([distances[:n], distances[n:]], axis=1)
            indices = np.concatenate([indices[:n], indices[n:]], axis=1)
            order = np.arange(n)[:, None], distances.argsort(kind="stable")
            distances, indices = distances[order], indices[order]
        return self.embedder.convert_distances(distances, probes), indices

    @cached_property
    def _descending_reference_counts(self) -> IndexArray:
        return np.sort(np.bincount(self.subject_ids))[::-1]

    @cached_property
    def _index(self) -> Index:
        return Index(self.embeddings)

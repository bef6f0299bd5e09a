"""Rank-1 accuracy as a function of k, from truncations of one subspace."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np

from eigenfaces.arrays import IndexArray
from eigenfaces.errors import OptionError
from eigenfaces.evaluation.results import SWEPT_DROPS
from eigenfaces.features.embedding import get_embedding_size
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.model import Model
from eigenfaces.recognizer.embedders import PretrainedEmbedder
from eigenfaces.recognizer.fitted import FittedEmbedder, NeighborMatcher
from eigenfaces.recognizer.matchers import CentroidMatcher
from eigenfaces.recognizer.options import Options
from eigenfaces.trainer.subspaces import fit_to_faces, project_crops, sample_training_faces

_DEFAULT_KS = (1, 2, 3, 5, 10, 20, 40, 70, 100, 150, 200, 400)

type _Predictor = Callable[[Options, int], IndexArray]
"""Maps options and their ``drop + k`` to the nearest subject id of each test face."""


def validate_ks(ks: Sequence[int] | None) -> None:
    if ks is not None and not (len(ks) and all(isinstance(k, Integral) and k > 0 for k in ks)):
        raise OptionError(f"each k must be a count of 1 or more, got {list(ks)}")


def sweep_k(model: Model, test: FaceSet, ks: Sequence[int] | None) -> dict[tuple[int, int], int]:
    """Count the test faces with rank 1, for each ``(drop, k)`` within the subspace's rank."""
    matcher, labels = model.recognizer.matcher, np.array(list(model.faces.people))
    if isinstance(matcher, CentroidMatcher):
        rank, predict = get_embedding_size(), _create_centroid_predictor(matcher, test)
    else:
        if ks is not None and (required := max(ks) + max(SWEPT_DROPS)) > matcher.embedder.space.k:
            options = replace(model.options, k=required, drop=0)
            matcher = fit_to_faces(matcher.embedder.method, options, model.faces).matcher
        rank = matcher.embedder.space.k
        predict = _create_neighbor_predictor(matcher, model.faces, test)

    def count_correct(drop: int, k: int) -> int:
        subject_ids = predict(replace(model.options, k=k, drop=drop), drop + k)
        return int((labels[subject_ids] == test.labels).sum())

    return {
        (drop, k): count_correct(drop, k)
        for drop in SWEPT_DROPS
        for k in map(int, _DEFAULT_KS if ks is None else ks)
        if drop + k <= rank
    }


def _create_centroid_predictor(matcher: CentroidMatcher, test: FaceSet) -> _Predictor:
    def predict_subjects(options: Options, component_count: int) -> IndexArray:
        truncated = CentroidMatcher(PretrainedEmbedder(options), matcher.templates)
        subject_ids: IndexArray = truncated.compute_distances(test.get_embeddings()).argmin(axis=1)
        return subject_ids

    return predict_subjects


def _create_neighbor_predictor(
    matcher: NeighborMatcher, references: FaceSet, test: FaceSet
) -> _Predictor:
    method, space, subject_ids = (
        matcher.embedder.method,
        matcher.embedder.space,
        matcher.subject_ids,
    )
    sample = sample_training_faces(subject_ids)
    training = space.compute_projection(
        method.extract_training_descriptors(references.images[sample])
    )
    probes = space.compute_projection(method.extract_descriptors(test.images))
    coordinates = training.coordinates[: len(sample)]
    if len(sample) < len(subject_ids):
        coordinates = project_crops(matcher.embedder, references.images)

    def predict_subjects(options: Options, component_count: int) -> IndexArray:
        embedder = FittedEmbedder.from_projection(
            method,
            space.leading(component_count),
            training.truncate_coordinates(component_count),
            subject_ids[sample],
            options,
        )
        embeddings = embedder.embed_coordinates(coordinates[:, :component_count])
        truncated = NeighborMatcher(embedder, embeddings, subject_ids)
        _, indices = truncated.search_projection(probes.truncate_coordinates(component_count), 1)
        return subject_ids[indices[:, 0]]

    return predict_subjects

"""Splitting of faces into training and test sets, without leakage through duplicates."""

from collections.abc import Iterator
from numbers import Integral
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from eigenfaces.arrays import IndexArray, generate_batch_slices, group_indices
from eigenfaces.errors import CollectionError, OptionError
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.recognizer.templates import NEAR_DUPLICATE_SIMILARITY

_TRAINING_ONLY = -1


class Split(NamedTuple):
    train: FaceSet
    test: FaceSet


def assign_stratified_folds(faces: FaceSet, fold_count: int, seed: int) -> IndexArray:
    """Return each face's fold, or -1 for the only distinct face of a subject.

    Each subject's faces are distributed round-robin. Duplicates and near duplicates share a fold.
    """
    if not isinstance(fold_count, Integral) or fold_count < 2:
        raise OptionError(f"folds must be a count of 2 or more, got {fold_count}")
    if seed < 0:
        raise OptionError(f"seed must be 0 or more, got {seed}")
    representatives = _find_duplicate_representatives(faces)
    is_representative = representatives == np.arange(len(faces))
    subject_ids = faces.compute_subject_ids()
    counts = np.bincount(subject_ids[is_representative], minlength=subject_ids.max() + 1)
    is_testable = is_representative & (counts[subject_ids] > 1)
    shuffled = np.random.default_rng(seed).permutation(len(faces))
    if not len(shuffled := shuffled[is_testable[shuffled]]):
        raise CollectionError(
            "cross-validation needs two different images of a person: add some, or use --test"
        )
    fold_ids = np.full(len(faces), _TRAINING_ONLY)
    by_subject = shuffled[np.argsort(subject_ids[shuffled], kind="stable")]
    fold_ids[by_subject] = np.arange(len(by_subject)) % fold_count
    return fold_ids[representatives]


def generate_cross_validation_splits(faces: FaceSet, fold_count: int, seed: int) -> Iterator[Split]:
    fold_ids = assign_stratified_folds(faces, fold_count, seed)
    for fold_id in range(fold_ids.max() + 1):
        yield Split(faces[fold_ids != fold_id], faces[fold_ids == fold_id])


def remove_training_duplicates(test: FaceSet, train: FaceSet) -> FaceSet:
    training_ids = set(train.compute_face_ids())
    is_new = np.array([face_id not in training_ids for face_id in test.compute_face_ids()])
    if not is_new.any():
        raise CollectionError("all the test images are also training images")
    return test[is_new]


def count_near_duplicates(test: FaceSet, train: FaceSet) -> int:
    """Count the test faces that are near duplicates of a training face, if both have embeddings."""
    if not (test.columns.embeddings and train.columns.embeddings):
        return 0
    probes, references = test.get_embeddings(), train.get_embeddings()
    return sum(
        int(((probes[batch] @ references.T).max(axis=1) >= NEAR_DUPLICATE_SIMILARITY).sum())
        for batch in generate_batch_slices(len(test), 256)
    )


def _find_duplicate_representatives(faces: FaceSet) -> IndexArray:
    """Return the first face of each face's connected component of (near) duplicates."""
    edges = [np.array(faces.duplicates(), np.intp).reshape(-1, 2)]
    if column := faces.columns.embeddings:
        for indices in group_indices(faces.compute_subject_ids()):
            indices = indices[column.is_computed[indices]]
            embeddings = column.vectors[indices]
            for batch in generate_batch_slices(len(indices), 256):
                similarities = embeddings[batch] @ embeddings.T
                rows, columns = np.nonzero(similarities >= NEAR_DUPLICATE_SIMILARITY)
                edges.append(np.column_stack([indices[batch][rows], indices[columns]]))
    endpoints = np.concatenate(edges).T
    graph = coo_array((np.ones(endpoints.shape[1]), endpoints), (len(faces),) * 2)
    _, component_ids = connected_components(graph, directed=False)
    representatives: IndexArray = np.unique(component_ids, return_index=True)[1][component_ids]
    return representatives

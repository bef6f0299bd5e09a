"""The open-set identification protocol: train on one split and probe with the other."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Unpack

import numpy as np

from eigenfaces.errors import CollectionError, OptionError
from eigenfaces.evaluation.results import MAX_RANK, Evaluation, MethodScores, ProbeResult
from eigenfaces.evaluation.splits import (
    Split,
    count_near_duplicates,
    generate_cross_validation_splits,
    remove_training_duplicates,
)
from eigenfaces.evaluation.sweep import sweep_k, validate_ks
from eigenfaces.library.clustering import UNCLUSTERED, cluster_embeddings
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.loader.failures import FailureKind, LoadFailure
from eigenfaces.loader.load import FaceSource, load_compatible_faces, load_faces
from eigenfaces.model import Model
from eigenfaces.parallel import ProgressCallback, ignore_progress
from eigenfaces.recognizer.methods import DEFAULT_METHOD
from eigenfaces.recognizer.options import OptionKeywords, Options
from eigenfaces.recognizer.results import Result
from eigenfaces.trainer.fitting import fit_model
from eigenfaces.trainer.training import prepare_training, train_without_copy

_MIN_HOLDOUT_GROUP_COUNT = 4  # Each fold holds out at most a quarter of the subjects.


class _Protocol(NamedTuple):
    """The data of an evaluation.

    Attributes:
        non_mated: The faces of people who are not enrolled.
        acquisition_failures: The mated probes in which no face was found, which count as errors.
    """

    description: str
    splits: list[Split]
    non_mated: list[FaceSet]
    acquisition_failures: list[ProbeResult]
    skipped: list[LoadFailure]


def evaluate(
    faces: FaceSource,
    *,
    test: FaceSource | None = None,
    strangers: FaceSource | None = None,
    methods: Sequence[str] = (DEFAULT_METHOD,),
    folds: int = 5,
    seed: int = 0,
    ks: Sequence[int] | None = None,
    labels: str = "auto",
    progress: ProgressCallback = ignore_progress,
    **overrides: Unpack[OptionKeywords],
) -> Evaluation:
    """Measure methods by stratified cross-validation, or on a ``test`` set.

    Every subspace and threshold is fitted on training faces only. The non-mated probes are
    ``strangers`` and the ``test`` people who are not in ``faces``. If there are none, each fold is
    also trained without some people, whose faces then serve as such probes.

    Args:
        ks: The numbers of components for ``accuracy_by_k``.
        labels: As in ``load_faces``.
        overrides: Fields of ``Options``.
    """
    methods = overrides.pop("method", methods)
    names = [methods] if isinstance(methods, str) else methods
    if not (all_options := [replace(Options(**overrides), method=name) for name in names]):
        raise OptionError("methods must name at least one method")
    validate_ks(ks)
    if not isinstance(faces, FaceSet):
        faces = load_faces(faces, labels=labels, progress=progress)
    # The universal method is prepared first, since the faces that it detects serve the others too.
    for index in sorted(range(len(names)), key=lambda i: all_options[i].fitted_method is not None):
        faces, all_options[index] = prepare_training(faces, all_options[index], progress)
    protocol = _build_protocol(
        _embed_once(faces, progress), test, strangers, folds, seed, labels, progress
    )
    splits, non_mated_subject_count = protocol.splits, sum(map(_count_subjects, protocol.non_mated))

    scores_by_method = {}
    for method_index, options in enumerate(all_options):
        scores = MethodScores(options.method, stranger_people=non_mated_subject_count)
        for fold_id, split in enumerate(splits):
            progress("Evaluating", method_index * len(splits) + fold_id, len(names) * len(splits))
            model = train_without_copy(split.train, options)
            _score_mated_probes(model, split.test, scores, ks)
            scores.strangers += [*_identify_set(model, probes) for probes in protocol.non_mated]
            if not protocol.non_mated:
                group_count = max(len(splits), _MIN_HOLDOUT_GROUP_COUNT)
                held_out = list(split.train.people)[fold_id::group_count]
                _score_held_out_subjects(split, options, scores, held_out)
        scores.attempts += protocol.acquisition_failures
        scores_by_method[options.method] = scores
    progress("Evaluating", 1, 1)
    return Evaluation(faces, protocol.description, scores_by_method, protocol.skipped)


def _embed_once(faces: FaceSet, progress: ProgressCallback) -> FaceSet:
    """Compute the embeddings before splitting, so that the folds do not each repeat that."""
    return faces.with_embeddings(progress) if faces.preprocessing.has_faces else faces


def _build_protocol(
    faces: FaceSet,
    test: FaceSource | None,
    strangers: FaceSource | None,
    fold_count: int,
    seed: int,
    label_rule: str,
    progress: ProgressCallback,
) -> _Protocol:
    non_mated, skipped = [], list[LoadFailure]()
    if strangers is not None:
        loaded = load_compatible_faces(strangers, faces, "none", progress)
        skipped += loaded.skipped
        non_mated.append(_embed_once(remove_training_duplicates(loaded, faces), progress))
    if test is None:
        splits, failures = (
            list(generate_cross_validation_splits(faces, fold_count, seed)),
            faces.skipped,
        )
        description = f"{len(splits)}-fold cross-validation, seed {seed}"
    else:
        loaded = load_compatible_faces(test, faces, label_rule, progress)
        skipped += loaded.skipped
        probes = _embed_once(remove_training_duplicates(loaded, faces), progress)
        is_mated = np.isin(probes.labels, list(faces.people))
        if not is_mated.any():
            raise CollectionError("the test set has none of the training set's people")
        splits, failures = [Split(faces, probes[is_mated])], loaded.skipped
        non_mated += [] if is_mated.all() else [probes[~is_mated]]
        description = "a separate test set"
        if duplicate_count := len(loaded) - len(probes):
            description += f", without {duplicate_count} copies of training images"
        if near_count := count_near_duplicates(probes, faces):
            description += (
                f"; {near_count} of its images are near copies of training images, "
                "which inflates the results"
            )
    enrolled_labels = faces.people
    acquisition_failures = [
        ProbeResult(failure.label, Result("no_face", failure.path))
        for failure in failures
        if failure.kind is FailureKind.NO_FACE and failure.label in enrolled_labels
    ]
    return _Protocol(description, splits, non_mated, acquisition_failures, skipped)


def _count_subjects(faces: FaceSet) -> int:
    """Count the subjects by their labels or, for unlabeled faces, by clustering."""
    if all(faces.labels):
        return len(faces.people)
    if not faces.columns.embeddings:
        return len(faces)
    cluster_ids = cluster_embeddings(faces.get_embeddings(), np.arange(len(faces)))
    return int(cluster_ids.max() + 1 + (cluster_ids == UNCLUSTERED).sum())


def _identify_set(model: Model, faces: FaceSet, top: int = 1) -> list[Result]:
    results = model.identify_faces(faces.to_probes(), top=top)
    return [replace(result, path=path) for result, path in zip(results, faces.paths, strict=True)]


def _score_mated_probes(
    model: Model, probes: FaceSet, scores: MethodScores, ks: Sequence[int] | None
) -> None:
    counts = sweep_k(model, probes, ks)
    if scores.attempts:  # Only the values of k that every fold reaches are comparable.
        counts = {key: n + counts[key] for key, n in scores.correct_counts.items() if key in counts}
    scores.correct_counts = counts
    for label, result in zip(probes.labels, _identify_set(model, probes, MAX_RANK), strict=True):
        nearest = result.candidates[0]
        crop = None if nearest.name == label else model.faces.images[nearest.row].copy()
        scores.attempts.append(ProbeResult(label, result, crop))


def _score_held_out_subjects(
    split: Split, options: Options, scores: MethodScores, held_out: list[str]
) -> None:
    """Train without the ``held_out`` subjects, and use all their faces as non-mated probes."""
    min_subject_count = options.fitted_method.min_subject_count if options.fitted_method else 1
    if held_out and len(split.train.people) - len(held_out) >= min_subject_count:
        model = fit_model(split.train[~np.isin(split.train.labels, held_out)], options)
        all_faces = split.train + split.test
        scores.strangers += _identify_set(model, all_faces[np.isin(all_faces.labels, held_out)])
        scores.stranger_people += len(held_out)

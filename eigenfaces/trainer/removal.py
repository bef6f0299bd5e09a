"""Removal of a subject, or of single faces, from a model."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from eigenfaces.arrays import IndexArray
from eigenfaces.detection.crop_classifier import compute_edge_descriptors
from eigenfaces.detection.locators import ALL_FACES
from eigenfaces.errors import CollectionError, OptionError
from eigenfaces.features.face import stack_crops
from eigenfaces.loader.files import VIDEO_SUFFIX
from eigenfaces.model import Model
from eigenfaces.parallel import ProgressCallback, ignore_progress
from eigenfaces.recognizer.methods import FALLBACK_METHOD
from eigenfaces.text import format_truncated_list, normalize_text
from eigenfaces.trainer.enrollment import refit_model

_SAME_IMAGE_CORRELATION = 0.97  # Between two edge descriptors.


def forget(
    model: Model,
    name: str,
    images: Sequence[str | os.PathLike[str]] | None = None,
    *,
    progress: ProgressCallback = ignore_progress,
) -> Model:
    """Remove a person, or only some of their ``images``, and everything derived from those faces.

    An image is specified by its stored path, by a suffix of that path, or by its source file.
    """
    name, faces = model.faces.resolve_label(name), model.faces
    indices = faces.get_indices(name)
    if isinstance(images, str | os.PathLike):
        images = [images]
    if images is not None:
        selected = [*_find_faces(model, indices, os.fspath(image)) for image in images]
        if not selected:
            return model
        indices = np.unique(selected)
    if len(indices) == len(faces):
        raise CollectionError(f"{name!r} is the only person in the model: delete its file instead")
    remaining, options = faces[np.delete(np.arange(len(faces)), indices)], model.options
    history = model.history.derive_history(faces.compute_face_ids(indices))
    # Removal must always succeed, so options that the remaining faces cannot satisfy are reset.
    if options.fitted_method and len(remaining.people) < options.fitted_method.min_subject_count:
        options = replace(options, method=FALLBACK_METHOD)
    try:
        return refit_model(remaining, options, history, progress)
    except OptionError:
        return refit_model(remaining, replace(options, drop=0), history, progress)


def _find_faces(model: Model, indices: IndexArray, image: str) -> list[int]:
    """Return those of ``indices`` that ``image`` specifies. A photo on disk matches by content."""
    faces = model.faces
    probes = model.pipeline.try_extract_faces(image, ALL_FACES) if Path(image).is_file() else []
    if isinstance(probes, list) and probes:
        stored_edges = compute_edge_descriptors(faces.columns.crops[indices])
        correlations = compute_edge_descriptors(stack_crops(probes)) @ stored_edges.T
        is_stored = correlations.max(axis=1) >= _SAME_IMAGE_CORRELATION
        matches: list[int] = indices[np.unique(correlations.argmax(axis=1)[is_stored])].tolist()
    else:
        query = "/" + normalize_text(image).replace("\\", "/")
        paths = {index: "/" + normalize_text(faces.paths[index]) for index in indices.tolist()}
        frames = [index for index, path in paths.items() if f"/{Path(query).name} at " in path]
        if frames and VIDEO_SUFFIX.search(query):
            return frames
        matches = [index for index, path in paths.items() if path == query] or [
            index for index, path in paths.items() if path.endswith(query) or query.endswith(path)
        ]
    if len(matches) == 1:
        return matches
    examples = format_truncated_list([faces.paths[index] for index in matches or indices], 8)
    problem = "could be any of" if matches else "is none of"
    raise CollectionError(
        f"{image} {problem} the images of {faces.labels[indices[0]]!r}: {examples}"
    )

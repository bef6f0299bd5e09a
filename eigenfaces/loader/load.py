"""The loader's entry points, which turn a collection into a ``FaceSet``."""

import os
from dataclasses import replace
from typing import get_args

import numpy as np

from eigenfaces.arrays import Size
from eigenfaces.detection.alignment import (
    AlignmentTemplate,
    PreprocessingConfig,
    estimate_alignment,
)
from eigenfaces.errors import CollectionError, OptionError
from eigenfaces.images.geometry import resize_to_fill
from eigenfaces.images.pyramid import Pyramid
from eigenfaces.loader.collection import open_collection
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.loader.failures import FailureKind, LoadError
from eigenfaces.loader.inspection import DetectMode, infer_preprocessing
from eigenfaces.loader.reader import list_array_entries, read_entries
from eigenfaces.parallel import ProgressCallback, ignore_progress
from eigenfaces.pipeline import CONTEXT_ALIGNMENT

type FaceSource = FaceSet | str | os.PathLike[str]

_MIN_SIDE, _MAX_SIDE = 8, 1024


def load_faces(
    path: str | os.PathLike[str],
    *,
    size: Size | None = None,
    detect: DetectMode = "auto",
    labels: str = "auto",
    strict: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> FaceSet:
    """Load a directory, a zip archive, or a manifest of ``path;label`` rows.

    Args:
        size: The ``(width, height)`` of each face. By default crops keep their typical size.
        detect: ``"auto"`` infers whether the images are crops or photos. ``"always"`` detects the
            face in each image, and ``"never"`` uses entire images, for later queries too.
        labels: The source of the names: ``"auto"``, ``"folder"``, ``"top"``, ``"filename"``,
            ``"none"``, a regular expression with one group, or a manifest's column.
        strict: Raise an error for a file that yields no face, instead of listing it in ``skipped``.
    """
    if detect not in get_args(DetectMode.__value__):
        raise OptionError(f"detect must be auto, always or never, got {detect!r}")
    if size is not None:
        size = _validate_size(size)
    with open_collection(path, labels) as entries:
        try:
            config = infer_preprocessing(entries, size, detect)
            faces = read_entries(entries, config, is_labeled=labels != "none", progress=progress)
        except LoadError as error:
            if any(failure.kind is FailureKind.NO_FACE for failure in error.failures):
                raise CollectionError(f"{error}; --detect never uses entire images") from error
            raise
    if strict and faces.skipped:
        raise LoadError(faces.skipped)
    return faces.with_report(faces.report._replace(has_inferred_labels=labels == "auto"))


def load_compatible_faces(
    source: FaceSource, template: FaceSet, label_rule: str, progress: ProgressCallback
) -> FaceSet:
    """Load faces with the preprocessing of ``template``."""
    config = template.preprocessing
    if not isinstance(source, FaceSet):
        with open_collection(source, label_rule) as entries:
            return read_entries(entries, config, is_labeled=label_rule != "none", progress=progress)
    if source.is_compatible(template):
        return source.with_preprocessing(config)
    if source.report.is_inspected:
        raise CollectionError("the face sets differ in size or kind: pass the second by its path")
    images = list_array_entries(source)
    return read_entries(images, config, is_labeled=all(source.labels), progress=progress)


def inspect_images(faces: FaceSet, progress: ProgressCallback) -> FaceSet:
    """Read a set that was constructed from arrays like files, since they may be entire photos."""
    entries = list_array_entries(faces)
    config = infer_preprocessing(entries)
    try:
        return read_entries(entries, config, is_labeled=all(faces.labels), progress=progress)
    except LoadError:
        return faces


def resize_faces(faces: FaceSet, size: Size) -> FaceSet:
    """Return all of a model's faces at another size. Faces from photos are aligned again."""
    size, config, columns = _validate_size(size), faces.preprocessing, faces.columns
    if columns.context_crops is not None:
        config = PreprocessingConfig.for_photos(size)
        assert config.alignment is not None
        crops = [
            config.alignment.warp_face(Pyramid(context), CONTEXT_ALIGNMENT.transform, size)
            for context in np.asarray(columns.context_crops)
        ]
    else:
        crops = [resize_to_fill(crop, size) for crop in faces.images]
        # At another aspect ratio, the crops may no longer contain a detectable face.
        estimate = config.alignment and estimate_alignment(np.stack(crops))
        alignment = estimate and AlignmentTemplate(estimate.transform)
        config = config._replace(crop_size=size, alignment=alignment)
        columns = replace(columns, embeddings=None)
    return faces.with_columns(replace(columns, crops=np.stack(crops))).with_preprocessing(config)


def _validate_size(size: Size) -> Size:
    width, height = size
    if not _MIN_SIDE <= min(size) <= max(size) <= _MAX_SIDE:
        raise OptionError(
            f"each side must be {_MIN_SIDE} to {_MAX_SIDE} pixels, got {width}x{height}"
        )
    return width, height

"""Assembly of a ``FaceSet`` from the pipeline's results, with one face from each image."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
lazy from numpy.typing import NDArray

from eigenfaces.arrays import BoolArray, FloatArray, IndexArray, sample_evenly
from eigenfaces.detection.alignment import InputMode, PreprocessingConfig
from eigenfaces.detection.crop_classifier import classify_by_propagation
from eigenfaces.errors import ImageError, NoFaceError
from eigenfaces.features.embedding import get_embedding_size
from eigenfaces.features.face import Face
from eigenfaces.loader.columns import EmbeddingColumn, FaceColumns
from eigenfaces.loader.faceset import FaceSet, LoadReport
from eigenfaces.loader.failures import FailureKind, LoadError, LoadFailure
from eigenfaces.loader.selection import MAX_REFERENCE_COUNT, select_subject_faces
from eigenfaces.parallel import ProgressCallback, ignore_progress
from eigenfaces.pipeline import (
    CONTEXT_CROP_SIZE,
    ExtractionResult,
    convert_empty_to_error,
    embed_crops,
)
from eigenfaces.text import normalize_text


class ImageInfo(NamedTuple):
    path: str
    label: str


def assemble_face_set(
    infos: Sequence[ImageInfo],
    results: Iterable[ExtractionResult],
    config: PreprocessingConfig,
    references: FaceSet | None = None,
    progress: ProgressCallback = ignore_progress,
) -> FaceSet:
    """Keep the labeled subject's face from each result, and record a failure for the others.

    ``references`` are enrolled faces, which help to select among several faces and to classify
    crops. Raises ``LoadError`` if no face remains.
    """
    buffer = _FaceBuffer(len(infos), config)
    failures: dict[int, LoadFailure] = {}
    ambiguous: dict[str, dict[int, list[Face]]] = defaultdict(dict)

    def record_error(index: int, error: ImageError) -> None:
        failures[index] = LoadFailure.from_error(infos[index].path, error, infos[index].label)

    for index, result in enumerate(map(convert_empty_to_error, results)):
        if isinstance(result, ImageError):
            record_error(index, result)
        elif len(result) > 1:
            ambiguous[infos[index].label][index] = result
        else:
            buffer.store_face(index, result[0])
        progress("Reading images", index + 1, len(infos))
    for index in buffer.remove_non_faces(references).tolist():
        record_error(index, NoFaceError())

    labels = np.array([info.label for info in infos])
    for label, images in ambiguous.items():
        known = [*buffer.sample_embeddings(labels == label), *_sample_references(references, label)]
        selected = select_subject_faces(list(images.values()), known)
        for (index, faces), face_index in zip(images.items(), selected, strict=True):
            if face_index is not None:
                buffer.store_face(index, faces[face_index])
                continue
            reason = (
                f"it shows {len(faces)} faces, and the person's other photos do not determine "
                "which is theirs: crop it, or choose with `enroll --face`"
            )
            failures[index] = LoadFailure(
                infos[index].path, reason, label, FailureKind.AMBIGUOUS_FACE
            )

    report = LoadReport(failures=tuple(failures[index] for index in sorted(failures)))
    if len(failures) == len(infos):
        raise LoadError(report.failures)
    return FaceSet.from_columns(buffer.to_columns(infos), config, report)


class _FaceBuffer:
    """Preallocated arrays with a slot for each image, so a large set is never in memory twice."""

    def __init__(self, slot_count: int, config: PreprocessingConfig) -> None:
        self._config = config
        self._is_filled, self._is_embedded = np.zeros((2, slot_count), bool)
        self._crops = np.empty((slot_count, *config.crop_size[::-1]), np.uint8)
        self._context_crops = np.empty(
            (slot_count * config.has_photos, *CONTEXT_CROP_SIZE), np.uint8
        )
        self._embeddings = np.zeros((slot_count, get_embedding_size()), np.float32)

    def store_face(self, index: int, face: Face) -> None:
        self._is_filled[index], self._crops[index] = True, face.crop
        if face.context_crop is not None:
            self._context_crops[index] = face.context_crop
        if face.identity_vector is not None:
            self._is_embedded[index], self._embeddings[index] = True, face.identity_vector

    def remove_non_faces(self, references: FaceSet | None) -> IndexArray:
        """Clear the slots of images that were used as crops but are no faces, and return them."""
        if self._config.input_mode is not InputMode.CROPS or not self._config.has_faces:
            return np.empty(0, np.intp)
        unverified = np.flatnonzero(self._is_filled & ~self._is_embedded)
        reference_crops = references.columns.crops if references else None
        removed = unverified[~classify_by_propagation(self._crops, unverified, reference_crops)]
        self._is_filled[removed] = False
        return removed

    def sample_embeddings(self, mask: BoolArray) -> list[FloatArray]:
        """Return the identity vectors of a sample of the stored faces that ``mask`` selects."""
        indices = np.flatnonzero(mask & self._is_filled)
        indices = indices[sample_evenly(len(indices), MAX_REFERENCE_COUNT)]
        is_embedded = self._is_embedded[indices]
        computed = embed_crops(self._crops[indices[~is_embedded]], self._config.alignment)
        return [*self._embeddings[indices[is_embedded]], *computed]

    def to_columns(self, infos: Sequence[ImageInfo]) -> FaceColumns:
        indices = np.flatnonzero(self._is_filled)
        embeddings = None
        if self._is_embedded.any():
            vectors = _compact_in_place(self._embeddings, indices)
            embeddings = EmbeddingColumn(vectors, self._is_embedded[indices])
        return FaceColumns(
            _compact_in_place(self._crops, indices),
            tuple(normalize_text(infos[index].label) for index in indices.tolist()),
            tuple(infos[index].path for index in indices.tolist()),
            np.zeros(len(indices), bool),
            _compact_in_place(self._context_crops, indices) if self._config.has_photos else None,
            embeddings,
        )


def _compact_in_place[T: np.generic](array: NDArray[T], indices: IndexArray) -> NDArray[T]:
    """Return ``array[indices]`` for ascending indices, reusing the array's memory."""
    for position in np.flatnonzero(indices != np.arange(len(indices))):
        array[position] = array[indices[position]]
    return array[: len(indices)]


def _sample_references(references: FaceSet | None, label: str) -> list[FloatArray]:
    if references is None or not len(indices := references.get_indices(label)):
        return []
    sample = references[indices[sample_evenly(len(indices), MAX_REFERENCE_COUNT)]]
    return list(sample.with_embeddings().get_embeddings())

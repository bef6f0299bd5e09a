"""Serialization of a model to named tensors, which docs/file-formats.md describes."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple, cast, override

import numpy as np

from eigenfaces.arrays import (
    ArrayProtocol,
    BoolArray,
    FloatArray,
    IndexArray,
    LazyArray,
    iter_blocks,
)
from eigenfaces.detection.alignment import InputMode, PreprocessingConfig
from eigenfaces.loader.columns import EmbeddingColumn, FaceColumns
from eigenfaces.loader.faceset import FaceSet, LoadReport
from eigenfaces.pretrained import weights
from eigenfaces.recognizer.embedders import PretrainedEmbedder
from eigenfaces.recognizer.identification import Recognizer
from eigenfaces.recognizer.matchers import CentroidMatcher
from eigenfaces.recognizer.options import Options
from eigenfaces.recognizer.templates import SubjectTemplates
from eigenfaces.storage.container import StoredTensor, build_damage_error, read_container
from eigenfaces.storage.description import (
    Description,
    decode_alignment,
    decode_rule,
    encode_alignment,
    encode_rule,
)
from eigenfaces.storage.migration import migrate_in_place
lazy from eigenfaces.recognizer.fitted import FittedEmbedder, NeighborMatcher
lazy from eigenfaces.subspace.projection import Subspace

type _Tensors = dict[str, StoredTensor]
type _OptionalMatcher = NeighborMatcher | None  # An alias does not trigger the lazy import.

_PER_FACE_TENSORS = "crops", "patches", "universal_points"  # A query reads few of their rows.


class OutdatedRecognizer(NamedTuple):
    """The reusable part of a recognizer that was stored with other weights or in an older format.

    Attributes:
        matcher: A fitted method's subspace and embeddings, which do not depend on the weights.
    """

    matcher: _OptionalMatcher


class StoredModel(NamedTuple):
    faces: FaceSet
    options: Options
    recognizer: Recognizer | OutdatedRecognizer
    version: int
    revision: str


def serialize_model(faces: FaceSet, options: Options, recognizer: Recognizer) -> _Tensors:
    config, columns, matcher = faces.preprocessing, faces.columns, recognizer.matcher
    description = Description(
        options=asdict(options),
        weights=weights.get_weights_id(),
        naming=encode_rule(recognizer.identification_rule),
        pairing=encode_rule(recognizer.verification_rule),
        kind=config.input_mode,
        source_size=config.source_size,
        framing=config.alignment and encode_alignment(config.alignment),
        labels=faces.labels,
        paths=faces.paths,
    )
    tensors: dict[str, StoredTensor | None] = {
        "crops": columns.crops,
        "patches": columns.context_crops,
        "universal_points": columns.embeddings and _encode_embeddings(columns.embeddings),
        "enrolled": columns.is_enrolled.astype(np.uint8),
    }
    if templates := recognizer.templates:
        tensors |= {"centres": templates.centroids, "limits": templates.similarity_thresholds}
    if isinstance(matcher, NeighborMatcher):
        embedder, space = matcher.embedder, matcher.embedder.space
        description["total_variance"] = space.total_variance
        description["counts_off_space"] = embedder.uses_residual
        tensors |= {
            "mean": space.mean,
            "scale": space.scale,
            "components": space.components,
            "variances": space.variances,
            "transform": embedder.transform,
            "mirror_signs": embedder.flip_signs,
            "points": matcher.embeddings,
        }
    encoded = json.dumps(description, separators=(",", ":"), default=lambda scalar: scalar.item())
    tensors["description"] = np.frombuffer(encoded.encode(), np.uint8)
    return {name: tensor for name, tensor in tensors.items() if tensor is not None}


def read_stored_model(path: Path, *, lazy: bool) -> StoredModel:
    tensors, version, revision = read_container(path, _PER_FACE_TENSORS if lazy else ())
    try:
        description: Description = json.loads(np.asarray(tensors["description"]).tobytes())
        migrate_in_place(description, tensors, version)
        faces, options = _decode_faces(description, tensors), Options(**description["options"])
        subject_ids = faces.compute_subject_ids()
        matcher = _decode_fitted_matcher(description, tensors, options, subject_ids)
        if description["weights"] != weights.get_weights_id():
            outdated = OutdatedRecognizer(matcher)
            return StoredModel(faces.without_embeddings(), options, outdated, version, revision)
        templates = _decode_templates(tensors, subject_ids)
        centroid_matcher = templates and CentroidMatcher(PretrainedEmbedder(options), templates)
        if not (any_matcher := matcher or centroid_matcher):
            raise ValueError("there are neither components nor centroids")
        rules = decode_rule(description["naming"]), decode_rule(description["pairing"])
        recognizer = Recognizer(faces.metadata, any_matcher, templates, *rules)
        return StoredModel(faces, options, recognizer, version, revision)
    except (LookupError, TypeError, ValueError) as error:
        raise build_damage_error(
            path, "its tensors and its description are inconsistent"
        ) from error


def _decode_faces(description: Description, tensors: _Tensors) -> FaceSet:
    labels, paths = tuple(description["labels"]), tuple(description["paths"])
    per_face = [tensors[n] for n in (*_PER_FACE_TENSORS, "enrolled", "points") if n in tensors]
    if any(length != len(labels) for length in (len(paths), *map(len, per_face))):
        raise ValueError("the tensors have different numbers of faces")
    embeddings = None
    if "universal_points" in tensors:
        vectors = cast("ArrayProtocol[np.floating]", tensors["universal_points"])
        if "centres" in tensors:  # Centroids are computed from all faces' embeddings.
            embeddings = EmbeddingColumn.from_vectors(vectors)
        else:
            embeddings = EmbeddingColumn(vectors, _ComputedMask(vectors))
    columns = FaceColumns(
        cast("ArrayProtocol[np.uint8]", tensors["crops"]),
        labels,
        paths,
        np.asarray(tensors["enrolled"], bool),
        cast("ArrayProtocol[np.uint8] | None", tensors.get("patches")),
        embeddings,
    )
    (source_width, source_height), (_, height, width) = (
        description["source_size"],
        columns.crops.shape,
    )
    config = PreprocessingConfig(
        InputMode(description["kind"]),
        (source_width, source_height),
        (width, height),
        decode_alignment(description["framing"]) if description["framing"] else None,
    )
    return FaceSet.from_columns(columns, config, LoadReport())


def _decode_templates(tensors: _Tensors, subject_ids: IndexArray) -> SubjectTemplates | None:
    if "centres" not in tensors:
        return None
    embeddings = cast("ArrayProtocol[np.floating]", tensors["universal_points"])
    centroids, thresholds = _get_floats(tensors, "centres"), _get_floats(tensors, "limits")
    return SubjectTemplates(centroids, thresholds, embeddings, subject_ids)


def _decode_fitted_matcher(
    description: Description, tensors: _Tensors, options: Options, subject_ids: IndexArray
) -> NeighborMatcher | None:
    if "components" not in tensors:
        return None
    if options.fitted_method is None:
        raise ValueError(f"the {options.method} method has no fitted subspace")
    mean, components, variances, embeddings = (
        _get_floats(tensors, name) for name in ("mean", "components", "variances", "points")
    )
    scale, transform, flip_signs = (
        _get_floats(tensors, name) if name in tensors else None
        for name in ("scale", "transform", "mirror_signs")
    )
    space = Subspace(mean, components, variances, description["total_variance"], scale)
    uses_residual = description["counts_off_space"]
    embedder = FittedEmbedder(
        options.fitted_method, space, options.drop, transform, flip_signs, uses_residual
    )
    return NeighborMatcher(embedder, embeddings, subject_ids)


def _get_floats(tensors: _Tensors, name: str) -> FloatArray:
    return np.asarray(tensors[name], np.float32)


def _encode_embeddings(column: EmbeddingColumn) -> ArrayProtocol[np.floating]:
    """The format stores NaN for a face without an embedding."""
    is_computed = np.asarray(column.is_computed)
    if is_computed.all():
        return column.vectors
    return np.where(is_computed[:, None], np.asarray(column.vectors), np.float32(np.nan))


class _ComputedMask(LazyArray[np.bool]):
    """Marks the stored embeddings that are not NaN, without reading them in advance."""

    def __init__(self, vectors: ArrayProtocol[np.floating]) -> None:
        super().__init__((len(vectors),), np.dtype(np.bool))
        self._vectors = vectors

    @override
    def _load_rows(self, indices: IndexArray, out: BoolArray) -> None:
        out[:] = ~np.isnan(self._vectors[indices][:, 0])

    @override
    def _load_blocks(self) -> Iterator[BoolArray]:
        return (~np.isnan(block[:, 0]) for block in iter_blocks(self._vectors))

"""An immutable set of labeled face crops."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self
lazy from difflib import get_close_matches

import numpy as np
from xxhash import xxh3_64_hexdigest

from eigenfaces.arrays import BoolArray, FloatArray, IndexArray, Size, UInt8Array
from eigenfaces.detection.alignment import InputMode, PreprocessingConfig
from eigenfaces.errors import CollectionError
from eigenfaces.features.face import Face
from eigenfaces.images.decode import ImageSource, read_image
from eigenfaces.images.geometry import find_typical_size, get_size, resize_to_fill
from eigenfaces.loader.columns import EmbeddingColumn, FaceColumns
from eigenfaces.parallel import ProgressCallback, ignore_progress
from eigenfaces.pipeline import CONTEXT_ALIGNMENT, embed_crops, embed_warped_faces
from eigenfaces.recognizer.identification import ReferenceMetadata
from eigenfaces.recognizer.labels import encode_labels, normalize_labels
from eigenfaces.text import normalize_text, pluralize
lazy from eigenfaces.loader.failures import LoadFailure

type _Failures = Sequence[LoadFailure]  # An alias does not trigger the lazy import.


class LoadReport(NamedTuple):
    """What the loader observed about a set.

    Attributes:
        is_inspected: Whether the images have been examined for faces. Those that are passed to the
            constructor of ``FaceSet`` have not, so their preprocessing is provisional.
        has_inferred_labels: Whether the labels come from a layout that the user did not specify.
    """

    is_inspected: bool = True
    has_inferred_labels: bool = False
    failures: _Failures = ()


class FaceSet:
    """Grayscale faces of one size, each with the name of its person.

    Args:
        images: An ``(n, h, w)`` array, or any images, which are then resized to their typical size
            without distortion. The default method finds the face in each during training.
        labels: A name for each image. Omit it for unlabeled faces.
        paths: The origin of each image. The default is its index.
    """

    def __init__(
        self,
        images: Iterable[ImageSource],
        labels: Iterable[object] | None = None,
        paths: Iterable[str] | None = None,
    ) -> None:
        crops, originals = _stack_images(images)
        count, size = len(crops), get_size(crops)
        names = ("",) * count if labels is None else normalize_labels(labels, count, "images")
        origins = tuple(map(str, range(count) if paths is None else paths))
        if len(origins) != count:
            raise CollectionError(f"got {count} images but {len(origins)} paths")
        self.columns = FaceColumns(
            crops, names, origins, np.zeros(count, bool), originals=originals
        )
        self.preprocessing = PreprocessingConfig(InputMode.CROPS, size, size, None)
        self.report = LoadReport(is_inspected=False)

    @classmethod
    def from_columns(
        cls, columns: FaceColumns, preprocessing: PreprocessingConfig, report: LoadReport
    ) -> Self:
        faces = cls.__new__(cls)
        faces.columns, faces.preprocessing, faces.report = columns, preprocessing, report
        return faces

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return "<FaceSet: {}, {}x{}>".format(self.format_counts(), *self.size)

    def __getitem__(self, selector: slice | Sequence[int] | IndexArray | BoolArray) -> Self:
        """Select faces by a slice, by indices or by a boolean mask."""
        indices = np.atleast_1d(np.arange(len(self))[selector])
        if not len(indices):
            raise CollectionError("the selection contains no faces")
        return self.with_columns(self.columns.select_faces(indices)).confirm_labels()

    def __add__(self, other: FaceSet) -> Self:
        if not self.is_compatible(other):
            raise CollectionError("only face sets of the same size and kind can be joined")
        return self.with_columns(self.columns.append_faces(other.columns)).confirm_labels()

    @property
    def images(self) -> UInt8Array:
        """The crops, ``(n, h, w)``."""
        return np.asarray(self.columns.crops)

    @property
    def matrix(self) -> UInt8Array:
        """The ``(n, d)`` design matrix: a view of ``images`` with one face per row."""
        return self.images.reshape(len(self), -1)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.columns.labels

    @property
    def paths(self) -> tuple[str, ...]:
        return self.columns.paths

    @property
    def people(self) -> dict[str, int]:
        """The number of faces of each person, in order of appearance."""
        return dict(Counter(self.labels))

    @property
    def skipped(self) -> Sequence[LoadFailure]:
        """The files that yielded no face, each with its ``path``, ``reason`` and ``label``."""
        return self.report.failures

    @property
    def size(self) -> Size:
        return self.preprocessing.crop_size

    @property
    def metadata(self) -> ReferenceMetadata:
        return ReferenceMetadata(self.labels, self.paths, self.preprocessing.alignment)

    def duplicates(self) -> list[tuple[int, int]]:
        """Return the pairs of a face's index and the index of a later, identical face."""
        first_indices: dict[str, int] = {}
        face_ids = enumerate(self.compute_face_ids())
        pairs = ((first_indices.setdefault(face_id, index), index) for index, face_id in face_ids)
        return [(first, index) for first, index in pairs if first != index]

    def with_labels(self, labels: Iterable[object]) -> Self:
        """Return the same faces with other labels, such as expressions."""
        names = normalize_labels(labels, len(self), "images")
        return self.with_columns(replace(self.columns, labels=names)).confirm_labels()

    def with_columns(self, columns: FaceColumns) -> Self:
        return self.from_columns(columns, self.preprocessing, self.report)

    def with_report(self, report: LoadReport) -> Self:
        return self.from_columns(self.columns, self.preprocessing, report)

    def with_preprocessing(self, preprocessing: PreprocessingConfig) -> Self:
        """Return the set as inspected, with its final preprocessing."""
        report = self.report._replace(is_inspected=True)
        return self.from_columns(replace(self.columns, originals=None), preprocessing, report)

    def confirm_labels(self) -> Self:
        return self.with_report(self.report._replace(has_inferred_labels=False))

    def with_embeddings(self, progress: ProgressCallback = ignore_progress) -> Self:
        """Return the set with an identity vector for every face. Only missing ones are computed."""
        column, context_crops = self.columns.get_embedding_column(), self.columns.context_crops
        if not len(missing := np.flatnonzero(~np.asarray(column.is_computed))):
            return self
        selector = slice(None) if len(missing) == len(self) else missing  # A slice copies nothing.
        vectors = np.array(column.vectors)
        if context_crops is None:
            crops, alignment = self.columns.crops[selector], self.preprocessing.alignment
            vectors[selector] = embed_crops(crops, alignment, progress)
        else:
            vectors[selector] = embed_warped_faces(
                context_crops[selector], CONTEXT_ALIGNMENT, progress
            )
        return self.with_columns(
            replace(self.columns, embeddings=EmbeddingColumn.from_vectors(vectors))
        )

    def without_embeddings(self) -> Self:
        return self.with_columns(replace(self.columns, embeddings=None))

    def get_embeddings(self) -> FloatArray:
        """Return the ``(n, k)`` identity vectors of a set from ``with_embeddings``."""
        assert self.columns.embeddings is not None
        return np.asarray(self.columns.embeddings.vectors)

    def is_compatible(self, other: FaceSet) -> bool:
        """Return whether two sets have the same size, and both or neither come from photos."""
        is_same_kind = self.preprocessing.has_photos == other.preprocessing.has_photos
        return is_same_kind and self.size == other.size

    def format_counts(self) -> str:
        """Return a phrase such as ``"400 faces of 40 people"``."""
        return (
            f"{pluralize(len(self), 'face')} of {pluralize(len(self.people), 'person', 'people')}"
        )

    def compute_subject_ids(self) -> IndexArray:
        """Return, for each face, the index of its label in ``people``."""
        return encode_labels(self.labels)

    def get_indices(self, label: str) -> IndexArray:
        return np.flatnonzero([own_label == label for own_label in self.labels])

    def resolve_label(self, name: str) -> str:
        """Return the stored label for a name, or raise an error that suggests the closest one."""
        if (label := normalize_text(name)) not in self.labels:
            matches = get_close_matches(label, list(self.people), n=1)
            hint = f": did you mean {matches[0]!r}?" if matches else ""
            raise CollectionError(f"the model has nobody called {label!r}{hint}")
        return label

    def compute_face_ids(self, indices: Iterable[int] | None = None) -> list[str]:
        """Return a hash of each face's pixels, which no edit of a model changes."""
        context_crops = self.columns.context_crops
        pixels = self.columns.crops if context_crops is None else context_crops
        selected = range(len(self)) if indices is None else indices
        return [xxh3_64_hexdigest(pixels[index].tobytes()) for index in selected]

    def to_probes(self) -> list[Face]:
        """Return the faces as the pipeline's records, with the embeddings that are available."""
        column = self.columns.get_embedding_column()
        rows = zip(
            self.images, np.asarray(column.vectors), np.asarray(column.is_computed), strict=True
        )
        return [
            Face(
                crop,
                identity_vector=vector if is_computed else None,
                is_verified=self.report.is_inspected,
            )
            for crop, vector, is_computed in rows
        ]


def _stack_images(
    images: Iterable[ImageSource],
) -> tuple[UInt8Array, tuple[UInt8Array, ...] | None]:
    """Return the images at their typical size, and the originals if any had another size."""
    if isinstance(images, np.ndarray):
        if images.ndim < 3:
            raise CollectionError(f"images must have the shape (n, h, w), got {images.shape}")
        if images.dtype == np.uint8 and images.ndim == 3 and images.size:
            return np.ascontiguousarray(images), None
    # An iterator may reuse a buffer.
    originals = tuple(read_image(image).copy() for image in images)
    if not originals:
        raise CollectionError("there are no images")
    sizes = [get_size(image) for image in originals]
    size = find_typical_size(sizes)
    crops = np.stack([resize_to_fill(image, size) for image in originals])
    return crops, originals if len(set(sizes)) > 1 else None

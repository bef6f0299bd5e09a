"""Grouping of the faces in a photo collection by person."""

import itertools
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sized
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import FloatArray, IndexArray, generate_batch_slices, group_indices
from eigenfaces.detection.locators import FaceSearch
from eigenfaces.errors import EigenfacesError, ImageError, NoFaceError
from eigenfaces.images.batching import batch_images
from eigenfaces.images.decode import ImageSource, get_source_path
from eigenfaces.images.geometry import Box
from eigenfaces.library.chips import scan_photo
from eigenfaces.library.clustering import UNCLUSTERED, cluster_embeddings
from eigenfaces.library.directory import UNCLUSTERED_DIRECTORY, LibraryDirectory
from eigenfaces.library.index import PhotoIndex, open_index
from eigenfaces.loader.failures import LoadFailure
from eigenfaces.model import Model
from eigenfaces.parallel import ProgressCallback, ignore_progress
from eigenfaces.pipeline import map_sources
from eigenfaces.recognizer.labels import encode_labels
lazy from eigenfaces.library.contact_sheet import write_contact_sheet
lazy from eigenfaces.trainer.training import train


class GroupedFace(NamedTuple):
    """A face with its group: an enrolled person's name, one such as ``person-001``, or None."""

    path: str
    box: Box
    group: str | None


@dataclass(frozen=True)
class GroupingResult:
    """Every face in the order of the photos, with each photo's main face first."""

    faces: list[GroupedFace]
    skipped: list[LoadFailure]

    @property
    def groups(self) -> dict[str, list[GroupedFace]]:
        """The faces of each group, the largest group first."""
        groups: dict[str, list[GroupedFace]] = defaultdict(list)
        for face in self.faces:
            if face.group is not None:
                groups[face.group].append(face)
        return dict(sorted(groups.items(), key=lambda item: (-len(item[1]), item[0])))


class _Photo(NamedTuple):
    path: str
    key: str


def group(
    images: Iterable[ImageSource],
    *,
    model: Model | None = None,
    output: str | os.PathLike[str] | None = None,
    smallest: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> GroupingResult:
    """Group faces by person. The number of people is not needed.

    Args:
        model: The groups of the people that are enrolled in it get their names.
        output: A directory that receives a subdirectory of face images for each group, and a page
            that shows them. A later run reads only new photos, and preserves what was renamed,
            moved or deleted there. Old photos are searched again only for a smaller ``smallest``.
    """
    model, search = model and _convert_to_pretrained(model), FaceSearch(smallest)
    library = None if output is None else LibraryDirectory(Path(output))
    with open_index(library.index_path if library else None) as index:
        index.refresh_embeddings(progress)
        photos, failures = _scan_photos(images, search, index, library, progress)
        faces = index.get_faces()  # It includes earlier runs, so that new faces join their groups.
        progress("Grouping", 0, 1)
        embeddings = np.array([face.embedding for face in faces])
        image_ids = encode_labels([face.key.photo_key for face in faces])
        names = _name_clusters(embeddings, image_ids, model)
        if library:
            locations = library.write_chips(faces, names, index)
            write_contact_sheet(library.page_path, faces, locations, index)
            names = [None if name == UNCLUSTERED_DIRECTORY else name for name in locations]
    faces_by_photo: dict[str, list[tuple[Box, str | None]]] = defaultdict(list)
    for face, name in zip(faces, names, strict=True):
        faces_by_photo[face.key.photo_key].append((face.box, name))
    paths_without_faces = [path for path, key in photos if key not in faces_by_photo]
    return GroupingResult(
        [GroupedFace(path, box, name) for path, key in photos for box, name in faces_by_photo[key]],
        failures + [LoadFailure.from_error(path, NoFaceError()) for path in paths_without_faces],
    )


def _scan_photos(
    images: Iterable[ImageSource],
    search: FaceSearch,
    index: PhotoIndex,
    library: LibraryDirectory | None,
    progress: ProgressCallback,
) -> tuple[list[_Photo], list[LoadFailure]]:
    """Add the new photos to the index. Returns all readable photos, and the others' failures."""
    photos: list[_Photo] = []
    scanned_keys, errors = index.get_scanned_keys(search.nominal_face_size), dict[str, ImageError]()
    total = len(images) if isinstance(images, Sized) else 0
    scan = partial(scan_photo, search=search, renders_chips=library is not None)
    for batch in batch_images(images, buffer_paths=True):
        pending: dict[_Photo, ImageSource] = {}
        for image in batch:
            path, key = get_source_path(image), os.urandom(8).hex()
            if path and library and library.contains_path(path):
                continue
            with suppress(OSError):  # Decoding the file will report the cause.
                key = index.get_photo_key(path) if path else key
            photos.append(_Photo(path or f"image {len(photos) + 1}", key))
            if key not in scanned_keys:
                scanned_keys.add(key)
                pending[photos[-1]] = image
        results = zip(map_sources(scan, list(pending.values())), pending, strict=True)
        for completed, (result, photo) in enumerate(results, len(photos) - len(pending) + 1):
            if isinstance(result, ImageError):
                errors[photo.key] = result
            else:
                index.add_photo(photo.key, photo.path, result, search.nominal_face_size)
            progress("Finding faces", completed, max(total, len(photos)))
    failures = [LoadFailure.from_error(path, errors[key]) for path, key in photos if key in errors]
    return [photo for photo in photos if photo.key not in errors], failures


def _convert_to_pretrained(model: Model) -> Model:
    """Retrain a model of a fitted method, since the index holds only pretrained embeddings."""
    if model.options.fitted_method:
        model = train(model, false_accept=model.options.false_accept)
    if model.options.fitted_method:
        raise EigenfacesError("the model's images are not faces, so it cannot name groups")
    return model


def _name_clusters(
    embeddings: FloatArray, image_ids: IndexArray, model: Model | None
) -> list[str | None]:
    """Cluster the faces, and name each cluster by a majority vote of its identified faces.

    An unclustered face counts as a cluster of one, which keeps only an enrolled person's name.
    """
    identified: list[str | None] = [None] * len(embeddings)
    if model:
        for batch in generate_batch_slices(len(embeddings), 1024):
            identified[batch] = [
                r.name for r in model.recognizer.identify_vectors(embeddings[batch])
            ]
    enrolled_names = model.faces.people if model else {}
    numbered_names = (f"person-{number:03}" for number in itertools.count(1))
    unused_names = (name for name in numbered_names if name not in enrolled_names)
    unclustered, *clusters = group_indices(cluster_embeddings(embeddings, image_ids) - UNCLUSTERED)
    names: list[str | None] = [None] * len(embeddings)
    assigned: set[tuple[str, int]] = set()
    for indices in [*clusters, *unclustered[:, None]]:
        [(name, vote_count)] = Counter(identified[index] for index in indices).most_common(1)
        # One person appears at most once in a photo, regardless of the identification.
        has_conflict = any((name, image_id) in assigned for image_id in image_ids[indices].tolist())
        if name is None or 2 * vote_count <= len(indices) or has_conflict:
            name = next(unused_names) if len(indices) > 1 else None
        if name:
            for index in indices:
                names[index] = name
                assigned.add((name, int(image_ids[index])))
    return names

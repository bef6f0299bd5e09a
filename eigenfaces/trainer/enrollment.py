"""Addition of faces to a model, which needs only the faces that the model stores."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from eigenfaces.detection.alignment import PreprocessingConfig
from eigenfaces.detection.locators import ALL_FACES, PROMINENT_FACES
from eigenfaces.errors import CollectionError, ImageError, OptionError
from eigenfaces.images.batching import batch_images
from eigenfaces.images.decode import ImageSource, get_source_path
from eigenfaces.loader.assembly import ImageInfo, assemble_face_set
from eigenfaces.loader.faceset import FaceSet, LoadReport
from eigenfaces.loader.failures import LoadError, LoadFailure
from eigenfaces.loader.files import VIDEO_SUFFIX
from eigenfaces.loader.reader import create_loading_pipeline, read_video
from eigenfaces.model import Model
from eigenfaces.parallel import ProgressCallback, ignore_progress
from eigenfaces.pipeline import ExtractionResult
from eigenfaces.recognizer.fitted import NeighborMatcher
from eigenfaces.recognizer.options import Options
from eigenfaces.storage.history import EditHistory
from eigenfaces.text import generate_numbered_names, normalize_text, pluralize
from eigenfaces.trainer.alignment import update_alignment
from eigenfaces.trainer.calibration import Thresholds
from eigenfaces.trainer.fitting import build_fitted_recognizer, fit_model
from eigenfaces.trainer.subspaces import project_crops

# With keep_basis, a new face's distance to itself must stay below this fraction of the threshold.
_MAX_SELF_DISTANCE_RATIO = 0.8


@dataclass(frozen=True)
class EnrollmentResult:
    """The new model, and the outcome for each image.

    Attributes:
        added: The paths under which faces were stored.
        repeated: The images that the model already had for this person.
        skipped: The images with no face, or with several that could be the person's.
        lookalikes: For each added image that matched another person, that person's name.
        refitted: Whether a fitted method's subspace was computed again.
    """

    model: Model
    added: list[str]
    repeated: list[str]
    skipped: list[LoadFailure]
    lookalikes: dict[str, str]
    refitted: bool = False


def enroll(
    model: Model | None,
    name: str,
    images: Iterable[ImageSource],
    *,
    face: int | None = None,
    keep_basis: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> EnrollmentResult:
    """Add a person's face from each image, or a few from each video. None starts a new model.

    Args:
        face: The number of their face in each image, counted from 1 in the order of ``detect``. The
            default is the face that matches their other images.
        keep_basis: For a fitted method, project the new faces without refitting, which is fast for
            a large model. A subspace that is too small to represent them is refitted anyway.
    """
    name = _validate_name(model, name)
    faces = _load_subject_faces(model, name, images, face, progress)
    skipped = list(faces.skipped)
    known_ids = set(model.faces.compute_face_ids(model.faces.get_indices(name))) if model else set()
    new_indices, new_paths, repeated = [], [], []
    for index, face_id in enumerate(faces.compute_face_ids()):
        # Only the base name is stored, since the directories may name other people or the user.
        path = f"{name}/{os.path.basename(faces.paths[index])}"  # noqa: PTH119
        if face_id in known_ids:
            repeated.append(path)
        else:
            known_ids.add(face_id)
            new_indices.append(index)
            new_paths.append(path)
    if model and not new_indices:
        return EnrollmentResult(model, [], repeated, skipped, {})

    added = list(_make_paths_unique(new_paths, set(model.faces.paths if model else ())))
    faces = faces[new_indices]
    is_enrolled = np.ones(len(faces), bool)
    faces = faces.with_columns(replace(faces.columns, paths=tuple(added), is_enrolled=is_enrolled))
    if model is None:
        model = refit_model(faces, Options(), EditHistory({}), progress)
        return EnrollmentResult(model, added, repeated, skipped, {})
    if model.faces.columns.embeddings:
        faces = faces.with_embeddings(progress)
    results = zip(added, model.identify_faces(faces.to_probes()), strict=True)
    lookalikes = {path: r.name for path, r in results if r.name and r.name != name}
    if keep_basis and (extended := _extend_subspace_model(model, faces)):
        return EnrollmentResult(extended, added, repeated, skipped, lookalikes)
    model = refit_model(
        model.faces + faces, model.options, model.history.derive_history(), progress
    )
    refitted = model.options.fitted_method is not None
    return EnrollmentResult(model, added, repeated, skipped, lookalikes, refitted)


def refit_model(
    faces: FaceSet, options: Options, history: EditHistory, progress: ProgressCallback
) -> Model:
    """Fit a model to an edited set of faces."""
    return fit_model(update_alignment(faces.with_report(LoadReport())), options, history, progress)


def _validate_name(model: Model | None, name: str) -> str:
    if not (name := normalize_text(name)):
        raise OptionError("the name is empty")
    labels = model.faces.people if model else {}
    if name not in labels:
        for label in labels:
            if label.casefold() == name.casefold():
                raise CollectionError(
                    f"the model already has {label!r}: use that spelling, or another name"
                )
    return name


def _load_subject_faces(
    model: Model | None,
    name: str,
    images: Iterable[ImageSource],
    face_number: int | None,
    progress: ProgressCallback,
) -> FaceSet:
    if face_number is not None and face_number < 1:
        raise OptionError(f"face is counted from 1, got {face_number}")
    config = model.faces.preprocessing if model else PreprocessingConfig.for_photos()
    pipeline = create_loading_pipeline(config)
    infos: list[ImageInfo] = []
    results: list[ExtractionResult] = []
    for batch in batch_images(images, buffer_paths=True):
        extracted = pipeline.extract_batch(batch, ALL_FACES if face_number else PROMINENT_FACES)
        for image, image_result in zip(batch, extracted, strict=True):
            path = get_source_path(image)
            items = [(ImageInfo(path or f"image {len(infos) + 1}", name), image_result)]
            if path and VIDEO_SUFFIX.search(path):
                items = list(read_video(ImageInfo(path, name), path, pipeline))
            for info, result in items:
                infos.append(info)
                results.append(_select_face(result, face_number) if face_number else result)
    if not infos:
        raise ImageError("nothing to enroll: there are no images")
    try:
        return assemble_face_set(infos, results, config, model.faces if model else None, progress)
    except LoadError as error:
        raise ImageError(f"nothing to enroll: {error.failures[0]}") from error


def _select_face(result: ExtractionResult, face_number: int) -> ExtractionResult:
    if isinstance(result, ImageError) or not result:
        return result
    return result[face_number - 1 : face_number] or ImageError(
        f"there is no face {face_number}: it shows {pluralize(len(result), 'face')}"
    )


def _make_paths_unique(paths: Iterable[str], used_paths: set[str]) -> Iterator[str]:
    """Number each path that is in ``used_paths``, so that a path identifies one face."""
    for path in paths:
        stem, suffix = os.path.splitext(path)  # noqa: PTH122
        if " " in suffix:  # The path of a video frame, as in "ada.mp4 at 0.2 s", has no suffix.
            stem, suffix = path, ""
        candidates = (name + suffix for name in generate_numbered_names(stem))
        used_paths.add(unique := next(name for name in candidates if name not in used_paths))
        yield unique


def _extend_subspace_model(model: Model, new_faces: FaceSet) -> Model | None:
    """Add faces to an unchanged subspace, or return None if it cannot represent them."""
    matcher, rule = model.recognizer.matcher, model.recognizer.identification_rule
    if not isinstance(matcher, NeighborMatcher):
        return None
    faces, embedder = model.faces + new_faces, matcher.embedder
    new_embeddings = embedder.embed_coordinates(project_crops(embedder, new_faces.images))
    embeddings = np.vstack([matcher.embeddings, new_embeddings])
    matcher = NeighborMatcher(embedder, embeddings, faces.compute_subject_ids())
    if embedder.uses_residual:
        descriptors = embedder.method.extract_descriptors(new_faces.images)
        self_distances, _ = matcher.search_descriptors(descriptors, 1)
        if self_distances.max() > _MAX_SELF_DISTANCE_RATIO * rule.threshold:
            return None
    thresholds = Thresholds(rule.threshold, model.recognizer.verification_rule.threshold)
    recognizer = build_fitted_recognizer(
        faces, model.options, matcher, thresholds, rule.fusion_weight
    )
    return Model(faces, model.options, recognizer, model.history.derive_history())

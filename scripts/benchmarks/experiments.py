"""Detection, grouping and video experiments, which tests and benchmarks share."""

import csv
from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageFilter, ImageOps

import eigenfaces as ef
from eigenfaces.arrays import FloatArray
from eigenfaces.images.geometry import Box
from eigenfaces.pipeline import FacePipeline
from eigenfaces.video.sampler import extract_tracks
from eigenfaces.visits import identify_track
from scripts.benchmarks.protocols import LabeledPaths
from scripts.datasets import get_data_directory, list_files, list_subject_files

type Perturbation = Callable[[Image.Image, Box], Image.Image]

_MAX_BLUR_SIGMA = 0.04  # In box sides.
_MIN_SCENE_FACE_WIDTH = 40
_MAX_CENTER_ERROR = 35  # In pixels of an LFW photo, whose labeled subject is centered.


class DetectionCounts(NamedTuple):
    labeled: int
    found: int
    false: int


def _crop_relative(image: Image.Image, box: Box, *edges: float) -> Image.Image:
    """Crop to left, top, right and bottom edges, in box sides from the box's top left corner."""
    x, y, side, _ = box
    left, top, right, bottom = (
        start + side * e for start, e in zip((x, y) * 2, edges, strict=True)
    )
    return image.crop(
        (max(left, 0), max(top, 0), min(right, image.width), min(bottom, image.height))
    )


def _create_rotation(degrees: int) -> Perturbation:
    return lambda image, _: image.rotate(degrees, Image.Resampling.BICUBIC, expand=True)


PERTURBATIONS: dict[str, Perturbation] = {
    "Sideways": _create_rotation(90),
    "Upside down": _create_rotation(180),
    "Tilted 30°": _create_rotation(-30),
    "Tilted 45°": _create_rotation(45),
    "Brow to chin": lambda image, box: _crop_relative(image, box, 0.05, 0.12, 0.95, 1.1),
    "Forehead cut off": lambda image, box: _crop_relative(image, box, -9, 0.15, 9, 9),
    "A third wider": lambda image, _: image.resize((image.width * 4 // 3, image.height)),
    "A third taller": lambda image, _: image.resize((image.width, image.height * 4 // 3)),
    "A crop squeezed square": lambda image, box: _crop_relative(
        image, box, -0.1, -0.25, 1.1, 1.25
    ).resize((160, 160)),
    "Black borders": lambda image, _: ImageOps.expand(image, (image.width // 2, image.height // 3)),
}


def measure_robustness(model: ef.Model, probes: LabeledPaths) -> dict[str, float]:
    """Return, for each perturbation, the fraction of the correctly named probes that stay so."""
    results = zip(probes, model.identify_many([path for path, _ in probes]), strict=True)
    correct = [
        (Image.open(path), result) for (path, label), result in results if result.name == label
    ]
    return {
        name: float(
            np.mean([model.identify(perturb(image, r.box)).name == r.name for image, r in correct])
        )
        for name, perturb in PERTURBATIONS.items()
    }


def identify_with_quality(subjects: list[list[Path]]) -> Iterator[tuple[float, bool]]:
    """Enroll three photos of each subject. Yield each probe's quality and whether it is named.

    Each other photo is a probe twice: unchanged, and blurred by a random amount.
    """
    faces = {path: ef.extract_faces(path)[:1] for paths in subjects for path in paths}
    enrolled = [*paths[:3] for paths in subjects]
    references = ef.ReferenceSet(
        [face.embedding for path in enrolled for face in faces[path]],
        [path.parent.name for path in enrolled for _ in faces[path]],
    )
    random = np.random.default_rng(0)
    for path in (*paths[3:] for paths in subjects):
        for face in faces[path]:
            blur = ImageFilter.GaussianBlur(random.uniform(0, _MAX_BLUR_SIGMA * face.box[2]))
            for probe in (face, *ef.extract_faces(Image.open(path).filter(blur), boxes=[face.box])):
                [result] = references.identify([probe.embedding])
                yield probe.quality, result.name == path.parent.name


def count_group_photo_detections() -> DetectionCounts:
    directory = get_data_directory() / "groups"
    with (directory / "boxes.csv").open() as file:
        rows = list(csv.reader(file))[1:]
    found_count = false_count = 0
    for name in {row[0] for row in rows}:
        boxes = np.array([row[1:] for row in rows if row[0] == name], int)
        centers = _compute_centers([face.box for face in ef.detect(directory / name)])
        errors = np.linalg.norm(centers[:, None] - _compute_centers(boxes), axis=2) / boxes[:, 2]
        found_count += int((errors.min(axis=0) < 0.4).sum())
        false_count += int((errors.min(axis=1) >= 0.4).sum())
    return DetectionCounts(len(rows), found_count, false_count)


def count_scene_detections(detect_boxes: Callable[[Path], ArrayLike]) -> DetectionCounts:
    """Score a detector on ``scenes``, whose valid faces of 40 pixels or more are the targets.

    A detection matches a labeled box if their centers are within half of the box's longer side. It
    is false if it matches no box of any size.
    """
    with (get_data_directory() / "scenes/boxes.csv").open() as file:
        rows = list(csv.DictReader(file))
    counts = np.zeros(3, int)
    for path in list_files("scenes/*.jpg"):
        labels = [row for row in rows if row["file"] == path.name]
        boxes = np.array(
            [[row[key] for key in ("x", "y", "width", "height")] for row in labels], int
        )
        is_target = (boxes[:, 2] >= _MIN_SCENE_FACE_WIDTH) & [r["invalid"] == "0" for r in labels]
        offsets = _compute_centers(detect_boxes(path))[:, None] - _compute_centers(boxes)
        is_match = np.linalg.norm(offsets, axis=2) <= boxes[:, 2:].max(axis=1) / 2
        counts += is_target.sum(), is_match.any(axis=0)[is_target].sum(), sum(~is_match.any(axis=1))
    return DetectionCounts(*counts.tolist())


def measure_main_face_recall() -> float:
    """Return the fraction of ``lfw62`` whose main face is the central one."""
    results = FacePipeline(computes_embeddings=False).extract_batch(list_files("lfw62/*/*.jpg"))
    is_central = [
        bool(faces) and np.hypot(*(_compute_centers([faces[0].box])[0] - 125)) < _MAX_CENTER_ERROR
        for faces in results
    ]
    return float(np.mean(is_central))


def compose_school_photo() -> tuple[Image.Image, FloatArray]:
    """Return a 12-megapixel image with a grid of 96 LFW photos, and their centers."""
    image, centers = Image.new("RGB", (4000, 3000), "gray"), []
    for index, path in enumerate(list_files("lfw-strangers/*.jpg")[:96]):
        centers.append((200 + index % 12 * 325, 250 + index // 12 * 350))
        image.paste(Image.open(path), (centers[-1][0] - 125, centers[-1][1] - 125))
    return image, np.array(centers, float)


def count_school_photo_detections() -> int:
    image, expected = compose_school_photo()
    centers = _compute_centers([face.box for face in ef.detect(image)])
    errors = np.linalg.norm(centers[:, None] - expected, axis=2).min(axis=0)
    return int((errors < _MAX_CENTER_ERROR).sum())


def group_main_faces(paths: list[Path]) -> dict[str, str | None]:
    """Return the group of each photo's main face."""
    return {face.path: face.group for face in reversed(ef.group(paths).faces)}


def measure_bcubed(paths: list[Path]) -> tuple[float, float]:
    """Return the BCubed precision and recall of ``group``. The directories are the true labels."""
    group_by_path = group_main_faces(paths)
    groups = np.array([group_by_path.get(str(path)) or str(path) for path in paths])
    labels = np.array([path.parent.name for path in paths])
    same_group, same_label = groups[:, None] == groups, labels[:, None] == labels
    correct_counts = (same_group & same_label).sum(axis=1)
    precision = np.mean(correct_counts / same_group.sum(axis=1))
    return float(precision), float(np.mean(correct_counts / same_label.sum(axis=1)))


def identify_clips(enrolled_index: int = 0) -> Iterator[tuple[set[str], set[str]]]:
    """Enroll each three subjects from a clip each. Yield other clips' expected and actual names."""
    clips = {paths[0].parent.name: paths for paths in list_subject_files("clips", "*.mkv")}
    enrolled_clips = {label: paths[enrolled_index % len(paths)] for label, paths in clips.items()}
    faces = {
        label: ef.enroll(None, label, [path]).model.faces for label, path in enrolled_clips.items()
    }
    tracks = {
        path: extract_tracks(path, FacePipeline()) for paths in clips.values() for path in paths
    }
    for first, second, third in combinations(clips, 3):
        model = ef.train(faces[first] + faces[second] + faces[third])
        for label, paths in clips.items():
            expected = {label} & {first, second, third}
            for path in paths:
                if not (expected and path == enrolled_clips[label]):
                    visits = (identify_track(model, track, "auto") for track in tracks[path])
                    yield expected, {visit.name for visit in visits if visit.name}


def _compute_centers(boxes: ArrayLike) -> FloatArray:
    array = np.array(boxes, float).reshape(-1, 4)
    return array[:, :2] + array[:, 2:] / 2

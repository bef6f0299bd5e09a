"""Figures of results: probes with their nearest references, annotated photos and label audits."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from eigenfaces.detection.records import Detection
from eigenfaces.errors import EigenfacesError
from eigenfaces.features.face import Face
from eigenfaces.images.decode import ImageSource
from eigenfaces.model import Model
from eigenfaces.recognizer.results import Result
from eigenfaces.text import format_distance, pluralize
from eigenfaces.trainer.audit import AuditResult
from eigenfaces.visualizer.annotations import Annotation, plot_annotated_photo
from eigenfaces.visualizer.style import BLUE, GREEN, ORANGE, Tile, plot_image_grid

_MAX_RESULT_COUNT, _MAX_FINDING_COUNT = 12, 40


def match_figure(model: Model, results: Result | Sequence[Result]) -> Figure:
    """Draw a row for each result: the probe, and the nearest reference of each candidate."""
    results = [r for r in ([results] if isinstance(results, Result) else results) if r.candidates]
    if not results:
        raise EigenfacesError("there is no face to draw")
    rows = [_build_result_row(model, result) for result in results[:_MAX_RESULT_COUNT]]
    if len(results) == 1:
        title = f"Match: {results[0].name}" if results[0].name else "Unknown: nobody is near enough"
    else:
        title = _format_counts(results)
        title += f"; the first {_MAX_RESULT_COUNT}" if len(results) > _MAX_RESULT_COUNT else ""
    return plot_image_grid(rows, title, _describe_threshold(results[0]), tile_width=1.6)


def annotated_photo(image: ImageSource, results: Sequence[Result]) -> Figure:
    """Draw the photo with a box and a name on each face."""
    if not results:
        raise EigenfacesError("results is empty: there is no face to draw")
    annotations = [
        Annotation(
            r.box, r.name or "unknown", format_distance(r.distance), GREEN if r.name else ORANGE
        )
        for r in results
        if r.box and r.distance is not None
    ]
    return plot_annotated_photo(
        image, annotations, _format_counts(results), _describe_threshold(results[0])
    )


def detections_figure(image: ImageSource, faces: Sequence[Detection | Face]) -> Figure:
    """Draw the photo with each face's box, landmarks and number."""
    annotations = [Annotation(face.box, "", "", BLUE, face.landmarks) for face in faces if face.box]
    subtitle = "Numbered as `enroll --face` counts them"
    return plot_annotated_photo(image, annotations, pluralize(len(faces), "face"), subtitle)


def findings_figure(model: Model, findings: AuditResult) -> Figure:
    """Draw a row for each finding of ``check``: the suspect faces, and others for comparison."""
    faces, rows = model.faces, []

    def build_tiles(label: str, count: int, excluded_index: int = -1) -> list[Tile]:
        indices = [index for index in faces.get_indices(label) if index != excluded_index][:count]
        return [
            Tile(faces.images[index], label, _shorten_path(faces.paths[index])) for index in indices
        ]

    for label, path, index, predicted in findings.misfits:
        outlier = Tile(
            faces.images[index], f"not {label}?", _shorten_path(path), border_color=ORANGE
        )
        rows.append(
            [
                outlier,
                *build_tiles(label, 3, index),
                *(build_tiles(predicted, 2) if predicted else []),
            ]
        )
    for label, other_label in findings.twins:
        duplicates = [tile._replace(border_color=ORANGE) for tile in build_tiles(other_label, 3)]
        rows.append(build_tiles(label, 3) + duplicates)
    if not rows:
        raise EigenfacesError("there are no findings to draw")
    outlier_count, duplicate_count = len(findings.misfits), len(findings.twins)
    title = f"{pluralize(outlier_count, 'misfit')}, {pluralize(duplicate_count, 'double name')}"
    subtitle = "The outlined faces may have the wrong name"
    subtitle += f"; the first {_MAX_FINDING_COUNT}" if len(rows) > _MAX_FINDING_COUNT else ""
    return plot_image_grid(rows[:_MAX_FINDING_COUNT], title, subtitle, tile_width=1.5)


def _shorten_path(path: str) -> str:
    return "/".join(path.replace("\\", "/").split("/")[-2:])


def _build_result_row(model: Model, result: Result) -> list[Tile]:
    assert result.crop is not None
    row = [Tile(result.crop, "query", _shorten_path(result.path or ""), border_color=BLUE)]
    for name, distance, _, index in result.candidates:
        detail, color = (
            f"distance {format_distance(distance)}",
            GREEN if name == result.name else None,
        )
        row.append(Tile(model.faces.images[index], name, detail, border_color=color))
    return row


def _format_counts(results: Sequence[Result]) -> str:
    face_count = sum(bool(result.candidates) for result in results)
    named_count = sum(result.name is not None for result in results)
    return f"{pluralize(face_count, 'face')}, {named_count} named"


def _describe_threshold(result: Result) -> str:
    text = "A smaller distance is a closer match"
    if result.threshold is None:
        return text
    return f"{text}; a name needs {format_distance(result.threshold)} or less"

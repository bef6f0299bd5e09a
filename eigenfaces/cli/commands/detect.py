"""The detect command."""

import json
from collections.abc import Sequence
from pathlib import Path

import click

from eigenfaces.cli import parameters
from eigenfaces.cli.console import format_box, print_table
from eigenfaces.cli.files import expand_image_paths, save_figure, validate_figure_path
from eigenfaces.cli.progress import track_progress
from eigenfaces.cli.reports import report_errors
from eigenfaces.errors import ImageError, OptionError
lazy from eigenfaces.detection.locators import FaceSearch
lazy from eigenfaces.loader.failures import LoadFailure
lazy from eigenfaces.pipeline import ExtractionResult, FacePipeline
lazy from eigenfaces.visualizer import detections_figure


@click.command("detect")
@parameters.images_argument
@parameters.json_lines_option
@parameters.smallest_option
@parameters.add_figure_option("Draw one image's faces, numbered.")
def run_detect(
    inputs: Sequence[Path], as_json: bool, smallest: int | None, figure_path: Path | None
) -> int:
    """Find the faces in images, with no model.

    \b
    Example:
      eigenfaces detect group.jpg --figure faces.png
    """
    paths = expand_image_paths(inputs)
    if figure_path and len(paths) > 1:
        raise OptionError(f"--figure draws one image, and there are {len(paths)}")
    validate_figure_path(figure_path)
    results = FacePipeline(computes_embeddings=False).extract_batch(paths, FaceSearch(smallest))
    rows, failures = [], []
    for result, path in zip(
        track_progress(results, len(paths), "Finding faces", as_json), paths, strict=True
    ):
        for record in _to_records(path, result) if as_json else ():
            print(json.dumps(record))
        if isinstance(result, ImageError):
            failures.append(LoadFailure.from_error(path, result))
            continue
        rows += [
            [path, str(number), format_box(face.box), f"{face.confidence:.0%}"]
            for number, face in enumerate(result, 1)
        ] or [[path, "none", "", ""]]
        if figure_path:
            save_figure(detections_figure(path, result), figure_path)
    if rows and not as_json:
        print_table(["image", "face", "box", "confidence"], rows)
    return report_errors(failures)


def _to_records(path: str, result: ExtractionResult) -> list[dict[str, object]]:
    empty: dict[str, object] = {"path": path, "status": "no_face"}
    empty |= dict.fromkeys(("face", "box", "landmarks", "confidence"))
    if isinstance(result, ImageError):
        return [empty | {"status": "error", "message": str(result)}]
    return [
        {
            "path": path,
            "status": "face",
            "face": number,
            "box": face.box,
            "landmarks": face.landmarks.round(1).tolist(),
            "confidence": round(face.confidence, 3),
        }
        for number, face in enumerate(result, 1)
    ] or [empty]

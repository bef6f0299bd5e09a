"""The embed command."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
lazy from dataclasses import replace

import click
lazy import numpy as np

from eigenfaces.cli import parameters
from eigenfaces.cli.console import create_csv_writer, print_stdout, print_warning_list
from eigenfaces.cli.files import expand_image_paths, is_model_file, open_model, prepare_output_path
from eigenfaces.cli.progress import track_progress
from eigenfaces.cli.reports import report_errors
from eigenfaces.errors import ImageError, OptionError
from eigenfaces.text import pluralize
lazy from eigenfaces.arrays import FloatArray
lazy from eigenfaces.detection.locators import ALL_FACES, EXPORTED_FACES, MAIN_FACE
lazy from eigenfaces.images.batching import batch_images
lazy from eigenfaces.images.geometry import Box
lazy from eigenfaces.loader.failures import FailureKind, LoadFailure
lazy from eigenfaces.model import Model
lazy from eigenfaces.pipeline import FacePipeline, convert_empty_to_error
lazy from eigenfaces.storage.atomic import write_atomically


class _Row(NamedTuple):
    """One face of the output. An image that a model uses as a crop has the box (0, 0, 0, 0)."""

    path: str
    box: Box
    embedding: FloatArray


@click.command("embed")
@click.argument(
    "inputs",
    metavar="[MODEL] IMAGE|FOLDER...",
    type=parameters.PATH,
    nargs=-1,
    required=True,
    help="Images or directories of them, optionally after a model.",
)
@parameters.add_output_option("FILE", "The .npz or .csv to write.")
@parameters.add_flag("--all-faces", help="Write every face with its box, not only each main face.")
@parameters.force_option
def run_embed(inputs: Sequence[Path], output: Path, all_faces: bool, force: bool) -> int:
    """Write the embedding of each image's main face.

    With no model, the vectors are those of ef.extract_faces, for ef.compare_embeddings and
    ef.ReferenceSet. With a model, they are the vectors that its method compares, which those
    two do not accept.

    \b
    Examples:
      eigenfaces embed photos/ -o embeddings.npz --all-faces
      eigenfaces embed model.safetensors photos/ -o points.csv
    """
    # Either mistake would otherwise write vectors of the wrong kind.
    if misplaced_model := next(filter(is_model_file, inputs[1:]), None):
        raise OptionError(f"{misplaced_model} is a model: MODEL comes first")
    if not inputs[0].exists():
        raise ImageError(f"{inputs[0]}: no such file or directory")
    model = open_model(inputs[0], lazy=True) if is_model_file(inputs[0]) else None
    if not (image_inputs := inputs[1:] if model else inputs):
        raise OptionError(f"{inputs[0]} is a model: add the images to embed")
    paths = list(dict.fromkeys(expand_image_paths(image_inputs)))
    prepare_output_path(output, (".npz", ".csv"), force, inputs)
    rows, failures = [], []
    for result in track_progress(_embed_images(paths, model, all_faces), len(paths), "Embedding"):
        if isinstance(result, LoadFailure):
            failures.append(result)
        else:
            rows += result
    if not rows:
        raise ImageError(f"nothing to embed: {failures[0]}")
    write = _write_npz if output.suffix.lower() == ".npz" else _write_csv
    write_atomically(output, lambda path: write(path, rows, all_faces))
    print_warning_list(
        "No face found in:", [f.path for f in failures if f.kind is FailureKind.NO_FACE]
    )
    print_stdout(
        f"Wrote {output}: {pluralize(len(rows), 'embedding')} of {len(rows[0].embedding)} values"
    )
    return report_errors(failures)


def _embed_images(
    paths: list[str], model: Model | None, all_faces: bool
) -> Iterator[list[_Row] | LoadFailure]:
    pipeline, remaining_paths = model.pipeline if model else FacePipeline(), iter(paths)
    if model:
        search = ALL_FACES if all_faces else MAIN_FACE
    else:  # This search may find another main face than MAIN_FACE.
        search = replace(EXPORTED_FACES, max_face_count=None if all_faces else 1)
    for batch in batch_images(paths, buffer_paths=True):
        extracted = pipeline.extract_batch(batch, search)
        results = list(map(convert_empty_to_error, extracted))
        faces = [*result for result in results if isinstance(result, list)]
        embeddings = iter(model.embed_faces(faces) if model else [face.embedding for face in faces])
        for result, path in zip(results, remaining_paths, strict=False):
            if isinstance(result, ImageError):
                yield LoadFailure.from_error(path, result)
            else:
                yield [_Row(path, face.box or (0, 0, 0, 0), next(embeddings)) for face in result]


def _write_npz(path: Path, rows: list[_Row], includes_boxes: bool) -> None:
    paths, boxes, embeddings = map(np.array, zip(*rows, strict=True))
    with path.open("wb") as file:
        if includes_boxes:
            np.savez(file, points=embeddings, paths=paths, boxes=boxes)
        else:
            np.savez(file, points=embeddings, paths=paths)


def _write_csv(path: Path, rows: list[_Row], includes_boxes: bool) -> None:
    box_columns = ("x", "y", "width", "height") if includes_boxes else ()
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        write_row = create_csv_writer(file)
        write_row(["path", *box_columns, *(f"x{n}" for n in range(1, len(rows[0].embedding) + 1))])
        for row in rows:
            write_row([row.path, *row.box[: len(box_columns)], *row.embedding])

"""The train command."""

from pathlib import Path
from typing import Unpack

import click

import eigenfaces as ef
from eigenfaces.cli import parameters
from eigenfaces.cli.console import print_stdout, print_warning
from eigenfaces.cli.files import is_model_file, prepare_output_path
from eigenfaces.cli.progress import show_progress
from eigenfaces.cli.reports import report_audit, report_loaded_faces
from eigenfaces.errors import OptionError
from eigenfaces.text import format_truncated_list
lazy from eigenfaces.arrays import Size
lazy from eigenfaces.detection.alignment import InputMode
lazy from eigenfaces.loader.inspection import DetectMode
lazy from eigenfaces.loader.load import resize_faces
lazy from eigenfaces.recognizer.options import OptionKeywords
lazy from eigenfaces.storage.safeguards import read_replaceable_model
lazy from eigenfaces.trainer.training import train_without_copy


@click.command("train")
@click.argument(
    "source",
    metavar="FACES|MODEL",
    type=parameters.PATH,
    help="A directory for each person, named files, a CSV, a zip, or a model.",
)
@parameters.add_output_option("MODEL", "The model file to write.")
@click.option(
    "--method",
    metavar="M",
    default="universal",
    help="universal, robust, fisher, or classic: exactly the textbook.",
)
@parameters.add_training_options
@parameters.add_flag("--strict", help="Fail if any image cannot be used.")
@parameters.add_flag("--force", help="Replace MODEL, whatever it contains.")
def run_train(
    source: Path,
    output: Path,
    size: Size | None,
    detect: DetectMode,
    labels: str,
    strict: bool,
    force: bool,
    **keywords: Unpack[OptionKeywords],
) -> None:
    """Train a model on labeled faces.

    \b
    Examples:
      eigenfaces train faces/ -o model.safetensors
      eigenfaces train faces/ -o textbook.safetensors --method classic -k 40 --drop 3
    """
    options, history = ef.Options(**keywords), None
    if not force:
        read_replaceable_model(output)
    if is_model_file(source):
        stored = ef.load_model(source)
        if (detect, labels) != ("auto", "auto"):
            raise OptionError(
                "a model's faces are already detected and labeled: omit --detect and --labels"
            )
        faces = resize_faces(stored.faces, size) if size else stored.faces
        history = stored.history.derive_history()
    else:
        with show_progress() as progress:
            faces = ef.load_faces(
                source, size=size, detect=detect, labels=labels, strict=strict, progress=progress
            )
        report_loaded_faces(faces)
    with show_progress() as progress:
        model = train_without_copy(faces, options, history, progress)
    prepare_output_path(output, (), force=True, inputs=[] if history else [source])
    model.save(output, force=force)
    if (method := model.options.method) != options.method:
        uses_frames = faces.preprocessing.input_mode is InputMode.FRAMES
        cause = "are used whole" if uses_frames else "do not show faces"
        print_warning(f"The images {cause}, so the method is {method}, not {options.method}.")
    print_stdout(
        f"Trained on {faces.format_counts()}: {format_truncated_list(list(faces.people), 6)}"
    )
    report_audit(model, output)
    print_stdout(f"Wrote {output} ({method}, k={model.k}, {output.stat().st_size / 1e6:.1f} MB)")

"""The enroll command."""

import os
from collections.abc import Sequence
from pathlib import Path

import click

import eigenfaces as ef
from eigenfaces.cli import parameters
from eigenfaces.cli.console import print_stderr, print_stdout, print_warning, print_warning_list
from eigenfaces.cli.files import expand_image_paths, validate_model_path
from eigenfaces.cli.progress import show_progress
from eigenfaces.cli.reports import report_audit, report_skipped_files
from eigenfaces.errors import EigenfacesError
from eigenfaces.text import pluralize
lazy from eigenfaces.loader.failures import FailureKind
lazy from eigenfaces.storage.atomic import lock_file


@click.command("enroll")
@click.argument(
    "model_path", metavar="MODEL", type=parameters.PATH, help="It is created if it does not exist."
)
@parameters.name_argument
@click.argument(
    "inputs",
    metavar="IMAGE|FOLDER|VIDEO...",
    type=parameters.PATH,
    nargs=-1,
    required=True,
    help="Photos or videos of the person.",
)
@click.option(
    "--face",
    metavar="N",
    type=click.IntRange(1),
    help="Which face is theirs, as `detect --figure` numbers them.",
)
@parameters.add_flag("--keep-basis", help="Do not refit a large robust, classic or fisher model.")
def run_enroll(
    model_path: Path, name: str, inputs: Sequence[Path], face: int | None, keep_basis: bool
) -> int:
    """Add a person to a model, or more photos of one.

    \b
    Examples:
      eigenfaces enroll model.safetensors "Ada Lovelace" ada/
      eigenfaces enroll model.safetensors "Ada Lovelace" party.jpg --face 2
    """
    validate_model_path(model_path)
    if Path(name).is_file() or (Path(name).name != name and Path(name).exists()):
        raise EigenfacesError(f"{name} is a path: the person's NAME comes before the images")
    if missing := [path for path in inputs if not path.exists()]:
        raise EigenfacesError(f"{missing[0]}: no such file or directory (quote a NAME with spaces)")
    paths = expand_image_paths(inputs, include_videos=True)
    model_path.parent.mkdir(parents=True, exist_ok=True)
    with lock_file(model_path), show_progress() as progress:
        # A lazy model streams its faces from file to file, but Windows cannot replace an open file.
        model = ef.load_model(model_path, lazy=os.name != "nt") if model_path.exists() else None
        result = ef.enroll(model, name, paths, face=face, keep_basis=keep_basis, progress=progress)
        if result.added:
            result.model.save(model_path)
    if model is None:
        print_stderr(f"There was no {model_path}, so it was created.")
    report_skipped_files(result.skipped)
    print_warning_list("Already in the model, so not stored again:", result.repeated)
    lookalikes = [f"{path} matches {label}" for path, label in result.lookalikes.items()]
    print_warning_list("Enrolled, but these already match somebody else:", lookalikes)
    if keep_basis and result.refitted:
        print_warning("The model is too small for --keep-basis, so it was refitted.")
    report_audit(result.model, model_path, name)
    added = pluralize(len(result.added), "face")
    print_stdout(f"Enrolled {added} of {name}. The model has {result.model.faces.format_counts()}.")
    return 1 if any(failure.kind is not FailureKind.NO_FACE for failure in result.skipped) else 0

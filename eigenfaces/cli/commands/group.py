"""The group command."""

import json
from collections.abc import Sequence
from pathlib import Path

import click

import eigenfaces as ef
from eigenfaces.cli import parameters
from eigenfaces.cli.console import print_stderr, print_table
from eigenfaces.cli.files import expand_image_paths, open_model
from eigenfaces.cli.progress import show_progress
from eigenfaces.cli.reports import report_errors
from eigenfaces.text import pluralize
lazy from eigenfaces.loader.failures import FailureKind

_MAX_LISTED_GROUP_COUNT = 30


@click.command("group")
@parameters.images_argument
@parameters.add_output_option("DIR", "The output directory.")
@click.option(
    "--model",
    "model_path",
    metavar="MODEL",
    type=parameters.PATH,
    help="Name the people who are enrolled in it.",
)
@parameters.smallest_option
@parameters.json_lines_option
def run_group(
    inputs: Sequence[Path],
    output: Path,
    model_path: Path | None,
    smallest: int | None,
    as_json: bool,
) -> int:
    """Sort the faces in photos by person, ready to rename and train on.

    \b
    Example:
      eigenfaces group photos/ -o people/
    """
    model, paths = open_model(model_path) if model_path else None, expand_image_paths(inputs)
    with show_progress() as progress:
        result = ef.group(paths, model=model, output=output, smallest=smallest, progress=progress)
    groups = result.groups
    if as_json:
        for face in result.faces:
            print(json.dumps(face._asdict()))
    elif groups:
        rows = [[name, str(len(faces))] for name, faces in groups.items()]
        print_table(["group", "faces"], rows[:_MAX_LISTED_GROUP_COUNT])
    ungrouped_count = sum(face.group is None for face in result.faces)
    no_face_count = sum(failure.kind is FailureKind.NO_FACE for failure in result.skipped)
    print_stderr(
        f"{pluralize(len(result.faces), 'face')} in {pluralize(len(groups), 'group')}, "
        f"with {ungrouped_count:,} left over; {pluralize(no_face_count, 'photo')} had none."
    )
    hint = " Rename the directories, correct any mistakes, then train on it." if groups else ""
    print_stderr(f"See {output / 'index.html'}.{hint}")
    return report_errors(result.skipped)

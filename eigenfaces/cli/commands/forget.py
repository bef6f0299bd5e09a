"""The forget command."""

from collections.abc import Sequence
from pathlib import Path

import click

import eigenfaces as ef
from eigenfaces.cli import parameters
from eigenfaces.cli.console import print_stdout, print_warning, print_warning_list
from eigenfaces.cli.progress import show_progress
from eigenfaces.text import format_truncated_list


@click.command("forget")
@parameters.model_argument
@parameters.name_argument
@click.option(
    "--image",
    "images",
    metavar="PATH",
    multiple=True,
    help="Remove only this face, as `check` names it; repeatable.",
)
def run_forget(model_path: Path, name: str, images: Sequence[str]) -> None:
    """Remove every trace of a person from a model, or single faces of theirs.

    \b
    Examples:
      eigenfaces forget model.safetensors "Ada Lovelace"
      eigenfaces forget model.safetensors "Ada Lovelace" --image oops.jpg
    """
    with ef.editing(model_path) as original, show_progress() as progress:
        model = ef.forget(original, name, images or None, progress=progress)
        model.save(model_path)
    if model.options != original.options:
        print_warning("Too few faces remain for the old options: `info` shows the new ones.")
    remaining = zip(model.faces.paths, model.faces.compute_face_ids(), strict=True)
    duplicates = [path for path, face_id in remaining if face_id in model.history.removed_face_ids]
    print_warning_list("The same images remain as:", duplicates)
    removed_paths = sorted(set(original.faces.paths) - set(model.faces.paths))
    removed = format_truncated_list(removed_paths, 10) if images else name
    print_stdout(f"Forgot {removed}. The model has {model.faces.format_counts()}.")

"""The check command."""

import json
from pathlib import Path

import click

import eigenfaces as ef
from eigenfaces.cli import parameters
from eigenfaces.cli.console import print_stderr, print_stdout, print_table
from eigenfaces.cli.files import open_model, save_figure, validate_figure_path
from eigenfaces.cli.progress import show_progress
lazy from eigenfaces.visualizer import findings_figure


@click.command("check")
@parameters.model_argument
@parameters.json_option
@parameters.add_figure_option("Draw the suspect faces beside others.")
def run_check(model_path: Path, as_json: bool, figure_path: Path | None) -> None:
    """List the faces that do not fit their name, and the names that seem to be one person.

    \b
    Example:
      eigenfaces check model.safetensors --figure audit.png
    """
    validate_figure_path(figure_path)
    model = open_model(model_path)
    with show_progress() as progress:
        audit = ef.check(model, progress=progress)
    if as_json:
        print(json.dumps(audit.to_dict()))
    else:
        if rows := [[m.name, m.image, m.looks_like or "nobody else here"] for m in audit.misfits]:
            print_table(["filed under", "image", "looks like"], rows)
            print_stderr("Remove a wrong one with: eigenfaces forget MODEL NAME --image IMAGE")
        for first, second in audit.twins:
            print_stdout(f"{first} and {second} seem to be one person.")
        if not audit:
            print_stdout(f"Every face fits its name: {model.faces.format_counts()}.")
    if figure_path and audit:
        save_figure(findings_figure(model, audit), figure_path)
    elif figure_path:
        print_stderr("There is nothing to draw, so no figure was written.")

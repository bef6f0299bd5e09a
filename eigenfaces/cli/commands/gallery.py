"""The gallery command."""

from collections.abc import Sequence
from pathlib import Path

import click

import eigenfaces as ef
from eigenfaces.cli import parameters
from eigenfaces.cli.console import print_stdout
from eigenfaces.cli.files import expand_image_paths, open_model
from eigenfaces.cli.progress import show_progress
from eigenfaces.cli.reports import report_loaded_faces
from eigenfaces.errors import OptionError
lazy from eigenfaces.loader.inspection import DetectMode
lazy from eigenfaces.visualizer import write_gallery
lazy from eigenfaces.visualizer.grids import ComponentCounts


def _parse_ks(text: str) -> ComponentCounts:
    try:
        return ["all" if k.strip() == "all" else int(k) for k in text.split(",")]
    except ValueError as error:
        raise OptionError(f"--ks must look like 0,10,20,40,all, got {text!r}") from error


@click.command("gallery")
@click.argument(
    "source",
    metavar="MODEL|FACES",
    type=parameters.PATH,
    help="A model, or faces, which need no labels.",
)
@click.argument(
    "inputs",
    metavar="[IMAGE]...",
    type=parameters.PATH,
    nargs=-1,
    help="Faces to reconstruct; by default, enrolled ones.",
)
@parameters.add_output_option("DIR", "The output directory.")
@click.option(
    "--ks",
    metavar="LIST",
    callback=parameters.convert_with(_parse_ks),
    help="The values of k, as in 0,10,20,40,all.",
)
@parameters.detect_option
def run_gallery(
    source: Path,
    inputs: Sequence[Path],
    output: Path,
    ks: ComponentCounts | None,
    detect: DetectMode,
) -> None:
    """Draw the mean face, the eigenfaces, and reconstructions as k grows.

    \b
    Examples:
      eigenfaces gallery model.safetensors photo.jpg -o gallery/ --ks 0,5,20,all
      eigenfaces gallery faces/ -o gallery/
    """
    paths = expand_image_paths(inputs)
    faces: ef.FaceSet | ef.Model
    if source.is_dir() or source.suffix.lower() in (".zip", ".csv", ".tsv", ".txt"):
        with show_progress() as progress:
            faces = ef.load_faces(source, labels="none", detect=detect, progress=progress)
        report_loaded_faces(faces)
    else:
        faces = open_model(source)
    with show_progress() as progress:
        written_paths = write_gallery(faces, output, paths, ks=ks, detect=detect, progress=progress)
    for path in written_paths:
        print_stdout(str(path))

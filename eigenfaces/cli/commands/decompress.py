"""The decompress command."""

from pathlib import Path

import click
lazy from PIL import Image

import eigenfaces as ef
from eigenfaces.cli import parameters
from eigenfaces.cli.console import print_stdout
from eigenfaces.cli.files import IMAGE_SUFFIXES, prepare_output_path
from eigenfaces.errors import EigenfacesError

_MAX_INPUT_BYTES = 1 << 20  # No compressed face is this large.


@click.command("decompress")
@parameters.model_argument
@click.argument(
    "input_path", metavar="FILE", type=parameters.PATH, help="A face that `compress` wrote."
)
@parameters.add_output_option("IMAGE", "The image to write.")
@parameters.force_option
def run_decompress(model_path: Path, input_path: Path, output: Path, force: bool) -> None:
    """Reconstruct a compressed face.

    \b
    Example:
      eigenfaces decompress model.safetensors face.efz -o face.png
    """
    prepare_output_path(output, IMAGE_SUFFIXES, force, [model_path, input_path])
    model = ef.load_model(model_path)
    with input_path.open("rb") as file:
        data = file.read(_MAX_INPUT_BYTES)
    try:
        pixels = ef.decompress(model, data, basis_folder=input_path.parent)
    except EigenfacesError as error:
        raise EigenfacesError(f"{input_path}: {error}") from error
    Image.fromarray(pixels).save(output)
    print_stdout(f"Wrote {output}")

"""The compress command."""

from pathlib import Path

import click

import eigenfaces as ef
from eigenfaces.cli import parameters
from eigenfaces.cli.console import print_stderr, print_stdout
from eigenfaces.cli.files import prepare_output_path
from eigenfaces.errors import OptionError
lazy from eigenfaces.compression import SIGNATURE, compress_crop
lazy from eigenfaces.images.fidelity import measure_fidelity


@click.command("compress")
@parameters.model_argument
@click.argument("image", metavar="IMAGE", type=parameters.PATH, help="A face crop, or a photo.")
@parameters.add_output_option("FILE", "The file to write.")
@click.option(
    "-k",
    metavar="K",
    type=click.IntRange(1),
    help="The number of coordinates; by default up to 40.",
)
def run_compress(model_path: Path, image: Path, output: Path, k: int | None) -> None:
    """Store a face as its first k coordinates.

    \b
    Example:
      eigenfaces compress model.safetensors photo.jpg -k 40 -o face.efz
    """
    model = ef.load_model(model_path)
    prepare_output_path(output, (), force=True, inputs=[model_path, image])
    if output.is_symlink() or (output.exists() and not _is_empty_or_compressed_face(output)):
        raise OptionError(f"{output} exists and is not a compressed face: choose another name")
    crop, existing_bases = model.crop(image), set(output.parent.glob("*.efb"))
    output.write_bytes(data := compress_crop(model, crop, k, output.parent))
    for basis_path in set(output.parent.glob("*.efb")) - existing_bases:
        print_stderr(
            f"Wrote {basis_path}: the eigenfaces that decode such files after the model changes. "
            "Keep it as private as the model."
        )
    fidelity = measure_fidelity(crop, ef.decompress(model, data))
    print_stdout(f"Wrote {output}: {len(data)} bytes for {crop.size:,} pixels, {fidelity}")


def _is_empty_or_compressed_face(path: Path) -> bool:
    with path.open("rb") as file:
        return SIGNATURE.startswith(file.read(len(SIGNATURE)))

"""The verify command."""

import json
from collections.abc import Sequence
from pathlib import Path

import click

from eigenfaces.cli import parameters
from eigenfaces.cli.console import format_box, print_stdout, print_warning
from eigenfaces.cli.files import open_model
from eigenfaces.errors import OptionError
from eigenfaces.text import format_distance
lazy from eigenfaces.detection.locators import PROMINENT_FACES
lazy from eigenfaces.pipeline import FacePipeline
lazy from eigenfaces.recognizer.verification import verify_faces


@click.command("verify")
@click.argument(
    "files",
    metavar="[MODEL] IMAGE IMAGE",
    type=parameters.PATH,
    nargs=-1,
    required=True,
    help="Two images, optionally after the model that compares them.",
)
@click.option(
    "--threshold", metavar="T", type=float, help="The largest distance that counts as one person."
)
@parameters.json_option
def run_verify(files: Sequence[Path], threshold: float | None, as_json: bool) -> None:
    """Say whether two images show the same person.

    \b
    Examples:
      eigenfaces verify a.jpg b.jpg
      eigenfaces verify model.safetensors a.jpg b.jpg
    """
    if len(files) not in (2, 3) or files[-2].suffix == ".safetensors":
        raise OptionError("verify takes two images, optionally after a model")
    model = open_model(files[0], lazy=True) if len(files) == 3 else None
    extract_faces = model.require_verified_faces if model else FacePipeline().require_faces
    pair = []
    for path in files[-2:]:
        faces = extract_faces(path, PROMINENT_FACES)
        if len(faces) > 1:
            print_warning(
                f"{path} shows {len(faces)} faces: the one at {format_box(faces[0].box)} is used."
            )
        pair.append(faces[0])
    result = (model.recognizer.verify_faces if model else verify_faces)(pair, threshold)
    if as_json:
        print(json.dumps(result._asdict()))
        return
    print_stdout(
        f"{'Same person' if result.same else 'Not shown to be one person'}: "
        f"distance {format_distance(result.distance)}, "
        f"threshold {format_distance(result.threshold)} (smaller is closer)"
    )

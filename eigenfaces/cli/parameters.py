"""The arguments and options that several commands share, and the parsing of their values."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from eigenfaces.cli.files import validate_model_path
from eigenfaces.errors import OptionError
lazy from eigenfaces.arrays import Size

PATH = click.Path(path_type=Path, readable=False)  # The library reports unreadable files itself.


def parse_number(text: str) -> int | float | str:
    """Convert to an int or a float if possible. The library validates any other text."""
    for number_type in (int, float):
        with suppress(ValueError):
            return number_type(text)
    return text


def parse_threshold(text: str) -> int | float | str | None:
    return None if text.lower() == "none" else parse_number(text)


def parse_size(text: str) -> Size:
    if not (match := re.fullmatch(r"(\d+)\s*[xX\u00d7]\s*(\d+)", text.strip())):
        raise OptionError(f"--size must look like 64x64, got {text!r}")
    return int(match[1]), int(match[2])


def convert_with[T, R](
    parse: Callable[[T], R],
) -> Callable[[click.Context, click.Parameter, T | None], R | None]:
    """Return a Click callback that applies ``parse`` to a value that is present."""
    return lambda context, parameter, value: None if value is None else parse(value)


def add_output_option[F: Callable[..., object]](
    metavar: str, help_text: str, *, required: bool = True
) -> Callable[[F], F]:
    return click.option(
        "--output", "-o", type=PATH, metavar=metavar, required=required, help=help_text
    )


def add_figure_option[F: Callable[..., object]](help_text: str) -> Callable[[F], F]:
    return click.option("--figure", "figure_path", type=PATH, metavar="PNG", help=help_text)


add_flag = partial(click.option, is_flag=True)

model_argument = click.argument(
    "model_path",
    metavar="MODEL",
    type=PATH,
    callback=convert_with(validate_model_path),
    help="A model that `train` wrote.",
)
images_argument = click.argument(
    "inputs",
    metavar="IMAGE|FOLDER...",
    type=PATH,
    nargs=-1,
    required=True,
    help="Images, or directories of them.",
)
name_argument = click.argument("name", metavar="NAME", help="The person's name.")

json_option = add_flag("--json", "as_json", help="Print JSON.")
json_lines_option = add_flag("--json", "as_json", help="Print a line of JSON for each face.")
force_option = add_flag("--force", help="Replace the output if it exists.")
threshold_option = click.option(
    "--threshold",
    metavar="T",
    default="auto",
    callback=convert_with(parse_threshold),
    help="The largest distance that gets a name; none for no limit.",
)
smallest_option = click.option(
    "--smallest",
    metavar="PIXELS",
    type=click.IntRange(20),
    help="Search only for faces of this size or more, which is faster; by default 40.",
)
detect_option = click.option(
    "--detect",
    type=click.Choice(["auto", "always", "never"]),
    default="auto",
    help="Whether to detect the face in each image.",
)

_TRAINING_OPTIONS = (
    click.option(
        "-k",
        metavar="K",
        callback=convert_with(parse_number),
        help="Components to match on: a count, a fraction like 0.95, kaiser or all.",
    ),
    click.option(
        "--drop",
        metavar="N",
        default=0,
        help="Exclude the first N (lighting) components from matching.",
    ),
    click.option(
        "--size",
        metavar="WxH",
        callback=convert_with(parse_size),
        help="Resize the faces, as in 64x64.",
    ),
    add_flag("--whiten", help="Scale the coordinates to unit variance."),
    add_flag("--standardize", help="Scale each pixel to unit variance."),
    detect_option,
    click.option(
        "--labels",
        metavar="RULE",
        default="auto",
        help="The source of the names: folder, top, filename, a (pattern), or a CSV's column.",
    ),
    click.option(
        "--false-accept",
        metavar="RATE",
        default=0.01,
        help="The fraction of strangers that may get a name.",
    ),
)


def add_training_options[F: Callable[..., object]](function: F) -> F:
    """Add ``size``, ``detect``, ``labels``, and the fields of ``Options`` except ``method``."""
    for add_option in reversed(_TRAINING_OPTIONS):
        function = add_option(function)
    return function

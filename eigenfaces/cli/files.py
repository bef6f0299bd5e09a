"""Opening of a command's input files, and validation of its output paths."""

import os
from collections.abc import Sequence
from pathlib import Path

lazy from matplotlib.figure import Figure

from eigenfaces.cli.console import print_stderr
from eigenfaces.errors import CollectionError, ModelFileError, OptionError
lazy from eigenfaces.loader.files import filter_images, list_directory
lazy from eigenfaces.model import Model
lazy from eigenfaces.storage.container import FORMAT_VERSION
lazy from eigenfaces.storage.outputs import require_replaceable
lazy from eigenfaces.trainer.upgrade import load_model
lazy from eigenfaces.visualizer.style import write_figure

IMAGE_SUFFIXES = (".png", ".pgm", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp")
FIGURE_SUFFIXES = (".png", ".pdf", ".svg")


def validate_model_path(path: Path) -> Path:
    """Detect swapped arguments, for which the model reader's error would be misleading."""
    if path.suffix.lower() in IMAGE_SUFFIXES:
        raise ModelFileError(f"{path} is an image, not an eigenfaces model: MODEL comes first")
    return path


def is_model_file(path: Path) -> bool:
    """Return whether a path has a model's suffix, or starts like a safetensors file."""
    if path.suffix == ".safetensors":
        return not path.is_dir()
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(10)[8:] == b'{"'


def open_model(path: Path, *, lazy: bool = False) -> Model:
    model = load_model(validate_model_path(path), lazy=lazy)
    if model.history.format_version < FORMAT_VERSION:
        print_stderr(
            f"{path} has an older format, so it opens slowly: "
            "`eigenfaces train OLD -o NEW` upgrades it."
        )
    return model


def expand_image_paths(inputs: Sequence[Path], *, include_videos: bool = False) -> list[str]:
    """Replace each directory among the inputs by the images below it."""
    paths = []
    for path in inputs:
        if not path.is_dir():
            paths.append(str(path))
            continue
        files = list_directory(path)
        images = list(map(str, filter_images(files, include_videos=include_videos).values()))
        if not images and len(inputs) == 1:
            has_videos = filter_images(files, include_videos=True)
            hint = ", only videos: use `eigenfaces watch` for those" if has_videos else ""
            raise CollectionError(f"{path} contains no images{hint}")
        paths += images or [str(path)]  # Among other inputs, it is reported as unreadable later.
    return paths


def validate_figure_path(path: Path | None, suffixes: Sequence[str] = FIGURE_SUFFIXES) -> None:
    """Reject, before any work, a path that has the wrong suffix or another program's file."""
    if path is not None:
        _validate_suffix(path, suffixes)
        require_replaceable(path)


def save_figure(figure: Figure, path: Path) -> None:
    write_figure(figure, path)
    print_stderr(f"Wrote {path}")


def prepare_output_path(
    path: Path, suffixes: Sequence[str], force: bool, inputs: Sequence[Path | str] = ()
) -> None:
    """Validate an output's suffix and that it replaces nothing, and create its directory."""
    _validate_suffix(path, suffixes)
    if path.exists() and any(Path(other).exists() and path.samefile(other) for other in inputs):
        raise OptionError(f"{path} is also an input: choose another output")
    if os.path.lexists(path) and not force:
        raise OptionError(f"{path} exists: choose another name, or use --force to replace it")
    path.parent.mkdir(parents=True, exist_ok=True)


def _validate_suffix(path: Path, suffixes: Sequence[str]) -> None:
    if suffixes and path.suffix.lower() not in suffixes:
        raise OptionError(f"{path} must end in {' or '.join(suffixes)}")

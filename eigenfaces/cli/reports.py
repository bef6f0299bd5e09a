"""Messages about loading and auditing, which several commands print."""

from collections.abc import Sequence
from pathlib import Path

from eigenfaces.cli.console import print_stderr, print_warning, print_warning_list
from eigenfaces.text import format_truncated_list, pluralize
lazy from eigenfaces.detection.alignment import InputMode
lazy from eigenfaces.loader.faceset import FaceSet
lazy from eigenfaces.loader.failures import FailureKind, LoadFailure
lazy from eigenfaces.model import Model
lazy from eigenfaces.trainer.audit import check


def report_loaded_faces(faces: FaceSet) -> None:
    """Print how a collection was interpreted, and which files were skipped or duplicated."""
    config = faces.preprocessing
    interpretation = {
        InputMode.CROPS: "they are face crops, so they are used whole",
        InputMode.PHOTOS: "they are photos, so the face in each is found and aligned",
        InputMode.FRAMES: "they are used whole",
    }[config.input_mode if config.has_faces else InputMode.FRAMES]
    print_stderr(f"Read {pluralize(len(faces), 'image')}: {interpretation}.")
    report_skipped_files(faces.skipped)
    pairs = [
        f"{faces.paths[first]} and {faces.paths[second]}" for first, second in faces.duplicates()
    ]
    print_warning_list("The same image appears twice:", pairs)


def report_skipped_files(failures: Sequence[LoadFailure]) -> None:
    print_warning_list(f"Skipped {pluralize(len(failures), 'file')}:", list(map(str, failures)))


def report_errors(failures: Sequence[LoadFailure]) -> int:
    """Print the failures other than "no face", which is a valid result. Returns the exit code."""
    errors = [failure for failure in failures if failure.kind is not FailureKind.NO_FACE]
    for error in errors:
        print_stderr(f"error: {error}", "red")
    return 1 if errors else 0


def report_audit(model: Model, model_path: Path, name: str | None = None) -> None:
    """Summarize the findings of ``check``, if the model already has the embeddings for it."""
    if model.recognizer.templates is None or not (audit := check(model, name=name)):
        return
    findings = [f"{outlier.image} does not look like {outlier.name}" for outlier in audit.misfits]
    findings += [f"{first} and {second} seem to be one person" for first, second in audit.twins]
    print_warning(
        f"Possible label errors: {format_truncated_list(findings, 3, '; ')}. "
        f"See `eigenfaces check {model_path} --figure audit.png`."
    )

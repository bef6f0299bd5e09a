"""The demo command."""

import math
import os
import shlex
import sys
from pathlib import Path
from shutil import which
lazy import subprocess

import click

import eigenfaces as ef
from eigenfaces.cli.console import print_stderr, print_stdout, print_table
from eigenfaces.cli.parameters import PATH
from eigenfaces.cli.progress import show_progress
from eigenfaces.cli.reports import report_loaded_faces
from eigenfaces.text import format_distance, pluralize
lazy from eigenfaces.evaluation.splits import assign_stratified_folds
lazy from eigenfaces.images.encode import encode_png
lazy from eigenfaces.visualizer import match_figure, write_gallery
lazy from eigenfaces.visualizer.style import write_figure

_PRINTED_RESULT_COUNT = 6


@click.command("demo")
@click.argument(
    "source",
    metavar="[FACES]",
    type=PATH,
    required=False,
    help="Your own faces; by default, synthetic ones.",
)
@click.option(
    "--output",
    "-o",
    metavar="DIR",
    type=PATH,
    default="eigenfaces-demo",
    help="The output directory.",
)
def run_demo(source: Path | None, output: Path) -> None:
    """Train, identify unseen images and draw a gallery, offline.

    \b
    Examples:
      eigenfaces demo
      eigenfaces demo faces/ -o tour/
    """
    stranger_directory, gallery_directory = output / "synthetic-stranger", output / "gallery"
    if source is None:
        source = output / "synthetic-faces"
        print_stderr(f"Writing synthetic faces, which show no real person, to {source}")
        _write_synthetic_faces(source, stranger_directory)
    with show_progress() as progress:
        faces = ef.load_faces(source, progress=progress)
    report_loaded_faces(faces)
    is_probe = assign_stratified_folds(faces, fold_count=5, seed=0) == 0
    references, probes = faces[~is_probe], faces[is_probe]

    with show_progress() as progress:
        model = ef.train(references, progress=progress)
        output.mkdir(parents=True, exist_ok=True)
        model.save(model_path := output / "demo.safetensors")
        results = model.identify_faces(probes.to_probes(), top=3)
        write_gallery(model, gallery_directory, progress=progress)
    for result, path in zip(results, probes.paths, strict=True):
        result.path = path
    sample = results[:: math.ceil(len(results) / _PRINTED_RESULT_COUNT)]
    write_figure(match_figure(model, sample[:3]), gallery_directory / "matches.png")

    unseen = pluralize(len(probes), "unseen image")
    print_stdout(f"Trained on {references.format_counts()}, then identified {unseen}:")
    print_stdout()
    print_table(
        ["image", "answer", f"distance (a name needs {format_distance(model.threshold)} or less)"],
        [
            [str(r.path), r.name or "unknown", format_distance(r.candidates[0].distance)]
            for r in sample
        ],
    )
    correct_count = sum(r.name == label for r, label in zip(results, probes.labels, strict=True))
    unknown_count = sum(result.name is None for result in results)
    wrong_count = len(results) - correct_count - unknown_count
    print_stdout()
    print_stdout(f"{correct_count} named rightly, {wrong_count} wrongly, {unknown_count} unknown.")
    print_stdout(f"The figures are in {gallery_directory}. Try next:")
    probe_path = source / probes.paths[0]
    commands: list[list[object]] = [
        ["identify", model_path, probe_path if probe_path.is_file() else "IMAGE", "--top", 3],
        ["evaluate", source, "--method", "universal", "--method", "classic"],
        ["serve", model_path],
    ]
    if stranger_directory.is_dir():
        commands.insert(1, ["identify", model_path, stranger_directory])
    for command in commands:
        print_stdout(f"  {_quote_for_shell([_get_program_name(), *map(str, command)])}")


def _write_synthetic_faces(directory: Path, stranger_directory: Path) -> None:
    faces = ef.synthetic_faces(people=21)
    for image, label, path in zip(faces.images, faces.labels, faces.paths, strict=True):
        is_stranger = label == faces.labels[-1]
        file = stranger_directory / Path(path).name if is_stranger else directory / path
        if not os.path.lexists(file):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(encode_png(image))


def _get_program_name() -> str:
    """Return ``eigenfaces``, or the script's path if its virtual environment is not active."""
    script, on_path = which(sys.argv[0]), which("eigenfaces")
    if (
        script
        and Path(script).stem == "eigenfaces"
        and not (on_path and Path(on_path).samefile(script))
    ):
        return sys.argv[0]
    return "eigenfaces"


def _quote_for_shell(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)

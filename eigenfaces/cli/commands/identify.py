"""The identify command."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

from eigenfaces.cli import parameters
from eigenfaces.cli.console import (
    create_csv_writer,
    format_box,
    print_stderr,
    print_stdout,
    print_table,
    print_warning,
)
from eigenfaces.cli.files import expand_image_paths, open_model, save_figure, validate_figure_path
from eigenfaces.cli.progress import track_progress
from eigenfaces.errors import ImageError, OptionError
from eigenfaces.text import format_distance, pluralize, sanitize_file_name
lazy from eigenfaces.cli.reports import report_errors
lazy from eigenfaces.library.copying import copy_photo
lazy from eigenfaces.loader.failures import LoadFailure
lazy from eigenfaces.model import Model
lazy from eigenfaces.recognizer.decision import Threshold, validate_threshold
lazy from eigenfaces.recognizer.results import Result
lazy from eigenfaces.visualizer import annotated_photo, match_figure

_MAX_FIGURE_IMAGE_COUNT = 13
_FIGURE_CANDIDATE_COUNT = 3


@click.command("identify")
@parameters.model_argument
@parameters.images_argument
@click.option(
    "--top", metavar="N", type=click.IntRange(1), default=1, help="List the N nearest people."
)
@parameters.json_lines_option
@parameters.add_flag("--csv", "as_csv", help="Print CSV.")
@parameters.threshold_option
@parameters.smallest_option
@click.option("--only", metavar="NAME", multiple=True, help="Report only this person; repeatable.")
@click.option(
    "--copy-to",
    metavar="DIR",
    type=parameters.PATH,
    help="Copy each photo into a directory for each person named in it.",
)
@parameters.add_figure_option("Draw the nearest faces, or the names on a group photo.")
def run_identify(
    model_path: Path,
    inputs: Sequence[Path],
    top: int,
    as_json: bool,
    as_csv: bool,
    threshold: Threshold,
    smallest: int | None,
    only: Sequence[str],
    copy_to: Path | None,
    figure_path: Path | None,
) -> int:
    """Name every face in the images, or say "unknown".

    \b
    Examples:
      eigenfaces identify model.safetensors photo.jpg --top 3 --figure match.png
      eigenfaces identify model.safetensors photos/ --only Ada --copy-to album/
    """
    if as_json and as_csv:
        raise OptionError("choose --json or --csv, not both")
    validate_threshold(threshold)
    model, paths = open_model(model_path, lazy=True), expand_image_paths(inputs)
    if copy_to:
        paths = _exclude_earlier_copies(paths, copy_to, model.faces.people)
    selected_names = {model.faces.resolve_label(name) for name in only}
    validate_figure_path(figure_path)
    figure_results: list[Result] = []
    failures: list[LoadFailure] = []
    candidate_count = max(top, _FIGURE_CANDIDATE_COUNT) if figure_path else top
    stream = model.stream(paths, top=candidate_count, threshold=threshold, smallest=smallest)

    def iter_selected_results() -> Iterator[Result]:
        for index, results in enumerate(
            track_progress(stream, len(paths), "Identifying", as_json or as_csv)
        ):
            if results[0].status == "error":
                failures.append(
                    LoadFailure.from_error(paths[index], ImageError(results[0].message))
                )
            results = [r for r in results if not selected_names or r.name in selected_names]
            if (len(figure_results) if selected_names else index) < _MAX_FIGURE_IMAGE_COUNT:
                figure_results.extend(results)
            yield from (replace(result, candidates=result.candidates[:top]) for result in results)

    selected = (
        _copy_photos(iter_selected_results(), copy_to) if copy_to else iter_selected_results()
    )
    if as_json:
        for result in selected:
            print(json.dumps(result.to_dict()))
    elif as_csv:
        _print_csv(selected, top)
    else:
        _print_result_table(selected, model.options.method)
    exit_code = report_errors(failures) if failures else 0
    if selected_names and not figure_results:
        print_stderr(f"Found no photo of {' or '.join(sorted(selected_names))}.")
    if figure_path:
        _draw_results(model, figure_results, figure_path)
    return exit_code


def _exclude_earlier_copies(
    paths: list[str], output_directory: Path, names: Iterable[str]
) -> list[str]:
    """Exclude the photos in the people's output directories, unless that excludes all."""
    directories = {output_directory.resolve() / sanitize_file_name(name) for name in names}
    return [path for path in paths if Path(path).parent.resolve() not in directories] or paths


def _copy_photos(results: Iterable[Result], output_directory: Path) -> Iterator[Result]:
    copy_count = 0
    for result in results:
        if result.name is not None:
            copy_count += copy_photo(Path(str(result.path)), result.name, output_directory)
        yield result
    print_stderr(f"Copied {pluralize(copy_count, 'photo')} to {output_directory}")


def _print_result_table(results: Iterable[Result], method: str) -> None:
    """Print a row for each candidate, omitting the columns that are empty."""
    header = ["image", "box", "answer", "nearest", "distance", "threshold", "nearest image"]
    header.append(f"{method} distance")
    results = [result for result in results if result.status != "error"]
    rows = [*_format_rows(result) for result in results]
    columns = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    if rows:
        used_header, *used_rows = zip(*columns, strict=True)
        print_table(used_header, used_rows)
    if any(result.distance is not None for result in results):
        print_stdout("A smaller distance is a closer match; a name needs one within the threshold.")
    if any(result.status == "unknown" for result in results):
        print_stderr(
            "If an unknown face should be known, enroll more photos, or raise --threshold."
        )


def _format_rows(result: Result) -> Iterator[list[str]]:
    face_cells = [
        str(result.path),
        format_box(result.box),
        result.name or result.status.replace("_", " "),
    ]
    if result.distance is None:
        yield [*face_cells, "", "", "", "", ""]
        return
    threshold = "none" if result.threshold is None else format_distance(result.threshold)
    # With fusion, the candidates are ranked by another distance than the one that decides.
    is_fused = result.distance != result.candidates[0].distance
    for index, (name, distance, path, _) in enumerate(result.candidates):
        method_distance, shown_distance = (
            format_distance(distance),
            format_distance(result.distance),
        )
        if index:
            face_cells, threshold, shown_distance = (
                ["", "", ""],
                "",
                "" if is_fused else method_distance,
            )
        yield [
            *face_cells,
            name,
            shown_distance,
            threshold,
            path,
            method_distance if is_fused else "",
        ]


def _print_csv(results: Iterable[Result], top: int) -> None:
    write_row = create_csv_writer(sys.stdout)
    header = [
        "path",
        "status",
        "name",
        "distance",
        "threshold",
        "x",
        "y",
        "width",
        "height",
        "message",
    ]
    header += [*(f"candidate_{rank}", f"distance_{rank}") for rank in range(1, top + 1)]
    write_row(header)
    for r in results:
        cells = [
            r.path,
            r.status,
            r.name,
            r.distance,
            r.threshold,
            *(r.box or [None] * 4),
            r.message,
        ]
        cells += [*(candidate.name, candidate.distance) for candidate in r.candidates]
        write_row(cells + [None] * (len(header) - len(cells)))


def _draw_results(model: Model, results: list[Result], path: Path) -> None:
    results = [result for result in results if result.candidates]
    if not results:
        print_warning("There is no face to draw, so no figure was written.")
    elif len(results) > 1 and len({result.path for result in results}) == 1 and results[0].box:
        save_figure(annotated_photo(str(results[0].path), results), path)
    else:
        save_figure(match_figure(model, results), path)

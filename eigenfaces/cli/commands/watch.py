"""The watch command."""

import json
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from pathlib import Path
from threading import Event

import click

from eigenfaces.cli import parameters
from eigenfaces.cli.console import create_csv_writer, print_stderr, print_stdout
from eigenfaces.cli.files import open_model, prepare_output_path
from eigenfaces.errors import OptionError
from eigenfaces.text import format_distance
lazy from eigenfaces.recognizer.decision import Threshold
lazy from eigenfaces.video.reader import Frame
lazy from eigenfaces.video.writer import VIDEO_OUTPUT_SUFFIXES, VideoWriter
lazy from eigenfaces.visits import FrameCallback, Visit, watch
lazy from eigenfaces.visualizer.overlay import draw_visits

_LOG_COLUMNS = ("status", "name", "start", "end", "distance", "threshold", "logged")


@click.command("watch")
@parameters.model_argument
@click.argument(
    "source", metavar="VIDEO|CAMERA|URL", help="A video file, a camera's number, or a stream."
)
@parameters.add_flag("--json", "as_json", help="Print a line of JSON for each visit.")
@click.option(
    "--log", "log_path", metavar="CSV", type=parameters.PATH, help="Append each visit as it ends."
)
@parameters.add_output_option("VIDEO", "Write the video with the names drawn in.", required=False)
@parameters.threshold_option
@parameters.force_option
def run_watch(
    model_path: Path,
    source: str,
    as_json: bool,
    log_path: Path | None,
    output: Path | None,
    threshold: Threshold,
    force: bool,
) -> None:
    """Report who is seen in a video, from when to when.

    \b
    Examples:
      eigenfaces watch model.safetensors party.mp4 -o named.mp4
      eigenfaces watch model.safetensors 0 --log visits.csv
    """
    if output and log_path and output.resolve() == log_path.resolve():
        raise OptionError(f"{output} cannot be both the video and the log: choose another name")
    model, visit_count = open_model(model_path), 0
    with ExitStack() as stack:
        callbacks = [] if Path(source).is_file() else [_create_presence_reporter()]
        if output:
            prepare_output_path(output, VIDEO_OUTPUT_SUFFIXES, force, [source, model_path])
            writer = stack.enter_context(closing(VideoWriter(output)))
            callbacks.append(
                lambda frame, visits: writer.write_frame(
                    draw_visits(frame.pixels(color=True), visits), frame.time
                )
            )
        log_visit = stack.enter_context(_open_log(log_path)) if log_path else None

        def run_callbacks(frame: Frame, visits: list[Visit]) -> None:
            for callback in callbacks:
                callback(frame, visits)

        stop, on_frame = (
            stack.enter_context(_set_event_on_signals()),
            run_callbacks if callbacks else None,
        )
        for visit in watch(model, source, threshold=threshold, stop=stop, on_frame=on_frame):
            visit_count += 1
            if log_visit:
                log_visit(visit)
            print_stdout(
                json.dumps(visit._asdict()) if as_json else _format_visit(visit), flush=True
            )
    if not visit_count:
        print_stderr("Nobody was seen.")
    if output and output.exists():
        print_stderr(f"Wrote {output}")


def format_timestamp(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def _format_visit(visit: Visit) -> str:
    interval = f"{format_timestamp(visit.start)} to {format_timestamp(visit.end)}"
    return f"{interval}  {visit.name or 'unknown'}  (distance {format_distance(visit.distance)})"


def _create_presence_reporter() -> FrameCallback:
    """Visits are printed when they end, so for a live source also print who is visible now."""
    previous_names: list[str] = []

    def report_presence(frame: Frame, visits: list[Visit]) -> None:
        nonlocal previous_names
        names = sorted(visit.name or "unknown" for visit in visits)
        if names and names != previous_names:
            print_stderr(f"In view: {', '.join(names)}")
        previous_names = names

    return report_presence


@contextmanager
def _open_log(path: Path) -> Iterator[Callable[[Visit], object]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)  # The log records who was present at what time.
    content = path.read_text("utf-8-sig", "replace")
    if content and not content.startswith(",".join(_LOG_COLUMNS)):
        raise OptionError(f"{path} exists and is not a log of visits: choose another name")
    with path.open(
        "a", buffering=1, encoding="utf-8", errors="backslashreplace", newline=""
    ) as file:
        write_row = create_csv_writer(file)
        if not content:
            write_row(_LOG_COLUMNS)
        elif not content.endswith("\n"):
            file.write("\n")
        yield lambda visit: write_row(
            [*visit[:6], datetime.now().astimezone().isoformat(timespec="seconds")]
        )


@contextmanager
def _set_event_on_signals() -> Iterator[Event]:
    """Make SIGINT and SIGTERM set an event instead of raising, so that every visit is logged."""
    stop = Event()
    previous_handlers = {
        number: signal.signal(number, lambda *_: stop.set())
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield stop
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)

"""Progress reporting on stderr."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from eigenfaces.cli.console import print_stderr
from eigenfaces.parallel import ProgressCallback, ignore_progress

_MIN_ITEM_COUNT = 20
_LOG_INTERVAL_SECONDS = 5


@contextmanager
def show_progress() -> Iterator[ProgressCallback]:
    """Provide a callback that draws a bar on a terminal, and otherwise logs a line periodically."""
    if not sys.stderr.isatty():
        yield _create_progress_logger()
        return
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda stage, completed, total: bar.update(
            task, description=stage, completed=completed, total=total
        )


def track_progress[T](
    items: Iterable[T], item_count: int, stage: str, streams_output: bool = False
) -> Iterator[T]:
    """Yield items while showing progress, unless they are few or are printed to a terminal."""
    is_quiet = item_count < _MIN_ITEM_COUNT or (streams_output and sys.stdout.isatty())
    with nullcontext(ignore_progress) if is_quiet else show_progress() as progress:
        for completed, item in enumerate(items, 1):
            progress(stage, completed, item_count)
            yield item


def _create_progress_logger() -> ProgressCallback:
    next_time = time.monotonic() + _LOG_INTERVAL_SECONDS

    def log_progress(stage: str, completed: int, total: int) -> None:
        nonlocal next_time
        if time.monotonic() >= next_time:
            print_stderr(f"{stage}: {completed:,} of {total:,}" if total > 1 else stage)
            next_time = time.monotonic() + _LOG_INTERVAL_SECONDS

    return log_progress

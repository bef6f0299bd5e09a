"""The serve command."""

import sys
from pathlib import Path
from threading import Thread
lazy import webbrowser

import click

from eigenfaces.cli import parameters
from eigenfaces.cli.console import print_stdout
from eigenfaces.errors import EigenfacesError
lazy from eigenfaces.web.server import serve_forever


@click.command("serve")
@parameters.model_argument
@click.option(
    "--port", metavar="N", type=click.IntRange(0, 65535), default=8000, help="0 picks a free port."
)
@click.option(
    "--browser/--no-browser", default=True, help="Open the page, when run from a terminal."
)
@click.option(
    "--token",
    metavar="SECRET",
    envvar="EIGENFACES_TOKEN",
    show_envvar=True,
    help="The secret in the address; by default a new one.",
)
def run_serve(model_path: Path, port: int, browser: bool, token: str | None) -> None:
    """Explore a model in your browser, for you alone.

    \b
    Example:
      eigenfaces serve model.safetensors
    """
    try:
        start_server = serve_forever  # This use performs the lazy import.
    except ModuleNotFoundError as error:
        raise EigenfacesError(
            "serve needs the web extra: in the clone, run "
            f'"{sys.executable}" -m pip install ".[web]"'
        ) from error

    def announce_url(url: str, single_use_url: str) -> None:
        print_stdout(f"Serving {model_path} at {url} (Ctrl+C stops it)", flush=True)
        if browser and sys.stdout.isatty():
            Thread(target=webbrowser.open, args=[single_use_url], daemon=True).start()

    start_server(model_path, port, token, announce_url)

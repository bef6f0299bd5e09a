"""The fetch command."""

import click

from eigenfaces import datasets
from eigenfaces.cli.console import print_stderr, print_stdout
from eigenfaces.cli.progress import show_progress


@click.command("fetch")
@click.argument(
    "name", metavar="orl|lfw", type=click.Choice(list(datasets.DATASETS)), help="The dataset."
)
def run_fetch(name: str) -> None:
    """Download a public face dataset, and print its directory.

    \b
    Example:
      eigenfaces fetch orl
    """
    with show_progress() as progress:
        progress("Downloading", 0, 1)
        directory = datasets.fetch(name)
    print_stderr(f"Please credit: {datasets.DATASETS[name].credit}")
    print_stdout(str(directory))

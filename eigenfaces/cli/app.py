"""The command group, and the conversion of expected errors to one line and an exit code."""

import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import override

import click

from eigenfaces import __version__
from eigenfaces.cli.console import print_stderr
from eigenfaces.errors import EigenfacesError, OptionError

COMMAND_NAMES = (
    "demo",
    "train",
    "identify",
    "verify",
    "detect",
    "embed",
    "group",
    "watch",
    "gallery",
    "evaluate",
    "enroll",
    "forget",
    "check",
    "info",
    "compress",
    "decompress",
    "serve",
    "fetch",
)


class _CommandGroup(click.Group):
    @override
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # In the order of COMMAND_NAMES, not alphabetically.

    @override
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # Click would print an empty line for it.
            raise click.Abort from None


def run_command(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0 on success, 1 for an unusable input and 2 for a usage error."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    argv = sys.argv[1:] if arguments is None else list(arguments)
    # Importing only the requested command keeps the start-up short.
    group = build_group(argv[:1] if argv and argv[0] in COMMAND_NAMES else COMMAND_NAMES)
    try:
        # On Windows, Click expands wildcards only if it reads sys.argv itself, which None selects.
        exit_code = group.main(
            arguments if argv else ["--help"], "eigenfaces", standalone_mode=False
        )
    except click.ClickException as error:
        return _report_error(" ".join(error.format_message().split()), 2)
    except EigenfacesError as error:
        return _report_error(str(error), 2 if isinstance(error, OptionError) else 1)
    except OSError as error:
        message = f"{os.fsdecode(error.filename)}: {error.strerror}" if error.filename else error
        return _report_error(str(message), 1)
    except click.Abort:
        return 128 + signal.SIGINT
    except MemoryError:
        return _report_error("not enough memory: try a smaller --size, or fewer faces", 1)
    return int(exit_code or 0)


def build_group(command_names: Sequence[str]) -> click.Group:
    settings = {
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        "show_default": True,
    }

    @click.group(cls=_CommandGroup, context_settings=settings)
    @click.version_option(__version__, message="eigenfaces %(version)s")
    def run_eigenfaces() -> None:
        """Recognize faces with eigenfaces: offline, and with no neural network.

        \b
        Examples:
          eigenfaces demo
          eigenfaces train faces/ -o model.safetensors
          eigenfaces identify model.safetensors photo.jpg
        """

    for name in command_names:
        module = import_module(f"eigenfaces.cli.commands.{name}")
        run_eigenfaces.add_command(getattr(module, f"run_{name}"))
    return run_eigenfaces


def _report_error(message: str, exit_code: int) -> int:
    print_stderr(f"error: {message}", "red")
    return exit_code

"""The entry point of the ``eigenfaces`` command."""

import gc
import importlib
import os
import signal
import sys

lazy from eigenfaces.cli.app import run_command


def main() -> None:
    # As an exception, SIGTERM unwinds the stack, which removes temporary files and stops workers.
    signal.signal(signal.SIGTERM, lambda signal_number, _: sys.exit(128 + signal_number))
    # Imports allocate many objects and no garbage. At the default threshold, the collections that
    # they trigger take a tenth of a short command's time.
    gc.set_threshold(100_000)
    # Idle OpenBLAS threads spin for 2**20 cycles instead of 2**28, which slows other work less.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    try:
        _import_with_lazy_dependencies("click.types", "logging", "threadpoolctl")
        exit_code = run_command()
    except KeyboardInterrupt:
        exit_code = 128 + signal.SIGINT
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Only the interpreter's shutdown remains.
    gc.freeze()  # Skips the final collection.
    sys.exit(exit_code)


def _import_with_lazy_dependencies(*module_names: str) -> None:
    """Import modules with their own imports deferred, most of which no command uses."""
    previous_mode = sys.get_lazy_imports()
    sys.set_lazy_imports("all")
    try:
        for name in module_names:
            importlib.import_module(name)
    finally:
        sys.set_lazy_imports(previous_mode)


if __name__ == "__main__":
    main()

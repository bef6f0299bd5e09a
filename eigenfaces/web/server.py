"""The HTTP server of the explorer, on the loopback address."""

import os
import re
import secrets
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn

from eigenfaces.errors import EigenfacesError, OptionError
from eigenfaces.web.api import create_app
from eigenfaces.web.guard import Guard


def serve_forever(
    model_file: Path, port: int, token: str | None, on_start: Callable[[str, str], None]
) -> None:
    """Serve until interrupted.

    Once the port is open, ``on_start`` receives the page's URL and a single-use URL.
    """
    if token is not None and not re.fullmatch(r"[\w-]{8,}", token, re.ASCII):
        raise OptionError("the token must be eight or more letters, digits, _ or -")
    token, ticket = token or secrets.token_urlsafe(18), secrets.token_urlsafe(18)
    app = Guard(create_app(model_file), token, ticket)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise EigenfacesError(
            f"cannot use port {port} ({reason}): choose another with --port"
        ) from error
    with listener:
        # Nagle's algorithm would delay each response's body by 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        on_start(f"{origin}/{token}/", f"{origin}/{ticket}")
        config = uvicorn.Config(
            app, log_level="warning", server_header=False, lifespan="off", ws="none"
        )
        uvicorn.Server(config).run([listener])

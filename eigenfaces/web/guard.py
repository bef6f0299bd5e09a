"""Access control, which blocks other websites and the computer's other users."""

import re
from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_RESPONSE_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": (
        "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Guard:
    """ASGI middleware that serves an app only under ``/TOKEN/``, to a loopback Host and Origin.

    The token is in the path because a cookie would be sent to every port of this computer. Other
    users can read a browser's command line, so the browser gets a single-use ``ticket``.
    """

    def __init__(self, app: ASGIApp, token: str, ticket: str | None = None) -> None:
        self._app, self._token, self._ticket = app, token, ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        await self._select_app(scope)(
            {**scope, "root_path": f"/{self._token}"}, receive, send_with_headers
        )

    def _select_app(self, scope: Scope) -> ASGIApp:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not _LOOPBACK_HOST.fullmatch(host) or headers.get("origin") not in (
            None,
            f"http://{host}",
        ):
            return _create_forbidden_response("only this computer's own page may use the explorer")
        secret, slash, _ = scope["path"][1:].partition("/")
        if _matches_secret(secret, self._token):
            return self._app if slash else RedirectResponse(f"/{self._token}/")
        if self._ticket and _matches_secret(secret, self._ticket):
            self._ticket = None
            return RedirectResponse(f"/{self._token}/")
        return _create_forbidden_response(
            "use the complete address that `eigenfaces serve` printed, with its secret"
        )


def _matches_secret(candidate: str, secret: str) -> bool:
    return compare_digest(candidate.encode(errors="replace"), secret.encode())


def _create_forbidden_response(message: str) -> ASGIApp:
    return JSONResponse({"status": "error", "message": message}, 403)

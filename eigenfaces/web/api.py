"""The routes of the web API, which docs/reference.md describes."""

import json
import mimetypes
from base64 import b64encode
from pathlib import Path
from typing import Annotated

import numpy as np
from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from eigenfaces.arrays import IndexArray, group_indices, sample_evenly
from eigenfaces.errors import EigenfacesError
from eigenfaces.images.decode import decode_image
from eigenfaces.images.encode import encode_jpeg, encode_png
from eigenfaces.model import Model
from eigenfaces.web.reloading import ReloadingModel

MAX_UPLOAD_BYTES = 40 * 10**6
_MAX_EIGENFACE_COUNT = 400
_MAX_MAPPED_FACE_COUNT = 2000
_PREVIEW_LONG_SIDE = 900
# Without these, Python reads the media types from the Windows registry, which is often wrong.
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".html": "text/html",
    ".svg": "image/svg+xml",
}


def create_app(model_file: Path) -> FastAPI:
    loader = ReloadingModel(model_file)
    decode_limiter = CapacityLimiter(2)  # A decoded photo can take hundreds of megabytes.
    app = FastAPI(openapi_url=None)  # The generated docs would load scripts from elsewhere.
    for error_type in (EigenfacesError, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(error_type, _render_error)

    def get_model(revision: str | None) -> Model:
        model, current_revision = loader.get_current()
        if revision not in (None, current_revision):
            raise HTTPException(409, "the model has changed")
        return model

    @app.post("/api/identify")
    async def identify_faces(
        request: Request,
        top: Annotated[int, Query(ge=1, le=100)] = 1,
        crops: bool = False,
        revision: str | None = None,
    ) -> Response:
        image = await _read_upload(request)

        def run_identification() -> list[dict[str, object]]:
            results = get_model(revision).identify_all(image, top=top)
            records = [result.to_dict() for result in results]
            for fields, result in zip(records, results, strict=True):
                if crops and result.crop is not None:
                    fields["crop"] = b64encode(result.crop.tobytes()).decode()
            return records

        return _render_json(await to_thread.run_sync(run_identification, limiter=decode_limiter))

    @app.post("/api/verify")
    async def verify_pair(request: Request, split: Annotated[int, Query(ge=0)]) -> Response:
        body = await _read_upload(request)
        result = await to_thread.run_sync(
            lambda: get_model(None).verify(body[:split], body[split:]), limiter=decode_limiter
        )
        return _render_json(result._asdict())

    @app.post("/api/preview")
    async def preview_image(request: Request) -> Response:
        return await to_thread.run_sync(
            _render_preview, await _read_upload(request), limiter=decode_limiter
        )

    @app.get("/api/revision")
    def get_revision() -> Response:
        return _render_json(loader.get_current()[1])

    @app.get("/api/model")
    def get_model_info() -> Response:
        model, revision = loader.get_current()
        return _render_json(model.info() | {"file": model_file.name, "revision": revision})

    @app.get("/api/faces")
    def list_faces(revision: str | None = None) -> Response:
        model = get_model(revision)
        groups = group_indices(model.faces.compute_subject_ids())
        people = [
            {"name": name, "rows": indices.tolist()}
            for name, indices in zip(model.faces.people, groups, strict=True)
        ]
        return _render_json(
            {"people": people, "map": _project_to_map(model, np.arange(len(model.faces)))}
        )

    @app.get("/api/faces/{row}.png")
    def get_face_image(row: int, revision: str | None = None) -> Response:
        model = get_model(revision)
        return Response(
            encode_png(model.faces.images[_validate_index(model, row)]), media_type="image/png"
        )

    @app.get("/api/faces/{row}/map")
    def get_subject_map(row: int, revision: str | None = None) -> Response:
        model = get_model(revision)
        label = model.faces.labels[_validate_index(model, row)]
        return _render_json(_project_to_map(model, model.faces.get_indices(label)))

    @app.get("/api/eigenfaces")
    def get_eigenfaces(revision: str | None = None) -> Response:
        space = get_model(revision).eigenfaces(_MAX_EIGENFACE_COUNT)
        header = [space.k, space.total_variance]
        arrays = header, space.variances, space.mean, space.components.ravel()
        content = np.concatenate(arrays, dtype="<f4").tobytes()
        return Response(content, media_type="application/octet-stream")

    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _validate_index(model: Model, row: int) -> int:
    if not 0 <= row < len(model.faces):
        raise HTTPException(404, f"the model's faces are numbered 0 to {len(model.faces) - 1}")
    return row


def _project_to_map(model: Model, indices: IndexArray) -> list[dict[str, object]]:
    """Return the coordinates of a sample of faces on the first two eigenfaces."""
    indices = indices[sample_evenly(len(indices), _MAX_MAPPED_FACE_COUNT)]
    points = model.eigenfaces(_MAX_EIGENFACE_COUNT).leading(2).project(model.faces.matrix[indices])
    return [
        {"row": index, "name": model.faces.labels[index], "at": [*point, 0, 0][:2]}
        for index, point in zip(indices.tolist(), points.tolist(), strict=True)
    ]


def _render_preview(content: bytes) -> Response:
    image = decode_image(content, _PREVIEW_LONG_SIDE, color=True)
    headers = {"original-size": "{}x{}".format(*image.original_size)}
    return Response(encode_jpeg(image.pixels, 90), media_type="image/jpeg", headers=headers)


async def _read_upload(request: Request) -> bytes:
    """Read the request's body, which is never written to disk."""
    limit = f"{MAX_UPLOAD_BYTES // 10**6} MB"
    size_error = HTTPException(413, f"the file is too large: the limit is {limit}")
    if int(request.headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
        raise size_error
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "send the image itself as the body, not a form")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_UPLOAD_BYTES:
            raise size_error
    return bytes(body)


async def _render_error(request: Request, error: Exception) -> Response:
    status, message = 400, str(error)
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        message = "; ".join(f"{detail['loc'][-1]}: {detail['msg']}" for detail in error.errors())
    return _render_json({"status": "error", "message": message}, status)


def _render_json(content: object, status: int = 200) -> Response:
    """Unlike ``JSONResponse``, this escapes to ASCII, so a name with a lone surrogate is valid."""
    return Response(json.dumps(content), status, media_type="application/json")

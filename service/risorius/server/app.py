"""The routes."""

import mimetypes
import time
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, FastAPI, Query, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.types import ASGIApp, Lifespan, Receive, Scope, Send
from typing_extensions import TypedDict

from risorius import SAMPLE_CLIP
from risorius.errors import BadBaseline, RisoriusError
from risorius.options import PLACES, FaceChoice, parse_face
from risorius.protocol import BaselineData, ModelInfo, error_reply
from risorius.results import Result
from risorius.server.access import check_access
from risorius.server.errors import Unauthorized, Unavailable, UpgradeRequired
from risorius.server.http import openapi
from risorius.server.http.queries import AnalyzeOptions
from risorius.server.http.uploads import read_upload
from risorius.server.stream.session import serve_stream
from risorius.server.workers import jobs
from risorius.server.workers.pool import VERSION, Service

_STATIC = Path(__file__).with_name("static")
_PAGE_POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob:; "
    "connect-src 'self' blob:; worker-src 'self' blob:; style-src 'self' 'unsafe-inline'"
)
# Windows takes these from its registry, where programs may have put anything.
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".css": "text/css",
    ".html": "text/html",
    ".svg": "image/svg+xml",
}
_CALIBRATION_FIELDS = ("baseline", "resting_photo")
_WhichFace = Annotated[
    str, Query(description=f"If the photo shows several: an id, or {', '.join(PLACES)}.")
]

router = APIRouter()


class Health(TypedDict):
    status: Literal["live", "ready"]


class _Revalidated(StaticFiles):
    """Else, after an upgrade, a browser would mix the old page's modules with the new."""

    def file_response(self, *args: Any, **options: Any) -> Response:
        response = super().file_response(*args, **options)
        response.headers["Cache-Control"] = "no-cache"
        return response


class _Shortcut:
    """Takes streams and photos past the framework's layers, which cost more than our own work."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        try:
            if path == "/v1/stream" and scope["type"] == "websocket":
                await serve_stream(HTTPConnection(scope), receive, send, self._service)
                return
            is_photo = path == "/v1/analyze" and scope.get("method") == "POST"
            answer = await analyze(Request(scope, receive)) if is_photo else self._app
        except RisoriusError as error:
            answer = await _refuse(HTTPConnection(scope), error)
        except ClientDisconnect:
            return
        await answer(scope, receive, send)


def make_app(service: Service, lifespan: Lifespan[FastAPI] | None = None) -> FastAPI:
    for suffix, kind in _MEDIA_TYPES.items():
        mimetypes.add_type(kind, suffix)
    app = FastAPIOffline(
        title="Risorius",
        version=VERSION,
        description=openapi.DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service = service
    app.include_router(router)
    app.mount("/static", _Revalidated(directory=_STATIC, check_dir=False))
    app.exception_handler(RisoriusError)(_refuse)
    app.exception_handler(HTTPException)(_refuse_route)
    app.exception_handler(ClientDisconnect)(_answer_nobody)
    app.add_middleware(_Shortcut, service)
    if origins := service.settings.allow_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "X-API-Key"],
            expose_headers=["Retry-After"],
        )
    if service.settings.api_keys:
        _describe_keys(app.openapi())
    return app


@router.get("/v1/stream", include_in_schema=False)
async def stream_refusal(request: Request) -> Response:
    """Why a handshake failed, which a browser cannot read from the handshake itself."""
    service = _service(request)
    try:
        check_access(request, service.settings)
        service.check_room_for_stream()
    except RisoriusError as error:  # The handshake has been counted.
        return _error_response(error)
    return _error_response(
        UpgradeRequired("this address takes a WebSocket; a proxy must pass the upgrade on")
    )


@router.post(
    "/v1/analyze",
    response_model=Result,
    responses=openapi.errors() | openapi.RESULT_EXAMPLE,
    openapi_extra=openapi.upload(*_CALIBRATION_FIELDS) | openapi.options(),
)
async def analyze(request: Request) -> Response:
    """The faces in one picture, with their Action Unit intensities from 0 to 5."""
    service = _service(request)
    check_access(request, service.settings)
    options, face = _photo_options(service, request.scope["query_string"])
    with service.admit_request() as account:
        try:
            fields = await read_upload(request, service.settings, account, *_CALIBRATION_FIELDS)
            baseline, photo = map(fields.get, _CALIBRATION_FIELDS)
            if baseline is not None and photo is not None:
                raise BadBaseline("send a baseline or a resting_photo, not both")
            job = jobs.Analyze(fields["image"], options, time.perf_counter(), baseline, photo, face)
            result = await service.stills.run(job, request.is_disconnected)
        except RisoriusError:
            service.metrics.count_frame("http", "error")
            raise
    service.metrics.count_result("http", result)
    return Response(result.text, media_type="application/json")


@router.post("/v1/baseline", responses=openapi.errors(), openapi_extra=openapi.upload())
async def baseline(request: Request, face: _WhichFace = "") -> BaselineData:
    """The baseline of the face in a resting photo, for later requests and streams."""
    service = _service(request)
    check_access(request, service.settings)
    choice = parse_face(face) if face else None
    with service.admit_request() as account:
        fields = await read_upload(request, service.settings, account)
        job = jobs.MakeBaseline(fields["image"], choice)
        return await service.stills.run(job, request.is_disconnected)


@router.get("/v1/model", response_model=ModelInfo, responses=openapi.errors(401, 403, 503))
async def model(request: Request) -> Response:
    """What the model gives and was trained on, and the service's limits."""
    service = _service(request)
    check_access(request, service.settings)
    return JSONResponse(service.model)


@router.get("/health/live")
async def live() -> Health:
    """Succeeds while the process answers."""
    return {"status": "live"}


@router.get("/health/ready", response_model=Health, responses=openapi.errors(503))
async def ready(request: Request) -> Response:
    """Succeeds when a worker is warm and the service is not shutting down."""
    try:
        _service(request).check_ready()
    except Unavailable as error:  # A probe is no client, so it is left out of the error count.
        return _error_response(error)
    return JSONResponse({"status": "ready"})


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(request: Request) -> Response:
    """Metrics in Prometheus's text format."""
    text = _service(request).metrics.exposition()
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
async def page() -> Response:
    headers = {"Content-Security-Policy": _PAGE_POLICY, "Cache-Control": "no-cache"}
    return FileResponse(_STATIC / "index.html", headers=headers)


@router.api_route("/sample.mp4", methods=["GET", "HEAD"], include_in_schema=False)
async def sample_clip() -> Response:
    return FileResponse(SAMPLE_CLIP, media_type="video/mp4")


def _service(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


@lru_cache(16)
def _photo_options(service: Service, query: bytes) -> tuple[dict[str, Any], FaceChoice | None]:
    """Those of the analysis, and the face of the resting photo."""
    options = service.parse_options(AnalyzeOptions, QueryParams(query).multi_items())
    return options.model_dump(exclude_unset=True, exclude={"resting_face"}), options.resting_face


def _describe_keys(schema: dict[str, Any]) -> None:
    schema["components"]["securitySchemes"] = openapi.SECURITY_SCHEMES
    for path, operations in schema["paths"].items():
        for operation in operations.values() if path.startswith("/v1/") else ():
            operation["security"] = [{name: []} for name in openapi.SECURITY_SCHEMES]


def _error_response(error: RisoriusError) -> Response:
    response = JSONResponse(error_reply(error), error.status)
    if isinstance(error, Unavailable):
        response.headers["Retry-After"] = "1"
    if isinstance(error, Unauthorized):
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


async def _refuse(connection: HTTPConnection, error: RisoriusError) -> Response:
    _service(connection).metrics.count_error(error)
    error.__traceback__ = None  # Else a cycle through it would keep the picture.
    return _error_response(error)


async def _refuse_route(connection: HTTPConnection, error: HTTPException) -> Response:
    code = {404: "not_found", 405: "method_not_allowed"}.get(error.status_code, "bad_request")
    reply = {"type": "error", "code": code, "message": f"{error.detail}; see /docs"}
    return JSONResponse(reply, error.status_code, error.headers)


async def _answer_nobody(request: Request, error: ClientDisconnect) -> Response:
    return Response(status_code=400)

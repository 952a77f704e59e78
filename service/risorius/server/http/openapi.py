"""The OpenAPI description of what the routes parse for themselves."""

from typing import Any

from risorius.protocol import Error
from risorius.results import Result
from risorius.server.http.queries import AnalyzeOptions

DESCRIPTION = """Facial Action Unit intensities from pictures.

Video goes through the WebSocket at `/v1/stream`, which OpenAPI cannot describe. It takes the
options of `/v1/analyze` and `mode=live|lossless`; each binary message is a picture, and gets one
`result`, `dropped` or `error`. The whole protocol is in `docs/protocol.md`.
"""

SECURITY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}

_MEANINGS = {
    400: "A bad picture, option, form or baseline.",
    401: "The service has API keys, and none of them was sent.",
    403: "The origin or an output is forbidden.",
    408: "The upload stalled.",
    413: "Too many bytes or pixels.",
    415: "A picture format that is not decoded.",
    503: "Starting, shutting down, full, or a worker failed. See `Retry-After`.",
}
_FILE = {"type": "string", "format": "binary"}
_FIELDS = {
    "image": _FILE | {"description": "A JPEG, PNG, WebP, HEIC, AVIF, BMP or TIFF picture."},
    "baseline": _FILE | {"description": "A baseline exported earlier, as a JSON file or text."},
    "resting_photo": _FILE | {"description": "The same face at rest, in place of `baseline`."},
}
_RESULT: Result = {
    "type": "result",
    "frame": 0,
    "timestamp": 0.0,
    "faces": [
        {
            "id": 0,
            "box": [212, 98, 180, 204],
            "confidence": 0.99,
            "pose": {"yaw": -3.1, "pitch": 4.0, "roll": 0.6},
            "aus": {"AU01": 0.12, "AU04": 0.03, "AU06": 1.85, "AU12": 3.4, "AU25": 2.1},
            "calibrated": False,
            "flags": [],
        }
    ],
    "latency_ms": {
        "queue": 0.1,
        "decode": 0.6,
        "landmarks": 0.7,
        "features": 0.2,
        "regression": 0.1,
        "total": 1.8,
    },
}
RESULT_EXAMPLE: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "The result. `aus` holds each of the `targets` of `/v1/model`.",
        "content": {"application/json": {"example": _RESULT}},
    }
}


def errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    chosen = statuses or _MEANINGS
    return {status: {"model": Error, "description": _MEANINGS[status]} for status in chosen}


def upload(*others: str) -> dict[str, Any]:
    form = {
        "type": "object",
        "required": ["image"],
        "properties": {name: _FIELDS[name] for name in ("image", *others)},
        "additionalProperties": False,
    }
    raw = ("image/jpeg", "image/png", "image/webp", "application/octet-stream")
    content = {"multipart/form-data": {"schema": form}} | {kind: {"schema": _FILE} for kind in raw}
    return {"requestBody": {"required": True, "content": content}}


def options() -> dict[str, Any]:
    fields = AnalyzeOptions.model_json_schema()["properties"]
    return {
        "parameters": [
            {
                "name": name,
                "in": "query",
                "description": schema["description"],
                "schema": _without_null(schema),
            }
            for name, schema in fields.items()
            if name != "regions"  # Of no use without a next frame.
        ]
    }


def _without_null(schema: dict[str, Any]) -> dict[str, Any]:
    """A query cannot say null."""
    return {key: value for key, value in schema.items() if value is not None}

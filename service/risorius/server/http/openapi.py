"""The OpenAPI description of what the routes parse for themselves."""

from typing import Any

from risorius.options import Options
from risorius.protocol import Error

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
    "image": _FILE | {"description": "A JPEG, PNG, WebP, BMP or TIFF picture."},
    "baseline": {"type": "string", "description": "The JSON of a baseline exported earlier."},
    "resting_photo": _FILE | {"description": "The same face at rest, in place of `baseline`."},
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
    fields = Options.model_json_schema()["properties"]
    return {
        "parameters": [
            {"name": name, "in": "query", "description": schema["description"], "schema": schema}
            for name, schema in fields.items()
        ]
    }

"""What the service sends, as docs/protocol.md describes it. Shared by the server and the client."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12.

from risorius.errors import FrameTooLarge, RisoriusError
from risorius.results import Result

MAX_TEXT_LENGTH = 2**18
MAX_TIMESTAMP = 1e15

Mode = Literal["live", "lossless"]
BaselineData = dict[str, Any]  # `Baseline.to_dict()`


class Limits(TypedDict):
    max_frame_bytes: int
    max_pixels: int
    max_faces: int
    idle_timeout_s: float


class ModelInfo(TypedDict):
    """`outputs` are those that may be asked for, and `version` is the service's."""

    id: str
    targets: list[str]
    names: dict[str, str]
    outputs: list[str]
    forbidden_outputs: list[str]
    card: dict[str, Any]
    version: str
    limits: Limits


class Ready(TypedDict):
    type: Literal["ready"]
    mode: Mode
    model: str
    targets: list[str]
    options: dict[str, Any]
    limits: Limits


class Dropped(TypedDict):
    type: Literal["dropped"]
    frame: int
    timestamp: float


class CalibrationEnded(TypedDict):
    """By face id: the new baselines, and why the other faces got none."""

    type: Literal["calibrated"]
    baselines: dict[str, BaselineData]
    refused: dict[str, str]


class Error(TypedDict):
    """`frame` or `id` says which frame or command of a stream this answers."""

    type: Literal["error"]
    code: str
    message: str
    frame: NotRequired[int]
    id: NotRequired[int]


Reply = Result | Dropped | Error


def error_reply(error: RisoriusError) -> Error:
    return {"type": "error", "code": error.code, "message": str(error)}


def too_many_bytes(limit: int) -> FrameTooLarge:
    return FrameTooLarge(f"the picture is over the limit of {limit:,} bytes")

"""The text messages that a client may send on a stream."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from risorius.errors import BadRegion, BadTimestamp, ClientError
from risorius.options import PLACES, FaceChoice
from risorius.protocol import MAX_TEXT_LENGTH, MAX_TIMESTAMP, BaselineData
from risorius.results import Region
from risorius.server.errors import BadMessage


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Stamp(_Message):
    type: Literal["frame"]
    timestamp: float | None = Field(None, gt=-MAX_TIMESTAMP, lt=MAX_TIMESTAMP)
    region: Region | None = Field(None, min_length=4, max_length=4)


class _Command(_Message):
    id: int | None = None


class Calibrate(_Command):
    type: Literal["calibrate"]
    duration_s: float = Field(1.0, ge=0, le=3600)
    face_id: FaceChoice | None = None
    notify: bool = False


class RestingPhoto(_Command):
    type: Literal["resting_photo"]
    face: FaceChoice | None = None
    face_id: FaceChoice | None = None


class GetBaseline(_Command):
    type: Literal["get_baseline"]
    face_id: FaceChoice | None = None


class SetBaseline(_Command):
    type: Literal["set_baseline"]
    baseline: BaselineData
    face_id: FaceChoice | None = None


class Reset(_Command):
    type: Literal["reset"]


class Ping(_Command):
    type: Literal["ping"]


class _OnlyId(BaseModel):
    id: int = Field(strict=True)


class _Placing(BaseModel):
    region: object = None


Command = Calibrate | RestingPhoto | GetBaseline | SetBaseline | Reset | Ping
_MESSAGES: TypeAdapter[Stamp | Command] = TypeAdapter(
    Annotated[Stamp | Command, Field(discriminator="type")]
)


def parse_message(text: str) -> Stamp | Command:
    if len(text) > MAX_TEXT_LENGTH:
        raise BadMessage(
            f"a text message may have {MAX_TEXT_LENGTH:,} characters, got {len(text):,}; "
            "send pictures as binary messages"
        )
    try:
        return _MESSAGES.validate_json(text)
    except ValidationError as error:
        raise _explain(error.errors()[0]) from None


def id_of(text: str) -> int | None:
    """The id of a command that could not be parsed, for the error that answers it."""
    try:
        return _OnlyId.model_validate_json(text).id if len(text) <= MAX_TEXT_LENGTH else None
    except ValidationError:
        return None


def names_region(text: str) -> bool:
    """Whether a message that could not be parsed was meant to place the next picture."""
    try:
        return (
            len(text) <= MAX_TEXT_LENGTH and _Placing.model_validate_json(text).region is not None
        )
    except ValidationError:
        return False


def _explain(fault: Any) -> ClientError:
    if fault["type"] == "json_invalid":
        return BadMessage(f"a text message must be JSON: {fault['ctx']['error']}")
    if fault["type"] == "union_tag_invalid":
        known, got = fault["ctx"]["expected_tags"], fault["ctx"]["tag"]
        return BadMessage(f"unknown message type {got!r:.60}; the types are {known}")
    if len(fault["loc"]) < 2:
        return BadMessage('a text message must be a JSON object with a "type"')
    kind, name = fault["loc"][:2]
    if fault["type"] == "extra_forbidden":
        return BadMessage(f"{kind} has no field {name!r:.60}")
    if fault["type"] == "missing":
        return BadMessage(f"{kind} needs the field {name!r}")
    if name in ("face", "face_id"):
        return BadMessage(f"{name} is an id or {', '.join(PLACES)}, got {fault['input']!r:.60}")
    if name == "region":
        return BadRegion("a region is [x, y, width, height], in whole pixels")
    error = BadTimestamp if name == "timestamp" else BadMessage
    return error(f"{name}: {fault['msg']}, got {fault['input']!r:.60}")

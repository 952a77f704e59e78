"""What a caller may ask of the analysis, the same for every interface."""

import re
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from risorius.errors import BadOption

Output = Literal[
    "aus",
    "sides",
    "landmarks",
    "gaze",
    "coefficients",
    "affect",
    "expression",
    "blendshapes",
    "transform",
    "events",
]
OUTPUTS: tuple[Output, ...] = get_args(Output)
MAX_FACES = 64

Place = Literal["left", "right", "top", "bottom", "middle", "largest"]
PLACES: tuple[Place, ...] = get_args(Place)
FaceChoice = int | Place  # A face's id, or where it is in the picture.


def parse_face(choice: object) -> FaceChoice:
    """A choice of face as a user typed it, or as a spreadsheet kept it."""
    text = str(choice).strip().lower()
    if text in PLACES:
        return text
    if number := re.fullmatch(r"([0-9]{1,18})(\.0*)?", text):
        return int(number[1])
    raise BadOption(f"a face is chosen by its id or by {', '.join(PLACES)}; got {choice!r:.60}")


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    max_faces: int = Field(1, ge=1, le=MAX_FACES, description="The most faces to follow.")
    outputs: tuple[Output, ...] = Field(
        (), description="Outputs beside the AUs, which always come; a list or comma-separated."
    )
    calibration: Literal["off", "neutral", "auto"] = Field(
        "neutral",
        description="`neutral` uses a resting face once one is given; `auto` also learns it.",
    )
    smoothing: bool = Field(True, description="Steady the values over time.")
    regions: bool = Field(
        False, description="Say in each result which region of the next frame is enough."
    )

    @field_validator("outputs", mode="before")
    @classmethod
    def _split_commas(cls, value: Any) -> Any:
        parts = [value] if isinstance(value, str) else value
        if not isinstance(parts, list | tuple | set):
            return value
        names = (name.strip() for part in parts for name in str(part).split(","))
        return tuple(dict.fromkeys(filter(None, names)))

    @classmethod
    def parse(cls, values: dict[str, Any]) -> Self:
        """Validate `values`, raising `BadOption` with the name of each option at fault."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise BadOption("; ".join(map(cls._explain, error.errors()))) from None

    @classmethod
    def _explain(cls, fault: Any) -> str:
        name = fault["loc"][0]
        if fault["type"] == "extra_forbidden":
            return f"unknown option {name!r}; the options are {', '.join(cls.model_fields)}"
        return f"{name}: {fault['msg']}, got {fault['input']!r}"

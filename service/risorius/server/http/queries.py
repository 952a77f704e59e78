"""The options of single requests."""

from typing import Annotated

from pydantic import BeforeValidator, Field, WithJsonSchema

from risorius.options import PLACES, FaceChoice, Options, parse_face

_Face = Annotated[
    FaceChoice | None,
    BeforeValidator(parse_face),
    WithJsonSchema({"type": "string", "pattern": f"^([0-9]+|{'|'.join(PLACES)})$"}),
]
_HOW = f"an id, or {', '.join(PLACES)}"


class AnalyzeOptions(Options):
    baseline_face: _Face = Field(
        None, description=f"Whose the baseline is: {_HOW}. By default, the face that resembles it."
    )
    resting_face: _Face = Field(
        None, description=f"Which face of `resting_photo` to use, if it has several: {_HOW}."
    )

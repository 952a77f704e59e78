"""Flags that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from risorius.errors import BadOption
from risorius.files.sheets import parse_time


def flag(text: str, *names: str, metavar: str | None = None) -> object:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


Start = Annotated[str, flag("Begin here: seconds, or m:ss or h:mm:ss.", metavar="TIME")]
End = Annotated[str | None, flag("Stop here.", metavar="TIME")]
Outputs = Annotated[
    list[str] | None,
    flag(
        "More columns, comma-separated: sides, landmarks, gaze, coefficients, affect, expression, "
        "blendshapes, transform, events.",
        metavar="NAMES",
    ),
]
MaxFaces = Annotated[int, typer.Option(help="The most faces to follow.")]
Fps = Annotated[
    float | None, flag("Analyse at most this many frames a second; a sequence's rate (30).")
]
AsSequence = Annotated[bool, flag("A folder's pictures are the frames of one video.", "--sequence")]
CalibrationMode = Annotated[
    str,
    typer.Option(
        metavar="off|neutral|auto",
        help="`neutral` uses a baseline if one is given; `auto` also learns it as it goes.",
    ),
]
Smoothing = Annotated[bool, typer.Option(help="Steady the values over time.")]
WithHindsight = Annotated[
    bool, flag("Use later frames too: a whole-video baseline, and two-way affect.", "--hindsight")
]
Annotate = Annotated[
    bool, flag("Also write the video or photos with their AUs drawn.", "--annotate")
]
ModelFolder = Annotated[
    Path | None,
    typer.Option(envvar="RISORIUS_MODEL", metavar="DIR", help="Another bundle's folder."),
]
Workers = Annotated[int | None, typer.Option(min=1, help="Cores to use; by default, all.")]
Scheduler = Annotated[
    str | None, flag("Run on the Dask cluster with this scheduler.", metavar="ADDRESS")
]
Overwrite = Annotated[
    bool, flag("Redo finished inputs, and replace files that are in the way.", "--overwrite")
]
Quiet = Annotated[bool, flag("Print errors only.", "--quiet", "-q")]


def seconds(text: str) -> float:
    try:
        return parse_time(text.strip().lower())
    except ValueError as error:
        raise BadOption(str(error)) from None

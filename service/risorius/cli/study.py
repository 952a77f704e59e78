"""`risorius study`: a design sheet in; summaries, events, figures and provenance out."""

import os
from pathlib import Path
from typing import Annotated

import typer

from risorius.cli import flags
from risorius.cli.flags import flag, seconds
from risorius.cpus import ONE_THREAD
from risorius.files.tables.formats import Format


def study(
    sheet: Annotated[
        Path,
        typer.Argument(
            metavar="SHEET",
            help="A CSV or xlsx file with the column `path`, and optionally `person`, `start`, "
            "`end`, `baseline` and `face`. Other columns are carried through.",
        ),
    ],
    output: Annotated[Path, flag("The folder for the results.", "--output", "-o", metavar="DIR")],
    by: Annotated[
        list[str] | None,
        flag(
            "A column to compare by; `a,b` crosses two. May be repeated. By default `condition`, "
            "or else the columns that have few values.",
            metavar="COLUMN",
        ),
    ] = None,
    window: Annotated[
        str | None,
        flag(
            "How long a row with a start and no end lasts. By default, until the next such row.",
            metavar="TIME",
        ),
    ] = None,
    learn_baselines: Annotated[
        bool,
        flag("Learn each person's resting face from all their recordings.", "--learn-baselines"),
    ] = False,
    format: Annotated[Format, typer.Option(help="Of the per-frame tables.")] = Format.CSV,
    outputs: flags.Outputs = None,
    max_faces: flags.MaxFaces = 1,
    fps: flags.Fps = None,
    sequence: flags.AsSequence = False,
    calibration: flags.CalibrationMode = "neutral",
    smoothing: flags.Smoothing = True,
    hindsight: flags.WithHindsight = False,
    annotate: flags.Annotate = False,
    model: flags.ModelFolder = None,
    workers: flags.Workers = None,
    scheduler: flags.Scheduler = None,
    overwrite: flags.Overwrite = False,
    quiet: flags.Quiet = False,
) -> None:
    """Analyse and summarise every row of a study's sheet.

    A rerun analyses only what has changed. A recording that cannot be read is reported, the rest
    go on, and the exit status is 1.
    """
    os.environ.update(ONE_THREAD)  # Before numpy and OpenCV start their threads.
    from risorius.files.study.api import study as run_study

    done = run_study(
        sheet,
        output,
        by=by or (),
        window_s=None if window is None else seconds(window),
        learn_baselines=learn_baselines,
        format=format,
        outputs=outputs or (),
        max_faces=max_faces,
        fps=fps,
        sequence=sequence,
        calibration=calibration,
        smoothing=smoothing,
        hindsight=hindsight,
        annotate=annotate,
        model=model,
        workers=workers,
        scheduler=scheduler,
        overwrite=overwrite,
        show="errors" if quiet else "all",
    )
    if done.problems:
        raise typer.Exit(1)

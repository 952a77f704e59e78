"""`risorius analyze` and `risorius baseline`: files and cameras, without a server."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from risorius.cli import flags
from risorius.cli.flags import End, Start, flag, seconds
from risorius.cpus import ONE_THREAD
from risorius.errors import BadOption
from risorius.files.tables.formats import Format

if TYPE_CHECKING:
    from risorius.files.analysis import GivenBaseline
    from risorius.files.sources import Source, Span
    from risorius.pipeline.analyzer import Analyzer

_FACES = "left, right, top, bottom, middle, largest, or an id"
_CAMERA_REST_S = 3


def analyze(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...",
            help="Videos, pictures, folders, `camera` (or `camera:1`), an rtsp:// or http:// "
            "camera, `-` for a pipe, or `sample`.",
        ),
    ],
    output: Annotated[
        str | None,
        flag(
            "A .csv, .jsonl or .parquet file for one table, or a folder for a table an input and "
            "their summary. By default, standard output.",
            *("--output", "-o"),
            metavar="PATH",
        ),
    ] = None,
    format: Annotated[Format | None, flag("By default, as the output is named, or csv.")] = None,
    outputs: flags.Outputs = None,
    max_faces: flags.MaxFaces = 1,
    fps: flags.Fps = None,
    start: Start = "0",
    end: End = None,
    sequence: flags.AsSequence = False,
    baseline: Annotated[
        str | None,
        flag("The person at rest: a photo, a clip, or a saved baseline.", metavar="FILE"),
    ] = None,
    baseline_face: Annotated[
        str | None,
        flag(f"Whose it is: {_FACES}. By default, whoever resembles it.", metavar="FACE"),
    ] = None,
    calibration: flags.CalibrationMode = "neutral",
    smoothing: flags.Smoothing = True,
    hindsight: flags.WithHindsight = False,
    report: Annotated[bool, flag("Also write an HTML report.", "--report")] = False,
    annotate: flags.Annotate = False,
    model: flags.ModelFolder = None,
    workers: flags.Workers = None,
    scheduler: flags.Scheduler = None,
    overwrite: flags.Overwrite = False,
    quiet: flags.Quiet = False,
) -> None:
    """Measure the Action Units in videos, pictures, folders or a camera.

    An input that cannot be read is reported, the rest go on, and the exit status is 1.
    """
    os.environ.update(ONE_THREAD)  # Before numpy and OpenCV start their threads.
    from risorius.files.analysis import AnalysisSettings
    from risorius.files.batch.crew import Crew
    from risorius.files.batch.job import Job
    from risorius.files.batch.run import parse_output, run_into_folder, run_into_table
    from risorius.files.batch.task import load_analyzer
    from risorius.files.outputs import Inputs
    from risorius.files.sources import Span, list_inputs
    from risorius.options import Options

    asked = {"max_faces": max_faces, "calibration": calibration, "smoothing": smoothing}
    options = Options.parse({**asked, "outputs": outputs or ()})
    span = Span(fps, seconds(start), None if end is None else seconds(end))
    path, is_folder, kind = parse_output(output, format)
    listing = list_inputs(inputs, sequence=sequence)
    analyzer, model_name = load_analyzer(model)
    resting = None if baseline is None else _one_source(baseline)
    baselines = _given_baseline(analyzer, resting, baseline_face)
    settings = AnalysisSettings(options, span, baselines, hindsight)
    settings.stream(analyzer)  # Refuses, once for all inputs, what this model cannot give.
    job = Job(tuple(listing.sources), None, kind, settings, model_name, report, annotate)
    read = Inputs(file for each in filter(None, (*job.sources, resting)) for file in each.files)
    crew = Crew(workers, scheduler, "errors" if quiet else "all")
    if path and is_folder:
        run_into_folder(job, path, read, crew, overwrite=overwrite)
    else:
        run_into_table(job, path, read, crew, overwrite=overwrite)
    if listing.note:
        crew.say(listing.note)
    if crew.problems:
        raise typer.Exit(1)


def baseline(
    resting: Annotated[
        str,
        typer.Argument(metavar="INPUT", help="A photo, a clip, a folder of photos, or `camera`."),
    ],
    output: Annotated[Path, flag("The .json file to write.", "--output", "-o", metavar="FILE")],
    start: Start = "0",
    end: End = None,
    face: Annotated[str | None, flag(f"Which of several faces: {_FACES}.", "--face")] = None,
) -> None:
    """Save a person's resting face, to measure their expressions against.

    They should rest throughout. A camera is read for three seconds unless --end says otherwise.
    """
    from risorius.files.analysis import resting_baseline
    from risorius.files.outputs import Inputs
    from risorius.options import parse_face
    from risorius.pipeline.analyzer import Analyzer
    from risorius_models.atomic import check_replaceable

    if output.suffix.lower() != ".json":
        raise BadOption(f"a baseline's name must end in .json, got {output}")
    source, choice = _one_source(resting), None if face is None else parse_face(face)
    Inputs(source.files).protect(output)
    check_replaceable(output)
    span = _resting_span(source, seconds(start), None if end is None else seconds(end))
    found = resting_baseline(Analyzer(), source, span, choice)
    found.save(output)
    frames = "1 frame" if found.frames == 1 else f"{found.frames} frames"
    typer.echo(f"{source.name}: the resting face of {frames} -> {output}", err=True)


def _given_baseline(
    analyzer: "Analyzer", source: "Source | None", face: str | None
) -> tuple["GivenBaseline", ...]:
    from risorius.files.analysis import baseline_from_elsewhere, one_baseline
    from risorius.options import parse_face
    from risorius.pipeline.baseline import Baseline

    choice = None if face is None else parse_face(face)
    if source is None:
        return one_baseline(None, choice)
    if source.path.suffix.lower() == ".json":
        return one_baseline(Baseline.load(source.path), choice, source.name)
    found = baseline_from_elsewhere(analyzer, source, _resting_span(source), choice)
    return one_baseline(found, choice, source.name)


def _one_source(name: str) -> "Source":
    from risorius.files.sources import find_sources

    source, *others = find_sources([name])
    if others:
        raise BadOption(f"{name} holds several videos or folders; a baseline is of one person")
    return source


def _resting_span(source: "Source", start_s: float = 0.0, end_s: float | None = None) -> "Span":
    from risorius.files.sources import Span

    if source.kind == "camera" and end_s is None:
        end_s = start_s + _CAMERA_REST_S
    return Span(None, start_s, end_s)

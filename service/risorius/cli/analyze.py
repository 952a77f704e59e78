"""`risorius analyze` and `risorius baseline`: files and cameras, without a server."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from risorius.cli.flags import End, Start, flag, seconds
from risorius.cpus import ONE_THREAD, usable_cpus
from risorius.errors import BadOption
from risorius.files.tables.formats import Format

if TYPE_CHECKING:
    from risorius.pipeline.analyzer import Analyzer
    from risorius.pipeline.baseline import Baseline


def analyze(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...",
            help="Videos, pictures, folders, `camera` (or `camera:1`), or `sample`.",
        ),
    ],
    output: Annotated[
        str | None,
        flag(
            "A .csv, .jsonl or .parquet file for one table, or a folder for a table an input. "
            "By default, standard output.",
            *("--output", "-o"),
            metavar="PATH",
        ),
    ] = None,
    format: Annotated[Format | None, flag("By default, as the output is named, or csv.")] = None,
    outputs: Annotated[
        list[str] | None,
        flag(
            "More columns, comma-separated: sides, landmarks, gaze, coefficients, affect, "
            "expression.",
            metavar="NAMES",
        ),
    ] = None,
    max_faces: Annotated[int, typer.Option(help="The most faces to follow.")] = 1,
    fps: Annotated[
        float | None, flag("Analyse at most this many frames a second; a sequence's rate (30).")
    ] = None,
    start: Start = "0",
    end: End = None,
    sequence: Annotated[
        bool, flag("A folder's pictures are the frames of one video.", "--sequence")
    ] = False,
    baseline: Annotated[
        str | None,
        flag("The person at rest: a photo, a clip, or a saved baseline.", metavar="FILE"),
    ] = None,
    calibration: Annotated[
        str,
        typer.Option(
            metavar="off|neutral|auto",
            help="`neutral` uses a baseline if one is given; `auto` also learns it as it goes.",
        ),
    ] = "neutral",
    smoothing: Annotated[bool, typer.Option(help="Steady the values over time.")] = True,
    hindsight: Annotated[
        bool,
        flag("Use later frames too: a whole-video baseline, and two-way affect.", "--hindsight"),
    ] = False,
    report: Annotated[bool, flag("Also write an HTML report.", "--report")] = False,
    annotate: Annotated[
        bool, flag("Also write the video or photos with their AUs drawn.", "--annotate")
    ] = False,
    model: Annotated[
        Path | None,
        typer.Option(envvar="RISORIUS_MODEL", metavar="DIR", help="Another bundle's folder."),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Inputs at a time; by default, one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, flag("Run on the Dask cluster with this scheduler.", metavar="ADDRESS")
    ] = None,
    overwrite: Annotated[
        bool, flag("In an output folder, replace files and redo finished inputs.", "--overwrite")
    ] = False,
    quiet: Annotated[bool, flag("Print errors only.", "--quiet", "-q")] = False,
) -> None:
    """Measure the Action Units in videos, pictures, folders or a camera.

    An input that cannot be read is reported, the rest go on, and the exit status is 1.
    """
    os.environ.update(ONE_THREAD)  # Before numpy and OpenCV start their threads.
    from risorius.files.analysis import AnalysisSettings
    from risorius.files.batch.job import Job, load_analyzer
    from risorius.files.batch.run import Batch, destination
    from risorius.files.sources import Span, find_sources
    from risorius.options import Options

    asked = {"max_faces": max_faces, "calibration": calibration, "smoothing": smoothing}
    options = Options.parse({**asked, "outputs": outputs or ()})
    span = Span(fps, seconds(start), None if end is None else seconds(end))
    path, is_folder, kind = destination(output, format)
    sources = tuple(find_sources(inputs, sequence=sequence))
    analyzer = load_analyzer(model)
    settings = AnalysisSettings(options, span, _load_baseline(analyzer, baseline), hindsight)
    settings.stream(analyzer)  # Refuses, once for all inputs, what this model cannot give.
    table, folder = (None, path) if is_folder else (path, None)
    model = model and model.absolute()
    whole = Job(sources, table, kind, settings, model, analyzer.bundle.id, report, annotate)
    batch = Batch(whole, folder, overwrite=overwrite, quiet=quiet)
    if not batch.run(workers or usable_cpus(), scheduler):
        raise typer.Exit(1)


def baseline(
    resting: Annotated[
        str,
        typer.Argument(metavar="INPUT", help="A photo, a clip, a folder of photos, or `camera`."),
    ],
    output: Annotated[Path, flag("The .json file to write.", "--output", "-o", metavar="FILE")],
    start: Start = "0",
    end: End = None,
) -> None:
    """Save a person's resting face, to measure their expressions against.

    They should rest throughout. A camera is read for three seconds unless --end says otherwise.
    """
    from risorius.pipeline.analyzer import Analyzer

    if output.suffix.lower() != ".json":
        raise BadOption(f"a baseline's name must end in .json, got {output}")
    found = _resting(Analyzer(), resting, seconds(start), None if end is None else seconds(end))
    found.save(output)
    frames = "1 frame" if found.frames == 1 else f"{found.frames} frames"
    typer.echo(f"{resting}: the resting face of {frames} -> {output}", err=True)


def _load_baseline(analyzer: "Analyzer", name: str | None) -> "Baseline | None":
    from risorius.pipeline.baseline import Baseline

    if name is None:
        return None
    return Baseline.load(name) if name.lower().endswith(".json") else _resting(analyzer, name)


def _resting(
    analyzer: "Analyzer", name: str, start_s: float = 0.0, end_s: float | None = None
) -> "Baseline":
    from risorius.files.analysis import resting_baseline
    from risorius.files.sources import Span, find_sources

    source, *others = find_sources([name])
    if others:
        raise BadOption(f"{name} holds several videos or folders; a baseline is of one person")
    if source.kind == "camera" and end_s is None:
        end_s = start_s + 3
    return resting_baseline(analyzer, source, Span(None, start_s, end_s))

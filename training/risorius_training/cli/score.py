"""`risorius-train score`."""

from pathlib import Path
from typing import Annotated

import typer

from risorius.errors import BadOption
from risorius_training.cli.corpus_options import (
    Cache,
    Model,
    Output,
    Overwrite,
    Workers,
    split_commas,
)

Labels = Annotated[
    Path | None,
    typer.Option(exists=True, help="A folder of label tables, in place of the project's own."),
]


def score(
    data: Annotated[Path, typer.Option(help="The folder that holds the sets.")],
    output: Output,
    model: Model = None,
    cache: Cache = None,
    sets: Annotated[
        str | None, typer.Option(help="Comma-separated; by default all that --data holds.")
    ] = None,
    labels: Labels = None,
    calibration: Annotated[
        str | None, typer.Option(help="off, neutral or auto, in place of the default.")
    ] = None,
    plots: Annotated[bool, typer.Option(help="Draw the plots.")] = True,
    sheets: Annotated[bool, typer.Option(help="Draw a contact sheet for each AU.")] = True,
    record: Annotated[
        bool, typer.Option("--record", help="Add the headline scores to the card of --model.")
    ] = False,
    workers: Workers = None,
    overwrite: Overwrite = False,
) -> None:
    """Score a model on public sets of real faces, and write a report."""
    from risorius.options import Options
    from risorius.pipeline.analyzer import Analyzer
    from risorius_training.evaluation.public import run
    from risorius_training.evaluation.public.measuring import Measurer
    from risorius_training.reports.folder import claim_results

    chosen = run.choose_sets(data, None if sets is None else split_commas(sets.lower()))
    options = Options.parse({} if calibration is None else {"calibration": calibration})
    if record and model is None:
        raise BadOption("--record needs --model, the folder to record in")
    with claim_results(output, overwrite=overwrite):
        measurer = Measurer(Analyzer(model), cache, workers, options.calibration)
        report = run.score_sets(measurer, data, chosen, labels, plots=plots, sheets=sheets)
        report.write(output)
        if record and model:
            run.record(measurer.analyzer.bundle, report, model)
        typer.echo(f"{report.as_text()}\n\nReport: {output / 'report.html'}")

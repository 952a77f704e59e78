"""`risorius-train score`."""

import math
from dataclasses import replace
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


def score(
    data: Annotated[Path, typer.Option(help="The folder that holds the sets.")],
    output: Output,
    model: Model = None,
    cache: Cache = None,
    sets: Annotated[str, typer.Option(help="Comma-separated.")] = "genki,ferplus,london,pedfe",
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
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from risorius.options import Options
    from risorius.pipeline.analyzer import Analyzer
    from risorius_models.bundle import save_bundle
    from risorius_training.corpora.public import READERS, read_sets
    from risorius_training.evaluation.public import scores
    from risorius_training.evaluation.public.measuring import measure_sets
    from risorius_training.evaluation.public.report import format_cell, write_report
    from risorius_training.reports.folder import claim_results

    chosen = set(split_commas(sets.lower()))
    if not chosen or chosen - READERS.keys():
        raise BadOption(f"--sets takes some of {', '.join(READERS)}, got {sets!r}")
    options = Options.parse({} if calibration is None else {"calibration": calibration})
    if record and model is None:
        raise BadOption("--record needs --model, the folder to record in")
    with claim_results(output, overwrite=overwrite):
        files = read_sets(data, [name for name in READERS if name in chosen])
        analyzer = Analyzer(model)
        measured = measure_sets(
            files, analyzer, cache=cache, workers=workers, calibration=options.calibration
        )
        tables = scores.score(measured)
        about = {"model": analyzer.bundle.id, "calibration": options.calibration}
        write_report(output, about, tables, measured, plots=plots, sheets=sheets)
        if record and model:
            known = [row for row in tables["headline"] if not math.isnan(row["value"])]
            headline = {row["score"]: round(row["value"], 3) for row in known}
            card = analyzer.bundle.card | {"real_face_scores": headline}
            save_bundle(replace(analyzer.bundle, card=card), model)
        if rows := tables["headline"]:
            table = Table(*rows[0], box=box.SIMPLE)
            for row in rows:
                table.add_row(*map(format_cell, row.values()))
            Console().print(table)
        typer.echo(f"Report: {output / 'report.html'}")

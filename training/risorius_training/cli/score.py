"""`risorius-train score`."""

from pathlib import Path
from typing import Annotated

import typer

from risorius.errors import BadOption


def score(
    data: Annotated[Path, typer.Option(help="The folder that holds the sets.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder for the report.")],
    model: Annotated[Path | None, typer.Option(help="A bundle, in place of the default.")] = None,
    cache: Annotated[Path | None, typer.Option(help="Where observed faces are kept.")] = None,
    sets: Annotated[str, typer.Option(help="Comma-separated.")] = "genki,ferplus,london,pedfe",
    calibration: Annotated[
        str | None, typer.Option(help="off, neutral or auto, in place of the default.")
    ] = None,
    plots: Annotated[bool, typer.Option(help="Draw the plots.")] = True,
    sheets: Annotated[bool, typer.Option(help="Draw a contact sheet for each AU.")] = True,
    workers: Annotated[int | None, typer.Option(min=1, help="By default, one a core.")] = None,
) -> None:
    """Score a model on public sets of real faces, and write a report."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from risorius.analyzer import Analyzer
    from risorius.options import Options
    from risorius_training.scoring import scores
    from risorius_training.scoring.measuring import measure_sets
    from risorius_training.scoring.report import format_cell, write_report
    from risorius_training.scoring.sets import READERS, read_sets

    chosen = {name.strip().lower() for name in sets.split(",")} - {""}
    if not chosen or chosen - READERS.keys():
        raise BadOption(f"--sets takes some of {', '.join(READERS)}, got {sets!r}")
    options = Options.parse({} if calibration is None else {"calibration": calibration})
    files = read_sets(data, [name for name in READERS if name in chosen])
    analyzer = Analyzer(model)
    output.mkdir(parents=True, exist_ok=True)  # Fails before the work, if it is going to.
    measured = measure_sets(
        files, analyzer, cache=cache, workers=workers, calibration=options.calibration
    )
    tables = scores.score(measured)
    about = {"model": analyzer.bundle.id, "calibration": options.calibration}
    write_report(output, about, tables, measured, plots=plots, sheets=sheets)
    if rows := tables["headline"]:
        table = Table(*rows[0], box=box.SIMPLE)
        for row in rows:
            table.add_row(*map(format_cell, row.values()))
        Console().print(table)
    typer.echo(f"Report: {output / 'report.html'}")

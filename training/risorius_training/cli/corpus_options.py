"""What the commands that read a labelled corpus have in common."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from risorius_models.bundle import Bundle
    from risorius_training.corpora.source import CorpusSource
    from risorius_training.reports.report import Report
    from risorius_training.reports.sections import Section

CorpusPath = Annotated[
    Path,
    typer.Argument(
        metavar="CORPUS",
        help="A corpus's folder, a manifest (CSV or xlsx), or an export of ELAN or BORIS.",
    ),
]
Output = Annotated[Path, typer.Option("--output", "-o", help="The folder for the results.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results there.")]
Layout = Annotated[
    str | None,
    typer.Option(
        help="disfa, disfa+, ck+, bp4d, bp4d-occurrence, unbc, sewa, avec, aff-wild2, afew-va, "
        "cfee or ck+emotions. [default: from its files]"
    ),
]
FrameOffset = Annotated[
    int,
    typer.Option(help="Added to the frame numbers of a manifest or BP4D: -1 if they count from 1."),
]
KeepKnown = Annotated[
    bool, typer.Option("--keep-known-people", help="Also score people who trained the model.")
]
Targets = Annotated[str, typer.Option(help="Only these, such as AU1,AU12.", show_default=False)]
Cache = Annotated[
    Path | None, typer.Option(help="Where extracted faces are kept. [default: RISORIUS_CACHE_DIR]")
]
Workers = Annotated[int | None, typer.Option(min=1, help="Cores to use.")]
Model = Annotated[Path | None, typer.Option(help="A bundle's folder. [default: the packaged one]")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed, the same bundle.")]
FoldChoice = Annotated[
    str,
    typer.Option(help="How many. 3 gives DISFA's and BP4D's usual ones; fera, FERA 2015's split."),
]
Samples = Annotated[int, typer.Option(min=10, help="Frames drawn for each target, half active.")]
MaxFeatures = Annotated[int, typer.Option(min=1, help="The most features for each target.")]


def split_commas(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def corpus_source(
    path: Path,
    layout: str | None,
    targets: str,
    frame_offset: int,
    cache: Path | None,
    workers: int | None,
    **others: Any,
) -> "CorpusSource":
    from risorius_training.corpora.source import CorpusSource

    wanted = split_commas(targets)
    return CorpusSource(path, layout, wanted, frame_offset, cache, workers, typer.echo, **others)


def read_model(folder: Path | None) -> "Bundle":
    from risorius.pipeline.regression import Predictor
    from risorius_models.bundle import load_bundle

    bundle = load_bundle(folder)
    Predictor(bundle)  # Refuses one that was trained on another front end.
    return bundle


def show(findings: "Report", folder: Path) -> None:
    typer.echo(f"\nThe report is {folder / 'report.html'}\n\n{findings.as_text()}")


def publish(findings: "Report", folder: Path) -> None:
    findings.write(folder)
    show(findings, folder)


def report(folder: Path, title: str, notes: Sequence[str], found: Iterable["Section"]) -> None:
    from risorius_training.reports.report import Report

    publish(Report(title, notes, list(found)), folder)

"""What the commands that read a labelled corpus have in common."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from risorius_models.bundle import Bundle
    from risorius_training.corpora import Corpus
    from risorius_training.corpora.dataset import Dataset
    from risorius_training.reports.sections import Section

CorpusPath = Annotated[
    Path, typer.Argument(metavar="CORPUS", help="A corpus's folder, or a manifest (CSV).")
]
Output = Annotated[Path, typer.Option("--output", "-o", help="The folder for the results.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results there.")]
Layout = Annotated[
    str | None,
    typer.Option(
        help="disfa, disfa+, ck+, bp4d, bp4d-occurrence or unbc. [default: from its files]"
    ),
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


def read_corpus(path: Path, layout: str | None, targets: str) -> "Corpus":
    from risorius_training.corpora import load_corpus

    return load_corpus(path, layout, split_commas(targets))


def read_model(folder: Path | None) -> "Bundle":
    from risorius.pipeline.regression import Predictor
    from risorius_models.bundle import load_bundle

    bundle = load_bundle(folder)
    Predictor(bundle)  # Refuses one that was trained on another front end.
    return bundle


def tell_of(dataset: "Dataset") -> "Dataset":
    about = dataset.summary()
    counts = f"{about['frames']:,} labelled frames of {about['people']} people"
    typer.echo(f"{about['layout']}: {counts}; {', '.join(dataset.corpus.targets)}")
    for note in dataset.corpus.notes:
        typer.echo(f"note: {note}")
    return dataset


def show(findings: dict[str, Any], folder: Path) -> None:
    from risorius_training.aus.ablations import SHOWN
    from risorius_training.evaluation.scores import TITLES

    typer.echo(findings["protocol"])
    if scores := findings.get("scores"):
        rows = [*scores["targets"].items(), ("Mean", scores["mean"])]
        rows += [("Mean before", findings["before"]["mean"])] if "before" in findings else []
        cells = [(name, [row[key]["value"] for key in TITLES]) for name, row in rows]
        _print_table("", list(TITLES.values()), cells)
    for title, table in findings.get("ablations", {}).items():
        cells = [(row["name"], [row["mean"][key] for key in SHOWN]) for row in table]
        _print_table(title, [TITLES[key] for key in SHOWN], cells)
    typer.echo(f"\nThe report is {folder / 'report.html'}")


def _print_table(title: str, header: list[str], rows: list[tuple[str, list[Any]]]) -> None:
    lines = [(title, header)]
    lines += [(name, ["-" if v is None else f"{v:.3f}" for v in row]) for name, row in rows]
    width = max(len(name) for name, _ in lines)
    typer.echo()
    for name, cells in lines:
        typer.echo(name.ljust(width) + "".join(cell.rjust(10) for cell in cells))


def report(folder: Path, title: str, notes: Sequence[str], found: Iterable["Section"]) -> None:
    from risorius_training.reports.report import Report

    report = Report(title, notes, list(found))
    report.write(folder)
    typer.echo(f"\n{report.as_text()}\n\nThe report is {folder / 'report.html'}")

"""`risorius-train affect score`."""

from pathlib import Path
from typing import Annotated

import typer

from risorius_training.cli import corpus_options as shared
from risorius_training.cli.score import Labels

Data = Annotated[Path, typer.Option(help="The folder that holds the public sets.")]


def score(
    data: Data,
    output: shared.Output,
    model: shared.Model = None,
    labels: Labels = None,
    cache: shared.Cache = None,
    workers: shared.Workers = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Score `expression` and `affect` on public sets of real faces."""
    from risorius.pipeline.analyzer import Analyzer
    from risorius_training.evaluation.public import affect as scoring
    from risorius_training.evaluation.public.measuring import Measurer
    from risorius_training.reports.folder import claim_results

    with claim_results(output, overwrite=overwrite):
        bundle = shared.read_model(model)
        sections = scoring.score(Measurer(Analyzer(bundle), cache, workers), data, labels)
        shared.report(output, "Expression and affect", [f"Model {bundle.id}."], sections)

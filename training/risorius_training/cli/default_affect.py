"""`risorius-train affect default` and `affect score`: the default model's GRU."""

from pathlib import Path
from typing import Annotated

import typer

from risorius_training.cli import corpus_options as shared

Data = Annotated[Path, typer.Option(help="The folder that holds the public sets.")]


def default(
    data: Data,
    work: Annotated[Path, typer.Option(help="The work folder of `risorius-train default`.")],
    output: shared.Output,
    model: shared.Model = None,
    seed: shared.Seed = 0,
    cache: shared.Cache = None,
    workers: shared.Workers = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Train the default `expression` and `affect`, and write a copy of a bundle with them."""
    from risorius_models.bundle import save_bundle
    from risorius_training.default_model.affect import add_default_networks
    from risorius_training.reports.folder import claim_results

    with claim_results(output, overwrite=overwrite, with_bundle=True):
        bundle = shared.read_model(model)
        bundle = add_default_networks(bundle, data, work, seed=seed, cache=cache, workers=workers)
        save_bundle(bundle, output)
        typer.echo(f"Wrote the model {bundle.id} to {output}")


def score(
    data: Data,
    output: shared.Output,
    model: shared.Model = None,
    cache: shared.Cache = None,
    workers: shared.Workers = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Score `expression` and `affect` on PEDFE, FER+, London and DiffusionFER."""
    from risorius.pipeline.analyzer import Analyzer
    from risorius_training.evaluation.public import affect as scoring
    from risorius_training.reports.folder import claim_results

    with claim_results(output, overwrite=overwrite):
        bundle = shared.read_model(model)
        sections = scoring.score(Analyzer(bundle), data, cache=cache, workers=workers)
        shared.report(output, "Expression and affect", [f"Model {bundle.id}."], sections)

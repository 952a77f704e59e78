"""`risorius-train train`, `ablate` and `prepare`: from a labelled corpus to a bundle and tables."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from risorius.errors import BadOption
from risorius_training.aus.presets import DEFAULT, PRESETS
from risorius_training.cli import corpus_options as shared

if TYPE_CHECKING:
    from risorius_training.corpora import Corpus
    from risorius_training.corpora.dataset import Dataset

Base = Annotated[
    Path | None,
    typer.Option(help="The bundle that lends its learned features. [default: the packaged one]"),
]


def prepare(
    corpus: shared.CorpusPath,
    layout: shared.Layout = None,
    targets: shared.Targets = "",
    cache: shared.Cache = None,
    workers: shared.Workers = None,
) -> None:
    """Read a corpus, find its faces, and say what it holds. The other commands reuse the work."""
    import numpy as np

    from risorius_training.corpora.dataset import load_dataset

    read = shared.read_corpus(corpus, layout, targets)
    found = shared.tell_of(load_dataset(read, cache=cache, workers=workers)).corpus
    for name, column in zip(found.targets, found.labels.T, strict=True):
        labels = column[~np.isnan(column)]
        mean = f", mean {labels.mean():.3f}" if len(labels) else ""
        typer.echo(f"{name}: {len(labels):,} coded, {np.count_nonzero(labels):,} active{mean}")


def train(
    corpus: shared.CorpusPath,
    output: shared.Output,
    preset: Annotated[
        Literal["default", "paper"], typer.Option(help="paper has Nicolle 2016's settings.")
    ] = "default",
    folds: shared.FoldChoice = "4",
    evaluate: Annotated[bool, typer.Option(help="Cross-validate before the final fit.")] = True,
    ablations: Annotated[
        bool, typer.Option("--ablations", help="Add all of the paper's comparisons to the report.")
    ] = False,
    features: Annotated[
        str | None, typer.Option(help="Any of shape, appearance and learned, with commas.")
    ] = None,
    selection: Annotated[
        Literal["entropy", "correlation"], typer.Option(help="How features are ranked.")
    ] = "entropy",
    lasso: Annotated[
        str | None, typer.Option("--lambda", help="cv, auto or a number; 0 is plain MLKR.")
    ] = None,
    iterative: Annotated[
        bool,
        typer.Option("--iterative/--one-shot", help="Select ten features a round, or at once."),
    ] = True,
    leave_out: Annotated[
        Literal["person", "frame"] | None,
        typer.Option(help="What may not help to predict a training frame."),
    ] = None,
    prior_weights: Annotated[
        bool | None, typer.Option(help="Weight the references back to the share of active frames.")
    ] = None,
    max_features: shared.MaxFeatures = DEFAULT.max_features,
    samples: shared.Samples = DEFAULT.n_samples,
    base: Base = None,
    layout: shared.Layout = None,
    targets: shared.Targets = "",
    seed: shared.Seed = 0,
    cache: shared.Cache = None,
    workers: shared.Workers = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Cross-validate, then train a bundle on the whole corpus."""
    from risorius_training.aus import runs
    from risorius_training.aus.fitting import Trainer
    from risorius_training.aus.validation import choose_folds

    if ablations and not evaluate:
        raise BadOption("--ablations needs the folds that --no-evaluate leaves out")
    switches: dict[str, Any] = {
        "features": None if features is None else tuple(shared.split_commas(features.lower())),
        "selection": selection,
        "alpha": lasso,
        "iterative": iterative,
        "leave_out": {"person": "group", "frame": "sample", None: None}[leave_out],
        "prior_weights": prior_weights,
        "max_features": max_features,
        "n_samples": samples,
    }
    with suppress(ValueError):
        switches["alpha"] = float(lasso or "")
    settings = replace(PRESETS[preset], **{k: v for k, v in switches.items() if v is not None})
    runs.check_free(output, overwrite=overwrite, with_bundle=True)
    lender = shared.read_model(base)
    read = shared.read_corpus(corpus, layout, targets)
    if evaluate:
        choose_folds(read, folds, seed)  # Refused now, not after the extraction.
    dataset = _trainable(read, cache, workers)
    chosen = choose_folds(dataset.corpus, folds, seed) if evaluate else None
    trainer = Trainer(dataset, lender, seed, workers)
    shared.show(runs.train(trainer, settings, chosen, output, ablate=ablations), output)
    typer.echo(f"To serve the model: risorius serve --model {output}")


def ablate(
    corpus: shared.CorpusPath,
    output: shared.Output,
    folds: shared.FoldChoice = "4",
    max_features: shared.MaxFeatures = DEFAULT.max_features,
    samples: shared.Samples = DEFAULT.n_samples,
    base: Base = None,
    layout: shared.Layout = None,
    targets: shared.Targets = "",
    seed: shared.Seed = 0,
    cache: shared.Cache = None,
    workers: shared.Workers = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Run all of Nicolle 2016's comparisons on a corpus."""
    from risorius_training.aus import runs
    from risorius_training.aus.fitting import Trainer
    from risorius_training.aus.validation import choose_folds

    runs.check_free(output, overwrite=overwrite, with_bundle=False)
    lender = shared.read_model(base)
    read = shared.read_corpus(corpus, layout, targets)
    choose_folds(read, folds, seed)  # Refused now, not after the extraction.
    trainer = Trainer(_trainable(read, cache, workers), lender, seed, workers)
    size = replace(DEFAULT, n_samples=samples, max_features=max_features)
    chosen = choose_folds(trainer.dataset.corpus, folds, seed)
    shared.show(runs.ablate(trainer, size, chosen, output), output)


def _trainable(corpus: "Corpus", cache: Path | None, workers: int | None) -> "Dataset":
    from risorius_training.aus.fitting import with_varying_targets
    from risorius_training.corpora.dataset import load_dataset

    return shared.tell_of(with_varying_targets(load_dataset(corpus, cache=cache, workers=workers)))

"""`risorius-train train`, `ablate` and `prepare`: from a labelled corpus to a bundle and tables."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from risorius_training.aus.presets import DEFAULT, PRESETS
from risorius_training.cli import corpus_options as shared

Base = Annotated[
    Path | None,
    typer.Option(help="The bundle to start from. [default: the packaged one]"),
]


def prepare(
    corpus: shared.CorpusPath,
    layout: shared.Layout = None,
    frame_offset: shared.FrameOffset = 0,
    targets: shared.Targets = "",
    cache: shared.Cache = None,
    workers: shared.Workers = None,
) -> None:
    """Read a corpus, find its faces, and say what it holds. The other commands reuse the work."""
    from risorius_training.aus import runs

    source = shared.corpus_source(corpus, layout, targets, frame_offset, cache, workers)
    typer.echo("\n".join(runs.count_labels(source)))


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
    only_trained: Annotated[
        bool,
        typer.Option("--only-trained", help="Leave out the base model's other targets and affect."),
    ] = False,
    from_base: Annotated[
        bool | None,
        typer.Option(
            "--from-base/--from-scratch",
            help="Tune the base model's regressors, unless fresh ones are clearly better.",
        ),
    ] = None,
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
    keep_known_people: shared.KeepKnown = False,
    layout: shared.Layout = None,
    frame_offset: shared.FrameOffset = 0,
    targets: shared.Targets = "",
    seed: shared.Seed = 0,
    cache: shared.Cache = None,
    workers: shared.Workers = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Train a bundle on a corpus, and say whether it beats the base model."""
    from risorius_training.aus import runs
    from risorius_training.reports.folder import claim_results

    switches: dict[str, Any] = {
        "features": None if features is None else tuple(shared.split_commas(features.lower())),
        "from_base": from_base,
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
    settings = PRESETS[preset].changed(**switches)
    source = shared.corpus_source(corpus, layout, targets, frame_offset, cache, workers)
    with claim_results(output, overwrite=overwrite, with_bundle=True):
        plan = runs.TrainingPlan(
            shared.read_model(base),
            settings,
            folds if evaluate else None,
            seed,
            keep_base=not only_trained,
            keep_known=keep_known_people,
        )
        shared.show(runs.train(source, plan, output, ablate=ablations), output)


def ablate(
    corpus: shared.CorpusPath,
    output: shared.Output,
    folds: shared.FoldChoice = "4",
    max_features: shared.MaxFeatures = DEFAULT.max_features,
    samples: shared.Samples = DEFAULT.n_samples,
    base: Base = None,
    keep_known_people: shared.KeepKnown = False,
    layout: shared.Layout = None,
    frame_offset: shared.FrameOffset = 0,
    targets: shared.Targets = "",
    seed: shared.Seed = 0,
    cache: shared.Cache = None,
    workers: shared.Workers = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Run all of Nicolle 2016's comparisons on a corpus."""
    from risorius_training.aus import runs
    from risorius_training.reports.folder import claim_results

    source = shared.corpus_source(corpus, layout, targets, frame_offset, cache, workers)
    size = DEFAULT.changed(n_samples=samples, max_features=max_features)
    with claim_results(output, overwrite=overwrite):
        plan = runs.TrainingPlan(
            shared.read_model(base), size, folds, seed, keep_known=keep_known_people
        )
        shared.show(runs.ablate(source, plan, output), output)

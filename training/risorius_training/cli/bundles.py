"""`risorius-train evaluate`, `adapt` and `inspect`: what can be done with a finished bundle."""

from pathlib import Path
from typing import Annotated

import typer

from risorius.errors import BadOption
from risorius_training.aus.presets import FRAME_WEIGHT
from risorius_training.cli import corpus_options as shared

_DEFAULT = Path("default")


def evaluate(
    corpus: shared.CorpusPath,
    output: shared.Output,
    model: Annotated[
        list[Path] | None,
        typer.Option(
            help="A bundle's folder, or `default` for the packaged one. Repeat it to compare the "
            "first with each of the others. [default: default]"
        ),
    ] = None,
    keep_known_people: shared.KeepKnown = False,
    layout: shared.Layout = None,
    frame_offset: shared.FrameOffset = 0,
    targets: shared.Targets = "",
    cache: shared.Cache = None,
    workers: shared.Workers = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Score bundles on a labelled corpus, and compare them."""
    from risorius_training.aus import runs
    from risorius_training.reports.folder import claim_results

    source = shared.corpus_source(corpus, layout, targets, frame_offset, cache, workers)
    with claim_results(output, overwrite=overwrite):
        models = {
            str(folder): shared.read_model(
                None if folder == _DEFAULT and not folder.exists() else folder
            )
            for folder in model or []
        } or {"the default model": shared.read_model(None)}
        shared.show(runs.evaluate(source, models, output, keep_known=keep_known_people), output)


def adapt(
    corpus: shared.CorpusPath,
    output: shared.Output,
    model: shared.Model = None,
    weight: Annotated[
        float, typer.Option(help="How many of the model's references a new frame counts as.")
    ] = FRAME_WEIGHT,
    layout: shared.Layout = None,
    frame_offset: shared.FrameOffset = 0,
    targets: shared.Targets = "",
    cache: shared.Cache = None,
    workers: shared.Workers = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Add labelled frames to a bundle, without retraining."""
    from risorius_training.aus import runs
    from risorius_training.reports.folder import claim_results

    source = shared.corpus_source(corpus, layout, targets, frame_offset, cache, workers)
    with claim_results(output, overwrite=overwrite, with_bundle=True):
        shared.show(runs.adapt(source, shared.read_model(model), output, weight=weight), output)


def inspect(
    output: Annotated[Path, typer.Option("--output", "-o", help="A .png, .svg or .pdf file.")],
    model: shared.Model = None,
    picture: Annotated[
        Path | None, typer.Option(help="The face to draw on. [default: the sample clip's]")
    ] = None,
    targets: shared.Targets = "",
    overwrite: shared.Overwrite = False,
) -> None:
    """Draw on a face the triplets and patches that each target uses."""
    from risorius_training.aus import inspection

    if output.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise BadOption(f"the drawing's name should end in .png, .svg or .pdf, got {output}")
    if output.exists() and not overwrite:
        raise BadOption(f"{output} exists; name another file or add --overwrite")
    lines = inspection.inspect(
        shared.read_model(model), shared.split_commas(targets), picture, output
    )
    typer.echo("\n".join([*lines, f"The drawing is {output}"]))

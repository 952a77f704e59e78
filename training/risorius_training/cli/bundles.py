"""`risorius-train evaluate`, `adapt` and `inspect`: what can be done with a finished bundle."""

from pathlib import Path
from typing import Annotated

import typer

from risorius.errors import BadOption, BadPicture
from risorius_training.aus.presets import FRAME_WEIGHT
from risorius_training.cli import corpus_options as shared


def evaluate(
    corpus: shared.CorpusPath,
    output: shared.Output,
    model: shared.Model = None,
    keep_known_people: Annotated[
        bool, typer.Option("--keep-known-people", help="Also score people it was trained on.")
    ] = False,
    layout: shared.Layout = None,
    targets: shared.Targets = "",
    cache: shared.Cache = None,
    workers: shared.Workers = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Score any bundle on a labelled corpus."""
    from risorius_training.aus import runs
    from risorius_training.corpora.dataset import load_dataset

    runs.check_free(output, overwrite=overwrite, with_bundle=False)
    bundle, read = shared.read_model(model), shared.read_corpus(corpus, layout, targets)
    dataset = shared.tell_of(load_dataset(read, cache=cache, workers=workers))
    shared.show(runs.evaluate(bundle, dataset, output, keep_known=keep_known_people), output)


def adapt(
    corpus: shared.CorpusPath,
    output: shared.Output,
    model: shared.Model = None,
    weight: Annotated[
        float, typer.Option(help="How many of the model's references a new frame counts as.")
    ] = FRAME_WEIGHT,
    layout: shared.Layout = None,
    targets: shared.Targets = "",
    cache: shared.Cache = None,
    workers: shared.Workers = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Add labelled frames to a bundle, without retraining."""
    from risorius_training.aus import runs
    from risorius_training.corpora.dataset import load_dataset

    if not weight >= 0.001:
        raise BadOption(f"the weight should be 0.001 or more, got {weight}")
    runs.check_free(output, overwrite=overwrite, with_bundle=True)
    bundle, read = shared.read_model(model), shared.read_corpus(corpus, layout, targets)
    dataset = shared.tell_of(load_dataset(read, cache=cache, workers=workers))
    shared.show(runs.adapt_and_check(bundle, dataset, output, weight=weight), output)
    typer.echo(f"To serve the model: risorius serve --model {output}")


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
    from risorius import SAMPLE_CLIP
    from risorius.decode import decode_picture, read_video
    from risorius.faces import FaceFinder
    from risorius_models.atomic import publish, staging
    from risorius_training.aus.inspection import describe_features, draw_features
    from risorius_training.corpora.corpus import target_name

    if output.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise BadOption(f"the drawing's name should end in .png, .svg or .pdf, got {output}")
    if output.exists() and not overwrite:
        raise BadOption(f"{output} exists; name another file or add --overwrite")
    bundle = shared.read_model(model)
    names = [target_name(name) for name in shared.split_commas(targets)] or list(bundle.regressors)
    if unknown := [name for name in names if name not in bundle.regressors]:
        raise BadOption(f"the model has no {unknown[0]}; it has {', '.join(bundle.regressors)}")
    image = decode_picture(picture.read_bytes()) if picture else next(read_video(SAMPLE_CLIP)).image
    if not (faces := FaceFinder().find(image)):
        raise BadPicture(f"no face was found in {picture}")
    with staging(output) as folder:
        draw_features(bundle, names, image, faces[0].landmarks).savefig(folder / output.name)
        publish(folder / output.name, output)
    for name in names:
        typer.echo(f"{name}: {'; '.join(describe_features(bundle, name))}")
    typer.echo(f"The drawing is {output}")

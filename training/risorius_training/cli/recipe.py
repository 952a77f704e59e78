"""`risorius-train default`, `check` and `render`: making and checking the default model."""

import json
from pathlib import Path
from typing import Annotated

import typer

from risorius.errors import BadOption
from risorius_training.cli.corpus_options import Model, Output, Overwrite
from risorius_training.cli.score import Labels

Ict = Annotated[Path, typer.Option(exists=True, help="A checkout of ICT-FaceKit.")]
Data = Annotated[
    Path, typer.Option(exists=True, help="Holds fairface/, london/, pedfe/ and grid/.")
]
Work = Annotated[Path, typer.Option(help="Keeps renders and descriptors, to resume and reuse.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]

_HELD_OUT_SEED = 1


def default(
    ict: Ict,
    data: Data,
    work: Work,
    output: Output,
    people: Annotated[int, typer.Option(min=2, help="Made-up people, 9 pictures each.")] = 4000,
    effort: Annotated[float, typer.Option(min=0, help="Scales every network's steps.")] = 1.0,
    labels: Labels = None,
    imagenet: Annotated[
        bool, typer.Option(help="Start the teacher from ImageNet's weights, a 45 MB download.")
    ] = True,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Rebuild the whole default bundle. It needs the `recipe` dependency group."""
    from importlib.util import find_spec

    if not find_spec("torch"):
        raise BadOption("this needs PyTorch; in a checkout, run `pip install --group recipe`")
    from risorius_models.bundle import save_bundle
    from risorius_training.default_model.folders import Folders
    from risorius_training.default_model.recipe import Commission, make_default
    from risorius_training.reports.folder import claim_results

    order = Commission(n_people=people, effort=effort, seed=seed, pretrained=imagenet)
    with claim_results(output, overwrite=overwrite, with_bundle=True):
        bundle = make_default(Folders(ict, data, work), labels, order)
        save_bundle(bundle, output)
        typer.echo(f"Bundle {bundle.id}: {output}")


def check(
    ict: Ict,
    data: Data,
    work: Work,
    model: Model = None,
    people: Annotated[int, typer.Option(min=2, help="In the scored corpus.")] = 400,
    probed: Annotated[int, typer.Option(min=2, help="People in each experiment.")] = 24,
) -> None:
    """Try a model on renders and spoiled photos of held-out people; print the scores as JSON."""
    from risorius.pipeline.analyzer import Analyzer
    from risorius_training.default_model.checks import score_corpus
    from risorius_training.default_model.folders import Folders
    from risorius_training.default_model.probes import probe
    from risorius_training.default_model.renders import open_studio
    from risorius_training.default_model.robustness import spoil_photos
    from risorius_training.default_model.stills import london_photos

    analyzer, folders = Analyzer(model), Folders(ict, data, work)
    shards = folders.renders(held_out=True, n_people=people, seed=_HELD_OUT_SEED)
    scores = {"model": analyzer.bundle.id} | score_corpus(analyzer, shards)
    studio = open_studio(folders.studio(held_out=True))
    scores |= probe(analyzer, studio, n_people=probed, seed=_HELD_OUT_SEED)
    photos = [
        p for kind in ("neutral", "smiling") for p in london_photos(data, kind, held_out=True)
    ]
    scores["spoiled_photos"] = spoil_photos(analyzer, photos, seed=_HELD_OUT_SEED)
    typer.echo(json.dumps(scores, indent=2))


def render(
    ict: Ict,
    data: Data,
    work: Work,
    output: Output,
    people: Annotated[int, typer.Option(min=1, help="Each gets a clip of 8 s.")] = 48,
    sample: Annotated[bool, typer.Option("--sample", help="The sample clip instead.")] = False,
    gallery: Annotated[
        bool, typer.Option("--gallery", help="The manual's picture of each AU instead.")
    ] = False,
    seed: Seed = 2,
) -> None:
    """Render clips of held-out people, with a manifest of their true AU intensities."""
    from risorius_training.default_model.clips import render_sample, render_sequences
    from risorius_training.default_model.folders import Folders
    from risorius_training.default_model.gallery import render_gallery

    studio = Folders(ict, data, work).studio(held_out=not (sample or gallery))
    if sample:
        render_sample(studio, output / "sample.avi")
        typer.echo(f"Clip: {output / 'sample.avi'}")
    if gallery:
        render_gallery(studio, output)
        typer.echo(f"Pictures: {output}")
    if not (sample or gallery):
        typer.echo(f"Manifest: {render_sequences(studio, output, n_people=people, seed=seed)}")

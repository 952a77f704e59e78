"""`risorius-train affect`: the temporal model, its comparisons and its analyses."""

from typing import Annotated, Literal

import typer

from risorius.cli.running import make_app
from risorius.errors import BadOption
from risorius_training.cli import corpus_options as shared

app = make_app("Valence, arousal, expression classes and AUs from a GRU (Tellamekala 2023).")

_INPUT_HELP = (
    "coefficients, appearance, learned, vectors:FOLDER, onnx:SETTINGS.json, or "
    "3ddfa:, resnet: or emofan: and an ONNX file."
)
Inputs = Annotated[
    list[str] | None,
    typer.Option(
        "--input", "-i", help=f"{_INPUT_HELP} Repeat it. [default: coefficients and appearance]"
    ),
]
Targets = Annotated[
    str,
    typer.Option(
        help="Only these: affect, expression, intensity, or names such as valence,anger,AU12.",
        show_default=False,
    ),
]
RatingScale = Annotated[
    float | None, typer.Option(help="The end of the scale of valence and arousal, such as 1000.")
]
Fps = Annotated[
    float | None,
    typer.Option(help="Read each folder of numbered pictures as a video at this rate."),
]
Delay = Annotated[
    float | None, typer.Option(help="Move labels this much earlier. [default: 2 for AVEC, else 0]")
]
Preset = Annotated[
    Literal["paper", "quick"],
    typer.Option(help="quick has shorter windows and a higher learning rate."),
]
Updates = Annotated[
    int | None,
    typer.Option(min=1, help="Mini-batches to train on. [default: 20,000, or 700 if quick]"),
]
Step = Annotated[
    float | None,
    typer.Option(
        min=0.005,
        max=1,
        help="Seconds between the GRU's steps. [default: as between the corpus's frames]",
    ),
]


@app.command()
def compare(
    corpus: shared.CorpusPath,
    output: shared.Output,
    inputs: Inputs = None,
    methods: Annotated[
        str,
        typer.Option(
            help="Any of bidirectional, causal, irkr (trained on each input) and bundle "
            "(as it is), with commas."
        ),
    ] = "bidirectional",
    folds: Annotated[
        str | None,
        typer.Option(help="A number, official or fera. [default: the corpus's own split, or 3]"),
    ] = None,
    test_people: Annotated[
        str, typer.Option(help="Score these and train on the rest.", show_default=False)
    ] = "",
    preset: Preset = "paper",
    updates: Updates = None,
    step_s: Step = None,
    layout: shared.Layout = None,
    frame_offset: shared.FrameOffset = 0,
    targets: Targets = "",
    rating_scale: RatingScale = None,
    fps: Fps = None,
    delay_s: Delay = None,
    model: shared.Model = None,
    seed: shared.Seed = 0,
    cache: shared.Cache = None,
    workers: shared.Workers = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Train the same GRU on each input, and score it on other people: tables 2 to 6."""
    from risorius_training.affect import runs
    from risorius_training.reports.folder import claim_results

    source = shared.corpus_source(
        corpus,
        layout,
        targets,
        frame_offset,
        cache,
        workers,
        rating_scale=rating_scale,
        fps=fps,
        delay_s=delay_s,
    )
    with claim_results(output, overwrite=overwrite):
        report = runs.compare_inputs(
            source,
            shared.read_model(model),
            inputs or [],
            shared.split_commas(methods.lower()),
            runs.GruPlan(preset, updates, step_s, seed),
            folds=folds,
            test_people=shared.split_commas(test_people),
        )
        shared.publish(report, output)


@app.command()
def train(
    corpus: shared.CorpusPath,
    output: shared.Output,
    chosen: Annotated[str, typer.Option("--input", "-i", help=_INPUT_HELP)] = "learned",
    export: Annotated[
        bool, typer.Option("--export", help="Write bare ONNX files, not a bundle.")
    ] = False,
    preset: Preset = "paper",
    updates: Updates = None,
    step_s: Step = None,
    layout: shared.Layout = None,
    frame_offset: shared.FrameOffset = 0,
    targets: Targets = "",
    rating_scale: RatingScale = None,
    fps: Fps = None,
    delay_s: Delay = None,
    model: shared.Model = None,
    seed: shared.Seed = 0,
    cache: shared.Cache = None,
    workers: shared.Workers = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Train on a whole corpus, and write a copy of a bundle that serves the result."""
    from risorius_training.affect import runs
    from risorius_training.reports.folder import claim_results

    source = shared.corpus_source(
        corpus,
        layout,
        targets,
        frame_offset,
        cache,
        workers,
        rating_scale=rating_scale,
        fps=fps,
        delay_s=delay_s,
    )
    plan = runs.GruPlan(preset, updates, step_s, seed)
    with claim_results(output, overwrite=overwrite, with_bundle=not export):
        if export and not overwrite and (taken := sorted(output.glob("*.onnx"))):
            raise BadOption(f"{taken[0]} exists; name another folder or add --overwrite")
        names = runs.train(source, shared.read_model(model), chosen, plan, output, export=export)
    typer.echo(f"Wrote {', '.join(names)} to {output}")


@app.command()
def correspondence(
    corpus: shared.CorpusPath,
    output: shared.Output,
    measure: Annotated[
        bool, typer.Option("--measure", help="Use the model's AUs even if the corpus codes some.")
    ] = False,
    layout: shared.Layout = None,
    frame_offset: shared.FrameOffset = 0,
    targets: Targets = "",
    rating_scale: RatingScale = None,
    delay_s: Delay = None,
    model: shared.Model = None,
    cache: shared.Cache = None,
    workers: shared.Workers = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Regress valence, arousal and each class on the AUs: figures 5 to 7."""
    from risorius_training.affect import runs
    from risorius_training.reports.folder import claim_results

    source = shared.corpus_source(
        corpus,
        layout,
        targets,
        frame_offset,
        cache,
        workers,
        rating_scale=rating_scale,
        delay_s=delay_s,
    )
    with claim_results(output, overwrite=overwrite):
        shared.publish(
            runs.correspondence(source, shared.read_model(model), measure=measure), output
        )


@app.command()
def neighbours(
    corpus: shared.CorpusPath,
    output: shared.Output,
    inputs: Inputs = None,
    max_frames: Annotated[
        int, typer.Option(min=10, help="From a larger corpus, draw this many.")
    ] = 6000,
    layout: shared.Layout = None,
    frame_offset: shared.FrameOffset = 0,
    targets: Targets = "",
    model: shared.Model = None,
    seed: shared.Seed = 0,
    cache: shared.Cache = None,
    workers: shared.Workers = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Classify by nearest neighbours among other people, and draw t-SNE: figures 9 to 11."""
    from risorius_training.affect import runs
    from risorius_training.reports.folder import claim_results

    source = shared.corpus_source(
        corpus, layout, targets or "expression", frame_offset, cache, workers
    )
    with claim_results(output, overwrite=overwrite):
        bundle = shared.read_model(model)
        report = runs.neighbours(source, bundle, inputs or [], max_frames=max_frames, seed=seed)
        shared.publish(report, output)

"""`risorius-train affect`: the temporal model, its comparisons and its analyses."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from risorius.cli.running import make_app
from risorius.errors import BadOption
from risorius_training.cli import corpus_options as shared

if TYPE_CHECKING:
    from risorius_models.bundle import Bundle
    from risorius_training.affect.comparison import Study
    from risorius_training.affect.fitting import Recipe
    from risorius_training.affect.inputs import Input
    from risorius_training.corpora import Corpus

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
Layout = Annotated[
    str | None,
    typer.Option(
        help="sewa, avec, aff-wild2, afew-va, cfee, ck+emotions, or an AU corpus's. "
        "[default: from its files]"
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
    layout: Layout = None,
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
    from risorius_training.affect.comparison import METHODS

    chosen = list(dict.fromkeys(shared.split_commas(methods.lower())))
    if not chosen or set(chosen) - set(METHODS):
        raise BadOption(f"--methods takes some of {', '.join(METHODS)}, got {methods!r}")
    if folds and test_people:
        raise BadOption("give --folds or --test-people, not both")
    bundle = _begin(output, overwrite, model)
    sources = _parse_inputs(inputs, bundle)
    labelled = _read(corpus, layout, targets, rating_scale)
    study = _observe(labelled, fps, delay_s, seed, cache, workers, _recipe(preset, updates), step_s)
    people = shared.split_commas(test_people)
    sections = runs.comparison(study, sources, chosen, bundle, folds=folds, test_people=people)
    notes = [
        *study.corpus.notes,
        f"Model {bundle.id}; {study.recipe}; steps of {study.step_s:g} s; seed {seed}.",
    ]
    shared.report(output, f"Inputs compared on {labelled.layout}", notes, sections)


@app.command()
def train(
    corpus: shared.CorpusPath,
    output: shared.Output,
    source: Annotated[str, typer.Option("--input", "-i", help=_INPUT_HELP)] = "learned",
    export: Annotated[
        bool, typer.Option("--export", help="Write bare ONNX files, not a bundle.")
    ] = False,
    preset: Preset = "paper",
    updates: Updates = None,
    step_s: Step = None,
    layout: Layout = None,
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
    from risorius_models.bundle import save_bundle
    from risorius_training.affect import runs

    bundle = _begin(output, overwrite, model, with_bundle=not export)
    if export and not overwrite and (taken := sorted(output.glob("*.onnx"))):
        raise BadOption(f"{taken[0]} exists; name another folder or add --overwrite")
    [chosen] = _parse_inputs([source], bundle)
    labelled = _read(corpus, layout, targets, rating_scale)
    if not export:
        runs.check_servable(labelled, chosen)
    study = _observe(labelled, fps, delay_s, seed, cache, workers, _recipe(preset, updates), step_s)
    networks = runs.train_networks(study, chosen)
    if export:
        runs.export_networks(networks, output)
    else:
        about = {
            "trained_on": labelled.layout,
            "input": chosen.name,
            "preset": preset,
            "seed": seed,
        }
        save_bundle(runs.with_networks(bundle, networks, chosen.features, about), output)
    typer.echo(f"Wrote {', '.join(networks)} to {output}")


@app.command()
def correspondence(
    corpus: shared.CorpusPath,
    output: shared.Output,
    measure: Annotated[
        bool, typer.Option("--measure", help="Use the model's AUs even if the corpus codes some.")
    ] = False,
    layout: Layout = None,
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

    bundle = _begin(output, overwrite, model)
    labelled = _read(corpus, layout, targets, rating_scale)
    runs.need_labels(labelled, ["affect", "expression"])
    if runs.coded_aus(labelled) and not measure:
        sections = runs.coded_correspondence(labelled)
        notes = [*labelled.notes, "The AUs are the corpus's own codes."]
    else:
        study = _observe(labelled, None, delay_s, 0, cache, workers)
        sections = runs.measured_correspondence(study, bundle)
        notes = [*study.corpus.notes, f"The AUs are measured by the model {bundle.id}."]
    shared.report(output, f"AUs and expression in {labelled.layout}", notes, sections)


@app.command()
def neighbours(
    corpus: shared.CorpusPath,
    output: shared.Output,
    inputs: Inputs = None,
    max_frames: Annotated[
        int, typer.Option(min=10, help="From a larger corpus, draw this many.")
    ] = 6000,
    layout: Layout = None,
    targets: Targets = "",
    model: shared.Model = None,
    seed: shared.Seed = 0,
    cache: shared.Cache = None,
    workers: shared.Workers = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Classify by nearest neighbours among other people, and draw t-SNE: figures 9 to 11."""
    from risorius_training.affect import runs

    bundle = _begin(output, overwrite, model)
    sources = _parse_inputs(inputs, bundle)
    labelled = _read(corpus, layout, targets or "expression", None)
    runs.need_labels(labelled, ["expression"])
    study = _observe(labelled, None, None, seed, cache, workers)
    sections = runs.neighbours(study, sources, max_frames)
    shared.report(output, f"Classes in {labelled.layout}", study.corpus.notes, sections)


def _begin(
    output: Path, overwrite: bool, model: Path | None, *, with_bundle: bool = False
) -> "Bundle":
    from risorius_training.aus.runs import check_free

    check_free(output, overwrite=overwrite, with_bundle=with_bundle)
    return shared.read_model(model)


def _parse_inputs(texts: list[str] | None, bundle: "Bundle") -> list["Input"]:
    from risorius_training.affect.inputs import parse_input

    texts = list(dict.fromkeys(texts or ["coefficients", "appearance"]))
    sources = [parse_input(text, bundle.encoder) for text in texts]
    names = [source.name for source in sources]
    return [
        replace(source, name=text) if names.count(source.name) > 1 else source
        for source, text in zip(sources, texts, strict=True)
    ]


def _read(path: Path, layout: str | None, targets: str, rating_scale: float | None) -> "Corpus":
    from risorius_training.corpora.affect_layouts import load_labelled

    return load_labelled(path, layout, shared.split_commas(targets), rating_scale)


def _recipe(preset: str, updates: int | None) -> "Recipe":
    from risorius_training.affect.fitting import PRESETS

    return replace(PRESETS[preset], updates=updates or PRESETS[preset].updates)


def _observe(
    corpus: "Corpus",
    fps: float | None,
    delay_s: float | None,
    seed: int,
    cache: Path | None,
    workers: int | None,
    recipe: "Recipe | None" = None,
    step_s: float | None = None,
) -> "Study":
    from risorius_training.affect.comparison import Study
    from risorius_training.affect.fitting import Recipe
    from risorius_training.corpora.recordings import load_recordings, usual_step_s

    recordings, notes = load_recordings(
        corpus, fps=fps, delay_s=delay_s, cache=cache, workers=workers
    )
    people = len({recording.person for recording in recordings})
    typer.echo(
        f"{corpus.layout}: {len(recordings):,} recordings of {people} people; "
        f"{', '.join(corpus.targets)}"
    )
    for note in notes:
        typer.echo(f"note: {note}")
    step_s = step_s or usual_step_s(recordings)
    return Study(replace(corpus, notes=notes), recordings, recipe or Recipe(), step_s, seed, cache)

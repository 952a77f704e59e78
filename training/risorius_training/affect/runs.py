"""Whole runs on a user's corpus: from its files to a report, or to trained networks."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from risorius.errors import BadOption
from risorius.features.learned import fingerprint
from risorius.temporal.network import AFFECT, Direction, Network
from risorius_models.atomic import publish, staging
from risorius_models.bundle import Bundle, Temporal, save_bundle
from risorius_training.affect import analyses
from risorius_training.affect.comparison import (
    METHODS,
    InputStudy,
    assign_folds,
    compare,
    measure_aus,
)
from risorius_training.affect.fitting import PRESETS, Recipe
from risorius_training.affect.inputs import Input, parse_inputs, read_input
from risorius_training.affect.tables import score_sections
from risorius_training.corpora import Corpus, CorpusError
from risorius_training.corpora.corpus import is_au, is_presence
from risorius_training.corpora.labels import of_kind
from risorius_training.corpora.recordings import usual_step_s
from risorius_training.corpora.source import CorpusSource
from risorius_training.reports.report import Report
from risorius_training.reports.sections import Section

_KINDS = ("affect", "intensity", "expression")


@dataclass(frozen=True)
class GruPlan:
    """By default a step is as long as from one of the corpus's frames to the next."""

    preset: str = "paper"
    updates: int | None = None
    step_s: float | None = None
    seed: int = 0

    @property
    def recipe(self) -> Recipe:
        return replace(PRESETS[self.preset], updates=self.updates or PRESETS[self.preset].updates)


def tasks_of(corpus: Corpus) -> dict[str, list[str]]:
    """The targets by kind. As in the paper, each kind gets a network of its own."""
    return {kind: own for kind in _KINDS if (own := of_kind(corpus.targets, kind))}


def observe(source: CorpusSource, corpus: Corpus, plan: GruPlan) -> InputStudy:
    corpus, recordings = source.recordings(corpus)
    step_s = plan.step_s or usual_step_s(recordings)
    return InputStudy(corpus, recordings, plan.recipe, step_s, plan.seed, source.cache)


def compare_inputs(
    source: CorpusSource,
    bundle: Bundle,
    inputs: Sequence[str],
    methods: Sequence[str],
    plan: GruPlan,
    *,
    folds: str | None = None,
    test_people: Sequence[str] = (),
) -> Report:
    methods = list(dict.fromkeys(methods))
    if not methods or set(methods) - set(METHODS):
        raise BadOption(f"--methods takes some of {', '.join(METHODS)}, got {','.join(methods)!r}")
    if folds and test_people:
        raise BadOption("give --folds or --test-people, not both")
    chosen = parse_inputs(inputs, bundle.encoder)
    study = observe(source, source.read(affect=True), plan)
    sections = _comparison(study, chosen, methods, bundle, folds, test_people)
    about = f"Model {bundle.id}; {study.recipe}; steps of {study.step_s:g} s; seed {plan.seed}."
    title = f"Inputs compared on {study.corpus.layout}"
    return Report(title, [*study.corpus.notes, about], list(sections))


def _comparison(
    study: InputStudy,
    inputs: Sequence[Input],
    methods: Sequence[str],
    bundle: Bundle,
    folds: str | None,
    test_people: Sequence[str],
) -> Iterator[Section]:
    tasks = tasks_of(study.corpus).values()
    splits = [assign_folds(study, targets, folds, test_people) for targets in tasks]
    for targets, (numbers, protocol) in zip(tasks, splits, strict=True):
        entries = list(compare(study, targets, numbers, inputs, methods, bundle))
        labels = study.labels(targets)
        labels[np.repeat(numbers < 0, [len(r.times) for r in study.recordings])] = np.nan
        yield from score_sections(
            entries, labels, study.people(), targets, study.corpus.layout, protocol
        )


def _need_labels(corpus: Corpus, kinds: Sequence[str]) -> None:
    if not tasks_of(corpus).keys() & set(kinds):
        raise CorpusError(
            f"this needs labels of {' or '.join(kinds)}; the corpus has {', '.join(corpus.targets)}"
        )


def correspondence(source: CorpusSource, bundle: Bundle, *, measure: bool) -> Report:
    """From the corpus's own AUs, unless it has none or the bundle is to `measure` them."""
    corpus = source.read(affect=True)
    _need_labels(corpus, ["affect", "expression"])
    if not measure and (names := [n for n in corpus.targets if is_au(n) or is_presence(n)]):
        aus, labels = corpus.take(targets=names).labels, corpus.labels
        people = np.unique(corpus.people, return_inverse=True)[1]
        note = "The AUs are the corpus's own codes."
    else:
        study = observe(source, corpus, GruPlan())
        corpus, names, people = study.corpus, list(bundle.regressors), study.people()
        aus, labels = measure_aus(bundle, study.recordings), study.labels(corpus.targets)
        note = f"The AUs are measured by the model {bundle.id}."
    sections = analyses.correspondence(aus, names, labels, corpus.targets, people)
    return Report(f"AUs and expression in {corpus.layout}", [*corpus.notes, note], list(sections))


def neighbours(
    source: CorpusSource, bundle: Bundle, inputs: Sequence[str], *, max_frames: int, seed: int
) -> Report:
    chosen, corpus = parse_inputs(inputs, bundle.encoder), source.read(affect=True)
    _need_labels(corpus, ["expression"])
    study = observe(source, corpus, GruPlan(seed=seed))
    sections = list(_neighbours(study, chosen, max_frames))
    return Report(f"Classes in {corpus.layout}", study.corpus.notes, sections)


def _neighbours(study: InputStudy, inputs: Sequence[Input], max_frames: int) -> Iterator[Section]:
    """On the same frames for every input: all that have a class, or a random `max_frames`."""
    targets = of_kind(study.corpus.targets, "expression")
    labels, people = study.labels(targets), study.people()
    frames = np.flatnonzero(~np.isnan(labels).any(axis=1))
    frames = np.sort(np.random.default_rng(study.seed).permutation(frames)[:max_frames])
    tables = []
    for source in inputs:
        vectors = read_input(source, study.recordings, cache=study.cache)
        starts = np.cumsum([0, *map(len, vectors)])
        owners = np.searchsorted(starts, frames, side="right") - 1
        tables.append(
            np.array([vectors[i][at - starts[i]] for i, at in zip(owners, frames, strict=True)])
        )
    known = np.all([np.isfinite(table).all(axis=1) for table in tables], axis=0)
    if not known.any():
        raise CorpusError("no frame has a class, a face and every input")
    classes, people = labels[frames[known]].argmax(axis=1), people[frames[known]]
    for source, table in zip(inputs, tables, strict=True):
        yield analyses.neighbours(source.name, table[known], classes, people, targets, study.seed)


def train(
    source: CorpusSource, bundle: Bundle, text: str, plan: GruPlan, folder: Path, *, export: bool
) -> list[str]:
    """A causal and a bidirectional network for each kind of target, trained on everyone."""
    [chosen], corpus = parse_inputs([text], bundle.encoder), source.read(affect=True)
    if not export:
        _check_servable(corpus, chosen)
    study = observe(source, corpus, plan)
    vectors = read_input(chosen, study.recordings, cache=study.cache)
    networks = {
        f"{kind}-{direction}": study.fit_gru(study.series(vectors, targets), targets, direction)
        for kind, targets in tasks_of(corpus).items()
        for direction in get_args(Direction)
    }
    if export:
        _export(networks, folder)
    else:
        about = {
            "trained_on": corpus.layout,
            "input": chosen.name,
            "preset": plan.preset,
            "seed": plan.seed,
        }
        save_bundle(with_networks(bundle, networks, chosen.features, about), folder)
    return list(networks)


def _check_servable(corpus: Corpus, source: Input) -> None:
    tasks = tasks_of(corpus)
    if not source.features:
        raise BadOption(f"the service cannot compute {source.name}; --export writes ONNX files")
    if "intensity" in tasks:
        raise BadOption(
            f"the service takes {', '.join(tasks['intensity'])} from IRKR, not from a GRU; leave "
            "them out with --targets affect or --targets expression, or add --export"
        )
    if len(tasks.get("affect", AFFECT)) < len(AFFECT):
        raise CorpusError("the output `affect` needs labels of both valence and arousal")


def with_networks(
    bundle: Bundle, networks: dict[str, Temporal], features: Sequence[int], about: dict[str, Any]
) -> Bundle:
    """The bundle with these networks, which take over every output that they give."""
    inputs = {"features": list(features), "encoder": fingerprint(bundle.encoder)}
    added = {name: replace(new, settings=new.settings | inputs) for name, new in networks.items()}
    taken = {head for new in added.values() for head in Network(new).heads}
    kept = {}
    for name, old in bundle.temporal.items():
        if served := [head for head in Network(old).heads if head not in taken]:
            kept[name] = replace(old, settings=old.settings | {"served": served})
    card = bundle.card | {
        "temporal": bundle.card.get("temporal", {}) | dict.fromkeys(sorted(taken), about)
    }
    return replace(bundle, temporal=kept | added, card=card)


def _export(networks: dict[str, Temporal], folder: Path) -> None:
    with staging(folder / "networks") as staged:
        for name, model in networks.items():
            (staged / f"{name}.onnx").write_bytes(model.onnx)
            (staged / f"{name}.json").write_text(json.dumps(model.settings) + "\n", "utf-8")
        publish(staged, folder)

"""Whole runs on a user's corpus: from recordings to tables, or to trained networks."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from risorius.errors import BadOption
from risorius.features.learned import fingerprint
from risorius.temporal.network import AFFECT, Direction, Network
from risorius_models.atomic import publish, staging
from risorius_models.bundle import Bundle, Temporal
from risorius_training.affect import analyses
from risorius_training.affect.comparison import Study, assign_folds, compare, measure_aus
from risorius_training.affect.inputs import Input, read_input
from risorius_training.affect.tables import score_sections
from risorius_training.corpora import Corpus, CorpusError
from risorius_training.corpora.corpus import is_au
from risorius_training.corpora.labels import of_kind
from risorius_training.reports.sections import Section

_KINDS = ("affect", "intensity", "expression")


def tasks_of(corpus: Corpus) -> dict[str, list[str]]:
    """The targets by kind. As in the paper, each kind gets a network of its own."""
    return {kind: own for kind in _KINDS if (own := of_kind(corpus.targets, kind))}


def comparison(
    study: Study,
    inputs: Sequence[Input],
    methods: Sequence[str],
    bundle: Bundle,
    *,
    folds: str | None = None,
    test_people: Sequence[str] = (),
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


def coded_aus(corpus: Corpus) -> list[str]:
    return [target for target in corpus.targets if is_au(target.removesuffix("_present"))]


def need_labels(corpus: Corpus, kinds: Sequence[str]) -> None:
    if not tasks_of(corpus).keys() & set(kinds):
        raise CorpusError(
            f"this needs labels of {' or '.join(kinds)}; the corpus has {', '.join(corpus.targets)}"
        )


def coded_correspondence(corpus: Corpus) -> Iterator[Section]:
    names = coded_aus(corpus)
    people = np.unique([item.person for item in corpus.items], return_inverse=True)[1]
    aus = corpus.labels[:, [corpus.targets.index(name) for name in names]]
    return analyses.correspondence(aus, names, corpus.labels, corpus.targets, people)


def measured_correspondence(study: Study, bundle: Bundle) -> Iterator[Section]:
    aus, targets = measure_aus(bundle, study.recordings), study.corpus.targets
    names = list(bundle.regressors)
    return analyses.correspondence(aus, names, study.labels(targets), targets, study.people())


def neighbours(study: Study, inputs: Sequence[Input], max_frames: int) -> Iterator[Section]:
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


def train_networks(study: Study, source: Input) -> dict[str, Temporal]:
    """A causal and a bidirectional network for each kind of target, trained on everyone."""
    vectors = read_input(source, study.recordings, cache=study.cache)
    return {
        f"{kind}-{direction}": study.fit_gru(study.series(vectors, targets), targets, direction)
        for kind, targets in tasks_of(study.corpus).items()
        for direction in get_args(Direction)
    }


def check_servable(corpus: Corpus, source: Input) -> None:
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


def export_networks(networks: dict[str, Temporal], folder: Path) -> None:
    with staging(folder / "networks") as staged:
        for name, model in networks.items():
            (staged / f"{name}.onnx").write_bytes(model.onnx)
            (staged / f"{name}.json").write_text(json.dumps(model.settings) + "\n", "utf-8")
        publish(staged, folder)

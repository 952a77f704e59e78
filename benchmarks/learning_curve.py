"""What `train` gains over its base model, by the number of people who are labelled.

python -m benchmarks.learning_curve CORPUS      # people whom the base has not seen

Everyone is scored once at each size, by a model that was trained on that many of the others.
"""

import argparse
import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from risorius_models.bundle import load_bundle
from risorius_training.aus.base import lacking, predict_with
from risorius_training.aus.fitting import Trainer, Variant, with_learnable_targets
from risorius_training.aus.presets import DEFAULT
from risorius_training.aus.validation import predict_fold
from risorius_training.corpora.identities import known_people
from risorius_training.corpora.source import CorpusSource
from risorius_training.evaluation.paired import compare
from risorius_training.evaluation.scores import Readings, score_matrix
from risorius_training.reports.sections import Section

VARIANTS = [Variant(DEFAULT), Variant(replace(DEFAULT, from_base=False))]


def trained_on(trainer, size):
    people = trainer.dataset.people
    order = np.random.default_rng(trainer.seed).permutation(np.unique(people))
    predictions = np.full((len(VARIANTS), *trainer.dataset.corpus.codes.shape), np.nan)
    for tested in np.array_split(order, max(4, math.ceil(len(order) / (len(order) - size)))):
        following = np.roll(order, -1 - order.tolist().index(tested[-1]))
        rows, training = np.isin(people, tested), np.isin(people, following[:size])
        predictions[:, rows] = predict_fold(trainer, VARIANTS, training, rows, f"{size} people")
    return predictions


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--base", type=Path)
    parser.add_argument("--people", type=int, nargs="+", default=[5, 10, 15, 19])
    parser.add_argument("--targets", nargs="+", default=[])
    parser.add_argument("--workers", type=int)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    base = load_bundle(arguments.base)
    source = CorpusSource(arguments.corpus, None, arguments.targets, workers=arguments.workers)
    corpus = source.read()
    if known := known_people([base.card], corpus):
        parser.error(f"the base was trained on {len(known)} of these people")
    if max(arguments.people) >= len(set(corpus.people)):
        parser.error("at least one person must be left to score")
    corpus = corpus.only(sorted(set(corpus.targets) - set(lacking(base, corpus))))
    dataset = with_learnable_targets(source.dataset(corpus))
    trainer = Trainer(dataset, base, arguments.seed, arguments.workers)
    corpus, before, rows = dataset.corpus, predict_with(base, dataset), []
    for size in arguments.people:
        tuned, fresh = trained_on(trainer, size)
        found = compare(corpus, Readings.of(tuned, corpus.targets), before)
        old, new, gain = (found[side]["mean"]["icc"] for side in ("theirs", "ours", "difference"))
        counts = map(list(found["verdicts"].values()).count, ("better", "worse"))
        alone = score_matrix(corpus.labels, fresh, ["icc"])[-1, 0]
        rows.append([size, old.value, new.value, gain, *counts, alone])
    title = f"Mean ICC(3,1) over {', '.join(corpus.targets)}; base {base.id}"
    header = ["People", "Base", "Trained", "Gain", "AUs better", "AUs worse", "From scratch"]
    print(Section(title, header, rows).as_text())


if __name__ == "__main__":
    main()

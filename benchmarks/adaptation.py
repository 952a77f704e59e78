"""What adapting to one new person gains, by how many of their frames are labelled.

python -m benchmarks.adaptation CORPUS      # people whom the model has not seen
"""

import argparse
from pathlib import Path

import numpy as np

from risorius_models.bundle import load_bundle
from risorius_training.aus.adaptation import Adapter
from risorius_training.aus.base import predict_with
from risorius_training.aus.presets import FRAME_WEIGHT
from risorius_training.corpora import load_corpus
from risorius_training.corpora.dataset import load_dataset
from risorius_training.evaluation.scores import score_matrix


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--frames", type=int, nargs="+", default=[15, 60])
    parser.add_argument("--weight", type=float, default=FRAME_WEIGHT)
    arguments = parser.parse_args()
    bundle, dataset = load_bundle(arguments.model), load_dataset(load_corpus(arguments.corpus))
    labels, people = dataset.corpus.labels, dataset.people
    masks = [people == person for person in np.unique(people)]
    place = sum(np.cumsum(own) * own for own in masks)  # Within the person, from 1.
    scored = place > max(arguments.frames)

    def errors(predictions):
        return np.array(
            [np.nanmean(np.square(predictions - labels)[own & scored]) for own in masks]
        )

    before = errors(predict_with(bundle, dataset, scored).values)
    adapter = Adapter(bundle, dataset, arguments.weight)
    print(f"{len(masks)} people, {scored.sum():,} frames scored; each is adapted to alone.")
    for count in 0, *arguments.frames:
        predictions = np.full(labels.shape, np.nan)
        for own in masks:
            adapted = adapter.bundle(own & (place <= count))
            predictions[own] = predict_with(adapted, dataset, own & scored).values[own]
        icc, rmse = score_matrix(labels, predictions, ["icc", "rmse"])[-1]
        better = (errors(predictions) < before).sum()
        print(f"{count:4} frames: ICC {icc:.3f}, RMSE {rmse:.3f}, lower error for {better} people")


if __name__ == "__main__":
    main()

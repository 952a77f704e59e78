"""Training speed: the gradient against metric-learn's, and a job the size of the paper's on DISFA.

python -m benchmarks.training gradient      # needs metric-learn
python -m benchmarks.training disfa         # about 5 GB of temporary disk
python -m benchmarks.training overfitting   # IRKR on problems full of noise features
"""

import argparse
import resource
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn import datasets

from risorius import SAMPLE_CLIP
from risorius.features import DESCRIPTOR_SIZE
from risorius_training import IRKR
from risorius_training.aus.fitting import Trainer, Variant
from risorius_training.aus.presets import PAPER
from risorius_training.aus.published import DISFA_AUS
from risorius_training.aus.validation import choose_folds, cross_validate
from risorius_training.corpora.corpus import Corpus, Item
from risorius_training.corpora.dataset import Dataset, DescriptorFile
from risorius_training.corpora.extraction import extract
from risorius_training.estimators.gradient import LeaveOutLoss
from risorius_training.evaluation.scores import Readings, score_table

PEOPLE, FRAMES = 27, 4845


def timed(function, *arguments):
    """The outcome, the CPU seconds and the wall seconds."""
    cpu, wall = time.process_time(), time.perf_counter()
    outcome = function(*arguments)
    return outcome, time.process_time() - cpu, time.perf_counter() - wall


def gradient(n=6000, d=70, r=4):
    from metric_learn import MLKR
    from threadpoolctl import threadpool_limits

    rng = np.random.default_rng(0)
    X, projection = rng.normal(size=(n, d)), rng.normal(scale=0.2, size=(r, d))
    y = X[:, 0] + rng.normal(size=n)
    ours, reference = LeaveOutLoss(X, y), MLKR()
    reference.n_iter_ = 1  # Its `fit` would set this, but fails on today's scikit-learn.
    our_s, their_s = [], []
    with threadpool_limits(1):
        ours(projection)
        for _ in range(7):  # In turns, so that both meet the same load.
            (their_loss, their_slopes), seconds, _ = timed(
                reference._loss, projection.ravel(), X, y
            )
            their_s.append(seconds)
            for _ in range(10):
                (loss, slopes), seconds, _ = timed(ours, projection)
                our_s.append(seconds)
    ratio = np.median(their_s) / np.median(our_s)
    error = np.abs(slopes.ravel() - their_slopes).max() / np.abs(their_slopes).max()
    print(
        f"Loss and gradient at n={n}, d={d}, r={r}, median on one core: "
        f"{1e3 * np.median(our_s):.1f} ms, metric-learn {1e3 * np.median(their_s):.0f} ms, "
        f"{ratio:.0f} times as fast. "
        f"The loss differs by {abs(loss / their_loss - 1):.0e}, the gradient by {error:.0e}."
    )
    if error > 1e-3:
        sys.exit("failed: the gradients disagree")


def made_up_disfa(folder, targets):
    """DISFA's shape: the sample clip's faces, moved by each person and each AU, with noise."""
    rng = np.random.default_rng(0)
    (clip,) = extract([SAMPLE_CLIP], cache=folder)
    faces = np.array([seen.faces[0].descriptor for seen in clip.observations() if seen.faces])
    spread = faces.std(axis=0)
    active = rng.random((PEOPLE * FRAMES, len(targets))) < 0.15
    labels = active * rng.integers(1, 6, active.shape).astype(float)
    moves = rng.normal(scale=0.15, size=(len(targets), DESCRIPTOR_SIZE))
    moves *= rng.random(moves.shape) < 0.05
    noise = rng.standard_normal((FRAMES, DESCRIPTOR_SIZE), np.float32)
    descriptors, items = DescriptorFile(folder), []
    for person in range(PEOPLE):
        own = rng.normal(scale=0.3, size=DESCRIPTOR_SIZE)
        for frame in range(FRAMES):
            change = own + labels[len(items)] @ moves + 0.3 * np.roll(noise[frame], person)
            descriptors.append(faces[rng.integers(len(faces))] + spread * change)
            items.append(Item(str(person), SAMPLE_CLIP, frame))
    return Dataset(Corpus("disfa", items, list(targets), labels), descriptors, {})


def disfa(n_targets, workers):
    """Every fit runs all seven rounds to 70 features, as the paper's did."""
    with tempfile.TemporaryDirectory() as folder:
        dataset = made_up_disfa(Path(folder), DISFA_AUS[:n_targets])
        folds = choose_folds(dataset.corpus, "4", seed=0).of_row

        def job():
            variant = Variant(replace(PAPER, min_gain=None))
            (predictions,) = cross_validate(Trainer(dataset, workers=workers), [variant], folds)
            return score_table(dataset.corpus, Readings.of(predictions, dataset.corpus.targets))

        scores, cpu_s, wall_s = timed(job)
    unit = 1e9 if sys.platform == "darwin" else 1e9 / 1024
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
    print(
        f"{n_targets} AUs, 4 folds, {len(folds):,} frames, fitted and scored by {workers} "
        f"workers: {wall_s:.0f} s, {cpu_s:.0f} CPU-seconds, "
        f"peak memory {peak_gb:.2f} GB. "
        f"Mean CC on the made-up labels: {scores['mean']['cc'].value:.2f}."
    )


def overfitting(n_features=2000, n_new=1000):
    problems = [
        (partial(datasets.make_friedman1, n_features=n_features, noise=1), 2000),
        (partial(datasets.make_friedman2, noise=100), 1000),
        (partial(datasets.make_friedman3, noise=0.1), 1000),
        (
            partial(datasets.make_regression, n_features=n_features, n_informative=25, noise=30),
            1000,
        ),
        (partial(datasets.make_sparse_uncorrelated, n_features=n_features), 400),
    ]
    losses = []
    for make, n in problems:
        X, y = make(n + n_new, random_state=0)
        X = np.c_[X, np.random.default_rng(0).random((len(X), n_features - X.shape[1]))]
        models = [IRKR(validation_fraction=share).fit(X[:n], y[:n]) for share in (0.25, None)]
        ours, papers = (model.score(X[n:], y[n:]) for model in models)
        losses.append(papers - ours)
        print(
            f"{make.func.__name__}, {n} rows: R2 {ours:.3f} with {len(models[0].selected_)} "
            f"features; by the paper's rule {papers:.3f} with {len(models[1].selected_)}"
        )
    if max(losses) > 0.01:
        sys.exit("failed: the paper's rule does better on a problem")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("job", choices=["gradient", "disfa", "overfitting"])
    parser.add_argument("--aus", type=int, choices=range(1, 13), default=12)
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    jobs = {"gradient": gradient, "overfitting": overfitting}
    jobs["disfa"] = partial(disfa, arguments.aus, arguments.workers)
    jobs[arguments.job]()


if __name__ == "__main__":
    main()

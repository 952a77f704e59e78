"""The default `expression` and `affect` networks: what they are shown, and for how long."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from risorius.arrays import Floats, Ints
from risorius.features import learned_ids
from risorius.temporal.network import AFFECT, CLASS_PREFIX, EXPRESSIONS, Direction
from risorius_models.bundle import Bundle
from risorius_training.affect.fitting import Recipe, fit
from risorius_training.affect.runs import with_networks
from risorius_training.corpora.recordings import nearest
from risorius_training.default_model.lessons import Album, Lessons

STEP_S = 0.1
TARGETS = (*AFFECT, *(CLASS_PREFIX + name for name in EXPRESSIONS))
RECIPE = Recipe(
    window=24, batch=24, updates=1000, learning_rate=3e-3, gru_dropout=0.15, head_dropout=0.1
)
_DIRECTIONS: tuple[Direction, ...] = ("causal", "bidirectional")
_STATEMENT = (
    "Model-labelled valence, arousal and class of real faces, and a teacher network's for the "
    "frames between them. In PEDFE, moved towards the clip's class as far as people recognised it."
)

_KIND_CHANCES = (0.93, 0.045)  # Of a picture and of a real clip; the rest are made-up sequences.
_BALANCE = 0.1  # A class is drawn in proportion to this power of its share.
_NEUTRAL_WEIGHT = 0.4  # Every faint expression is partly neutral, which would outvote the rest.
_HUMAN_SHARE = 0.75  # At most, of an expressive frame's class.
_CLEAR_RATING = 4.0
_FLICKER = 0.35  # From frame to frame, as a share of what another camera would change.
_CHUNK = 2048


class _Clip(NamedTuple):
    rows: Ints
    times: Floats


class Syllabus:
    """Draws pictures, stretches of real clips, and sequences that glide from picture to picture."""

    def __init__(self, corpus: Album, chances: Floats, values: Floats, labels: Floats) -> None:
        """Each array has a row for each real picture."""
        self._values, self._labels = values, labels
        classes = labels[:, len(AFFECT) :]
        weights = (chances @ classes + 1e-9) ** (_BALANCE - 1)
        weights[EXPRESSIONS.index("neutral")] *= _NEUTRAL_WEIGHT
        self._chances = chances * (classes @ weights)
        stills = corpus.stills[(corpus.stills["dataset"].isin(["pedfe", "grid"]))]
        self._clips = [
            _Clip(own.index.to_numpy(), own["time_s"].to_numpy())
            for _, own in stills.groupby("path")
        ]
        self._clip_ends = np.cumsum([self._chances[clip.rows].mean() for clip in self._clips])
        self._changes = (values - values[corpus.still_of])[len(corpus.stills) :]
        self._pictures: Iterator[int] = iter(())

    def __call__(self, rng: Generator, steps: int) -> tuple[Floats, Floats]:
        picture, clip = _KIND_CHANCES
        choice = rng.random()
        if choice < picture:
            row = self._picture(rng)
            return self._values[row, None], self._labels[row, None]
        values, labels = (self._clip if choice < picture + clip else self._glide)(rng, steps)
        changes = self._changes[rng.integers(len(self._changes), size=len(values))]
        return values + rng.uniform(0, _FLICKER) * changes, labels

    def _picture(self, rng: Generator) -> int:
        if (row := next(self._pictures, None)) is None:
            chances = self._chances / self._chances.sum()
            self._pictures = iter(rng.choice(len(chances), _CHUNK, p=chances).tolist())
            row = next(self._pictures)
        return row

    def _clip(self, rng: Generator, steps: int) -> tuple[Floats, Floats]:
        """Faster or slower, and as another camera would have seen it."""
        clip = self._clips[np.searchsorted(self._clip_ends, rng.random() * self._clip_ends[-1])]
        step_s = STEP_S * rng.uniform(0.7, 1.3)
        start = rng.uniform(0, max(clip.times[-1] - steps * step_s, step_s))
        clock = start + step_s * np.arange(steps)
        rows = clip.rows[nearest(clip.times, clock[clock <= max(clip.times[-1], start)])]
        change = self._changes[rng.integers(len(self._changes))]
        return self._values[rows] + rng.random() * change, self._labels[rows]

    def _glide(self, rng: Generator, steps: int) -> tuple[Floats, Floats]:
        """A face holds an expression and may change to a second, at once or in up to 0.5 s."""
        rows = [self._picture(rng), self._picture(rng)]
        change = (np.arange(steps) - rng.uniform(0, 2 * steps)) / rng.uniform(0.1, 5)
        shares = np.c_[1 - change.clip(0, 1), change.clip(0, 1)]
        return shares @ self._values[rows], shares @ self._labels[rows]


def with_human_classes(classes: Floats, clips: pd.DataFrame) -> Floats:
    """Move what is not neutral in each frame towards the class of its row of `clips`, if any."""
    rated = (
        clips["recognised_percent"] / 100 * (clips["rated_intensity"] / _CLEAR_RATING).clip(0, 1)
    )
    shares = _HUMAN_SHARE * rated.fillna(0).to_numpy()[:, None]
    human = (clips["expression"].to_numpy(object)[:, None] == np.array(EXPRESSIONS)) * (
        1 - classes[:, :1]
    )
    human[:, 0] = classes[:, 0]
    return np.asarray(classes + shares * (human - classes))


def add_affect(
    bundle: Bundle,
    corpus: Album,
    lessons: Lessons,
    features: Floats,
    clips: pd.DataFrame,
    recipe: Recipe,
    seed: int,
) -> Bundle:
    """`features` are the encoder's outputs for the corpus; `clips` is PEDFE's index by path."""
    outputs, real = corpus.outputs, corpus.real
    targets = (lessons.targets * outputs.units)[real]
    of_clip = clips.reindex(corpus.stills["path"].to_numpy()[corpus.still_of])
    classes = with_human_classes(targets[:, outputs.classes], of_clip)
    labels = np.hstack([targets[:, outputs.affect], classes])
    used = np.r_[outputs.aus, outputs.affect, outputs.classes]
    chances = (lessons.chances * lessons.weights[:, outputs.affect.start])[real]
    networks = {
        str(direction): fit(
            Syllabus(corpus, chances, features[real][:, used], labels),
            TARGETS,
            direction=direction,
            step_s=STEP_S,
            recipe=recipe,
            seed=seed,
        )
        for direction in _DIRECTIONS
    }
    ids = np.array(learned_ids(bundle.encoder))[used].tolist()
    about = {"trained_on": "The real faces that trained the encoder", "targets": _STATEMENT}
    return with_networks(replace(bundle, temporal={}), networks, ids, about)

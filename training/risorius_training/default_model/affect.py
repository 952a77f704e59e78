"""The default `expression` and `affect` networks: what they are shown, and for how long."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from risorius.arrays import Floats, Ints
from risorius.errors import BadOption
from risorius.features import learned_ids
from risorius.temporal.network import AFFECT, Direction
from risorius_models.bundle import Bundle, Temporal
from risorius_training.affect.fitting import Recipe, fit
from risorius_training.affect.runs import with_networks
from risorius_training.corpora.recordings import nearest
from risorius_training.default_model import examples
from risorius_training.default_model.derived import STATEMENT, TARGETS
from risorius_training.default_model.examples import Clip, Stills

STEP_S = 0.1
_CAUSAL = Recipe(window=24, batch=24, updates=1400, learning_rate=3e-3)
RECIPES: dict[Direction, Recipe] = {
    "causal": _CAUSAL,
    "bidirectional": replace(_CAUSAL, updates=910),
}

_UNUSED = ("gaze", "covered", "coefficient/eyeLook")
_SOURCE_SHARES = {"pedfe": 0.25, "calm": 0.15, "rendered": 0.6}
_NEUTRAL_WEIGHT = 3.5  # Against 1 for each other class.
_KIND_CHANCES = (0.82, 0.13)  # Of a picture and of a real clip; the rest are made-up sequences.
_GAINS = (0.8, 1.3)
_NOISE = 0.25  # At most, in units of the spread between people at rest.
_CHUNK = 2048


def _balanced(classes: Ints, weights: Floats) -> Floats:
    chances = weights / np.bincount(classes, weights)[classes]
    chances[classes == 0] *= _NEUTRAL_WEIGHT
    return np.asarray(chances / chances.sum())


class Syllabus:
    """Draws pictures, stretches of real clips, and sequences that glide from still to still.

    Each movement is made a little larger or smaller, and moved part of the way to another
    person's resting face: there are few people, and a class must not be told from whose face it is.
    """

    def __init__(self, clips: Sequence[Clip], stills: dict[str, Stills], used: list[int]) -> None:
        self._clips, self._used = clips, np.array(used)
        classes = np.array(
            [clip.labels[:, len(AFFECT) + 1 :].sum(axis=0).argmax() + 1 for clip in clips]
        )
        self._clip_ends = np.cumsum(_balanced(classes, np.array([clip.weight for clip in clips])))
        self._rests = np.concatenate([own.rests for own in stills.values()])
        self._moves = np.concatenate([own.values for own in stills.values()]) - self._rests
        self._labels = np.concatenate([own.labels for own in stills.values()])
        self._chances = np.concatenate(
            [
                _SOURCE_SHARES[name]
                * _balanced(own.labels[:, len(AFFECT) :].argmax(axis=1), own.weights)
                for name, own in stills.items()
            ]
        )
        self._others = np.unique(
            np.concatenate([stills[n].rests for n in ("pedfe", "calm")]), axis=0
        )
        self._spread = self._others.std(axis=0)
        self._stills: Iterator[tuple[Floats, Floats, Floats]] = iter(())

    def __call__(self, rng: Generator, steps: int) -> tuple[Floats, Floats]:
        picture, clip = _KIND_CHANCES
        choice = rng.random()
        if choice < picture:
            rest, move, labels = self._still(rng)
            return (rest + move)[None, self._used], labels[None]
        values, labels = (self._clip if choice < picture + clip else self._glide)(rng, steps)
        noise = rng.uniform(0, _NOISE) * self._spread * rng.normal(size=values.shape)
        return (values + noise)[:, self._used], labels

    def _varied(self, rng: Generator, rests: Floats) -> tuple[Floats, Floats]:
        """Other resting faces, and a gain for each one's movement."""
        others = self._others[rng.integers(len(self._others), size=len(rests))]
        shifted = rests + rng.random((len(rests), 1)) * (others - rests)
        noise = _NOISE * self._spread * rng.normal(size=rests.shape)
        return shifted + noise, rng.uniform(*_GAINS, (len(rests), 1))

    def _still(self, rng: Generator) -> tuple[Floats, Floats, Floats]:
        if (still := next(self._stills, None)) is None:
            rows = rng.choice(len(self._chances), _CHUNK, p=self._chances / self._chances.sum())
            rests, gains = self._varied(rng, self._rests[rows])
            self._stills = zip(rests, gains * self._moves[rows], self._labels[rows], strict=True)
            still = next(self._stills)
        return still

    def _clip(self, rng: Generator, steps: int) -> tuple[Floats, Floats]:
        clip = self._clips[np.searchsorted(self._clip_ends, rng.random() * self._clip_ends[-1])]
        step_s = STEP_S * rng.uniform(0.7, 1.3)
        start = rng.uniform(0, max(clip.times[-1] - steps * step_s, step_s))
        clock = start + step_s * np.arange(steps)
        frames = nearest(clip.times, clock[clock <= max(clip.times[-1], start)])
        rest, gain = self._varied(rng, clip.rest[None])
        return rest + gain * (clip.values[frames] - clip.rest), clip.labels[frames]

    def _glide(self, rng: Generator, steps: int) -> tuple[Floats, Floats]:
        """One face holds an expression and may change to a second, at once or in up to 0.5 s."""
        (rest, move, labels), (_, next_move, next_labels) = self._still(rng), self._still(rng)
        change = (np.arange(steps) - rng.uniform(0, 1.3 * steps)) / rng.uniform(0.1, 5)
        share = change.clip(0, 1)[:, None]
        return rest + move + share * (next_move - move), labels + share * (next_labels - labels)


def add_default_networks(
    bundle: Bundle,
    data: Path,
    work: Path,
    *,
    seed: int = 0,
    cache: Path | None = None,
    workers: int | None = None,
) -> Bundle:
    """`data` holds the public sets, and `work` what the default model's recipe made of them."""
    if (encoder := bundle.encoder) is None:
        raise BadOption("this bundle has no learned features to train on")
    clips = examples.read_clips(data, encoder, cache=cache, workers=workers)
    stills = examples.read_real(work, encoder, clips)
    stills["rendered"] = examples.read_rendered(work, encoder)
    used = [i for i, name in enumerate(encoder.outputs) if not name.startswith(_UNUSED)]
    networks: dict[str, Temporal] = {}
    for direction, recipe in RECIPES.items():
        mixture = Syllabus(clips, stills, used)
        networks[direction] = fit(
            mixture, TARGETS, direction=direction, step_s=STEP_S, recipe=recipe, seed=seed
        )
    about = {
        "trained_on": "PEDFE, London and GRID people who are not held out, and renders",
        "targets": STATEMENT,
        "seed": seed,
    }
    features = [learned_ids(encoder)[i] for i in used]
    return with_networks(replace(bundle, temporal={}), networks, features, about)

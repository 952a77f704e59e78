"""What each picture teaches: its targets, how much each counts, and how often it is drawn."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from risorius.arrays import Floats, Ints
from risorius.features.learned import BLURRED, COVERED, LEAD
from risorius.temporal.network import AFFECT, EXPRESSIONS
from risorius_training.corpora.model_labelled import LABELLED_SETS, read_labels
from risorius_training.default_model.outputs import HIDDEN_AUS, Outputs
from risorius_training.default_model.shards import read_rows
from risorius_training.default_model.views import KEY
from risorius_training.rendering.actions import AUS, SIDED
from risorius_training.rendering.studio import LEFT, RIGHT

RENDERS, TRANSFERS = "renders", "transfers"
CHANGES = [f"change of {name}" for name in AUS]  # From a frame's labels to those of its transfer.
_SHARES = {
    **{"fairface": 0.46, "pedfe": 0.11, "london": 0.012, "grid": 0.008},
    **{TRANSFERS: 0.17, RENDERS: 0.24},
}
_SET_ASIDE_EVERY = {"fairface": 16, "pedfe": 7, RENDERS: 25}  # One person in so many.
_LABEL_SHARE = 0.55  # Of a labelled face's targets; the rest is the teachers' opinion.
_UNLABELLED_CHANCE = 0.3
_UNVARIED_CHANCE = 0.3
_HIDDEN_WEIGHT = 0.15  # What cannot be seen should read as nothing.
_GUESSED_WEIGHT = 0.1  # Of a real face's sides and shapes, which follow from its AUs.
_SECOND_CLASS_SHARE = 0.35


class Lessons(NamedTuple):
    """A row for each picture of an `Album`."""

    targets: Floats
    weights: Floats  # 0 where the target is unknown.
    chances: Floats


@dataclass(frozen=True)
class Shards:
    stills: list[Path]
    views: list[Path]
    renders: list[Path]
    transfers: Sequence[Path] = ()

    @property
    def all(self) -> list[Path]:
        return [*self.stills, *self.views, *self.transfers, *self.renders]


class Album:
    """The real stills, their views and transfers, and the renders, numbered in that order.

    People who are `set_aside` train no network: they set the gains and the flags' limits.
    """

    def __init__(self, shards: Shards, labels: Path | None) -> None:
        self.shards = shards
        self.renders = renders = read_rows(shards.renders)
        self.outputs = Outputs(renders.columns)
        known = [read_labels(name, "train", labels).assign(dataset=name) for name in LABELLED_SETS]
        stills = read_rows(shards.stills)[[*KEY, "person", "time_s"]]
        self.stills = stills.merge(pd.concat(known), how="left", on=KEY, validate="1:1")
        views = read_rows([*shards.views, *shards.transfers])
        self._views = views.merge(stills[KEY].reset_index(), how="left", on=KEY)
        self._changes = views.reindex(columns=CHANGES).to_numpy(np.float32)
        self._transferred = np.isfinite(self._changes[:, 0])
        self.still_of: Ints = np.r_[stills.index, self._views["index"]]  # For each real picture.
        self.real, self.rendered = slice(len(self.still_of)), slice(len(self.still_of), None)
        self.datasets = np.r_[
            stills["dataset"].to_numpy(str)[self.still_of], [RENDERS] * len(renders)
        ]
        self.people = np.r_[
            stills["person"].to_numpy(str)[self.still_of], renders["person"].astype(str)
        ]
        self.set_aside = _set_aside(self.datasets, self.people)
        self.datasets = self.datasets.astype(object)
        self.datasets[len(stills) + np.flatnonzero(self._transferred)] = TRANSFERS
        self.labels = _real_targets(self.stills, self.outputs)  # Of the stills; NaN if unknown.
        self.labelled = self.stills["split"].notna().to_numpy()

    def lessons(self, opinions: Floats | None = None) -> Lessons:
        """With the teachers' `opinions` of each still, the unlabelled ones teach too."""
        rendered = _rendered_targets(self.renders, self.outputs)
        targets, weights = self._stills_teach(opinions, rendered)
        chances = np.where(self.labelled, 1, 0 if opinions is None else _UNLABELLED_CHANCE)
        chances = chances * _rarity(targets[:, self.outputs.aus], self.labelled)
        n_views = self._views.groupby(["index", self._transferred]).transform("size")
        shares = np.r_[[_UNVARIED_CHANCE] * len(chances), (1 - _UNVARIED_CHANCE) / n_views]
        targets, weights = targets[self.still_of], weights[self.still_of]
        self._spoil(targets[len(chances) :], weights[len(chances) :])
        chances = np.r_[chances[self.still_of] * shares, np.ones(len(rendered))]
        chances[self.datasets == TRANSFERS] = 1  # They were made in proportion to their worth.
        chances *= ~self.set_aside
        for name, share in _SHARES.items():
            own = self.datasets == name
            chances[own] *= share / (chances[own].sum() or 1)
        return Lessons(
            np.vstack([targets, np.nan_to_num(rendered)]),
            np.vstack([weights, np.isfinite(rendered)]),
            chances / chances.sum(),
        )

    def reweighed(self, lessons: Lessons, factors: dict[str, float]) -> Lessons:
        """With the pictures of some sets drawn more or less often."""
        chances = lessons.chances.copy()
        for name, factor in factors.items():
            chances[self.datasets == name] *= factor
        return lessons._replace(chances=chances / chances.sum())

    def contrasts(self, lessons: Lessons) -> Ints:
        """Pairs of frames of one clip: its calmest, and each that differs much from that."""
        aus = lessons.targets[: len(self.stills), self.outputs.at(SIDED)]
        frames = self.stills[
            (self.stills["dataset"] == "pedfe") & (lessons.chances[: len(aus)] > 0)
        ]
        calmest = pd.Series(aus[frames.index].sum(axis=1), frames.index).groupby(frames["path"])
        pairs = np.c_[frames.index, calmest.transform("idxmin")]
        changes = np.abs(aus[pairs[:, 0]] - aus[pairs[:, 1]]).max(axis=1)
        return np.asarray(pairs[changes >= np.median(changes)])

    def _stills_teach(self, opinions: Floats | None, rendered: Floats) -> tuple[Floats, Floats]:
        outputs, targets = self.outputs, self.labels.copy()
        hidden = np.isnan(targets[:, outputs.aus]) & self.labelled[:, None]
        if opinions is not None:
            for taught in outputs.aus, outputs.flags, outputs.affect, outputs.classes:
                own, opinion = targets[:, taught], opinions[:, taught]
                blend = _LABEL_SHARE * own + (1 - _LABEL_SHARE) * opinion
                own[:] = np.where(np.isnan(own), opinion, blend)
        targets, weights = np.nan_to_num(targets), np.isfinite(targets).astype(np.float32)
        targets[:, outputs.aus][hidden], weights[:, outputs.aus][hidden] = 0, _HIDDEN_WEIGHT
        tightened, pressed = outputs.at(["AU23", "AU24"])  # Labels seldom give both when both show.
        weights[(targets[:, pressed] > 1) & (targets[:, tightened] < 0.5), tightened] *= (
            _HIDDEN_WEIGHT
        )
        aus, shapes = rendered[:, outputs.aus], rendered[:, outputs.shapes]
        slopes = np.linalg.lstsq(aus, shapes)[0]
        explained = 1 - (shapes - aus @ slopes).var(axis=0) / (shapes.var(axis=0) + 1e-6)
        targets[:, outputs.shapes] = (targets[:, outputs.aus] @ slopes).clip(0, 5)
        weights[:, outputs.shapes] = _GUESSED_WEIGHT * (0.1 + explained.clip(0) ** 2)
        weights[:, [i for i, name in enumerate(outputs.names) if "eyeLook" in name]] = 0
        weights[:, outputs.leads] = _GUESSED_WEIGHT / 2
        return targets, weights

    def _spoil(self, targets: Floats, weights: Floats) -> None:
        """Change the views' rows for what was done to them."""
        outputs, views = self.outputs, self._views
        covered, blurred = outputs.at([COVERED, BLURRED])
        targets[:, outputs.aus] = (targets[:, outputs.aus] + np.nan_to_num(self._changes)).clip(0)
        for part, names in HIDDEN_AUS.items():
            rows = np.flatnonzero(views["made_hidden"] == part)
            weights[rows, outputs.shapes] = 0
            weights[rows, outputs.affect.start :] *= _HIDDEN_WEIGHT
            cells = np.ix_(rows, np.array(outputs.at(names)))
            targets[cells], weights[cells], targets[rows, covered] = 0, _HIDDEN_WEIGHT, 1
        targets[:, blurred] = np.maximum(targets[:, blurred], views["made_blurred"])


def _set_aside(datasets: NDArray[np.str_], people: NDArray[np.str_]) -> NDArray[np.bool_]:
    aside = np.zeros(len(people), bool)
    for name, every in _SET_ASIDE_EVERY.items():
        own = datasets == name
        drawn = sorted(set(people[own]), key=lambda person: zlib.crc32(person.encode()))
        aside[own] = np.isin(people[own], drawn[: max(len(drawn) // every, 1)])
    return aside


def _rarity(aus: Floats, labelled: NDArray[np.bool_]) -> Floats:
    """How many times as often as a resting face to draw each face."""
    return np.asarray(1 + np.minimum(aus @ (0.04 / (aus[labelled].mean(axis=0) + 0.02)), 4))


def _real_targets(stills: pd.DataFrame, outputs: Outputs) -> Floats:
    targets = np.full((len(stills), len(outputs.names)), np.nan, np.float32)
    targets[:, outputs.aus] = stills[list(AUS)]
    covered = stills["hidden"].str.contains("eyes|mouth").where(stills["hidden"].notna())
    targets[:, outputs.flags] = np.c_[covered.astype(float), stills["blurred"]]
    targets[:, outputs.affect] = stills[list(AFFECT)]
    first = stills["expression"].mask(stills["dataset"] == "grid", "neutral")  # Plain speech.
    second = stills["second_expression"].where(stills["second_expression"].str.len() > 0, first)
    classes = (1 - _SECOND_CLASS_SHARE) * _one_hot(first) + _SECOND_CLASS_SHARE * _one_hot(second)
    targets[first.notna(), outputs.classes] = classes[first.notna()]
    return targets / outputs.units


def _one_hot(names: pd.Series) -> Floats:
    """A face of none of the classes is of all of them alike."""
    hot = names.to_numpy(object)[:, None] == np.array(EXPRESSIONS)
    return np.where(hot.any(axis=1, keepdims=True), hot, 1 / len(EXPRESSIONS))


def _rendered_targets(renders: pd.DataFrame, outputs: Outputs) -> Floats:
    leads = {name + LEAD: renders[name + LEFT] - renders[name + RIGHT] for name in SIDED}
    table = renders.assign(**leads, **{BLURRED: 0.0}).reindex(columns=outputs.names)
    return np.asarray(table.to_numpy(np.float32) / outputs.units)

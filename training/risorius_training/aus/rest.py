"""The resting face of a trained bundle, onto which calibration moves each person's."""

from dataclasses import dataclass

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.features import HOG_IDS, N_MEASURES
from risorius.features.descriptor import resting_offset
from risorius_models.bundle import Bundle
from risorius_training.corpora.dataset import Dataset
from risorius_training.estimators.targets import Descriptors, in_chunks

_REST_FRAMES = 200  # Per person.


@dataclass(frozen=True)
class Measures:
    """Descriptors without their pixels. With `offset`, a fixed half of them are moved by it.

    A model that must keep another's resting face then learns both the faces as they are and as
    calibration will show them to it.
    """

    descriptors: Descriptors
    offset: Floats | None = None

    def __len__(self) -> int:
        return len(self.descriptors)

    def __getitem__(self, rows: Ints) -> Floats:
        chunks = in_chunks(self.descriptors, rows)
        values = np.concatenate([chunk[:, :N_MEASURES].copy() for chunk in chunks])
        if self.offset is not None:
            values[np.random.default_rng(0).random(len(self))[rows] < 0.5] += self.offset
        return values


def relies_on_rest(bundle: Bundle) -> bool:
    """An encoder with vision is calibrated on its outputs, whatever the bundle's resting face."""
    reads_shifted = bundle.encoder is not None and bundle.encoder.vision is None
    return reads_shifted or any(r.features.min() < HOG_IDS.stop for r in bundle.regressors.values())


def offset_to(base: Bundle | None, dataset: Dataset) -> Floats | None:
    return resting_offset(resting_face(dataset, base), base.rest)[:N_MEASURES] if base else None


def resting_face(dataset: Dataset, base: Bundle | None) -> Floats:
    """The mean of the calmest frames, each person counting once."""
    codes, people = dataset.corpus.codes, dataset.people
    activity = np.ma.masked_invalid(np.abs(codes).clip(max=1e6)).mean(axis=1).filled(np.inf)
    if activity.min() > 0 and base:  # As in CK+, which labels only peaks.
        return base.rest
    calm = activity <= (0 if activity.min() == 0 else np.sort(activity)[len(activity) // 20])
    total, measures = np.zeros(N_MEASURES), Measures(dataset.descriptors)
    for person in (names := np.unique(people[calm])):
        rows = np.flatnonzero(calm & (people == person))
        total += measures[rows[:: 1 + len(rows) // _REST_FRAMES]].mean(axis=0)
    return total / len(names)

"""Measuring a face against its own rest instead of the average one."""

import math

import numpy as np

from risorius.arrays import Floats
from risorius.features.candidates import learned_features
from risorius.features.descriptor import N_MEASURES, measures, resting_offset
from risorius.features.learned import fingerprint
from risorius.pipeline.baseline import Baseline
from risorius.pipeline.calmness import Calmness
from risorius.pipeline.front_end import SeenFace
from risorius.pipeline.regression import Correction, Predictor
from risorius_models.bundle import Bundle

_LOOK_EVERY_S = 0.2
_CALM_LOOKS_TO_TRUST = 10
_SAME_STATE = 0.08  # The most that any target differs within one state, as a share of its range.
_MAX_STATES = 6
_LOOKS_TO_HOLD = 3
_MOST_TAKEN_OFF = 0.5  # Of an output's range.


class MeanRest:
    """The baseline of the faces that are added, which all rest."""

    def __init__(self, bundle: Bundle) -> None:
        self._encoder = bundle.encoder if bundle.encoder and bundle.encoder.vision else None
        self._measures = np.zeros(N_MEASURES)
        self._readings = np.zeros(len(self._encoder.outputs) if self._encoder else 0)
        self.count = 0

    def add(self, face: SeenFace) -> None:
        self._measures += measures(face.descriptor, face.landmarks)
        self._readings += learned_features(self._encoder, face.descriptor[None])[0]
        self.count += 1

    def baseline(self) -> Baseline:
        key = fingerprint(self._encoder)
        readings = {key: self._readings / self.count} if key else {}
        return Baseline(self._measures / self.count, self.count, readings)


def correction_for(bundle: Bundle, baseline: Baseline, strength: float = 1.0) -> Correction:
    offset = resting_offset(baseline.descriptor, bundle.rest, strength)
    vision = bundle.encoder.vision if bundle.encoder else None
    if vision is None:
        return Correction(offset)
    resting = baseline.readings.get(fingerprint(bundle.encoder) or "")
    if resting is None or resting.shape != vision.calm.shape:
        resting = np.einsum("i,ij", baseline.descriptor, vision.stand_in[:-1]) + vision.stand_in[-1]
    span = np.maximum(vision.top - vision.calm, 0)
    excess = strength * np.clip(resting - vision.calm, 0, _MOST_TAKEN_OFF * span)
    gain = 1 + excess / np.where(span > 0, span - excess, 1)
    return Correction(offset, gain.astype(np.float32), (vision.top * (1 - gain)).astype(np.float32))


class _State(MeanRest):
    """Frames that all read alike."""

    def __init__(self, bundle: Bundle, activity: Floats) -> None:
        super().__init__(bundle)
        self.activity = activity.copy()

    def rank(self) -> tuple[int, float]:
        """Lowest for the best guess at rest: held for a while, and least active."""
        return -min(self.count, _LOOKS_TO_HOLD), float(self.activity.sum())


class HindsightBaseline:
    """The mean of the calmest state among the frames added.

    A faint expression can pass for calm. It is told from rest once the face is seen without it.
    """

    def __init__(self, bundle: Bundle, predictor: Predictor | None = None) -> None:
        self._bundle = bundle
        self._calmness = Calmness(bundle, predictor or Predictor(bundle))
        self._states: list[_State] = []

    def add(self, face: SeenFace) -> bool:
        """Returns whether the frame is now part of the baseline."""
        activity = self._calmness.activity_if_calm(face)
        if activity is None:
            return False
        alike = (s for s in self._states if np.abs(s.activity - activity).max() <= _SAME_STATE)
        state = next(alike, None)
        if state is None:
            state = _State(self._bundle, activity)
            self._states[_MAX_STATES - 1 :] = [state]
        state.add(face)
        state.activity += (activity - state.activity) / state.count
        self._states.sort(key=_State.rank)
        return state is self._states[0]

    def result(self) -> Baseline | None:
        return self._states[0].baseline() if self._states else None


class Calibration:
    """One track's baseline. A marked or given one always wins over a learned one."""

    def __init__(self, bundle: Bundle, predictor: Predictor, *, auto: bool) -> None:
        self.baseline: Baseline | None = None
        self.correction: Correction | None = None
        self._bundle = bundle
        self._learner = HindsightBaseline(bundle, predictor) if auto else None
        self._looked_at = -math.inf
        self._given: Baseline | None = None

    def use(self, given: Baseline | None) -> None:
        """With None, go back to what was learned, if anything."""
        if given is not self._given:
            self._given = given
            self._adopt()

    def learn(self, face: SeenFace, timestamp: float) -> None:
        if self._given or self._learner is None or timestamp - self._looked_at < _LOOK_EVERY_S:
            return
        self._looked_at = timestamp
        if self._learner.add(face):
            self._adopt()

    def _adopt(self) -> None:
        self.baseline = self._given or (self._learner.result() if self._learner else None)
        self.correction = None
        if self.baseline:
            trust = 1.0 if self._given else min(self.baseline.frames / _CALM_LOOKS_TO_TRUST, 1.0)
            self.correction = correction_for(self._bundle, self.baseline, trust)

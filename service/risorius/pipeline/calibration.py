"""Measuring a face against its own rest instead of the average one."""

import math

import numpy as np

from risorius.features.candidates import learned_features
from risorius.features.descriptor import N_MEASURES, measures, resting_offset
from risorius.features.learned import fingerprint
from risorius.pipeline.baseline import Baseline
from risorius.pipeline.front_end import SeenFace
from risorius.pipeline.regression import Correction, Predictor
from risorius_models.bundle import Bundle

# A frame is calm if, uncalibrated, no target passes its limit. What passes a limit is never
# learned as rest, however long it is held; the faintest smile is an expression.
_CALM_LIMIT = 1.5
_CALM_LIMITS = {"AU12": 0.5, "AU25": 1.0}
_LOOK_EVERY_S = 0.2
_CALM_LOOKS_TO_TRUST = 10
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


class HindsightBaseline:
    """The mean of the calm frames among those added."""

    def __init__(self, bundle: Bundle, predictor: Predictor | None = None) -> None:
        self._predictor = predictor or Predictor(bundle)
        self._limits = np.array([_CALM_LIMITS.get(name, _CALM_LIMIT) for name in bundle.regressors])
        self._calm = MeanRest(bundle)

    def add(self, face: SeenFace) -> bool:
        """Returns whether the frame was calm."""
        calm = bool((self._predictor(face.descriptor).values <= self._limits).all())
        if calm:
            self._calm.add(face)
        return calm

    def result(self) -> Baseline | None:
        return self._calm.baseline() if self._calm.count else None


class Calibration:
    """One track's baseline. A marked or given one always wins over a learned one."""

    def __init__(self, bundle: Bundle, predictor: Predictor, *, auto: bool) -> None:
        self.baseline: Baseline | None = None
        self.correction: Correction | None = None
        self._bundle = bundle
        self._learner = HindsightBaseline(bundle, predictor) if auto else None
        self._looked_at = -math.inf
        self._marked: MeanRest | None = None

    def use(self, baseline: Baseline) -> None:
        self._learner = None
        self._adopt(baseline, 1.0)

    def begin_marking(self) -> None:
        self._marked = None

    def mark(self, face: SeenFace) -> None:
        self._marked = self._marked or MeanRest(self._bundle)
        self._marked.add(face)
        self.use(self._marked.baseline())

    def learn(self, face: SeenFace, timestamp: float) -> None:
        if self._learner is None or timestamp - self._looked_at < _LOOK_EVERY_S:
            return
        self._looked_at = timestamp
        if self._learner.add(face) and (baseline := self._learner.result()):
            self._adopt(baseline, min(baseline.frames / _CALM_LOOKS_TO_TRUST, 1.0))

    def _adopt(self, baseline: Baseline, strength: float) -> None:
        self.baseline = baseline
        self.correction = correction_for(self._bundle, baseline, strength)

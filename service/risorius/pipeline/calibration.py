"""Measuring a face against its own rest instead of the average one."""

import math

import numpy as np

from risorius.arrays import Floats
from risorius.features.descriptor import DESCRIPTOR_SIZE, resting_offset
from risorius.pipeline.baseline import Baseline
from risorius.pipeline.regression import Predictor
from risorius_models.bundle import Bundle

__all__ = ["Baseline", "Calibration", "HindsightBaseline"]

# A frame is calm if, uncalibrated, no target passes its limit. What passes a limit is never
# learned as rest, however long it is held; the faintest smile is an expression.
_CALM_LIMIT = 1.5
_CALM_LIMITS = {"AU12": 0.5, "AU25": 1.0}
_LOOK_EVERY_S = 0.2
_CALM_LOOKS_TO_TRUST = 10


class _MeanDescriptor:
    def __init__(self) -> None:
        self._sum = np.zeros(DESCRIPTOR_SIZE)
        self.count = 0

    def add(self, descriptor: Floats) -> None:
        self._sum += descriptor
        self.count += 1

    def baseline(self) -> Baseline:
        return Baseline(self._sum / self.count, self.count)


class HindsightBaseline:
    """The mean of the calm frames among those added."""

    def __init__(self, bundle: Bundle, predictor: Predictor | None = None) -> None:
        self._predictor = predictor or Predictor(bundle)
        self._limits = np.array([_CALM_LIMITS.get(name, _CALM_LIMIT) for name in bundle.regressors])
        self._calm = _MeanDescriptor()

    def add(self, descriptor: Floats) -> bool:
        """Returns whether the frame was calm."""
        calm = bool((self._predictor(descriptor).values <= self._limits).all())
        if calm:
            self._calm.add(descriptor)
        return calm

    def result(self) -> Baseline | None:
        return self._calm.baseline() if self._calm.count else None


class Calibration:
    """One track's baseline. A marked or given one always wins over a learned one."""

    def __init__(self, bundle: Bundle, predictor: Predictor, *, auto: bool) -> None:
        self.baseline: Baseline | None = None
        self._rest = bundle.rest
        self._offset: Floats | None = None
        self._learner = HindsightBaseline(bundle, predictor) if auto else None
        self._looked_at = -math.inf
        self._marked = _MeanDescriptor()

    def use(self, baseline: Baseline) -> None:
        self._learner = None
        self._adopt(baseline, 1.0)

    def begin_marking(self) -> None:
        self._marked = _MeanDescriptor()

    def mark(self, descriptor: Floats) -> None:
        self._marked.add(descriptor)
        self.use(self._marked.baseline())

    def learn(self, descriptor: Floats, timestamp: float) -> None:
        if self._learner is None or timestamp - self._looked_at < _LOOK_EVERY_S:
            return
        self._looked_at = timestamp
        if self._learner.add(descriptor) and (baseline := self._learner.result()):
            self._adopt(baseline, min(baseline.frames / _CALM_LOOKS_TO_TRUST, 1.0))

    def apply(self, descriptor: Floats) -> Floats:
        return descriptor if self._offset is None else descriptor + self._offset

    def _adopt(self, baseline: Baseline, strength: float) -> None:
        self.baseline = baseline
        self._offset = resting_offset(baseline.descriptor, self._rest, strength)

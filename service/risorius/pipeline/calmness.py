"""Whether a face is at rest, judged on the scale of the bundle's own labels."""

import numpy as np

from risorius.arrays import Floats
from risorius.pipeline.flags import LEARNED_FLAGS, model_flags
from risorius.pipeline.front_end import SeenFace
from risorius.pipeline.regression import Predictor
from risorius_models.bundle import Bundle

# Limits are shares of a target's range, uncalibrated. What passes a calm limit is never learned as
# rest, however long it is held. The faintest smile is an expression, whereas heavy brows, narrow
# eyes, deep folds and thin or downturned lips read as AUs on a face that rests.
_CALM = 0.2
_LASTING = ("AU01", "AU02", "AU04", "AU05", "AU07", "AU10", "AU14", "AU15", "AU17", "AU23", "AU24")
_CALM_BY_NAME = {"AU12": 0.12, "AU06": 0.3, "AU45": 0.3} | dict.fromkeys(_LASTING, 0.4)
# A user who says that a face rests is believed, up to these.
_CREDIBLE = 0.7
_CREDIBLE_BY_NAME = {"AU12": 0.4, "AU25": 0.5, "AU26": 0.5, "AU27": 0.4, "AU45": 0.6}
_SIGNS = {"AU12": "smiles", "AU45": "has shut eyes"} | dict.fromkeys(
    ("AU25", "AU26", "AU27"), "has an open mouth"
)


class Calmness:
    def __init__(self, bundle: Bundle, predictor: Predictor) -> None:
        self._predictor = predictor
        self._names = list(bundle.regressors)
        labels = [regressor.labels for regressor in bundle.regressors.values()]
        low, high = np.array([(each.min(), each.max()) for each in labels], np.float64).T
        self._zero = np.clip(0, low, high)
        self._range = np.where(high > low, np.maximum(high - self._zero, self._zero - low), np.inf)
        self._calm = np.array([_CALM_BY_NAME.get(name, _CALM) for name in self._names])
        self._credible = np.array([_CREDIBLE_BY_NAME.get(name, _CREDIBLE) for name in self._names])
        learned = bundle.encoder.outputs if bundle.encoder else ()
        self.flags_at = {flag: learned.index(flag) for flag in LEARNED_FLAGS if flag in learned}

    def activity_if_calm(self, face: SeenFace) -> Floats | None:
        """Each target's distance from zero, as a share of its range."""
        activity, flags = self._read(face)
        return None if flags or (activity > self._calm).any() else activity

    def objection(self, face: SeenFace) -> str | None:
        """Why the face cannot be taken as resting, to follow "it" in a sentence."""
        activity, flags = self._read(face)
        if flags:
            return f"is flagged {', '.join(flags)}"
        strong = [
            name for name, over in zip(self._names, activity > self._credible, strict=True) if over
        ]
        if not strong:
            return None
        name = min(strong, key=lambda name: name not in _SIGNS)
        return f"{_SIGNS.get(name, 'shows a strong expression')} ({name})"

    def _read(self, face: SeenFace) -> tuple[Floats, list[str]]:
        prediction = self._predictor(face.descriptor)
        flags = face.flags + model_flags(prediction, self.flags_at)
        # An unfamiliar face is the one that gains most from a baseline.
        faults: list[str] = [flag for flag in flags if flag != "unfamiliar"]
        return np.abs(prediction.values - self._zero) / self._range, faults

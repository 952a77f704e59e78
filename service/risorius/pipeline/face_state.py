"""The half of the pipeline that applies a bundle: from a described face to its result."""

import math

import numpy as np

from risorius.arkit import BLENDSHAPES
from risorius.arrays import Floats
from risorius.aus import MAX_INTENSITY
from risorius.features import POSE
from risorius.features.candidates import learned_features, select
from risorius.features.triplets import TRIPLETS
from risorius.options import Options
from risorius.pipeline.calibration import Calibration
from risorius.pipeline.flags import model_flags
from risorius.pipeline.front_end import SeenFace
from risorius.pipeline.model import Model
from risorius.pipeline.smoothing import Smoother
from risorius.pipeline.transform import head_transform
from risorius.results import FaceResult, Sides

# The change in each kind of value that smoothing takes for a movement.
_JUMPS = {"aus": 0.6, "sides": 0.6, "gaze": 6.0, "coefficients": 0.12, "rig": 0.6}


class FaceState:
    """All that is remembered about one tracked face."""

    def __init__(self, model: Model, options: Options) -> None:
        self._model = model
        self._options = options
        self.calibration = Calibration(
            model.bundle, model.predictor, auto=options.calibration == "auto"
        )
        self._smoothers = {name: Smoother(jump) for name, jump in _JUMPS.items()}
        temporal = model.temporal
        wanted = temporal and set(temporal.outputs) & set(options.outputs)
        self._temporal = temporal.track(options.outputs) if temporal and wanted else None

    def measure(self, face: SeenFace, timestamp: float, size: tuple[int, int]) -> FaceResult:
        model = self._model
        if not face.flags:
            self.calibration.learn(face, timestamp)
        prediction = model.predictor(face.descriptor, self.calibration.correction)
        aus = self._steady("aus", prediction.values, timestamp)
        yaw, pitch, roll = face.descriptor[POSE].tolist()
        roll += face.further_roll_deg
        result: FaceResult = {
            "id": face.id,
            "box": face.box,
            "confidence": face.confidence,
            "pose": {"yaw": round(yaw, 1), "pitch": round(pitch, 1), "roll": round(roll, 1)},
            "aus": dict(zip(model.targets, _plain(aus, 3), strict=True)),
            "calibrated": self.calibration.baseline is not None,
            "flags": face.flags + model_flags(prediction, model.flags_at),
        }
        if self._options.outputs:
            self._add_outputs(result, face, prediction.learned, aus, timestamp)
        if "transform" in self._options.outputs:
            result["transform"] = head_transform(face.landmarks, size).round(4).tolist()
        if self._temporal and model.temporal:
            raw, known = face.descriptor[None], prediction.uncalibrated  # It knows no calibration.
            learned = learned_features(model.bundle.encoder, raw) if known is None else known[None]
            values = select(raw, learned, model.temporal.features, TRIPLETS)[0]
            result.update(self._temporal.step(values, timestamp))  # type: ignore[typeddict-item]
        return result

    def _add_outputs(
        self, result: FaceResult, face: SeenFace, learned: Floats, aus: Floats, timestamp: float
    ) -> None:
        model, outputs = self._model, self._options.outputs
        if "sides" in outputs:
            result["sides"] = self._sides(learned, aus, timestamp)
        if "landmarks" in outputs:
            result["landmarks"] = face.landmarks.astype(np.float64).round(2).tolist()
        if "gaze" in outputs:
            gaze = _rolled(learned[model.gaze_at], face.further_roll_deg)
            yaw, pitch = _plain(self._steady("gaze", gaze, timestamp), 1)
            result["gaze"] = {"yaw": yaw, "pitch": pitch}
        if "coefficients" in outputs:
            values = self._steady("coefficients", learned[model.coefficients_at], timestamp)
            weights = _plain(values.clip(0, 1), 3)
            result["coefficients"] = dict(zip(model.coefficients, weights, strict=True))
        if "blendshapes" in outputs:
            read = learned[model.rig.learned_at] * model.rig.learned_scale
            weights = _plain(model.rig(aus, self._steady("rig", read, timestamp)), 3)
            result["blendshapes"] = dict(zip(BLENDSHAPES, weights, strict=True))

    def _sides(self, learned: Floats, aus: Floats, timestamp: float) -> dict[str, Sides]:
        """As in FACS, an AU's intensity is its stronger side's; the other is lower by the lead."""
        model = self._model
        lead = self._steady("sides", learned[model.leads_at], timestamp)
        stronger = aus[model.sided_targets]
        left = _plain((stronger + np.minimum(lead, 0)).clip(0, MAX_INTENSITY), 3)
        right = _plain((stronger - np.maximum(lead, 0)).clip(0, MAX_INTENSITY), 3)
        return {name: {"left": left[i], "right": right[i]} for i, name in enumerate(model.sided)}

    def _steady(self, kind: str, values: Floats, timestamp: float) -> Floats:
        return self._smoothers[kind](values, timestamp) if self._options.smoothing else values


def _rolled(gaze: Floats, roll_deg: float) -> Floats:
    """Yaw and pitch, turned clockwise with the picture."""
    cos, sin = math.cos(math.radians(roll_deg)), math.sin(math.radians(roll_deg))
    turned: Floats = np.array([[cos, sin], [-sin, cos]]) @ gaze
    return turned


def _plain(values: Floats, decimals: int) -> list[float]:
    rounded: list[float] = np.asarray(values, np.float64).round(decimals).tolist()
    return rounded

"""ARKit's blendshapes: from an AU and its side where one defines the shape, else as learned."""

import re

import numpy as np

from risorius.arkit import BLENDSHAPES
from risorius.arrays import Floats
from risorius.aus import MAX_INTENSITY
from risorius.features.learned import COEFFICIENT, LEAD
from risorius_models.bundle import Bundle

_AU_OF = {
    "browInnerUp": "AU01",
    "browOuterUp": "AU02",
    "browDown": "AU04",
    "eyeWide": "AU05",
    "cheekSquint": "AU06",
    "eyeSquint": "AU07",
    "noseSneer": "AU09",
    "mouthUpperUp": "AU10",
    "mouthSmile": "AU12",
    "mouthDimple": "AU14",
    "mouthFrown": "AU15",
    "mouthShrugLower": "AU17",
    "mouthPucker": "AU18",
    "mouthStretch": "AU20",
    "mouthPress": "AU24",
    "mouthRollLower": "AU28",
    "mouthRollUpper": "AU28",
    "eyeBlink": "AU45",
}
# The intensities at which a shape begins and is whole. Few faces ever reach 5.
_LEAST, _FULL = 0.25, 4.0
# A smaller difference between the sides is noise, which would leave one of two shut eyes ajar.
_LEAST_LEAD = 1.0
_WHOLE_LEAD = 2.0
# jawOpen for each unit of intensity. A relaxed drop is 0.42, and AU26 halves as AU27 goes to 5.
_JAW = {"AU26": 0.084, "AU27": 0.168}
_PARTED = "AU25"
_LEAST_PARTED, _FULLY_PARTED = 1.0, 3.0
_FUNNEL, _PUCKER, _CLOSE, _JAW_OPEN = map(
    BLENDSHAPES.index, ("mouthFunnel", "mouthPucker", "mouthClose", "jawOpen")
)


class Rig:
    """Reads a bundle's targets, and those of its encoder's outputs that are at `learned_at`.

    An AU that is no target is taken from the encoder. A shape that nothing shows stays at 0.
    """

    def __init__(self, bundle: Bundle) -> None:
        learned = bundle.encoder.outputs if bundle.encoder else ()
        aus = {*_AU_OF.values(), *_JAW, _PARTED}
        wanted = (aus - bundle.regressors.keys()) | {au + LEAD for au in aus}
        read = [name for name in learned if name in wanted or name.startswith(COEFFICIENT)]
        self.learned_at = np.array([learned.index(name) for name in read], np.intp)
        # All that is read is put on the scale of intensities, which a lab's labels need not have.
        self.learned_scale = np.array([1.0 if name in wanted else MAX_INTENSITY for name in read])
        tops = [float(regressor.labels.max()) for regressor in bundle.regressors.values()]
        self._target_scale = np.array([_scale_of(top) for top in tops])
        self._at = {name: i for i, name in enumerate([*bundle.regressors, *read])}
        self._gains = np.zeros((len(BLENDSHAPES), len(self._at)))
        self._leads = np.zeros_like(self._gains)
        self._floors = np.zeros(len(BLENDSHAPES))
        for row, name in enumerate(BLENDSHAPES):
            self._wire(row, name)
        self.is_wired = bool(self._gains.any())

    def __call__(self, aus: Floats, learned: Floats) -> Floats:
        """`learned` is the encoder's outputs at `learned_at`, times `learned_scale`."""
        values = np.concatenate((aus * self._target_scale, learned))
        lags = self._leads @ values
        lags *= ((lags - _LEAST_LEAD) / (_WHOLE_LEAD - _LEAST_LEAD)).clip(0, 1)
        weights = (self._gains @ values - self._floors - lags / (_FULL - _LEAST)).clip(0, 1)
        if _PARTED in self._at:  # Rounded lips that part are a funnel too.
            parted = (values[self._at[_PARTED]] - _LEAST_PARTED) / (_FULLY_PARTED - _LEAST_PARTED)
            weights[_FUNNEL] = max(weights[_FUNNEL], weights[_PUCKER] * min(parted, 1))
        # It only undoes what an open jaw does to the lips; alone, it would push them through.
        weights[_CLOSE] = min(weights[_CLOSE], weights[_JAW_OPEN])
        return np.asarray(weights)

    def _wire(self, row: int, name: str) -> None:
        at = self._at
        stem = re.sub("(Left|Right)$", "", name)
        side = name[len(stem) :][:1]
        if (au := _AU_OF.get(stem, "")) in at:
            self._gains[row, at[au]] = 1 / (_FULL - _LEAST)
            self._floors[row] = _LEAST / (_FULL - _LEAST)
            if side and au + LEAD in at:
                self._leads[row, at[au + LEAD]] = -1 if side == "L" else 1
        elif name == "jawOpen" and (jaw := [au for au in _JAW if au in at]):
            self._gains[row, [at[au] for au in jaw]] = [_JAW[au] for au in jaw]
        else:
            shapes = [name, *(f"{stem}_{own}" for own in side or "LR")]
            if found := [at[COEFFICIENT + shape] for shape in shapes if COEFFICIENT + shape in at]:
                self._gains[row, found] = 1 / MAX_INTENSITY / len(found)


def _scale_of(top_label: float) -> float:
    """Labels that stop short of 5 are still FACS's, unless they stop at 1, as shares do."""
    is_facs = 1 < top_label <= MAX_INTENSITY or top_label <= 0
    return 1.0 if is_facs else MAX_INTENSITY / max(top_label, 1)

"""Targets for the default model, which nobody rated: they are derived from class and intensity."""

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.temporal.network import AFFECT, CLASS_PREFIX, EXPRESSIONS

TARGETS = (*AFFECT, *(CLASS_PREFIX + name for name in EXPRESSIONS))

# Pleasure and arousal of the words angry, disgusted, fearful, happy, sad and surprised in
# Russell and Mehrabian (1977), "Evidence for a three-factor theory of emotions".
POSITIONS = {
    "neutral": (0.0, 0.0),
    "anger": (-0.51, 0.59),
    "disgust": (-0.60, 0.35),
    "fear": (-0.64, 0.60),
    "happiness": (0.81, 0.51),
    "sadness": (-0.63, -0.27),
    "surprise": (0.40, 0.67),
}
FULL_RATING = 6.0  # A PEDFE clip rated so intense reaches its class's position at its peak.
STATEMENT = (
    "No training face was rated for valence or arousal, and PEDFE labels whole clips. The targets "
    "are derived: the published circumplex position of the clip's class (Russell and Mehrabian "
    f"1977), times its rated intensity over {FULL_RATING:g}, times how far the frame has moved "
    "from the person's rest to the clip's peak. That last share is model-labelled, and also "
    "decides whether a frame counts as neutral."
)

_CALM_SHARE = 0.15
_PEAK_SHARE = 0.2


def derive(classes: Ints, presence: Floats, size: Floats) -> Floats:
    """Rows of `TARGETS`: a class with probability `presence`, at `size` times its position."""
    positions = np.array([POSITIONS[name] for name in EXPRESSIONS])[classes]
    each = np.eye(len(EXPRESSIONS))
    shares = each[0] + presence[:, None] * (each[classes] - each[0])
    return np.hstack([(size[:, None] * positions).clip(-1, 1), shares], dtype=np.float32)


def ramp(values: Floats, low: float, high: float) -> Floats:
    return np.asarray(np.interp(values, [low, high], [0, 1]))


def calmest(aus: Floats) -> Ints:
    """The rows of one person's frames that stand for their rest."""
    return np.argsort(aus.sum(axis=1), kind="stable")[: max(1, int(_CALM_SHARE * len(aus)))]


def progress(movement: Floats) -> Floats:
    """How far each frame of a clip is from rest (0) to its peak (1), given its AUs less rest's."""
    order = np.argsort(-np.linalg.norm(movement, axis=1), kind="stable")
    peak = movement[order[: max(1, int(_PEAK_SHARE * len(order)))]].mean(axis=0)
    return np.asarray(movement @ peak / max(peak @ peak, 1e-9)).clip(0, 1)

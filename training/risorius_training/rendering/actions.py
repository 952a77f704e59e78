"""What a rendered face does: random draws of AU intensities and of other movements."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from risorius.arrays import Floats
from risorius.aus import AU_NAMES, MAX_INTENSITY

AUS = tuple(AU_NAMES)
AT = {int(name[2:]): i for i, name in enumerate(AUS)}
SIDED = tuple(AUS[AT[au]] for au in (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 20, 45))

# Combinations that are common in life, with the chance that each AU takes part. They decide only
# what is drawn: a label is always the movement that was rendered.
PROTOTYPES: dict[str, list[dict[int, float]]] = {
    "happiness": [
        {12: 1, 6: 0.6, 7: 0.2, 14: 0.1},
        {12: 1, 6: 0.8, 25: 1, 7: 0.35},
        {12: 1, 6: 0.8, 25: 1, 26: 0.5, 7: 0.4, 10: 0.15},
    ],
    "surprise": [
        {1: 0.9, 2: 0.9, 5: 0.8, 25: 0.8, 26: 0.8},
        {1: 0.85, 2: 0.85, 5: 0.8, 25: 1, 27: 1},
        {1: 1, 2: 1, 5: 0.5},
    ],
    "fear": [{1: 0.9, 2: 0.5, 4: 0.7, 5: 0.9, 20: 0.8, 25: 0.8, 26: 0.4, 7: 0.15}],
    "sadness": [
        {1: 0.8, 4: 0.75, 15: 0.8, 17: 0.6, 7: 0.15, 24: 0.15},
        {1: 0.7, 4: 0.9, 6: 0.6, 7: 0.6, 15: 0.8, 20: 0.5, 17: 0.6, 25: 0.6, 26: 0.3, 45: 0.3},
    ],
    "anger": [
        {4: 0.9, 7: 0.6, 5: 0.3, 23: 0.7, 24: 0.7, 17: 0.5},
        {4: 1, 7: 0.5, 5: 0.3, 9: 0.5, 10: 0.7, 25: 1, 26: 0.4, 27: 0.35, 20: 0.25},
    ],
    "disgust": [
        {9: 1, 4: 0.7, 7: 0.7, 6: 0.4, 10: 0.4, 17: 0.5, 15: 0.35, 24: 0.15},
        {10: 1, 4: 0.7, 7: 0.6, 6: 0.4, 9: 0.5, 25: 0.8, 20: 0.3, 15: 0.3},
    ],
}
_CLOSING = (23, 24, 28)
_OPENING = (25, 26, 27)
_RARE = (
    *("cheekPuff", "jawForward", "jawLeft", "jawRight", "mouthLeft", "mouthRight", "mouthFunnel"),
    *("mouthLowerDown", "mouthRollLower", "mouthRollUpper", "mouthClose"),
)
_SPEECH = ("mouthFunnel", "mouthLowerDown", "cornerOut", "mouthShrugUpper")


@dataclass(frozen=True, eq=False)
class Action:
    """`intensities` has a row per AU, with left and right; `others` are weights of shapes.

    AU25 is how far the lips try to part. Its label is taken from the gap that results.
    """

    intensities: Floats = field(default_factory=lambda: np.zeros((len(AUS), 2)))
    others: dict[str, float] = field(default_factory=dict)
    kind: str = "rest"
    strength: float = 0.0

    def scaled(self, share: float) -> "Action":
        others = {name: share * weight for name, weight in self.others.items()}
        return Action(share * self.intensities, others, self.kind, share * self.strength)


def action_of(levels: dict[int, float], kind: str = "alone", strength: float = 1.0) -> Action:
    intensities = np.zeros((len(AUS), 2))
    for au, level in levels.items():
        intensities[AT[au]] = min(level, MAX_INTENSITY)
    return Action(intensities, {}, kind, strength)


def draw_action(rng: Generator) -> Action:
    """Partly natural combinations, partly independent AUs, so none is inferred from another."""
    choice = rng.random()
    if choice < 0.05:
        action = Action()
    elif choice < 0.13:
        action = draw_speech(rng)
    elif choice < 0.47:
        action = draw_prototype(rng, str(rng.choice([*PROTOTYPES, "happiness"])))
    else:
        action = _draw_independent(rng, 1 if choice < 0.65 else int(rng.integers(2, 8)))
    if rng.random() < 0.05:
        action.intensities[AT[45]] = min(rng.uniform(1, 7), MAX_INTENSITY)
    return _uneven(rng, action)


def draw_drill(rng: Generator) -> Action:
    """What `draw_action` gives too seldom to be learned: rare shapes, and AUs on one side."""
    if rng.random() < 0.5:
        shapes = rng.choice(_RARE, rng.integers(1, 3), replace=False).tolist()
        return Action(others={name: rng.uniform(0.4, 1) for name in shapes}, kind="independent")
    action = Action(kind="independent")
    for name in rng.choice(SIDED, rng.integers(1, 5), replace=False).tolist():
        action.intensities[AUS.index(name), rng.integers(2)] = rng.uniform(2, MAX_INTENSITY)
    return action


def draw_stillness(rng: Generator) -> Action:
    """Rest and blinks, which teach that a turn, a nod or a blink moves nothing else."""
    return action_of({45: rng.uniform(2, 7)}) if rng.random() < 0.3 else Action()


def draw_prototype(rng: Generator, name: str) -> Action:
    variants = PROTOTYPES[name]
    strength = rng.uniform(0.2, 1.0)
    levels = {
        au: MAX_INTENSITY * strength * rng.uniform(0.8 if chance == 1 else 0.45, 1.15)
        for au, chance in variants[rng.integers(len(variants))].items()
        if rng.random() < chance
    }
    return action_of(_possible(rng, levels), name, strength)


def draw_speech(rng: Generator) -> Action:
    levels = {25: rng.uniform(0, 3), 26: rng.uniform(-1, 3), 18: rng.uniform(-4, 3)}
    action = action_of({au: max(level, 0) for au, level in levels.items()}, "speech", 0.0)
    others = {str(name): rng.uniform(0, 0.5) for name in rng.choice(_SPEECH, 2, replace=False)}
    return replace(action, others=others)


def _draw_independent(rng: Generator, count: int) -> Action:
    aus = rng.choice(list(AT), count, replace=False).tolist()
    action = action_of(_possible(rng, {au: rng.uniform(0.7, 5.3) for au in aus}), "independent")
    if rng.random() < 0.35 and not set(aus) & set(_CLOSING):
        action.others[str(rng.choice(_RARE))] = rng.uniform(0.2, 0.9)
    return action


def _possible(rng: Generator, levels: dict[int, float]) -> dict[int, float]:
    """Drop what cannot be done together."""
    if levels.keys() & {24, 28} and levels.keys() & {*_OPENING, 10}:
        dropped = _CLOSING if rng.random() < 0.5 else (*_OPENING, 10)
        levels = {au: level for au, level in levels.items() if au not in dropped}
    if 28 in levels:
        levels = {au: level for au, level in levels.items() if au not in (18, 23, 24)}
    if 18 in levels:
        levels = {au: level for au, level in levels.items() if au not in (20, 23, 24, 27)}
    return levels


def _uneven(rng: Generator, action: Action) -> Action:
    """Weaken one side: always slightly, and now and then, for all AUs alike, a great deal."""
    side = rng.integers(2)
    lopsided = rng.random() < (0.25 if action.kind == "independent" else 0.04)
    for name in SIDED:
        row = action.intensities[AUS.index(name)]
        if lopsided:
            row[side] *= max(rng.uniform(-0.4, 0.7), 0)
        elif name != "AU45":
            row[rng.integers(2)] *= rng.uniform(0.85, 1)
    return action

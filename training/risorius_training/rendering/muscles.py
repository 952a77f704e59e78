"""From AU intensities to a moved mesh, and to the labels that describe what moved."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from risorius.arrays import Floats
from risorius.aus import MAX_INTENSITY
from risorius_training.rendering.actions import AT, AUS, Action
from risorius_training.rendering.head import Head
from risorius_training.rendering.people import Person
from risorius_training.rendering.wrinkles import WRINKLED

# The shapes that make each AU, with the range of their weight at intensity 5. Each person draws
# their own weights, so that no one shape is the AU.
_RECIPES: dict[int, dict[str, tuple[float, float]]] = {
    1: {"browInnerUp": (0.9, 1.35), "browSlant": (0.4, 1.1)},
    2: {"browOuterUp": (0.65, 1.05), "browLift": (0.3, 0.9)},
    4: {"browDown": (0.7, 1.3), "browKnit": (0.5, 1.2), "browPinch": (0.3, 1.1)},
    5: {"eyeWide": (1.15, 1.5), "eyeSquint": (-0.35, 0.0)},
    6: {"cheekRaiser": (0.8, 1.3), "cheekSquint": (0.5, 0.9)},
    7: {"eyeSquint": (1.3, 1.7), "eyeBlink": (0.15, 0.4)},
    9: {"noseSneer": (0.9, 1.2), "browKnit": (0.0, 0.3), "mouthShrugUpper": (-1.0, 0.0)},
    10: {"mouthUpperUp": (0.8, 1.15), "noseSneer": (0.0, 0.15), "mouthShrugUpper": (-0.6, 0.0)},
    12: {"mouthSmile": (0.85, 1.2), "cornerOut": (0.1, 1.2), "cornerUp": (-0.7, 0.1)},
    14: {"mouthDimple": (1.1, 1.5), "cornerOut": (0.0, 0.6), "cornerUp": (-0.6, 0.0)},
    15: {"mouthFrown": (1.0, 1.5), "cornerUp": (-0.7, -0.1), "cornerOut": (-0.5, 0.1)},
    17: {"mouthShrugLower": (0.85, 1.2), "mouthLift": (0.3, 1.0)},
    18: {"mouthPucker": (0.8, 1.15), "mouthFunnel": (0.0, 0.35), "lipsNarrow": (0.0, 0.6)},
    20: {"mouthStretch": (0.9, 1.3), "cornerOut": (0.1, 0.7), "cornerUp": (-0.1, 0.4)},
    23: {"lipsNarrow": (0.7, 1.5), "lipsThin": (0.8, 1.25), "lipsBulge": (0.0, 0.6)},
    24: {"mouthPress": (1.0, 1.7), "lipsThin": (0.9, 1.3), "lipsBulge": (0.5, 1.3)},
    28: {"mouthRollLower": (0.95, 1.15), "mouthRollUpper": (0.95, 1.15), "lipsThin": (0.2, 0.6)},
}
_WITH_A_SMILE = {"lipsThin": 0.6, "noseWide": 1.2, "noseSneer": 0.12, "cheekSquint": 0.2}
_JAW_DROP = 0.42  # The weight of jawOpen at AU26 = 5; beyond it, the jaw is pulled: AU27.
_FULL_GAP_CM = 1.5
_TOUCHING_CM = 0.07
_SIDES = ("_L", "_R")
_UPPER_LIP, _LOWER_LIP = [61, 62, 63], [67, 66, 65]
_LIDS = {"_L": ([43, 44], [47, 46]), "_R": ([37, 38], [41, 40])}


@dataclass(frozen=True, eq=False)
class Movement:
    vertices: Floats
    intensities: Floats  # (len(AUS), 2): left, right.
    weights: dict[str, float]
    wrinkles: Floats  # (len(WRINKLED), 2)
    closure: Floats  # Of the left and right upper lids, 0 to 1.


class Muscles:
    def __init__(self, head: Head, shapes: dict[str, Floats]) -> None:
        self._head = head
        self._shapes = shapes
        self._at_landmarks = {name: shape[head.landmarks, 1] for name, shape in shapes.items()}

    def move(self, person: Person, action: Action, look_deg: tuple[float, float]) -> Movement:
        """`look_deg` is the eyes' turn in the head: to the subject's left, and up."""
        habits = np.random.default_rng(person.seed)
        shares = action.intensities / MAX_INTENSITY
        weights: dict[str, float] = defaultdict(float)
        for au, recipe in _RECIPES.items():
            for name, limits in recipe.items():
                self._add(weights, name, habits.uniform(*limits) * shares[AT[au]])
        for name, weight in action.others.items():
            self._add(weights, name, np.full(2, weight))
        for name, most in _WITH_A_SMILE.items():
            self._add(weights, name, habits.uniform(0, most) * shares[AT[12]])

        labels = action.intensities.copy()
        labels[[AT[26], AT[27]]] = _open_jaw(weights, shares)
        labels[AT[25]] = self._part_lips(weights, shares, habits.uniform(0.5, 1.2, 2))
        closure = self._move_lids(weights, person, shares[AT[45]], look_deg)
        for hidden_by_lid in (5, 7):
            labels[AT[hidden_by_lid]] *= 1 - shares[AT[45]] ** 2

        vertices = person.vertices.copy()
        for name, weight in weights.items():
            if abs(weight) > 1e-3:
                vertices += np.float32(weight) * self._shapes[name]
        folds = shares[[AUS.index(kind) for kind in WRINKLED]]
        folds[WRINKLED.index("AU10")] += 0.6 * shares[AT[9]]
        folds[WRINKLED.index("AU07")] += 0.5 * shares[AT[6]] + 0.3 * shares[AT[12]]
        wrinkles = 1.5 * np.tanh(np.hypot(person.etched, person.wrinkling * folds) / 1.5)
        return Movement(vertices, labels, dict(weights), wrinkles, closure)

    def _add(self, weights: dict[str, float], name: str, left_right: Floats) -> None:
        if name in self._shapes:
            weights[name] += float(left_right.mean())
        else:
            for side, weight in zip(_SIDES, left_right.tolist(), strict=True):
                weights[name + side] += weight

    def _widening(self, weights: dict[str, float], upper: list[int], lower: list[int]) -> float:
        """How far `weights` draw two rows of landmarks apart, in cm."""
        moved = sum(weight * self._at_landmarks[name] for name, weight in weights.items())
        return float(np.mean(np.take(moved, upper) - np.take(moved, lower)))

    def _part_lips(self, weights: dict[str, float], shares: Floats, reach: Floats) -> float:
        """Part the lips as asked, stop them passing through each other, and return AU25."""
        parting, smile = shares[AT[25], 0], shares[AT[12]].mean()
        weights["mouthShrugUpper"] += parting * reach[0] * (0.35 + 0.65 * smile)
        self._add(weights, "mouthUpperUp", 0.3 * parting * reach[0] * shares[AT[12]])
        self._add(weights, "mouthLowerDown", np.full(2, parting * reach[1] * 1.35))
        gap = self._widening(weights, _UPPER_LIP, _LOWER_LIP)
        if gap < 0 and not shares[AT[28], 0]:
            lift = self._widening({"mouthShrugUpper": 1}, _UPPER_LIP, _LOWER_LIP)
            weights["mouthShrugUpper"] += max(-gap - 0.15, 0) / lift
        opening = np.clip((gap - _TOUCHING_CM) / _FULL_GAP_CM, 0, 1)
        return float(MAX_INTENSITY * opening**0.5)

    def _move_lids(
        self, weights: dict[str, float], person: Person, blink: Floats, look: tuple[float, float]
    ) -> Floats:
        """Let the lids follow the gaze, then close the share `blink` of what is still open."""
        across, up = look
        heights = person.vertices[self._head.landmarks, 1]
        for side, outward, share in zip(_SIDES, (across, -across), blink.tolist(), strict=True):
            weights["eyeLookOut" + side], weights["eyeLookIn" + side] = _split(outward / 35)
            weights["eyeLookUp" + side], weights["eyeLookDown" + side] = _split(up / 48)
            upper, lower = _LIDS[side]
            opening = np.mean(heights[upper] - heights[lower])
            opening += self._widening(weights, upper, lower)
            travel = -self._widening({"eyeBlink" + side: 1}, upper, lower)
            # Only a blink shuts the eye: whatever else narrows it leaves a slit.
            closing = share * opening + min(opening - 0.15, 0) * (1 - share)
            weights["eyeBlink" + side] += float(closing) / travel
        return np.clip(
            [weights["eyeBlink" + s] + 0.7 * weights["eyeLookDown" + s] for s in _SIDES], 0, 1
        )


def _split(value: float) -> tuple[float, float]:
    return max(value, 0.0), max(-value, 0.0)


def _open_jaw(weights: dict[str, float], shares: Floats) -> Floats:
    """Set the jaw, and return AU26 and AU27. As the stretch grows, the drop falls to 3."""
    drop, stretch = shares[AT[26], 0], shares[AT[27], 0]
    jaw = _JAW_DROP + (1.05 - _JAW_DROP) * stretch if stretch else _JAW_DROP * drop
    # With the lips shut, mouthClose only undoes what the jaw does to them.
    sealed = weights["mouthClose"] = min(weights["mouthClose"], 0.35)
    jaw = weights["jawOpen"] = max(jaw, sealed)
    levels = [[max(1 - stretch, 0.6) if stretch else jaw / _JAW_DROP], [stretch]]
    return np.asarray(np.multiply(MAX_INTENSITY, levels))

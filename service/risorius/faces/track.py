"""What is remembered of one face, and whether a sighting shows it again.

An id goes with a face's place and its look together. Place alone would hand one person's id to
another at a crossing, or at a cut between two people in the same chair.
"""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

from risorius.arrays import Floats, Image
from risorius.faces.face import Face
from risorius.faces.finder import SURE_PRESENCE
from risorius.faces.likeness import look_of, unlikeness
from risorius.faces.liveness import Liveness
from risorius.faces.scene import Scene
from risorius.faces.shrinking import rescaled

# A unit vector of what lasts in a face. One person's have a high dot product.
Traits = Callable[[Image, Face], Floats]

RECENT_S = 5.0  # For so long, where a face was still says something about who it is.

# Limits on `unlikeness`. One face changes by under 0.055 from frame to frame, and 99 times in 100
# by under 0.15 in a second; two people in one studio differ by over 0.095, 98 times in 100.
STEADY = 0.055
_SURELY_SAME = 0.07
_SAME_AT_ONCE = 0.10
_SAME_LATER = 0.15
_AT_ONCE_S, _LATER_S = 0.05, 0.2  # A smile can break out within the second of these.
# Up to each unlikeness, the resemblance of traits that shows one person at any time and place.
_STRANGER, _FAMILIAR = 0.45, 0.68
_RECOGNISED = ((_SURELY_SAME, _STRANGER), (_SAME_LATER, _FAMILIAR), (math.inf, 0.78))

_SIDES_A_SECOND = 3.0  # How fast a face may travel while it is out of sight.
_ALBUM_EVERY_S = 0.25
_ALBUM_SIZE = 8
_TRAITS_EVERY_S = 0.4, 10.0  # For a new face, and for one that has been there a while.


class Sighting:
    """A face in a frame: `seen` as it was fitted, and `face` in the tracker's pixels.

    `image` is `zoom` times the tracker's size, and has its corner at the tracker's `x`, `y`.
    """

    __slots__ = ("_traits", "face", "look", "seen")

    def __init__(
        self, image: Image, face: Face, zoom: float = 1, x: float = 0.0, y: float = 0.0
    ) -> None:
        self.face = rescaled(face, 1 / zoom, x, y)
        self.look = look_of(image, face)
        self.seen = image, face
        self._traits: Floats | None = None

    def traits(self, measure: Traits) -> Floats:
        if self._traits is None:
            self._traits = measure(*self.seen)
        return self._traits


class Track:
    """It has an `id` once it has been measured. Until then it is only known to be there."""

    def __init__(
        self, sighting: Sighting, scene: Scene, timestamp: float, traits: Traits | None
    ) -> None:
        self.id: int | None = None
        self.face, self.look, self.scene = sighting.face, sighting.look, scene
        self.born_at = self.seen_at = self._pictured_at = self._traits_due = timestamp
        self._box_before = self.face.box
        self.measured_s = 0.0
        self.has_been_clear = self.face.presence > SURE_PRESENCE
        self.past_a_cut = False
        self.is_adrift = False  # The last region did not hold it, so `face` is a poor guide.
        self.is_wanted = False  # It resembles someone whom the user has asked for.
        self.has_yielded = False  # Its seat, for seeming to be a picture.
        self.liveness = Liveness(timestamp)
        # Earlier looks: the last one before a loss is often turned away or half hidden.
        self._album = deque([self.look], maxlen=_ALBUM_SIZE)
        self._measure_traits = traits
        self._traits: Floats | None = None  # Their sum.

    def see(self, sighting: Sighting, scene: Scene, timestamp: float, *, alone: bool) -> None:
        self._box_before = self.face.box
        self.face, self.look, self.scene = sighting.face, sighting.look, scene
        self.seen_at, self.past_a_cut, self.is_adrift = timestamp, False, False
        self.has_been_clear |= self.face.presence > SURE_PRESENCE
        if not alone:
            return
        self.liveness.see(*sighting.seen, timestamp)
        if timestamp - self._pictured_at >= _ALBUM_EVERY_S:
            self._album.append(self.look)
            self._pictured_at = timestamp
        if self._measure_traits and self.traits_are_due(timestamp):
            traits = sighting.traits(self._measure_traits)
            self._traits = traits if self._traits is None else self._traits + traits
            soonest, latest = _TRAITS_EVERY_S
            self._traits_due = timestamp + min(max(timestamp - self.born_at, soonest), latest)

    @property
    def last_step_sides(self) -> float:
        return self._box_before.sides_to(self.face.box)

    def traits_are_due(self, timestamp: float) -> bool:
        return self._measure_traits is not None and timestamp > self._traits_due

    def change(self, sighting: Sighting) -> float:
        """How unlike the last look it is."""
        return unlikeness(self.look, sighting.look, _SAME_AT_ONCE)

    def is_steady(self, sighting: Sighting) -> bool:
        """Whether all of it is as it was. Damage to a frame can spoil the chin alone."""
        return unlikeness(self.look, sighting.look, math.inf) <= STEADY

    def goes_on_as(self, sighting: Sighting, timestamp: float) -> bool:
        return self._fits(unlikeness(self.look, sighting.look, _SURELY_SAME), sighting, timestamp)

    def mismatch(self, sighting: Sighting, timestamp: float) -> float | None:
        """None unless this may be the same face; then lower for a likelier one."""
        resemblance = self._resemblance(sighting)
        is_recent = timestamp - self.seen_at <= RECENT_S
        is_strange = resemblance is not None and resemblance < _STRANGER
        if is_strange and not is_recent:
            return None
        unlike = self._unlike(sighting)
        nearest = min(unlike, unlikeness(self.look, sighting.look, 0.0))
        fits = is_recent and self._fits(nearest, sighting, timestamp)
        fits &= nearest < _SAME_AT_ONCE or not is_strange
        if not fits and not _is_recognised(unlike, resemblance):
            return None
        # Place only decides between faces that look the same.
        return unlike + 0.02 * min(self.sides_from(sighting), 3) + 0.1 * (1 - (resemblance or 0.6))

    def is_surely(self, sighting: Sighting, *, by_traits: bool) -> bool:
        resemblance = self._resemblance(sighting) if by_traits else None
        return _is_recognised(self._unlike(sighting), resemblance)

    def sides_from(self, sighting: Sighting) -> float:
        return self.face.box.sides_to(sighting.face.box)

    def _resemblance(self, sighting: Sighting) -> float | None:
        if self._measure_traits is None or self._traits is None:
            return None
        traits = sighting.traits(self._measure_traits)
        return float(self._traits @ traits / np.linalg.norm(self._traits))

    def _unlike(self, sighting: Sighting) -> float:
        return min(unlikeness(look, sighting.look, 0.0) for look in self._album)

    def _fits(self, unlike: float, sighting: Sighting, timestamp: float) -> bool:
        """Whether a face may be so unlike its earlier self, given where and when it is seen."""
        elapsed_s = timestamp - self.seen_at
        if unlike < _SURELY_SAME:
            return True
        if self.past_a_cut or self.sides_from(sighting) > 1 + _SIDES_A_SECOND * elapsed_s:
            return False
        lateness = min(max((elapsed_s - _AT_ONCE_S) / (_LATER_S - _AT_ONCE_S), 0), 1)
        if unlike >= _SAME_AT_ONCE + (_SAME_LATER - _SAME_AT_ONCE) * lateness:
            return False
        # A clear face that has changed all over in an instant may be another, in the same light.
        is_suspect = lateness < 0.5 and sighting.face.presence > SURE_PRESENCE
        resemblance = self._resemblance(sighting) if is_suspect else None
        return resemblance is None or resemblance >= _FAMILIAR


def _is_recognised(unlike: float, resemblance: float | None) -> bool:
    if resemblance is None:
        return unlike < _SURELY_SAME
    return any(unlike < most and resemblance >= least for most, least in _RECOGNISED)

"""When to look at the rest of the picture while every seat is taken.

A lone face in a room where nothing else moves should cost next to nothing more than its mesh.
"""

import math

from risorius.arrays import Image
from risorius.faces.crop import Box
from risorius.faces.scene import Scene
from risorius.faces.track import Sighting, Track

_ALERT_S, _ALERT_FRAMES = 0.1, 2  # Between looks, while another face is new or on the move.
_NEW_S = 2.0
_MOVING_SIDES = 0.05
_OTHERS_AT_PACE = 4  # More of them slow the pace in proportion.
_SOONEST_S, _LATEST_S = 0.25, 3.0  # Otherwise the wait doubles while the room stirs.
_FRAMES = 4
_UNPROMPTED_S = 10.0
_REMOTE_WAIT_S = 1.0  # Where each check costs a client the sending of a whole frame.
_UNDER_WAY_S = 0.3


class Lookout:
    def __init__(self) -> None:
        self._scene: Scene | None = None
        self._looked_at = self._checked_at = -math.inf
        self._asked_at = math.inf
        self._frames = 0
        self._wait_s = _SOONEST_S
        self._is_alert = self._is_disturbed = self._has_looked = False

    def note_disturbance(self, timestamp: float, track: Track) -> None:
        """A face's look changed faster than faces do, so someone may be passing in front."""
        if timestamp - track.seen_at <= _ALERT_S:
            self._is_disturbed = True

    def note_look(self, scene: Scene, timestamp: float, seen: dict[Track, Sighting]) -> None:
        self._scene, self._frames, self._is_disturbed = scene, 0, False
        self._looked_at = self._checked_at = timestamp
        self._asked_at = math.inf
        self._is_alert = len(seen) > 1 and any(
            timestamp - track.born_at < _NEW_S
            or (track.id is None and track.sides_from(sighting) > _MOVING_SIDES)
            for track, sighting in seen.items()
        )

    def note_window(self) -> None:
        self._frames += 1

    def needs_whole_frame(self, timestamp: float, n_others: int) -> bool:
        """Whether `is_due` would have anything to decide."""
        slower = max(n_others / _OTHERS_AT_PACE, 1)
        frames = (self._frames + 1) / slower
        if self._is_urgent(n_others):
            return timestamp - self._looked_at >= _ALERT_S * slower and frames >= _ALERT_FRAMES
        return timestamp - self._checked_at >= self._wait_s * slower and frames >= _FRAMES

    def asks_for_whole_frame(self, timestamp: float, n_others: int) -> bool:
        """Of a client. For a routine check it asks once, and insists only if none has come."""
        is_needed = self.needs_whole_frame(timestamp, n_others)
        if not is_needed or self._is_urgent(n_others):
            return is_needed
        if self._has_looked and timestamp - self._checked_at < _REMOTE_WAIT_S:
            return False
        self._asked_at = min(self._asked_at, timestamp)
        return not 0 < timestamp - self._asked_at < _UNDER_WAY_S

    def is_due(
        self, image: Image, scene: Scene, timestamp: float, seated: list[Track], n_others: int
    ) -> bool:
        self._is_disturbed |= scene.follows_a_cut
        is_time, is_urgent = self.needs_whole_frame(timestamp, n_others), self._is_urgent(n_others)
        self._frames, self._is_disturbed = self._frames + 1, False
        if is_urgent or not is_time:
            return is_time
        self._checked_at, self._asked_at = timestamp, math.inf
        bodies = [_body(track.face.box, len(image)) for track in seated]
        stirs = scene.differs_outside(self._scene or scene, bodies, image)
        self._wait_s = min(2 * self._wait_s, _LATEST_S) if stirs else _SOONEST_S
        # The search that filled the seats passed over small faces, so the first look is a must.
        is_first, self._has_looked = not self._has_looked, True
        is_long_ago = timestamp - self._looked_at >= (_LATEST_S if n_others else _UNPROMPTED_S)
        return stirs or is_first or is_long_ago

    def _is_urgent(self, n_others: int) -> bool:
        return self._is_disturbed or (self._is_alert and n_others > 0)


def _body(face: Box, height: int) -> Box:
    return Box(face.x - face.width / 2, face.y - face.height / 2, 2 * face.width, 2 * height)

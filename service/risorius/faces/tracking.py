"""Following faces through a sequence, each under a stable id.

An id goes with a face's place and its look together. Place alone would hand one person's id to
another at a crossing, or at a cut between two people in the same chair.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from risorius.arrays import Floats, Image
from risorius.faces.face import Face
from risorius.faces.finder import FaceFinder, is_duplicate
from risorius.faces.likeness import look_of, unlikeness
from risorius.faces.shrinking import choose_shrink, rescaled
from risorius.jit import kernel

MEMORY_S = 5.0  # A face lost for no longer than this gets its id back.
_SEARCH_HARD_S = 0.5
_SEARCH_EVERY_S = 0.25
_SEARCH_EVERY_FRAMES = 8
_CUT_DIFFERENCE = 30.0  # Mean change of grey level, out of 255.
_THUMBNAIL = 12, 16

# Limits on `unlikeness`. One face changes by under 0.055 from frame to frame, and 99 times in 100
# by under 0.15 in a second; two people in one studio differ by over 0.095, 98 times in 100.
_SURELY_SAME = 0.07
_SAME_AT_ONCE = 0.10
_SAME_LATER = 0.15
_AT_ONCE_S, _LATER_S = 0.05, 0.2  # A smile can break out within the second of these.

_SIDES_A_SECOND = 3.0  # How fast a face may travel while it is out of sight.
_CROWDED_OVERLAP = 0.15
_ALBUM_EVERY_S = 0.25
_ALBUM_SIZE = 8
_YOUNG_S = 1.0


class _Sighting(NamedTuple):
    face: Face
    look: Floats


class _Track:
    def __init__(self, sighting: _Sighting, timestamp: float) -> None:
        self.face, self.look = sighting
        self.born_at = self.seen_at = self._pictured_at = timestamp
        self.past_a_cut = False
        # Earlier looks: the last one before a loss is often turned away or half hidden.
        self._album = deque([self.look], maxlen=_ALBUM_SIZE)

    def see(self, sighting: _Sighting, timestamp: float, *, alone: bool) -> None:
        self.face, self.look = sighting
        self.seen_at, self.past_a_cut = timestamp, False
        if alone and timestamp - self._pictured_at >= _ALBUM_EVERY_S:
            self._album.append(self.look)
            self._pictured_at = timestamp

    def unlike(self, sighting: _Sighting) -> float:
        return min(unlikeness(look, sighting.look, 0.0) for look in self._album)

    def limit(self, sighting: _Sighting, timestamp: float) -> float:
        """How unlike its earlier self this face may be, given where and when it is seen."""
        elapsed_s = timestamp - self.seen_at
        if self.past_a_cut or self.sides_from(sighting) > 1 + _SIDES_A_SECOND * elapsed_s:
            return _SURELY_SAME
        lateness = min(max((elapsed_s - _AT_ONCE_S) / (_LATER_S - _AT_ONCE_S), 0), 1)
        return _SAME_AT_ONCE + (_SAME_LATER - _SAME_AT_ONCE) * lateness

    def goes_on_as(self, sighting: _Sighting, timestamp: float) -> bool:
        limit = self.limit(sighting, timestamp)
        return unlikeness(self.look, sighting.look, limit) < limit

    def sides_from(self, sighting: _Sighting) -> float:
        box = sighting.face.box
        return math.dist(self.face.box.centre, box.centre) / box.side


class Tracker:
    """Runs the mesh on each known face, and a detector only to find new or lost ones."""

    def __init__(self, finder: FaceFinder, max_faces: int = 1, first_id: int = 0) -> None:
        self._finder = finder
        self._max_faces = max_faces
        self._tracks: dict[int, _Track] = {}
        self._visible: list[Face] = []
        self.next_id = first_id
        self._searched_at = -math.inf
        self._frames_unsearched = 0
        self._thumbnail: Image = np.empty((0, 0, 3), np.uint8)
        self._shrink = 1

    @property
    def remembered(self) -> frozenset[int]:
        """The ids that may yet come back."""
        return frozenset(self._tracks)

    def shrink_for(self, longer_side: int) -> int:
        """How many times smaller the next picture may be decoded."""
        sides = [face.box.side * self._shrink for face in self._visible]
        return choose_shrink(longer_side, sides, len(sides) < self._max_faces, self._shrink)

    def update(self, image: Image, timestamp: float, shrink: int = 1) -> list[Face]:
        """The faces, in the pixels of `image`, which is `shrink` times smaller than its source."""
        if shrink != self._shrink:
            for track in self._tracks.values():
                track.face = rescaled(track.face, self._shrink / shrink)
            self._visible = [self._tracks[face.id].face for face in self._visible]
            self._shrink = shrink
        if self._is_cut(image):
            self._searched_at = -math.inf
            for track in self._tracks.values():
                track.past_a_cut = True
        known, unknown = self._follow(image, timestamp)
        self._tracks = {
            face_id: track
            for face_id, track in self._tracks.items()
            if face_id in known or timestamp - track.seen_at <= MEMORY_S
        }
        faces = [sighting.face for sighting in (*known.values(), *unknown)]
        if len(faces) < self._max_faces:
            found = self._search(image, timestamp, faces)
            unknown += [_Sighting(face, look_of(image, face)) for face in found]
            faces += found
        if len(self._tracks) > len(known):
            self._reunite(known, timestamp)
        if unknown:
            self._identify(unknown, known, timestamp)
        for face_id, sighting in known.items():
            sighting.face.id = face_id
            alone = not any(_overlap(sighting.face, other) for other in faces)
            self._tracks[face_id].see(sighting, timestamp, alone=alone)
        self._visible = sorted(faces, key=lambda face: face.id)
        return self._visible

    def _follow(
        self, image: Image, timestamp: float
    ) -> tuple[dict[int, _Sighting], list[_Sighting]]:
        """The faces at the last frame's places: by id if they are the same, else in a list."""
        known: dict[int, _Sighting] = {}
        unknown: list[_Sighting] = []
        for previous in self._visible:
            track = self._tracks[previous.id]
            sighting = self._sight(image, previous)
            if sighting and not track.goes_on_as(sighting, timestamp):
                sighting = self._sight(image, sighting.face)  # After a jump the first fit is loose.
                if sighting and not track.goes_on_as(sighting, timestamp):
                    unknown.append(sighting)
                    continue
            if sighting and self._is_crowded(sighting, timestamp):
                unknown.append(sighting)
            elif sighting:
                known[previous.id] = sighting
        distinct = [sighting.face for sighting in known.values()]
        kept = []
        for sighting in unknown:
            if not is_duplicate(sighting.face, distinct):
                distinct.append(sighting.face)
                kept.append(sighting)
        return known, kept

    def _sight(self, image: Image, previous: Face) -> _Sighting | None:
        face = self._finder.follow(image, previous)
        return _Sighting(face, look_of(image, face)) if face else None

    def _is_crowded(self, sighting: _Sighting, timestamp: float) -> bool:
        """Whether the mesh may have slid onto another face."""
        return any(
            track.face.id != sighting.face.id
            and timestamp - track.seen_at <= _SEARCH_HARD_S
            and _overlap(track.face, sighting.face)
            for track in self._tracks.values()
        )

    def _search(self, image: Image, timestamp: float, faces: list[Face]) -> list[Face]:
        self._frames_unsearched += 1
        recent = sum(timestamp - track.seen_at <= _SEARCH_HARD_S for track in self._tracks.values())
        thorough = (
            recent > len(faces)
            or timestamp - self._searched_at >= _SEARCH_EVERY_S
            or self._frames_unsearched >= _SEARCH_EVERY_FRAMES
        )
        if thorough:
            self._searched_at, self._frames_unsearched = timestamp, 0
        elif faces:
            return []
        return self._finder.find(image, self._max_faces, known=faces, thorough=thorough)

    def _identify(
        self, unknown: list[_Sighting], known: dict[int, _Sighting], timestamp: float
    ) -> None:
        """Give each face the likeliest free id, or a new one, and add it to `known`."""
        pairs = []
        for number, sighting in enumerate(unknown):
            for face_id in self._tracks.keys() - known.keys():
                track = self._tracks[face_id]
                unlike = track.unlike(sighting)
                if unlike < track.limit(sighting, timestamp) or track.goes_on_as(
                    sighting, timestamp
                ):
                    # Place only decides between faces that look the same.
                    pairs.append((unlike + 0.02 * track.sides_from(sighting), number, face_id))
        waiting = dict(enumerate(unknown))
        for _, number, face_id in sorted(pairs):
            if number in waiting and face_id not in known:
                known[face_id] = waiting.pop(number)
        for sighting in waiting.values():
            known[self.next_id] = sighting
            self._tracks[self.next_id] = _Track(sighting, timestamp)
            self.next_id += 1

    def _reunite(self, known: dict[int, _Sighting], timestamp: float) -> None:
        """A face that came back half hidden got a new id; in full view it regains its own."""
        for young_id, sighting in list(known.items()):
            born_at = self._tracks[young_id].born_at
            if timestamp - born_at > _YOUNG_S:
                continue
            lost = [(t.unlike(sighting), i) for i, t in self._tracks.items() if t.seen_at < born_at]
            unlike, old_id = min(lost, default=(math.inf, 0))
            if unlike < _SURELY_SAME and old_id not in known:
                known[old_id] = known.pop(young_id)
                del self._tracks[young_id]

    def _is_cut(self, image: Image) -> bool:
        self._thumbnail, change = _thumbnail_and_change(image, self._thumbnail)
        return change > _CUT_DIFFERENCE


@kernel
def _thumbnail_and_change(image: Image, previous: Image) -> tuple[Image, float]:
    """A grid of pixels, and their mean absolute difference from `previous`, if there is one."""
    rows, columns = _THUMBNAIL
    thumbnail = np.empty((rows, columns, 3), np.uint8)
    total = 0
    for row in range(rows):
        for column in range(columns):
            for c in range(3):
                level = image[row * len(image) // rows, column * image.shape[1] // columns, c]
                thumbnail[row, column, c] = level
                if len(previous):
                    total += abs(int(np.int64(level) - np.int64(previous[row, column, c])))
    return thumbnail, total / thumbnail.size


def _overlap(face: Face, other: Face) -> bool:
    return face is not other and face.box.overlap(other.box) > _CROWDED_OVERLAP

"""Which faces are measured, when there may be more than `max_faces`.

A seat is kept for a face that is briefly lost, and goes back to it when it returns. A picture gives
its seat up to a living face, and so does a print on clothes, although it moves.
"""

from collections.abc import Container

from risorius.arrays import Image
from risorius.faces.finder import SURE_PRESENCE
from risorius.faces.scene import Scene
from risorius.faces.track import RECENT_S, Track

_KEPT_S = 2.0
_MOMENT_S = 0.3
_SENIORITY = 0.1  # A face that had its seat for a smaller share of the holder's time passed by.
_STILL_FOR_S = 1.0  # Before a face yields to a smaller one: a calm person is still for a moment.
_CHEST_SIDES = 3.0  # How far it reaches below the chin.


class Seating:
    def __init__(self, max_faces: int, first_id: int) -> None:
        self.seated: list[Track] = []
        self.absent: list[Track] = []  # Lost while seated, and not replaced since.
        self.next_id = first_id
        self._max_faces = max_faces
        self._before = self._timestamp = 0.0

    @property
    def has_room(self) -> bool:
        return len(self.seated) < self._max_faces

    def pass_time(self, seen: Container[Track], timestamp: float) -> None:
        self._before, self._timestamp = self._timestamp, timestamp
        for track in self.seated:
            if track in seen:
                track.measured_s += timestamp - self._before

    def update(self, in_view: list[Track], lost: list[Track], image: Image, scene: Scene) -> None:
        """Only for a frame in which all of `in_view` were followed: any of them may be seated."""
        if in_view == self.seated:
            return
        self.absent += [track for track in self.seated if track not in in_view]
        self.seated = [track for track in self.seated if track in in_view]
        waiting = [track for track in in_view if track not in self.seated]
        if len(waiting) > 1 and len(in_view) > self._max_faces:
            waiting.sort(key=lambda track: self._priority(track, in_view))
        for track in waiting:
            if self.has_room:
                if track in self.absent or self._finds_seat(track, in_view + lost, image, scene):
                    self._seat(track)
            elif holder := next((h for h in self.seated[::-1] if _outranks(track, h)), None):
                holder.has_yielded = not _was_there_first(track, holder)
                self.seated.remove(holder)
                self._seat(track)
        self.seated.sort(key=lambda track: track.id or 0)
        room = self._max_faces - len(self.seated)
        self.absent = self.absent[-room:] if room else []

    def merge(self, young: Track, old: Track) -> None:
        """The two have proved to be one face."""
        self.seated = [old if track is young else track for track in self.seated]
        self.seated.sort(key=lambda track: track.id or 0)
        self.absent = [track for track in self.absent if track not in (young, old)]

    def _priority(self, track: Track, in_view: list[Track]) -> tuple[bool, ...]:
        """Lowest first. Ties stay in the order of finding, which is largest first."""
        is_picture = track.liveness.is_picture()
        is_print = any(_is_worn_by(track, other) for other in in_view)
        return not track.is_wanted, is_print, track not in self.absent, is_picture, track.id is None

    def _seat(self, track: Track) -> None:
        if track.id is None:
            track.id, self.next_id = self.next_id, self.next_id + 1
        if track in self.absent:
            self.absent.remove(track)
        self.seated.append(track)

    def _finds_seat(self, track: Track, others: list[Track], image: Image, scene: Scene) -> bool:
        if len(self.seated) + len(self.absent) < self._max_faces:
            return True
        for lost in self.absent:
            if self._has_replaced(track, lost, others) or not self._is_kept_from(
                track, lost, image, scene
            ):
                self.absent.remove(lost)
                return True
        return False

    def _has_replaced(self, track: Track, lost: Track, others: list[Track]) -> bool:
        """Whether it is a new face in the lost one's place, and not that one half hidden."""
        box = track.face.box
        if track.born_at <= lost.seen_at or not box.overlap(lost.face.box):
            return False
        someone_passes = any(
            other is not lost
            and other.born_at <= lost.seen_at
            and self._timestamp - other.seen_at <= _MOMENT_S
            and box.overlap(other.face.box) > 0
            for other in others
        )
        is_clear = (
            track.face.presence > SURE_PRESENCE or self._timestamp - track.born_at >= _MOMENT_S
        )
        return is_clear and not someone_passes

    def _is_kept_from(self, track: Track, lost: Track, image: Image, scene: Scene) -> bool:
        if _is_worn_by(lost, track) and track.liveness.lives():
            return False
        if _was_there_first(track, lost) and not track.has_yielded:
            return False
        has_arrived = scene.differs_inside(lost.scene, track.face.box, image)
        jumped = (
            track.born_at > lost.seen_at == self._before
            and track.face.box.overlap(lost.face.box) == 0
        )
        if has_arrived and (lost.past_a_cut or jumped):
            return False
        away_s = self._timestamp - lost.seen_at
        if away_s < _KEPT_S:
            return True
        on_the_wall = not has_arrived and not track.liveness.lives()
        return on_the_wall and (away_s < RECENT_S or lost.liveness.has_lived())


def _outranks(track: Track, holder: Track) -> bool:
    if track.is_wanted != holder.is_wanted:
        return track.is_wanted and not _gives_way(track, holder)
    if _is_worn_by(track, holder) or _is_worn_by(holder, track):
        return track.has_been_clear and track.liveness.lives()
    if _was_there_first(track, holder):
        return track.liveness.lives() if track.has_yielded else not _gives_way(track, holder)
    is_smaller = track.face.box.side < holder.face.box.side
    if is_smaller and holder.seen_at - holder.born_at < _STILL_FOR_S:
        return False
    return _gives_way(holder, track)


def _gives_way(track: Track, other: Track) -> bool:
    return other.liveness.lives() and track.liveness.is_picture()


def _is_worn_by(track: Track, other: Track) -> bool:
    """Whether it is something that only looks like a face, on the other's chest."""
    if track.has_been_clear or not other.has_been_clear:
        return False
    (x, y), head = track.face.box.centre, other.face.box
    is_below = 0 < y - head.y - head.height < _CHEST_SIDES * head.side
    return is_below and abs(x - head.centre[0]) < head.side and not other.liveness.is_picture()


def _was_there_first(track: Track, holder: Track) -> bool:
    is_older = track.id is not None and track.id < (holder.id or 0)
    return is_older and track.measured_s >= _SENIORITY * holder.measured_s

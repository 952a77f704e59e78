"""What began or ended in each frame: an AU, a blink, a face's stay."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from risorius.results import Event, FaceResult


class EventLimits(NamedTuple):
    active: float  # An episode begins and ends here.
    least_peak: float
    least_s: float


PRESENT = 1.0  # FACS's lowest grade, A: a trace.
BLINK = "AU45"
# The lids drop this far within `BLINK_CLOSING_S`. Following a downward look, they are slower.
BLINK_DROP = 2.0
BLINK_CLOSING_S = 0.11
LONGEST_BLINK_S = 0.5
LONGEST_BLINK_STEP_S = 0.25  # Between frames further apart, the lids were not watched.
BRIDGED_S = 0.5  # A face that is lost or flagged for less than this keeps its episodes.

LIMITS = EventLimits(PRESENT, 1.5, 0.1)
# Lowered eyes hold the lids part shut, and what is over sooner is a blink or nothing.
CLOSURE_LIMITS = EventLimits(2.0, 2.5, LONGEST_BLINK_S + 0.001)


class EventDetector:
    """One sequence's events. Frames in which a face is flagged say nothing of its AUs."""

    def __init__(self) -> None:
        self._faces: dict[int, _Presence] = {}

    def update(self, timestamp: float, faces: Iterable[FaceResult]) -> list[Event]:
        """Take every frame in order, also those without a face."""
        events: list[Event] = []
        seen = {face["id"]: face for face in faces}
        for face_id in sorted(self._faces.keys() - seen.keys()):
            presence = self._faces[face_id]
            events += presence.miss(timestamp)
            if round(timestamp - presence.seen_at, 3) >= BRIDGED_S:
                events += self._faces.pop(face_id).leave()
        for face_id, face in seen.items():
            if face_id not in self._faces:
                self._faces[face_id] = _Presence(face_id, timestamp)
                events.append({"type": "face_arrived", "face_id": face_id, "onset": timestamp})
            events += self._faces[face_id].see(timestamp, face)
        return events

    def finish(self) -> list[Event]:
        """End all that is open. The detector may then take a new sequence."""
        faces, self._faces = self._faces, {}
        return [event for presence in faces.values() for event in presence.leave()]


def limits_of(au: str) -> EventLimits:
    return CLOSURE_LIMITS if au == BLINK else LIMITS


@dataclass(slots=True)
class _Episode:
    onset: float
    apex: float
    peak: float
    whole: bool
    told: bool = False

    def extend(self, timestamp: float, value: float) -> None:
        if value > self.peak:
            self.apex, self.peak = timestamp, value


class _Presence:
    def __init__(self, face_id: int, timestamp: float) -> None:
        self._id = face_id
        self._arrived_at = self.seen_at = self._usable_at = timestamp
        self._unbroken = False  # Whether the frame before was usable.
        self._open: dict[str, _Episode] = {}
        self._lids = _Lids()

    def see(self, timestamp: float, face: FaceResult) -> Iterator[Event]:
        self.seen_at = timestamp
        if face["flags"]:
            yield from self.miss(timestamp)
            return
        for au, value in face["aus"].items():
            if value >= PRESENT or au in self._open:
                yield from self._follow(au, value, timestamp)
        if BLINK in face["aus"]:
            watched = self._unbroken and timestamp - self._usable_at <= LONGEST_BLINK_STEP_S
            if blink := self._lids.follow(timestamp, face["aus"][BLINK], watched):
                yield {**self._event("blink", BLINK, blink), "offset": timestamp, "whole": True}
        self._usable_at, self._unbroken = timestamp, True

    def miss(self, timestamp: float) -> Iterator[Event]:
        self._unbroken = False
        if round(timestamp - self._usable_at, 3) >= BRIDGED_S:
            yield from self._break_off()

    def leave(self) -> Iterator[Event]:
        yield from self._break_off()
        stay = self._arrived_at, self.seen_at
        yield {"type": "face_left", "face_id": self._id, "onset": stay[0], "offset": stay[1]}

    def _follow(self, au: str, value: float, timestamp: float) -> Iterator[Event]:
        limits, episode = limits_of(au), self._open.get(au)
        active = value >= limits.active
        if episode is None:
            if active:
                self._open[au] = _Episode(timestamp, timestamp, value, self._unbroken)
            return
        episode.extend(timestamp, value)
        until = timestamp if active or self._unbroken else self._usable_at
        lasted = round(until - episode.onset, 3) >= limits.least_s
        if lasted and not episode.told and episode.peak >= limits.least_peak:
            episode.told = True
            yield self._event("au_began", au, episode)
        if not active:
            yield from self._end(au, until, seen=self._unbroken)

    def _break_off(self) -> Iterator[Event]:
        for au in list(self._open):
            yield from self._end(au, self._usable_at, seen=False)

    def _end(self, au: str, offset: float, *, seen: bool) -> Iterator[Event]:
        episode = self._open.pop(au)
        if episode.told:
            whole = episode.whole and seen
            yield {**self._event("au_ended", au, episode), "offset": offset, "whole": whole}

    def _event(
        self, kind: Literal["au_began", "au_ended", "blink"], au: str, episode: _Episode
    ) -> Event:
        return {
            "type": kind,
            "face_id": self._id,
            "au": au,
            "onset": episode.onset,
            "apex": episode.apex,
            "peak": episode.peak,
        }


class _Lids:
    """A blink is a quick drop of the lids from wherever they were, and half the way back up."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, float]] = deque()  # Timestamps and values.
        self._closure: _Episode | None = None
        self._before = 0.0

    def follow(self, timestamp: float, value: float, watched: bool) -> _Episode | None:
        """The blink that ends now, if any. `watched`: the step from the last frame was seen."""
        recent, closure, blink = self._recent, self._closure, None
        if not watched:
            recent.clear()
        while len(recent) > 1 and timestamp - recent[0][0] > BLINK_CLOSING_S:
            recent.popleft()
        if closure:
            closure.extend(timestamp, value)
            too_long = round(timestamp - closure.onset, 3) > LONGEST_BLINK_S
            if too_long or value <= (self._before + closure.peak) / 2:
                blink = closure if watched and not too_long else None
                self._closure = None
                recent.clear()
        elif recent:
            self._before = min(earlier for _, earlier in recent)
            if value - self._before >= BLINK_DROP:
                self._closure = _Episode(timestamp, timestamp, value, whole=True)
        recent.append((timestamp, value))
        return blink

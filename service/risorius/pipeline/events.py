"""Episodes of one AU, found as the frames come: when each began, peaked and ended."""

from collections.abc import Mapping
from dataclasses import dataclass

PRESENT = 1.0  # FACS's lowest grade, A: a trace.
BLINK = "AU45"
LONGEST_BLINK_S = 0.5

# Where an episode begins and ends, what it must reach, and the least seconds that it must last.
# Lowered eyes hold the lids part shut, so a blink is measured from higher up.
LIMITS = (PRESENT, 1.5, 0.1)
BLINK_LIMITS = (2.0, 2.5, 0.0)


@dataclass(slots=True)
class Event:
    au: str
    onset_s: float
    apex_s: float
    offset_s: float  # The first frame after the episode, or the last in which the face was seen.
    peak: float

    @property
    def is_blink(self) -> bool:
        return self.au == BLINK and self.offset_s - self.onset_s <= LONGEST_BLINK_S


class EventFinder:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self._open: dict[str, Event] = {}

    def add(self, timestamp: float, aus: Mapping[str, float]) -> None:
        for au, value in aus.items():
            event = self._open.get(au)
            active = value >= _limits(au)[0]
            if event is None:
                if active:
                    self._open[au] = Event(au, timestamp, timestamp, timestamp, value)
                continue
            event.offset_s = timestamp
            if not active:
                self._close(au)
            elif value > event.peak:
                event.apex_s, event.peak = timestamp, value

    def interrupt(self) -> None:
        """End every open episode: the face was lost, or the video is over."""
        for au in list(self._open):
            self._close(au)

    def _close(self, au: str) -> None:
        event = self._open.pop(au)
        _, least_peak, least_s = _limits(au)
        if event.peak >= least_peak and round(event.offset_s - event.onset_s, 3) >= least_s:
            self.events.append(event)


def _limits(au: str) -> tuple[float, float, float]:
    return BLINK_LIMITS if au == BLINK else LIMITS

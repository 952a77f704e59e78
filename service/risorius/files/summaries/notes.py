"""The results' notices, gathered into a sentence for each kind."""

import sys
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from risorius.files.analysis import FileResult

ALL_FRAMES = range(sys.maxsize)
_FIRST, _STOP, _MESSAGE = range(3)


@dataclass
class Notes:
    """Frames are counted from 0, in the order that they are added."""

    frames: int = 0
    # By code, in order: a first frame, the frame after the last, and the message of them all.
    runs: dict[str, list[list[Any]]] = field(default_factory=dict)

    def add(self, result: FileResult) -> None:
        for notice in result.get("notices", ()):
            code, message = notice["code"], notice["message"]
            when = f", at {result['timestamp']:.2f} s" if code == "person_changed" else ""
            self._note(code, message.replace("raise max_faces", "raise --max-faces") + when)
        if "message" in result:
            self._note("unreadable", result["message"])
        self.frames += 1

    def sentences(self, frames: range = ALL_FRAMES) -> list[str]:
        start, stop = frames.start, min(frames.stop, self.frames)
        told = []
        for code, runs in self.runs.items():
            messages: Counter[str] = Counter()
            since = bisect_right(runs, start, key=itemgetter(_STOP))
            for first, after, message in runs[
                since : bisect_left(runs, stop, key=itemgetter(_FIRST))
            ]:
                messages[message] += min(after, stop) - max(first, start)
            if messages.total() and (sentence := _sentence(code, messages, stop - start)):
                told.append(sentence)
        return told

    def _note(self, code: str, message: str) -> None:
        runs = self.runs.setdefault(code, [])
        if not runs or runs[-1][_STOP] != self.frames or runs[-1][_MESSAGE] != message:
            runs.append([self.frames, self.frames, message])
        runs[-1][_STOP] += 1


def _sentence(code: str, messages: Counter[str], frames: int) -> str:
    [(message, _)], count = messages.most_common(1), messages.total()
    if code == "no_face":
        return message if count == frames else ""
    if code == "person_changed":
        return message + (f" ({count} changes in all)" if count > 1 else "")
    if code == "baseline_unused":  # If it never does, that is an error with the remedy.
        message = "a baseline had not found its person"
    return message if count == frames else f"in {count:,} of {frames:,} frames, {message}"

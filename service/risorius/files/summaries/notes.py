"""The results' notices, gathered into a sentence for each kind."""

import sys
from collections import Counter
from dataclasses import dataclass, field

from risorius.files.analysis import FileResult

ALL_FRAMES = range(sys.maxsize)


@dataclass(slots=True)
class _Run:
    code: str
    message: str
    first: int
    stop: int


@dataclass
class Notes:
    """Frames are counted from 0, in the order that they are added."""

    frames: int = 0
    runs: list[_Run] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._latest: dict[str, _Run] = {}

    def add(self, result: FileResult) -> None:
        told: list[tuple[str, str]] = [(n["code"], n["message"]) for n in result.get("notices", ())]
        if "message" in result:
            told.append(("unreadable", result["message"]))
        for code, message in told:
            message = message.replace("raise max_faces", "raise --max-faces")
            if code == "person_changed":
                message += f", at {result['timestamp']:.2f} s"
            run = self._latest.get(code)
            if run is None or (run.message, run.stop) != (message, self.frames):
                run = self._latest[code] = _Run(code, message, self.frames, self.frames)
                self.runs.append(run)
            run.stop += 1
        self.frames += 1

    def sentences(self, frames: range = ALL_FRAMES) -> list[str]:
        total = min(frames.stop, self.frames) - frames.start
        counts: dict[str, Counter[str]] = {}
        for run in self.runs:
            if (shared := min(run.stop, frames.stop) - max(run.first, frames.start)) > 0:
                counts.setdefault(run.code, Counter())[run.message] += shared
        told = (_sentence(code, messages, total) for code, messages in counts.items())
        return list(filter(None, told))

    def to_list(self) -> list[tuple[str, str, int, int]]:
        return [(run.code, run.message, run.first, run.stop) for run in self.runs]

    @classmethod
    def from_list(cls, frames: int, runs: list[tuple[str, str, int, int]]) -> "Notes":
        return cls(frames, [_Run(*run) for run in runs])


def _sentence(code: str, messages: Counter[str], frames: int) -> str:
    [(message, _)], count = messages.most_common(1), messages.total()
    if code == "no_face":
        return message if count == frames else ""
    if code == "person_changed":
        return message + (f" ({count} changes in all)" if count > 1 else "")
    return message if count == frames else f"in {count:,} of {frames:,} frames, {message}"

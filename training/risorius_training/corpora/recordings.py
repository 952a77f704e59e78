"""Joining a corpus's labels to its frames: recordings, in which each face has its time."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.decode import VIDEO_SUFFIXES
from risorius.errors import BadOption
from risorius_training.corpora.corpus import Corpus, CorpusError, Item, some
from risorius_training.corpora.extraction import Extracted, Footage, extract
from risorius_training.corpora.marks import past_the_end

_STILL_STEP_S = 0.1


@dataclass(frozen=True)
class Recording:
    """A video, a folder of frames or one picture. The arrays have a row per frame with a face."""

    person: str
    seen: Extracted
    n_frames: int  # With a face or without.
    positions: Ints  # Among those, from 0.
    numbers: Ints  # In a folder, the number in each picture's name; otherwise the position.
    times: Floats
    rows: Ints  # Of the corpus, that label them; -1 is none.
    labels: Floats  # (frames, targets); NaN is not labelled.

    @property
    def path(self) -> Path:
        path = self.seen.source.path
        return path[0].parent if isinstance(path, tuple) else path

    def descriptors(self) -> Iterator[Floats]:
        return (seen.faces[0].descriptor for seen in self.seen.observations() if seen.faces)


def _number(picture: Path) -> int:
    if not (match := re.search(r"\d+$", picture.stem)):
        raise CorpusError(f"{picture}: a frame's name should end in its number")
    return int(match[0])


def _sources(corpus: Corpus, fps: float | None) -> Iterator[tuple[Footage, dict[int, int]]]:
    """Each source, and the corpus's row for each of its labelled frames."""
    groups: dict[tuple[str, Path, bool], list[int]] = defaultdict(list)
    for row, (person, path, _) in enumerate(corpus.items):
        in_folder = fps is not None and path.suffix.lower() not in VIDEO_SUFFIXES
        groups[person, path.parent if in_folder else path, in_folder].append(row)
    for (_, path, in_folder), rows in groups.items():
        if fps and in_folder:
            rows.sort(key=lambda row: _number(corpus.items[row].path))
            yield Footage(tuple(corpus.items[row].path for row in rows), fps), dict(enumerate(rows))
        else:
            yield Footage(path), {corpus.items[row].frame: row for row in rows}


class Joined(NamedTuple):
    recordings: list[Recording]
    lost: dict[Item, str]  # Why each of the other items labels no face.
    notes: list[str]


def load_recordings(
    corpus: Corpus,
    *,
    fps: float | None = None,
    delay_s: float = 0,
    cache: Path | None = None,
    workers: int | None = None,
) -> Joined:
    """With `fps`, the pictures in each folder are one video.

    Labels move `delay_s` earlier, for ratings that trail what they rate.
    """
    if not (fps is None or 0 < fps < math.inf) or not 0 <= delay_s < math.inf:
        raise BadOption(f"expected a rate above 0 and a delay from 0, got {fps} and {delay_s}")
    sources, labelled = zip(*_sources(corpus, fps), strict=True)
    recordings, unreadable, mismatched = [], [], []
    lost: dict[Item, str] = {}
    for seen, rows in zip(extract(sources, cache=cache, workers=workers), labelled, strict=True):
        if seen.error:
            unreadable.append(seen.error)
            lost |= {corpus.items[row]: "unreadable" for row in rows.values()}
            continue
        recording = _recording(corpus, seen, rows, delay_s, lost)
        length, last = recording.n_frames, max(rows)
        if corpus.layout == "manifest":
            if last >= length:
                raise CorpusError(past_the_end(recording.path, last, length))
        elif last >= length or last + 1 == len(rows) < length:
            mismatched.append(f"{recording.path.name} ({length:,} frames, {last + 1:,} labelled)")
        if (recording.rows >= 0).any():
            recordings.append(recording)

    notes = [f"Labels are moved {delay_s:g} s earlier."] if delay_s else []
    if unreadable:
        notes.append(f"{len(unreadable):,} files cannot be read: {some(unreadable)}.")
    if mismatched:
        notes.append(f"Videos and labels are cut to the shorter of the two: {some(mismatched)}.")
    if faceless := [item.path.name for item, why in lost.items() if why == "no face"]:
        where = some(list(dict.fromkeys(faceless)))
        notes.append(f"{len(faceless):,} of {len(corpus.items):,} frames show no face, in {where}.")
    if not recordings:
        raise CorpusError(" ".join(["no labelled frame is left.", *corpus.notes, *notes]))
    return Joined(recordings, lost, notes)


def _recording(
    corpus: Corpus, seen: Extracted, rows: dict[int, int], delay_s: float, lost: dict[Item, str]
) -> Recording:
    frames = np.array([(frame.timestamp, len(frame.faces)) for frame in seen.observations()])
    times, has_face = frames[:, 0], frames[:, 1] > 0
    numbers = np.arange(len(times))
    if isinstance(seen.source.path, tuple):
        numbers = np.array([_number(path) for path in seen.source.path])
        times = numbers / seen.source.fps
    of_frame = np.full(len(times), -1)
    for frame, row in rows.items():
        if frame >= len(times):
            lost[corpus.items[row]] = "past the end"
        elif times[frame] - delay_s < times[0] - 1e-6:
            lost[corpus.items[row]] = "before the start"
        elif has_face[at := nearest(times, times[frame] - delay_s) if delay_s else frame]:
            of_frame[at] = row
        else:
            lost[corpus.items[row]] = "no face"
    found = np.flatnonzero(has_face)
    own = of_frame[found]
    labels = np.where(own[:, None] < 0, np.nan, corpus.labels[own]).astype(np.float32)
    person = corpus.items[next(iter(rows.values()))].person
    return Recording(person, seen, len(times), found, numbers[found], times[found], own, labels)


def nearest(times: Floats, wanted: Floats) -> Ints:
    """The index in the sorted `times` that is closest to each wanted time."""
    after = np.searchsorted(times, wanted).clip(max=len(times) - 1)
    before = (after - 1).clip(min=0)
    return np.where(wanted - times[before] < times[after] - wanted, before, after)


def usual_step_s(recordings: Sequence[Recording]) -> float:
    """The median time from one frame to the next."""
    steps = np.concatenate([np.diff(recording.times) for recording in recordings])
    return round(float(np.median(steps[steps > 0])), 6) if steps.any() else _STILL_STEP_S

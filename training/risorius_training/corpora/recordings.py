"""A corpus as recordings: runs of frames with a face, each with its time and its labels."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.decode import VIDEO_SUFFIXES
from risorius.errors import BadOption
from risorius_training.corpora import Corpus, CorpusError
from risorius_training.corpora.corpus import some
from risorius_training.corpora.extraction import Extracted, Footage, extract

# Layouts in which a folder of numbered pictures is a video, with the rate that is assumed.
_PICTURE_RATES = {
    "aff-wild2": 30,
    "afew-va": 25,
    "bp4d": 25,
    "bp4d-occurrence": 25,
    "disfa+": 20,
    "unbc": 25,
}
_AVEC_DELAY_S = 2.0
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


def load_recordings(
    corpus: Corpus,
    *,
    fps: float | None = None,
    delay_s: float | None = None,
    cache: Path | None = None,
    workers: int | None = None,
) -> tuple[list[Recording], list[str]]:
    """The recordings, and notes on what was left out.

    With `fps`, the pictures in each folder are one video. Labels move `delay_s` earlier, for
    ratings that trail what they rate. Both default to what suits the corpus's layout.
    """
    fps = _PICTURE_RATES.get(corpus.layout) if fps is None else fps
    delay_s = _AVEC_DELAY_S * (corpus.layout == "avec") if delay_s is None else delay_s
    if not (fps is None or 0 < fps < math.inf) or not 0 <= delay_s < math.inf:
        raise BadOption(f"expected a rate above 0 and a delay from 0, got {fps} and {delay_s}")
    sources, labelled = zip(*_sources(corpus, fps), strict=True)
    recordings, unreadable, too_short = [], [], []
    for seen, rows in zip(extract(sources, cache=cache, workers=workers), labelled, strict=True):
        if seen.error:
            unreadable.append(seen.error)
            continue
        recording = _recording(corpus, seen, rows, delay_s)
        if max(rows) >= recording.n_frames:
            too_short.append(f"{recording.path.name} ({recording.n_frames:,} of {max(rows) + 1:,})")
        if not np.isnan(recording.labels).all():
            recordings.append(recording)

    notes = list(corpus.notes)
    notes += [f"Labels are moved {delay_s:g} s earlier."] if delay_s else []
    notes += (
        [f"{len(unreadable):,} files cannot be read: {some(unreadable)}."] if unreadable else []
    )
    notes += [f"Videos have fewer frames than labels: {some(too_short)}."] if too_short else []
    kept = sum(int((~np.isnan(r.labels).all(axis=1)).sum()) for r in recordings)
    if kept < len(corpus.items):
        notes.append(f"{kept:,} of {len(corpus.items):,} labels are on a frame with a face.")
    if not recordings:
        raise CorpusError(" ".join(["no labelled frame is left.", *notes]))
    return recordings, notes


def _recording(corpus: Corpus, seen: Extracted, rows: dict[int, int], delay_s: float) -> Recording:
    frames = np.array([(frame.timestamp, len(frame.faces)) for frame in seen.observations()])
    times, found = frames[:, 0], np.flatnonzero(frames[:, 1])
    numbers = np.arange(len(times))
    if isinstance(seen.source.path, tuple):
        numbers = np.array([_number(path) for path in seen.source.path])
        times = numbers / seen.source.fps
    at = np.array([frame for frame in rows if frame < len(times)], int)
    at = at[times[at] - delay_s >= times[0] - 1e-6]
    labels = np.full((len(times), len(corpus.targets)), np.nan, np.float32)
    moved = nearest(times, times[at] - delay_s) if delay_s else at
    labels[moved] = corpus.labels[[rows[frame] for frame in at]]
    person = corpus.items[next(iter(rows.values()))].person
    return Recording(person, seen, len(times), found, numbers[found], times[found], labels[found])


def nearest(times: Floats, wanted: Floats) -> Ints:
    """The index in the sorted `times` that is closest to each wanted time."""
    after = np.searchsorted(times, wanted).clip(max=len(times) - 1)
    before = (after - 1).clip(min=0)
    return np.where(wanted - times[before] < times[after] - wanted, before, after)


def usual_step_s(recordings: Sequence[Recording]) -> float:
    """The median time from one frame to the next."""
    steps = np.concatenate([np.diff(recording.times) for recording in recordings])
    return round(float(np.median(steps[steps > 0])), 6) if steps.any() else _STILL_STEP_S

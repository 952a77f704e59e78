"""What coders gave to frames or to stretches of video, and the corpus that it all comes to."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from risorius.arrays import Floats
from risorius_training.corpora.coders import merge_coders
from risorius_training.corpora.corpus import UNGRADED, Coding, Corpus, CorpusError, Item, is_au
from risorius_training.corpora.extraction import extract
from risorius_training.corpora.facs import BARE_ONE, stronger

_ROUNDING_S = 0.001  # Coding programs keep whole milliseconds.
_OVERRUN_S = 0.5  # A file's sound may outlast its picture.


class CodedStretch(NamedTuple):
    """In seconds it ends before `offset`; in frames it includes it."""

    onset: float
    offset: float
    in_frames: bool = False


@dataclass(frozen=True)
class Mark:
    place: str  # For messages.
    item: Item
    coder: str
    codes: dict[str, float]
    complete: bool = False  # The AUs that it does not list are absent.
    stretch: CodedStretch | None = None


def corpus_of(
    marks: Sequence[Mark],
    notes: list[str],
    also: Sequence[str] = (),
    *,
    cache: Path | None = None,
    workers: int | None = None,
) -> Corpus:
    """The AUs that can be absent by not being listed are those listed anywhere, and `also`."""
    owners: dict[Path, str] = {}
    for mark in marks:
        if (owner := owners.setdefault(mark.item.path, mark.item.person)) != mark.item.person:
            raise CorpusError(
                f"{mark.place}: an earlier row gives {mark.item.path.name} to subject {owner}; "
                "a file must show one person"
            )
    marks = _settle_ones(marks)
    listed = {name for m in marks if m.complete for name, code in m.codes.items() if code == code}
    absent = {name: 0.0 for name in (*listed, *also) if is_au(name)}
    codings: dict[str, Coding] = defaultdict(dict)
    if any(mark.stretch for mark in marks):
        videos: dict[Path, dict[str, list[Mark]]] = defaultdict(lambda: defaultdict(list))
        for mark in marks:
            videos[mark.item.path][mark.coder].append(mark)
        # Only the decoded frames have exact times, and their faces are needed next in any case.
        extracted = extract(videos, cache=cache, workers=workers)
        for seen, by_coder in zip(extracted, videos.values(), strict=True):
            if seen.error:
                notes = [*notes, f"A video cannot be read: {seen.error}."]
                continue
            times = np.array([frame.timestamp for frame in seen.observations()])
            for coder, events in by_coder.items():
                codings[coder].update(_spread(events, times, absent))
        notes = [*notes, "Outside its events, an AU counts as absent throughout each video."]
    else:
        _gather(marks, codings, absent)
    return merge_coders("manifest", codings, notes)


def _settle_ones(marks: Sequence[Mark]) -> list[Mark]:
    """Where an AU is only ever 0 or 1, a 1 is its presence; otherwise it is a trace."""
    scaled = {name for mark in marks for name, code in mark.codes.items() if 0 < code < UNGRADED}
    if any(map(is_au, scaled)):  # Beside graded AUs, a very rare one may just have been faint.
        ones = Counter(name for mark in marks for name, c in mark.codes.items() if c == BARE_ONE)
        scaled |= {name for name, count in ones.items() if count < min(10, len(marks) / 50)}

    def settled(name: str, code: float) -> float:
        return code if code != BARE_ONE else 1.0 if name in scaled else UNGRADED

    return [replace(m, codes={n: settled(n, code) for n, code in m.codes.items()}) for m in marks]


def _gather(marks: Sequence[Mark], codings: dict[str, Coding], absent: dict[str, float]) -> None:
    for mark in marks:
        known = codings[mark.coder].setdefault(mark.item, {})
        for name, code in mark.codes.items():
            if math.isnan(earlier := known.get(name, math.nan)):
                known[name] = code
            elif code == code != earlier:
                raise CorpusError(
                    f"{mark.place}: an earlier row gives this frame {name} = "
                    f"{'present' if earlier == UNGRADED else f'{earlier:g}'}; "
                    "if the rows are from two coders, name them in a column `coder`"
                )
    for mark in marks:
        if mark.complete:
            codings[mark.coder][mark.item] = absent | codings[mark.coder][mark.item]


def _spread(
    events: Sequence[Mark], times: Floats, absent: dict[str, float]
) -> Iterator[tuple[Item, dict[str, float]]]:
    """Every frame of one coder's video. Frames between two changes share one dictionary."""
    spans = [_frames_of(event, times) for event in events]
    edges = sorted({0, len(times), *(edge for span in spans for edge in (span.start, span.stop))})
    codes = {edge: dict(absent) for edge in edges[:-1]}
    for event, span in zip(events, spans, strict=True):
        first, last = np.searchsorted(edges, [span.start, span.stop])
        for known in map(codes.__getitem__, edges[first:last]):
            for name, code in event.codes.items():
                # NaN, a stretch that could not be coded, prevails.
                merges = name in absent and code == code
                known[name] = stronger(known[name], code) if merges else code
    for start, stop in pairwise(edges):
        yield from ((events[0].item._replace(frame=at), codes[start]) for at in range(start, stop))


def _frames_of(event: Mark, times: Floats) -> range:
    if event.stretch is None:  # A video in which the coder saw nothing.
        return range(0)
    onset, offset, in_frames = event.stretch
    if offset < onset or onset < 0:
        raise CorpusError(f"{event.place}: an event cannot run from {onset:g} to {offset:g}")
    if in_frames:
        if offset >= len(times):
            raise CorpusError(f"{event.place}: {past_the_end(event.item.path, offset, len(times))}")
        return range(int(onset), int(offset) + 1)
    end_s = times[-1] + np.diff(times)[-1:].sum()
    if offset > end_s + _OVERRUN_S:
        raise CorpusError(
            f"{event.place}: the event ends at {offset:g} s, but {event.item.path.name} lasts "
            f"{end_s:g} s; if these are frames, name the columns onset_frame and offset_frame"
        )
    first, stop = np.searchsorted(times, [onset - _ROUNDING_S, offset - _ROUNDING_S]).tolist()
    if first == stop:  # Shorter than a frame: the one that is showing.
        stop = max(1, int(np.searchsorted(times, onset + _ROUNDING_S)))
        first = stop - 1
    return range(first, stop)


def past_the_end(video: Path, frame: float, length: int) -> str:
    return (
        f"the manifest labels frame {frame:.0f} of {video}, whose frames are 0 to {length - 1}; "
        "frames count from 0, so if yours count from 1, add --frame-offset -1"
    )

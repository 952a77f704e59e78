"""The report of one input: each person's timelines for a video, and a table for photos."""

import io
from typing import Any
from urllib.parse import quote

import numpy as np

from risorius.aus import MAX_INTENSITY
from risorius.files.report.overlay import annotated_name
from risorius.files.report.pages import render_page
from risorius.files.report.timelines import HEIGHT, WIDTH, Timelines
from risorius.files.summaries.rows import (
    EVENT_COLUMNS,
    LEAST_S_FOR_A_RATE,
    Stretch,
    whole_recording,
    write_rows,
)
from risorius.files.summaries.trace import Trace
from risorius.options import MAX_FACES
from risorius.pipeline.events import limits_of

MAX_LISTED_PHOTOS = 2000
_MAX_LISTED_EVENTS = 500
_BINS_A_PAGE, _FEWEST_BINS, _MOST_BINS = 8000, 200, 1000


def render_report(trace: Trace, name: str, about: str, annotated: str | None = None) -> str:
    """`about` says how it was analysed, and `annotated` names the video or folder beside it."""
    faces = trace.faces.values()
    values = {
        "title": name,
        "about": about,
        "annotated": annotated,
        "trace": trace,
        "notes": trace.notes.sentences(),
        "with_face": _share(trace, [face.frames for face in faces]),
        "usable": _share(trace, [face.frames[face.flags == 0] for face in faces]),
    }
    if trace.photos:
        return render_page("photos.html", values | _photos(trace))
    return render_page("recording.html", values | _people(trace, name))


def _share(trace: Trace, frames: list[Any]) -> float:
    return len(np.unique(np.concatenate([[], *frames]))) / len(trace.frames)


def _people(trace: Trace, name: str) -> dict[str, Any]:
    everyone = [Stretch(trace, trace.frames, face_id) for face_id in trace.faces]
    longest = sorted(everyone, key=lambda stretch: -len(stretch.seen))[:MAX_FACES]
    n_bins = min(max(_BINS_A_PAGE // max(len(longest), 1), _FEWEST_BINS), _MOST_BINS)
    people = [
        {"stretch": stretch, "summary": stretch.summary(), "lines": Timelines(stretch, n_bins)}
        for stretch in sorted(longest, key=lambda stretch: stretch.seen.frames[0])
    ]
    table = io.StringIO()
    rows = (row for stretch in everyone for row in stretch.event_rows({"source": name}))
    write_rows(table, ["source", "face_id", *EVENT_COLUMNS], rows)
    return {
        "people": people,
        "not_drawn": len(everyone) - len(people),
        "events_link": "data:text/csv," + quote(table.getvalue(), safe=",", errors="replace"),
        "most_events": _MAX_LISTED_EVENTS,
        "least_s_for_a_rate": LEAST_S_FOR_A_RATE,
        "width": WIDTH,
        "height": HEIGHT,
    }


def _photos(trace: Trace) -> dict[str, Any]:
    usable = [face.usable().values[:, : len(trace.targets)] for face in trace.faces.values()]
    values = np.concatenate([np.empty((0, len(trace.targets))), *usable])
    grades = np.arange(MAX_INTENSITY)
    spread = [
        {
            "name": name,
            "mean": column.mean(),
            "active": (column >= limits_of(name).active).mean(),
            "grades": (np.floor(column.clip(0, grades[-1]))[:, None] == grades).mean(axis=0),
        }
        for name, column in zip(trace.targets, values.T, strict=True)
        if len(column)
    ]
    listed = [
        (labels["source"], annotated_name(labels["source"]), stretch)
        for labels, stretch in whole_recording(trace, "")
        if stretch.frames.start < MAX_LISTED_PHOTOS
    ]
    return {"spread": spread, "n_usable": len(values), "listed": listed, "most": MAX_LISTED_PHOTOS}

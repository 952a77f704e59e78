"""A summary as one HTML page that needs no script and no other file."""

import csv
import io
import itertools
from collections.abc import Iterator
from html import escape
from pathlib import Path
from urllib.parse import quote

from risorius.aus import AU_NAMES, MAX_INTENSITY
from risorius.files.report.summary import Bin, Lane, Summary
from risorius.pipeline.events import BLINK_LIMITS, LIMITS, LONGEST_BLINK_S, Event

_MAX_LANES = 12
_MAX_LISTED_EVENTS = 500
_WIDTH, _HEIGHT = 1000, 40
_TICK_STEPS_S = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600, 14400)


def render_report(summary: Summary, name: str, about: str) -> str:
    """`name` is the source's, and `about` says how it was analysed."""
    longest = sorted(summary.lanes, key=lambda key: -summary.lanes[key].frames)[:_MAX_LANES]
    sections = "".join(_section(summary, key) for key in sorted(longest))
    if left_out := len(summary.lanes) - len(longest):
        sections += f"<p>{left_out} faces that were seen for less time are not drawn.</p>"
    figures = _figures(
        (_clock(summary.end_s - summary.start_s + summary.step_s), "analysed"),
        (f"{summary.frames:,}", "frames"),
        (f"{summary.with_face / summary.frames:.1%}", "with a face"),
        (f"{summary.usable / summary.frames:.1%}", "usable"),
    )
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{escape(name)} - Risorius</title>
<style>{Path(__file__).with_name("report.css").read_text(encoding="utf-8")}</style>
<main>
<h1>{escape(name)}</h1>
<p class="note">{escape(about)}</p>
{figures}
{sections or "<p>No face was found.</p>"}
<p class="note">Timelines run from 0 to 5; the line is the mean and the area the highest value
at each point; orange bars mark events. A frame is usable if it has a face and no flag; others are
shaded or blank, and hold no events.
An event is a stretch at {LIMITS[0]} or more that reaches {LIMITS[1]} and lasts
{LIMITS[2]} s. For AU45 it is a stretch at {BLINK_LIMITS[0]} or more that reaches
{BLINK_LIMITS[1]}, and counts as a blink if it is over within {LONGEST_BLINK_S} s.
These are estimates of facial movement, not of feelings.</p>
<p><a download="events.csv" href="{_events_link(summary)}">Download all events as CSV</a></p>
</main>
</html>
"""


def _figures(*figures: tuple[str, str]) -> str:
    cells = (f"<div><b>{value}</b>{label}</div>" for value, label in figures)
    return f'<div class="figures">{"".join(cells)}</div>'


def _section(summary: Summary, key: int) -> str:
    lane = summary.lanes[key]
    rate = summary.blinks_a_minute(lane)
    blinks = "blinks a minute (needs a usable face at 15 frames a second)"
    figures = _figures(
        *([] if summary.one_face else [(f"{lane.usable / summary.frames:.1%}", "usable")]),
        ("n/a", blinks) if rate is None else (f"{rate:.1f}", "blinks a minute"),
        (f"{len(lane.finder.events):,}", "events"),
        (f"{lane.calibrated / lane.frames:.0%}", "against a baseline"),
        *((f"{n / lane.frames:.1%}", flag.replace("_", " ")) for flag, n in lane.flags.items()),
    )
    plot = _Plot(summary, lane)
    rows = "".join(plot.row(column, au) for column, au in enumerate(summary.targets))
    title = "Action Units" if summary.one_face else f"Face {key}"
    return (
        f"<section><h2>{title}</h2>{figures}"
        f'<div class="timelines">{plot.axis}{rows}{plot.axis}</div>'
        f"{_event_table(lane.finder.events)}</section>"
    )


class _Plot:
    def __init__(self, summary: Summary, lane: Lane) -> None:
        self._events = lane.finder.events
        self._start_s = summary.start_s
        self._span_s = max(summary.end_s - summary.start_s, 0.1)
        self._runs = list(_unbroken_runs(lane))
        step_s = next((s for s in _TICK_STEPS_S if self._span_s / s <= 8), self._span_s / 8)
        first = -int(-self._start_s // step_s)
        ticks = [n * step_s for n in range(first, int(summary.end_s / step_s) + 1)]
        labels = (f'<i style="left:{self._x(t) / 10:.1f}%">{_clock(t)}</i>' for t in ticks)
        self.axis = f'<span></span><div class="axis">{"".join(labels)}</div>'
        grid = "".join(f"M{self._x(t)} 0V{_HEIGHT}" for t in ticks)
        shade = "".join(self._shade(max(summary.bin_s, summary.step_s)))
        self._ground = f'<path class="grid" d="{grid}"/><path class="flagged" d="{shade}"/>'

    def row(self, column: int, au: str) -> str:
        area = line = ""
        for run in self._runs:
            xs = [self._x(part.start_s) for part in run]
            tops = _points(xs, [part.highest[column] for part in run])
            area += f"M{xs[0]} {_HEIGHT} {tops}V{_HEIGHT}Z"
            line += f"M{_points(xs, [part.total[column] / part.frames for part in run])}h0"
        marks = "".join(
            f"M{self._x(event.onset_s)} {_HEIGHT + 3}H{self._x(event.offset_s)}"
            for event in self._events
            if event.au == au
        )
        return (
            f"<span><b>{escape(au)}</b> {AU_NAMES.get(au, '')}</span>"
            f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT + 6}" preserveAspectRatio="none" role="img" '
            f'aria-label="{escape(au)} over time">{self._ground}<path class="area" d="{area}"/>'
            f'<path class="line" d="{line}"/><path class="events" d="{marks}"/></svg>'
        )

    def _x(self, timestamp: float) -> float:
        return round((timestamp - self._start_s) / self._span_s * _WIDTH, 1)

    def _shade(self, bin_s: float) -> Iterator[str]:
        for run in self._runs:
            for flagged, group in itertools.groupby(
                run, lambda part: 2 * part.usable < part.frames
            ):
                if flagged:
                    parts = list(group)
                    left, right = self._x(parts[0].start_s), self._x(parts[-1].start_s + bin_s)
                    yield f"M{left} 0H{right}V{_HEIGHT}H{left}Z"


def _unbroken_runs(lane: Lane) -> Iterator[list[Bin]]:
    run: list[Bin] = []
    previous = 0
    for number, part in lane.bins.items():
        # Losses shorter than a bin are too short to draw, but a bin may also follow an empty one.
        if run and part.after_gap and number > previous + 1:
            yield run
            run = []
        run.append(part)
        previous = number
    yield run


def _points(xs: list[float], intensities: list[float]) -> str:
    ys = (_HEIGHT * (1 - intensity / MAX_INTENSITY) for intensity in intensities)
    return " ".join(f"{x:g} {y:.1f}" for x, y in zip(xs, ys, strict=True))


def _event_table(events: list[Event]) -> str:
    if not events:
        return ""
    rows = "".join(
        f"<tr><td><b>{escape(event.au)}</b> {AU_NAMES.get(event.au, '')}<td>{event.onset_s:.2f}"
        f"<td>{event.apex_s:.2f}<td>{event.offset_s:.2f}<td>{event.peak:.1f}"
        for event in events[:_MAX_LISTED_EVENTS]
    )
    more = f" (the first {_MAX_LISTED_EVENTS})" if len(events) > _MAX_LISTED_EVENTS else ""
    return (
        f"<details{' open' if len(events) <= 40 else ''}><summary>Events{more}</summary><table>"
        f"<tr><th>Action Unit<th>Onset (s)<th>Apex (s)<th>Offset (s)<th>Peak"
        f"{rows}</table></details>"
    )


def _events_link(summary: Summary) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    first = int(summary.one_face)  # A shared lane has no one id.
    writer.writerow(["face_id", "au", "onset", "apex", "offset", "peak"][first:])
    for key, lane in summary.lanes.items():
        for e in lane.finder.events:
            writer.writerow([key, e.au, e.onset_s, e.apex_s, e.offset_s, e.peak][first:])
    return "data:text/csv," + quote(text.getvalue(), safe=",")


def _clock(seconds: float) -> str:
    if round(seconds, 1) < 60:
        return f"{round(seconds, 1):g} s"
    minutes, second = divmod(round(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"

"""A recording's events as an ELAN annotation file, with a tier for each face and AU."""

import mimetypes
import os
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from risorius.files.report.pages import render_page
from risorius.files.summaries.trace import Trace


def render_elan(
    trace: Trace, people: Mapping[int, str], video: Path, folder: Path, created: str
) -> str:
    """`people` names the faces, and `folder` is where the file will lie."""
    tiers = defaultdict(list)
    times_ms: list[int] = []
    for face_id, events in trace.events.items():
        person = "".join(filter(str.isprintable, people.get(face_id, "")))
        for event in events:
            kind = "blink" if event["type"] == "blink" else event["au"]
            tiers[face_id, kind, person].append((len(times_ms) + 1, event))
            times_ms += round(1000 * event["onset"]), round(1000 * event["offset"])
    relative = None
    with suppress(ValueError):  # Another Windows drive.
        relative = "./" + Path(os.path.relpath(video, folder)).as_posix()
    media = {
        "url": video.as_uri(),
        "relative": relative if relative and relative.isprintable() else None,
        "type": mimetypes.types_map.get(video.suffix.lower(), "video/*"),
    }
    values = {"tiers": sorted(tiers.items()), "times_ms": times_ms, "media": media}
    return render_page("annotations.eaf", {**values, "created": created}, __package__)

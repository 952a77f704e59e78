"""The tables that ELAN and BORIS write, as annotations with a name, a value and two times."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from risorius.decode import VIDEO_SUFFIXES
from risorius.files.sheets import Line, is_missing, parse_number
from risorius_training.corpora.corpus import CorpusError
from risorius_training.corpora.files import parse_seconds

_CLOCK = r"\d+:\d\d:\d\d[.,]\d+"
_TIME = re.compile(rf"{_CLOCK}|\d+(?:[.,]\d+)?|\d+(?::\d\d){{3}}")
_MEDIA_LINE = re.compile(r"#(?:file:(?://)?)?(.+?) -- offset: (-?\d+)")


class Annotation(NamedTuple):
    place: str
    name: str  # ELAN's tier, or BORIS's behaviour.
    value: str  # The annotation's text, or the modifiers between bars.
    onset_s: float
    offset_s: float
    media: str = ""
    person: str = ""
    coder: str = ""


def elan_annotations(path: Path, lines: list[Line]) -> list[Annotation]:
    """Tab-delimited text, with a row per annotation or with a column per tier."""
    about = [_MEDIA_LINE.match(",".join(cells)) for _, cells in lines]
    videos = [m for m in about if m and Path(m[1]).suffix.lower() in VIDEO_SUFFIXES]
    if videos and int(videos[0][2]):
        raise _shifted(path)
    media = unquote(videos[0][1]) if videos else ""
    rows = [line for line, match in zip(lines, about, strict=True) if not match]
    for first, (_, cells) in enumerate(rows):
        if any(cell.lower().startswith("begin time - ") for cell in cells):
            return list(_tier_columns(path, rows[first:], media))
    found = [_elan_row(f"{path}, line {number}", cells, media) for number, cells in rows]
    if any(found) and not all(found) and (found[0] or videos):
        number = rows[found.index(None)][0]
        raise CorpusError(f"{path}, line {number}: expected a tier, a begin time and an end time")
    return [one for one in found if one] if all(found) else []


def _elan_row(place: str, cells: list[str], media: str) -> Annotation | None:
    """The tier, perhaps a participant, times in one or more forms, the text, and perhaps a file."""
    if len(cells) > 4 and cells[-1].lower().endswith(".eaf"):
        media = cells[-1]
        cells = cells[: -2 if cells[-2].lower().endswith(".eaf") else -1]
    if len(cells) < 4:
        return None
    name, *times, value = cells
    exact = re.compile(rf"{_CLOCK}|\d+[.,]\d+")
    # A participant may be a number. In milliseconds alone, it shows by the count of the cells.
    has_person = not exact.fullmatch(times[0]) and (
        not times[0].isdecimal() or any(map(exact.fullmatch, times)) or not _adds_up(times)
    )
    person = times.pop(0) if has_person else ""
    if len(times) < 2 or not all(map(_TIME.fullmatch, times)):
        return None
    for form, unit_s in (_CLOCK, 1), (r"\d+[.,]\d+", 1), (r"\d+", 0.001):
        if len(alike := [time for time in times if re.fullmatch(form, time)]) >= 2:
            onset_s, offset_s = (unit_s * parse_seconds(time) for time in alike[:2])
            return Annotation(place, name, value, onset_s, offset_s, media, person)
    return None


def _adds_up(times: list[str]) -> bool:
    """Whether these are a begin, an end and perhaps a duration."""
    numbers = [int(time) for time in times if time.isdecimal()]
    return len(numbers) == 2 or (len(numbers) == 3 and numbers[1] - numbers[0] == numbers[2])


def _tier_columns(path: Path, lines: list[Line], media: str) -> Iterator[Annotation]:
    header, rows = [cell.lower() for cell in lines[0][1]], lines[1:]
    forms = {"ss.msec": 1, "hh:mm:ss.ms": 1, "msec": 0.001}
    form = next((f for f in forms if {f"begin time - {f}", f"end time - {f}"} <= set(header)), None)
    if form is None:
        raise CorpusError(f"{path}: export the begin and end times as {' or '.join(forms)}")
    about = re.compile(r"(begin time|end time|duration) - .*|file( path)?|")
    for number, cells in rows:
        row, place = dict(zip(header, cells, strict=False)), f"{path}, line {number}"
        times = (_seconds(row.get(f"{end} time - {form}", ""), place) for end in ("begin", "end"))
        onset_s, offset_s = (forms[form] * time for time in times)
        for name, value in row.items():
            if value and not about.fullmatch(name):
                yield Annotation(place, name, value, onset_s, offset_s, row.get("file", media))


def boris_annotations(path: Path, lines: list[Line]) -> list[Annotation]:
    """Aggregated events, with a start and a stop in each row, or tabular ones, with a row each."""
    names = ({cell.lower() for cell in cells} for _, cells in lines)
    is_header = ["behavior" in own and bool({"time", "start (s)"} & own) for own in names]
    if not any(is_header):
        return []
    first = is_header.index(True)
    header = [cell.lower() for cell in lines[first][1]]
    # Older versions describe the observation above the table.
    above = {cells[0].lower(): cells[1] for _, cells in lines[:first] if len(cells) > 1}
    found, opened = [], {}
    for number, cells in lines[first + 1 :]:
        row = defaultdict(str, above | dict(zip(header, cells, strict=False)))
        if row["behavior"].lower() in ("behavior", ""):
            continue
        if parse_number(row["time offset (s)"] or "0"):
            raise _shifted(path)
        one = _boris_row(f"{path}, line {number}", row)
        key, status = one[1:3] + one[5:], (row["status"] or row["behavior type"]).upper()
        if status == "START":
            opened[key] = one
        elif status != "STOP":
            found.append(one)
        elif key in opened:
            found.append(opened.pop(key)._replace(offset_s=one.offset_s))
        else:
            raise CorpusError(f"{one.place}: {one.name} stops, but did not start")
    for one in opened.values():
        raise CorpusError(f"{one.place}: {one.name} starts, but does not stop")
    return found if "coder" in header else _observations_as_coders(found)


def _observations_as_coders(found: list[Annotation]) -> list[Annotation]:
    """Observations of one video are several coders', unless each has behaviours of its own."""
    videos: dict[str, str] = {}
    observers = defaultdict(set)
    for one in found:
        if videos.setdefault(one.coder, one.media) != one.media:
            raise CorpusError(
                f"{one.place}: this observation plays several videos in turn, and its times run "
                "on through them; make an observation of each"
            )
        observers[one.media, one.name].add(one.coder)
    recoded = {media for (media, _), coders in observers.items() if len(coders) > 1}
    return [one if one.media in recoded else one._replace(coder="") for one in found]


def _boris_row(place: str, row: dict[str, str]) -> Annotation:
    times = (row["start (s)"], row["stop (s)"]) if "start (s)" in row else (row["time"],) * 2
    modifiers = [cell for name, cell in row.items() if name.startswith("modifier")]
    media = row["media file name"] or row["media file path"] or row["media file"]
    person = row["subject"]
    return Annotation(
        place,
        row["behavior"],
        "|".join(modifiers),
        _seconds(times[0], place),
        _seconds(times[1], place),
        media,
        "" if is_missing(person) or person.lower() == "no focal subject" else person,
        row["coder"] or row["observation id"],
    )


def _seconds(text: str, place: str) -> float:
    try:
        return parse_seconds(text)
    except ValueError as error:
        raise CorpusError(f"{place}: {error}") from None


def _shifted(path: Path) -> CorpusError:
    return CorpusError(
        f"{path} has a time offset, so its times may not be the video's; export it without one"
    )

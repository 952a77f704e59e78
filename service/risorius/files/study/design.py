"""A study's sheet as rows to measure. Whatever is wrong with it is found here, before any work."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any
from unicodedata import normalize

from risorius.decode import probe_video
from risorius.decode.addresses import is_address
from risorius.errors import BadSheet, ClientError
from risorius.files.sheets import Sheet, cell_text, is_missing, locate, parse_time, plain_name
from risorius.files.sources import Source, Span, find_sources
from risorius.files.study.rests import Rest, Sitting
from risorius.options import FaceChoice, parse_face
from risorius.pipeline.baseline import Baseline

_FIXED = "path", "person", "start", "end", "baseline", "face"
_TIME_COLUMN = re.compile(r"(start|end)(?:[ _.-]?time)?[ _.-]*[(\[]?(?:s|secs?|seconds)?[)\]]?")
_ALSO_PERSON = re.compile(r"(?:person|participant|subject)(?:[ _.-]?id)?")
_SPAN = re.compile(r"([\d.,:]+?\s*s?)\s*(?:[-\u2010-\u2015\u2212]|to|\.\.)\s*([\d.,:]+\s*s?)", re.I)
_THOUSANDS = re.compile(r"(?<![\d:.])[1-9]\d{0,2},\d{3}(?!\d)")
_MOST_FAULTS = 10
_LENGTH_SLACK_S = 1.0  # A container's duration is an estimate.


@dataclass(frozen=True)
class DesignRow:
    line: int
    cells: dict[str, str]  # As they were typed, by the header's names.
    source: Source
    person: str  # In its first spelling; empty if the sheet does not say.
    start_s: float | None
    end_s: float | None
    face: FaceChoice | None
    rest: Rest | None

    @property
    def who(self) -> Any:
        """Without a name, a person is known only within one recording."""
        return self.person or (self.source.path, self.face)


@dataclass
class Design:
    name: str
    columns: dict[str, str]  # The header's name for each of the columns that have a meaning.
    carried: list[str]
    rows: list[DesignRow]
    notes: list[str] = field(default_factory=list)

    def by_recording(self) -> dict[Path, list[DesignRow]]:
        recordings = defaultdict(list)
        for row in self.rows:
            recordings[row.source.path].append(row)
        return recordings

    def fault(self, row: DesignRow, cause: str) -> BadSheet:
        return BadSheet(f"{self.name}, row {row.line}: {cause}")


def sheet_of(frame: Any) -> Sheet:
    """A DataFrame's rows, numbered as they would be beneath a header."""
    frame = frame.reset_index() if any(frame.index.names) else frame
    values = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    rows = [(line, list(map(cell_text, row))) for line, row in enumerate(values, 2)]
    return Sheet([str(name).strip() for name in frame.columns], [r for r in rows if any(r[1])])


def read_design(
    sheet: Sheet, name: str, folder: Path, *, window_s: float | None = None, sequence: bool = False
) -> Design:
    """Paths are relative to `folder`."""
    columns, carried = _columns(sheet.header, name)
    if not sheet.rows:
        raise BadSheet(f"{name} has a header but no rows")
    table = [(line, dict(zip(sheet.header, cells, strict=True))) for line, cells in sheet.rows]
    reader = _RowReader(columns, [cells for _, cells in table], folder.resolve(), sequence)
    rows, faults = [], []
    for line, cells in table:
        try:
            rows.append(reader.read(line, cells))
        except (ValueError, OSError) as error:
            faults.append(f"{name}, row {line}: {error}")
    if faults:
        more = [f"and {len(faults) - _MOST_FAULTS:,} more rows"] * (len(faults) > _MOST_FAULTS)
        raise BadSheet("\n".join(faults[:_MOST_FAULTS] + more))
    design = Design(name, columns, carried, _with_ends(rows, window_s))
    design.notes += _doubts(design)
    return design


def _columns(header: list[str], name: str) -> tuple[dict[str, str], list[str]]:
    titles: dict[str, str] = {}
    for title in filter(None, header):
        time = _TIME_COLUMN.fullmatch(title.lower())
        if (meaning := time[1] if time else title.lower()) in titles:
            raise BadSheet(f"{name} has more than one column for {meaning}")
        titles[meaning] = title
    if "path" not in titles:
        raise BadSheet(f"{name} needs the column path; it has {', '.join(header) or 'none'}")
    columns = {meaning: titles.pop(meaning) for meaning in _FIXED if meaning in titles}
    if "person" not in columns and (others := list(filter(_ALSO_PERSON.fullmatch, titles))):
        columns["person"] = titles[others[0]]
    return columns, list(titles.values())


class _RowReader:
    def __init__(
        self, columns: dict[str, str], table: list[dict[str, str]], folder: Path, sequence: bool
    ) -> None:
        self._columns, self._folder, self._sequence = columns, folder, sequence
        self._spellings: dict[str, str] = {}
        self._source, self._length_s = cache(self._find), cache(_length_s)
        times = (self._cell(cells, name) for cells in table for name in ("start", "end"))
        self._decimal_commas = any("," in _THOUSANDS.sub("", text) for text in times)

    def read(self, line: int, cells: dict[str, str]) -> DesignRow:
        source = self._source(cells[self._columns["path"]])
        if source.pictures and not self._sequence:
            raise ValueError(
                f"{source.name} is a folder of pictures; give each photo a row, or if they are "
                "the frames of a video, add --sequence"
            )
        person = cells.get(self._columns.get("person", "?"), "")
        person = self._spellings.setdefault(plain_name(person), person)
        start_s, end_s = self._span(source, *(self._cell(cells, n) for n in ("start", "end")))
        chosen = self._cell(cells, "face")
        with _about("face"):
            face = parse_face(chosen) if chosen else None
        with _about("baseline"):
            rest = self._rest(self._cell(cells, "baseline"), source, face)
        return DesignRow(line, cells, source, person, start_s, end_s, face, rest)

    def _cell(self, cells: dict[str, str], meaning: str) -> str:
        text = cells[self._columns[meaning]] if meaning in self._columns else ""
        # "#N/A" is a look-up that failed, and no choice to leave the cell empty.
        return "" if is_missing(text) and not text.startswith("#") else text

    def _find(self, text: str) -> Source:
        if is_address(text):  # Not shown: it may hold a password.
            raise ValueError("a study reads files, not addresses; record the camera first")
        if text == "sample" and not (self._folder / text).exists():
            return find_sources([text])[0]
        path = locate(text, self._folder)
        source, *others = find_sources([path], sequence=self._sequence)
        if others or source.path != path:
            raise ValueError(f"{text} is a folder of videos or folders; give each a row")
        # Named as in the sheet, and its table lies as deep as it does below the sheet.
        named = PurePosixPath(text.strip('"').replace("\\", "/"))
        is_within = path.is_relative_to(self._folder)
        depth = len(path.relative_to(self._folder).parts) if is_within else 1
        return replace(source, name=normalize("NFC", str(named)), depth=max(depth, 1))

    def _span(self, source: Source, start: str, end: str) -> tuple[float | None, float | None]:
        start_s, end_s = self._time("start", start), self._time("end", end)
        if end_s is not None and end_s <= (start_s or 0):
            raise ValueError(
                f"the end ({end}) must come after the start ({start or 0}); a marker has no end"
            )
        if start_s and source.kind == "photos":
            raise ValueError(f"{source.name} is a photo, so nothing starts at {start}")
        length_s = self._length_s(source) if start_s else 0.0
        if start_s and length_s and start_s > length_s + _LENGTH_SLACK_S:
            raise ValueError(
                f"the start ({start}) is past the end of {source.name}, which lasts "
                f"{length_s:.1f} s; times are seconds, m:ss or h:mm:ss"
            )
        return start_s, end_s

    def _time(self, name: str, text: str) -> float | None:
        with _about(name):
            if _THOUSANDS.search(text) and not self._decimal_commas:
                raise ValueError(f"{text} may be a decimal or thousands; use a decimal point")
            return parse_time(text.lower().replace(",", ".").strip()) if text else None

    def _rest(self, text: str, recording: Source, face: FaceChoice | None) -> Rest | None:
        if not text:
            return None
        if (span := _SPAN.fullmatch(text)) and not (self._folder / text).exists():
            start_s, end_s = self._span(recording, span[1], span[2])
            sitting = Sitting(recording, Span(None, start_s or 0.0, end_s), face)
            return Rest(f"{recording.name}, {start_s:g} to {end_s:g} s", "span", (sitting,))
        try:
            source = self._source(text)
        except ValueError as error:
            is_time = re.fullmatch(r"\d[\d.,:/ -]*|\d+[ .-]+\w{3}|\w{3}[ .-]+\d+", text)
            hint = '; write a span as "2 to 5", which no spreadsheet takes for a date'
            raise ValueError(f"{error}{hint if is_time else ''}") from None
        if source.path.suffix.lower() == ".json":
            Baseline.load(source.path)
            return Rest(source.name, "saved", (Sitting(source, Span(), None),))
        return Rest(source.name, "file", (Sitting(source, Span(), face),))


@contextmanager
def _about(column: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{column}: {error}") from None


def _length_s(source: Source) -> float:
    with suppress(ClientError, OSError):  # Reading it will say what is wrong.
        return probe_video(source.path).duration_s if source.kind == "video" else 0.0
    return 0.0


def _with_ends(rows: list[DesignRow], window_s: float | None) -> list[DesignRow]:
    """A marker lasts `window_s`, or until the next one for the same face."""
    markers = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.start_s or 0):
        if row.start_s is not None and row.end_s is None:
            markers[row.source.path, row.face].append(row.start_s)

    def ended(row: DesignRow) -> DesignRow:
        if row.start_s is None or row.end_s is not None:
            return row
        if window_s is not None:
            return replace(row, end_s=round(row.start_s + window_s, 6))
        starts = markers[row.source.path, row.face]
        later = bisect_right(starts, row.start_s)
        return replace(row, end_s=starts[later]) if later < len(starts) else row

    return list(map(ended, rows))


def _doubts(design: Design) -> Iterator[str]:
    """What is allowed, but seldom meant."""
    nameless = [row.line for row in design.rows if not row.person]
    if nameless and "person" in design.columns:
        yield f"{_listed(nameless)}: no person is named, so each recording counts as another's"
    if unsure := [row for row in design.rows if row.person and is_missing(row.person)]:
        lines, name = _listed([row.line for row in unsure]), unsure[0].person
        yield f"{lines}: {name!r} is taken for one person's name; if it is none, empty the cell"
    firsts: dict[Any, DesignRow] = {}
    repeats = []
    for row in design.rows:
        first = firsts.setdefault((row.source.path, row.start_s or 0, row.end_s, row.face), row)
        if first.person != row.person:
            raise design.fault(
                row,
                f"row {first.line} gives the same frames to {first.person or 'nobody'}; tell the "
                "people apart with the column face (left, right), or with start and end",
            )
        if first is not row:
            repeats.append(row.line)
    if repeats:
        yield f"{_listed(repeats)}: an earlier row has the same path, start, end and face"


def _listed(lines: list[int]) -> str:
    return f"row {lines[0]}" + (f" and {len(lines) - 1:,} more" if lines[1:] else "")

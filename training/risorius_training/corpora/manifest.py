"""A manifest: a sheet of `path`, `subject` and labels, with a row per frame, event or export."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache as memoise
from pathlib import Path

from risorius.decode import VIDEO_SUFFIXES
from risorius.errors import BadSheet
from risorius.files.sheets import Sheet, is_missing, locate, plain_name, read_sheet
from risorius.temporal.network import AFFECT
from risorius_training.corpora.corpus import Corpus, CorpusError, Item, is_au, target_name
from risorius_training.corpora.exports import marks_of_export, read_export
from risorius_training.corpora.facs import parse_facs
from risorius_training.corpora.files import parse_seconds
from risorius_training.corpora.labels import kind_of
from risorius_training.corpora.manifest_labels import LabelColumns, Row
from risorius_training.corpora.marks import CodedStretch, Mark, corpus_of

_UNIT = r"(?:[ _]?\(?(?:time|s|sec|seconds)\)?)?"
_SPELLINGS = {
    "coder": "coder|rater|annotator",
    "facs": "facs(?:[ _]codes?)?|aus?|action[ _]units?",
    "onset": f"(?:onset|start|begin){_UNIT}",
    "offset": f"(?:offset|end|stop){_UNIT}",
    "onset_frame": r"(?:onset|start|begin)[ _]?\(?frames?\)?",
    "offset_frame": r"(?:offset|end|stop)[ _]?\(?frames?\)?",
    "apex": rf"apex(?:{_UNIT}|[ _]?\(?frames?\)?)",
} | {
    name: name
    for name in ("path", "subject", "frame", "export", "intensity", "expression", *AFFECT)
}
_EVENT_COLUMNS = ("onset", "offset", "onset_frame", "offset_frame")
_ABOUT = ("", "path", "subject", "frame", "coder", "export", "apex", *_EVENT_COLUMNS)


def load_manifest(
    path: Path,
    wanted: Sequence[str] = (),
    *,
    frame_offset: int = 0,
    cache: Path | None = None,
    workers: int | None = None,
) -> Corpus:
    """Or an export of ELAN or BORIS. With `wanted`, other columns of labels are not read."""
    notes: list[str] = []
    wanted = [target_name(name) for name in wanted]
    try:
        sheet = read_sheet(path, required=("path", "subject"))
    except BadSheet:
        if (export := read_export(path)) is None:
            raise
        marks, lists_aus = marks_of_export(export, notes), True
    else:
        marks = list(_marks(path, sheet, wanted, frame_offset, notes))
        lists_aus = not {"facs", "export"}.isdisjoint(map(_column_name, sheet.header))
    also = wanted if lists_aus else ()
    return corpus_of(marks, list(dict.fromkeys(notes)), also, cache=cache, workers=workers)


def _column_name(text: str) -> str:
    known = (name for name, form in _SPELLINGS.items() if re.fullmatch(form, text.lower()))
    return next(known, target_name(text))


def _marks(
    path: Path, sheet: Sheet, wanted: Sequence[str], frame_offset: int, notes: list[str]
) -> Iterator[Mark]:
    names = list(map(_column_name, sheet.header))
    if twice := sorted({name for name in names if name and names.count(name) > 1}):
        raise CorpusError(f"{path} has more than one column for {', '.join(twice)}")
    rows = {line: dict(zip(names, cells, strict=True)) for line, cells in sheet.rows}
    if not rows:
        raise CorpusError(f"{path} has a header but no rows")
    timing = sorted(set(names) & set(_EVENT_COLUMNS))
    if timing and any(row.get("frame") for row in rows.values()):
        notes.append(f"Rows are single frames, so {' and '.join(timing)} are not read.")
        timing = []
    if timing not in ([], ["offset", "onset"], ["offset_frame", "onset_frame"]):
        raise CorpusError(
            f"{path} has {' and '.join(timing)}; events need onset and offset, in seconds, "
            "or onset_frame and offset_frame"
        )
    intensities = [n for n, typed in zip(names, sheet.header, strict=True) if typed[-2:] == "_r"]
    columns = LabelColumns(path, rows, _label_names(names, wanted), intensities)
    notes += columns.notes
    if not columns and "export" not in names:
        raise CorpusError(f"{path} has no column of labels, such as AU12 or facs")
    find: Callable[[str], Path] = memoise(lambda text: locate(text, path.parent, sheet="manifest"))
    for line, row in rows.items():
        place = f"{path}, line {line}"
        try:
            item = Item(plain_name(row["subject"]), find(row["path"]))
            if not item.person:
                raise ValueError("the subject is empty")
            mark = Mark(place, item, plain_name(row.get("coder", "")), *columns.read(row))
            if "export" in row:
                if (export := read_export(find(row["export"]))) is None:
                    raise ValueError(f"{row['export']} is not an export of ELAN or BORIS")
                yield from marks_of_export(export, notes, mark)
            elif timing:
                yield _event(mark, row, frame_offset)
            elif _is_video(item):
                yield replace(mark, item=item._replace(frame=_frame(row, "frame", frame_offset)))
            else:
                yield mark
        except ValueError as error:
            raise CorpusError(f"{place}: {error}") from None


def _label_names(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """A target may be wanted by its name or kind, and any AU or class may be in a shared column."""
    names = [name for name in names if name not in _ABOUT]
    asked = {name.lower() for name in wanted}
    chosen = [name for name in names if {name.lower(), kind_of(name)} & asked]
    if all(map(is_au, wanted)) and wanted and "facs" in names:
        return [*chosen, *({"facs", "intensity"} & set(names))]
    is_enough = wanted and asked <= {name.lower() for name in chosen}
    return chosen if is_enough else names


def _is_video(item: Item) -> bool:
    return item.path.suffix.lower() in VIDEO_SUFFIXES


def _event(mark: Mark, row: Row, frame_offset: int) -> Mark:
    if not _is_video(mark.item):
        raise ValueError(f"an onset and an offset need a video, got {mark.item.path.name}")
    if not mark.codes and all(is_missing(row.get(name, "")) for name in _EVENT_COLUMNS):
        return mark
    if "onset" in row:
        stretch = CodedStretch(parse_seconds(row["onset"]), parse_seconds(row["offset"]))
    else:
        first, last = (_frame(row, name, frame_offset) for name in _EVENT_COLUMNS[2:])
        stretch = CodedStretch(first, last, in_frames=True)
    uncoded = "facs" in row and not mark.complete
    codes = (parse_facs("74") if uncoded else {}) | mark.codes
    return replace(mark, codes=codes, complete=True, stretch=stretch)


def _frame(row: Row, column: str, offset: int) -> int:
    # Not three zeros: 1.000 may be a thousand.
    if not (match := re.fullmatch(r"\+?(\d{1,9})(?:[.,]00?)?", text := row.get(column, ""))):
        raise ValueError(
            f"a video needs a whole number from 0 in the column {column}, got {text!r}"
        )
    if int(match[1]) + offset < 0:
        raise ValueError(f"--frame-offset {offset} puts frame {match[1]} before the first")
    return int(match[1]) + offset

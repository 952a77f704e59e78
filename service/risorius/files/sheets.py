"""Users' tables: CSV as spreadsheets save it, and xlsx. Also text that is safe to write back."""

import csv
import datetime
import io
import math
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple
from unicodedata import normalize

from risorius.errors import BadSheet

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")
_DELIMITERS = ",;\t|"
_TITLE_LINES = 20
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "."}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_FORMULA_STARTS = tuple("=+-@\t\r ")

Line = tuple[int, list[str]]  # The number that an editor or a spreadsheet shows, and the cells.


class Sheet(NamedTuple):
    header: list[str]
    rows: list[Line]


def read_sheet(path: Path, *, required: Sequence[str] = ()) -> Sheet:
    """Every cell as stripped text. Blank rows, and repeats of the header, are left out.

    The header is the first line that has the `required` columns, in any case. In a workbook it
    is sought in each visible worksheet in turn.
    """
    if path.suffix.lower() in _OTHER_WORKBOOKS:
        raise BadSheet(f"{path}: this kind of workbook is not read; save it as .xlsx or CSV UTF-8")
    read = _read_workbook if path.suffix.lower() in WORKBOOK_SUFFIXES else _read_csv
    header, rows = read(path, required)
    return Sheet(header, [(number, cells[: len(header)]) for number, cells in rows])


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadSheet(
            f"{path}, line {line}: this is not UTF-8 text; save the file as CSV UTF-8"
        ) from None


def is_missing(text: str) -> bool:
    """An empty cell, NA and the like."""
    return text.strip().lower() in _MISSING


def parse_number(text: str) -> float:
    """With a decimal point or comma. A missing value gives NaN."""
    if is_missing(text):
        return math.nan
    plain = text.strip().lower().replace("\N{MINUS SIGN}", "-").replace(",", ".")
    if not _NUMBER.fullmatch(plain) or math.isinf(float(plain)):
        raise ValueError(f"{text!r} is not a number")
    return float(plain)


def parse_time(text: str) -> float:
    """Seconds, from seconds, m:ss or h:mm:ss."""
    unit = r"\s*(?:s|secs?|seconds?)?"
    match = re.fullmatch(rf"\+?((?:\d+:){{0,2}})((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d\d?)?){unit}", text)
    if not match:
        raise ValueError(f"a time is seconds (90.5), m:ss (1:30.5) or h:mm:ss, got {text!r}")
    parts = [match[2], *reversed(match[1].split(":")[:-1])]
    return sum(float(part) * 60**place for place, part in enumerate(parts))


def plain_name(name: str) -> str:
    """One spelling for names that differ only in case, spacing or a number's padding."""
    number = re.fullmatch(r"0*(\d+)(?:[.,]0)?", name.strip())
    return number[1] if number else " ".join(normalize("NFC", name.upper()).split())


def locate(text: str, folder: Path, *, sheet: str = "sheet") -> Path:
    """The file or folder that a cell names, from the `folder` that holds the sheet."""
    if not text:
        raise ValueError("the path is empty")
    unquoted = text.strip('"')  # Windows' "Copy as path" adds these.
    file = folder / os.path.expanduser(unquoted.replace("\\", "/"))  # noqa: PTH111 (never raises)
    # macOS spells an accented letter as two characters, and other systems as one.
    for spelling in (file, *(Path(normalize(form, str(file))) for form in ("NFC", "NFD"))):
        if os.path.exists(spelling):  # noqa: PTH110 (never raises)
            return spelling.parent.resolve() / spelling.name
    if PureWindowsPath(unquoted).drive and os.name != "nt":
        raise ValueError(f"{text} is on a Windows drive; give paths relative to the {sheet}")
    raise ValueError(f"there is no file {file}; paths are relative to the {sheet}")


def as_text(cell: str, *, is_path: bool = False) -> str:
    """`cell` for a CSV, so that no spreadsheet runs it. A path still names the same file."""
    if not cell.startswith(_FORMULA_STARTS) or _NUMBER.fullmatch(cell) or cell in ("+", "-"):
        return cell
    return ("./" if is_path else "'") + cell


def cell_text(value: Any) -> str:
    """A typed cell of a workbook or a DataFrame, as it would be written in a CSV."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds(), 6), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".rstrip("0").rstrip(".")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value).strip()


def _read_csv(path: Path, required: Sequence[str]) -> Sheet:
    lines = io.StringIO(read_text(path)).readlines()
    first, delimiter, header = _find_header(path, lines, required)
    reader = csv.reader(lines[first + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, number = [], first + 2
    try:
        for row in reader:
            rows.append((number, [cell.strip() for cell in row]))
            number = first + 2 + reader.line_num
        rows = _filled(rows, header)
        # Spare empty cells must be on every row: on one alone, a comma has shifted the values.
        width = min((len(c) for _, c in rows if len(c) >= len(header)), default=len(header))
        for line, cells in rows:
            if len(cells) != width or any(cells[len(header) :]):
                number = line
                raise csv.Error(f"{len(cells)} cells, but the header has {len(header)}")
    except csv.Error as error:
        raise BadSheet(
            f"{path}, line {number}: {error}; look for a stray or missing {delimiter!r} or quote"
        ) from None
    return Sheet(header, rows)


def _find_header(
    path: Path, lines: list[str], required: Sequence[str]
) -> tuple[int, str, list[str]]:
    for index, line in enumerate(lines[:_TITLE_LINES]):
        if re.fullmatch(r'"?sep=."?\s*', line):  # Excel's hint.
            continue
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            start = line[: csv.field_size_limit()]
            cells = next(csv.reader([start], delimiter=delimiter, skipinitialspace=True))
            if names := _as_header(cells, required):
                return index, delimiter, names
    begins = repr(lines[0].strip()[:80]) if lines else "nothing"
    raise BadSheet(
        f"{_needs_header(path, required)}, separated by commas, semicolons or tabs; "
        f"it begins with {begins}"
    )


def _read_workbook(path: Path, required: Sequence[str]) -> Sheet:
    values, formulas = (_open_workbook(path, data_only) for data_only in (True, False))
    for worksheet in values.worksheets:
        lines = _worksheet_lines(path, worksheet, formulas[worksheet.title])
        for number, cells in lines if worksheet.sheet_state == "visible" else ():
            if number > _TITLE_LINES:
                break
            if header := _as_header(cells, required):
                return Sheet(header, _filled(lines, header))
    raise BadSheet(_needs_header(path, required))


def _open_workbook(path: Path, data_only: bool) -> Any:
    from openpyxl import load_workbook

    data = io.BytesIO(path.read_bytes())
    try:
        with warnings.catch_warnings(action="ignore"):  # Of styles and rules that it cannot keep.
            return load_workbook(data, data_only=data_only)
    except Exception as error:  # Its parsers raise whatever they meet.
        raise BadSheet(
            f"{path} is not an xlsx workbook, is damaged or has a password ({error})"
        ) from None


def _worksheet_lines(path: Path, worksheet: Any, formulas: Any) -> Iterator[Line]:
    # A value that is merged down several rows holds for each of them.
    tops = {
        (row, merged.min_col): worksheet.cell(merged.min_row, merged.min_col)
        for merged in worksheet.merged_cells.ranges
        for row in range(merged.min_row, merged.max_row + 1)
    }
    for number, row in enumerate(worksheet.iter_rows(), 1):
        for cell in row:
            never_worked_out = cell.value is None and cell.data_type == "n"
            if never_worked_out and formulas.cell(number, cell.column).data_type == "f":
                raise BadSheet(
                    f"{path}, line {number}: the formula in {cell.coordinate} has no saved value; "
                    "open the workbook in a spreadsheet and save it"
                )
        yield number, [_shown(tops.get((number, cell.column), cell)) for cell in row]


def _shown(cell: Any) -> str:
    """A spreadsheet stores a typed 1:30 as hours and minutes, and 007 as 7; both show as typed."""
    text, shape = cell_text(cell.value), cell.number_format.partition(";")[0].lower()
    if re.fullmatch(r"\[?hh?\]?:mm", shape):
        return text.removesuffix(":00")
    return text.zfill(len(shape)) if re.fullmatch("0+", shape) and text.isdigit() else text


def _as_header(cells: list[str], required: Sequence[str]) -> list[str]:
    names = [cell.strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names if {name.lower() for name in names}.issuperset(required) else []


def _filled(rows: Iterable[Line], header: list[str]) -> list[Line]:
    return [(n, cells) for n, cells in rows if any(cells) and cells[: len(header)] != header]


def _needs_header(path: Path, required: Sequence[str]) -> str:
    columns = f" with the column{'s' * (len(required) > 1)} {' and '.join(required)}"
    return f"{path} needs a header row{columns if required else ''}"

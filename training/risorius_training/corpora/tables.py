"""CSV files as spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Sequence
from pathlib import Path

from risorius_training.corpora.corpus import CorpusError
from risorius_training.corpora.files import read_text

_DELIMITERS = ",;\t|"
_TITLE_LINES = 20
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "."}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")


def read_table(
    path: Path, *, required: Sequence[str] = ()
) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header, and each row with its line number. Cells are stripped; blank rows are left out.

    The header is the first line that has the `required` columns, in any case, under some delimiter.
    """
    lines = io.StringIO(read_text(path)).readlines()
    first, delimiter, header = _find_header(path, lines, required)
    reader = csv.reader(lines[first + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, number = [], first + 2
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) and cells[: len(header)] != header:
                rows.append((number, cells))
            number = first + 2 + reader.line_num
        # Spare empty cells must be on every row: on one alone, a comma has shifted the values.
        width = min((len(c) for _, c in rows if len(c) >= len(header)), default=len(header))
        for line, cells in rows:
            if len(cells) != width or any(cells[len(header) :]):
                number = line
                raise csv.Error(f"{len(cells)} cells, but the header has {len(header)}")
    except csv.Error as error:
        raise CorpusError(
            f"{path}, line {number}: {error}; look for a stray or missing {delimiter!r} or quote"
        ) from None
    return header, [(line, cells[: len(header)]) for line, cells in rows]


def _find_header(
    path: Path, lines: list[str], required: Sequence[str]
) -> tuple[int, str, list[str]]:
    for index, line in enumerate(lines[:_TITLE_LINES]):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            start = line[: csv.field_size_limit()]
            cells = next(csv.reader([start], delimiter=delimiter, skipinitialspace=True))
            names = [cell.strip() for cell in cells]
            while names and not names[-1]:
                names.pop()
            if names and {name.lower() for name in names}.issuperset(required):
                return index, delimiter, names
    begins = repr(lines[0].strip()[:80]) if lines else "nothing"
    raise CorpusError(
        f"{path} needs a header row with the columns {' and '.join(required)}, separated by "
        f"commas, semicolons or tabs; it begins with {begins}"
    )


def parse_number(text: str) -> float:
    """With a decimal point or comma. An empty cell, NA and the like give NaN."""
    plain = text.strip().lower().replace("\N{MINUS SIGN}", "-").replace(",", ".")
    if plain in _MISSING:
        return math.nan
    if not _NUMBER.fullmatch(plain) or math.isinf(float(plain)):
        raise ValueError(f"{text!r} is not a number")
    return float(plain)

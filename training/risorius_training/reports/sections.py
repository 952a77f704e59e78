"""A titled table with its pictures: what a report is made of, on a page or in a terminal."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from matplotlib.figure import Figure

from risorius.arrays import Image


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval; NaN where the data do not define one."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan


Cell = str | int | float | Estimate | None


@dataclass(frozen=True)
class Section:
    """A `folded` section starts closed on the page, and is left out of the terminal."""

    title: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[Cell]] = ()
    note: str = ""
    pictures: Sequence[Figure | Image] = ()
    folded: bool = False

    @classmethod
    def of(cls, title: str, records: Sequence[Mapping[str, Cell]], **others: Any) -> Self:
        header = list(dict.fromkeys(name for record in records for name in record))
        return cls(title, header, [list(map(record.get, header)) for record in records], **others)

    def records(self) -> list[dict[str, Any]]:
        return [plain(dict(zip(self.header, row, strict=True))) for row in self.rows]

    def texts(self) -> list[list[tuple[str, str]]]:
        """Each cell's value, and its interval if it has one."""
        return [list(map(_texts, row)) for row in self.rows]

    def as_text(self) -> str:
        """Where the intervals would make the lines too long, they are left to the page."""
        texts = self.texts()
        roomy = sum(any(bounds for _, bounds in c) for c in zip(*texts, strict=True)) <= 3
        cells = [[f"{v} ({b})" if b and roomy else v for v, b in row] for row in texts]
        lines = [self.header, *cells]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return "\n".join([self.title, *table])


def _texts(cell: Cell) -> tuple[str, str]:
    if not isinstance(cell, Estimate):
        return _text(cell), ""
    bounds = "" if math.isnan(cell.low) else f"{_text(cell.low)} to {_text(cell.high)}"
    return _text(cell.value), bounds


def _text(cell: str | float | None) -> str:
    if cell is None or cell != cell:
        return "-"
    return f"{cell:z.3f}" if isinstance(cell, float) else str(cell)


def plain(value: Any) -> Any:
    """As JSON can hold it: numbers to four places, and null for NaN."""
    if isinstance(value, Estimate):
        value = vars(value)
    if isinstance(value, Mapping):
        return {name: plain(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, float):
        return round(float(value), 4) if math.isfinite(value) else None
    return value

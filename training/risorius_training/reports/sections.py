"""Findings as tables and plots, written to `report.json` and `report.html`."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

from risorius_models.atomic import publish, staging
from risorius_training.reports.pages import render_page

Cell = str | int | float | None


@dataclass(frozen=True)
class Section:
    title: str
    header: list[str]
    rows: list[list[Cell]]
    note: str = ""
    figure: Figure | None = None

    def records(self) -> list[dict[str, Cell]]:
        rows = ([plain(c) if isinstance(c, float) else c for c in row] for row in self.rows)
        return [dict(zip(self.header, row, strict=True)) for row in rows]

    def texts(self) -> list[list[str]]:
        return [[_text(cell) for cell in record.values()] for record in self.records()]


def _text(cell: Cell) -> str:
    if cell is None:
        return "-"
    return f"{cell:.3f}" if isinstance(cell, float) else str(cell)


def write_report(
    folder: Path, title: str, notes: Sequence[str], sections: Sequence[Section]
) -> None:
    tables = {section.title: section.records() for section in sections}
    texts = {
        "report.json": json.dumps({"title": title, "notes": notes, "tables": tables}, indent=1),
        "report.html": render_page(
            "sections.html", {"title": title, "notes": notes, "sections": sections}
        ),
    }
    with staging(folder / "report.json") as staged:
        for name, text in texts.items():
            (staged / name).write_text(text + "\n", encoding="utf-8", errors="backslashreplace")
        publish(staged, folder)


def plain(value: float) -> float | None:
    return None if math.isnan(value) else round(float(value), 4)

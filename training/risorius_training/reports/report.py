"""The one report: `report.html`, `report.json`, and the same tables as text."""

import base64
import io
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
from matplotlib.figure import Figure

from risorius.arrays import Image
from risorius.files.report.pages import render_page
from risorius_models.atomic import publish, staging
from risorius_training.reports.sections import Section, plain


@dataclass(frozen=True)
class Report:
    """The JSON holds `data`, or else the sections' tables. Each of `files` writes one more file."""

    title: str
    notes: Sequence[str]
    sections: Sequence[Section]
    data: Mapping[str, Any] | None = None
    files: Mapping[str, Callable[[Path], object]] = field(default_factory=dict)
    conclusion: str = ""

    def write(self, folder: Path) -> None:
        data = self.data or {"tables": {s.title: s.records() for s in self.sections if s.rows}}
        about = {"title": self.title, "notes": self.notes, "conclusion": self.conclusion}
        values = about | {"sections": self.sections, "data_url": _data_url}
        texts = {
            "report.json": json.dumps(plain({**about, **data}), indent=1),
            "report.html": render_page("report.html", values, __package__),
        }
        with staging(folder / "report.json") as staged:
            for name, text in texts.items():
                (staged / name).write_text(text + "\n", "utf-8", errors="backslashreplace")
            for name, write in self.files.items():
                write(staged / name)
            publish(staged, folder)

    def as_text(self) -> str:
        tables = [s.as_text() for s in self.sections if s.rows and not s.folded]
        return "\n\n".join(filter(None, [*tables, self.conclusion]))


def _data_url(picture: Figure | Image) -> str:
    if isinstance(picture, Figure):
        picture.savefig(buffer := io.BytesIO(), format="png", dpi=110)
        return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
    jpeg = cv2.imencode(".jpg", picture)[1].tobytes()
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()

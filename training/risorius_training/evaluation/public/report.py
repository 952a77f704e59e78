"""Writing the scores as JSON and as a page."""

import json
import math
from collections import defaultdict
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

import cv2

from risorius_training.evaluation.public.measuring import MeasuredSet
from risorius_training.evaluation.public.plots import draw_plots
from risorius_training.evaluation.public.scores import Row
from risorius_training.evaluation.public.sheets import draw_sheets

SECTIONS = {
    "headline": (
        "Scores",
        "Low and high bound a 95% interval, from drawing people (or photos) again. OpenFace "
        "2.2 was measured on all 42 PEDFE people, this model on the held-out ones. No score is "
        "against human FACS codes.",
    ),
    "still_contrast": ("Still contrast", "FER+: each AU's AUC, an expression against neutral."),
    "rest_level": ("Rest level", "FER+: mean intensity on neutral faces. Lower is better."),
    "clip_contrast": (
        "Clip contrast",
        "PEDFE: the AUC of each clip's 90th percentile, between expressions.",
    ),
    "rated_intensity": (
        "Rated intensity",
        "PEDFE: Spearman's correlation with the raters' intensity, within an expression.",
    ),
    "groups": (
        "Gender and ethnicity",
        "Held-out London people, as they described themselves. A few people prove little.",
    ),
    "pose": ("Head pose", "Measured less labelled, on GENKI."),
    "mirror": ("Mirror difference", "Mean absolute change when a photo is flipped left to right."),
    "coverage": (
        "Faces and flags",
        "The share of frames with a face, and the share of those faces with each flag.",
    ),
}

_STYLE = (files("risorius.files.report") / "report.css").read_text() + "img { max-width: 100% }"


def write_report(
    folder: Path,
    about: dict[str, Any],
    tables: dict[str, list[Row]],
    sets: dict[str, MeasuredSet],
    *,
    plots: bool,
    sheets: bool,
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    plain = {name: [_without_nan(row) for row in rows] for name, rows in tables.items()}
    (folder / "report.json").write_text(json.dumps(about | plain, indent=1, allow_nan=False))
    drawn = _save_plots(folder, tables, sets) if plots else {}
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Risorius scores</title>',
        f"<style>{_STYLE}</style><main><h1>Scores on real faces</h1>",
        "<p class=note>"
        + escape(", ".join(f"{key}: {value}" for key, value in about.items()))
        + "</p>",
        *(_section(name, rows, drawn.get(name, [])) for name, rows in tables.items() if rows),
        _save_sheets(folder, sets) if sheets else "",
        "</main>",
    ]
    (folder / "report.html").write_text("\n".join(parts), encoding="utf-8")


def format_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if math.isfinite(value) else ""
    return "" if value is None else str(value)


def _without_nan(row: Row) -> Row:
    return {key: None if value != value else value for key, value in row.items()}


def _section(name: str, rows: list[Row], plots: list[str]) -> str:
    title, method = SECTIONS[name]
    head = "".join(f"<th>{escape(key.replace('_', ' '))}" for key in rows[0])
    body = "".join(
        "<tr>" + "".join(f"<td>{escape(format_cell(value))}" for value in row.values())
        for row in rows
    )
    pictures = "".join(f'<img src="{plot}" alt="A plot of {title.lower()}">' for plot in plots)
    table = f"<table><tr>{head}{body}</table>"
    return f"<h2>{title}</h2><p class=note>{escape(method)}</p>{table}{pictures}"


def _save_plots(
    folder: Path, tables: dict[str, list[Row]], sets: dict[str, MeasuredSet]
) -> dict[str, list[str]]:
    (folder / "plots").mkdir(exist_ok=True)
    saved: dict[str, list[str]] = defaultdict(list)
    for name, figure in draw_plots(tables, sets):
        saved[name].append(f"plots/{name}-{len(saved[name]) + 1}.png")
        figure.savefig(folder / saved[name][-1], dpi=100)
    return saved


def _save_sheets(folder: Path, sets: dict[str, MeasuredSet]) -> str:
    (folder / "sheets").mkdir(exist_ok=True)
    pictures = []
    for au, sheet in draw_sheets(sets):
        name = f"sheets/{quote(au, safe='')}.png"  # A target's name may hold a slash.
        (folder / name).write_bytes(cv2.imencode(".png", sheet)[1].tobytes())
        pictures.append(f'<p><img src="{quote(name)}" alt="{escape(au)}">')
    return "<h2>Contact sheets</h2>" + "\n".join(pictures)

"""An evaluation on disk: `report.json`, `report.html` and `predictions.csv`."""

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np

from risorius.arrays import Floats
from risorius.aus import AU_NAMES
from risorius.files.report.pages import render_page
from risorius_models.atomic import publish, staging
from risorius_training.aus import plots, published
from risorius_training.aus.ablations import BY_COUNT, SHOWN
from risorius_training.corpora.dataset import Dataset
from risorius_training.evaluation.scores import TITLES
from risorius_training.reports.report import _data_url as data_url

REPORT_FILES = ("report.json", "report.html", "predictions.csv")


def paper_figures(targets: list[str]) -> dict[str, dict[str, float]]:
    """The paper's DISFA figures for these targets, and their mean if it has them all."""
    figures = {name: published.DISFA[name] for name in targets if name in published.DISFA}
    if targets and len(figures) == len(targets):
        own = list(figures.values())
        figures["mean"] = {key: round(sum(f[key] for f in own) / len(own), 3) for key in own[0]}
    return figures


def write_report(
    folder: Path, dataset: Dataset, findings: dict[str, Any], predictions: Floats | None = None
) -> None:
    """`findings` has a `title` and a `protocol`, and may have `scores` and `ablations`."""
    report: dict[str, Any] = {"corpus": dataset.summary(), "notes": dataset.corpus.notes} | findings
    report["paper"] = paper_figures(list(report.get("scores", {}).get("targets", ())))
    if predictions is None:
        predictions = np.full(dataset.corpus.labels.shape, np.nan)
    texts = json.dumps(report, indent=1, allow_nan=False), _page(report, dataset, predictions)
    with staging(folder / REPORT_FILES[0]) as staged:
        for name, text in zip(REPORT_FILES, texts, strict=False):
            (staged / name).write_text(text + "\n", encoding="utf-8", errors="backslashreplace")
        _write_predictions(staged / REPORT_FILES[-1], dataset, predictions)
        publish(staged, folder)


def _page(report: dict[str, Any], dataset: Dataset, predictions: Floats) -> str:
    figures = {}
    if scores := report.get("scores"):
        drawn = plots.score_plots(scores["targets"], dataset, predictions)
        figures = {title: data_url(figure) for title, figure in drawn}
    curves = {
        title: data_url(plots.by_feature_count(rows))
        for title, rows in report.get("ablations", {}).items()
        if title.startswith(BY_COUNT)
    }
    pictures = {"figures": figures, "curves": curves}
    names = {"titles": TITLES, "shown": SHOWN, "au_names": AU_NAMES}
    return render_page("evaluation.html", report | pictures | names, "risorius_training.reports")


def _as_text(cell: str) -> str:
    """So that no spreadsheet takes a name for a formula."""
    return "'" + cell if cell.startswith(tuple("=+-@\t\r")) else cell


def _write_predictions(path: Path, dataset: Dataset, predictions: Floats) -> None:
    corpus = dataset.corpus
    names = [name + suffix for name in corpus.targets for suffix in ("", "_predicted")]
    values = np.stack([corpus.labels, predictions], axis=2).reshape(len(predictions), -1)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_as_text, ["path", "subject", "frame", "left_out", *names]))
        for item, row in zip(corpus.items, values, strict=True):
            cells = ["" if value != value else f"{value:.6g}" for value in row.tolist()]
            writer.writerow([item.path, _as_text(item.person), item.frame, "", *cells])
        for item, why in dataset.lost.items():
            writer.writerow([item.path, _as_text(item.person), item.frame, why, *[""] * len(names)])

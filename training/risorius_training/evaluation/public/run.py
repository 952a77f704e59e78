"""Scoring a bundle on whichever of the public sets a folder holds."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from risorius.errors import BadOption
from risorius_models.bundle import Bundle, save_bundle
from risorius_training.corpora.public import READERS, read_sets
from risorius_training.evaluation.public.labelled import KINDS, judge, read_scored
from risorius_training.evaluation.public.measuring import Measurer
from risorius_training.evaluation.public.report import make_report
from risorius_training.evaluation.public.scores import score
from risorius_training.reports.report import Report

_SETS = list(KINDS | READERS)


def choose_sets(data: Path, names: Sequence[str] | None) -> list[str]:
    if names is None:
        if not (names := [name for name in _SETS if (data / name).is_dir()]):
            raise BadOption(f"{data} holds none of the folders {', '.join(_SETS)}")
    elif not names or set(names) - set(_SETS):
        raise BadOption(f"--sets takes some of {', '.join(_SETS)}, got {','.join(names)!r}")
    return [name for name in _SETS if name in names]


def score_sets(
    measurer: Measurer,
    data: Path,
    names: Sequence[str],
    labels: Path | None,
    *,
    plots: bool,
    sheets: bool,
) -> Report:
    files = read_sets(data, [name for name in READERS if name in names])
    known = {KINDS[name]: read_scored(data, name, labels) for name in KINDS if name in names}
    judged = {kind: judge(table, measurer) for kind, table in known.items()}
    if "video" in known and measurer.calibration != "off":
        judged["calibrated_video"] = judge(known["video"], measurer, calibrated=True)
    sets = {name: measurer.measure_set(name, own) for name, own in files.items()}
    about = {"model": measurer.analyzer.bundle.id, "calibration": measurer.calibration}
    return make_report(about, score(sets, judged), sets, judged, plots=plots, sheets=sheets)


def record(bundle: Bundle, report: Report, folder: Path) -> None:
    """Put the headline scores on the bundle's card."""
    rows = (report.data or {})["headline"]
    scores = {row["score"]: round(row["value"], 3) for row in rows if not math.isnan(row["value"])}
    save_bundle(replace(bundle, card=bundle.card | {"real_face_scores": scores}), folder)

"""Scores against the project's own labels, of photos and of frames in clips."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from risorius.arrays import Floats, Ints
from risorius.pipeline.analyzer import Analyzer
from risorius.pipeline.baseline import Baseline
from risorius.pipeline.calibration import MeanRest
from risorius_training.corpora.extraction import Extracted
from risorius_training.corpora.model_labelled import TRAITS, read_labels
from risorius_training.corpora.public import check_present
from risorius_training.evaluation import metrics
from risorius_training.evaluation.intervals import Estimate, estimate
from risorius_training.evaluation.public.definitions import GROUP_AUS, SCORED_AUS
from risorius_training.evaluation.public.measuring import Measurer, Row

# What each set is called in `--sets` and in the scores.
KINDS = {"fairface": "photo", "pedfe": "video"}
_SEEN = 1.0
_LEVELS = (0, 1, 2, 3, 4, 5)
_MIN_GROUP = 100
_CALM_FRAMES = 8  # On each side of a person's calmest one.


@dataclass(frozen=True)
class Judged:
    """The labelled faces that were found, and row for row what the model said of them."""

    labels: pd.DataFrame
    found: pd.DataFrame
    n_labelled: int

    def pairs(self, aus: Sequence[str]) -> tuple[Floats, Floats]:
        """An AU that the model lacks reads NaN."""
        return self.labels[list(aus)].to_numpy(float), self.found.reindex(columns=aus).to_numpy(
            float
        )


def read_scored(data: Path, name: str, labels: Path | None) -> pd.DataFrame:
    table = read_labels(name, "score", labels)
    table["path"] = [data / name / path for path in table["path"]]
    check_present(data / name, table["path"].unique())
    return table.assign(person=table.get("subject", table.index))


def judge(
    labels: pd.DataFrame, measurer: Measurer, *, calibrated: bool = False, **options: Any
) -> Judged:
    """Each clip is run as a stream; if `calibrated`, against its person's calmest frames."""
    files = labels.drop_duplicates("path")
    seen = measurer.extract(files["path"])
    baselines = None
    if calibrated:
        by_path = dict(zip(files["path"], seen, strict=True))
        calmest = labels[labels["reference"] == 1].itertuples()
        own = {r.person: _rest(measurer.analyzer, by_path[r.path], r.frame) for r in calmest}
        baselines = [own.get(person) for person in files["person"]]
    faces = measurer.measure(seen, baselines, **options)[1]
    faces["path"] = files["path"].to_numpy()[faces["file"]]
    found = labels[["path", "frame"]].merge(faces, how="left", validate="1:1")
    kept = found["file"].notna().to_numpy()
    return Judged(
        labels[kept].reset_index(drop=True), found[kept].reset_index(drop=True), len(labels)
    )


def _rest(analyzer: Analyzer, clip: Extracted, frame: int) -> Baseline | None:
    rest = MeanRest(analyzer.bundle)
    for seen in clip.observations():
        if seen.faces and abs(seen.frame - frame) <= _CALM_FRAMES:
            rest.add(seen.faces[0])
    return rest.baseline() if rest.count else None


def _iccs(labels: Floats, found: Floats) -> list[float]:
    known = np.isfinite(labels + found)
    return [
        metrics.icc(truth[at], guess[at]) if at.sum() > 1 else np.nan
        for truth, guess, at in zip(labels.T, found.T, known.T, strict=True)
    ]


def _share_seen(labels: Floats, found: Floats, level: int) -> float:
    at = (np.round(labels) == level if level else labels == 0) & np.isfinite(found)
    return float(np.mean(found[at] >= _SEEN)) if at.any() else np.nan


def mean_icc(judged: Judged) -> tuple[Estimate, str]:
    """With how many of the scored AUs it is the mean of."""
    labels, found = judged.pairs(SCORED_AUS)
    *each, mean = estimate(lambda rows: _iccs(labels[rows], found[rows]), judged.labels["person"])
    return mean, f"{sum(np.isfinite(own.value) for own in each)} of {len(each)}"


def headline(kind: str, judged: Judged) -> Iterator[tuple[str, Estimate, str]]:
    yield f"{kind}_icc", *mean_icc(judged)
    labels, found = judged.pairs(SCORED_AUS)

    def shares(rows: Ints) -> list[float]:
        return [_share_seen(labels[rows], found[rows], level) for level in (2, 0)]

    slight, alarms, _ = estimate(shares, judged.labels["person"])
    yield f"{kind}_slight_seen", slight, ""
    yield f"{kind}_false_alarms", alarms, ""


def by_au(judged: Judged, aus: Iterable[str]) -> list[Row]:
    names = [name for name in aus if name in judged.labels]
    labels, found = judged.pairs(names)
    return [
        {"au": name, "shown": int((truth >= _SEEN).sum()), "icc": icc}
        | {
            "slight_seen": _share_seen(truth, guess, 2),
            "false_alarms": _share_seen(truth, guess, 0),
        }
        | {"strong_seen": _share_seen(np.minimum(truth, 3), guess, 3)}
        for name, truth, guess, icc in zip(
            names, labels.T, found.T, _iccs(labels, found), strict=True
        )
    ]


def by_level(kind: str, judged: Judged) -> Row:
    labels, found = judged.pairs(SCORED_AUS)
    means = pd.Series(found.ravel()).groupby(np.round(labels.ravel())).mean()
    return {"set": kind, **{f"label {level}": means.get(level, np.nan) for level in _LEVELS}}


def by_group(judged: Judged) -> list[Row]:
    """Everyone first. Ages are the set's bands, joined into four."""
    (labels, found), (every_label, every_found) = map(judged.pairs, (GROUP_AUS, SCORED_AUS))
    traits = judged.labels[list(TRAITS)].assign(age=judged.labels["age"].map(_age_group))
    groups = [("all", "all", traits.index)]
    groups += [
        (by, name, rows) for by in TRAITS for name, rows in traits.groupby(by).groups.items()
    ]
    return [
        {"by": by, "group": name, "photos": len(rows)}
        | {"icc": float(pd.Series(_iccs(labels[rows], found[rows])).mean())}
        | {"false_alarms": _share_seen(every_label[rows], every_found[rows], 0)}
        for by, name, rows in groups
    ]


def group_lag(groups: list[Row]) -> float:
    """Everyone's ICC, less that of the lowest group that is large enough to tell."""
    return float(
        groups[0]["icc"]
        - min(g["icc"] for g in groups if g["photos"] >= min(_MIN_GROUP, groups[0]["photos"]))
    )


def _age_group(band: str) -> str:
    youngest = int(band.split("-")[0]) if band[0].isdigit() else 70
    return (
        "under 10"
        if youngest < 10
        else "10-29"
        if youngest < 30
        else "30-49"
        if youngest < 50
        else "50 and over"
    )


def flagged(judged: Judged) -> list[Row]:
    hidden, blurred = judged.labels["hidden"], judged.labels["blurred"] > 0
    kinds = {
        "clear": (hidden == "") & ~blurred,
        "eyes hidden": hidden.str.contains("eyes"),
        "mouth hidden": hidden.str.contains("mouth"),
        "blurred": blurred,
    }
    flags = judged.found[["covered", "blurred", "too_bright"]].astype(float)
    return [{"labelled": k, "photos": int(at.sum()), **flags[at].mean()} for k, at in kinds.items()]

"""From measured frames to the tables of the report."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from risorius.arrays import Ints
from risorius.aus import AU_NAMES
from risorius_training.corpora.public import ANGLES
from risorius_training.evaluation.intervals import Estimate, auc, estimate, pearson, spearman
from risorius_training.evaluation.public import definitions as defined
from risorius_training.evaluation.public import labelled
from risorius_training.evaluation.public.definitions import SMILE_AU, Contrast
from risorius_training.evaluation.public.measuring import FLAGS, MeasuredSet, Row


@dataclass
class Scores:
    """Tables by name. `headline` has one row for each score that the chosen sets allow."""

    tables: dict[str, list[Row]] = field(default_factory=lambda: {"headline": []})

    def add(
        self, name: str, value: Estimate, parts: str = "", openface: float | None = None
    ) -> None:
        row = {"score": name, **asdict(value), "openface": openface, "parts": parts}
        self.tables["headline"].append(row)

    def add_mean(self, name: str, parts: list[Row], estimates: list[Estimate]) -> None:
        """A score that is the mean of `parts`, with a table of those parts."""
        *each, mean = estimates
        rows = [{**part, **asdict(own)} for part, own in zip(parts, each, strict=True)]
        n_defined = sum(bool(np.isfinite(own.value)) for own in each)
        # A mean over fewer parts is another score, which OpenFace's figure does not describe.
        openface = defined.OPENFACE[name] if n_defined == len(parts) else None
        self.add(name, mean, f"{n_defined} of {len(parts)}", openface)
        if len(parts) > 1:
            self.tables[name] = rows


def score(
    sets: dict[str, MeasuredSet], judged: dict[str, labelled.Judged] | None = None
) -> dict[str, list[Row]]:
    """`judged` may hold "photo", "video" and "calibrated_video"."""
    scores = Scores()
    for kind, faces in (judged or {}).items():
        _add_labelled(scores, kind, faces)
    if genki := sets.get("genki"):
        _add_contrasts(scores, "smile", [defined.SMILE], genki.values)
    if ferplus := sets.get("ferplus"):
        _add_contrasts(scores, "still_contrast", defined.STILL_CONTRASTS, ferplus.values)
        _add_rest_level(scores, ferplus.values)
    if pedfe := sets.get("pedfe"):
        _add_contrasts(scores, "clip_contrast", defined.CLIP_CONTRASTS, pedfe.values)
        _add_rated_intensity(scores, pedfe.values)
    if london := sets.get("london"):
        scores.tables["groups"] = _groups(london.values)
    if genki:
        scores.tables["pose"] = [_pose_error(genki.values, angle) for angle in ANGLES]
    if mirrored := [own for own in sets.values() if own.mirrored is not None]:
        scores.tables["mirror"] = _mirror_differences(mirrored)
    scores.tables["coverage"] = [_coverage(name, own) for name, own in sets.items()]
    return scores.tables


def _add_labelled(scores: Scores, kind: str, judged: labelled.Judged) -> None:
    for name, value, parts in labelled.headline(kind, judged):
        scores.add(name, value, parts)
    scores.tables.setdefault("levels", []).append(labelled.by_level(kind, judged))
    if kind in labelled.KINDS.values():
        scores.add(f"{kind}_faces_found", Estimate(len(judged.labels) / judged.n_labelled))
        scores.tables[f"{kind}_by_au"] = labelled.by_au(judged, AU_NAMES)
    if kind == "photo":
        scores.tables["photo_groups"] = groups = labelled.by_group(judged)
        scores.add("group_lag", Estimate(labelled.group_lag(groups)))
        scores.tables["photo_flags"] = labelled.flagged(judged)


def _column(values: pd.DataFrame, au: str) -> Any:
    """An AU's values; NaN throughout for an AU that the bundle does not give."""
    return values[au].to_numpy(float) if au in values else np.full(len(values), np.nan)


def _among(values: pd.DataFrame, au: str, expressions: Sequence[str]) -> Any:
    return values["expression"].isin(expressions).to_numpy() & (au in values)


def _add_contrasts(
    scores: Scores, name: str, contrasts: Sequence[Contrast], values: pd.DataFrame
) -> None:
    columns = [
        (_column(values, au), _among(values, au, higher_in), _among(values, au, than_in))
        for au, higher_in, than_in, _ in contrasts
    ]

    def aucs(rows: Ints) -> list[float]:
        return [auc(x[rows[high[rows]]], x[rows[low[rows]]]) for x, high, low in columns]

    parts = [
        {"au": au, "higher_in": ", ".join(higher_in), "than_in": ", ".join(than_in)}
        | {"n_higher": int(high.sum()), "n_lower": int(low.sum())}
        | ({} if openface is None else {"openface": openface})
        for (au, higher_in, than_in, openface), (_, high, low) in zip(
            contrasts, columns, strict=True
        )
    ]
    scores.add_mean(name, parts, estimate(aucs, values["person"]))


def _add_rest_level(scores: Scores, values: pd.DataFrame) -> None:
    neutral = values[values["expression"] == "neutral"]
    levels = _openface_aus(neutral).to_numpy(float)

    def means(rows: Ints) -> list[float]:
        return list(levels[rows].mean(axis=0)) if len(rows) else [np.nan] * levels.shape[1]

    parts = [{"au": au} for au in defined.OPENFACE_AUS]
    scores.add_mean("rest_level", parts, estimate(means, neutral["person"]))


def _openface_aus(values: pd.DataFrame) -> pd.DataFrame:
    return values.reindex(columns=list(defined.OPENFACE_AUS))


def _add_rated_intensity(scores: Scores, values: pd.DataFrame) -> None:
    rated = values["rated_intensity"].to_numpy(float)
    columns = [
        (_column(values, au), _among(values, au, [expression]))
        for au, expression in defined.RATED_PAIRS
    ]

    def correlations(rows: Ints) -> list[float]:
        return [spearman(x[rows[among[rows]]], rated[rows[among[rows]]]) for x, among in columns]

    parts = [
        {"au": au, "within": expression, "n": int(among.sum())}
        for (au, expression), (_, among) in zip(defined.RATED_PAIRS, columns, strict=True)
    ]
    scores.add_mean("rated_intensity", parts, estimate(correlations, values["person"]))


def _groups(values: pd.DataFrame) -> list[Row]:
    rows = [_group("all", "all", values)]
    for trait in ("gender", "ethnicity"):
        rows += [_group(trait, str(name), own) for name, own in values.groupby(trait)]
    return rows


def _group(trait: str, name: str, values: pd.DataFrame) -> Row:
    neutral = values[values["expression"] == "neutral"]
    smiling = values[values["expression"] == "smiling"]
    smile = auc(smiling[SMILE_AU].to_numpy(), neutral[SMILE_AU]) if SMILE_AU in values else np.nan
    return {
        "by": trait,
        "group": name,
        "people": int(values["person"].nunique()),
        "smile": smile,
        "rest_level": float(_openface_aus(neutral).mean().mean()),
    }


def _pose_error(values: pd.DataFrame, angle: str) -> Row:
    measured, labelled = values[angle], values[f"labelled_{angle}"]
    error = measured - labelled
    return {
        "angle": angle,
        "pearson": pearson(measured.to_numpy(), labelled.to_numpy()),
        "mean_error_deg": float(error.mean()),
        "mean_absolute_error_deg": float(error.abs().mean()),
    }


def _mirror_differences(sets: list[MeasuredSet]) -> list[Row]:
    # Rows align by file, so a face found on one side only drops out.
    changes = [(own.values[own.aus] - own.mirrored).abs().dropna() for own in sets]
    means = pd.concat(changes).mean()
    rows = [{"au": au, "difference": float(mean)} for au, mean in means.items()]
    return [*rows, {"au": "mean", "difference": float(means.mean())}]


def _coverage(name: str, own: MeasuredSet) -> Row:
    return {
        "set": name,
        "files": len(own.files),
        "frames": own.n_frames,
        "face_found": len(own.faces) / own.n_frames if own.n_frames else np.nan,
        **{flag: float(own.faces[flag].mean()) for flag in FLAGS},
    }

"""Two models on the same frames: how they differ, and which is better."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from risorius.arrays import Floats, Ints
from risorius_training.corpora import Corpus
from risorius_training.evaluation.intervals import Estimate
from risorius_training.evaluation.scores import (
    TITLES,
    Readings,
    au_scores,
    by_name,
    estimates,
    scorable,
)

COMPARED = ["icc", "rmse", "f1"]
FEWEST_UNITS = 5  # Resampling fewer gives intervals that are far too narrow.
_LEAST_DIFFERENCE = 0.005  # A smaller one may be sure, but is no reason to change models.

Comparison = dict[str, Any]


def compare(
    corpus: Corpus,
    ours: Readings,
    theirs: Readings,
    *,
    units: ArrayLike | None = None,
    seed: int = 0,
) -> Comparison | None:
    """On what both read. Intervals resample `units`, by default people; verdicts are of `ours`."""
    both = ~np.isnan(ours.values + theirs.values)
    part, cells = scorable(corpus, np.where(both, 0, np.nan))
    if not part.items:
        return None
    units = np.asarray(corpus.people if units is None else units)[cells[0][:, 0]]
    pair = [(np.where(both, r.values, np.nan)[cells], r.cutoffs[cells[1]]) for r in (ours, theirs)]

    def statistic(rows: Ints) -> Floats:
        first, second = (
            au_scores(part.targets, part.codes[rows], Readings(values[rows], cutoffs), COMPARED)
            for values, cutoffs in pair
        )
        return np.array([first, second, first - second])

    found = (by_name(flat, part.targets, COMPARED) for flat in estimates(statistic, units, seed))
    comparison = dict(zip(("ours", "theirs", "difference"), found, strict=True))
    sure, difference = len(set(units)) >= FEWEST_UNITS, comparison["difference"]
    return comparison | {
        "verdicts": {name: _verdict(row, sure) for name, row in difference["targets"].items()},
        "verdict": _verdict(difference["mean"], sure),
    }


def lead_metric(row: dict[str, Estimate]) -> str:
    return next((name for name in ("icc", "f1") if not math.isnan(row[name].value)), "rmse")


def _verdict(difference: dict[str, Estimate], sure: bool) -> str:
    """By agreement. The error decides only a tie, since reading nothing can lower it."""
    if all(not abs(one.value) > 1e-6 for one in difference.values()):
        return "same"
    lead, error = difference[metric := lead_metric(difference)], difference["rmse"]
    if not sure:
        ahead = lead.value < 0 if metric == "rmse" else lead.value > 0
        return "unclear" if abs(lead.value) < 0.02 else "looks better" if ahead else "looks worse"
    if metric != "rmse" and _is_clear(lead):
        return "better" if lead.low > 0 else "worse"
    if _is_clear(error):
        return "lower error" if error.high < 0 else "higher error"
    return "unclear"


def _is_clear(difference: Estimate) -> bool:
    is_sure = difference.low > 0 or difference.high < 0
    return is_sure and abs(difference.value) >= _LEAST_DIFFERENCE


def conclusion(comparison: Comparison, ours: str, theirs: str) -> str:
    """In plain words, with each model's name."""
    metric = lead_metric(comparison["difference"]["mean"])
    mine, other, gain = (comparison[k]["mean"][metric] for k in ("ours", "theirs", "difference"))
    overall = {
        "same": f"{ours} and {theirs} read the same",
        "better": f"{ours} is better than {theirs}",
        "worse": f"{theirs} is better than {ours}",
        "looks better": f"{ours} looks better than {theirs}, on too few people to be sure",
        "looks worse": f"{theirs} looks better than {ours}, on too few people to be sure",
        "lower error": f"{ours} has a lower error than {theirs}, but no clearly higher agreement",
        "higher error": f"{theirs} has a lower error than {ours}, but no clearly higher agreement",
        "unclear": f"neither {ours} nor {theirs} is clearly better",
    }[comparison["verdict"]]
    bounds = "" if math.isnan(gain.low) else f", {gain.low:+.3f} to {gain.high:+.3f}"
    lines = [
        f"Overall, {overall}. Mean {TITLES[metric]}: {mine.value:.3f} for {ours}, "
        f"{other.value:.3f} for {theirs} ({gain.value:+.3f}{bounds})."
    ]
    for name, verdict in (ours, "better"), (theirs, "worse"):
        if won := [target for target, own in comparison["verdicts"].items() if own == verdict]:
            lines.append(f"On {', '.join(won)}, {name} is clearly better.")
    return "\n".join(lines)


def is_setback(comparison: Comparison | None) -> bool:
    return bool(comparison and comparison["verdict"] in ("worse", "looks worse", "higher error"))

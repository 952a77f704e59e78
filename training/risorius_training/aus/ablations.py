"""The paper's comparisons, and the same for each thing that the default preset changes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from risorius.arrays import Floats, Ints
from risorius_training.aus import plots, published
from risorius_training.aus.fitting import Trainer, Variant
from risorius_training.aus.presets import DEFAULT, PAPER, Preset
from risorius_training.aus.validation import cross_validate
from risorius_training.evaluation.scores import TITLES, estimates, score_matrix
from risorius_training.reports.sections import Section

SHOWN = ("cc", "r_auc", "icc", "rmse")
BY_COUNT = "One-shot against iterative selection"


class Row(NamedTuple):
    """`against` names the row of the same table whose mean CC this one's is compared with."""

    name: str
    variant: Variant
    against: str | None = None
    paper_gain: float | None = None


def plan(size: Preset, *, learned: bool) -> dict[str, list[Row]]:
    """Every row is the paper's preset but for what it names, and for the sizes in `size`."""
    sizes = {name: vars(size)[name] for name in ("n_samples", "max_features", "n_components")}

    def paper(n_features: int | None = None, **changes: Any) -> Variant:
        return Variant(replace(PAPER, **sizes | changes), n_features)

    def one_shot(**changes: Any) -> Variant:
        return paper(iterative=False, **changes)

    by_count = []
    for count in (*range(10, size.max_features, 10), size.max_features):
        by_count += [
            Row(f"One shot, {count}", one_shot(max_features=count)),
            Row(f"Iterative, {count}", paper(count, min_gain=None), f"One shot, {count}"),
        ]
    fresh = replace(DEFAULT, from_base=False, **sizes)
    changes = {
        "Leave out the whole person": paper(leave_out="group"),
        "Lambda by cross-validation": paper(alpha="cv"),
        "Pass over near copies": paper(max_correlation=DEFAULT.max_correlation),
        "Prior weights": paper(prior_weights=True),
        "Judge on held-out people": paper(validation_fraction=DEFAULT.validation_fraction),
        "All five": Variant(replace(fresh, features=PAPER.features)),
    }
    if learned:
        changes["All five and learned features"] = Variant(fresh)
        changes["All that, from the base model (default)"] = Variant(replace(DEFAULT, **sizes))
    correlation = one_shot(alpha=0, selection="correlation")
    return {
        "Ranking features (table 1)": [
            Row("Correlation", correlation),
            Row("Conditional entropy", one_shot(alpha=0), "Correlation", published.ENTROPY_GAIN),
        ],
        "The Lasso (table 2)": [
            Row("MLKR", one_shot(alpha=0)),
            Row("Lasso-MLKR, lambda 0.06", one_shot(), "MLKR", published.LASSO_GAIN),
            Row("Lasso-MLKR, lambda by cross-validation", one_shot(alpha="cv"), "MLKR"),
        ],
        f"{BY_COUNT} (figure 8)": by_count,
        "Kinds of features (table 3)": [
            Row("Shape", paper(features=("shape",))),
            Row("Appearance", paper(features=("appearance",)), "Shape", published.APPEARANCE_GAIN),
            Row("Both", paper(), "Shape", published.BOTH_GAIN),
        ],
        "Beyond the paper": [
            Row("Paper preset", paper()),
            *(Row(name, variant, "Paper preset") for name, variant in changes.items()),
        ],
    }


def run_ablations(trainer: Trainer, size: Preset, folds: Ints) -> dict[str, list[dict[str, Any]]]:
    """All rows share their folds and training frames, so that differences are paired."""
    tables = plan(size, learned=trainer.encoder is not None)
    variants = list(dict.fromkeys(row.variant for rows in tables.values() for row in rows))
    predictions = dict(zip(variants, cross_validate(trainer, variants, folds), strict=True))
    results = {}
    for title, rows in tables.items():
        named = {row.name: predictions[row.variant] for row in rows}
        results[title] = [_result(trainer, row, named) for row in rows]
    return results


def _result(trainer: Trainer, row: Row, predictions: dict[str, Floats]) -> dict[str, Any]:
    corpus = trainer.dataset.corpus
    *per_target, mean = (
        dict(zip(SHOWN, scores.tolist(), strict=True))
        for scores in score_matrix(corpus.labels, predictions[row.name], SHOWN)
    )
    result = {
        "name": row.name,
        "n_features": row.variant.n_features or row.variant.settings.max_features,
        "mean": mean,
        "paper_gain": row.paper_gain,
        "against": row.against,
        "targets": dict(zip(corpus.targets, per_target, strict=True)),
    }
    if row.against is None:
        return result
    pair = predictions[row.name], predictions[row.against]
    scored = np.flatnonzero(~np.isnan(pair[0]).all(axis=1))

    def gain(drawn: Ints) -> Floats:
        rows = scored[drawn]
        ours, theirs = (score_matrix(corpus.labels[rows], own[rows], ["cc"])[-1] for own in pair)
        return np.asarray(ours - theirs)

    return result | {"cc_gain": estimates(gain, trainer.dataset.people[scored], trainer.seed)[0]}


def ablation_sections(tables: dict[str, list[dict[str, Any]]]) -> Iterator[Section]:
    note = (
        "Means over the targets. Every row is the paper's preset but for what it names, on the "
        "same folds and training frames. The paper's gains are on other corpora and their own AUs."
    )
    for title, rows in tables.items():
        with_paper = any(row["paper_gain"] is not None for row in rows)
        records = [
            {"": row["name"]}
            | {TITLES[key]: row["mean"][key] for key in SHOWN}
            | {"Gain in CC": row.get("cc_gain"), "over": row["against"]}
            | ({"Paper's gain": row["paper_gain"]} if with_paper else {})
            for row in rows
        ]
        pictures = [plots.by_feature_count(rows)] if title.startswith(BY_COUNT) else []
        yield Section.of(title, records, note=note, pictures=pictures)
        each = [{"": r["name"]} | {n: own["cc"] for n, own in r["targets"].items()} for r in rows]
        yield Section.of("CC for each target", each, folded=True)

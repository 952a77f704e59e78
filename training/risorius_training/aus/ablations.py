"""The paper's comparisons, and the same for each thing that the default preset changes."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from risorius.arrays import Floats, Ints
from risorius_training.aus import published
from risorius_training.aus.fitting import Trainer, Variant
from risorius_training.aus.presets import DEFAULT, PAPER, Preset
from risorius_training.aus.validation import cross_validate
from risorius_training.evaluation.intervals import interval
from risorius_training.evaluation.scores import estimates, score_matrix
from risorius_training.reports.sections import plain

SHOWN = ("cc", "r_auc", "icc", "rmse")
BY_COUNT = "One-shot against iterative selection"


class Row(NamedTuple):
    """`against` names the row of the same table whose mean CC this one's is compared with."""

    name: str
    variant: Variant
    against: str | None = None
    paper: dict[str, float] | None = None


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
    changes = {
        "Leave out the whole person": paper(leave_out="group"),
        "Lambda by cross-validation": paper(alpha="cv"),
        "Pass over near copies": paper(max_correlation=DEFAULT.max_correlation),
        "Prior weights": paper(prior_weights=True),
        "All four": Variant(replace(DEFAULT, features=PAPER.features, **sizes)),
    }
    if learned:
        changes["All four and learned features (default)"] = Variant(replace(DEFAULT, **sizes))
    correlation = one_shot(alpha=0, selection="correlation")
    return {
        "Ranking features (table 1)": [
            Row("Correlation", correlation, None, published.CORRELATION),
            Row("Conditional entropy", one_shot(alpha=0), "Correlation", published.MLKR),
        ],
        "The Lasso (table 2)": [
            Row("MLKR", one_shot(alpha=0), None, published.MLKR),
            Row("Lasso-MLKR, lambda 0.06", one_shot(), "MLKR", published.LASSO_MLKR),
            Row("Lasso-MLKR, lambda by cross-validation", one_shot(alpha="cv"), "MLKR"),
        ],
        f"{BY_COUNT} (figure 8)": by_count,
        "Kinds of features (table 3)": [
            Row("Shape", paper(features=("shape",)), None, published.SHAPE),
            Row("Appearance", paper(features=("appearance",)), "Shape", published.APPEARANCE),
            Row("Both", paper(), "Shape", published.BOTH),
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
        dict(zip(SHOWN, map(plain, scores), strict=True))
        for scores in score_matrix(corpus.labels, predictions[row.name], SHOWN)
    )
    result = {
        "name": row.name,
        "n_features": row.variant.n_features or row.variant.settings.max_features,
        "mean": mean,
        "paper": row.paper,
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

    bounds = interval(gain, trainer.dataset.people[scored], seed=trainer.seed)
    return result | {"cc_gain": estimates(gain(np.arange(len(scored))), *bounds)[0]}

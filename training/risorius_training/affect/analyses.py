"""AUs against affect and classes (section 4.2), and nearest neighbours (appendix A)."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.manifold import TSNE
from sklearn.metrics import confusion_matrix, r2_score
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler

from risorius.arrays import Floats, Ints
from risorius.temporal.network import CLASS_PREFIX
from risorius_training.affect import plots
from risorius_training.corpora import CorpusError
from risorius_training.corpora.labels import of_kind
from risorius_training.evaluation.metrics import recalls
from risorius_training.reports.sections import Cell, Section

N_NEIGHBOURS = 5
_FOLDS = 5


def correspondence(
    aus: Floats, au_names: Sequence[str], labels: Floats, targets: Sequence[str], people: Ints
) -> Iterator[Section]:
    """Least squares from the AUs to valence, to arousal and to each class's 0 or 1."""
    for kind, title in ("affect", "Valence and arousal"), ("expression", "Classes"):
        if not (chosen := of_kind(targets, kind)):
            continue
        fits = [_regress(aus, labels[:, targets.index(t)], people, t) for t in chosen]
        names = [target.removeprefix(CLASS_PREFIX) for target in chosen]
        rows: list[list[Cell]] = [
            [name, count, r2, *weights.tolist()]
            for name, (count, r2, weights) in zip(names, fits, strict=True)
        ]
        yield Section(
            f"{title} from AUs",
            ["Target", "Frames", "R2 on new people", *au_names],
            rows,
            "The change in each target for one unit of each AU, with the others held.",
            [plots.coefficients(np.array([fit[2] for fit in fits]), names, au_names)],
        )


def _regress(aus: Floats, labels: Floats, people: Ints, target: str) -> tuple[int, float, Floats]:
    known = ~np.isnan(labels) & ~np.isnan(aus).any(axis=1)
    X, y, groups = aus[known].astype(float), labels[known], people[known]
    if len(y) <= aus.shape[1]:
        raise CorpusError(
            f"{len(y)} frames have both {target} and all {aus.shape[1]} AUs; that is too few"
        )
    r2 = np.nan
    if (n_people := len(np.unique(groups))) > 1:
        folds = GroupKFold(min(_FOLDS, n_people))
        r2 = r2_score(y, cross_val_predict(LinearRegression(), X, y, groups=groups, cv=folds))
    return len(y), float(r2), LinearRegression().fit(X, y).coef_


def classify_by_neighbours(values: Floats, classes: Ints, people: Ints) -> Ints:
    """Each frame's class by the vote of other people's frames, scaled by their quartile range."""
    if len(people) - np.bincount(people).max() < N_NEIGHBOURS:
        raise CorpusError(f"each person needs {N_NEIGHBOURS} labelled frames of other people")
    model = make_pipeline(RobustScaler(), KNeighborsClassifier(N_NEIGHBOURS))
    return np.asarray(
        cross_val_predict(model, values, classes, groups=people, cv=LeaveOneGroupOut())
    )


def neighbours(
    name: str, values: Floats, classes: Ints, people: Ints, targets: Sequence[str], seed: int = 0
) -> Section:
    chosen = classify_by_neighbours(values, classes, people)
    names = [target.removeprefix(CLASS_PREFIX) for target in targets]
    confusion = confusion_matrix(classes, chosen, labels=range(len(names)), normalize="true")
    *each, balanced = recalls(classes, chosen, len(names)).tolist()
    rows: list[list[Cell]] = [
        [own, int(np.sum(classes == i)), each[i], *confusion[i].tolist()]
        for i, own in enumerate(names)
    ]
    rows.append(["Mean of classes", len(classes), balanced, *[None] * len(names)])
    rows.append(
        ["All frames", len(classes), float(np.mean(classes == chosen)), *[None] * len(names)]
    )
    embedding = TSNE(perplexity=min(30, (len(values) - 1) / 3), init="random", random_state=seed)
    points = embedding.fit_transform(RobustScaler().fit_transform(values))
    return Section(
        f"Nearest neighbours on {name}",
        ["Label", "Frames", "Correct", *(f"as {own}" for own in names)],
        rows,
        f"k = {N_NEIGHBOURS}, leaving out one whole person at a time.",
        [plots.confusion_and_map(confusion, points, classes, names)],
    )

"""Iterative Regularized Kernel Regression (Nicolle 2016, section 5.3 and algorithm 1)."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from risorius.arrays import Floats, Ints
from risorius_training.estimators.mlkr import (
    CV_SHARES,
    MLKR_RULES,
    Alpha,
    LassoMLKR,
    RandomState,
    check_training_data,
)
from risorius_training.estimators.parameters import COUNT, check_parameters, number, one_of
from risorius_training.estimators.selection import FeatureTable, unit_columns

_SHORTLIST = 40  # Candidates looked at for each one to take, when near copies are passed over.
_FEWEST_TO_SPLIT = 20  # Samples.
_RULES = MLKR_RULES | {
    "max_features": COUNT,
    "step": COUNT,
    "min_gain": number("from 0 and below 1", lambda share: 0 <= share < 1, None),
    "validation_fraction": number("above 0 and up to 0.5", lambda share: 0 < share <= 0.5, None),
    "selection": one_of("entropy", "correlation"),
    "max_correlation": number("above 0 and up to 1", lambda limit: 0 < limit <= 1, None),
}


class IRKR(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Lasso-MLKR on a few features, chosen round by round from very many.

    The first round takes the `step` features that say most about the label. Each later round adds
    half as many that say most about the squared error, and half as many that say most about the
    label of the samples whose error is above the mean.

    Among thousands of features, some fit any errors by chance. So rounds are judged on people who
    take no part in choosing, and the best round's features are then fitted on everyone.

    Parameters
    ----------
    n_components, leave_out, max_iter, random_state
        As in `LassoMLKR`; `max_iter` is per round.
    alpha : float, "cv" or "auto", default="cv"
        As in `LassoMLKR`. With "cv" the rounds use "auto", and the search runs once, on the
        features that they chose; the held-out people judge it, if there are any.
    max_features : int, default=70
    step : int, default=10
        Features per round. `step=max_features` selects them all in one shot.
    min_gain : float or None, default=0.01
        Stop after a round that lowers the error by less than this share; None never stops early.
    validation_fraction : float or None, default=0.25
        The share of the people, or without groups of the samples, that is held out to judge. With
        None, as in the paper, the training error judges, and the last round is kept.
    selection : "entropy" or "correlation", default="entropy"
        Rank features by conditional entropy on six levels, or by Pearson's correlation.
    max_correlation : float or None, default=0.9
        Prefer features that correlate less than this with those already taken. None follows the
        ranking alone, as the paper does.
    start : sequence of int, default=None
        Columns that make up the first round and are always kept.
    init : array of shape (n_components, len(start)), default=None
        The first round's initial projection.

    Attributes
    ----------
    selected_ : array of shape (n_selected,)
        Column numbers, in the order they were taken, up to the round that was kept.
    estimator_ : LassoMLKR
        Fitted on those columns.
    rounds_ : list of LassoMLKR
        Each round's fit, without the held-out samples.
    held_out_, held_out_predictions_ : arrays of shape (n_held_out,)
        The samples that judged, and what the kept round predicted for them.
    n_iter_ : int
        The number of rounds.

    References
    ----------
    Nicolle, Bailly and Chetouani (2016). Real-time facial action unit intensity prediction with
    regularized metric learning. Image and Vision Computing 52, 1-14.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(400, 2000))
    >>> IRKR(max_features=10, alpha="auto").fit(X, X[:, 1234] ** 2).selected_[:1]
    array([1234])
    """

    def __init__(
        self,
        n_components: int = 4,
        *,
        alpha: Alpha = "cv",
        max_features: int = 70,
        step: int = 10,
        min_gain: float | None = 0.01,
        validation_fraction: float | None = 0.25,
        selection: Literal["entropy", "correlation"] = "entropy",
        max_correlation: float | None = 0.9,
        leave_out: Literal["group", "sample"] = "group",
        start: ArrayLike | None = None,
        init: ArrayLike | None = None,
        max_iter: int = 40,
        random_state: RandomState = 0,
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.max_features = max_features
        self.step = step
        self.min_gain = min_gain
        self.validation_fraction = validation_fraction
        self.selection = selection
        self.max_correlation = max_correlation
        self.leave_out = leave_out
        self.start = start
        self.init = init
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from X (n_samples, n_features); `groups` names each sample's person."""
        values, y, groups = check_training_data(self, X, y, groups)
        table = FeatureTable(lambda columns: values[:, columns], values.shape[1])
        return self.fit_table(table, y, groups)

    def fit_table(
        self, table: FeatureTable, y: Floats, groups: Ints | None = None, among: Ints | None = None
    ) -> Self:
        """`fit` for a table too large to hold, choosing `among` these distinct columns."""
        check_parameters(self, _RULES)
        self.n_features_in_ = table.n_features
        rng = check_random_state(self.random_state)
        among = np.arange(table.n_features) if among is None else among
        self.selected_ = self._checked_start()
        limit = min(self.max_features, len(among) + int((~np.isin(self.selected_, among)).sum()))
        everyone = np.arange(len(y))
        self.held_out_ = judges = self._hold_out(y, groups)
        choosers = np.setdiff1d(everyone, judges)
        if not len(self.selected_):
            self._select(table, among, y, choosers, min(self.step, limit))

        def refit(init: ArrayLike | None, alpha: Alpha, rows: Ints = choosers) -> LassoMLKR:
            shared = {"leave_out": self.leave_out, "max_iter": self.max_iter, "random_state": rng}
            model = LassoMLKR(self.n_components, alpha=alpha, init=init).set_params(**shared)
            people = None if groups is None else groups[rows]
            return model.fit(table.columns(self.selected_)[rows], y[rows], people)  # type: ignore[no-any-return]

        def judged(model: LassoMLKR) -> Floats:
            return model.predict(table.columns(self.selected_)[judges]) if len(judges) else y[:0]

        def error(model: LassoMLKR) -> float:
            misses = judged(model) - y[judges] if len(judges) else _misses(model)
            return float(np.square(misses).sum())

        alpha: Alpha = "auto" if self.alpha == "cv" else self.alpha
        self.rounds_ = [kept := refit(self.init, alpha)]
        lowest, gaining = error(kept), True
        while (room := min(self.step, limit - len(self.selected_))) > 0 and gaining:
            errors = np.zeros(len(y))
            errors[choosers] = np.square(_misses(self.rounds_[-1]))
            missed = np.flatnonzero(errors > errors[choosers].mean())
            self._select(table, among, errors, choosers, room - room // 2)
            # Every error may be the same.
            self._select(table, among, y, missed if len(missed) else choosers, room // 2)
            self.rounds_.append(last := refit(self._warm_start(self.rounds_[-1], rng), alpha))
            gained = (own := error(last)) < (1 - (self.min_gain or 0)) * lowest
            if gained or not len(judges):
                kept, lowest = last, own
            gaining = gained or self.min_gain is None
        self.n_iter_ = len(self.rounds_)
        self.selected_ = self.selected_[: kept.n_features_in_]

        alpha = self.alpha
        start = self._warm_start(kept, rng)
        if alpha == "cv" and len(judges):
            trials = {s: refit(start, s * len(choosers) * y[choosers].var()) for s in CV_SHARES}
            share, kept = min(trials.items(), key=lambda trial: error(trial[1]))
            alpha, start = share * len(y) * float(y.var()), self._warm_start(kept, rng)
        self.held_out_predictions_ = judged(kept)
        self.estimator_ = refit(start, alpha, everyone) if alpha == "cv" or len(judges) else kept
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.estimator_.predict(validate_data(self, X, reset=False)[:, self.selected_])

    def _checked_start(self) -> Ints:
        start = np.asarray([] if self.start is None else self.start)
        if len(np.intersect1d(start, np.arange(self.n_features_in_))) != start.size:
            raise ValueError(
                f"start should hold distinct column numbers below {self.n_features_in_}, "
                f"got {self.start!r}"
            )
        return start.astype(int)

    def _hold_out(self, y: Floats, groups: Ints | None) -> Ints:
        """People at even steps in the order of their mean labels, so both sides have a range."""
        if self.validation_fraction is None or len(y) < _FEWEST_TO_SPLIT:
            return np.arange(0)
        several = groups is not None and len(np.unique(groups)) > 1
        people = np.unique(groups, return_inverse=True)[1] if several else np.arange(len(y))  # type: ignore[call-overload]
        order = np.argsort(np.bincount(people, y) / np.bincount(people), kind="stable")
        count = max(1, round(self.validation_fraction * len(order)))
        places = ((np.arange(count) + 0.5) * (len(order) - 1) / count).astype(int)
        held_out = np.flatnonzero(np.isin(people, order[places]))
        return held_out if len(y) - len(held_out) >= 2 else held_out[:0]

    def _select(
        self, table: FeatureTable, among: Ints, target: Floats, rows: Ints, count: int
    ) -> None:
        if not count:
            return
        if self.selection == "entropy":
            costs = table.conditional_entropy(target, rows)
        else:
            costs = -np.abs(table.correlation(target, rows))
        free = among[~np.isin(among, self.selected_)]
        ranked = free[np.argsort(costs[free], kind="stable")]
        if self.max_correlation is not None:
            ranked = self._copies_last(table, ranked[: count * _SHORTLIST], count)
        self.selected_ = np.concatenate([self.selected_, ranked[:count]])

    def _copies_last(self, table: FeatureTable, ranked: Ints, count: int) -> Ints:
        """`count` features in rank order, passing over near copies of what is already taken."""
        units = unit_columns(table.columns(np.concatenate([ranked, self.selected_])))
        offered, taken = units[:, : len(ranked)], units[:, len(ranked) :]
        likeness = np.abs(taken.T @ offered).max(axis=0, initial=0)
        picks = []
        for _ in range(count):
            # The best that is unlike enough, or else the least alike.
            picks.append(np.maximum(likeness, self.max_correlation or 1).argmin())
            likeness = np.maximum(likeness, np.abs(offered[:, picks[-1]] @ offered))
            likeness[picks[-1]] = np.inf
        return ranked[picks]

    def _warm_start(self, fit: LassoMLKR, rng: np.random.RandomState) -> Floats:
        """The fit's projection, widened. A row of zeros has no gradient, so it gets some noise."""
        last = fit.components_
        start = np.pad(last, ((0, 0), (0, len(self.selected_) - last.shape[1])))
        dead = ~start.any(axis=1)
        start[dead] = rng.normal(scale=0.3 / np.sqrt(start.shape[1]), size=start[dead].shape)
        return start


def _misses(model: LassoMLKR) -> Floats:
    return np.asarray(model.left_out_predictions_ - model.labels_)

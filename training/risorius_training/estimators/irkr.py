"""Iterative Regularized Kernel Regression (Nicolle 2016, section 5.3 and algorithm 1)."""

from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from risorius.arrays import Floats, Ints
from risorius_training.estimators.mlkr import Alpha, LassoMLKR, RandomState, check_training_data
from risorius_training.estimators.selection import FeatureTable, unit_columns

_SHORTLIST = 40  # Candidates looked at for each one to take, when near copies are passed over.


class IRKR(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Lasso-MLKR on a few features, chosen round by round from very many.

    The first round takes the `step` features that say most about the label. Each later round adds
    half as many that say most about the squared error, and half as many that say most about the
    label of the samples whose error is above the mean.

    Parameters
    ----------
    n_components, leave_out, max_iter, random_state
        As in `LassoMLKR`; `max_iter` is per round.
    alpha : float, "cv" or "auto", default="cv"
        As in `LassoMLKR`. With "cv" the rounds use "auto", and the search runs once, on the
        features that they chose.
    max_features : int, default=70
    step : int, default=10
        Features per round. `step=max_features` selects them all in one shot.
    min_gain : float or None, default=0.01
        Stop after a round that lowers the error by less than this share; None never stops early.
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
        Column numbers, in the order they were taken.
    estimator_ : LassoMLKR
        Fitted on those columns.
    rounds_ : list of LassoMLKR
        Each round's fit, on as many of the first selected columns as it has features.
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

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **LassoMLKR._parameter_constraints,
        "max_features": [Interval(Integral, 1, None, closed="left")],
        "step": [Interval(Integral, 1, None, closed="left")],
        "min_gain": [Interval(Real, 0, 1, closed="left"), None],
        "selection": [StrOptions({"entropy", "correlation"})],
        "max_correlation": [Interval(Real, 0, 1, closed="right"), None],
        "start": ["array-like", None],
    }

    def __init__(
        self,
        n_components: int = 4,
        *,
        alpha: Alpha = "cv",
        max_features: int = 70,
        step: int = 10,
        min_gain: float | None = 0.01,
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
        self._validate_params()
        self.n_features_in_ = table.n_features
        rng = check_random_state(self.random_state)
        among = np.arange(table.n_features) if among is None else among
        self.selected_ = self._checked_start()
        limit = min(self.max_features, len(among) + int((~np.isin(self.selected_, among)).sum()))
        everyone = np.arange(len(y))
        if not len(self.selected_):
            self._select(table, among, y, everyone, min(self.step, limit))

        def refit(init: ArrayLike | None, alpha: Alpha) -> LassoMLKR:
            shared = {"leave_out": self.leave_out, "max_iter": self.max_iter, "random_state": rng}
            model = LassoMLKR(self.n_components, alpha=alpha, init=init).set_params(**shared)
            return model.fit(table.columns(self.selected_), y, groups)  # type: ignore[no-any-return]

        alpha = "auto" if self.alpha == "cv" else self.alpha
        self.rounds_ = [refit(self.init, alpha)]
        while (room := min(self.step, limit - len(self.selected_))) > 0 and self._still_gaining():
            errors = _squared_errors(self.rounds_[-1])
            self._select(table, among, errors, everyone, room - room // 2)
            self._select(table, among, y, np.flatnonzero(errors > errors.mean()), room // 2)
            self.rounds_.append(refit(self._warm_start(rng), alpha))
        self.n_iter_ = len(self.rounds_)
        last = self.rounds_[-1]
        self.estimator_ = refit(self._warm_start(rng), "cv") if self.alpha == "cv" else last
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

    def _still_gaining(self) -> bool:
        if self.min_gain is None or len(self.rounds_) < 2:
            return True
        before, after = (_squared_errors(model).sum() for model in self.rounds_[-2:])
        return bool(after < (1 - self.min_gain) * before)

    def _select(
        self, table: FeatureTable, among: Ints, target: Floats, rows: Ints, count: int
    ) -> None:
        if not count:
            return
        rows = rows if len(rows) else np.arange(len(target))  # Every error may be the same.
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

    def _warm_start(self, rng: np.random.RandomState) -> Floats:
        """The last projection, widened. A row of zeros has no gradient, so it gets some noise."""
        last = self.rounds_[-1].components_
        start = np.pad(last, ((0, 0), (0, len(self.selected_) - last.shape[1])))
        dead = ~start.any(axis=1)
        start[dead] = rng.normal(scale=0.3 / np.sqrt(start.shape[1]), size=start[dead].shape)
        return start


def _squared_errors(model: LassoMLKR) -> Floats:
    return np.asarray(np.square(model.left_out_predictions_ - model.labels_))

"""Metric Learning for Kernel Regression with a Lasso penalty (Nicolle 2016, sections 4 and 5.1)."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, minimize
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from risorius.arrays import Floats, Ints
from risorius.pipeline.regression import kernel_regression
from risorius_training.estimators.gradient import LeaveOutLoss
from risorius_training.estimators.parameters import COUNT, check_parameters, number, one_of

Alpha = float | Literal["auto", "cv"]
RandomState = int | np.random.RandomState | None

# Penalties as shares of the labels' sum of squares, so that they suit any number and unit of label.
_AUTO_SHARE = 0.01
CV_SHARES = (0.1, 0.03, 0.01, 0.003, 0.0005)
_CV_FOLDS = 3
# Every product here is small. More BLAS threads only slow L-BFGS-B and make results vary.
_THREADS = ThreadpoolController()

MLKR_RULES = {
    "n_components": COUNT,
    "alpha": number("from 0", lambda alpha: alpha >= 0, "auto", "cv"),
    "leave_out": one_of("group", "sample"),
    "max_iter": COUNT,
}


def check_training_data(
    estimator: Any, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None
) -> tuple[Floats, Floats, Ints | None]:
    table, labels = validate_data(
        estimator, X, y, dtype=[np.float64, np.float32], y_numeric=True, ensure_min_samples=2
    )
    check_consistent_length(labels, groups)
    codes = None if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
    return table, labels.astype(float), codes


class LassoMLKR(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Gaussian kernel regression in a learned, sparse projection of the standardised features.

    Minimises sum_i (prediction_i - y_i)^2 + alpha * sum |A|, where prediction_i averages the other
    samples' labels with weights exp(-|A x_i - A x_j|^2). One step costs O(n_samples^2).

    Parameters
    ----------
    n_components : int, default=4
        Rows of the projection A.
    alpha : float, "cv" or "auto", default="cv"
        The paper's lambda; 0 gives plain MLKR. "cv" chooses it by 3-fold cross-validation, person
        by person if `fit` gets groups. "auto" is 0.01 times the labels' sum of squares.
    leave_out : "group" or "sample", default="group"
        What may not help to predict a training sample: its whole group, or as in the paper only
        itself. Without groups the two are the same.
    init : array of shape (n_components, n_features), default=None
        The projection to start from; by default a ridge regression and random directions.
    max_iter : int, default=40
        Steps of L-BFGS-B.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    components_ : array of shape (n_components, n_features)
        A. What the Lasso removed is exactly zero.
    mean_, scale_ : arrays of shape (n_features,)
    alpha_ : float
    references_ : array of shape (n_samples, n_components)
    labels_ : array of shape (n_samples,)
    left_out_predictions_ : array of shape (n_samples,)
        The predictions whose error was minimised.
    n_iter_ : int

    References
    ----------
    Nicolle, Bailly and Chetouani (2016). Real-time facial action unit intensity prediction with
    regularized metric learning. Image and Vision Computing 52, 1-14.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(300, 5))
    >>> model = LassoMLKR(alpha="auto").fit(X, np.sin(2 * X[:, 3]))
    >>> np.flatnonzero(model.components_.any(axis=0))
    array([3])
    """

    def __init__(
        self,
        n_components: int = 4,
        *,
        alpha: Alpha = "cv",
        leave_out: Literal["group", "sample"] = "group",
        init: ArrayLike | None = None,
        max_iter: int = 40,
        random_state: RandomState = 0,
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.leave_out = leave_out
        self.init = init
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from X (n_samples, n_features); `groups` names each sample's person."""
        check_parameters(self, MLKR_RULES)
        X, y, groups = check_training_data(self, X, y, groups)
        scaler = StandardScaler().set_output(transform="default")
        X = np.asarray(scaler.fit_transform(X.astype(float)))
        self.mean_, self.scale_ = scaler.mean_, scaler.scale_
        rng = check_random_state(self.random_state)
        with _THREADS.limit(limits=1, user_api="blas"):
            start = self._guess(X, y, rng) if self.init is None else self._checked_init()
            if isinstance(self.alpha, str):
                share = self._search(X, y, groups, rng) if self.alpha == "cv" else _AUTO_SHARE
                self.alpha_ = share * len(y) * float(y.var())
            else:
                self.alpha_ = float(self.alpha)
            loss = self._loss(X, y, groups)
            self.components_, self.n_iter_ = self._minimise(loss, start, self.alpha_)
            self.left_out_predictions_ = loss.predictions(self.components_)
            self.references_, self.labels_ = X @ self.components_.T, y
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        table = validate_data(self, X, dtype=float, reset=False)
        points = (table - self.mean_) / self.scale_ @ self.components_.T
        return _regress(points, self.references_, self.labels_)

    def _checked_init(self) -> Floats:
        init, shape = np.asarray(self.init, dtype=float), (self.n_components, self.n_features_in_)
        if init.shape != shape or not np.isfinite(init).all():
            raise ValueError(f"init should be finite and of shape {shape}, got shape {init.shape}")
        return init

    def _guess(self, X: Floats, y: Floats, rng: np.random.RandomState) -> Floats:
        n, d = X.shape
        start = rng.normal(scale=0.5 / np.sqrt(d), size=(self.n_components, d))
        ridge = np.linalg.solve(X.T @ X / n + 0.1 * np.eye(d), X.T @ (y - y.mean()) / n)
        start[0] = 2 * ridge / (y.std() or 1) + 0.1 * start[0]
        return start

    def _loss(self, X: Floats, y: Floats, groups: Ints | None) -> LeaveOutLoss:
        return LeaveOutLoss(X, y, groups if self.leave_out == "group" else None)

    def _minimise(self, loss: LeaveOutLoss, start: Floats, alpha: float) -> tuple[Floats, int]:
        """With A = P - N and P, N >= 0 the penalty is linear, and the bounds give exact zeros."""

        def join(parts: Floats) -> Floats:
            return (parts[: start.size] - parts[start.size :]).reshape(start.shape)

        def objective(parts: Floats) -> tuple[float, Floats]:
            error, gradient = loss(join(parts))
            slopes = np.concatenate([gradient.ravel(), -gradient.ravel()]) + alpha
            return (error + alpha * parts.sum()) / loss.scale, slopes / loss.scale

        result = minimize(
            objective,
            np.maximum([start, -start], 0).ravel(),
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(0, np.inf),
            options={"maxiter": self.max_iter, "ftol": 1e-6},
        )
        return join(result.x), result.nit

    def _search(
        self, X: Floats, y: Floats, groups: Ints | None, rng: np.random.RandomState
    ) -> float:
        """The share of the sum of squares that best predicts people left out of the fit."""
        if len(y) < 2 * _CV_FOLDS:
            return _AUTO_SHARE
        people = groups if groups is not None and groups.max() > 0 else np.arange(len(y))
        errors = np.zeros(len(CV_SHARES))
        for train, test in GroupKFold(min(_CV_FOLDS, people.max() + 1)).split(X, groups=people):
            if len(train) < 2:
                continue
            loss = self._loss(X[train], y[train], people[train])
            # Never `init`, which may have seen the people left out.
            start = self._guess(X[train] - X[train].mean(axis=0), y[train], rng)
            for index, share in enumerate(CV_SHARES):
                z = X @ self._minimise(loss, start, share * loss.scale)[0].T
                errors[index] += np.square(_regress(z[test], z[train], y[train]) - y[test]).sum()
        return CV_SHARES[errors.argmin()]


def _regress(points: Floats, references: Floats, labels: Floats) -> Floats:
    offset, spread = labels.mean(), labels.std() or 1.0  # The predictor works in float32.
    arrays = points, references, (labels - offset) / spread, np.ones(len(labels))
    scaled = kernel_regression(*(np.ascontiguousarray(array, np.float32) for array in arrays))
    return np.asarray(scaled.astype(float) * spread + offset)

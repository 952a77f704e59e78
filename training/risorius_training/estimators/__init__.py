"""Nicolle 2016's regressors, for any table of numbers and for face descriptors."""

from risorius_training.estimators.irkr import IRKR
from risorius_training.estimators.mlkr import LassoMLKR
from risorius_training.estimators.targets import TrainingSample, fit_regressor, predict

__all__ = ["IRKR", "LassoMLKR", "TrainingSample", "fit_regressor", "predict"]

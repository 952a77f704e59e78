"""Estimators, corpora, rendering and evaluation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from risorius.errors import needs_extra

if TYPE_CHECKING:
    from risorius_training.estimators import IRKR, LassoMLKR

__all__ = ["IRKR", "LassoMLKR"]


def __getattr__(name: str) -> Any:
    # On first use: `--help` should not wait for scikit-learn and numba.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_extra("train"):
        return getattr(import_module(f"{__name__}.estimators"), name)

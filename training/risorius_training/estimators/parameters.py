"""Checking an estimator's parameters when it is fitted, as scikit-learn's conventions ask."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

Rule = tuple[str, Callable[[Any], bool]]  # What is expected, and its test.

COUNT: Rule = "a whole number from 1", lambda value: isinstance(value, Integral) and int(value) > 0


def one_of(*choices: str) -> Rule:
    return " or ".join(
        map(repr, choices)
    ), lambda value: isinstance(value, str) and value in choices


def number(expected: str, fits: Callable[[float], bool], *others: str | None) -> Rule:
    """A finite number that `fits`, or one of the `others`."""

    def test(value: Any) -> bool:
        if isinstance(value, Real):
            return math.isfinite(value) and fits(float(value))
        return isinstance(value, str | None) and value in others

    return " or ".join([f"a number {expected}", *map(repr, others)]), test


def check_parameters(estimator: object, rules: Mapping[str, Rule]) -> None:
    for name, (expected, test) in rules.items():
        if not test(value := getattr(estimator, name)):
            raise ValueError(f"{name} should be {expected}, got {value!r}")

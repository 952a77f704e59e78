"""Means by condition. Each person counts once, however many rows they have."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.errors import BadOption
from risorius.files.sheets import plain_name
from risorius.files.study.design import Design
from risorius.files.study.measuring import Measured
from risorius.intervals import interval

N_RESAMPLES = 2000
N_RESAMPLES_OF_COURSES = 500
MAX_LEVELS = 12
LEAST_PEOPLE = 3  # For an interval.
_MOST_BY_DEFAULT = 3


class Factor(NamedTuple):
    name: str  # Empty where all rows are taken together.
    levels: dict[int, str]  # By the row's line. A row with an empty cell has none.

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.levels.values()))


class Means(NamedTuple):
    """Arrays of one shape; NaN where there is nothing, or too few people, to tell."""

    value: Floats
    low: Floats
    high: Floats
    people: Ints


def choose_factors(design: Design, by: Sequence[str]) -> list[Factor]:
    titles = {title.lower(): title for title in (*design.carried, *design.columns.values())}
    if not by:
        named = [titles["condition"]] if "condition" in titles else []
        others = (title for title in design.carried if title != design.columns.get("person"))
        few = [
            f for title in others if 1 < len((f := _factor(design, [title])).names) <= MAX_LEVELS
        ]
        chosen = [f for f in few if f.name in named] or [
            factor for factor in few if len(factor.names) < len(factor.levels)
        ]
        everyone = Factor("", {row.line: "All rows" for row in design.rows})
        return chosen[:_MOST_BY_DEFAULT] or [everyone]
    factors = []
    for text in by:
        names = [text] if text.lower() in titles else [name.strip() for name in text.split(",")]
        if unknown := [name for name in names if name.lower() not in titles]:
            raise BadOption(
                f"{design.name} has no column {unknown[0]!r} to compare by; "
                f"it has {', '.join(titles.values())}"
            )
        factors.append(factor := _factor(design, [titles[name.lower()] for name in names]))
        if not 0 < len(factor.names) <= MAX_LEVELS:
            raise BadOption(
                f"{factor.name} has {len(factor.names)} values; a figure takes 1 to {MAX_LEVELS}"
            )
    return factors


def by_person(
    measured: Iterable[Measured], factor: Factor, values: Callable[[Measured], Floats | None]
) -> Floats:
    """(people, levels, ...): each person's mean of `values` over their rows at each level."""
    people: dict[Any, int] = {}
    groups = defaultdict(list)
    for each in measured:
        level = factor.levels.get(each.row.line)
        if each.who is not None and level is not None and (found := values(each)) is not None:
            groups[people.setdefault(each.who, len(people)), level].append(found)
    names, shape = factor.names, next((group[0].shape for group in groups.values()), ())
    table = np.full((len(people), len(names), *shape), np.nan)
    for (person, level), group in groups.items():
        table[person, names.index(level)] = _Averager(np.array(group))()
    return table


def level_means(table: Floats, n_resamples: int = N_RESAMPLES) -> Means:
    """(levels, ...), from `by_person`'s table. Each level resamples its own people."""
    parts = []
    for level in table.swapaxes(0, 1):
        own = level[~np.isnan(level).reshape(len(level), -1).all(axis=1)]
        mean = _Averager(own if len(own) else level)
        parts.append(_with_interval(mean, mean.size, mean.counts, n_resamples))
    return Means(*map(np.array, zip(*parts, strict=True)))


def difference(table: Floats) -> Means:
    """The second level less the first. People who have both are drawn with both."""
    mean = _Averager(table)

    def statistic(people: Ints) -> Floats:
        first, second = mean(people)
        gap: Floats = second - first
        return gap

    return _with_interval(statistic, len(table), mean.counts.min(axis=0), N_RESAMPLES)


class _Averager:
    """The mean over some of the first axis, of the values that are not NaN."""

    def __init__(self, table: Floats) -> None:
        self._known, self._filled = 1.0 - np.isnan(table), np.nan_to_num(table)
        self.size, self.counts = len(table), self._known.sum(axis=0).astype(int)

    def __call__(self, drawn: Ints | None = None) -> Floats:
        times = np.ones(self.size) if drawn is None else np.bincount(drawn, minlength=self.size)
        sums, counts = (np.einsum("i,i...", times, each) for each in (self._filled, self._known))
        mean: Floats = sums / np.where(counts, counts, np.nan)
        return mean


def _with_interval(
    statistic: Callable[[Ints], Floats], n_people: int, counts: Ints, n_resamples: int
) -> Means:
    everyone = np.arange(n_people)
    bounds = interval(statistic, everyone, n_resamples=n_resamples)
    low, high = np.where(counts >= LEAST_PEOPLE, bounds, np.nan)
    return Means(statistic(everyone), low, high, counts)


def _factor(design: Design, titles: list[str]) -> Factor:
    spellings: dict[tuple[int, ...], str] = {}
    ranks: list[dict[str, int]] = [{} for _ in titles]  # Each column's values, as they first come.
    keys = {}
    for row in design.rows:
        if all(cells := [row.cells[title] for title in titles]):
            pairs = zip(ranks, map(plain_name, cells), strict=True)
            keys[row.line] = key = tuple(rank.setdefault(name, len(rank)) for rank, name in pairs)
            spellings.setdefault(key, ", ".join(cells))
    levels = {line: spellings[keys[line]] for line in sorted(keys, key=keys.__getitem__)}
    return Factor(" and ".join(titles), levels)

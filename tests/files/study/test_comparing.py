from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import bootstrap

from risorius.files.study.comparing import Factor, by_person, difference, level_means


def table_of(*rows):
    """Each row is a person, a level and a value."""
    factor = Factor("f", {line: level for line, (_, level, _) in enumerate(rows)})
    measured = [
        SimpleNamespace(row=SimpleNamespace(line=line), who=person, value=np.array([value]))
        for line, (person, _, value) in enumerate(rows)
    ]
    return by_person(measured, factor, lambda each: each.value)


def test_a_person_counts_once_and_too_few_get_no_interval():
    means = level_means(table_of(*[("p", "a", 4)] * 9, ("q", "a", 0), ("q", "b", np.nan)))
    assert means.value[0] == 2 and means.people.tolist() == [[2], [0]]
    assert np.isnan([means.low, means.high]).all() and np.isnan(means.value[1])


def test_intervals_agree_with_scipys_and_a_difference_keeps_the_pairs():
    rng = np.random.default_rng(0)
    first = rng.normal(2, 1, 40)
    second = first + rng.normal(0.2, 0.1, 40)
    pairs = ((n, *each) for n in range(40) for each in (("a", first[n]), ("b", second[n])))
    table = table_of(*pairs)
    means, gap = level_means(table), difference(table)
    for ours, sample in (((means.low[0], means.high[0]), first), (gap[1:3], second - first)):
        theirs = bootstrap([sample], np.mean, method="percentile", rng=1).confidence_interval
        assert np.ravel(ours) == pytest.approx(theirs, abs=0.1 * (theirs.high - theirs.low))

import numpy as np
import pytest
from scipy import stats

from risorius.errors import BadOption
from risorius.intervals import interval
from risorius_training.evaluation.folds import person_folds

PEOPLE = np.random.default_rng(0).permutation(np.repeat(np.arange(27), 40))


def test_folds_are_even_and_never_split_a_person():
    folds = person_folds(PEOPLE, 4)
    assert sorted(np.bincount(folds) // 40) == [6, 7, 7, 7]
    assert len(set(zip(PEOPLE, folds, strict=True))) == 27
    np.testing.assert_array_equal(person_folds(PEOPLE[::-1], 4), folds[::-1])


def test_more_folds_than_people_are_refused():
    with pytest.raises(BadOption, match="cannot split 2 people into 4 folds"):
        person_folds(["a", "b", "a"], 4)


def test_the_interval_is_that_of_people_not_of_frames():
    means = np.random.default_rng(1).normal(size=27)
    found = interval(lambda rows: means[PEOPLE[rows]].mean(), PEOPLE, n_resamples=2000)
    expected = stats.bootstrap([means], np.mean, method="percentile", rng=0).confidence_interval
    np.testing.assert_allclose(found, expected, atol=0.04)


def test_one_person_gives_no_interval():
    assert np.isnan(interval(lambda rows: rows.mean(), ["a"] * 5)).all()

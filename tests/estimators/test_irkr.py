import numpy as np
import pytest
from sklearn.datasets import make_friedman1

from risorius_training import IRKR


def redundant_problem(seed):
    """Columns 0 to 29 are copies of a strong cause, and column 150 is a weak cause."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(500, 200))
    strong = X[:, 0].copy()
    X[:, :30] = strong[:, None] + 0.05 * rng.normal(size=(500, 30))
    return X, 2 * strong + X[:, 150] ** 2


def irkr(**parameters):
    return IRKR(**{"alpha": "auto", "max_features": 12, "step": 4, "max_iter": 20} | parameters)


def test_later_rounds_find_what_one_shot_selection_misses():
    iterative, one_shot = (
        irkr(step=step, max_correlation=None).fit(*redundant_problem(0)) for step in (4, 12)
    )
    assert one_shot.selected_.max() < 30
    assert 150 in iterative.selected_
    assert iterative.score(*redundant_problem(1)) > 0.9 > one_shot.score(*redundant_problem(1))


def test_near_copies_are_passed_over():
    selected = irkr(max_features=4).fit(*redundant_problem(0)).selected_
    assert (selected < 30).sum() == 1
    assert 150 in selected


def test_entropy_sees_a_dependence_that_correlation_does_not():
    X = np.random.default_rng(0).normal(size=(400, 300))
    X = np.vstack([X, -X])
    X[:, 5] += 0.3 * X[:, 77] ** 2
    first = {
        selection: irkr(selection=selection, max_features=1).fit(X, X[:, 77] ** 2).selected_[0]
        for selection in ("entropy", "correlation")
    }
    assert first == {"entropy": 77, "correlation": 5}


def test_rounds_go_on_while_they_gain_and_never_pass_the_cap():
    X, y = redundant_problem(0)
    assert irkr(max_features=40, min_gain=0.9).fit(X, y).n_iter_ == 2
    full = irkr(max_features=15, min_gain=None, validation_fraction=None).fit(X, y)
    assert [fit.n_features_in_ for fit in full.rounds_] == [4, 8, 12, 15]
    assert len(set(full.selected_)) == 15


def test_a_round_of_noise_features_is_not_kept():
    X, y = make_friedman1(1500, 1000, noise=1, random_state=0)
    judged, papers = (IRKR(validation_fraction=v).fit(X[:1000], y[:1000]) for v in (0.25, None))
    assert (judged.n_iter_, len(judged.selected_)) == (2, 10)
    assert set(range(5)) <= set(judged.selected_)
    assert len(judged.estimator_.labels_) == 1000
    assert judged.score(X[1000:], y[1000:]) > max(0.88, papers.score(X[1000:], y[1000:]))


def test_those_who_judge_are_whole_people_who_choose_nothing():
    X, y = redundant_problem(0)
    people = np.arange(500) % 8
    held_out = irkr().fit(X, y, people).held_out_
    assert np.isin(people, people[held_out]).sum() == len(held_out) < 130
    X[held_out, 100] = 100 * y[held_out]  # It tells their labels, and nobody else's.
    assert 100 not in irkr(max_features=2).fit(X, y, people).selected_


@pytest.mark.parametrize(
    "wrong", [{"step": 0}, {"alpha": "best"}, {"alpha": np.nan}, {"validation_fraction": 1}]
)
def test_a_bad_parameter_is_named(wrong):
    with pytest.raises(ValueError, match=f"{next(iter(wrong))} should be"):
        irkr(**wrong).fit(*redundant_problem(0))


def test_start_makes_the_first_round():
    model = irkr(start=[199, 3]).fit(*redundant_problem(0))
    assert model.selected_[:2].tolist() == [199, 3]
    assert model.rounds_[0].n_features_in_ == 2


@pytest.mark.parametrize("start", [[200], [-1], [3, 3], [0.5]])
def test_a_start_that_names_no_column_is_refused(start):
    with pytest.raises(ValueError, match="distinct column numbers below 200"):
        irkr(start=start).fit(*redundant_problem(0))

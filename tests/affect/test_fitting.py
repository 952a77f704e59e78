import numpy as np
import pytest

from risorius.temporal.network import AFFECT, Network
from risorius_training.affect.fitting import Recipe, batches, fit, learning_rates
from risorius_training.affect.sequences import Series, Windows, predict
from risorius_training.evaluation import metrics

RECIPE = Recipe(window=12, batch=8, updates=140, learning_rate=5e-3)


def echoes(rng, length=400):
    """Valence is the input two steps ago, and arousal the input two steps ahead."""
    signal = rng.uniform(-0.8, 0.8, length)
    labels = np.column_stack([np.roll(signal, 2), np.roll(signal, -2)])
    return Series(100 + 7 * signal[:, None], np.arange(length), np.arange(length) / 10, labels)


def trained(direction, seed=0):
    draw = Windows([echoes(np.random.default_rng(0))], 0.1)
    return fit(draw, AFFECT, direction=direction, step_s=0.1, recipe=RECIPE, seed=seed)


def concordances(model):
    new = echoes(np.random.default_rng(1))
    outputs = predict(Network(model), new.values, new.times)
    return [metrics.ccc(*pair) for pair in zip(new.labels.T, outputs.T, strict=True)]


def test_the_causal_model_learns_the_past_alone_and_the_same_from_the_same_seed():
    model = trained("causal")
    past, future = concordances(model)
    assert past > 0.8
    assert abs(future) < 0.2
    assert trained("causal") == model


def test_the_bidirectional_model_learns_the_future_too():
    assert min(concordances(trained("bidirectional"))) > 0.8


def test_the_learning_rate_anneals_and_restarts():
    rates = learning_rates(Recipe(updates=700))
    assert [float(rates(step)) * 1e4 for step in (0, 50, 99, 100, 200, 300, 699)] == pytest.approx(
        [1, 0.5, 0, 1, 0.5, 1, 0], abs=1e-3
    )


def test_short_stretches_share_a_row_and_each_starts_afresh():
    def counting(rng, steps):
        ages = np.arange(rng.integers(steps) + 1.0)[:, None]
        return ages, ages

    values, _, fresh = next(batches(counting, RECIPE, np.random.default_rng(0)))
    assert fresh[0].all()
    assert fresh[1:].any()
    np.testing.assert_array_equal(fresh, values[..., 0] == 0)


def test_windows_keep_the_clock_and_label_nothing_in_a_gap():
    times = np.r_[0:30, 60:90] / 30
    series = Series(times[:, None], np.arange(60), times, times[:, None].copy())
    draw, rng = Windows([series], 0.1), np.random.default_rng(0)
    for _ in range(30):
        labels = draw(rng, 25)[1][:, 0]
        steps = np.flatnonzero(~np.isnan(labels))
        assert np.ptp(labels[steps] - steps / 10) < 0.1

import numpy as np
import pytest

from random_gru import (
    STEP_S,
    TARGETS,
    WINDOW,
    bundle_of,
    movement,
    overlap_added,
    random_model,
)
from risorius.features import HOG_IDS
from risorius.features.learned import fingerprint
from risorius.temporal import EXPRESSIONS, TemporalModel
from risorius.temporal.causal import CausalRun
from risorius.temporal.network import Network
from risorius_models.bundle import BundleError, Encoder, Temporal


@pytest.fixture(scope="module")
def network():
    return Network(random_model("causal"))


def run(network, times, values=None):
    track = CausalRun(network)
    values = movement(times) if values is None else values
    return np.array([track.step(row, time) for row, time in zip(values, times, strict=True)])


def test_frames_at_the_networks_rate_give_overlapping_windows_run_whole(network):
    def whole(values):
        feed = {"values": values[:, None], "state": np.zeros((2, 1, 128), np.float32)}
        return network.session.run(None, feed)[0][:, 0]

    times = np.arange(40) * STEP_S
    expected = overlap_added(whole, movement(times))
    np.testing.assert_allclose(run(network, times + 1234.56, movement(times)), expected, atol=1e-5)


@pytest.mark.parametrize("fps", [15, 25, 30, 60])
def test_frame_rate_hardly_matters(network, fps):
    slow = run(network, np.arange(60) / 10)
    fast = run(network, np.arange(6 * fps) / fps)
    error = np.abs(fast[:: fps // 5] - slow[::2]).mean()
    by_frame_count = run(network, np.arange(6 * fps) / 10, movement(np.arange(6 * fps) / fps))
    assert error < 0.01
    assert error < np.abs(by_frame_count[:: fps // 5] - slow[::2]).mean() / 1.5


def test_dropped_frames_are_bridged(network):
    times = np.arange(40) * STEP_S
    ramp = np.outer(times - 2, np.ones(5)).astype(np.float32)
    kept = np.delete(np.arange(40), [3, 10, 11, 12, 13, 24, 25])
    np.testing.assert_allclose(
        run(network, times[kept], ramp[kept]), run(network, times, ramp)[kept], atol=1e-5
    )


def test_nothing_older_than_a_window_is_remembered_even_by_a_chaotic_network():
    network = Network(random_model("causal", gain=12.0))
    times = np.arange(100) * STEP_S
    values = movement(times)
    other_past = np.concatenate([-values[:50], values[50:]])
    first, second = run(network, times, values), run(network, times, other_past)
    assert np.abs(first - second)[50:55].max() > 0.1
    np.testing.assert_array_equal(first[50 + WINDOW :], second[50 + WINDOW :])


@pytest.mark.parametrize("later", [5.0, 1e308])
def test_a_long_gap_starts_afresh(network, later):
    values = movement([0, 0.1, 0.2])
    after_gap = run(network, [0, 0.1, later], values)[-1]
    np.testing.assert_array_equal(after_gap, run(network, [0], values[-1:])[0])


def test_a_track_gives_only_what_was_asked():
    model = TemporalModel.of(bundle_of(random_model("causal"), random_model("bidirectional")))
    assert (model.outputs, model.classes) == (("affect", "expression"), EXPRESSIONS)
    [values] = movement([0])
    assert list(model.track(["affect", "gaze"]).step(values, 0)) == ["affect"]
    assert sum(model.track().step(values, 0)["expression"].values()) == pytest.approx(1, abs=1e-3)


def test_two_networks_each_get_their_own_features():
    affect = random_model("causal", TARGETS[:2], features=list(HOG_IDS[7:2:-1]))
    classes = random_model("causal", TARGETS[2:])
    values = np.arange(8, dtype=np.float32) / 4
    both = TemporalModel.of(bundle_of(affect, classes))
    assert list(both.features) == list(HOG_IDS[:8])
    result = both.track().step(values, 0)
    for model, own, output in [
        (affect, values[:2:-1], "affect"),
        (classes, values[:5], "expression"),
    ]:
        expected = CausalRun(Network(model)).step(own, 0)
        assert list(result[output].values()) == pytest.approx(expected, abs=1e-4)


def test_no_session_is_opened_until_a_track_needs_it():
    model = TemporalModel.of(bundle_of(Temporal(b"not ONNX", random_model("causal").settings)))
    assert model.track(["gaze"]).step(movement([0])[0], 0) == {}


def test_a_bundle_without_networks_has_no_model():
    assert TemporalModel.of(bundle_of()) is None


def test_a_network_trained_on_another_encoder_is_refused():
    old, new = (Encoder((np.ones((3, 1)),), (np.full(1, bias),), ("x",)) for bias in (0.1, 0.2))
    model = random_model("causal", encoder=fingerprint(old))
    assert TemporalModel.of(bundle_of(model, encoder=old))
    with pytest.raises(BundleError, match="trained on another encoder"):
        TemporalModel.of(bundle_of(model, encoder=new))


def test_bad_settings_are_named():
    with pytest.raises(BundleError, match="temporal setting window"):
        TemporalModel.of(bundle_of(random_model("causal", window=7)))

import numpy as np
import pytest

from risorius.pipeline.smoothing import Smoother


def smooth(values, fps):
    smoother = Smoother(0.6)
    return np.array([smoother(np.array([value]), i / fps)[0] for i, value in enumerate(values)])


def test_noise_is_reduced():
    noise = np.random.default_rng(0).normal(1, 0.1, 600)
    assert smooth(noise, 30)[30:].std() < 0.035


@pytest.mark.parametrize("fps", [10, 30, 60])
def test_blink_of_100_ms_is_kept(fps):
    blink = np.r_[np.zeros(fps), np.full(fps // 10, 4.5), np.zeros(fps)]
    np.testing.assert_allclose(smooth(blink, fps), blink, atol=0.05)


def test_small_step_settles_by_time_and_not_by_frames():
    after_200_ms = [smooth(np.r_[0, np.full(fps // 5, 0.1)], fps)[-1] for fps in (10, 60)]
    assert after_200_ms == pytest.approx([0.1 * (1 - np.exp(-0.2 / 0.25))] * 2, abs=1e-3)

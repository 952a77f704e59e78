import numpy as np
import pytest

from risorius_training.rendering.actions import AT, action_of, draw_action
from risorius_training.rendering.sequences import Gesture, action_at, blink
from risorius_training.rendering.skins import TEXTURE_WIDTH
from risorius_training.rendering.wrinkles import WRINKLED, furrows


@pytest.fixture(scope="module")
def drawn():
    rng = np.random.default_rng(0)
    return np.array([draw_action(rng).intensities.max(axis=1) for _ in range(3000)])


def test_no_au_can_be_inferred_from_another(drawn):
    assert drawn.min() == 0
    assert drawn.max() == 5
    active = (drawn > 0).astype(float)
    given = active.T @ active / active.sum(axis=0)
    np.fill_diagonal(given, 0)
    assert given.max() < 0.75


def test_lips_are_not_pressed_and_parted_at_once(drawn):
    assert not ((drawn[:, AT[24]] > 0) & drawn[:, [AT[25], AT[26], AT[27]]].any(axis=1)).any()


def test_overlapping_events_each_keep_their_aus():
    events = [Gesture(action_of({12: 4}), 1.0, 1.0, 0.5), blink(1.9)]
    levels = [action_at(events, t).intensities[[AT[12], AT[45]], 0] for t in (0.5, 1.25, 2.0)]
    np.testing.assert_allclose(levels, [[0, 0], [2, 0], [4, 5]])


def test_left_wrinkles_lie_on_the_pictures_right():
    amounts = np.zeros((len(WRINKLED), 2))
    amounts[WRINKLED.index("AU12"), 0] = 1
    depths = furrows(amounts, np.zeros_like(amounts))
    assert depths[:, TEXTURE_WIDTH // 2 :].max() > 0.5
    assert not depths[:, : TEXTURE_WIDTH // 2].any()

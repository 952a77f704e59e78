import numpy as np
import pytest

from risorius.temporal import EXPRESSIONS
from risorius_training.default_model.affect import Syllabus
from risorius_training.default_model.derived import TARGETS, calmest, derive, progress
from risorius_training.default_model.examples import Clip, Stills


def test_a_target_is_its_class_position_times_its_size():
    [row] = derive(np.array([EXPRESSIONS.index("sadness")]), np.array([0.75]), np.array([0.5]))
    nonzero = {name: value for name, value in zip(TARGETS, row, strict=True) if value}
    expected = {"expression_sadness": 0.75, "expression_neutral": 0.25}
    assert nonzero == pytest.approx(expected | {"valence": -0.315, "arousal": -0.135})


def test_progress_follows_the_peaks_movement_and_no_other():
    rise = np.r_[np.zeros(8), np.linspace(0, 1, 8), np.ones(8)]
    aus = np.outer(rise, [3, 2, 0]) + 0.4
    aus[2, 2] += 2
    np.testing.assert_allclose(progress(aus - aus[calmest(aus)].mean(axis=0)), rise, atol=1e-9)


def test_the_mixture_balances_classes_and_hides_whose_face_it_is():
    # Each class is shown by one person alone, whose resting face is the last feature.
    classes = np.repeat(range(7), [50, 200, 20, 20, 20, 20, 20])
    labels = derive(classes, np.ones(len(classes)), np.ones(len(classes)))
    rests = np.column_stack([np.zeros((len(classes), 7)), classes])
    stills = Stills(rests + np.eye(8)[classes], labels, rests, np.ones(len(classes)))
    clips = [
        Clip("", np.arange(9), np.arange(9) / 30, stills.values[rows], labels[rows], rests[at], 1)
        for at in range(230, 350, 20)
        for rows in [np.full(9, at)]
    ]
    mixture = Syllabus(clips, dict.fromkeys(("pedfe", "calm", "rendered"), stills), list(range(8)))
    rng = np.random.default_rng(0)
    stretches = [mixture(rng, 10) for _ in range(3000)]
    values, drawn = (np.array([stretch[part][0] for stretch in stretches]) for part in (0, 1))
    shown = drawn[:, 2:].argmax(axis=1)
    assert {len(stretch[0]) for stretch in stretches} > {1, 10}
    assert np.mean(values[:, :7].argmax(axis=1) == shown) > 0.99
    assert np.bincount(shown)[1] < 1.5 * np.bincount(shown)[6]
    assert np.corrcoef(values[:, 7], shown)[0, 1] < 0.8

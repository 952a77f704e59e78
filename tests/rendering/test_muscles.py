"""Labels against what the toy head's mesh really does."""

import json
from dataclasses import replace

import numpy as np
import pytest

from risorius_training.rendering.actions import AT, AUS, Action, action_of
from risorius_training.rendering.head import N_IDENTITIES, extra_shapes, load_head
from risorius_training.rendering.muscles import Muscles
from risorius_training.rendering.people import Person
from risorius_training.rendering.wrinkles import WRINKLED
from toy_head import JAW_CM, toy_head


@pytest.fixture(scope="module")
def move():
    head, smooth = toy_head(), np.zeros((len(WRINKLED), 1))
    muscles = Muscles(head, head.shapes | extra_shapes(head))
    person = Person(head.neutral, *[None] * 5, smooth, smooth, None, seed=0)

    def moved(action):
        """The labels, and how far each of the 68 points has risen, in cm."""
        action = action if isinstance(action, Action) else action_of(action)
        movement = muscles.move(person, action, (0, 0))
        return movement.intensities, (movement.vertices - head.neutral)[head.landmarks, 1]

    return moved


def test_a_resting_face_does_not_move(move):
    labels, rises = move({})
    assert not labels.any()
    assert np.abs(rises).max() < 1e-6


@pytest.mark.parametrize("au", sorted(set(AT) - {10, 25, 26, 27}))
def test_an_au_alone_is_labelled_as_it_was_asked(move, au):
    labels = dict(zip(AUS, move({au: 3})[0].max(axis=1), strict=True))
    assert labels.pop(f"AU{au:02}") == 3
    assert not any(level for name, level in labels.items() if name != "AU25")


def test_au25_follows_the_gap_between_the_lips_whatever_opens_it(move):
    seen = [move(levels) for levels in ({25: 1}, {26: 1}, {25: 3}, {10: 5}, {26: 4}, {27: 5})]
    gaps, labels = np.array([(rises[62] - rises[66], own[AT[25], 0]) for own, rises in seen]).T
    assert (np.diff(labels[np.argsort(gaps)]) >= 0).all()
    # The labels' guide gives 2 for about 2 mm, and 4 for about 1 cm.
    assert np.interp(1.0, np.sort(gaps), np.sort(labels)) == pytest.approx(4, abs=0.3)
    assert labels.max() == 5


def test_the_jaw_drops_as_au26_and_is_then_pulled_as_au27(move):
    (half, _), (full, dropped), (stretched, pulled) = map(move, ({26: 2.5}, {26: 5}, {27: 5}))
    jaw = [AT[26], AT[27]]
    np.testing.assert_allclose(
        [own[jaw, 0] for own in (half, full, stretched)], [[2.5, 0], [5, 0], [3, 5]]
    )
    assert -pulled[8] > JAW_CM > -2 * dropped[8] > 0


def test_lips_that_are_held_shut_over_a_dropped_jaw_are_not_parted(move):
    labels, _ = move(replace(action_of({}), others={"mouthClose": 0.3}))
    assert labels[AT[26], 0] > 3
    assert labels[AT[25], 0] == 0


def test_a_blink_shuts_a_widened_eye_and_hides_the_widening(move):
    (labels, rises), points = move({5: 4, 45: 5}), toy_head().neutral[toy_head().landmarks, 1]
    assert np.mean((points + rises)[[37, 38]] - (points + rises)[[41, 40]]) == pytest.approx(
        0, abs=0.01
    )
    assert not labels[AT[5]].any()


def test_the_first_side_is_the_subjects_left(move):
    action = Action()
    action.intensities[AT[12], 0] = 4
    rises = move(action)[1]
    assert rises[54] > 0.3 > 0.05 > abs(rises[48])


def test_a_checkout_of_the_head_is_read(tmp_path):
    folder, square = tmp_path / "FaceXModel", "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 {} 0\n"
    folder.mkdir()
    (folder / "generic_neutral_mesh.obj").write_text(
        square.format(1) + "vt 0 0\nf 1/1 2/1 3/1 4/1\n"
    )
    for name in ("jawOpen", *(f"identity{n:03}" for n in range(N_IDENTITIES))):
        (folder / f"{name}.obj").write_text(square.format(3))
    (folder / "vertex_indices.json").write_text(json.dumps({"idx_to_landmark_verts": [3]}))
    head = load_head(tmp_path)
    assert head.triangles.tolist() == [[0, 1, 2], [0, 2, 3]]
    assert head.shapes["jawOpen"][head.landmarks].tolist() == [[0, 2, 0]]

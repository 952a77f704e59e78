import numpy as np
import pytest

from random_gru import STEP_S, WINDOW, bundle_of, movement, overlap_added, random_model
from risorius.features import DESCRIPTOR_SIZE, HOG
from risorius.pipeline.front_end import Observation, SeenFace
from risorius.pipeline.hindsight import Hindsight
from risorius.temporal.bidirectional import BidirectionalRun
from risorius.temporal.network import Network


@pytest.fixture(scope="module")
def model():
    return random_model("bidirectional")


@pytest.fixture(scope="module")
def network(model):
    return Network(model)


def run(network, times, values=None):
    track = BidirectionalRun(network)
    values = movement(times) if values is None else values
    rows = [row for pair in zip(values, times, strict=True) for row in track.push(*pair)]
    return np.array(rows + track.finish())


def whole(network, values):
    return network.session.run(None, {"values": values[:, None]})[0][:, 0]


def test_frames_at_the_networks_rate_give_overlapping_windows_run_whole(network):
    times = np.arange(7 * WINDOW // 2) * STEP_S
    expected = overlap_added(lambda values: whole(network, values), movement(times))
    # The last half-window needs no window of its own.
    np.testing.assert_allclose(
        run(network, times)[: -WINDOW // 2], expected[: -WINDOW // 2], atol=1e-5
    )


@pytest.mark.parametrize("length", [1, 2, WINDOW])
def test_a_short_clip_is_one_window(network, length):
    times = np.arange(length) * STEP_S
    np.testing.assert_allclose(run(network, times), whole(network, movement(times)), atol=1e-6)


@pytest.mark.parametrize("fps", [15, 25, 30, 60])
def test_frame_rate_hardly_matters(network, fps):
    slow, fast = run(network, np.arange(60) / 10), run(network, np.arange(6 * fps) / fps)
    assert np.abs(fast[:: fps // 5] - slow[::2]).mean() < 0.01


@pytest.mark.parametrize("seed", range(5))
def test_every_frame_gets_one_row_whatever_the_gaps(network, seed):
    gaps = np.random.default_rng(seed).choice(
        [0, 0.01, 0.1, 0.5, 3], 150, p=[0.1, 0.3, 0.4, 0.18, 0.02]
    )
    rows = run(network, np.cumsum(gaps))
    assert rows.shape == (150, 9)
    np.testing.assert_allclose(rows[:, 2:].sum(axis=1), 1, atol=1e-5)


def frame(number, values_by_face):
    faces = []
    for face_id, values in values_by_face.items():
        descriptor = np.zeros(DESCRIPTOR_SIZE, np.float32)
        descriptor[HOG][: len(values)] = values
        faces.append(SeenFace(face_id, [0, 0, 1, 1], 1.0, np.zeros((478, 3)), descriptor, []))
    time = number / 30
    result = {"frame": number, "timestamp": time, "faces": [{"id": face.id} for face in faces]}
    return result, Observation(number, time, faces, frozenset(), (0, 0, 0))


def test_results_come_back_once_in_order_and_soon_as_faces_come_and_go(model, network):
    times = np.arange(200) / 30
    present = {0: range(100), 1: range(40, 60), 2: range(150, 200)}
    hindsight = Hindsight.of(bundle_of(model), ["affect"])
    results = []
    for number, values in enumerate(movement(times)):
        faces = {face: values + face for face, frames in present.items() if number in frames}
        results += hindsight.push(*frame(number, faces))
        assert number - len(results) <= 3 * (1.5 * WINDOW + 1)
    results += hindsight.finish()
    assert [result["frame"] for result in results] == list(range(200))
    for face_id, frames in present.items():
        faces = [face for result in results for face in result["faces"] if face["id"] == face_id]
        expected = run(network, times[frames], movement(times[frames]) + face_id)[:, 0]
        assert [face["affect"]["valence"] for face in faces] == pytest.approx(expected, abs=1e-4)
        assert all("expression" not in face for face in faces)


def test_there_is_no_hindsight_unless_an_output_needs_it(model):
    assert Hindsight.of(bundle_of(model), ["gaze"]) is None
    assert Hindsight.of(bundle_of(random_model("causal")), ["affect"]) is None

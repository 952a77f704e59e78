import json

import cv2
import numpy as np
import pytest

from portraits import scene
from risorius.errors import BadBaseline, BadOption, BadPicture, BadTimestamp


def test_bad_frames_are_counted_and_the_stream_goes_on(analyzer, resting):
    jpeg, stream = cv2.imencode(".jpg", resting)[1].tobytes(), analyzer.stream()
    for bad in (
        b"",
        b"junk" * 50,
        jpeg[: len(jpeg) // 2],
        "face.jpg",
        resting[..., 0],
        resting / 2,
    ):
        with pytest.raises(BadPicture):
            stream.process(bad)
    result = stream.process(jpeg)
    assert (result["frame"], len(result["faces"])) == (6, 1)


def test_every_output_is_plain_finite_json(analyzer, smiling):
    result = analyzer.analyze(smiling, outputs=analyzer.outputs)
    assert json.loads(json.dumps(result, allow_nan=False)) == result
    assert result["faces"][0].keys() | result.keys() >= set(analyzer.outputs)


@pytest.mark.parametrize("shape", [(1, 1, 3), (480, 640, 3), (2, 3000, 3)])
def test_no_face_is_an_empty_list(analyzer, shape):
    assert analyzer.analyze(np.zeros(shape, np.uint8))["faces"] == []


@pytest.mark.parametrize(
    ("options", "message"),
    [({"max_face": 2}, "unknown option 'max_face'"), ({"outputs": "gaze,mood"}, "got 'mood'")],
)
def test_bad_option_is_named(analyzer, options, message):
    with pytest.raises(BadOption, match=message):
        analyzer.stream(**options)


def test_timestamps_may_not_run_backwards_until_reset(analyzer, resting):
    stream = analyzer.stream()
    stream.process(resting, 2.0)
    for timestamp, message in ((1.0, "runs backwards from 2.0"), (np.nan, "finite")):
        with pytest.raises(BadTimestamp, match=message):
            stream.process(resting, timestamp)
    stream.reset()
    assert stream.process(resting, 0.0)["frame"] == 3


@pytest.mark.parametrize("sides", [0.15, 0.2, 0.25, 0.3])
@pytest.mark.parametrize(("axis", "sign"), [(0, 1), (0, -1), (1, 1)])
def test_a_face_that_jumps_is_read_as_if_it_had_stayed(analyzer, smiling, sides, axis, sign):
    picture = cv2.copyMakeBorder(smiling, *[100] * 4, cv2.BORDER_REPLICATE)
    stream = analyzer.stream(smoothing=False, outputs="landmarks")
    before = [stream.process(picture, i / 30) for i in range(3)][-1]["faces"][0]
    step = sign * round(sides * max(before["box"][2:]))
    after = stream.process(np.roll(picture, step, axis), 0.1)["faces"][0]
    moved = np.subtract(after["landmarks"], before["landmarks"])[:, 1 - axis]
    assert np.abs(moved - step).mean() < 0.005 * max(before["box"][2:])
    assert after["aus"] == pytest.approx(before["aus"], abs=0.4)


def test_marked_frames_become_the_baseline_and_can_be_given_to_another_stream(analyzer, smiling):
    hopper, stream = scene(("hopper", 240)), analyzer.stream(smoothing=False)
    before = stream.process(hopper, 0.0)["faces"][0]
    stream.calibrate(0.25)
    after = [stream.process(hopper, 0.1 * i)["faces"][0] for i in range(1, 8)][-1]
    assert (before["calibrated"], after["calibrated"]) == (False, True)
    assert max(after["aus"].values()) < min(0.5, max(before["aus"].values()) / 2)
    assert stream.baseline().frames == 3
    later = analyzer.analyze(hopper, baseline=stream.baseline())["faces"][0]
    assert later["calibrated"]
    assert max(later["aus"].values()) < 0.5


def test_calibration_does_not_pass_to_the_next_person(analyzer, resting):
    stream = analyzer.stream()
    stream.calibrate(0.0)
    assert stream.process(resting, 0.0)["faces"][0]["calibrated"]
    assert not stream.process(scene(("collins", 240)), 0.1)["faces"][0]["calibrated"]


def test_baselines_need_calibration_and_a_face(analyzer, resting):
    with pytest.raises(BadOption, match="calibration is off"):
        analyzer.stream(calibration="off").calibrate()
    with pytest.raises(BadBaseline, match="calibrate first"):
        analyzer.stream().baseline()
    with pytest.raises(BadBaseline, match="no face"):
        analyzer.baseline(np.zeros_like(resting))


@pytest.mark.parametrize("rest_first", [False, True])
@pytest.mark.parametrize("calibration", ["neutral", "auto"])
def test_smile_held_for_five_minutes_keeps_its_intensity(
    analyzer, resting, smiling, calibration, rest_first
):
    stream = analyzer.stream(calibration=calibration)
    for i in range(20 * rest_first):
        face = stream.process(resting, i / 4)["faces"][0]
        assert face["calibrated"] == (calibration == "auto")
    held = [stream.process(smiling, 5.0 + i)["faces"][0]["aus"]["AU12"] for i in range(301)]
    assert min(held[2:]) > 0.9 * held[1] > 2

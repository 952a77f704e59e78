import json

import cv2
import numpy as np
import pytest

from portraits import acting, scene
from risorius.errors import BadRegion

FPS = 30


def stage(x, zoom=1, number=0):
    """The actor, `x` from the left of a frame that is 640 by 360 before the zoom."""
    matrix = np.array([[zoom, 0, x * zoom], [0, zoom, 80 * zoom]], float)
    size, grey = (640 * zoom, 360 * zoom), (128, 128, 128)
    return cv2.warpAffine(acting()[number], matrix, size, flags=cv2.INTER_CUBIC, borderValue=grey)


def cut(frame, region, shrink=1):
    x, y, width, height = region
    size = width // shrink, height // shrink
    return cv2.resize(frame[y : y + height, x : x + width], size, interpolation=cv2.INTER_AREA)


def send(stream, frames, lag=1):
    """As a client that has `lag` frames under way. Gives the results, and which were regions."""
    results, regions = [], []
    for number, frame in enumerate(frames):
        asked = results[-lag] if number >= lag else {"region": None}
        region = asked["region"]
        picture = cut(frame, region, asked["region_shrink"]) if region else frame
        results.append(stream.process(picture, number / FPS, region=region))
        regions.append(region is not None)
    return results, regions


def whole(analyzer, frames, **options):
    stream = analyzer.stream(**options)
    return [stream.process(frame, number / FPS) for number, frame in enumerate(frames)]


def aus(face):
    return np.array(list(face["aus"].values()))


@pytest.mark.parametrize(("zoom", "shrink"), [(1, 1), (3, 2)])
def test_regions_give_what_whole_frames_give(analyzer, zoom, shrink):
    frames = [stage(200 + 2 * number, zoom, number) for number in range(24)]
    outputs = "landmarks,transform"
    results, regions = send(analyzer.stream(regions=True, outputs=outputs), frames, lag=3)
    assert sum(regions) >= 16 and json.loads(json.dumps(results)) == results
    assert results[-1]["region_shrink"] == shrink
    assert np.prod(results[-1]["region"][2:]) < 0.45 * frames[0].size / 3
    changes = []
    for ours, theirs in zip(results, whole(analyzer, frames, outputs=outputs), strict=True):
        (face,), (expected,) = ours["faces"], theirs["faces"]
        assert face["id"] == 0 and "out_of_region" not in face["flags"]
        assert np.abs(np.subtract(face["landmarks"], expected["landmarks"])).mean() < 0.5 * zoom
        np.testing.assert_allclose(face["box"], expected["box"], atol=3 * zoom)
        np.testing.assert_allclose(face["transform"], expected["transform"], rtol=0.05, atol=0.5)
        changes.append(np.abs(aus(face) - aus(expected)))
    assert np.mean(changes) < 0.05


@pytest.mark.parametrize("step", [18, 30, 200])
def test_a_face_that_outruns_its_region_is_flagged_or_left_out_and_keeps_its_id(analyzer, step):
    frames = [stage(100 + min(step * max(number - 16, 0), 250)) for number in range(32)]
    results, _ = send(analyzer.stream(regions=True, smoothing=False), frames, lag=6)
    doubtful = 0
    for ours, theirs in zip(results, whole(analyzer, frames, smoothing=False), strict=True):
        assert all(face["id"] == 0 for face in ours["faces"])
        if not ours["faces"] or "out_of_region" in ours["faces"][0]["flags"]:
            doubtful += 1
            assert ours["region"] is None
            assert all("out_of_frame" not in face["flags"] for face in ours["faces"])
        else:
            assert np.abs(aus(ours["faces"][0]) - aus(theirs["faces"][0])).mean() < 0.15
    assert 0 < doubtful <= 6 and results[-1]["faces"]


def test_the_frames_own_edge_is_out_of_frame_and_no_fault_of_the_region(analyzer):
    frames = [stage(10 - 4 * number) for number in range(16)]
    results, regions = send(analyzer.stream(regions=True), frames)
    flags = [result["faces"][0]["flags"] for result in results]
    assert "out_of_frame" not in flags[1] and regions[1]
    assert any("out_of_frame" in seen and part for seen, part in zip(flags, regions, strict=True))
    assert not any("out_of_region" in seen for seen in flags)


def test_whole_frames_are_asked_for_often_enough_to_notice_a_newcomer(analyzer):
    alone, both = scene(("collins", 100)), scene(("collins", 100), ("hopper", 380))
    results, regions = send(analyzer.stream(regions=True), [alone] * 48 + [both] * 36, lag=3)
    assert regions[3:48].count(False) == 2
    assert [notice["code"] for notice in results[-1]["notices"]] == ["more_faces"]


def test_a_client_that_misses_the_request_for_a_whole_frame_is_asked_again(analyzer):
    stream, frame = analyzer.stream(regions=True), stage(200)
    region = stream.process(frame, 0.0)["region"]
    results = [stream.process(cut(frame, region), n / 10, region=region) for n in range(1, 11)]
    assert all(result["faces"] for result in results)
    assert results[0]["region"] and [result["region"] for result in results[-3:]] == [None] * 3


def test_another_person_in_the_region_does_not_get_the_id(analyzer):
    frames = [scene(("collins", 240))] * 4 + [scene(("hopper", 240))] * 6
    results, _ = send(analyzer.stream(regions=True), frames, lag=3)
    ids = [[face["id"] for face in result["faces"]] for result in results]
    assert ids == [[0]] * 4 + [[]] * 3 + [[1]] * 3
    assert "in the region" in results[4]["notices"][0]["message"]


def test_a_region_holds_every_face_and_is_asked_for_only_when_all_seats_are_taken(analyzer):
    frames = [scene(("collins", 100), ("hopper", 260), width=640)] * 2
    results, regions = send(analyzer.stream(regions=True, max_faces=2), frames)
    assert regions == [False, True] and len(results[1]["faces"]) == 2
    assert analyzer.analyze(frames[0], regions=True, max_faces=3)["region"] is None
    assert "region" not in analyzer.analyze(frames[0])


@pytest.mark.parametrize(
    ("region", "shape", "message"),
    [
        ([600, 0, 64, 64], (64, 64), "does not lie within the frame, which is 640x360"),
        ([-16, 0, 64, 64], (64, 64), "does not lie within"),
        ([0, 0, 0, 64], (64, 64), "does not lie within"),
        ([0, 0, 2**70, 64], (64, 64), "does not lie within"),
        ([0, 0, 64, 64], (32, 64), "the picture is 64x32, but its region is 64x64"),
        ([0, 0, 96, 96], (32, 32), "2, 4 or 8 times smaller"),
        ([0, 0, 64, 64], (128, 128), "2, 4 or 8 times smaller"),
        ([0, 0, 64], (64, 64), "4 whole numbers"),
        ([0.5, 0, 64, 64], (64, 64), "4 whole numbers"),
        ("0,0,64,64", (64, 64), "4 whole numbers"),
        (7, (64, 64), "4 whole numbers"),
    ],
)
def test_a_region_that_does_not_fit_is_refused_and_the_stream_goes_on(
    analyzer, region, shape, message
):
    stream, frame = analyzer.stream(regions=True), stage(200)
    asked = stream.process(frame)["region"]
    with pytest.raises(BadRegion, match=message):
        stream.process(np.zeros((*shape, 3), np.uint8), region=region)
    result = stream.process(cut(frame, asked), region=asked)
    assert (result["frame"], [face["id"] for face in result["faces"]]) == (2, [0])


def test_a_region_needs_the_option_and_a_whole_frame_before_it(analyzer):
    frame, region = stage(200), [0, 0, 64, 64]
    plain, stream = analyzer.stream(), analyzer.stream(regions=True)
    plain.process(frame)
    with pytest.raises(BadRegion, match="regions=true"):
        plain.process(cut(frame, region), region=region)
    for _ in range(2):
        with pytest.raises(BadRegion, match="before any whole frame"):
            stream.process(cut(frame, region), region=region)
        stream.process(frame)
        stream.reset()


@pytest.mark.parametrize("region", [[0, 0, 1, 1], [639, 0, 1, 360], [3, 5, 64, 64]])
def test_a_region_that_was_not_asked_for_has_no_face_and_costs_no_id(analyzer, region):
    stream, frame = analyzer.stream(regions=True), stage(300)
    stream.process(frame)
    result = stream.process(cut(frame, region), region=region)
    assert (result["faces"], result["region"]) == ([], None)
    assert [face["id"] for face in stream.process(frame)["faces"]] == [0]

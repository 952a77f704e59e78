import json
from contextlib import nullcontext
from pathlib import Path

import cv2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed

from actors import hall
from portraits import scene
from serving import PATIENCE_S, ask, blank_png, clip_jpegs, process, receive, send_frame


def test_ready_describes_the_stream(server):
    with server.connect("max_faces=2&outputs=landmarks&outputs=aus") as socket:
        ready = receive(socket)
    model = server.http.get("/v1/model").json()
    assert (ready["type"], ready["mode"], ready["model"]) == ("ready", "live", model["id"])
    assert ready["options"]["max_faces"] == 2
    assert ready["options"]["outputs"] == ["landmarks", "aus"]
    assert ready["limits"] == model["limits"]
    assert "Sec-WebSocket-Extensions" not in socket.response.headers


def test_latency_includes_the_queue_and_the_stages(server):
    with server.stream() as socket:
        latency = process(socket, clip_jpegs()[0], 0)["latency_ms"]
    assert all(value > 0 for value in latency.values())
    assert latency.pop("total") >= sum(latency.values()) - 0.01


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("mode=fast", "mode"),
        ("colour=red", "unknown option 'colour'"),
        ("max_faces=0", "max_faces"),
        ("outputs=feelings", "feelings"),
        ("mode=live&mode=lossless", "twice"),
    ],
)
def test_bad_option_is_named_and_closes(server, query, cause):
    with server.connect(query) as socket:
        error = receive(socket)
        with pytest.raises(ConnectionClosed):
            socket.recv(PATIENCE_S)
    assert (error["code"], socket.close_code) == ("bad_option", 1008)
    assert cause in error["message"]


def test_bad_pictures_get_errors_and_the_stream_goes_on(server):
    good = clip_jpegs()[0]
    gif = b"GIF89a" + bytes(40)
    with server.stream() as socket:
        replies = [ask(socket, data) for data in (b"", b"junk", good[:2000], gif, good)]
    assert [reply["frame"] for reply in replies] == [0, 1, 2, 3, 4]
    codes = [reply.get("code") for reply in replies]
    assert codes == ["bad_picture"] * 3 + ["unsupported_format", None]
    assert "GIF" in replies[3]["message"]
    assert len(replies[4]["faces"]) == 1


@pytest.mark.parametrize(
    ("text", "code", "cause"),
    [
        ("{", "bad_message", "JSON"),
        ("[]", "bad_message", '"type"'),
        ("[" * 5000, "bad_message", "JSON"),
        ('{"type": "dance"}', "bad_message", "'dance'"),
        ('{"type": "reset", "hard": true}', "bad_message", "'hard'"),
        ('{"type": "set_baseline"}', "bad_message", "'baseline'"),
        ('{"type": "calibrate", "duration_s": -1}', "bad_message", "duration_s"),
        ('{"type": "frame", "timestamp": NaN}', "bad_timestamp", "finite"),
        ('{"type": "frame", "timestamp": "1"}', "bad_timestamp", "number"),
        ('{"type": "set_baseline", "baseline": {}}', "bad_baseline", "format"),
        ('{"type": "get_baseline"}', "bad_baseline", "calibrate first"),
        ('{"type": "get_baseline", "face_id": 99}', "bad_baseline", "face 99"),
        ('{"type": "calibrate", "face_id": "nearest"}', "bad_message", "left, right"),
        (" " * 300_000, "bad_message", "binary"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_text_is_named_and_takes_no_frame_number(server, text, code, cause):
    with server.stream() as socket:
        error = ask(socket, text)
        assert ask(socket, blank_png())["frame"] == 0
    assert error["code"] == code
    assert cause in error["message"]
    assert "frame" not in error


def test_timestamps_may_not_run_backwards_until_a_reset(server):
    with server.stream() as socket:
        assert process(socket, blank_png(), 500)["timestamp"] == 500
        error = process(socket, blank_png(), 499)
        assert 500 < ask(socket, blank_png())["timestamp"] < 500 + PATIENCE_S
        socket.send('{"type": "reset"}')
        after = ask(socket, blank_png())
    assert (error["frame"], error["code"]) == (1, "bad_timestamp")
    assert "backwards" in error["message"]
    assert (after["frame"], after["timestamp"]) == (3, 0)


@pytest.mark.parametrize("mode", ["live", "lossless"])
def test_burst_is_answered_in_order_and_only_live_drops(server, mode):
    server.wait_until_empty()
    dropped_before = server.metric("frames_total", outcome="dropped")
    with server.stream(f"mode={mode}", max_queue=None) as socket:
        # A lossless sender would wait for a stopped worker.
        with server.workers_stopped() if mode == "live" else nullcontext():
            for number in range(100):
                send_frame(socket, clip_jpegs()[0], number / 30)
            assert mode == "lossless" or socket.ping().wait(PATIENCE_S)
        replies = [receive(socket) for _ in range(100)]
    dropped = sum(reply["type"] == "dropped" for reply in replies)
    assert [(r["frame"], r["timestamp"]) for r in replies] == [(n, n / 30) for n in range(100)]
    assert replies[-1]["type"] == "result"
    assert bool(dropped) == (mode == "live")
    assert server.metric("frames_total", outcome="dropped") - dropped_before == dropped


def test_calibration_is_announced_exported_and_reused(server):
    # At rest her mouth reads as turned down, so there is something to take off.
    first, second, last = (
        cv2.imencode(".jpg", scene(("hopper", x)))[1].tobytes() for x in (240, 242, 244)
    )
    with server.stream("mode=lossless&smoothing=false") as socket:
        assert not process(socket, first, 0.0)["faces"][0]["calibrated"]
        socket.send('{"type": "calibrate", "duration_s": 0.5, "notify": true}')
        assert process(socket, first, 1.0)["faces"][0]["calibrated"]
        assert process(socket, second, 1.5)["type"] == "result"
        announced = receive(socket)
        baseline = ask(socket, {"type": "get_baseline"})["baseline"]
    assert announced == {"type": "calibrated", "baselines": {"0": baseline}, "refused": {}}
    assert baseline["frames"] == 2

    with server.stream() as socket:
        socket.send(json.dumps({"type": "set_baseline", "baseline": baseline}))
        faces = process(socket, last, 0)["faces"]
        assert ask(socket, {"type": "reset", "id": 7}) == {"type": "ok", "id": 7}
        forgotten = process(socket, last, 0)["faces"]
    form = {"files": {"image": last}, "data": {"baseline": json.dumps(baseline)}}
    assert faces == server.http.post("/v1/analyze", **form).json()["faces"]
    assert (faces[0]["calibrated"], forgotten[0]["calibrated"]) == (True, False)
    assert faces[0]["aus"] != forgotten[0]["aus"]


def test_resting_photo_is_no_frame(server):
    with server.stream() as socket:
        socket.send('{"type": "resting_photo", "id": 1}')
        faceless = ask(socket, blank_png())
        socket.send('{"type": "resting_photo"}')
        reply = ask(socket, clip_jpegs()[0])
        result = ask(socket, clip_jpegs()[1])
    assert (faceless["code"], faceless["id"]) == ("bad_baseline", 1)
    assert reply["baseline"] == server.http.post("/v1/baseline", content=clip_jpegs()[0]).json()
    assert (result["frame"], result["faces"][0]["calibrated"]) == (0, True)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=3,
)
COMMANDS = st.fixed_dictionaries(
    {"type": st.sampled_from(["calibrate", "reset", "get_baseline", "set_baseline", "dance"])},
    optional={"face_id": st.integers(-1, 2), "duration_s": JSON, "baseline": JSON},
)
STAMPS = st.fixed_dictionaries({"type": st.just("frame"), "timestamp": st.floats(-9, 9) | JSON})
PICTURES = st.binary(max_size=20) | st.sampled_from(["face", "blank"])


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    mode=st.sampled_from(["live", "lossless"]),
    script=st.lists(PICTURES | COMMANDS | STAMPS | st.tuples(st.text(max_size=9)), max_size=14),
)
def test_every_picture_and_command_gets_one_reply_in_order(server, mode, script):
    pictures = {"face": clip_jpegs()[0], "blank": blank_png()}
    expected, n_frames = [], 0
    with server.stream(f"mode={mode}") as socket:
        for index, step in enumerate([*script, {"type": "reset"}]):
            if isinstance(step, tuple):
                socket.send(step[0])
            elif not isinstance(step, dict):
                socket.send(pictures.get(step, step))
                expected.append((n_frames, None))
                n_frames += 1
            elif step["type"] == "frame":
                socket.send(json.dumps(step))
            else:
                socket.send(json.dumps(step | {"id": index}))
                expected.append((None, index))
        replies = [receive(socket)]
        while replies[-1].get("id") != len(script):
            replies.append(receive(socket))
    answered = [(r.get("frame"), r.get("id")) for r in replies if "frame" in r or "id" in r]
    assert answered == expected
    assert all(reply.get("code") != "internal_error" for reply in replies)
    assert mode == "live" or all(reply["type"] != "dropped" for reply in replies)
    assert "null" not in json.dumps([reply for reply in replies if reply["type"] == "result"])


def test_refused_calibration_gives_its_reason(server):
    turned = (Path(__file__).parents[2] / "data/renders/yaw_55.jpg").read_bytes()
    with server.stream() as socket:
        socket.send('{"type": "calibrate", "duration_s": 0, "notify": true}')
        assert not process(socket, turned, 0)["faces"][0]["calibrated"]
        ended = receive(socket)
        socket.send('{"type": "resting_photo"}')
        error = ask(socket, turned)
    assert ended["baselines"] == {}
    assert "not at rest" in ended["refused"]["0"]
    assert (error["code"], error["message"]) == ("bad_baseline", ended["refused"]["0"])


def test_face_ids_count_from_where_the_client_says_until_a_reset(server):
    with server.stream("first_face_id=7") as socket:
        assert ask(socket, clip_jpegs()[0])["faces"][0]["id"] == 7
        socket.send('{"type": "reset"}')
        assert ask(socket, clip_jpegs()[0])["faces"][0]["id"] == 0


def test_regions_give_what_they_give_in_process(server, analyzer):
    local = analyzer.stream(regions=True, outputs="landmarks")
    region, n_regions = None, 0
    with server.stream("mode=lossless&regions=true&outputs=landmarks") as socket:
        for number in range(10):
            x, y, width, height = region or (0, 0, 640, 360)
            jpeg = cv2.imencode(".jpg", hall(number)[y : y + height, x : x + width])[1].tobytes()
            socket.send(json.dumps({"type": "frame", "timestamp": number / 30, "region": region}))
            result, expected = ask(socket, jpeg), local.process(jpeg, number / 30, region=region)
            assert result | {"latency_ms": 0} == expected | {"latency_ms": 0}
            region, n_regions = result["region"], n_regions + bool(region)
    assert n_regions > 4


@pytest.mark.parametrize(
    ("fields", "codes"),
    [
        ({"region": [0, 0, 32, 10**30]}, ["bad_region"]),
        ({"region": [0, 0, 16, 32]}, ["bad_region"]),
        ({"region": [0, 0, 32]}, ["bad_region"] * 2),
        ({"region": [0.5, 0, 32, 32]}, ["bad_region"] * 2),
        ({"region": [0, 0, 32, 32], "timestamp": "now"}, ["bad_timestamp", "bad_region"]),
    ],
)
def test_picture_with_a_bad_region_is_never_taken_for_a_whole_frame(server, fields, codes):
    with server.stream("regions=true") as socket:
        ask(socket, blank_png(64))
        socket.send(json.dumps({"type": "frame"} | fields))
        socket.send(blank_png(32))
        errors = [receive(socket) for _ in codes]
        assert ask(socket, blank_png(64))["type"] == "result"
    assert ([error["code"] for error in errors], errors[-1]["frame"]) == (codes, 1)

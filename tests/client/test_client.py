import asyncio
import json

import cv2
import numpy as np
import pytest

from portraits import render, scene
from relay import running_relay
from risorius.client import AsyncClient, Client, ConnectionFailed, ServiceError
from risorius.errors import BadOption, BadPicture, BadTimestamp
from serving import PATIENCE_S, clip_jpegs, process, wait_until


@pytest.fixture
def relay(server):
    with running_relay(server.port) as relay:
        yield relay


@pytest.fixture
def client(server):
    with Client(server.url) as client:
        yield client


def timed_clip():
    return [(jpeg, number / 8) for number, jpeg in enumerate(clip_jpegs())]


def test_both_clients_give_what_the_plain_protocol_gives(server, client):
    with server.stream("mode=lossless&smoothing=false") as plain:
        expected = [process(plain, *frame)["faces"] for frame in timed_clip()]
    with client.stream(smoothing=False) as stream:
        assert [reply["faces"] for reply in stream.map(timed_clip())] == expected

    async def asynchronously():
        url = f"{server.stream_url}?smoothing=false"
        async with AsyncClient(url) as client, client.stream() as stream:
            return [reply["faces"] async for reply in stream.map(timed_clip())]

    assert asyncio.run(asynchronously()) == expected


def test_arrays_are_sent_exactly(client):
    image = cv2.imdecode(np.frombuffer(clip_jpegs()[0], np.uint8), cv2.IMREAD_COLOR)[:, ::-1]
    expected = client.analyze(cv2.imencode(".png", image)[1].tobytes(), outputs=["landmarks"])
    assert client.analyze(image, outputs=["landmarks"])["faces"] == expected["faces"] != []


def test_baseline_goes_from_a_photo_to_requests_and_streams(client):
    baseline = json.loads(json.dumps(client.baseline(clip_jpegs()[0])))
    faces = client.analyze(clip_jpegs()[-1], baseline=baseline)["faces"]
    with client.stream(baseline=baseline) as stream:
        assert stream.process(clip_jpegs()[-1])["faces"] == faces
        assert stream.resting_photo(clip_jpegs()[0]) == stream.baseline() == baseline
    assert faces[0]["calibrated"]


def test_refusals_raise_with_their_code_and_leave_the_stream_usable(client):
    with pytest.raises(ServiceError, match="colour") as caught, client.stream(colour="red"):
        pass
    assert caught.value.code == "bad_option"
    with pytest.raises(ServiceError, match="not a picture"):
        client.analyze(b"junk")
    with client.stream() as stream:
        with pytest.raises(ServiceError, match="not a picture"):
            stream.process(b"junk")
        with pytest.raises(ServiceError, match="calibrate first"):
            stream.baseline()
        with pytest.raises(BadTimestamp):
            stream.send(b"", float("nan"))
        with pytest.raises(BadPicture, match="str"):
            stream.send("face.jpg")
        stream.send(bytes(stream.ready["limits"]["max_frame_bytes"] + 1))
        assert stream.receive()["code"] == "frame_too_large"
        assert stream.process(clip_jpegs()[0])["frame"] == 2


def test_frames_before_a_fault_in_the_source_get_their_replies(client):
    def frames():
        yield from timed_clip()
        raise EOFError

    replies = []
    with client.stream() as stream, pytest.raises(EOFError):
        replies.extend(stream.map(frames()))
    assert len(replies) == len(clip_jpegs())


@pytest.mark.parametrize("mode", ["lossless", "live"])
def test_lost_connection_loses_no_reply_and_keeps_the_calibration(relay, mode):
    resting = clip_jpegs()[0]
    with Client(relay.url) as client, client.stream(mode=mode) as stream:
        stream.calibrate(0)
        stream.process(resting, 0)
        baseline = stream.baseline()
        relay.lose_replies()
        for number in range(1, 6):
            stream.send(resting, number / 30)
        relay.cut()
        replies = [stream.receive() for _ in range(5)]
        assert stream.baseline(face_id=1) == baseline
        stream.reset()
        after_reset = stream.process(resting, 0)["faces"][0]
    earlier = "result" if mode == "lossless" else "dropped"
    assert [reply["type"] for reply in replies] == [earlier] * 4 + ["result"]
    assert [(r["frame"], r["timestamp"]) for r in replies] == [(n, n / 30) for n in range(1, 6)]
    assert (replies[-1]["faces"][0]["id"], replies[-1]["faces"][0]["calibrated"]) == (1, True)
    assert (after_reset["id"], after_reset["calibrated"]) == (0, False)


def test_each_of_two_baselines_finds_its_person_after_a_lost_connection(relay):
    pair = scene(("collins", 110), ("hopper", 360))
    swapped = scene(("hopper", 110), ("collins", 360))
    with Client(relay.url) as client, client.stream(max_faces=2, outputs="events") as stream:
        with pytest.raises(ServiceError, match="2 faces"):
            client.baseline(pair)
        hers = stream.resting_photo(pair, "right", face="right")
        assert client.baseline(pair, "right") == hers
        stream.process(pair, 0)
        relay.cut()
        result = stream.process(swapped, 1)
    by_place = sorted(result["faces"], key=lambda face: face["box"][0])
    assert [face["calibrated"] for face in by_place] == [True, False]
    assert (
        {event["face_id"] for event in result["events"]}
        == {face["id"] for face in by_place}
        == {2, 3}
    )


def test_a_calibration_tells_its_baselines_or_why_it_was_refused(client):
    with client.stream() as stream:
        stream.calibrate(0, "largest")
        assert stream.take_calibration() is None
        result = stream.process(render("left_wink"), 0)
        assert "shut eyes" in stream.take_calibration()["refused"]["0"]
        assert [notice["code"] for notice in result["notices"]] == ["not_resting"]
        stream.calibrate(0)
        stream.process(render("rest"), 1)
        assert stream.take_calibration()["baselines"] == {"0": stream.baseline()}
        assert stream.take_calibration() is None


def test_live_sender_is_not_held_up_while_the_service_is_away(relay):
    with Client(relay.url, retry_s=PATIENCE_S) as client, client.stream(mode="live") as stream:
        relay.refuse = True
        relay.cut()
        for _ in range(100):
            stream.send(clip_jpegs()[0])
        relay.refuse = False
        replies = [stream.receive() for _ in range(100)]
    assert [reply["frame"] for reply in replies] == list(range(100))
    assert [reply["type"] for reply in replies] == ["dropped"] * 99 + ["result"]


def test_request_that_meets_the_closing_of_its_kept_connection_is_repeated(relay):
    with Client(relay.url, retry_s=0) as client:
        baseline = client.baseline(clip_jpegs()[0])
        # After 5 s the client would not use the connection again.
        while not relay.n_lines_closed_when_used:
            relay.close_when_used()
            assert client.analyze(clip_jpegs()[0], baseline=baseline)["faces"][0]["calibrated"]


def test_client_gives_up_after_retry_s(relay):
    with Client(relay.url, retry_s=0.2) as client, client.stream() as stream:
        relay.refuse = True
        relay.cut()
        for call in (stream.process, stream.process, client.analyze):
            with pytest.raises(ConnectionFailed, match="cannot reach"):
                call(clip_jpegs()[0])


def test_closing_ends_the_stream_and_proxy_variables_are_ignored(server, relay, monkeypatch):
    relay.refuse = True
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    for name in ("http_proxy", "https_proxy", "ws_proxy", "all_proxy"):
        monkeypatch.setenv(name, relay.url)
    with Client(server.url, retry_s=0) as client, client.stream() as stream:
        assert client.model()["id"] == stream.ready["model"]
    wait_until(lambda: server.metric("active_streams") == 0)


@pytest.mark.parametrize("url", ["ftp://localhost", "localhost:port", "http://"])
def test_bad_address_is_refused(url):
    with pytest.raises(BadOption, match="address"):
        Client(url)

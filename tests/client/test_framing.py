"""The Python client sends only regions of live frames, by itself."""

import json
import threading

import cv2
import numpy as np
import pytest
from websockets.sync.server import serve

from actors import hall
from relay import running_relay
from risorius.client import Client
from risorius.client.framing import Framing
from risorius.decode.pictures import EncodedPicture
from serving import PATIENCE_S, wait_until


@pytest.fixture
def relay(server):
    with running_relay(server.port) as relay:
        yield relay


def follow(stream, first, zoom=1):
    """Sends frames until the next would be a region. Gives that one's number."""
    for number in range(first, 24):
        if stream.process(hall(number, zoom), number / 30)["region"] and number > first + 5:
            return number + 1
    pytest.fail("no region was asked for")


def is_in_place(result, number, zoom=1):
    (face,) = result["faces"]
    x, _, width, _ = face["box"]
    return abs((x + width / 2) / zoom - (375 + 2 * number)) < 15


@pytest.mark.parametrize("zoom", [1, 3])
def test_regions_take_fewer_bytes_and_give_the_same_faces(relay, zoom):
    def run(**options):
        before = relay.n_bytes_sent
        with Client(relay.url) as client, client.stream(mode="live", **options) as stream:
            faces = [stream.process(frame, n / 30)["faces"] for n, frame in enumerate(frames)]
        boxes, aus = zip(
            *((face["box"], [*face["aus"].values()]) for (face,) in faces), strict=True
        )
        return relay.n_bytes_sent - before, np.array(boxes), np.array(aus)

    frames = [hall(number, zoom) for number in range(20)]
    (n_bytes, boxes, aus), (whole_bytes, whole_boxes, whole_aus) = run(), run(regions=False)
    assert n_bytes < 0.8 * whole_bytes
    assert np.abs(boxes - whole_boxes).max() <= 3 * zoom
    assert np.abs(aus - whole_aus).mean() < 0.05


@pytest.mark.parametrize(("zoom", "is_cut"), [(1, False), (3, True)])
def test_a_cameras_jpegs_are_cut_only_if_large_and_may_be_damaged(relay, zoom, is_cut):
    jpegs = [cv2.imencode(".jpg", hall(number, zoom))[1].tobytes() for number in range(20)]
    jpegs[15] = jpegs[15][: len(jpegs[15]) // 2] + b"\xff\xd9"
    with Client(relay.url) as client, client.stream(mode="live") as stream:
        replies = []
        for number, jpeg in enumerate(jpegs):
            stream.send(EncodedPicture(jpeg), number / 30)
            replies.append(stream.receive())
    assert replies[15]["code"] == "bad_picture"
    assert all(is_in_place(reply, n, zoom) for n, reply in enumerate(replies) if n != 15)
    assert (relay.n_bytes_sent < sum(map(len, jpegs))) == is_cut


def test_whole_frame_follows_a_new_size_a_reset_and_a_lost_connection(relay):
    with Client(relay.url) as client, client.stream(mode="live") as stream:
        number = follow(stream, 0)
        assert is_in_place(stream.process(hall(number, 2), number / 30), number, 2)
        stream.reset()
        number = follow(stream, 0, 2)
        relay.lose_replies()
        stream.send(frame := hall(number, 2), number / 30)
        frame[:] = 0  # As a camera's buffer is used again.
        relay.cut()
        assert is_in_place(stream.receive(), number, 2)


def test_region_that_reaches_a_new_worker_is_sent_again_whole(start_server):
    server = start_server()
    with Client(server.url, retry_s=0) as client, client.stream(mode="live") as stream:
        number = follow(stream, 0)
        server.workers[0].kill()
        wait_until(lambda: len(server.events("worker_ready")) == 2)
        assert is_in_place(stream.process(hall(number), number / 30), number)
    assert server.metric("errors_total", code="bad_region") == 1


def test_request_for_a_whole_frame_is_remembered_and_a_region_expires():
    framing = Framing()
    for region in (None, [0, 0, 16, 16]):
        framing.see({"timestamp": 1, "region": region, "region_shrink": 2})
    assert [framing.next_cut(t) for t in (1.1, 1.2, 2)] == [None, ([0, 0, 16, 16], 2), None]


def test_service_that_knows_no_regions_gets_whole_frames():
    def old_service(socket):
        if "regions" in socket.request.path:
            message = "unknown option 'regions'; the options are max_faces"
            socket.send(json.dumps({"type": "error", "code": "bad_option", "message": message}))
            return
        limits = {"max_frame_bytes": 10**6}
        socket.send(json.dumps({"type": "ready", "mode": "live", "limits": limits}))
        for message in socket:
            if isinstance(message, str):
                stamps.append(json.loads(message))
            else:
                socket.send(json.dumps(stamps[-1] | {"type": "result", "frame": 0, "faces": []}))

    stamps = []
    with serve(old_service, "127.0.0.1", 0, open_timeout=PATIENCE_S) as service:
        threading.Thread(target=service.serve_forever, daemon=True).start()
        url = f"127.0.0.1:{service.socket.getsockname()[1]}"
        with Client(url, retry_s=0) as client, client.stream(mode="live") as stream:
            assert [stream.process(hall(), n / 10)["frame"] for n in range(2)] == [0, 1]
    assert stamps == [{"type": "frame", "timestamp": n / 10} for n in range(2)]

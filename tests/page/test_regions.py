"""The page sends only regions of a playing video, by itself."""

import json

import av
import pytest
from playwright.sync_api import expect

from actors import hall
from relay import running_relay
from visitor import download, keep_playing, open_paused

# The clip plays this slowly, so that on a busy machine too its frames follow closely.
RATE = 0.0625


@pytest.fixture
def clip(tmp_path):
    """Large enough to be scaled down by the page."""
    frame = av.VideoFrame.from_ndarray(hall(zoom=3), "bgr24")
    with av.open(tmp_path / "hall.mp4", "w") as container:
        stream = container.add_stream("libx264", 120, {"preset": "ultrafast", "crf": "16"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = frame.width, frame.height, "yuv420p"
        frame = frame.reformat(format="yuv420p")
        for frame.pts in range(60):
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return tmp_path / "hall.mp4"


def play(page, clip):
    open_paused(page, clip)
    keep_playing(page)
    page.eval_on_selector("video", f"video => {{ video.playbackRate = {RATE} }}")
    page.click("#play")


def wait_for_regions(socket, count):
    for _ in range(count):
        socket.wait_for_event("framesent", lambda sent: isinstance(sent, str) and "region" in sent)


def test_regions_show_the_same_face_over_a_lost_connection(page, server, clip):
    refused = server.metric("errors_total", code="bad_region")
    with running_relay(server.port) as relay:
        page.goto(relay.url)
        with page.expect_websocket() as first:
            play(page, clip)
        wait_for_regions(first.value, 5)
        with page.expect_websocket() as second:
            relay.cut()
        wait_for_regions(second.value, 5)
        page.click("#play")
        whole, *rows = download(page)
    assert server.metric("errors_total", code="bad_region") == refused
    assert len(rows) > 5
    for row in rows:
        assert (row["face_id"], row["success"]) == ("0", "1")
        assert float(row["box_x"]) == pytest.approx(float(whole["box_x"]), abs=10)
        assert float(row["AU12_r"]) == pytest.approx(float(whole["AU12_r"]), abs=0.3)


def test_service_that_knows_no_regions_gets_whole_frames(page, server, clip):
    def refuse(socket):
        refused.append(socket)
        message = "unknown option 'regions'; the options are max_faces"
        socket.send(json.dumps({"type": "error", "code": "bad_option", "message": message}))

    refused = []
    page.route_web_socket(lambda url: "regions" in url, refuse)
    page.goto(server.url)
    play(page, clip)
    expect(page.locator("#status")).to_have_text("Live")
    assert len(refused) == 1

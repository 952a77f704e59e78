"""Slow work beside a live stream. A stopped process stands for one that is long at work."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from serving import blank_png, clip_jpegs, process


def test_photos_and_heavy_frames_go_to_a_spare_and_a_live_stream_goes_on(start_server):
    server = start_server()
    (regular,) = server.workers
    face = cv2.imdecode(np.frombuffer(clip_jpegs()[0], np.uint8), cv2.IMREAD_GRAYSCALE)
    heavy = cv2.imencode(".png", cv2.resize(face, (4400, 3300), interpolation=0))[1].tobytes()
    expected = server.http.post("/v1/analyze", content=heavy).json()["faces"]
    assert len(expected) == 1
    assert server.workers == [regular]  # With no live stream, no spare is needed.

    with (
        server.stream("mode=live") as live,
        server.stream() as photos,
        ThreadPoolExecutor() as pool,
    ):
        photos.send('{"type": "calibrate", "duration_s": 0, "face_id": 0}')
        assert process(photos, heavy, 0)["faces"][0]["calibrated"]  # The command moved with it.
        (spare,) = set(server.workers) - {regular}
        spare.suspend()
        try:
            still = pool.submit(server.http.post, "/v1/analyze", content=heavy)
            frame = pool.submit(process, photos, heavy, 0.1)
            small = pool.submit(server.http.post, "/v1/analyze", content=blank_png())
            server.wait_until_holding(heavy, heavy, blank_png())
            assert process(live, clip_jpegs()[0], 0)["faces"]
            assert not any(waiting.done() for waiting in (still, frame, small))
        finally:
            spare.resume()
        assert still.result().json()["faces"] == expected
        assert small.result().json()["faces"] == []
        assert frame.result()["faces"][0]["id"] == 0
    server.wait_until_empty()

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed

from serving import PATIENCE_S, ask, blank_png, receive, wait_until

# Over a client's allowance, and small enough to be sent whole while the service waits.
BITMAP = cv2.imencode(".bmp", np.zeros((200, 200, 3), np.uint8))[1].tobytes()


def test_large_frames_wait_for_room_and_are_refused_if_none_comes(start_server):
    limits = "--max-buffered-bytes", 10**6, "--max-streams", 3, "--max-requests", 1
    server = start_server(*limits, "--idle-timeout-s", 10**6, held_clock=True)
    with (
        ThreadPoolExecutor() as pool,
        server.stream() as stalled,
        server.stream() as refused,
        server.stream() as patient,
    ):
        stalled.socket.sendall(b"\x82\xff" + (10**6).to_bytes(8) + b"mask" + bytes(500_000))
        wait_until(lambda: server.metric("buffered_bytes") >= 500_000)
        refused.send(BITMAP)
        assert ask(patient, blank_png())["type"] == "result"
        posting = pool.submit(server.http.post, "/v1/analyze", content=BITMAP)
        server.skip_until(lambda: server.metric("errors_total", code="over_capacity") == 2, 6)
        upload = posting.result()
        error = receive(refused)
        with pytest.raises(ConnectionClosed):
            refused.recv(PATIENCE_S)
        patient.send(BITMAP)
        stalled.socket.shutdown(2)
        assert receive(patient)["type"] == "result"
    assert (upload.status_code, upload.headers["Retry-After"]) == (503, "1")
    assert (error["code"], refused.close_code) == ("over_capacity", 1013)
    server.wait_until_empty()
    assert "Traceback" not in "".join(server.log)

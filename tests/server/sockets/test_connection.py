import json

import cv2
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed

from serving import ask, blank_png, receive, wait_until

BITMAP = cv2.imencode(".bmp", np.zeros((400, 400, 3), np.uint8))[1].tobytes()


def test_large_frames_wait_for_room_and_are_refused_if_none_comes(start_server):
    server = start_server("--max-buffered-bytes", 10**6, "--max-streams", 3, "--max-requests", 1)
    with server.stream() as stalled, server.stream() as refused, server.stream() as patient:
        stalled.socket.sendall(b"\x82\xff" + (10**6).to_bytes(8) + b"mask" + bytes(500_000))
        wait_until(lambda: server.metric("buffered_bytes") >= 500_000)
        refused.send(BITMAP)
        assert ask(patient, blank_png())["type"] == "result"
        upload = server.http.post("/v1/analyze", content=BITMAP)
        error = receive(refused)
        with pytest.raises(ConnectionClosed):
            refused.recv(60)
        patient.send(BITMAP)
        stalled.socket.shutdown(2)
        assert json.loads(patient.recv(60))["type"] == "result"
    assert (upload.status_code, upload.headers["Retry-After"]) == (503, "1")
    assert (error["code"], refused.close_code) == ("over_capacity", 1013)
    wait_until(lambda: server.metric("buffered_bytes") == 0)
    assert "Traceback" not in "".join(server.log)

"""The app alone, under a server that knows nothing of it."""

import json
import socket
import subprocess
import sys

import httpx
from websockets.sync.client import connect

from serving import PATIENCE_S, clean_environment, clip_jpegs, process


def test_app_runs_under_hypercorn(server):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address, file = f"127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
        app = "risorius.server.asgi:create_app()"
        with subprocess.Popen(
            [sys.executable, "-m", "hypercorn", "--workers", "0", "--bind", f"fd://{file}", app],
            env=clean_environment({"RISORIUS_WORKERS": "1"}),
            pass_fds=[file],
        ) as hypercorn:
            try:
                with connect(
                    f"ws://{address}/v1/stream", proxy=None, open_timeout=PATIENCE_S
                ) as ws:
                    assert json.loads(ws.recv(PATIENCE_S))["type"] == "ready"
                    streamed = process(ws, clip_jpegs()[0], 0)
                url = f"http://{address}/v1/analyze"
                posted = httpx.post(
                    url, content=clip_jpegs()[0], trust_env=False, timeout=PATIENCE_S
                ).json()
            finally:
                hypercorn.terminate()
    expected = server.http.post("/v1/analyze", content=clip_jpegs()[0]).json()["faces"]
    assert expected
    assert streamed["faces"] == posted["faces"] == expected
    assert hypercorn.returncode == 0

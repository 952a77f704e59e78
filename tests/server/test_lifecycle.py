import signal
import subprocess

import psutil
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from serving import (
    PATIENCE_S,
    RISORIUS,
    ask,
    clean_environment,
    clip_jpegs,
    hooked,
    process,
    receive,
    send_frame,
    wait_until,
)

STOPPED_WORKERS = """
import os, signal, sys

if "risorius.server.workers.main" in sys.orig_argv:
    os.kill(os.getpid(), signal.SIGSTOP)
"""


def has_status(process, status):
    try:
        return process.status() == status
    except psutil.NoSuchProcess:
        return status == psutil.STATUS_ZOMBIE


def serve(*flags):
    command = [*RISORIUS, "serve", "--workers", "1", *map(str, flags)]
    return subprocess.run(
        command, env=clean_environment(), capture_output=True, text=True, timeout=120
    )


def test_listens_on_loopback_and_keeps_the_pipeline_out_of_the_parent(server):
    assert server.url.startswith("http://127.0.0.1:")
    if psutil.LINUX:
        first = min(server.workers, key=psutil.Process.create_time)
        loaded = [" ".join(m.path for m in p.memory_maps()) for p in (server.parent, first)]
        assert [("cv2" in paths, "llvmlite" in paths) for paths in loaded] == [(0, 0), (1, 1)]


def test_busy_port_and_missing_model_are_named(server, tmp_path):
    busy, missing = serve("--port", server.port), serve("--port", 0, "--model", tmp_path / "gone")
    assert (busy.returncode, missing.returncode) == (1, 1)
    assert busy.stderr.startswith(f"error: cannot listen on 127.0.0.1, port {server.port}")
    assert "gone" in missing.stderr.splitlines()[-1]
    assert "Traceback" not in missing.stderr


def test_ready_only_between_warm_up_and_sigterm_which_answers_accepted_frames(
    start_server, tmp_path
):
    server = start_server(
        "--drain-timeout-s", 600, wait=False, env=hooked(tmp_path, STOPPED_WORKERS)
    )
    (worker,) = wait_until(
        lambda: [w for w in server.workers if has_status(w, psutil.STATUS_STOPPED)]
    )
    assert server.http.get("/health/live").status_code == 200
    assert server.http.get("/health/ready").json()["code"] == "not_ready"
    assert server.http.post("/v1/analyze", content=b"x").status_code == 503
    worker.resume()
    server.wait_for("ready")
    assert server.http.get("/health/ready").status_code == 200

    with server.stream() as socket:
        worker.suspend()
        send_frame(socket, clip_jpegs()[0], 0)
        send_frame(socket, clip_jpegs()[1], 1)
        server.wait_until_holding(*clip_jpegs()[:2])
        for member in (server.parent, worker):  # As an init system does.
            member.send_signal(signal.SIGTERM)
        server.wait_for("draining")
        assert server.http.get("/health/ready").status_code == 503
        with pytest.raises(InvalidStatus, match="503"), server.connect():
            pass
        worker.resume()
        replies = [receive(socket), receive(socket)]
        with pytest.raises(ConnectionClosed):
            socket.recv(PATIENCE_S)
    assert [(reply["frame"], len(reply["faces"])) for reply in replies] == [(0, 1), (1, 1)]
    assert socket.close_code == 1012
    assert server.process.wait(PATIENCE_S) == 0
    assert not worker.is_running()


def test_hung_worker_is_replaced_and_calibration_survives(start_server):
    server = start_server(held_clock=True)
    resting, moving = clip_jpegs()[0], clip_jpegs()[-1]
    with server.stream() as marked, server.stream() as given, server.stream() as unfinished:
        marked.send('{"type": "calibrate", "duration_s": 0}')
        process(marked, resting, 0)
        baseline = ask(marked, {"type": "get_baseline"})["baseline"]
        given.send('{"type": "resting_photo"}')
        ask(given, resting)
        before = process(given, moving, 0)["faces"][0]
        unfinished.send('{"type": "calibrate", "duration_s": 9, "notify": true}')
        process(unfinished, resting, 0)

        server.workers[0].suspend()
        send_frame(marked, resting, 1)
        server.wait_until_holding(resting)
        send_frame(given, moving, 1)
        server.wait_until_holding(resting, moving)
        server.skip(16)
        failed, after = receive(marked), receive(given)["faces"][0]
        resumed = process(marked, resting, 2)
        assert ask(marked, {"type": "get_baseline", "face_id": 1})["baseline"] == baseline
        assert not process(unfinished, moving, 1)["faces"][0]["calibrated"]
        assert receive(unfinished) == {"type": "calibrated", "baselines": {}, "refused": {}}

    assert (failed["frame"], failed["code"]) == (1, "worker_failed")
    assert after == before | {"id": 1, "calibrated": True}
    assert (resumed["frame"], resumed["faces"][0]["id"]) == (2, 1)
    assert server.metric("worker_restarts_total", reason="hung") == 1

    (orphan,) = server.workers
    server.process.kill()
    wait_until(lambda: has_status(orphan, psutil.STATUS_ZOMBIE))

"""No picture reaches a disk or a log, and the service connects to nothing."""

import base64
import os

import cv2
import numpy as np

from serving import ask, clip_jpegs, hooked

# Every Python process of the service reports its network calls and the files it opens to write.
AUDIT = """
import os, sys

def report(event, args):
    opens = event == "open" and not isinstance(args[0], int)
    writes = opens and args[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event.startswith(("tempfile.", "socket.", "subprocess.", "os.system")):
        os.write(2, f"AUDIT {event} {args}\\n".encode())

sys.addaudithook(report)
os.write(2, b"AUDIT installed\\n")
"""


def test_pictures_stay_in_memory_and_nothing_is_contacted(server, start_server, tmp_path):
    # `server` has filled the caches, as any start after the first finds them.
    hooks, scratch = tmp_path / "hooks", tmp_path / "scratch"
    hooks.mkdir()
    scratch.mkdir()
    env = hooked(hooks, AUDIT) | {"PYTHONDONTWRITEBYTECODE": "1", "TMPDIR": str(scratch)}
    watched = start_server("--log-level", "debug", env=env, cwd=scratch)
    n_lines_at_ready = len(watched.log)

    face = cv2.imdecode(np.frombuffer(clip_jpegs()[0], np.uint8), cv2.IMREAD_COLOR)
    large = cv2.imencode(".bmp", cv2.resize(face, (960, 720)))[1].tobytes()
    assert len(large) > 2**20  # Where Starlette would spool an upload to disk.
    secret = b"not-a-picture-" + base64.b16encode(os.urandom(8))
    with watched.stream("mode=lossless&outputs=landmarks") as socket:
        assert ask(socket, large)["faces"]
        assert ask(socket, secret)["code"] == ask(socket, secret + b"\xff")["code"] == "bad_picture"
        assert ask(socket, secret.decode())["code"] == "bad_message"
        form = {"image": large, "resting_photo": large}
        assert watched.http.post("/v1/analyze", files=form).json()["faces"]
        assert watched.http.post("/v1/analyze", content=secret).status_code == 400
        # These also show what native libraries, which no audit hook sees, have open.
        assert {link.laddr.port for link in watched.parent.net_connections()} == {watched.port}
        assert watched.workers[0].net_connections() == []
        files = watched.parent.open_files() + watched.workers[0].open_files()
        assert [file for file in files if file.fd > 2 and getattr(file, "mode", "r") != "r"] == []
    assert watched.stop() == 0

    log = "".join(watched.log)
    assert log.count("AUDIT installed") == 2
    assert "AUDIT socket.bind" in log
    for call in ("connect", "sendto", "getaddrinfo", "gethostbyname"):
        assert f"AUDIT socket.{call}" not in log
    serving = watched.log[n_lines_at_ready:]
    assert [line for line in serving if "AUDIT" in line and "socket.__new__" not in line] == []
    assert list(scratch.iterdir()) == []
    assert secret.decode() not in log
    assert len("".join(line for line in serving if "AUDIT" not in line)) < 1000

"""Network cameras and pipes through the real commands."""

import csv
import json
import signal
import subprocess
import sys
from pathlib import Path

import av
import cv2

from cameras import PASSWORD, http_camera, needs_mediamtx, rtsp_camera
from risorius import SAMPLE_CLIP

COMMAND = [sys.executable, "-c", "from risorius.cli import main; main()"]
FACE = cv2.imread(str(Path(__file__).parents[1] / "data/renders/rest.jpg"))


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, timeout=200, **options)


@needs_mediamtx
def test_analyze_records_an_rtsp_camera_and_keeps_its_password_out_of_everything(tmp_path):
    with rtsp_camera(tmp_path, lambda number: FACE) as camera:
        done = run("analyze", camera.url, "--end", "1", "--report", "-o", f"{tmp_path}/out/")
    assert done.returncode == 0, done.stderr
    [table] = (tmp_path / "out").glob("camera*.csv")
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert {(row["source"], row["success"]) for row in rows} == {(camera.name, "1")}
    written = [path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert PASSWORD[:4].encode() not in b"".join([*written, done.stdout, done.stderr])


def test_stream_sends_an_http_camera_until_ctrl_c(server):
    with http_camera(lambda number: FACE) as url:
        command = [*COMMAND, "stream", f"{url}/video", "--url", server.url]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            replies = (json.loads(line) for line in process.stdout)
            result = next(reply for reply in replies if reply["type"] == "result")
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=60)[1]
    assert len(result["faces"]) == 1
    assert (process.returncode, errors) == (0, b"")


def test_a_pipe_gives_the_files_own_table(tmp_path):
    with av.open(str(SAMPLE_CLIP)) as source, av.open(str(tmp_path / "a.ts"), "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in list(source.demux(video=0))[:12]:
            packet.stream = stream
            copy.mux(packet)
    named = run("analyze", "a.ts", cwd=tmp_path)
    piped = run("analyze", "-", input=(tmp_path / "a.ts").read_bytes())
    assert piped.returncode == 0, piped.stderr
    assert piped.stdout == named.stdout.replace(b"a.ts", b"stdin")
    assert piped.stdout.count(b"\n") == 13

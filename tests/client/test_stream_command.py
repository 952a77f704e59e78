import json
import subprocess

import cv2
from rich.console import Console

from portraits import render
from risorius.client.view import TerminalView
from serving import RISORIUS, clean_environment, clip_jpegs


def risorius(*arguments):
    command = [*RISORIUS, *map(str, arguments)]
    done = subprocess.run(
        command, env=clean_environment(), capture_output=True, text=True, timeout=300
    )
    return done, [json.loads(line) for line in done.stdout.splitlines()]


def test_streaming_a_video_gives_what_analyzing_it_gives(server, tmp_path):
    (resting := tmp_path / "resting.jpg").write_bytes(clip_jpegs()[0])
    options = [
        "sample",
        "--end",
        "0.5",
        "--outputs",
        "landmarks,blendshapes,transform",
        "--baseline",
        resting,
    ]
    done, streamed = risorius("stream", *options, "--url", server.url)
    _, analyzed = risorius("analyze", *options, "--format", "jsonl")
    assert (done.returncode, done.stderr) == (0, "")
    assert len(streamed) > 10
    for key in ("frame", "timestamp", "faces"):
        assert [reply[key] for reply in streamed] == [row[key] for row in analyzed]
    assert streamed[0]["faces"][0]["calibrated"]


def test_bad_frame_is_reported_and_the_rest_go_on(server, tmp_path):
    for name, data in {
        "f1.jpg": clip_jpegs()[0],
        "f2.jpg": b"",
        "f10.jpg": clip_jpegs()[0],
    }.items():
        (tmp_path / name).write_bytes(data)
    done, replies = risorius("stream", tmp_path, "--calibrate", 0, "--url", server.url)
    assert [reply["type"] for reply in replies] == ["result", "error", "result"]
    assert replies[2]["faces"][0]["calibrated"]
    assert done.returncode == 1
    assert "2 analysed, 0 dropped, 1 failed" in done.stderr


def test_a_refused_calibration_is_said_in_both_views(server, tmp_path):
    cv2.imwrite(str(tmp_path / "wink.png"), render("left_wink"))
    done, (reply,) = risorius(
        "stream", tmp_path / "wink.png", "--calibrate", 0, "--url", server.url
    )
    view, console = TerminalView("wink.png"), Console(width=200)
    view.add(reply)
    with console.capture() as capture:
        console.print(view)
    for shown in (done.stderr, capture.get()):
        assert "face 0 was not calibrated" in shown


def test_terminal_view_names_each_unit_and_fits_its_width(server):
    result = server.http.post("/v1/analyze", content=clip_jpegs()[0]).json()
    result["faces"][0]["aus"]["AU12"] = 5.0
    view = TerminalView("[red]clip.mp4")
    view.add(result)
    view.add({"type": "error", "frame": 1, "code": "bad_picture", "message": "cut off"})
    console = Console(width=80, force_terminal=False)
    with console.capture() as capture:
        console.print(view)
    lines = capture.get().splitlines()
    assert lines[0].startswith("[red]clip.mp4")
    assert lines[-1] == "frame 1: cut off"
    (smile,) = [line for line in lines if line.startswith("AU12 Lip corner puller")]
    assert "5.0" in smile
    assert (len(smile), smile[-1]) == (80, "█")

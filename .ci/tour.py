"""Each command, once, as a user would run it. .ci/lowest runs this on the oldest libraries.

REFERENCE_TABLE names what the pinned libraries give for `risorius analyze sample --end 4`.
"""

import json
import os
import shutil
import socket
import subprocess
import sys

import cv2
import numpy as np
import openpyxl
import pandas as pd
import pytest

from risorius import SAMPLE_CLIP
from risorius.decode import read_video
from serving import PATIENCE_S, clean_environment, running_server

N_FRAMES = 120


def risorius(line):
    command = [sys.executable, "-m", "risorius", *line.split()]
    done = subprocess.run(command, capture_output=True, text=True, env=clean_environment())
    assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE_CLIP, "clip.mp4")
    cv2.imwrite("rest.jpg", next(read_video(SAMPLE_CLIP)).image)


@pytest.fixture(scope="module")
def reference():
    table = pd.read_csv(os.environ["REFERENCE_TABLE"]).filter(regex=r"^AU\d+_r$")
    assert len(table) == N_FRAMES and table.max().max() > 2
    return table


def assert_close(values, reference):
    errors = np.abs(np.asarray(values) - reference.to_numpy())
    assert errors.mean() < 0.01 and errors.max() < 0.25


def test_a_clip_gives_the_pinned_values_a_report_and_a_video(tmp_path, reference):
    risorius("analyze clip.mp4 --end 4 -o a.parquet --report --annotate --outputs affect,gaze")
    table = pd.read_parquet("a.parquet")
    assert_close(table[reference.columns], reference)
    assert table[["valence", "gaze_yaw"]].notna().all().all()
    assert "AU12" in (tmp_path / "a.html").read_text("utf-8")
    assert len(list(read_video("a.annotated.mp4"))) == N_FRAMES


def test_onnxruntime_gives_them_too(monkeypatch, reference):
    """ARM processors depend on it."""
    from risorius import analyze

    monkeypatch.setenv("RISORIUS_RUNTIME", "onnxruntime")
    assert_close(analyze("clip.mp4", end_s=4).to_dataframe()[reference.columns], reference)


def test_a_study_on_two_workers(tmp_path):
    risorius("baseline rest.jpg -o p1.json")
    book = openpyxl.Workbook()
    book.active.append(["path", "person", "baseline", "condition"])
    book.active.append(["clip.mp4", "p1", "p1.json", "acting"])
    book.active.append(["rest.jpg", "p1", None, "resting"])
    book.save("design.xlsx")
    risorius("study design.xlsx -o results --workers 2")
    acting, resting = pd.read_csv("results/summary.csv")["AU12_mean"]
    assert acting > resting + 0.1
    assert "acting" in (tmp_path / "results/report.html").read_text("utf-8")


def test_the_service_answers_a_stream_and_an_upload(tmp_path, reference):
    with running_server() as server, socket.socket(type=socket.SOCK_DGRAM) as avatar:
        avatar.bind(("127.0.0.1", 0))
        avatar.settimeout(PATIENCE_S)
        sinks = f"--json --vmc {avatar.getsockname()[1]} --no-realtime --mode lossless"
        lines = risorius(f"stream clip.mp4 --end 4 --url {server.url} {sinks}").splitlines()
        aus = [json.loads(line)["faces"][0]["aus"] for line in lines]
        assert_close(pd.DataFrame(aus).add_suffix("_r")[reference.columns], reference)
        assert b"/VMC/Ext/" in avatar.recv(2**16)

        photo = {"image": (tmp_path / "rest.jpg").read_bytes()}
        assert len(server.http.post("/v1/analyze", files=photo).json()["faces"]) == 1
        form = {"Content-Type": "multipart/form-data; boundary=b"}
        assert server.http.post("/v1/analyze", content=b"mangled", headers=form).status_code == 400
        for page in ("/", "/docs", "/openapi.json", "/v1/model"):
            server.http.get(page).raise_for_status()
        assert server.metric("frames_total") >= N_FRAMES
    assert "Traceback" not in "".join(server.log)

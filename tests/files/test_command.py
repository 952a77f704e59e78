import hashlib
import io
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import cv2
import pandas as pd
import psutil
import pytest

from cameras import PASSWORD, http_camera
from commands import COMMAND, PATIENCE_S, conversation, listing, resting, run, wait_for
from portraits import scene
from risorius import SAMPLE_CLIP, __version__
from risorius.decode import probe_video, read_video
from risorius.errors import BadBaseline, BadOption

COLLINS, HOPPER = scene(("collins", 240)), scene(("hopper", 240))
pytestmark = pytest.mark.usefixtures("isolated")


def test_the_version_is_the_same_everywhere():
    citation = (Path(__file__).parents[2] / "CITATION.cff").read_text()
    assert run("--version").stdout == f"risorius {__version__}\n"
    assert f"\nversion: {__version__}\n" in citation


@pytest.mark.parametrize("line", ["analyze sample", "baseline sample -o a.json", "stream sample"])
def test_a_repeated_start_is_an_error(line):
    result = run(f"{line} --start 1 --start=2")
    assert result.exit_code == 2 and "--start is given 2 times" in result.stderr


def test_the_sample_goes_to_standard_output():
    result = run("analyze sample --start 0:01 --end 2s --fps 4")
    table = pd.read_csv(io.StringIO(result.stdout))
    assert result.exit_code == 0 and table.success.all()
    assert table.timestamp.tolist() == pytest.approx([1, 1.25, 1.5, 1.75], abs=0.04)


@pytest.mark.usefixtures("in_process")
def test_many_files_with_faults_among_them_and_a_rerun(write_video):
    whole = write_video(Path("in/a/clip.avi"), [COLLINS] * 8).read_bytes()
    write_video(Path("in/b/clip.avi"), [HOPPER] * 3)
    Path("in/cut.avi").write_bytes(whole[: len(whole) * 3 // 4])
    Path("in/junk.mp4").write_bytes(b"junk")
    first = run("analyze in gone.mp4 -o out --workers 1")
    assert first.exit_code == 1 and "2 done, 0 already finished, 3 failed" in first.stderr
    for message in ("cut.avi: the video is cut off", "junk.mp4: no frame", "gone.mp4: No such"):
        assert message in first.stderr
    assert listing("out") == ["a/clip.csv", "b/clip.csv", "cut.csv.incomplete"]
    assert [len(pd.read_csv(f"out/{folder}/clip.csv")) for folder in "ab"] == [8, 3]

    Path("in/cut.avi").write_bytes(whole)
    Path("in/junk.mp4").unlink()
    second = run("analyze in -o out")
    assert second.exit_code == 0 and "1 done, 2 already finished, 0 failed" in second.stderr
    assert listing("out") == ["a/clip.csv", "b/clip.csv", "cut.csv"]


@pytest.mark.parametrize("change", ["nothing", "option", "input", "output", "overwrite"])
def test_a_rerun_skips_only_what_is_still_right(write_video, change):
    write_video(Path("clip.avi"), [COLLINS])
    run("analyze clip.avi -o out")
    if change == "input":
        write_video(Path("clip.avi"), [HOPPER] * 2)
    if change == "output":
        Path("out/clip.csv").unlink()
    flag = {"option": "--no-smoothing", "overwrite": "--overwrite"}.get(change, "")
    skipped = "1 already finished" in run(f"analyze clip.avi -o out {flag}").stderr
    assert skipped == (change == "nothing")


def test_a_file_of_the_users_own_is_not_replaced(write_video):
    write_video(Path("clip.avi"), [COLLINS])
    Path("clip.csv").write_text("my codes")
    for _ in range(2):
        result = run("analyze clip.avi -o .")
        assert result.exit_code == 1 and "--overwrite" in result.stderr
    assert Path("clip.csv").read_text() == "my codes"


def test_one_table_for_several_inputs_marks_the_one_that_failed(write_video):
    write_video(Path("clip.avi"), [COLLINS] * 2)
    Path("junk.mp4").write_bytes(b"junk")
    assert run("analyze junk.mp4 clip.avi -o all.csv").exit_code == 1
    table = pd.read_csv("all.csv")
    assert table.source.tolist() == ["junk.mp4", "clip.avi", "clip.avi"]
    assert table["flags"][0] == "unreadable"


def test_a_report_and_an_annotated_video_come_beside_the_table(write_video):
    write_video(Path("clip.avi"), [COLLINS] * 9 + [scene()])
    run("analyze clip.avi -o out --report --annotate --format jsonl")
    assert listing("out") == ["clip.annotated.mp4", "clip.html", "clip.jsonl"]
    assert "<b>90.0%</b>with a face" in Path("out/clip.html").read_text()
    assert '"landmarks":[' not in Path("out/clip.jsonl").read_text()
    assert probe_video("out/clip.annotated.mp4") == pytest.approx((10, 1))
    *_, marked, bare = (frame.image[:, :960] for frame in read_video("out/clip.annotated.mp4"))
    changed = [
        (cv2.absdiff(image, cv2.resize(source, (960, 480))) > 70).sum()
        for image, source in ((marked, COLLINS), (bare, scene()))
    ]
    assert changed[0] > 1000 and changed[1] < 100


def test_photos_get_a_report_and_are_annotated_one_by_one():
    Path("in").mkdir()
    cv2.imwrite("in/a.png", COLLINS)
    run("analyze in -o out --annotate --report")
    assert listing("out") == ["in.annotated/a.png.jpg", "in.csv", "in.html"]
    assert 'href="./in.annotated/a.png.jpg">in/a.png' in Path("out/in.html").read_text()


@pytest.mark.usefixtures("in_process")
def test_a_folder_gets_a_summary_of_all_its_runs(write_video):
    write_video(Path("one/clip.avi"), [COLLINS] * 6 + [scene()] * 2)
    cv2.imwrite("one/a.png", HOPPER)
    write_video(Path("two/clip.avi"), [HOPPER] * 2)
    run("analyze one -o out")
    run("analyze two -o out --no-smoothing --format jsonl")
    summary = pd.read_csv("out/summary.csv").set_index("source")
    assert summary.frames.to_dict() == {"one/clip.avi": 8, "one/a.png": 1, "two/clip.avi": 2}
    clip, frames = summary.loc["one/clip.avi"], pd.read_csv("out/clip.csv")
    assert clip.usable_share == 0.75 and clip.AU12_peak == frames.AU12_r.max()
    assert clip.AU12_mean == pytest.approx(frames.AU12_r.mean(), abs=1e-4)
    events = pd.read_csv("out/events.csv")
    assert len(events) == summary.filter(like="_events").sum(axis=None) > 0
    made = json.loads(Path("out/provenance.json").read_bytes())
    first = next(each for each in made["inputs"] if each["path"] == "one/clip.avi")
    assert first["sha256"] == hashlib.sha256(Path("one/clip.avi").read_bytes()).hexdigest()
    assert made["version"] == __version__ and not made["options"]["smoothing"]
    assert first["options"]["smoothing"] and first["table"] == "clip.csv"


def test_a_folder_in_openfaces_format_shows_only_recordings():
    run("analyze sample --end 0.1 -o out --format openface")
    assert [path.name for path in Path("out").glob("[!.]*")] == ["sample.csv"]
    assert Path("out/.risorius/summaries/provenance.json").exists()


@pytest.mark.parametrize(
    ("pictures", "told"),
    [
        ([scene(("collins", 120), ("hopper", 340))] * 3, "in view but not measured"),
        ([COLLINS] * 3 + [HOPPER] * 12, "person changed"),
        ([scene()] * 2, "pixels apart"),
    ],
)
def test_what_was_not_measured_is_told(write_video, pictures, told):
    write_video(Path("in/clip.avi"), pictures)
    Path("in/notes.txt").touch()
    said = run("analyze in -o out --report").stderr
    assert told in said and "1 file passed over (1 .txt)" in said
    assert all(told in Path("out", name).read_text() for name in ("clip.html", "summary.csv"))


def test_a_baseline_is_of_one_of_two_faces_and_goes_to_one(write_video):
    write_video(Path("two.avi"), [conversation()] * 3)
    with pytest.raises(BadBaseline, match="--face"):
        run("baseline two.avi -o rest.json")
    run("baseline two.avi -o rest.json --face left")
    given = "analyze two.avi --max-faces 2 --baseline"
    for flags in ("rest.json", "rest.json --baseline-face left", "two.avi --baseline-face left"):
        table = pd.read_csv(io.StringIO(run(f"{given} {flags}").stdout))
        assert len(table) == 6 and (table.calibrated == (table.box_x < 200)).all()
    write_video(Path("other.avi"), [COLLINS] * 3)
    refused = run("analyze other.avi --baseline rest.json -o other.csv")
    assert "--baseline-face" in refused.stderr and not Path("other.csv").exists()


def test_a_baseline_is_the_same_from_a_photo_and_from_its_saved_file():
    cv2.imwrite("rest.png", next(read_video(SAMPLE_CLIP)).image)
    assert run("baseline rest.png -o rest.json").exit_code == 0
    assert run("baseline sample --end 0.2 -o clip.json").exit_code == 0
    flags = ["--baseline rest.png", "--baseline rest.json", "--baseline clip.json", ""]
    photo, saved, clip, none = (run(f"analyze sample --end 0.2 {flag}").stdout for flag in flags)
    assert photo == saved != none
    assert [pd.read_csv(io.StringIO(t)).calibrated.max() for t in (saved, clip, none)] == [1, 1, 0]


def test_a_baseline_needs_a_face():
    cv2.imwrite("wall.png", scene())
    with pytest.raises(BadBaseline, match=r"wall\.png: no face"):
        run("baseline wall.png -o rest.json")


def test_a_cameras_password_reaches_no_file_and_no_message():
    picture = resting()
    with http_camera(lambda number: picture) as url:
        lines = "baseline {} --end 0.3 -o rest.json", "analyze {} --end 0.3 --report -o out"
        results = [run(line.format(f"{url}/video")) for line in lines]
    assert [result.exit_code for result in results] == [0, 0] and PASSWORD[:4] in url
    written = [path.read_text() for path in Path().rglob("*") if path.is_file()]
    assert len(written) == 4
    said = "\n".join(written + [result.output for result in results])
    assert PASSWORD[:4] not in re.sub(r"[A-Za-z0-9+/]{200,}", "", said)  # Base64 may, by chance.


def test_ctrl_c_ends_a_recording_and_keeps_it(write_video, monkeypatch):
    film = cv2.VideoCapture(str(write_video(Path("film.avi"), [COLLINS] * 9)))

    class Camera:
        retrieve, release = film.retrieve, film.release

        def grab(self):
            if film.get(cv2.CAP_PROP_POS_FRAMES) == 4:
                signal.raise_signal(signal.SIGINT)
            return film.grab()

    monkeypatch.setattr(cv2, "VideoCapture", lambda index: Camera())
    assert run("analyze camera -o me.csv").exit_code == 0
    assert pd.read_csv("me.csv").success.tolist() == [1] * 5


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sample -o out.xlsx", "cannot tell the format"),
        ("sample -o out.csv --format parquet", r"writes \.parquet files"),
        ("sample --format parquet", "Parquet needs a file"),
        ("sample --report", "need -o"),
        ("sample --start 1,5", "a time is seconds"),
        ("sample --outputs feelings", "outputs"),
        ("sample camera", "only input"),
    ],
)
def test_mistakes_are_refused_before_any_work(line, message):
    with pytest.raises(BadOption, match=message):
        run(f"analyze {line}")
    assert not list(Path().iterdir())


class Snag:
    """A folder of photos at which a worker waits, since the last is a pipe that nobody feeds."""

    def __init__(self, folder):
        Path(folder).mkdir(parents=True)
        cv2.imwrite(f"{folder}/a.bmp", HOPPER)  # Large, so that it is handed out first.
        self.pipe, self._open = Path(folder, "b.bmp"), None
        os.mkfifo(self.pipe)

    def has_caught(self):
        with suppress(OSError):  # Until there is a reader.
            self._open = os.open(self.pipe, os.O_WRONLY | os.O_NONBLOCK)
        return self._open is not None

    def kill(self, worker):
        """Whoever comes next finds a photo there."""
        self.pipe.unlink()
        cv2.imwrite(self.pipe, COLLINS)
        worker.kill()
        os.close(self._open)


needs_pipes = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")


@needs_pipes
def test_a_killed_worker_costs_only_its_file(write_video):
    snag = Snag("in/stuck")
    write_video(Path("in/short.avi"), [COLLINS])
    arguments = ["in", "-o", "out", "--workers", "1"]
    with subprocess.Popen(
        [*COMMAND, "analyze", *arguments], stderr=subprocess.PIPE, text=True
    ) as command:
        try:
            wait_for(snag.has_caught)
            children = psutil.Process(command.pid).children()
            snag.kill(next(each for each in children if "spawn_main" in " ".join(each.cmdline())))
            assert "stuck: its worker died" in command.communicate(timeout=PATIENCE_S)[1]
        finally:
            command.kill()
    assert command.returncode == 1
    assert not Path("out/stuck.csv").exists() and Path("out/short.csv").exists()


@needs_pipes
def test_a_dask_cluster_finishes_the_job_although_a_worker_is_killed(write_video):
    snag = Snag("in/stuck")
    for name, picture in (("a", COLLINS), ("b", HOPPER)):
        write_video(Path(f"in/{name}.avi"), [picture] * 5)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    dask = [sys.executable, "-m", "dask"]
    file = ["--scheduler-file", "scheduler.json"]
    worker = [*dask, "worker", "--nthreads", "1", "--no-nanny", "--local-directory", "."]
    processes = [psutil.Popen([*dask, "scheduler", "--port", "0", *local, *file], **quiet)]
    try:
        scheduler = Path("scheduler.json")
        wait_for(lambda: scheduler.exists() and scheduler.read_text().endswith("}"))
        processes.append(victim := psutil.Popen([*worker, *local, *file], **quiet))
        arguments = ["in", "-o", "out", "--scheduler", json.loads(scheduler.read_text())["address"]]
        processes.append(command := psutil.Popen([*COMMAND, "analyze", *arguments]))
        wait_for(snag.has_caught)
        snag.kill(victim)
        processes.append(psutil.Popen([*worker, *local, *file], **quiet))
        assert command.wait(timeout=PATIENCE_S) == 0
    finally:
        for process in processes:
            if process.poll() is None:
                process.kill()
            process.wait()
    assert listing("out") == ["a.csv", "b.csv", "stuck.csv"]
    assert [len(pd.read_csv(f"out/{name}")) for name in listing("out")] == [5, 5, 2]
    here = pd.read_csv(io.StringIO(run("analyze in/b.avi").stdout))
    there = pd.read_csv("out/b.csv")
    assert list(there) == list(here)
    assert (there.filter(like="_r") - here.filter(like="_r")).abs().max(axis=None) < 0.005

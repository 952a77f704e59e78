"""One video on several cores gives what it gives on one."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import risorius
from commands import COMMAND, PATIENCE_S, run
from portraits import scene
from risorius.errors import BadOption, BadVideo
from risorius.files import observing

COLLINS, BOTH = scene(("collins", 240)), scene(("collins", 120), ("hopper", 340))
pytestmark = pytest.mark.usefixtures("isolated")


@pytest.fixture
def overlapped(monkeypatch):
    """Gets an entry for each stage that is put on a thread."""
    stages, ahead = [], observing.ahead
    monkeypatch.setattr(observing, "ahead", lambda items: stages.append(1) or ahead(items))
    return stages


def untimed(results):
    return [{**result, "latency_ms": None} for result in results]


@pytest.mark.parametrize("options", [{"calibration": "auto"}, {"hindsight": True}])
def test_results_are_identical_through_arrivals_and_losses(
    analyzer, write_video, overlapped, options
):
    write_video(Path("a.avi"), [COLLINS] * 12 + [BOTH] * 12 + [scene()] * 2 + [BOTH] * 12)
    options |= {"analyzer": analyzer, "outputs": analyzer.outputs, "max_faces": 2}
    alone = untimed(risorius.analyze("a.avi", workers=1, **options))
    assert not overlapped and {len(result["faces"]) for result in alone} == {0, 1, 2}
    assert untimed(risorius.analyze("a.avi", workers=2, **options)) == alone and overlapped


def test_the_command_and_a_study_write_the_same_files(overlapped):
    shutil.copy(risorius.SAMPLE_CLIP, "a.mp4")
    Path("sheet.csv").write_text("path\na.mp4\n")
    lines = "analyze a.mp4 --end 0.5 --annotate", "study sheet.csv --fps 5 --learn-baselines"
    for workers, stages in ((1, 0), (2, 6)):
        for number, line in enumerate(lines):
            assert run(f"{line} -o {workers}/{number} --workers {workers}").exit_code == 0
        assert len(overlapped) == stages
    for name in ("0/a.csv", "0/summary.csv", "1/recordings/a.csv", "1/summary.csv"):
        assert Path("1", name).read_bytes() == Path("2", name).read_bytes()
    assert Path("2/0/a.annotated.mp4").exists()


@pytest.mark.usefixtures("in_process")
@pytest.mark.parametrize(("lengths", "stages"), [((2, 2), 0), ((2, 2, 3), 0), ((1, 1, 9), 2)])
def test_only_a_file_that_would_outlast_the_rest_gets_threads(
    write_video, overlapped, lengths, stages
):
    for number, length in enumerate(lengths):
        write_video(Path(f"in/{number}.avi"), [COLLINS] * length)
    assert run("analyze in -o out --workers 2").exit_code == 0 and len(overlapped) == stages


def test_the_default_follows_the_cores(analyzer, overlapped, monkeypatch):
    for cores, stages in ((1, 0), (2, 2)):
        monkeypatch.setattr("risorius.files.cores.usable_cpus", lambda cores=cores: cores)
        list(risorius.analyze("sample", analyzer=analyzer, end_s=0.1))
        assert len(overlapped) == stages
    with pytest.raises(BadOption, match="workers must be 1 or more"):
        risorius.analyze("sample", analyzer=analyzer, workers=0)


def test_a_fault_comes_after_the_same_frames(analyzer, write_video):
    path = write_video(Path("cut.avi"), [COLLINS] * 20)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    results = {1: [], 2: []}
    for workers, taken in results.items():
        with pytest.raises(BadVideo, match="cut off"):
            taken.extend(risorius.analyze(path, analyzer=analyzer, workers=workers))
    assert untimed(results[1]) == untimed(results[2]) and len(results[1]) > 10


def test_the_analyzer_stays_the_callers_own_meanwhile(analyzer):
    def analysis(workers):
        return risorius.analyze("sample", analyzer=analyzer, end_s=0.7, workers=workers)

    photo, results = analyzer.analyze(COLLINS)["faces"], []
    for pair in zip(analysis(2), analysis(2), strict=True):
        assert analyzer.analyze(COLLINS)["faces"] == photo
        results.append(untimed(pair))
    assert results == [[result] * 2 for result in untimed(analysis(1))]


def test_a_program_may_end_in_the_middle_of_a_video():
    script = "import risorius; it = iter(risorius.analyze('sample', workers=2)); next(it); next(it)"
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=PATIENCE_S)
    assert ended.returncode == 0 and b"Traceback" not in ended.stderr


@pytest.mark.skipif(os.name == "nt", reason="sends a signal")
def test_ctrl_c_ends_the_command_without_a_trace():
    """Nobody reads its rows, so it cannot finish first."""
    *python, main = COMMAND
    # A shell's background jobs ignore the signal, and so would their children.
    hear = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    line = [
        *python,
        f"{hear}; {main}",
        "analyze",
        "sample",
        "--outputs",
        "landmarks",
        "--workers",
        "2",
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(line, **pipes) as command:
        assert all(command.stdout.readline() for _ in range(3))
        command.send_signal(signal.SIGINT)
        errors = command.communicate(timeout=PATIENCE_S)[1]
    assert command.returncode == 130 and b"Traceback" not in errors

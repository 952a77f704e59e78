"""Nothing is lost: not a user's file, not an input, and not another run's results."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import cv2
import pandas as pd
import pytest

from commands import COMMAND, PATIENCE_S, listing, resting, run
from portraits import scene
from risorius import SAMPLE_CLIP
from risorius.errors import BadOption
from risorius.files import outputs
from risorius.files.provenance import digest
from risorius_models.atomic import InUse, claim

pytestmark = pytest.mark.usefixtures("isolated", "in_process")


@pytest.fixture(autouse=True)
def clip(isolated, write_video):
    write_video(Path("x.avi"), [scene(("collins", 240))] * 2)


def test_two_runs_into_one_folder_keep_all_their_tables(write_video):
    for site, frames in (("s1", 1), ("s2", 2)):
        for n in range(6):
            write_video(Path(site, f"p{n}.avi"), [scene()] * frames)
    lines = (
        [*COMMAND, "analyze", site, "-o", "both/", "-q", "--workers=1"] for site in ("s1", "s2")
    )
    commands = list(map(subprocess.Popen, lines))
    assert [command.wait(timeout=PATIENCE_S) for command in commands] == [0, 0]
    assert sorted(len(pd.read_csv(f"both/{name}")) for name in listing("both")) == [1] * 6 + [2] * 6
    assert len(pd.read_csv("both/summary.csv")) == 12
    assert "0 done, 12 already finished" in run("analyze s1 s2 -o both").stderr


def test_a_table_that_another_run_is_writing_is_refused():
    with claim(Path("x.csv").absolute()), pytest.raises(InUse):
        run("analyze x.avi -o x.csv")


@pytest.mark.parametrize("name", ["x.html", "x.annotated.mp4", "x.csv.provenance.json"])
def test_a_file_that_the_user_did_not_name_is_not_replaced(name):
    Path(name).write_text("mine")
    result = run("analyze x.avi -o x.csv --report --annotate")
    assert result.exit_code == 1 and f"{name} is not from an earlier run" in result.stderr
    assert listing(".") == sorted([name, "x.avi"]) and Path(name).read_text() == "mine"
    assert run("analyze x.avi -o x.csv --report --annotate --overwrite").exit_code == 0


@pytest.mark.parametrize("output", ["x.csv", "."])
def test_our_own_files_are_replaced_until_the_user_changes_them(output):
    line = f"analyze x.avi -o {output} --report --end"
    assert [run(f"{line} {end}").exit_code for end in (0.1, 1)] == [0, 0]
    assert "<b>2</b>frames" in Path("x.html").read_text()
    Path("x.html").write_text("edited")
    assert run(f"{line} 2").exit_code == 1
    assert run(f"analyze x.avi -o {output} --end 2").exit_code == 0
    assert Path("x.html").read_text() == "edited"


def test_a_table_in_one_format_gives_no_right_to_the_users_file_in_another():
    run("analyze x.avi -o out --format jsonl --report")
    Path("out/x.csv").write_text("mine")
    assert run("analyze x.avi -o out").exit_code == 1 and Path("out/x.csv").read_text() == "mine"
    assert run("analyze x.avi -o out --format parquet --report").exit_code == 0


def test_the_users_own_summary_and_incomplete_file_stay():
    for name in ("summary.csv", "x.csv.incomplete"):
        Path(name).write_text("mine")
    assert run("analyze x.avi -o . --overwrite").exit_code == 0
    assert Path("summary.csv").read_text() == Path("x.csv.incomplete").read_text() == "mine"
    assert len(pd.read_csv("risorius-summary.csv")) == 1


def test_an_input_is_never_replaced_or_removed():
    run("analyze x.avi -o x.csv --annotate")
    before = Path("x.annotated.mp4").read_bytes()
    Path("link.mp4").symlink_to("x.annotated.mp4")
    for name in ("x.annotated.mp4", "link.mp4"):
        with pytest.raises(BadOption, match="is an input"):
            run(f"analyze {name} -o x.csv --annotate --overwrite")
    assert run("analyze x.annotated.mp4 -o x.csv").exit_code == 0
    assert Path("x.annotated.mp4").read_bytes() == before


@pytest.mark.parametrize("output", ["out/x.csv", "out"])
def test_a_new_table_takes_the_old_report_and_video_away(output):
    run(f"analyze x.avi -o {output} --report --annotate")
    assert "removed, as out of date" in run(f"analyze x.avi -o {output} --end 0.1").stderr
    assert [name for name in listing("out") if "provenance" not in name] == ["x.csv"]


def test_files_published_by_a_run_that_then_died_are_still_ours(monkeypatch):
    def die(*_):
        raise OSError("killed")

    with monkeypatch.context() as patch:
        patch.setattr(outputs.Destination, "_remove", die)
        assert run("analyze x.avi -o out --report").exit_code == 1
    assert run("analyze x.avi -o out --report --end 0.1").exit_code == 0


def test_a_file_that_appears_meanwhile_stays_and_the_result_is_kept_beside_it(monkeypatch):
    monkeypatch.setattr(outputs.Destination, "check", lambda *_: Path("x.html").write_text("mine"))
    assert "kept as" in run("analyze x.avi -o x.csv --report").stderr
    assert Path("x.html").read_text() == "mine" and Path("x (1).html").exists()


def test_a_folder_of_the_first_release_is_analysed_anew_and_the_users_files_stay():
    Path("out/.risorius").mkdir(parents=True)
    for name in ("x.csv", "x.html"):
        Path("out", name).write_text("old")
    os.utime("out/x.html", (0, 0))
    key = str(Path("x.avi").resolve())
    receipt = json.dumps({"input": key, "name": "x", "done": "0123"})
    Path(f"out/.risorius/{digest(key)}.json").write_text(receipt)
    assert run("analyze x.avi -o out").exit_code == 0 and len(pd.read_csv("out/x.csv")) == 2
    assert Path("out/x.html").read_text() == "old"


@pytest.mark.skipif(not shutil.which("sh"), reason="needs ulimit")
@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("analyze clip.mp4 --end 0.3 -o x.csv --annotate", "x.annotated.mp4"),
        ("baseline rest.png -o rest.json", "rest.json"),
    ],
)
def test_a_full_disk_is_an_error_and_leaves_the_earlier_file(line, name):
    shutil.copy(SAMPLE_CLIP, "clip.mp4")
    cv2.imwrite("rest.png", resting())
    run(line)
    before, files = Path(name).read_bytes(), listing(".")
    limited = ["sh", "-c", 'ulimit -f 8; exec "$@"', "sh", *COMMAND, *line.split()]
    result = subprocess.run(limited, capture_output=True, text=True)
    assert result.returncode == 1 and "too large" in result.stderr
    assert "Traceback" not in result.stderr
    assert Path(name).read_bytes() == before and listing(".") == files

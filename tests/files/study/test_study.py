import hashlib
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import cv2
import pandas as pd
import pytest

import risorius
from commands import conversation, resting, run
from portraits import scene
from risorius.errors import BadOption, BadSheet
from risorius_models.atomic import InUse, claim_folder

pytestmark = pytest.mark.usefixtures("isolated")
SHEET = """path,person,start,end,condition,peak
a.mp4,p1,1,2.5,<b>joy,=1+1
b.avi,p2,,,<b>joy,
a.mp4,p1,0,1,rest,
"""


@pytest.fixture(autouse=True)
def recordings(isolated, write_video):
    shutil.copy(risorius.SAMPLE_CLIP, "a.mp4")
    write_video(Path("b.avi"), [scene(("collins", 240))] * 4 + [scene()])


def study(text, **options):
    Path("sheet.csv").write_text(text)
    return risorius.study("sheet.csv", "out", fps=10, **options)


def test_a_study_agrees_with_its_own_frames(in_process, analyzer):
    done = study(SHEET, outputs="affect")
    summary, events = done.summary, done.events
    assert sorted(in_process) == ["a.mp4", "b.avi"] and not done.problems
    assert summary.row.tolist() == [2, 3, 4] and summary.usable_share[1] == 0.8
    assert summary.condition[2] == "rest" and summary.sheet_peak[0] == "'=1+1"
    frames = pd.read_csv("out/recordings/a.csv").query("1 <= timestamp < 2.5")
    usable, row = frames[frames["flags"].isna()], summary.loc[0]
    assert (row.frames, row.usable_frames) == (15, len(usable))
    for au in analyzer.targets:
        assert row[f"{au}_mean"] == pytest.approx(usable[f"{au}_r"].mean(), abs=0.1)
        assert row[f"{au}_peak"] == usable[f"{au}_r"].max()
        assert row[f"{au}_events"] == len(events.query("row == 2 and au == @au"))
    assert row.valence_mean == pytest.approx(usable.valence.mean(), abs=0.02)
    assert len(events) and events.eval("start <= onset <= apex <= offset and onset < end").all()

    made = done.provenance
    assert (made["version"], made["model"]) == (risorius.__version__, analyzer.bundle.id)
    for file in (made["sheet"], *made["inputs"]):
        assert file["sha256"] == hashlib.sha256(Path(file["path"]).read_bytes()).hexdigest()

    page = done.report.read_text()
    assert "<b>joy" not in page and "&lt;b&gt;joy (2 people)" in page
    assert page.index(">b.avi<") < page.index(">a.mp4<") and "3 segments from 2 recordings" in page
    links = re.findall(r'href="([^"#]+)"', page)
    assert len(links) == 7 and all(Path("out", link).exists() for link in links)
    assert all(ElementTree.parse(figure) for figure in Path("out/figures").iterdir())

    elan = ElementTree.parse("out/elan/b.eaf")
    times = {s.get("TIME_SLOT_ID"): int(s.get("TIME_VALUE")) for s in elan.iter("TIME_SLOT")}
    onsets = [times[a.get("TIME_SLOT_REF1")] / 1000 for a in elan.iter("ALIGNABLE_ANNOTATION")]
    assert onsets and sorted(onsets) == events.query("row == 3").onset.tolist()
    assert {tier.get("PARTICIPANT") for tier in elan.iter("TIER")} == {"p2"}


def test_a_changed_sheet_analyses_only_what_has_changed(in_process):
    first = study(SHEET).summary
    Path("out/elan/a.eaf").write_text("my annotations")
    shutil.copy("b.avi", "c.avi")
    in_process.clear()
    changed = SHEET.replace("0,1,rest", "0,0.5,calm").replace("b.avi", "c.avi")
    second = study(changed).summary
    assert in_process == ["c.avi"] and second.frames.tolist() == [15, 5, 5]
    assert second.AU12_mean[:2].equals(first.AU12_mean[:2])
    assert Path("out/elan/a.eaf").read_text() == "my annotations"
    for trace in Path("out/recordings/.risorius").rglob("*.npz"):
        trace.write_bytes(b"damaged")
    assert study(changed).summary.equals(second)


def test_every_kind_of_baseline_serves_all_of_a_persons_recordings(in_process, write_video):
    write_video(Path("c.avi"), [resting()] * 3)
    cv2.imwrite("rest.png", resting())
    run("baseline rest.png -o rest.json")
    for given in ("rest.png", "rest.json", "c.avi", "0 to 0.2", ""):
        sheet = f"path,person,baseline\nc.avi,p1,{given}\nb.avi,p2,\nc2.avi,P1,\n"
        shutil.copy("c.avi", "c2.avi")
        done = study(sheet, learn_baselines=not given)
        assert done.summary.calibrated_share.tolist() == [1, 0, 1]
    in_process.clear()
    study(sheet, learn_baselines=True)
    assert not in_process


def test_the_sheet_is_trusted_only_where_its_person_is_alone(in_process, write_video):
    cv2.imwrite("rest.png", resting())
    write_video(Path("turns.avi"), [scene(("collins", 160), width=320)] * 5 + [resting()] * 15)
    summary = study("path,person,baseline\nb.avi,p,rest.png\nturns.avi,p,\n").summary
    assert (summary.calibrated_share > 0.5).tolist() == [True, False, True]


def test_a_sequences_baseline_span_is_in_its_own_time(in_process):
    Path("frames").mkdir()
    for n, picture in enumerate([scene(), scene(), resting(), scene()]):
        cv2.imwrite(f"frames/{n}.png", picture)
    assert study("path,baseline\nframes,0.2-0.3\n", sequence=True).summary.calibrated_share[0] == 1


def test_a_conversation_is_read_once_and_each_side_is_its_own_person(in_process, write_video):
    write_video(Path("two.avi"), [conversation()] * 4)
    done = study("path,person,face,baseline\ntwo.avi,b,right,\ntwo.avi,a,left,0-0.2\n")
    frames, summary = pd.read_csv("out/recordings/two.csv"), done.summary
    assert in_process.count("two.avi") == 1 and summary.calibrated_share.tolist() == [0, 1]
    right, left = (frames[frames.face_id == face_id] for face_id in summary.face_id)
    assert left.box_x.max() < 320 < right.box_x.min()
    assert summary.AU12_peak.tolist() == [right.AU12_r.max(), left.AU12_r.max()]


def test_a_failed_recording_or_baseline_keeps_its_row_and_the_rest_go_on(in_process):
    Path("junk.mp4").write_bytes(b"junk")
    cv2.imwrite("wall.png", scene())
    sheet = "path,baseline,start\nb.avi,,\njunk.mp4,,\na.mp4,wall.png,\nb.avi,,1\nwall.png,,\n"
    with pytest.warns(UserWarning, match="2 of the study's inputs failed"):
        summary = study(sheet).summary
    assert summary.AU12_mean.notna().tolist() == [True, False, False, False, False]
    causes = "no frame can be read", "wall.png: no face", "no frame lies between", "pixels apart"
    assert all(cause in note for cause, note in zip(causes, summary.note[1:], strict=True))
    assert run("study sheet.csv -o out --fps 10").exit_code == 1


@pytest.mark.parametrize(
    ("text", "options", "error"),
    [
        (SHEET.replace("2.5", "0.5"), {}, BadSheet),
        (SHEET, {"by": "group"}, BadOption),
        (SHEET, {"learn_baselines": True, "calibration": "off"}, BadOption),
    ],
)
def test_mistakes_are_refused_before_any_work(text, options, error):
    with pytest.raises(error):
        study(text, **options)
    assert not Path("out").exists()


def test_neither_a_users_files_nor_a_live_runs_folder_is_written_over(in_process):
    with claim_folder(Path("out").absolute()), pytest.raises(InUse):
        study(SHEET)
    Path("out/report.html").write_text("mine")
    with pytest.raises(BadOption, match="not from an earlier run"):
        study(SHEET)
    Path("summary.csv").write_text(SHEET)
    with pytest.raises(BadOption, match="is an input"):
        risorius.study("summary.csv", ".", overwrite=True)
    assert not in_process


def test_the_documented_script_runs_with_workers_and_no_main_guard():
    page = (Path(__file__).parents[3] / "docs/study.md").read_text()
    script = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    Path("script.py").write_text(script + "risorius.study('sheet.csv', 'out', fps=2, workers=1)\n")
    Path("sheet.csv").write_text(SHEET)
    printed = subprocess.check_output([sys.executable, "-W", "error", "script.py"], text=True)
    assert printed.count("AU12_mean") == 1 and len(pd.read_csv("out/summary.csv")) == 3

"""A recording's only person gets the baseline that was named for it, and doubt is told."""

import io
import warnings
from pathlib import Path

import cv2
import pandas as pd
import pytest

import risorius
from commands import resting, run
from portraits import scene
from risorius.errors import BadBaseline
from risorius.files import lone
from risorius.pipeline import owners

OWN, OTHER = resting(), scene(("collins", 160), width=320)
NOBODY = scene(width=320)
pytestmark = pytest.mark.usefixtures("isolated")


@pytest.fixture
def unrecognised(monkeypatch):
    """As after a change of glasses or camera."""
    monkeypatch.setattr(owners, "likely_limit", lambda *_: 2.0)


@pytest.fixture
def analyze(analyzer):
    baseline = analyzer.baseline(OWN)
    return lambda frames, **more: risorius.analyze(
        frames, analyzer=analyzer, baseline=baseline, **more
    )


def calibrated(results):
    return [face["calibrated"] for result in results for face in result["faces"]]


def codes(results):
    return {notice["code"] for result in results for notice in result.get("notices", ())}


def test_a_person_who_is_known_at_once_is_not_doubted_or_read_twice(analyze, monkeypatch):
    looked = []
    monkeypatch.setattr(lone, "picture_of", lambda shot: looked.append(shot.index) or shot.content)
    results = list(analyze([OWN] * 8))
    assert calibrated(results) == [True] * 8 and not codes(results) and looked == [0]


@pytest.mark.usefixtures("unrecognised")
@pytest.mark.parametrize("frames", [[NOBODY, *[OWN] * 7], OWN], ids=["video", "photo"])
def test_the_only_person_gets_it_from_the_first_frame_and_never_in_silence(analyze, frames):
    results = list(analyze(frames))
    assert calibrated(results) and all(calibrated(results))
    assert "baseline_doubtful" in codes(results)
    with pytest.warns(UserWarning, match="does not clearly resemble") as caught:
        doubted = analyze(frames).to_dataframe()
    assert sum("resemble" in str(warning.message) for warning in caught) == 1
    with warnings.catch_warnings(action="error", category=UserWarning):
        assert analyze(frames, baseline_face=0).to_dataframe().equals(doubted)


@pytest.mark.usefixtures("unrecognised", "in_process")
def test_the_commands_say_so(write_video):
    cv2.imwrite("rest.png", OWN)
    write_video(Path("a.avi"), [OWN] * 3)
    result = run("analyze a.avi --baseline rest.png")
    assert result.exit_code == 0 and pd.read_csv(io.StringIO(result.stdout)).calibrated.all()
    Path("sheet.csv").write_text("path,baseline\na.avi,rest.png\n")
    for told in (result.stderr, risorius.study("sheet.csv", "out").summary.note[0]):
        assert "does not clearly resemble" in told


@pytest.mark.usefixtures("unrecognised")
def test_nothing_is_presumed_in_company_or_of_what_is_read_once(analyze):
    for frames in ([OWN] * 3 + [OTHER] * 15, iter([OWN] * 3)):
        results = []
        with pytest.raises(BadBaseline):
            results.extend(analyze(frames, fps=10))
        assert calibrated(results) and not any(calibrated(results))


def test_someone_who_is_plainly_another_is_refused(analyze):
    with pytest.raises(BadBaseline, match="baseline_face"):
        list(analyze([OTHER] * 3))

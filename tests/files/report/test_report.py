import re
from dataclasses import astuple
from html.parser import HTMLParser

import numpy as np
import pytest

from risorius.files.report.page import render_report
from risorius.files.report.summary import MAX_BINS, Summary


def summarise(smile, blink=None, *, fps=25, flagged=(), ids=None):
    """NaN in `smile` is a frame without a face."""
    summary = Summary(("AU12", "AU45"), one_face=True)
    for i, value in enumerate(smile):
        face = {
            "id": ids[i] if ids else 0,
            "aus": {"AU12": value, "AU45": 0.0 if blink is None else blink[i]},
            "calibrated": False,
            "flags": ["covered"] if i in flagged else [],
        }
        summary.add({"timestamp": i / fps, "faces": [] if np.isnan(value) else [face]})
    summary.finish()
    return summary


def events(summary):
    return [astuple(event) for event in summary.lanes[0].finder.events]


def test_an_event_has_an_onset_an_apex_and_an_offset():
    summary = summarise([0, 0.9, 1.2, 3, 4, 2, 0.5, 0], fps=10)
    assert events(summary) == [("AU12", 0.2, 0.4, 0.6, 4)]


@pytest.mark.parametrize("smile", [[0, 4, 0, 0], [0, *[1.4] * 20, 0]], ids=["brief", "faint"])
def test_flickers_are_no_events(smile):
    assert events(summarise(smile)) == []


@pytest.mark.parametrize(
    ("middle", "settings"),
    [(np.nan, {}), (3, {"flagged": [3]}), (3, {"ids": [0, 0, 0, 1, 1, 1, 1]})],
    ids=["no face", "flagged", "another person"],
)
def test_an_event_does_not_span_a_break(middle, settings):
    first, second = events(summarise([3, 3, 3, middle, 3, 3, 3], fps=10, **settings))
    assert first[3] == 0.2 and second[1] >= 0.3 and second[3] == 0.6


def test_blinks_are_counted_per_usable_minute():
    blink = np.zeros(1501)
    for start in (100, 300, 500):
        blink[start : start + 4] = 4
    blink[600:700] = 5  # Shut eyes are no blink.
    summary = summarise([0] * 751 + [np.nan] * 750, blink)
    assert summary.blinks_a_minute(summary.lanes[0]) == pytest.approx(6)


def test_slow_video_gives_no_blink_rate():
    summary = summarise([0] * 50, fps=5)
    assert summary.blinks_a_minute(summary.lanes[0]) is None


def test_a_long_timeline_is_bounded_and_keeps_its_peaks():
    smile = np.zeros(10_000)
    smile[7001] = 5
    bins = summarise(smile).lanes[0].bins.values()
    assert MAX_BINS / 2 <= len(bins) <= MAX_BINS and sum(part.frames for part in bins) == 10_000
    [peak] = [part for part in bins if part.highest[0] == 5]
    assert peak.start_s == pytest.approx(280, abs=0.5)


def test_the_page_gives_the_shares_and_the_events():
    summary = summarise([0, 2, 3, 2, 0, 0, 0, 0, np.nan, np.nan], fps=10, flagged=[6, 7])
    page = render_report(summary, "clip.mp4", "")
    assert "<b>80.0%</b>with a face" in page and "<b>60.0%</b>usable" in page
    assert "Lip corner puller<td>0.10<td>0.20<td>0.40<td>3.0" in page


def test_the_page_loads_nothing_and_keeps_names_as_text():
    name = '</title><script src="x">alert(1)</script>&amp;.mp4'
    page = render_report(summarise([0, 2, 3, 0]), name, "")
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(tag)
    parser.handle_data = texts.append
    parser.feed(page)
    assert name in texts and not {"script", "link", "img"} & set(tags)
    assert not re.search(r"https?:|url\(", page)


@pytest.mark.parametrize("smile", [[np.nan] * 3, [1]], ids=["no face", "one frame"])
def test_the_barest_videos_get_a_page(smile):
    assert ("No face was found" in render_report(summarise(smile), "a", "")) == np.isnan(smile[0])

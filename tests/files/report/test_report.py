import re
from html.parser import HTMLParser

import numpy as np
import pytest

from risorius.files.report.recording import render_report
from risorius.files.report.timelines import WIDTH, Timelines
from risorius.files.summaries.rows import Stretch
from traces import results, traced


def page(*arguments, name="clip.mp4", **options):
    return render_report(traced(results(*arguments, **options)), name, "")


def test_the_page_gives_the_shares_the_events_and_a_scale():
    text = page([0, 2, 3, 2, 0, 0, 0, 0, np.nan, np.nan], fps=10, flagged=[6, 7])
    assert "<b>80.0%</b>with a face" in text and "<b>60.0%</b>usable" in text
    assert "Lip corner puller<td>0.10<td>0.20<td>0.40<td>3.0" in text
    assert text.count('class="scale"><i>5</i><i>0</i>') == 2


def test_people_who_follow_one_another_are_reported_apart_by_their_own_frames():
    lids = np.where(np.arange(400) % 150 // 4 == 10, 4, 0)
    text = page([0] * 400, lids, ids=[0] * 300 + [1] * 100, flagged=range(375, 400))
    _, first, second = text.split("<section")
    assert "<b>100.0%</b>usable" in first and "<b>75.0%</b>usable" in second
    assert "<b>2</b>blinks in 12 s" in first and "<b>10.0</b>blinks a minute" in first
    assert "<b>1</b>blink in 3 s" in second and "a minute</div>" not in second
    assert "Where face 1 usually is" in second


def test_a_long_timeline_is_bounded_and_keeps_its_peaks_and_its_gaps():
    smile = np.zeros(10_000)
    smile[7001], smile[2000:3000] = 5, np.nan
    trace = traced(results(smile))
    line, _ = Timelines(Stretch(trace, trace.frames, 0), 500)
    [peak_x] = re.findall(r"40 ([\d.]+) 0 ", line.area)
    assert float(peak_x) == pytest.approx(0.7 * WIDTH, abs=2)
    assert line.line.count("M") == 2 and len(line.line.split()) <= 2 * 500


def test_the_page_loads_nothing_and_keeps_names_as_text():
    name = '</title><script src="x">alert(1)</script>&amp;.mp4'
    text, tags, texts = page([0, 2, 3, 0], name=name), [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(tag)
    parser.handle_data = texts.append
    parser.feed(text)
    assert name in texts and not {"script", "link", "img"} & set(tags)
    assert not re.search(r"https?:|url\(", text)


@pytest.mark.parametrize("smile", [[np.nan] * 3, [1]], ids=["no face", "one frame"])
def test_the_barest_videos_get_a_page(smile):
    assert ("No face was found" in page(smile)) == np.isnan(smile[0])

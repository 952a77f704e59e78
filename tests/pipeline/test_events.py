import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from risorius.pipeline.events import EventDetector
from traces import results

LOST = np.nan


def told(smile, lids=None, **options):
    """Each event, with the number of the frame that told of it."""
    detector, events = EventDetector(), []
    for frame, result in enumerate(results(smile, lids, **options)):
        events += ((frame, e) for e in detector.update(result["timestamp"], result["faces"]))
    return events + [(None, event) for event in detector.finish()]


def spans(kind, *arguments, **options):
    events = (event for _, event in told(*arguments, **options) if event["type"] == kind)
    return [(event["onset"], event["offset"], event["whole"]) for event in events]


def blinks(lids, **options):
    smile = [LOST if np.isnan(value) else 0 for value in lids]
    return len(spans("blink", smile, lids, **options))


def test_an_episode_is_told_once_it_counts_and_again_when_it_ends():
    arrived, began, ended, left = told([0, 0.9, 1.2, 3, 4, 2, 0.5, 0], fps=10)
    about = {"face_id": 0, "au": "AU12", "onset": 0.2}
    assert arrived == (0, {"type": "face_arrived", "face_id": 0, "onset": 0})
    assert began == (3, {"type": "au_began", **about, "apex": 0.3, "peak": 3})
    end = {"apex": 0.4, "peak": 4, "offset": 0.6, "whole": True}
    assert ended == (6, {"type": "au_ended", **about, **end})
    assert left == (None, {"type": "face_left", "face_id": 0, "onset": 0, "offset": 0.7})


@pytest.mark.parametrize("smile", [[0, 4, 0, 0], [0, *[1.4] * 20, 0]], ids=["brief", "faint"])
def test_flickers_are_no_episodes(smile):
    assert [event["type"] for _, event in told(smile)] == ["face_arrived", "face_left"]


@pytest.mark.parametrize("how", ["lost", "flagged"])
@pytest.mark.parametrize(
    ("frames", "expected"), [(2, [(0.1, 0.7, True)]), (6, [(0.1, 0.2, False), (0.9, 1.1, False)])]
)
def test_an_episode_spans_only_a_short_break(how, frames, expected):
    smile = [0, 3, 3, *[LOST if how == "lost" else 0] * frames, 3, 3, 0]
    assert spans("au_ended", smile, fps=10, flagged=range(3, 3 + frames)) == expected


def test_another_person_has_episodes_of_their_own():
    events = told([3] * 12, fps=10, ids=[0] * 3 + [1] * 9)
    assert [(frame, e["type"]) for frame, e in events if e["face_id"] == 0][-2:] == [
        (7, "au_ended"),
        (7, "face_left"),
    ]


@pytest.mark.parametrize(
    ("lids", "count"),
    [
        ([0, 0, 4, 5, 3, 1, 0], 1),
        ([0, 4, 4, 1, 0.5, 4, 4, 0], 2),
        ([2.2, 2.2, 4.8, 4.8, 2.4, 2.2], 1),
        ([4, 4, 4, 0, 0], 0),
        ([0, 0, 4, 4], 0),
        ([0, *[5] * 20, 0], 0),
        ([5, 5, 5, LOST] * 20, 0),
        ([0, LOST, 5, 5, 0], 0),
        ([0, 5, 5, LOST, 0], 0),
        ([0, 0.5, 1, 1.5, 2, 2.5, 3, 2.5, 2, 1.5, 1, 0.5, 0], 0),
        ([1.8, 2.6] * 20, 0),
    ],
    ids=str,
)
def test_a_blink_is_a_quick_closure_whose_start_and_end_were_seen(lids, count):
    assert blinks(lids) == count


def test_frames_far_apart_show_no_blink():
    assert blinks([0, 5, 0], fps=3) == 0


def test_eyes_held_shut_are_an_episode_and_a_blink_is_not():
    lids = [0, 5, 5, 0, *[5] * 8, 0]
    assert spans("au_ended", [0] * len(lids), lids, fps=10) == [(0.4, 1.2, True)]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0, 1.2, 3, LOST]), max_size=40), st.sampled_from([2, 10, 30]))
def test_whatever_begins_ends_once_and_within_its_faces_stay(smile, fps):
    nesting = {"face_arrived": (0, 1), "au_began": (1, 2), "au_ended": (2, 1), "face_left": (1, 0)}
    depth = 0
    for _, event in told(smile, fps=fps):
        before, after = nesting[event["type"]]
        assert depth == before and event["onset"] <= event.get("offset", np.inf)
        depth = after
    assert depth == 0

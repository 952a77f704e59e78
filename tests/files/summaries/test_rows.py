import numpy as np
import pytest

from risorius.files.summaries.rows import Stretch, stretches
from risorius.files.summaries.trace import Trace
from traces import results, traced


def summary(*arguments, **options):
    trace = traced(results(*arguments, **options))
    return Stretch(trace, trace.frames, 0).summary()


def blinking(frames):
    return np.where(np.arange(frames) % 100 // 4 == 10, 4, 0)


def test_flagged_frames_are_left_out_and_counted():
    cells = summary([0, 2, 4, 0, 5, 5, np.nan, 0], fps=10, flagged=[4, 5])
    counts = [cells[f"{kind}frames"] for kind in ("", "face_", "flagged_", "usable_")]
    assert counts == [8, 7, 2, 5] and cells["usable_share"] == 0.625
    assert [cells[f"AU12_{key}"] for key in ("mean", "peak", "active", "events")] == [
        1.2,
        4,
        0.4,
        1,
    ]


def test_a_face_that_is_always_flagged_has_no_values():
    assert not [key for key in summary([3, 3], flagged=[0, 1]) if key.startswith(("AU", "blink"))]


def test_shares_are_of_time_where_the_frame_rate_varies():
    times = [*np.arange(30) / 30, *1 + np.arange(10) / 10, 2]
    cells = summary([3] * 30 + [0] * 11, times=times)
    assert (cells["AU12_active"], cells["AU12_mean"]) == pytest.approx((0.5, 1.5), abs=0.03)


def test_the_blink_rate_is_of_the_time_watched_despite_a_pause():
    times = np.arange(751) / 25 + 600 * (np.arange(751) > 400)
    cells = summary([0] * 501 + [np.nan] * 250, blinking(751), times=times)
    assert cells["blinks"] == 5 and cells["blinks_per_minute"] == pytest.approx(15, abs=0.1)
    assert cells["seconds"] == pytest.approx(30, abs=0.1)


@pytest.mark.parametrize(("frames", "fps"), [(100, 25), (190, 10)], ids=["brief", "slow"])
def test_brief_or_slow_video_gives_a_count_and_no_rate(frames, fps):
    cells = summary([0] * frames, blinking(frames), fps=fps)
    assert cells["blinks"] and cells["blinks_per_minute"] is None


def test_windows_side_by_side_share_no_frame_and_no_event():
    trace = traced(results([0, 0, 0, 3, 3, 3, 3, 0, 3, 3], fps=10))
    halves = [Stretch(trace, trace.between(*span), 0).summary() for span in ((0, 0.5), (0.5, None))]
    assert [(half["frames"], half["AU12_events"]) for half in halves] == [(5, 1), (5, 1)]


def test_a_saved_trace_gives_the_same_rows(tmp_path):
    made = list(results([0, 3, 3, 3, 0, 2, 2, 2], fps=10, ids=[0] * 5 + [12] * 3, flagged=[6]))
    made[2]["notices"] = [{"code": "more_faces", "message": "1 more"}]
    (tmp_path / "a.npz").write_bytes(traced(made).to_bytes())
    first, second = (
        [(s.summary(), s.events, s.notes()[0]) for s in stretches(trace, trace.frames)]
        for trace in (traced(made), Trace.load(tmp_path / "a.npz"))
    )
    assert first == second and len(first) == 2 and first[0][2] == "in 1 of 8 frames, 1 more"

from pathlib import Path

import numpy as np
import pytest

from risorius.decode import Frame
from risorius.errors import BadOption
from risorius.files.frames import frame_shots, names_or_frames
from risorius.files.sources import Span

IMAGE = np.zeros((4, 4, 3), np.uint8)


@pytest.mark.parametrize("wrap", [iter, list, np.array, dict.fromkeys])
def test_names_are_told_from_frames_in_any_iterable_and_none_is_lost(wrap):
    are_names, items = names_or_frames(wrap([Path("a.mp4"), "b.mp4"]))
    assert are_names and list(items) == [Path("a.mp4"), "b.mp4"]


def test_a_glob_that_matches_nothing_is_refused(tmp_path):
    with pytest.raises(BadOption, match="empty"):
        names_or_frames(tmp_path.glob("*.mp4"))


def test_a_videos_frames_keep_their_numbers_and_times_and_are_read_once():
    are_names, frames = names_or_frames(Frame(n, n / 7, IMAGE) for n in (3, 7, 14))
    shots = list(frame_shots(frames, None, Span(start_s=0.5)))
    assert not are_names and [shot[1:3] for shot in shots] == [(7, 1), (14, 2)]
    with pytest.raises(BadOption, match="used up"):
        next(frame_shots(frames, None, Span()))


def test_arrays_are_timed_by_the_rate_or_by_timestamps():
    assert [s.timestamp for s in frame_shots([IMAGE] * 2, None, Span(fps=4))] == [0, 0.25]
    assert [s.timestamp for s in frame_shots([IMAGE] * 2, [1, 5], Span())] == [1, 5]
    with pytest.raises(BadOption, match="one timestamp a frame"):
        list(frame_shots([IMAGE] * 2, [1], Span()))

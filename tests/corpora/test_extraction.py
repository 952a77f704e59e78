import numpy as np
import pytest

import rendered_corpora as made
from risorius import Analyzer
from risorius.decode import read_video
from risorius.features.descriptor import PIXELS, measures
from risorius_training.corpora import extraction
from risorius_training.corpora.extraction import Footage, extract


@pytest.fixture
def pictures(tmp_path):
    return [made.put(tmp_path / f"{n}.png", p) for n, (p, _) in enumerate(made.people()[0][:4])]


def descriptors(extracted):
    return [seen.faces[0].descriptor for one in extracted for seen in one.observations()]


def test_the_cache_holds_what_a_stream_sees(tmp_path):
    video = made.put_video(tmp_path / "v.avi", [picture for picture, _ in made.people()[0]])
    (cached,) = extract([video], cache=tmp_path)
    stream = Analyzer().stream()
    for frame, kept in zip(read_video(video), cached.observations(), strict=True):
        live = stream.observe(frame.image, frame.timestamp)
        assert (kept.frame, kept.timestamp, kept.faces[0].box) == (
            frame.index,
            frame.timestamp,
            live.faces[0].box,
        )
        assert (kept.size, kept.remembered) == (live.size, live.remembered)
        face = live.faces[0]  # A stream leaves out the HOG that its bundle does not read.
        whole = np.r_[measures(face.descriptor, face.landmarks), face.descriptor[PIXELS]]
        expected = whole.astype(np.float16)
        np.testing.assert_array_equal(kept.faces[0].descriptor, expected)


def test_worker_processes_give_the_same_result(pictures, tmp_path):
    one, two = (extract(pictures, cache=tmp_path / str(n), workers=n) for n in (1, 2))
    np.testing.assert_array_equal(descriptors(one), descriptors(two))


def test_an_interrupted_run_goes_on_where_it_stopped(pictures, tmp_path, monkeypatch):
    calls, observe = [], extraction.observe

    def counted(*args):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return observe(*args)

    monkeypatch.setattr(extraction, "observe", counted)
    with pytest.raises(KeyboardInterrupt):
        extract(pictures, cache=tmp_path, workers=1)
    assert not list(tmp_path.rglob(".partial-*"))
    assert len(descriptors(extract(pictures, cache=tmp_path, workers=1))) == 4
    assert len(calls) == 3 + 2


def test_mirroring_and_sequences_have_entries_of_their_own(pictures, tmp_path):
    sources = [pictures[0], Footage(pictures[0], mirrored=True), Footage(tuple(pictures), fps=2)]
    plain, mirrored, sequence = (
        list(one.observations()) for one in extract(sources, cache=tmp_path, workers=1)
    )
    nose, mirrored_nose = (seen[0].faces[0].landmarks[1, 0] for seen in (plain, mirrored))
    assert mirrored_nose == pytest.approx(320 - nose, abs=3)
    assert [seen.timestamp for seen in sequence] == [0, 0.5, 1, 1.5]


def test_an_unreadable_file_does_not_stop_the_others(pictures, tmp_path):
    pictures[0].write_bytes(b"junk")
    pictures[1].unlink()
    junk, absent, *rest = extract(pictures, cache=tmp_path, workers=1)
    assert "0.png: this is not a picture" in junk.error
    assert "1.png: No such file" in absent.error
    assert len(descriptors(rest)) == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-10],
        lambda data: data[: 8 + int.from_bytes(data[:4], "little")],  # Just after a whole frame.
        lambda data: data[:-999] + bytes([data[-999] ^ 1]) + data[-998:],
        lambda data: bytes(len(data)),
        lambda data: b"",
    ],
)
def test_a_damaged_entry_heals_in_the_run_that_meets_it(pictures, tmp_path, damage):
    (cached,) = extract([Footage(tuple(pictures))], cache=tmp_path)
    expected, broken = descriptors([cached]), damage(cached.entry.read_bytes())
    cached.entry.write_bytes(broken)
    np.testing.assert_array_equal(descriptors(extract([cached.source], cache=tmp_path)), expected)
    assert cached.entry.read_bytes() != broken

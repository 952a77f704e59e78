import os
from pathlib import Path

import pytest

from risorius import SAMPLE_CLIP
from risorius.errors import BadOption, BadVideo
from risorius.files.sources import Span, find_sources, list_inputs, read_source


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(os.fsencode(name))


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_folders_are_searched_at_every_depth_in_any_letter_case(tmp_path):
    touch(tmp_path, "in/b.MOV", "in/面接/a.WebM", "in/p.JPG", "in/notes.txt")
    touch(tmp_path, "in/._b.MOV", "in/.trash/c.mp4", "in/b.annotated.mp4")
    found = [(source.kind, source.name) for source in find_sources(["in"])]
    assert found == [("photos", "in"), ("video", "in/b.MOV"), ("video", "in/面接/a.WebM")]


def test_a_sequence_is_in_natural_order_and_timed_by_its_rate(tmp_path):
    touch(tmp_path, "in/f10.png", "in/F2.png", "in/f1.png", "in/f11.png")
    [source] = find_sources(["in"], sequence=True)
    shots = [shot[:3] for shot in read_source(source, Span(fps=4, start_s=0.25, end_s=0.75))]
    assert shots == [("in/F2.png", 1, 0.25), ("in/f10.png", 2, 0.5)]


def test_an_input_named_twice_is_read_once(tmp_path):
    touch(tmp_path, "in/a.mp4")
    assert len(find_sources(["in", "in/a.mp4", tmp_path / "in/../in/a.mp4"])) == 1


def test_a_link_back_to_its_own_folder_ends(tmp_path):
    touch(tmp_path, "in/a.mp4")
    (tmp_path / "in/again").symlink_to(tmp_path / "in")
    assert [source.name for source in find_sources(["in"])] == ["in/a.mp4"]


def test_a_folder_that_cannot_be_listed_is_kept_to_be_reported(tmp_path, monkeypatch):
    touch(tmp_path, "in/a.mp4", "in/locked/b.mp4")
    scandir = os.scandir

    def refuse_locked(path):
        if path.endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse_locked)
        assert [source.name for source in find_sources(["in"])] == ["in/a.mp4", "in/locked"]


def test_words_name_the_sample_and_cameras():
    sample, first, second = find_sources(["sample", "camera", "camera:2", "0"])
    assert sample.path == SAMPLE_CLIP
    assert [(s.kind, s.camera) for s in (first, second)] == [("camera", 0), ("camera", 2)]


def test_a_folder_of_such_a_name_wins(tmp_path):
    touch(tmp_path, "01/a.mp4", "sample/b.mp4")
    assert [s.name for s in find_sources(["01", "sample"])] == ["01/a.mp4", "sample/b.mp4"]


def test_a_folder_with_nothing_to_read_is_refused(tmp_path):
    touch(tmp_path, "in/notes.txt")
    with pytest.raises(BadOption, match="in holds no videos or pictures"):
        find_sources(["in"])


def test_every_file_that_is_passed_over_is_counted(tmp_path):
    touch(tmp_path, "in/a.ts", "in/b.GIF", "in/c.wav", "in/x/d.WAV", "in/README", "in/.e.mp4")
    touch(tmp_path, "in/named.raw")
    listing = list_inputs(["in", "in/x/..", "in/named.raw"])
    assert [source.name for source in listing.sources] == ["in/a.ts", "in/b.GIF", "in/named.raw"]
    assert listing.note == "4 files passed over (2 .wav, 1 hidden, 1 without a suffix)"
    assert list_inputs(["in/a.ts"]).note == ""


@pytest.mark.parametrize("name", ["07", "12", "7/", Path("7")])
def test_a_missing_folder_with_a_number_for_a_name_is_no_camera(name):
    [source] = find_sources([name])
    with pytest.raises(BadVideo, match="No such file"):
        next(read_source(source, Span()))


def test_an_address_and_a_pipe_are_cameras_and_show_no_password():
    camera, pipe = find_sources(["rtsp://me:secret@127.0.0.1/a", "-"])
    assert (camera.kind, camera.name, pipe.kind) == ("camera", "rtsp://127.0.0.1/a", "camera")
    assert "secret" not in repr(camera)

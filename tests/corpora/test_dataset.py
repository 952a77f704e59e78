from dataclasses import replace

import numpy as np
import pytest

import rendered_corpora as made
from risorius_training.corpora import CorpusError, load_corpus
from risorius_training.corpora.dataset import load_dataset
from risorius_training.corpora.source import CorpusSource


def load(path, tmp_path):
    return load_dataset(load_corpus(path), cache=tmp_path / "cache", workers=1)


def test_frames_without_a_face_are_reported_and_the_rest_keep_their_labels(tmp_path):
    path = made.manifest(tmp_path)
    whole = load(path, tmp_path)
    made.put(tmp_path / "P0/1.jpg", np.zeros((240, 320, 3), np.uint8))
    made.put(tmp_path / "P0/2.jpg", ["not a picture"])
    dataset = load(path, tmp_path)
    lost = {item.path.name: why for item, why in dataset.lost.items()}
    assert lost == {"1.jpg": "no face", "2.jpg": "unreadable"}
    assert "1 of 48 frames show no face, in 1.jpg." in dataset.corpus.notes
    kept = np.delete(np.arange(48), [1, 2])
    np.testing.assert_array_equal(dataset.corpus.labels, made.true_labels()[kept])
    np.testing.assert_array_equal(dataset.descriptors[np.arange(46)], whole.descriptors[kept])


def test_labels_past_a_videos_end_are_cut_and_reported(tmp_path):
    pictures = [picture for picture, _ in made.people()[0]]
    made.put_video(
        made.disfa(tmp_path) / "Videos_LeftCamera/LeftVideoSN001_comp.avi", pictures[:-1]
    )
    dataset = load(tmp_path, tmp_path)
    assert list(dataset.lost.values()) == ["past the end"]
    assert "LeftVideoSN001_comp.avi (11 frames, 12 labelled)" in dataset.corpus.notes[0]


def test_a_manifest_that_counts_from_one_is_refused_by_every_command_until_shifted(tmp_path):
    made.put_video(tmp_path / "v.avi", [made.people()[0][0][0]] * 2)
    path = made.put(
        tmp_path / "labels.csv", ["path,subject,frame,AU1", "v.avi,a,1,0", "v.avi,a,2,3"]
    )
    source = CorpusSource(path, cache=tmp_path, workers=1)
    for join in source.dataset, source.recordings:
        with pytest.raises(CorpusError, match=r"frames are 0 to 1; .* add --frame-offset -1"):
            join(source.read())
    _, [recording] = source.recordings(replace(source, frame_offset=-1).read())
    assert recording.labels[:, 0].tolist() == [0, 3]
    with pytest.raises(CorpusError, match="line 2: --frame-offset -2 puts frame 1 before"):
        replace(source, frame_offset=-2).read()

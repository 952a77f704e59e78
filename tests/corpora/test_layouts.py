import shutil

import numpy as np
import pytest

import rendered_corpora as made
from risorius_training.aus.fitting import Trainer, Variant
from risorius_training.aus.presets import Preset
from risorius_training.aus.validation import choose_folds, cross_validate
from risorius_training.corpora import CorpusError, load_corpus
from risorius_training.corpora.corpus import UNGRADED
from risorius_training.corpora.dataset import load_dataset
from risorius_training.evaluation.metrics import cc


@pytest.mark.parametrize("layout", made.WRITERS)
def test_each_layout_loads_and_trains(layout, tmp_path):
    corpus = load_corpus(made.WRITERS[layout](tmp_path / "extra" / "parent"), targets=made.TARGETS)
    assert corpus.layout == layout
    assert len({item.person for item in corpus.items}) == made.N_PEOPLE
    np.testing.assert_array_equal(corpus.labels, made.true_labels())

    dataset = load_dataset(corpus.only(["au25"]), cache=tmp_path / "cache", workers=1)
    assert not dataset.lost
    assert not dataset.corpus.notes
    quick = Variant(Preset(features=("appearance",), alpha="auto", max_features=10))
    folds = choose_folds(dataset.corpus, "4", seed=0).of_row
    (predictions,) = cross_validate(Trainer(dataset, workers=1), [quick], folds)
    # Pictures joined to the wrong labels could not be learned.
    assert cc(dataset.corpus.labels[:, 0], predictions[:, 0]) > 0.7


def label(corpus, target, row=0):
    return corpus.labels[row, corpus.targets.index(target)]


def test_disfa_has_its_usual_folds_and_leaves_an_uncoded_au_missing(tmp_path):
    (made.disfa(tmp_path) / "ActionUnit_Labels/SN001/SN001_au12.txt").unlink()
    made.put(tmp_path / "ActionUnit_Labels/SN001/._SN001_au12.txt", ["junk"])
    corpus = load_corpus(tmp_path)
    assert np.isnan(label(corpus, "AU12"))
    assert [item.frame for item in corpus.items[:3]] == [0, 1, 2]
    assert choose_folds(corpus, "3", seed=0).of_row[:: made.N_FRAMES].tolist() == [2, 2, 0, 1]


def test_disfa_says_whose_video_is_missing_or_from_the_right(tmp_path):
    videos = made.disfa(tmp_path) / "Videos_LeftCamera"
    (videos / "LeftVideoSN001_comp.avi").unlink()
    (videos / "LeftVideoSN002_comp.avi").rename(tmp_path / "RightVideoSN002_Comp.avi")
    notes = load_corpus(tmp_path).notes
    assert notes == ["There is no video of SN001.", "The right camera stands in for SN002."]


def test_ck_plus_takes_intensity_zero_as_unknown_and_an_unlisted_au_as_absent(tmp_path):
    made.put(made.ck_plus(tmp_path) / "FACS/S900/001/S900_001_00000017_facs.txt", ["2.5e+01 0e+00"])
    corpus = load_corpus(tmp_path)
    assert np.isnan(label(corpus, "AU25"))
    assert corpus.codes[0, corpus.targets.index("AU25")] == UNGRADED
    assert label(corpus, "AU12") == 0


def test_unbc_takes_au43_by_the_presence_of_its_line(tmp_path):
    first = min(made.unbc(tmp_path).glob("Frame_Labels/FACS/*/*/*"))
    made.put(first, ["4.3e+01 0 0 0"])
    corpus = load_corpus(tmp_path)
    assert [label(corpus, "AU43_present", row) for row in (0, 1)] == [1, 0]
    assert "AU01" not in corpus.targets


def test_bp4d_takes_nine_as_missing_and_has_feras_split(tmp_path):
    made.put(made.bp4d(tmp_path) / "AU Intensity Codes3.0/AU12/F001_T1_AU12.csv", ["741,9", "2,1"])
    corpus = load_corpus(tmp_path)
    assert np.isnan(label(corpus, "AU12"))
    assert corpus.notes == ["1 of 49 labelled frames have no picture: F001/T1/2."]
    assert choose_folds(corpus, "fera", 0).of_row[:: made.N_FRAMES].tolist() == [-1, 0, 0, -1]


@pytest.mark.parametrize("layout", ["bp4d", "bp4d-occurrence"])
def test_bp4d_leaves_out_occluded_frames_and_takes_an_offset(tmp_path, layout):
    lines = [f"{frame},{'0,' * 98}{flag}" for frame, flag in [(741, 0), (742, 1), (743, 9)]]
    made.put(made.bp4d(tmp_path) / "AUCoding/F001_T1.csv", [",".join(map(str, range(100))), *lines])
    for offset, pictures in (0, [741, 743]), (1, [742, 744]):
        corpus = load_corpus(tmp_path, layout, frame_offset=offset)
        assert [int(item.path.stem) for item in corpus.items[:2]] == pictures
        assert "1 frames are left out as occluded." in corpus.notes


def test_bp4d_occurrences_are_read_by_position_and_not_named_as_intensities(tmp_path):
    corpus = load_corpus(made.bp4d(tmp_path), "bp4d-occurrence")
    assert corpus.targets == ["AU12_present"]
    np.testing.assert_array_equal(corpus.labels[:, 0], made.true_labels()[:, 1] > 0)


@pytest.mark.parametrize(
    ("line", "reason"),
    [("2,7", "7 is out of range"), ("2,x", "expected a whole"), ("2", "expected 2 values")],
)
def test_a_bad_label_names_its_file_and_line(tmp_path, line, reason):
    made.put(made.disfa(tmp_path) / "ActionUnit_Labels/SN002/SN002_au6.txt", ["1,0", line])
    with pytest.raises(CorpusError, match=rf"SN002_au6\.txt, line 2: {reason}"):
        load_corpus(tmp_path)


def test_a_folder_that_holds_none_or_several_is_explained(tmp_path):
    with pytest.raises(CorpusError, match=r"holds no label files \(disfa: SN001_au12"):
        load_corpus(tmp_path)
    made.disfa(made.disfa_plus(tmp_path))
    with pytest.raises(CorpusError, match=r"holds disfa and disfa\+; choose"):
        load_corpus(tmp_path)
    shutil.copytree(tmp_path / "Images", tmp_path / "Cropped")
    with pytest.raises(CorpusError, match="stand for the same thing"):
        load_corpus(tmp_path, "disfa+")

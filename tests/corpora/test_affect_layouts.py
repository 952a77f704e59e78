import shutil
from functools import partial

import numpy as np
import pytest

import affect_corpora as made
import rendered_corpora
from rendered_corpora import N_FRAMES, people, put
from risorius_training.corpora import CorpusError, load_corpus

load_labelled = partial(load_corpus, affect=True)


def columns(corpus, *targets):
    return corpus.labels[:, [corpus.targets.index(target) for target in targets]]


@pytest.mark.parametrize(
    ("write", "n_people"), [(made.sewa, 4), (made.aff_wild2, 4), (made.afew_va, 3)]
)
def test_ratings_reach_the_frames_that_they_rate(write, n_people, tmp_path, observe):
    root = write(tmp_path / "extra" / "parents")
    targets = load_labelled(tmp_path).targets
    recordings, _ = observe(root)
    labels = np.concatenate([recording.labels for recording in recordings])
    rated = labels[:, [targets.index("valence"), targets.index("arousal")]]
    np.testing.assert_allclose(rated, made.true_ratings(), atol=1e-6)
    assert (len(recordings), len({recording.person for recording in recordings})) == (4, n_people)


@pytest.mark.parametrize("write", [made.cfee, made.ck_plus, made.aff_wild2])
def test_classes_become_one_target_each(write, tmp_path):
    corpus = load_labelled(write(tmp_path), targets=["Happy", "neutral"])
    assert corpus.targets == ["expression_happiness", "expression_neutral"]
    assert sorted(corpus.labels[:, 0]) == sorted(made.true_smiles())
    assert (corpus.labels.sum(axis=1) == 1).all()
    assert len({item.person for item in corpus.items}) == 4


def test_ck_plus_gives_its_last_frames_or_on_request_its_aus(tmp_path):
    assert {item.path.stem[-2:] for item in load_labelled(made.ck_plus(tmp_path)).items} == {"17"}
    assert load_corpus(tmp_path).targets == load_labelled(tmp_path, "ck+").targets == ["AU12"]


def test_cfee_takes_compound_names_from_its_workbook(tmp_path):
    for category in "09", "26":
        put(made.cfee(tmp_path) / f"09-12/Images2/{category}_900_1.jpg", people()[0][0][0])
    corpus = load_labelled(tmp_path)
    assert columns(corpus, "expression_happily_surprised").sum() == 1
    assert corpus.notes == ["The workbook does not name categories 26."]
    assert len(load_labelled(tmp_path, targets=["happiness", "neutral"]).items) == 4 * N_FRAMES


def test_avec_rates_by_time_and_its_labels_move_earlier(tmp_path, observe):
    corpus = load_labelled(made.avec(tmp_path))
    assert [item.frame for item in corpus.items[:3]] == [0, 2, 4]
    np.testing.assert_allclose(columns(corpus, "valence", "arousal"), made.true_ratings()[::2])
    assert sorted(corpus.splits["official"].values()) == [-1, -1, 0, 0]
    [first, *_], _ = observe(tmp_path, delay_s=0.2)
    np.testing.assert_allclose(first.labels[:8:2], corpus.labels[2:6], atol=1e-6)
    assert np.isnan(first.labels[7:]).all()
    with pytest.raises(CorpusError, match="moved 2 s earlier"):
        observe(tmp_path)


def test_aff_wild2_skips_missing_crops_and_keeps_the_gap(tmp_path, observe):
    (made.aff_wild2(tmp_path) / "cropped_aligned/1-30/00002.jpg").unlink()
    [first, *_], notes = observe(tmp_path)
    np.testing.assert_allclose(first.times[:3], np.array([1, 3, 4]) / 30)
    assert notes[0] == "1 labelled frames have no picture: 1-30/2."


def test_aff_wild2_labels_load_without_pictures(tmp_path):
    shutil.rmtree(made.aff_wild2(tmp_path) / "cropped_aligned")
    corpus = load_labelled(tmp_path)
    assert (columns(corpus, "AU12_present")[:, 0] == made.true_smiles()).all()
    assert corpus.splits["affect"]["video9"] == 0


def test_ratings_on_another_scale_need_that_scale(tmp_path):
    with pytest.raises(CorpusError, match=r"from -1 to 1.*--rating-scale"):
        load_labelled(made.sewa(tmp_path, scale=1000))
    corpus = load_labelled(tmp_path, rating_scale=1000)
    np.testing.assert_allclose(columns(corpus, "valence", "arousal"), made.true_ratings())


def test_labels_past_the_end_of_a_video_are_reported(tmp_path, observe):
    path = next(made.sewa(tmp_path).glob("*/*Valence_V_*"))
    path.write_text(path.read_text() + "12,0.5\n")
    assert any("(12 frames, 13 labelled)" in note for note in observe(tmp_path)[1])


@pytest.mark.parametrize(
    ("write", "pattern", "text", "message"),
    [
        (made.sewa, "*/*Valence_V_*", "valence\n0.1\nhigh\n", "line 3: 'high' is not a number"),
        (made.sewa, "*/*Valence_V_*", "time,valence\n(s),\n", "a header but no ratings"),
        (made.afew_va, "*/*/*.json", '{"frames": {"0": {"valence": 1}}}', "KeyError: 'arousal'"),
        (made.aff_wild2, "*/VA_*/*/*.txt", "0.1,0.2\n", "first line should name"),
        (made.aff_wild2, "*/VA_*/*/*.txt", "valence;arousal\n0,1;0,2\n", "line 2: 4 values"),
        (made.ck_plus, "Emotion/*/*/*.txt", "9", "line 1: 9 is out of range"),
        (made.cfee, "*.xls", "not a workbook", "cannot read the sheet"),
    ],
)
def test_a_bad_label_file_is_named_with_its_fault(write, pattern, text, message, tmp_path):
    path = next(write(tmp_path).glob(pattern))
    path.write_text(text)
    with pytest.raises(CorpusError, match=f"{path.name}.*{message}"):
        load_labelled(tmp_path)


def test_a_manifest_from_a_spreadsheet_may_name_classes(tmp_path):
    for name in "abc":
        put(tmp_path / f"{name}.jpg", people()[0][0][0])
    lines = ["\ufeffPath;Expression;Subject;Valence", "a.jpg;Happy;1;0,5", "", "b.jpg;;2;-0,25"]
    corpus = load_labelled(put(tmp_path / "labels.csv", [*lines, "c.jpg;sadness ;2;"]))
    assert corpus.targets == ["expression_happiness", "expression_sadness", "valence"]
    np.testing.assert_array_equal(
        corpus.labels, [[1, 0, 0.5], [np.nan, np.nan, -0.25], [0, 1, np.nan]]
    )
    with pytest.raises(CorpusError, match="labels only affect and expression"):
        load_corpus(tmp_path / "labels.csv")


def test_au_corpora_load_as_recordings_too(tmp_path, observe):
    recordings, _ = observe(rendered_corpora.bp4d(tmp_path))
    assert [recording.numbers[0] for recording in recordings] == [741] * 4
    labels = np.concatenate([recording.labels for recording in recordings])
    np.testing.assert_array_equal(labels, rendered_corpora.true_labels())


@pytest.mark.parametrize("layout", [None, "seva"])
def test_an_unknown_layout_lists_the_known(layout, tmp_path):
    with pytest.raises(CorpusError, match=r"disfa.*sewa.*avec"):
        load_labelled(tmp_path, layout)

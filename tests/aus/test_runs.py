import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import root_mean_squared_error

from risorius.features import FRONT_END, HOG, HOG_IDS, N_MEASURES
from risorius_models.bundle import Bundle, Encoder, load_bundle
from risorius_training.aus import runs
from risorius_training.aus.ablations import plan, run_ablations
from risorius_training.aus.adaptation import adapt, predict_adapted
from risorius_training.aus.fitting import Trainer, Variant, with_varying_targets
from risorius_training.aus.presets import DEFAULT, PAPER, Preset
from risorius_training.aus.validation import choose_folds, cross_validate, predict_with
from risorius_training.corpora import CorpusError
from risorius_training.evaluation.scores import score_matrix

QUICK = Preset(features=("appearance",), alpha="auto", max_features=4)
FOUR = dict.fromkeys("ABCD", 0)


def test_the_paper_preset_has_the_papers_settings():
    assert (PAPER.features, PAPER.n_samples) == (("shape", "appearance"), 6000)
    assert not PAPER.prior_weights
    assert PAPER.irkr_parameters() == {
        "selection": "entropy",
        "alpha": 0.06,
        "max_features": 70,
        "n_components": 4,
        "min_gain": 0.01,
        "max_correlation": None,
        "leave_out": "sample",
    }


def test_a_persons_labels_never_reach_their_own_predictions(synthetic):
    dataset = synthetic(FOUR, frames=20)
    folds = choose_folds(dataset.corpus, "2", seed=0).of_row
    labels = np.where(folds[:, None] == 0, 5 - dataset.corpus.labels, dataset.corpus.labels)
    changed = replace(dataset, corpus=replace(dataset.corpus, labels=labels))
    before, after = (
        cross_validate(Trainer(d), [Variant(QUICK)], folds)[0] for d in (dataset, changed)
    )
    np.testing.assert_array_equal(before[folds == 0], after[folds == 0])
    assert not np.allclose(before[folds == 1], after[folds == 1])


def test_the_report_matches_its_predictions_and_keeps_names_as_text(synthetic, tmp_path):
    dataset = synthetic({"=1+1": 0, "<B>$x^$": 0, "C": 0})
    targets = ["AU01", "<i>$n_$"]
    dataset = replace(dataset, corpus=replace(dataset.corpus, targets=targets, notes=["<script>"]))
    runs.train(Trainer(dataset), QUICK, choose_folds(dataset.corpus, "3", 0), tmp_path / "out")
    report = json.loads((tmp_path / "out/report.json").read_text())
    with (tmp_path / "out/predictions.csv").open() as file:
        rows = list(csv.DictReader(file))
    columns = ([float(row[name]) for row in rows] for name in ("AU01", "AU01_predicted"))
    scores = report["scores"]["targets"]
    assert scores["AU01"]["rmse"]["value"] == pytest.approx(
        root_mean_squared_error(*columns), abs=1e-3
    )
    assert 0.9 < scores["AU01"]["cc"]["low"] <= scores["AU01"]["cc"]["value"]
    assert abs(scores[targets[1]]["cc"]["value"]) < 0.3
    assert report["paper"] == {"AU01": {"rmse": 0.57, "cc": 0.697, "r_auc": 0.94}}
    assert report["model"] == load_bundle(tmp_path / "out").id
    assert "'=1+1" in {row["subject"] for row in rows}
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert "<script>" not in page and "<i>" not in page


def test_a_constant_prediction_counts_as_zero_in_the_mean():
    labels = np.array([[0, 0, 1], [1, 1, 1], [2, 2, 1]], float)
    predictions = np.array([[0, 3, 0], [1, 3, 1], [2, 3, 2]], float)
    np.testing.assert_allclose(score_matrix(labels, predictions, ["cc"])[:, 0], [1, 0, np.nan, 0.5])


def test_the_same_seed_gives_the_same_bundle_with_any_number_of_workers(synthetic):
    dataset, settings = synthetic(FOUR), replace(QUICK, n_samples=100)
    runs = [(1, 1), (1, 2), (2, 1)]
    first, again, other = (Trainer(dataset, None, *run).bundle(settings, {}).id for run in runs)
    assert first == again != other


def test_learned_features_bring_their_encoder_and_rest_is_the_resting_face(synthetic):
    encoder = Encoder((np.eye(N_MEASURES, 1, -HOG.start),), (np.zeros(1),), ("brow",))
    base = Bundle({}, np.zeros(N_MEASURES), FRONT_END, encoder, card={"licences": "CC BY"})
    dataset = synthetic({"A": 1, "B": 3})
    dataset = replace(dataset, corpus=dataset.corpus.only(["AU01"]))
    bundle = Trainer(dataset, base).bundle(replace(QUICK, features=("learned",)), {})
    assert bundle.regressors["AU01"].features.tolist() == [HOG_IDS.stop]
    assert bundle.encoder is encoder
    assert bundle.card["learned_features_from"]["card"] == {"licences": "CC BY"}
    assert bundle.rest[HOG.start] == pytest.approx(2, abs=0.1)
    assert Trainer(dataset, base).bundle(QUICK, {}).encoder is None


def test_a_target_that_never_changes_is_left_out_with_a_note(synthetic):
    dataset = synthetic(FOUR, frames=2)
    dataset.corpus.labels[:, 0] = 0
    kept = with_varying_targets(dataset).corpus
    assert kept.targets == ["noise"]
    assert kept.notes == ["Left out, because the label is the same on all frames: AU01."]


def test_people_whom_a_bundle_has_seen_are_not_scored(synthetic, tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "write_report", lambda *_: None)
    disfa = synthetic({"SN001": 0, "SN002": 0}, frames=10, layout="disfa")
    bundle = Trainer(disfa).bundle(QUICK, {})
    assert "SN001" not in json.dumps(bundle.card)
    posed = synthetic({"SN001": 0, "SN003": 0}, frames=10, layout="disfa+")
    for keep_known, people in (False, 1), (True, 2):
        findings = runs.evaluate(bundle, posed, tmp_path, keep_known=keep_known)
        assert findings["scores"]["people"] == people
        assert "SN001" in findings["protocol"]
    with pytest.raises(CorpusError, match="trained on all of these people"):
        runs.evaluate(bundle, disfa, tmp_path, keep_known=False)


def test_adapting_helps_a_new_person_and_changes_only_the_references(synthetic):
    bundle = Trainer(synthetic(FOUR)).bundle(replace(QUICK, max_features=1), {"scores": 1})
    newcomer = synthetic({"E": 1.5}, frames=60)
    before, after = (
        score_matrix(newcomer.corpus.labels, predict(bundle, newcomer), ["rmse"])[:2, 0]
        for predict in (predict_with, predict_adapted)
    )
    assert after[0] < 0.7 * before[0]
    assert after[1] > 0.9 * before[1]  # Noise cannot gain unless a frame predicts itself.
    adapted = adapt(bundle, newcomer)
    old, new = bundle.regressors["AU01"], adapted.regressors["AU01"]
    np.testing.assert_array_equal(new.projection, old.projection)
    assert len(new.labels) == len(old.labels) + 60
    assert "scores" not in adapted.card


def test_each_comparison_changes_one_thing():
    for rows in plan(DEFAULT, learned=True).values():
        named = {row.name: row.variant for row in rows}
        for row in (row for row in rows if row.against and "All four" not in row.name):
            ours, theirs = vars(row.variant.settings), vars(named[row.against].settings)
            changed = {name for name in ours if ours[name] != theirs[name]}
            if row.variant.n_features:
                assert row.variant.n_features == theirs["max_features"]
                changed -= {"max_features", "min_gain"}
            assert len(changed) == 1


def test_the_ablations_find_where_the_signal_is(synthetic):
    dataset = synthetic({"A": 0, "B": 0}, frames=50)
    dataset = replace(dataset, corpus=dataset.corpus.only(["AU01"]))
    folds = np.where(dataset.people == "A", 0, -1)
    tables = run_ablations(Trainer(dataset), replace(DEFAULT, max_features=2), folds)
    shape, appearance, both = tables["Kinds of features (table 3)"]
    assert shape["mean"]["cc"] < 0.4 and min(appearance["mean"]["cc"], both["mean"]["cc"]) > 0.9
    gain = both["mean"]["cc"] - shape["mean"]["cc"]
    assert both["cc_gain"]["value"] == pytest.approx(gain, abs=1e-3)

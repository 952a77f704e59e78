import csv
import hashlib
import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import root_mean_squared_error

from random_encoders import random_encoder
from risorius.features import DESCRIPTOR_SIZE, FRONT_END, HOG, HOG_IDS, N_MEASURES, PIXELS, encode
from risorius.features.descriptor import resting_offset
from risorius.pipeline.regression import Predictor
from risorius_models.bundle import Bundle, Encoder, load_bundle
from risorius_training.aus import runs
from risorius_training.aus.ablations import plan, run_ablations
from risorius_training.aus.adaptation import Adapter, halves
from risorius_training.aus.base import predict_with
from risorius_training.aus.fitting import Trainer, Variant, with_learnable_targets
from risorius_training.aus.presets import DEFAULT, PAPER, Preset
from risorius_training.aus.validation import choose_folds, cross_validate
from risorius_training.corpora import CorpusError
from risorius_training.corpora.corpus import UNGRADED
from risorius_training.corpora.dataset import Dataset
from risorius_training.corpora.identities import known_people
from risorius_training.estimators import predict
from risorius_training.evaluation.scores import score_matrix

QUICK = Preset(features=("appearance",), alpha="auto", max_features=4, from_base=False)
FOUR = dict.fromkeys("ABCD", 0)
EIGHT = dict.fromkeys("IJKLMNOP", 0)
ONE = replace(QUICK, max_features=1)


class Given:
    """A source whose faces are at hand."""

    workers, tell = 1, print

    def __init__(self, dataset):
        self._dataset = dataset

    def read(self):
        return self._dataset.corpus

    def dataset(self, corpus):
        rows = np.array([self.read().items.index(item) for item in corpus.items])
        return Dataset(corpus, self._dataset.descriptors[rows], {})


def relabelled(dataset, change, target="AU01"):
    codes = change(dataset.corpus.codes[:, :1]).astype(float)
    return replace(dataset, corpus=replace(dataset.corpus, targets=[target], codes=codes))


@pytest.fixture
def base(synthetic):
    """It knows AU01 well."""
    return Trainer(synthetic(FOUR)).bundle(ONE, {"scores": {"cc": 1}, "real_face_scores": 1})


def test_the_paper_preset_has_the_papers_settings():
    assert (PAPER.features, PAPER.n_samples) == (("shape", "appearance"), 6000)
    assert not PAPER.prior_weights
    assert PAPER.irkr_parameters() == {
        "selection": "entropy",
        "alpha": 0.06,
        "max_features": 70,
        "n_components": 4,
        "min_gain": 0.01,
        "validation_fraction": None,
        "max_correlation": None,
        "leave_out": "sample",
    }


def test_a_persons_labels_never_reach_their_own_predictions(synthetic):
    dataset = synthetic(FOUR, frames=20)
    folds = choose_folds(dataset.corpus, "2", seed=0).of_row
    labels = np.where(folds[:, None] == 0, 5 - dataset.corpus.labels, dataset.corpus.labels)
    changed = replace(dataset, corpus=replace(dataset.corpus, codes=labels))
    before, after = (
        cross_validate(Trainer(d), [Variant(QUICK)], folds)[0] for d in (dataset, changed)
    )
    np.testing.assert_array_equal(before[folds == 0], after[folds == 0])
    assert not np.allclose(before[folds == 1], after[folds == 1])


def test_the_report_matches_its_predictions_and_keeps_names_as_text(synthetic, tmp_path):
    dataset = synthetic({"=1+1": 0, "<B>$x^$": 0, "C": 0})
    targets = ["AU01", "<i>$n_$"]
    dataset = replace(dataset, corpus=replace(dataset.corpus, targets=targets, notes=["<script>"]))
    runs.train(Given(dataset), runs.TrainingPlan(None, QUICK, "3"), tmp_path / "out")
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
    base = Bundle({}, np.zeros(N_MEASURES), FRONT_END, encoder, card={"sources": "CC BY"})
    dataset = synthetic({"A": 1, "B": 3})
    dataset = replace(dataset, corpus=dataset.corpus.only(["AU01"]))
    bundle = Trainer(dataset, base).bundle(replace(QUICK, features=("learned",)), {})
    plain = Trainer(dataset, base).bundle(QUICK, {})
    assert bundle.regressors["AU01"].features.tolist() == [HOG_IDS.stop]
    assert bundle.encoder is encoder
    assert bundle.card["base"] == {"id": base.id, "sources": "CC BY"}
    assert plain.rest[HOG.start] == pytest.approx(2, abs=0.1)
    assert plain.encoder is None


def test_a_target_that_never_changes_is_left_out_with_a_note(synthetic):
    dataset = synthetic(FOUR, frames=2)
    dataset.corpus.codes[:, 0] = 0
    kept = with_learnable_targets(dataset).corpus
    assert kept.targets == ["noise"]
    assert kept.notes[0].endswith("have the same label: AU01.")


def test_people_whom_a_bundle_has_seen_are_neither_scored_nor_counted(synthetic, tmp_path):
    disfa = synthetic({"SN001": 0, "SN002": 0}, frames=10, layout="disfa")
    models = {"ours": Trainer(relabelled(disfa, np.copy)).bundle(QUICK, {})}
    assert "SN001" not in json.dumps(models["ours"].card)
    posed = Given(synthetic({"SN001": 0, "SN003": 0}, frames=10, layout="disfa+"))
    for keep_known, people in (False, 1), (True, 2):
        report = runs.evaluate(posed, models, tmp_path, keep_known=keep_known)
        assert report.data["scores"]["people"] == report.data["corpus"]["people"] == people
        assert report.data["corpus"]["frames"] == 10 * people
        assert "SN001" in report.notes[-1]
        assert "Not scored, because ours lacks them: noise." in report.notes
    with pytest.raises(CorpusError, match="trained on all of these people"):
        runs.evaluate(Given(disfa), models, tmp_path)


def test_a_person_is_known_by_any_of_their_files_under_any_name(synthetic, base, tmp_path):
    def named(*people):
        dataset = synthetic(dict.fromkeys(people, 0), frames=10)
        paths = [tmp_path / f"{row}.jpg" for row in range(20)]
        items = [i._replace(path=p) for i, p in zip(dataset.corpus.items, paths, strict=True)]
        return replace(dataset, corpus=replace(dataset.corpus, items=items))

    (tmp_path / "13.jpg").write_bytes(b"a face")
    card = {"training": {"files": [hashlib.sha256(b"a face").hexdigest()[:10]]}}
    assert known_people([card], named("W", "X").corpus) == ["X"]
    for made in Trainer(named("W", "X")).bundle(ONE, {}), Adapter(base, named("W", "X")).bundle():
        assert known_people([made.card], named("Y", "Z").corpus) == ["Z"]
    heir = Trainer(synthetic(FOUR), replace(base, card=card), keep_base=True).bundle(ONE, {})
    assert known_people([heir.card], named("Y", "Z").corpus) == ["Z"]


def test_training_keeps_the_other_targets_and_none_of_their_scores(synthetic, base, tmp_path):
    lab = relabelled(synthetic(EIGHT, frames=10), np.copy, "AU43")
    runs.train(Given(lab), runs.TrainingPlan(base, ONE, None, keep_base=True), tmp_path)
    bundle = load_bundle(tmp_path)
    assert bundle.card["targets"] == {
        "AU01": f"model {base.id}, unchanged",
        "AU43": "trained on manifest",
        "noise": f"model {base.id}, unchanged",
    }
    assert "score" not in json.dumps(bundle.card)
    np.testing.assert_array_equal(bundle.rest, base.rest)
    np.testing.assert_array_equal(
        *(predict_with(b, synthetic(FOUR)).values for b in (base, bundle))
    )


@pytest.mark.parametrize(
    ("settings", "verdict", "advice"),
    [
        (replace(ONE, from_base=True), "better", "To serve"),
        (replace(ONE, features=("shape",)), "worse", "Keep using the base model"),
    ],
)
def test_training_says_which_model_is_better(synthetic, base, tmp_path, settings, verdict, advice):
    lab = relabelled(synthetic(dict.fromkeys(EIGHT, -1.5), frames=15), np.copy)
    report = runs.train(Given(lab), runs.TrainingPlan(base, settings, "2"), tmp_path)
    comparison = report.data["others"][0]["comparison"]
    assert comparison["verdicts"] == {"AU01": verdict}
    before = score_matrix(lab.corpus.labels, predict_with(base, lab).values, ["icc"])[0, 0]
    after = report.data["scores"]["mean"]["icc"].value
    assert comparison["difference"]["mean"]["icc"].value == pytest.approx(after - before)
    assert advice in report.conclusion


def test_a_fresh_fit_beside_a_base_also_reads_faces_calibrated_to_the_bases_rest(synthetic, base):
    lab = relabelled(synthetic(dict.fromkeys(EIGHT, 2)), np.copy, "AU43")
    base = replace(base, rest=base.rest + 20 * (np.arange(N_MEASURES) == HOG.start))
    bundle = Trainer(lab, base, keep_base=True).bundle(ONE, {})
    faces, labels = lab.descriptors[np.arange(320)], lab.corpus.labels[:, 0]
    calibrated = faces + resting_offset(faces[labels == 0, :N_MEASURES].mean(axis=0), bundle.rest)
    for seen in faces, calibrated:
        assert np.abs(predict([bundle.regressors["AU43"]], seen)[:, 0] - labels).mean() < 0.4


def test_a_fresh_fit_replaces_the_base_only_where_it_is_clearly_better(synthetic, base):
    lab = synthetic({f"P{n}": 0 for n in range(12)}, frames=20)
    other = lab.descriptors[np.arange(240)][:, [HOG.start + 7]].clip(0)
    settings = replace(ONE, from_base=True)
    for codes, is_fresh in (other, True), (lab.corpus.codes[:, :1], False):
        card = Trainer(relabelled(lab, lambda _, c=codes: c), base).bundle(settings, {}).card
        assert card["targets"]["AU01"].startswith("trained") == is_fresh


def test_presence_is_scored_as_presence_and_never_flattens_an_intensity(synthetic, base, tmp_path):
    graded = synthetic(EIGHT, frames=15)
    lab = relabelled(graded, lambda codes: codes > 0, "AU01_present")
    scores = runs.evaluate(Given(lab), {"base": base}, tmp_path).data["scores"]
    assert scores["mean"]["f1"].value > 0.85
    assert np.isnan([scores["mean"][name].value for name in ("icc", "rmse")]).all()
    trained = Trainer(lab, base, keep_base=True).bundle(replace(ONE, from_base=True), {})
    assert list(trained.regressors) == ["AU01", "AU01_present", "noise"]
    strong = graded.corpus.codes[:, 0] == 5
    partly = relabelled(graded, lambda codes: np.where(codes == 5, UNGRADED, codes))
    for bundle in trained, Adapter(base, lab).bundle(), Adapter(base, partly).bundle():
        assert predict_with(bundle, graded).values[strong, 0].min() > 4


def test_a_base_with_vision_is_tuned_adapted_and_scored_as_it_is_served(synthetic):
    encoder, rng = random_encoder(), np.random.default_rng(0)

    def seen(people):
        dataset = synthetic(people, frames=15)
        descriptors = rng.normal(size=(len(dataset.people), DESCRIPTOR_SIZE)).astype(np.float32)
        descriptors[:, PIXELS] = rng.integers(0, 256, descriptors[:, PIXELS].shape)
        by_pixels = encode(encoder, descriptors * (np.arange(DESCRIPTOR_SIZE) >= PIXELS.start))
        descriptors[:, :N_MEASURES] *= 0.05 * by_pixels[:, 0].std()
        level = (by_pixels[:, :1] - np.median(by_pixels[:, 0])) / by_pixels[:, 0].std()
        return relabelled(
            replace(dataset, descriptors=descriptors), lambda _: (2 * level).clip(0, 5)
        )

    lender = Bundle({}, np.zeros(N_MEASURES), FRONT_END, encoder)
    base = Trainer(seen(EIGHT), lender).bundle(replace(ONE, features=("learned",)), {})
    lab = relabelled(seen(FOUR), lambda codes: codes / 2)
    tuned = Trainer(lab, base, keep_base=True).bundle(replace(ONE, from_base=True), {})
    errors = []
    for bundle in base, tuned, Adapter(base, lab).bundle():
        values, served = predict_with(bundle, lab).values, Predictor(bundle)
        np.testing.assert_allclose(values, [served(d).values for d in lab.descriptors], atol=1e-3)
        errors.append(score_matrix(lab.corpus.labels, values, ["rmse"])[0, 0])
    assert max(errors[1:]) < 0.7 * errors[0]
    mixed = Trainer(lab, base, keep_base=True).bundle(ONE, {})
    assert mixed.rest.any()  # Nothing in such a base depends on its resting face.


def test_adapting_helps_a_new_person_and_changes_only_the_references(synthetic, base):
    newcomer = synthetic({"E": 1.5}, frames=60)
    adapter = Adapter(base, newcomer)
    before, after = (
        score_matrix(newcomer.corpus.labels, readings.values, ["rmse"])[:2, 0]
        for readings in (predict_with(base, newcomer), adapter.check())
    )
    assert after[0] < 0.7 * before[0]
    assert after[1] > 0.9 * before[1]  # Noise cannot gain unless a frame predicts itself.
    adapted = adapter.bundle()
    old, new = base.regressors["AU01"], adapted.regressors["AU01"]
    np.testing.assert_array_equal(new.projection, old.projection)
    assert len(new.labels) == len(old.labels) + 60
    assert "score" not in json.dumps(adapted.card)


@pytest.mark.parametrize("people", [np.repeat(range(10), 2), np.repeat([0], 20)])
def test_each_half_of_the_self_check_has_both_classes(people):
    labels = np.tile([0, 3], 10) if people.any() else np.repeat([0, 3], 10)
    first = halves(people, labels)
    assert sorted(labels[first]) == sorted(labels[~first])


def test_adapting_names_the_targets_that_it_cannot_add(synthetic, base, tmp_path):
    lab = synthetic({"E": 1.5}, frames=60)
    lab = replace(lab, corpus=replace(lab.corpus, targets=["AU01", "AU43"]))
    report = runs.adapt(Given(lab), base, tmp_path, weight=30)
    assert report.notes[-1].startswith("Left out, because the model lacks them: AU43.")
    assert report.data["others"][0]["comparison"]["verdict"] in ("better", "lower error")


def test_each_comparison_changes_one_thing():
    for rows in plan(DEFAULT, learned=True).values():
        named = {row.name: row.variant for row in rows}
        for row in (row for row in rows if row.against and "All " not in row.name):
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
    assert both["cc_gain"].value == pytest.approx(gain, abs=1e-3)

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from risorius.aus import AU_NAMES
from risorius.intervals import interval
from risorius_training.evaluation.public.measuring import FLAGS, MeasuredSet
from risorius_training.evaluation.public.scores import score

AUS = list(AU_NAMES)
CLASSES = ["neutral", "happiness", "surprise", "anger", "sadness", "disgust", "fear"]


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setitem(interval.__kwdefaults__, "n_resamples", 40)


def random_values(n=210):
    rng = np.random.default_rng(0)
    values = pd.DataFrame(rng.uniform(0, 5, (n, len(AUS))).round(1), columns=AUS)  # With ties.
    return values.assign(
        expression=np.resize(CLASSES, n),
        person=np.arange(n) // 21,
        rated_intensity=rng.uniform(1, 9, n).round(),
    )


def measured(values, mirrored=None):
    faces = pd.DataFrame(False, values.index, list(FLAGS))
    aus = [au for au in AUS if au in values]
    return MeasuredSet(aus, values, len(values), faces, values, mirrored)


def headline(tables):
    return {row["score"]: row for row in tables["headline"]}


def reference_auc(values, au, higher, lower):
    both = values[values.expression.isin([*higher, *lower])]
    return roc_auc_score(both.expression.isin(higher), both[f"AU{au:02}"])


def test_still_contrast_and_rest_level_match_scikit_learn():
    values = random_values()
    pairs = {
        "happiness": [6, 12, 25],
        "surprise": [1, 2, 5, 26],
        "anger": [4, 7, 9, 10],
        "sadness": [1, 4, 15, 17],
    }
    aucs = [reference_auc(values, au, [e], ["neutral"]) for e, aus in pairs.items() for au in aus]
    neutral = values.loc[values.expression == "neutral", AUS].drop(
        columns=["AU18", "AU24", "AU27", "AU28"]
    )
    scores = headline(score({"ferplus": measured(values)}))
    assert scores["still_contrast"]["value"] == pytest.approx(np.mean(aucs))
    assert scores["rest_level"]["value"] == pytest.approx(neutral.to_numpy().mean())


def test_clip_scores_match_scikit_learn_and_scipy():
    values = random_values()
    tables = score({"pedfe": measured(values)})
    brow = next(row for row in tables["clip_contrast"] if row["au"] == "AU04")
    assert brow["value"] == pytest.approx(
        reference_auc(values, 4, ["anger", "disgust", "sadness"], ["happiness", "surprise"])
    )
    pairs = {
        "happiness": ["AU06", "AU12"],
        "surprise": ["AU02", "AU26"],
        "disgust": ["AU04", "AU09"],
    }
    correlations = [
        spearmanr(own[au], own.rated_intensity).statistic
        for expression, own in values.groupby("expression")
        for au in pairs.get(expression, [])
    ]
    assert headline(tables)["rated_intensity"]["value"] == pytest.approx(np.mean(correlations))


def test_repeating_each_persons_clips_does_not_narrow_the_interval():
    values = random_values()
    once, fivefold = (
        headline(score({"pedfe": measured(own)}))["clip_contrast"]
        for own in (values, pd.concat([values] * 5, ignore_index=True))
    )
    assert once["low"] < once["value"] < once["high"]
    assert (fivefold["low"], fivefold["high"]) == pytest.approx((once["low"], once["high"]))


def test_a_bundle_with_fewer_aus_is_not_compared_with_openface():
    values = random_values().drop(columns=["AU07", "AU10"])
    still = headline(score({"ferplus": measured(values)}))["still_contrast"]
    assert (still["parts"], still["openface"]) == ("13 of 15", None)
    assert 0 < still["value"] < 1


def test_groups_and_mirror_difference_by_hand():
    values = pd.DataFrame(
        {
            "person": [4, 4, 8, 8],
            "expression": ["neutral", "smiling"] * 2,
            "gender": ["female", "female", "male", "male"],
            "ethnicity": "white",
            "AU12": [0.5, 3.0, 2.0, 1.0],
        }
    )
    mirrored = pd.DataFrame({"AU12": [1.0, 2.0]}, index=[0, 3])  # Two were not found mirrored.
    tables = score({"london": measured(values, mirrored)})
    groups = {r["group"]: (r["people"], r["smile"], r["rest_level"]) for r in tables["groups"]}
    assert groups["female"] == (1, 1.0, 0.5)
    assert groups["male"] == (1, 0.0, 2.0)
    assert groups["white"] == (2, 0.75, 1.25)
    assert tables["mirror"][-1] == {"au": "mean", "difference": 0.75}

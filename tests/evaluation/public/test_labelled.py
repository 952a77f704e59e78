import numpy as np
import pandas as pd
import pytest

from risorius.aus import AU_NAMES
from risorius_training.corpora.held_out import is_held_out
from risorius_training.corpora.model_labelled import LABELLED_SETS, read_labels
from risorius_training.evaluation.public import labelled

AUS = list(AU_NAMES)


def judged(labels, found, **traits):
    labels, found = (
        pd.DataFrame(np.c_[(values,) * len(AUS)], columns=AUS) for values in (labels, found)
    )
    return labelled.Judged(labels.assign(person=labels.index, **traits), found, len(labels))


def test_scores_by_hand():
    own = judged([0, 0, 0, 0, 1, 1.5, 2, 2, 4, np.nan], [0, 0.9, 1, 0, 3, 1, 0.5, 2, 3, 5])
    scores = {name: estimate.value for name, estimate, _ in labelled.headline("photo", own)}
    assert scores["photo_false_alarms"] == 1 / 4
    assert scores["photo_slight_seen"] == pytest.approx(2 / 3)
    # Shrout and Fleiss's own form, from the two-way analysis of variance.
    table = np.c_[own.labels["AU12"], own.found["AU12"]][:-1]
    between = 2 * table.mean(axis=1).var(ddof=1)
    residuals = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
    error = np.square(residuals).sum() / (len(table) - 1)
    assert scores["photo_icc"] == pytest.approx((between - error) / (between + error))
    levels = labelled.by_level("photo", own)
    assert (levels["label 1"], levels["label 4"]) == (3, 3)


def test_the_lag_is_that_of_the_lowest_large_group():
    rng = np.random.default_rng(0)
    labels, ages = (
        rng.integers(0, 4, 405),
        np.repeat(["3-9", "more than 70", "30-39"], [200, 200, 5]),
    )
    found = labels + rng.normal(size=405) * np.repeat([0.1, 1, 0], [200, 200, 5])
    found[-5:] = 3 - labels[-5:]
    groups = labelled.by_group(judged(labels, found, age=ages, gender="a", race="b"))
    iccs = {row["group"]: row["icc"] for row in groups}
    assert iccs["30-49"] < iccs["50 and over"] < iccs["all"] < iccs["under 10"]
    assert labelled.group_lag(groups) == iccs["all"] - iccs["50 and over"]


@pytest.mark.parametrize("name", LABELLED_SETS)
def test_the_projects_labels_are_in_range_and_split_by_person(name):
    train, scored = (read_labels(name, split) for split in ("train", "score"))
    both = pd.concat([train, scored])
    assert not both.duplicated(["path", "frame"]).any()
    assert both[AUS].stack().dropna().between(0, 5).all()
    assert both[["valence", "arousal"]].abs().max(axis=None) <= 1
    if name == "fairface":
        assert (both["path"].str.startswith("val/") == (both["split"] == "score")).all()
    else:
        assert [is_held_out(name, one) for one in both["subject"]] == list(both["split"] == "score")

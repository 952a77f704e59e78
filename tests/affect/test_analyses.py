import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from risorius_training.affect import analyses
from risorius_training.affect.comparison import Entry
from risorius_training.affect.inputs import APPEARANCE, SHAPE
from risorius_training.affect.tables import score_sections
from risorius_training.evaluation import metrics
from risorius_training.evaluation.metrics import recalls


def test_correspondence_recovers_a_known_relation_despite_missing_codes():
    rng = np.random.default_rng(0)
    aus = rng.integers(2, size=(500, 3)).astype(float)
    valence = aus @ [-0.3, 0.5, 0] + rng.normal(0, 0.05, 500)
    aus[:20, 0] = valence[20:40] = np.nan
    names = ["AU04", "AU12", "AU25"]
    [section] = analyses.correspondence(
        aus, names, valence[:, None], ["valence"], np.arange(500) % 9
    )
    [row] = section.records()
    assert [row[name] for name in names] == pytest.approx([-0.3, 0.5, 0], abs=0.02)
    assert row["Frames"] == 460
    assert row["R2 on new people"] > 0.9


def test_neighbours_cannot_lean_on_a_persons_own_frames():
    people = np.repeat(range(10), 8)
    values = people[:, None] + np.random.default_rng(0).normal(0, 0.01, (80, 1))
    assert not (analyses.classify_by_neighbours(values, people % 2, people) == people % 2).any()


def test_neighbours_scale_each_feature_by_its_quantiles():
    rng = np.random.default_rng(0)
    classes = np.arange(200) % 2
    values = np.column_stack([1e-3 * (classes + rng.normal(0, 0.1, 200)), rng.normal(0, 1e3, 200)])
    values[0, 0] = 1e6
    assert (
        np.mean(analyses.classify_by_neighbours(values, classes, np.arange(200) // 10) == classes)
        > 0.95
    )


def test_the_mean_recall_is_the_balanced_accuracy():
    truth, chosen = np.random.default_rng(0).choice(3, (2, 100), p=[0.6, 0.3, 0.1])
    *each, mean = recalls(truth, chosen, 4)
    assert mean == pytest.approx(balanced_accuracy_score(truth, chosen))
    assert np.isnan(each[3])


def test_tables_score_shared_frames_beside_the_papers_rows_and_group_by_shape_alone():
    rng = np.random.default_rng(0)
    labels = rng.normal(size=(600, 3))
    shaped = labels + rng.normal(size=(600, 3)) * [0.3, 1.4, 5]
    gappy = np.where(np.arange(600)[:, None] < 100, np.nan, labels)
    entries = [Entry(SHAPE, "a", shaped), Entry(APPEARANCE, "b", gappy)]
    targets = ["AU06", "AU12", "AU17"]
    icc, groups, mse = score_sections(entries, labels, np.arange(600) % 6, targets, "bp4d", "x")
    assert icc.rows[0][2] == pytest.approx(metrics.icc(labels[100:, 0], shaped[100:, 0]))
    assert icc.rows[-1][1:5] == ["EMOCA+GRU (paper)", 0.73, 0.86, 0.27]
    assert [(row[0][0], row[1]) for row in groups.rows] == list(zip("123", targets, strict=True))
    assert mse.records()[1]["Avg."] == 0

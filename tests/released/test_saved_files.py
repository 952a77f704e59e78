"""What 0.1.0 saved still opens and means the same. Never regenerate the files in `data/`.

The bundle has random weights over every kind of feature, and two small GRUs.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import risorius
from risorius.features import FRONT_END, HIDDEN, HOG, POSE, SHAPE
from risorius_models.bundle import load_bundle, save_bundle

DATA = Path(__file__).with_name("data")
RENDERS = Path(__file__).parents[1] / "data" / "renders"
VALUES = json.loads((DATA / "values.json").read_bytes())
OUTPUTS = ["sides", "gaze", "coefficients", "affect", "expression"]


@pytest.fixture(scope="module")
def old_analyzer():
    return risorius.Analyzer(DATA / "bundle-1")


def picture(name):
    return (RENDERS / f"{name}.jpg").read_bytes()


def numbers(tree):
    if not isinstance(tree, dict):
        return {(): tree}
    return {(key, *at): value for key in tree for at, value in numbers(tree[key]).items()}


@pytest.mark.parametrize(
    ("part", "tolerance"), [(SHAPE, 1e-3), (HOG, 0.05), (HIDDEN, 0.02), (POSE, 0.02)]
)
def test_front_end_gives_the_released_descriptor(old_analyzer, part, tolerance):
    [face] = old_analyzer.stream().observe(picture("left_smile")).faces
    assert FRONT_END == "mediapipe-0.10.21-attention/1"
    released = np.load(DATA / "descriptor.npy")
    np.testing.assert_allclose(face.descriptor[part], released[part], atol=tolerance)


@pytest.mark.parametrize("kind", VALUES)
@pytest.mark.parametrize("name", VALUES["plain"])
def test_bundle_and_baseline_give_the_released_values(old_analyzer, kind, name):
    baseline = risorius.Baseline.load(DATA / "baseline-1.json") if kind == "calibrated" else None
    [face] = old_analyzer.analyze(picture(name), baseline=baseline, outputs=OUTPUTS)["faces"]
    released = VALUES[kind][name]
    assert list(face["gaze"].values()) == pytest.approx(list(released["gaze"].values()), abs=0.11)
    for output in released.keys() - {"gaze"}:
        assert numbers(face[output]) == pytest.approx(numbers(released[output]), abs=0.01)


def test_bundle_keeps_its_id_when_saved_again(tmp_path):
    save_bundle(load_bundle(DATA / "bundle-1"), tmp_path / "again")
    released = json.loads((DATA / "bundle-1" / "manifest.json").read_bytes())
    assert load_bundle(tmp_path / "again").id == released["id"]


def test_baseline_is_saved_again_as_it_was(tmp_path):
    risorius.Baseline.load(DATA / "baseline-1.json").save(tmp_path / "again.json")
    again, released = (
        path.read_bytes() for path in (tmp_path / "again.json", DATA / "baseline-1.json")
    )
    assert json.loads(again) == json.loads(released)


def test_a_new_baseline_serves_an_old_bundle_as_an_old_one_does(analyzer, old_analyzer):
    baseline = analyzer.baseline(picture("rest"))
    [face] = old_analyzer.analyze(picture("left_smile"), baseline=baseline)["faces"]
    assert face["aus"] == pytest.approx(VALUES["calibrated"]["left_smile"]["aus"], abs=0.01)

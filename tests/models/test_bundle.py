import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from risorius_models.bundle import (
    Bundle,
    BundleError,
    Encoder,
    Regressor,
    Temporal,
    load_bundle,
    save_bundle,
)


def make_bundle(seed=0):
    rng = np.random.default_rng(seed)

    def regressor():
        shapes = [(3,), (3,), (2, 3), (9, 2), (9,), (9,)]
        return Regressor([4, 40_000, 7], *(rng.uniform(0.1, 2, shape) for shape in shapes))

    weights = (rng.normal(size=(500, 40)).astype(np.float16), rng.normal(size=(40, 2)))
    return Bundle(
        regressors={"AU12": regressor(), "../pain é": regressor()},
        rest=rng.normal(size=500),
        front_end="front-1",
        encoder=Encoder(weights, (np.zeros(40), np.ones(2)), ("a", "b")),
        temporal={"affect": Temporal(b"graph", {"inputs": ("a",), "rate": 25})},
        card={"name": "test"},
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def edit_manifest(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture
def saved(tmp_path):
    save_bundle(make_bundle(), tmp_path / "model")
    return tmp_path / "model"


def test_a_bundle_comes_back_exactly(saved):
    before, after = make_bundle(), load_bundle(saved)
    assert (after.id, after.card, after.front_end) == (before.id, before.card, "front-1")
    assert list(after.regressors) == ["AU12", "../pain é"]
    assert after.temporal["affect"].onnx == b"graph"
    for name, array in vars(before.regressors["AU12"]).items():
        np.testing.assert_array_equal(getattr(after.regressors["AU12"], name), array, strict=True)
    for old, new in zip(before.encoder.weights, after.encoder.weights, strict=True):
        np.testing.assert_array_equal(new, old, strict=True)


def test_half_precision_weights_take_two_bytes_each(saved):
    assert next(saved.glob("encoder-*")).stat().st_size < 500 * 40 * 2 + 2000


def test_the_same_bundle_gives_the_same_bytes(saved, tmp_path):
    save_bundle(load_bundle(saved), tmp_path / "again")
    assert contents(tmp_path / "again") == contents(saved)


def test_the_id_covers_the_model_but_not_the_card():
    bundle = make_bundle()
    assert replace(bundle, card={}).id == bundle.id
    changes = [{"rest": bundle.rest + 1}, {"encoder": None}, {"temporal": {}}, {"front_end": "x"}]
    assert len({bundle.id, *(replace(bundle, **change).id for change in changes)}) == 5


def test_replacing_a_bundle_keeps_the_users_files_and_drops_its_own(saved, tmp_path):
    (saved / "notes.txt").write_text("mine")
    save_bundle(make_bundle(1), saved)
    save_bundle(make_bundle(1), tmp_path / "fresh")
    assert contents(saved) == contents(tmp_path / "fresh") | {"notes.txt": b"mine"}


@pytest.mark.parametrize("name", ["thesis.tex", "manifest.json"])
def test_a_folder_that_is_no_bundle_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(BundleError, match="is not a bundle"):
        save_bundle(make_bundle(), tmp_path)
    assert contents(tmp_path) == {name: b"{}"}


@pytest.mark.parametrize("method", ["write_bytes", "replace"])
@pytest.mark.parametrize("calls", range(4))
def test_an_interrupted_save_leaves_the_old_bundle(saved, monkeypatch, method, calls):
    real, allowed = getattr(Path, method), iter(range(calls))

    def interrupted(*args):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        return real(*args)

    monkeypatch.setattr(Path, method, interrupted)
    with pytest.raises(KeyboardInterrupt):
        save_bundle(make_bundle(1), saved)
    assert load_bundle(saved).id == make_bundle().id


def test_a_failed_first_save_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "write_bytes", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        save_bundle(make_bundle(), tmp_path / "model")
    assert not list((tmp_path / "model").iterdir())


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda f: next(f.glob("regressors-*")).write_bytes(b"PK"), "does not match its checksum"),
        (lambda f: next(f.glob("temporal-*")).unlink(), r"\.onnx is missing"),
        (lambda f: (f / "manifest.json").write_text('{"format'), "is not JSON"),
        (lambda f: (f / "manifest.json").unlink(), "has no manifest.json"),
        (lambda f: edit_manifest(f, format_version=3), "has format 3.*upgrade"),
        (lambda f: edit_manifest(f, targets=["AU01", "AU02"]), "no longer matches its id"),
        (lambda f: edit_manifest(f, targets=["a", "b", "c"]), "it lacks '2.features'"),
        (lambda f: edit_manifest(f, temporal=3), "is damaged"),
        (shutil.rmtree, "is not a folder"),
    ],
)
def test_a_damaged_or_newer_bundle_is_refused_with_the_reason(saved, damage, reason):
    damage(saved)
    with pytest.raises(BundleError, match=reason):
        load_bundle(saved)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"mean": np.zeros(4)}, r"mean should have shape \(3,\)"),
        ({"labels": np.full(9, np.nan)}, "labels should be finite"),
        ({"scale": np.zeros(3)}, "above zero"),
    ],
)
def test_a_regressor_that_could_give_nan_cannot_be_made(change, reason):
    with pytest.raises(ValueError, match=reason):
        replace(make_bundle().regressors["AU12"], **change)


def test_savers_into_one_folder_leave_one_whole_bundle(tmp_path):
    bundles = [make_bundle(seed) for seed in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda bundle: save_bundle(bundle, tmp_path / "model"), bundles))
    assert load_bundle(tmp_path / "model").id in {bundle.id for bundle in bundles}

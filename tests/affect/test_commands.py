import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import affect_corpora as made
from random_gru import random_model
from rendered_corpora import N_FRAMES, people
from risorius import Analyzer
from risorius.errors import BadOption
from risorius_models.bundle import load_bundle, save_bundle
from risorius_training.cli import app

# One recipe and one width of input throughout, so that JAX compiles each direction once.
QUICK = "--preset quick --updates 14"


@pytest.fixture
def run(tmp_path, face_cache, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RISORIUS_CACHE_DIR", str(face_cache))

    def tables(line):
        arguments = ["affect", *line.split(), "--workers=1", "-o", "out"]
        assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
        report = tmp_path / "out/report.json"
        return json.loads(report.read_text())["tables"] if report.exists() else None

    return tables


def test_compare_sets_methods_beside_the_paper(run, sewa):
    [rows] = run(f"compare {sewa} -i learned --methods causal,irkr --folds 2 {QUICK}").values()
    assert [row["Model"] for row in rows] == [
        *("learned+GRU, causal", "learned+IRKR"),
        *("EmoFAN+GRU (paper)", "EMOCA+GRU (paper)"),
    ]
    assert min(row["valence"] for row in rows[:2]) > 0.5


def test_compare_tells_an_input_that_knows_from_one_that_does_not(run, sewa, tmp_path):
    ratings = made.true_ratings()
    noise = np.random.default_rng(0).normal(size=ratings.shape)
    for name, values in ("knowing", ratings), ("noise", noise):
        (tmp_path / name).mkdir()
        for clip, own in zip(sorted(sewa.iterdir()), values.reshape(-1, N_FRAMES, 2), strict=True):
            np.save(tmp_path / name / f"{clip.name}.npy", own)
    inputs = "-i vectors:knowing -i vectors:noise"
    [rows] = run(f"compare {sewa} {inputs} --methods irkr --test-people 902,904").values()
    assert rows[0]["Avg."] > 0.8
    assert rows[1]["Avg."] < 0.5


def test_train_takes_over_one_output_and_leaves_the_other(run, sewa, tmp_path):
    base = replace(load_bundle(), temporal={"both": random_model("causal")})
    save_bundle(base, tmp_path / "base")
    run(f"train {sewa} --model base {QUICK}")
    shots = sorted(people()[0], key=lambda shot: shot[1][12])
    (calm, smiling), (_, before) = (
        [analyzer.analyze(shots[at][0], outputs="affect,expression")["faces"][0] for at in (0, -1)]
        for analyzer in (Analyzer(tmp_path / "out"), Analyzer(base))
    )
    assert calm["affect"]["valence"] < -0.1
    assert smiling["affect"]["valence"] > calm["affect"]["valence"] + 0.2
    assert smiling["expression"] == before["expression"]


def test_what_the_service_cannot_run_is_refused_early(run, sewa):
    with pytest.raises(BadOption, match="--export"):
        run(f"train {sewa} -i vectors:.")


def test_correspondence_uses_the_corpus_codes(run, tmp_path):
    tables = run(f"correspondence {made.aff_wild2(tmp_path / 'corpus')}")
    by_class = {row["Target"]: row["AU12_present"] for row in tables["Classes from AUs"]}
    assert by_class == {"neutral": -1, "anger": 0, "happiness": 1}
    assert (tmp_path / "out/report.html").read_text().count("data:image/png") == 2


def test_correspondence_measures_aus_where_none_are_coded(run, sewa):
    [rows] = run(f"correspondence {sewa}").values()
    assert [row["Target"] for row in rows] == ["valence", "arousal"]
    assert list(rows[0])[3:] == list(load_bundle().regressors)


def test_neighbours_tell_smiles_by_their_coefficients(run, tmp_path):
    [rows] = run(f"neighbours {made.cfee(tmp_path / 'corpus')} -i coefficients").values()
    assert rows[-1]["Correct"] > 0.75
    with pytest.raises(BadOption, match="--overwrite"):
        run("neighbours corpus")

import json
import subprocess
import sys

import cv2
import pytest
from typer.testing import CliRunner

import rendered_corpora as made
from risorius import Analyzer
from risorius.errors import BadOption
from risorius_models.atomic import InUse, claim_folder
from risorius_models.bundle import BundleError, load_bundle
from risorius_training.cli import app


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A folder in which a real process has trained on a corpus in DISFA's layout."""
    folder = tmp_path_factory.mktemp("lab")
    made.disfa(folder / "DISFA")
    command = "train DISFA -o model --folds 3 --targets au12,au25 --max-features 20 --lambda auto"
    main = "from risorius_training.cli import main; main()"
    arguments = [sys.executable, "-c", main, *command.split(), "--cache=cache", "--workers=1"]
    done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert "The trained model against the base model" in done.stdout
    return folder


@pytest.fixture
def run(lab, monkeypatch):
    monkeypatch.chdir(lab)
    monkeypatch.setenv("RISORIUS_CACHE_DIR", str(lab / "cache"))
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout


def test_one_command_gives_tables_and_a_bundle_that_the_service_loads(lab):
    report = json.loads((lab / "model/report.json").read_text())
    assert report["scores"]["mean"]["cc"]["value"] > 0.6
    assert "customary three folds" in report["protocol"]
    assert report["paper"]["AU12"]["cc"] == 0.832
    shots = sorted(made.people()[0], key=lambda shot: shot[1][25])
    analyzer = Analyzer(lab / "model")
    shut, parted = (analyzer.analyze(shots[at][0])["faces"][0]["aus"] for at in (0, -1))
    assert list(shut) == list(load_bundle().regressors)
    assert "affect" in analyzer.analyze(shots[0][0], outputs="affect")["faces"][0]
    assert parted["AU25"] > shut["AU25"] + 1


def test_evaluate_scores_another_corpus_without_the_people_in_both(lab, run):
    made.disfa_plus(lab / "posed")
    said = run("evaluate posed --model model --model default -o x --workers 1")
    assert "trained on them: SN001, SN003." in said
    assert "24 labelled frames of 2 people" in said
    assert "model against default" in said
    report = json.loads((lab / "x/report.json").read_text())
    assert (report["scores"]["people"], report["corpus"]["people"]) == (2, 2)
    assert report["others"][0]["model"] == load_bundle().id


def test_adapt_keeps_everything_but_the_references(lab, run):
    assert "The adapted model against the base model" in run(
        "adapt DISFA -o adapted --targets AU12"
    )
    default, adapted = load_bundle(), load_bundle(lab / "adapted")
    grown = {
        n: len(r.labels) - len(default.regressors[n].labels) for n, r in adapted.regressors.items()
    }
    assert grown == dict.fromkeys(default.regressors, 0) | {"AU12": 48}
    assert adapted.temporal == default.temporal


def test_the_switches_reach_the_model_and_inspect_draws_what_it_uses(lab, run):
    switches = "--features shape --one-shot --selection correlation --lambda 0 --max-features 5"
    switches += " --only-trained"
    run(f"train DISFA -o shape --preset paper --no-evaluate --targets AU25 {switches}")
    bundle = load_bundle(lab / "shape")
    assert (list(bundle.regressors), bundle.temporal, bundle.encoder) == (["AU25"], {}, None)
    assert bundle.regressors["AU25"].projection.all()
    assert "AU25: 5 triplet (100%), 0 HOG" in run("inspect --model shape -o shape.png")
    blue, _, red = cv2.imread(str(lab / "shape.png")).astype(int).transpose(2, 0, 1)
    assert (blue - red > 100).sum() > 100


def test_prepare_counts_the_labels(run):
    active = (made.true_labels()[:, 1] > 0).sum()
    assert f"AU12: 48 coded, {active} active" in run("prepare DISFA")


def test_a_second_run_into_a_folder_in_use_is_refused(lab, run):
    with claim_folder(lab / "busy"), pytest.raises(InUse, match="another run is writing busy"):
        run("train DISFA -o busy --overwrite")


@pytest.mark.parametrize(
    ("line", "error", "reason"),
    [
        ("train DISFA -o model", BadOption, "already holds .* add --overwrite"),
        ("train DISFA -o DISFA --overwrite", BundleError, "is not a bundle"),
        ("evaluate DISFA -o model/report.json/x", BadOption, "is a file"),
        ("train DISFA -o new --folds 5", BadOption, "cannot split 4 people into 5 folds"),
        ("train DISFA -o new --lambda nan", BadOption, "lambda is cv, auto or a number"),
        ("train DISFA -o new --features colour", BadOption, "the kinds of features are"),
        ("inspect -o new.png --targets AU99", BadOption, "the model has no AU99"),
    ],
)
def test_a_mistake_is_refused_before_any_work(lab, run, line, error, reason):
    with pytest.raises(error, match=reason):
        run(line)
    assert not list(lab.glob("new*"))

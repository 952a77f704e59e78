"""The whole recipe, very briefly, on a toy head and on frames of the sample clip."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import risorius
from risorius.decode import read_video
from risorius.features import encode
from risorius_training.cli import app
from risorius_training.default_model import affect
from risorius_training.default_model.batches import PixelBatches
from risorius_training.default_model.folders import Folders
from risorius_training.default_model.shards import read_descriptors, read_pixels

pytest.importorskip("torch", reason="needs the `recipe` dependency group")

from risorius_training.default_model.encoder import join_branches
from risorius_training.default_model.networks import school as schooling
from risorius_training.default_model.recipe import Commission, open_school

ORDER = Commission(n_people=4, effort=0.02, seed=0, pretrained=False)


def run(command, sources, *flags):
    folders = "--ict", sources, "--data", sources, "--work", sources / "work"
    result = CliRunner().invoke(
        app, [command, *map(str, (*folders, *flags))], catch_exceptions=False
    )
    assert result.exit_code == 0
    return result.stdout


@pytest.fixture(scope="module", autouse=True)
def small_batches():
    sizes = {"resnet": (100, 4), "pixels": (5000, 16), "second_term": (4000, 16)}
    sizes |= dict.fromkeys(("dense_teacher", "measures", "specialist"), (3000, 32))
    small = {
        name: replace(getattr(schooling.PLAN, name), steps=steps, batch=batch)
        for name, (steps, batch) in sizes.items()
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(schooling, "PLAN", replace(schooling.PLAN, **small))
        yield


@pytest.fixture(scope="module")
def bundle(sources):
    flags = "--people", 4, "--effort", 0.02, "--no-imagenet", "--labels", sources / "labels"
    run("default", sources, *flags, "-o", sources / "bundle")
    return sources / "bundle"


@pytest.fixture(scope="module")
def school(sources, bundle):
    return open_school(Folders(sources, sources, sources / "work"), sources / "labels", ORDER)


def test_one_command_gives_a_bundle_that_follows_what_it_was_taught(bundle, analyzer):
    made = risorius.Analyzer(bundle)
    assert (made.targets, made.outputs) == (analyzer.targets, analyzer.outputs)
    frames = [frame.image for frame in read_video(risorius.SAMPLE_CLIP, end_s=2)]
    rest, smile = (made.analyze(frames[at], outputs="affect")["faces"][0] for at in (3, 51))
    assert smile["aus"]["AU12"] > rest["aus"]["AU12"] + 1
    assert smile["affect"]["valence"] > rest["affect"]["valence"]


def test_held_out_people_and_those_set_aside_train_nothing(school):
    corpus = school.corpus
    assert {p for p in corpus.people if p.startswith("london")} == {"london-001", "london-002"}
    assert set(corpus.datasets[corpus.set_aside]) == {"fairface", "pedfe", "transfers", "renders"}
    assert not school.lessons.chances[corpus.set_aside].any()
    assert not set(corpus.people[corpus.set_aside]) & set(corpus.people[~corpus.set_aside])


def test_a_second_run_resumes_and_the_service_computes_what_pytorch_did(school, bundle):
    encoder, gains = join_branches(school)
    saved = risorius.Analyzer(bundle).bundle.encoder
    np.testing.assert_array_equal(encoder.biases[-1], saved.biases[-1])
    rows = np.flatnonzero(school.corpus.set_aside)
    served = encode(saved, read_descriptors(school.corpus.shards.all, rows))[:, : len(gains)]
    measures, pixels = school.measures_branch.generalist, school.pixel_branch.generalist
    trained = 0.4 * measures.set_aside + 0.6 * pixels.set_aside
    np.testing.assert_allclose(served, gains * trained[:, : len(gains)], atol=0.03)


def test_a_mirrored_face_has_its_sides_and_gaze_mirrored(school):
    outputs, lessons = school.corpus.outputs, school.lessons
    moved = outputs.at(["AU12_lead", "gaze_yaw", "coefficient/mouthSmile_L", "AU12"])
    targets = np.zeros_like(lessons.targets)
    targets[:, moved] = 1
    pixels = np.zeros_like(read_pixels(school.corpus.shards.all))
    pixels[:, :, 48:] = 200
    draw = PixelBatches(lessons._replace(targets=targets), pixels, outputs, joined=0)
    faces, drawn, _ = draw(np.random.default_rng(0), 20)
    plain = faces[:, 0, 64, 80] > faces[:, 0, 64, 16]
    assert 0 < plain.sum() < 20
    found = drawn[:, [*moved, *outputs.at(["coefficient/mouthSmile_R"])]]
    np.testing.assert_array_equal(
        found, np.where(plain[:, None], [1, 1, 1, 1, 0], [-1, -1, 0, 1, 1])
    )


def test_a_clips_class_takes_only_what_is_not_neutral():
    clips = pd.DataFrame(
        [("fear", 100, 8), (np.nan, np.nan, np.nan)],
        columns=["expression", "recognised_percent", "rated_intensity"],
    )
    surprised = np.array([[0.2, 0, 0, 0, 0, 0, 0.8]] * 2)
    moved, photo = affect.with_human_classes(surprised, clips)
    np.testing.assert_allclose(moved, [0.2, 0, 0, 0.6, 0, 0, 0.2])
    np.testing.assert_allclose(photo, surprised[1])


def test_check_tries_the_packaged_model_on_renders_and_spoiled_photos(sources):
    scores = json.loads(run("check", sources, "--people", 2, "--probed", 2))
    assert scores["angles"]["roll"]["mean_error_deg"] < 5
    assert scores["spoiled_photos"]["face_mask"]["wrong_without_a_flag"] < 0.3


def test_another_seed_renders_other_clips_into_a_used_folder(sources, monkeypatch):
    monkeypatch.setattr("risorius_training.default_model.clips._SEQUENCE_FPS", 1)
    manifests = []
    for seed in 7, 8:
        run("render", sources, "--people", 1, "--seed", seed, "-o", sources / "clips")
        manifests.append(pd.read_csv(sources / "clips" / "manifest.csv").filter(like="AU"))
    assert not manifests[0].equals(manifests[1])

import base64
import json
import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import risorius
from portraits import scene
from risorius.aus import AU_NAMES
from risorius.decode import decode_picture, read_video
from risorius.errors import BadOption
from risorius_models.bundle import load_bundle, save_bundle
from risorius_training.cli import app
from risorius_training.corpora.public import read_sets
from risorius_training.evaluation.public.measuring import Measurer

PHOTOS = {"a.png": scene(("collins", 200)), "b.png": scene(("hopper", 260)), "c.png": scene()}
INDEXES = {
    "genki/index.csv": "path,smile,yaw,pitch,roll\na.png,1,0,0,0\nb.png,0,0.1,0,0\nc.png,0,0,0,0",
    "ferplus/index.csv": "path,expression\na.png,happiness\nb.png,neutral",
    "pedfe/index.csv": "path,subject,expression,recognised_percent,rated_intensity\n"
    "a.mp4,2,happiness,90,5",
    "london/london_info.csv": "face_id,face_gender,face_eth\n004,female,<b>\n005,male,white",
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    pictures = {
        f"{s}/{name}": p for s in ("genki", "ferplus", "fairface") for name, p in PHOTOS.items()
    }
    pictures["london/neutral_front/004_03.jpg"] = PHOTOS["b.png"]
    pictures["london/smiling_front/004_08.jpg"] = PHOTOS["a.png"]
    for name in (*pictures, *INDEXES):
        (data / name).parent.mkdir(parents=True, exist_ok=True)
    for name, picture in pictures.items():
        cv2.imwrite(data / name, picture)
    for name, text in INDEXES.items():
        (data / name).write_text(text)
    (data / "labels").mkdir()
    plain = dict.fromkeys(AU_NAMES, 0) | {"split": "score", "hidden": "", "blurred": 0}
    plain |= {"expression": "", "second_expression": "", "age": "3-9", "gender": "a", "race": "b"}
    tables = {
        "fairface": {"path": [*PHOTOS], "AU12": [3, 0, 0]},
        "pedfe": {
            "path": "a.mp4",
            "subject": 2,
            "frame": [3, 51],
            "reference": [1, 0],
            "AU12": [0, 4],
        },
    }
    for name, columns in tables.items():
        pd.DataFrame(plain | columns).to_csv(data / "labels" / f"{name}.csv", index=False)
    shutil.copy(risorius.SAMPLE_CLIP, data / "pedfe" / "a.mp4")
    return data


def run(data, out, *flags):
    paths = ["--data", data, "--cache", data / "cache", "-o", out, "--workers", 1]
    paths += ["--labels", data / "labels"]
    return CliRunner().invoke(app, ["score", *map(str, paths), *flags], catch_exceptions=False)


def test_a_clips_value_is_the_90th_percentile_of_what_the_product_gives(data):
    analyzer = risorius.Analyzer()
    stream = analyzer.stream()
    results = [stream.process(f.image, f.timestamp) for f in read_video(risorius.SAMPLE_CLIP)]
    smiles = [face["aus"]["AU12"] for result in results for face in result["faces"]]
    clips = read_sets(data, ["pedfe"])["pedfe"]
    measured = Measurer(analyzer, data / "cache", workers=1).measure_set("pedfe", clips)
    # The cache holds half-precision descriptors.
    assert measured.values["AU12"][0] == pytest.approx(np.percentile(smiles, 90), abs=0.03)


def test_the_command_writes_a_whole_report(data, tmp_path):
    assert run(data, tmp_path).exit_code == 0
    report = json.loads((tmp_path / "report.json").read_text())
    found = {row["set"]: row["face_found"] for row in report["coverage"]}
    assert found == pytest.approx({"genki": 2 / 3, "ferplus": 1, "london": 1, "pedfe": 1}, abs=0.01)
    scores = {row["score"]: row["value"] for row in report["headline"]}
    assert (scores["smile"], scores["clip_contrast"]) == (1, None)
    assert scores["photo_faces_found"] == pytest.approx(2 / 3, abs=1e-3)
    for kind in "photo", "video":
        assert {row["au"]: row["icc"] for row in report[f"{kind}_by_au"]}["AU12"] > 0.9
        assert scores[f"{kind}_false_alarms"] < 0.3
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;" in page
    sheets = [part.split('"')[0] for part in page.split("data:image/jpeg;base64,")[1:]]
    assert len(sheets) == 2 * len(AU_NAMES)
    assert all(decode_picture(base64.b64decode(sheet)).std() > 5 for sheet in sheets)


def test_an_earlier_report_is_kept(data, tmp_path):
    (tmp_path / "report.json").write_text("{}")
    with pytest.raises(BadOption, match="--overwrite"):
        run(data, tmp_path)


def test_an_unknown_set_is_refused(data, tmp_path):
    with pytest.raises(BadOption, match="fairface, pedfe, genki, ferplus, london, got 'disfa'"):
        run(data, tmp_path, "--sets", "disfa")


def test_recorded_scores_reach_the_card_and_leave_the_model_alone(data, tmp_path, analyzer):
    save_bundle(analyzer.bundle, tmp_path / "model")
    flags = "--sets", "genki", "--no-plots", "--no-sheets", "--record"
    assert run(data, tmp_path / "out", "--model", str(tmp_path / "model"), *flags).exit_code == 0
    recorded = load_bundle(tmp_path / "model")
    assert (recorded.id, recorded.card["real_face_scores"]) == (analyzer.bundle.id, {"smile": 1})

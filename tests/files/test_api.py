import json
import re
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

import risorius
from portraits import scene
from random_gru import random_model
from risorius.decode import read_video
from risorius.errors import BadOption, BadVideo

COLLINS, HOPPER, EMPTY = scene(("collins", 240)), scene(("hopper", 240)), scene()


@pytest.fixture
def analyze(analyzer):
    return lambda source, **options: risorius.analyze(source, analyzer=analyzer, **options)


def faces(results):
    return [result["faces"] for result in results]


def test_files_and_arrays_give_what_the_stream_gives(analyze, analyzer):
    options = {"outputs": analyzer.outputs, "calibration": "auto"}
    frames = list(read_video(risorius.SAMPLE_CLIP, end_s=1))
    stream = analyzer.stream(**options)
    expected = faces(stream.process(frame.image, frame.timestamp) for frame in frames)
    assert all(expected)
    assert faces(analyze("sample", end_s=1, **options)) == expected
    _, times, images = zip(*frames, strict=True)
    assert faces(analyze(np.stack(images), timestamps=times, **options)) == expected


def test_a_glob_and_a_videos_frames_give_what_its_name_gives(analyze):
    expected = faces(analyze("sample", end_s=0.2))
    assert faces(analyze(risorius.SAMPLE_CLIP.parent.glob("*.mp4"), end_s=0.2)) == expected
    assert faces(analyze(read_video(risorius.SAMPLE_CLIP, end_s=0.2))) == expected


def test_a_saved_table_and_a_dataframe_have_their_provenance(analyze, analyzer, tmp_path):
    analysis = analyze("sample", end_s=0.1, smoothing=False)
    analysis.save(tmp_path / "a.csv")
    saved = json.loads((tmp_path / "a.csv.provenance.json").read_bytes())
    for made in (saved, analysis.to_dataframe().attrs["provenance"]):
        assert (made["version"], made["model"]) == (risorius.__version__, analyzer.bundle.id)
        assert made["options"]["end_s"] == 0.1 and not made["options"]["smoothing"]
    assert saved["inputs"][0]["bytes"] == risorius.SAMPLE_CLIP.stat().st_size


def test_photos_are_unrelated_and_each_gives_what_one_picture_gives(analyze, analyzer, tmp_path):
    cv2.imwrite(tmp_path / "a.png", COLLINS)
    cv2.imwrite(tmp_path / "b.png", HOPPER)
    expected = faces(map(analyzer.analyze, (COLLINS, HOPPER)))
    assert faces(analyze(tmp_path)) == expected
    assert faces(analyze(HOPPER)) == expected[1:]


def test_a_large_jpeg_gives_what_its_bytes_give(analyze, analyzer, tmp_path):
    cv2.imwrite(tmp_path / "a.jpg", cv2.resize(COLLINS, (2880, 1440)))
    [result] = analyze(tmp_path / "a.jpg")
    assert result["size"] == [2880, 1440] and result["faces"]
    assert result["faces"] == analyzer.analyze((tmp_path / "a.jpg").read_bytes())["faces"]


def test_every_frame_has_a_row_and_no_face_is_never_zeros(analyze):
    both = scene(("collins", 120), ("hopper", 340))
    table = analyze([both, EMPTY, both], fps=10, max_faces=2).to_dataframe()
    assert table[["frame", "success"]].to_numpy().tolist() == [
        [0, 1],
        [0, 1],
        [1, 0],
        [2, 1],
        [2, 1],
    ]
    assert table.timestamp.tolist() == [0, 0, 0.1, 0.2, 0.2]
    assert table.loc[2].dropna().index.tolist() == ["source", "frame", "timestamp", "success"]
    assert table.drop(index=2).filter(regex="_r$").notna().all(axis=None)


def test_all_formats_hold_the_same_values(analyze, analyzer, tmp_path):
    analysis = analyze([EMPTY, COLLINS, COLLINS], outputs=analyzer.outputs)
    for suffix in ("csv", "parquet", "jsonl"):
        analysis.save(tmp_path / f"out.{suffix}")
    table = analysis.to_dataframe()
    numbers = table.select_dtypes("number").astype(float)
    for saved in (pd.read_csv(tmp_path / "out.csv"), pd.read_parquet(tmp_path / "out.parquet")):
        assert list(saved.columns) == list(table.columns)
        pd.testing.assert_frame_equal(saved[numbers.columns].astype(float), numbers)
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert faces(lines) == faces(analysis)
    row, [face] = table.loc[2], lines[2]["faces"]
    assert row.AU12_r == face["aus"]["AU12"] and row.AU12_left == face["sides"]["AU12"]["left"]
    assert row.landmark_y_7 == face["landmarks"][7][1] and row.gaze_pitch == face["gaze"]["pitch"]


def test_a_name_is_no_formula_in_a_spreadsheet(analyze, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = '=SUM(1,"2").png'
    cv2.imwrite(name, COLLINS)
    analyze(name).save("out.csv")
    assert pd.read_csv("out.csv").source.tolist() == [f"./{name}"]


def test_an_unreadable_photo_gets_a_marked_row(analyze, tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"junk")
    cv2.imwrite(tmp_path / "b.png", COLLINS)
    table = analyze(tmp_path).to_dataframe()
    assert table.success.tolist() == [0, 1] and table["flags"][0] == "unreadable"


@pytest.mark.parametrize("hindsight", [False, True])
def test_a_cut_off_video_raises_after_its_frames(analyze, write_video, tmp_path, hindsight):
    path = write_video(tmp_path / "cut.avi", [COLLINS] * 10)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    results = []
    with pytest.raises(BadVideo, match=r"cut\.avi: the video is cut off"):
        results.extend(analyze(path, hindsight=hindsight))
    assert len(results) >= 5
    with pytest.raises(BadVideo):
        analyze(path).save(tmp_path / "out.csv")
    assert list(tmp_path.iterdir()) == [path]


def test_hindsight_calibrates_from_the_first_frame(analyze, tmp_path):
    # At rest her mouth reads as turned down, so there is something to take off.
    video = tmp_path / "stern.avi"
    writer = cv2.VideoWriter(video, cv2.VideoWriter.fourcc(*"MJPG"), 10, (480, 240))
    for _ in range(30):
        writer.write(scene(("hopper", 240)))
    writer.release()
    plain, later = (analyze(video, hindsight=h).to_dataframe() for h in (False, True))
    assert not plain.calibrated.any() and later.calibrated.all()
    assert later.frame.equals(plain.frame) and later.AU15_r[0] < plain.AU15_r[0] - 0.3


def test_only_hindsight_lets_later_frames_change_a_result(analyzer):
    models = {direction: random_model(direction) for direction in ("causal", "bidirectional")}
    analyzer = risorius.Analyzer(replace(analyzer.bundle, temporal=models))
    options = {
        "analyzer": analyzer,
        "fps": 10,
        "outputs": "affect,expression",
        "calibration": "off",
    }
    for hindsight in (False, True):
        short, long = (
            risorius.analyze("sample", end_s=end_s, hindsight=hindsight, **options).to_dataframe()
            for end_s in (1, 2)
        )
        assert len(long) == 20 and long[["valence", "expression_anger"]].notna().all(axis=None)
        assert short.AU12_r.equals(long.AU12_r[:10])
        assert short.valence.equals(long.valence[:10]) != hindsight


def test_the_documented_example_runs(capsys):
    page = (Path(__file__).parents[2] / "docs/python-api.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    strongest_smile, *frames = capsys.readouterr().out.splitlines()
    assert float(strongest_smile) > 1 and len(frames) > 10


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("sample", {"start_s": 9999}, "no frame between"),
        ("sample", {"speed": 2}, "unknown option 'speed'"),
        ("camera", {"hindsight": True}, "cannot be read twice"),
        (iter([COLLINS]), {"hindsight": True}, "twice"),
        ([COLLINS] * 2, {"timestamps": [0]}, "one timestamp a frame"),
    ],
)
def test_impossible_requests_name_the_cause(analyze, source, options, message):
    with pytest.raises(BadOption, match=message):
        list(analyze(source, **options))


def test_the_live_outputs_have_columns():
    table = risorius.analyze(
        "sample", end_s=2, outputs="blendshapes,transform,events"
    ).to_dataframe()
    assert len(table.filter(like="blendshape_").columns) == 52
    assert table["blendshape_mouthSmileLeft"].corr(table["AU12_r"]) > 0.95
    assert table["transform_23"].between(-100, -10).all()
    assert table["events"][0] == "0:face_arrived"
    assert table["events"].str.contains("0:au_began:AU12").sum() == 1

import csv
import io

import pandas as pd
import pyarrow.parquet as pq
import pytest

import risorius
from portraits import scene
from risorius.files.tables import writer
from risorius.files.tables.formats import Format
from risorius.options import Options
from risorius.pipeline.model import Model

NAME = 'a, "b"\r\nc\r.mp4'


@pytest.fixture(scope="module")
def results(analyzer):
    frames = [scene(), scene(), *[scene(("collins", 120), ("hopper", 340))] * 2, scene()]
    found = risorius.analyze(frames, analyzer=analyzer, outputs=analyzer.outputs, max_faces=2)
    return [{**result, "source": NAME} for result in found]


@pytest.fixture
def table(analyzer):
    options = Options.parse({"outputs": analyzer.outputs, "max_faces": 2})
    return lambda kind: writer.Table(Format(kind), Model(analyzer.bundle), options)


def written(table, results):
    table.write(file := io.BytesIO(), results)
    file.seek(0)
    return file


@pytest.mark.parametrize("kind", ["csv", "openface", "openface-spaced"])
def test_every_cell_is_under_its_name_whatever_the_source_is_called(table, results, kind):
    header, *rows = csv.reader(io.StringIO(written(table(kind), results).read().decode(), ""))
    rows = [dict(zip(map(str.strip, header), map(str.strip, row), strict=True)) for row in rows]
    assert {row["source"] for row in rows} == {NAME}
    assert rows[0]["landmark_z_477"] == rows[0]["events"] == ""
    faces = [face for result in results for face in result["faces"]]
    seen = [row for row in rows if row["success"] == "1"]
    assert faces and "face_arrived" in seen[0]["events"]
    for row, face in zip(seen, faces, strict=True):
        points = [[row[f"landmark_{axis}_{i}"] for axis in "xyz"] for i in range(478)]
        assert points == [list(map(repr, point)) for point in face["landmarks"]]
        assert row["transform_23"] == repr(face["transform"][2][3])
        assert float(row["AU12_r"]) == pytest.approx(face["aus"]["AU12"], abs=0.0051)


def test_groups_of_rows_join_up_and_a_missing_number_is_null(table, results, monkeypatch):
    whole = table("csv").dataframe(results)
    monkeypatch.setattr(writer, "_ROWS_A_GROUP", 2)
    pd.testing.assert_frame_equal(table("csv").dataframe(results), whole)
    saved = pq.read_table(written(table("parquet"), results))
    assert saved["AU12_r"].num_chunks > 2
    assert saved["AU12_r"].is_null().to_pylist() == (whole.success == 0).tolist()
    assert saved["landmark_y_7"].drop_null().to_pylist() == whole.landmark_y_7.dropna().tolist()

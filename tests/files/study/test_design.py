from pathlib import Path

import pandas as pd
import pytest

from portraits import scene
from risorius.errors import BadSheet
from risorius.files.sheets import read_sheet
from risorius.files.study.baselines import plan_baselines
from risorius.files.study.comparing import choose_factors
from risorius.files.study.design import read_design, sheet_of

CLEAN = """path,person,start,end,baseline,face,condition
d/a.avi,7,0.5,1.5,0-0.4,left,joy
d/a.avi,8,1,,,right,joy
b.avi,7,,,,,fear
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, write_video):
    folder = tmp_path_factory.mktemp("design")
    for name in ("d/a.avi", "b.avi", "c.avi"):
        write_video(folder / name, [scene(width=16, height=16)] * 20)
    (folder / "rest.png").touch()
    (folder / "bad.json").write_text("{}")
    return folder


@pytest.fixture
def design(folder):
    def read(text, **options):
        (path := folder / "s.csv").write_text(text, encoding="utf-8")
        return read_design(read_sheet(path, required=["path"]), "s.csv", folder, **options)

    return read


def meaning(design):
    return [
        (
            row.source.name,
            row.person,
            row.start_s,
            row.end_s,
            row.face,
            row.rest and row.rest.origin,
        )
        for row in design.rows
    ]


EXPECTED = [
    ("d/a.avi", "7", 0.5, 1.5, "left", "d/a.avi, 0 to 0.4 s"),
    ("d/a.avi", "8", 1, None, "right", None),
    ("b.avi", "7", None, None, None, None),
]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("0.", "0,").replace("1.5", "1,500"),
        CLEAN.replace("path,person,start,end", "Path,Subject ID,Start (s),end_time"),
        CLEAN.replace("d/", ".\\d\\").replace("left", "Left ").replace("b.avi,7", "b.avi,007"),
        CLEAN.replace("0.5,1.5", "0:00.5,1.5 s").replace("0-0.4", "0:00 to 0:00:00.4"),
        CLEAN.replace("7,,,,", "7,NA,n/a,none,-"),
    ],
)
def test_a_sheet_means_the_same_however_it_was_typed(design, text):
    assert meaning(design(text)) == EXPECTED


def test_a_dataframe_means_the_same(design, folder):
    design(CLEAN)
    frame = pd.read_csv(folder / "s.csv").astype({"person": float}).set_index("person")
    frame["path"], frame["end"] = frame.path.map(Path), pd.to_timedelta(frame.end, "s")
    assert meaning(read_design(sheet_of(frame), "", folder)) == EXPECTED


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("b.avi", "gone.avi", "row 4: there is no file"),
        ("b.avi", "d", "row 4: d is a folder of videos"),
        ("b.avi", "", "row 4: the path is empty"),
        ("b.avi", "rtsp://me:secret@camera/1", "row 4: a study reads files, not addresses[^@]*$"),
        ("1.5", "0.5", r"row 2: the end \(0.5\) must come after the start"),
        ("1.5", "soon", "row 2: end: a time is seconds"),
        ("1.5", '"1,500"', "row 2: end: 1,500 may be a decimal or thousands"),
        ("0.5", "-0.5", "row 2: start: a time is seconds"),
        ("8,1,", "8,1000,", "row 3: the start .* is past the end of d/a.avi, which lasts 2.0 s"),
        ("1.5", "#N/A", "row 2: end: a time is seconds"),
        ("left", "host", "row 2: face: a face is chosen by"),
        ("0-0.4", "2027-02-05", 'row 2: baseline: .*write a span as "2 to 5"'),
        ("0-0.4", "bad.json", "row 2: baseline: a baseline is a JSON object"),
        ("1,,,right", "0.5,1.5,,left", "row 3: row 2 gives the same frames to 7"),
        ("condition", "Start", "more than one column for start"),
    ],
)
def test_a_bad_sheet_names_the_row_and_the_cause(design, old, new, reason):
    with pytest.raises(BadSheet, match=reason):
        design(CLEAN.replace(old, new))


def test_every_bad_row_is_named_at_once(design):
    with pytest.raises(BadSheet, match=r"row 2: .*\n.*row 3: "):
        design(CLEAN.replace("a.avi", "gone.avi"))


@pytest.mark.parametrize(("window_s", "ends"), [(None, [None, 1, 0.4]), (0.2, [1.2, 0.2, 0.4])])
def test_a_marker_lasts_until_the_next_or_for_the_window(design, window_s, ends):
    rows = design("path,start,end\nb.avi,1,\nb.avi,0,\nb.avi,0.3,0.4\n", window_s=window_s).rows
    assert [row.end_s for row in rows] == ends


def test_crossed_conditions_are_grouped_and_spelled_one_way(design):
    sheet = "path,a,b\nb.avi,x,1\nb.avi,y,2\nb.avi,X,2\nb.avi,x,1.0\nb.avi,,1\n"
    [crossed] = choose_factors(design(sheet), ["A, b"])
    assert crossed.names == ["x, 1", "X, 2", "y, 2"] and len(crossed.levels) == 4


def origins(design, learn=False):
    plan = plan_baselines(design, learn=learn)
    return [[(rest.origin, face) for rest, face in owed] for owed in plan.values()]


def test_a_persons_baseline_serves_all_their_rows_and_only_theirs(design):
    span, learned = EXPECTED[0][-1], "the recordings of 8"
    assert origins(design(CLEAN)) == [[(span, "left")], [(span, None)]]
    assert origins(design(CLEAN), learn=True) == [
        [(span, "left"), (learned, "right")],
        [(span, None)],
    ]


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ("b.avi,p,0-1\nb.avi,p,rest.png\n", "row 3: row 2 gives this person another baseline"),
        ("b.avi,p,0-1\nc.avi,p,0-1\nd/a.avi,p,\n", "row 4: p has 2 baselines"),
    ],
)
def test_baselines_that_compete_are_refused(design, rows, reason):
    with pytest.raises(BadSheet, match=reason):
        origins(design("path,person,baseline\n" + rows))

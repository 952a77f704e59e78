import pytest

from risorius.errors import RisoriusError
from risorius_training.corpora.public import read_sets

HEADER = "path,subject,expression,recognised_percent,rated_intensity\n"


def read_pedfe(tmp_path, text):
    (tmp_path / "pedfe").mkdir()
    for name in "abc":
        (tmp_path / "pedfe" / f"{name}.mp4").touch()
    (tmp_path / "pedfe" / "index.csv").write_text(text, encoding="utf-8")
    return read_sets(tmp_path, ["pedfe"])["pedfe"]


def test_only_recognised_clips_of_held_out_people_are_scored(tmp_path):
    rows = "a.mp4,2,fear,70,4\nb.mp4,2,fear,69.9,4\nc.mp4,3,fear,100,4\n"
    assert [path.name for path in read_pedfe(tmp_path, HEADER + rows)["path"]] == ["a.mp4"]


def test_an_index_from_a_spreadsheet_reads_the_same(tmp_path):
    text = "\ufeff" + HEADER.replace(",", ";").title() + "a.mp4;2;Fear;90,5;4,25\r\n;;;;\r\n"
    row = read_pedfe(tmp_path, text).iloc[0]
    assert (row["expression"], row["rated_intensity"]) == ("fear", 4.25)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a.mp4,2,happy,90,4", "line 2, column expression: expected one of neutral, happiness"),
        ("a.mp4,2,fear,,4", "line 2, column recognised_percent: expected a number from 0 to 100"),
        ("a.mp4,2.5,fear,90,4", "column subject: expected a whole number"),
        ("a.mp4,2,fear,90,4\na.mp4,2,fear,90,4", "line 3: .*a.mp4 is listed twice"),
        ("z.mp4,2,fear,90,4", "1 of pedfe's files are missing, first .*z.mp4"),
        ("a.mp4,3,fear,90,4", "lists no file that may be scored"),
        ("", "lists no file that may be scored"),
    ],
)
def test_a_faulty_index_is_refused_with_its_cause(tmp_path, rows, message):
    with pytest.raises(RisoriusError, match=message):
        read_pedfe(tmp_path, HEADER + rows)


def test_a_missing_set_says_how_to_leave_it_out(tmp_path):
    with pytest.raises(RisoriusError, match="leave it out with --sets"):
        read_sets(tmp_path, ["genki"])

import datetime

import pytest
from openpyxl import Workbook

from risorius.errors import BadSheet
from risorius.files.sheets import as_text, read_sheet

CLEAN = "path,person,start\né.mp4,007,1:30\nb.mp4,007,2.5\n"
CELLS = [["é.mp4", "007", "1:30"], ["b.mp4", "007", "2.5"]]


def read(path):
    header, rows = read_sheet(path, required=["path"])
    return header, [cells for _, cells in rows]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        "sep=;\n" + CLEAN.replace(",", ";") + ";;\n\n",
        "My study, 2026\n\n" + CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", ",,\r").replace(",0", " , 0"),
        CLEAN.replace("\nb", "\npath,person,start\nb"),
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    assert read(tmp_path / "a.csv") == (["path", "person", "start"], CELLS)


@pytest.fixture
def workbook():
    book = Workbook()
    book.active.append(["Notes come first"])
    sheet = book.create_sheet()
    for row in (["My study"], [], ["path", "person", "start"]):
        sheet.append(row)
    sheet.append(["é.mp4 ", 7, datetime.time(1, 30)])
    sheet.append(["b.mp4", None, 2.5, None, "a remark in the margin"])
    sheet.merge_cells("B4:B5")
    sheet["B4"].number_format, sheet["C4"].number_format = "000", "h:mm"
    return book


def test_a_workbook_reads_as_it_shows(tmp_path, workbook):
    workbook.worksheets[1].append(["c.mp4", 8.0, datetime.timedelta(seconds=70.25)])
    workbook.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx")[1] == [*CELLS, ["c.mp4", "8", "0:01:10.25"]]
    assert [number for number, _ in read_sheet(tmp_path / "a.xlsx", required=["path"]).rows] == [
        *range(4, 7)
    ]


def test_a_formula_that_was_never_worked_out_is_no_empty_cell(tmp_path, workbook):
    workbook.worksheets[1]["C5"] = "=1+1"
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(BadSheet, match="line 5: the formula in C5 has no saved value"):
        read(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("a.csv", CLEAN.encode("cp1252"), "line 2: this is not UTF-8"),
        ("a.csv", CLEAN.replace("2.5", "2,5").encode(), "line 3: 4 cells, but the header has 3"),
        ("a.csv", b"file,person\n", "needs a header row with the column path"),
        ("a.xlsx", CLEAN.encode(), "not an xlsx workbook"),
        ("a.ods", b"", "save it as .xlsx or CSV"),
    ],
)
def test_a_faulty_sheet_names_the_cause(tmp_path, name, data, reason):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(BadSheet, match=reason):
        read(tmp_path / name)


def test_formulas_become_text_and_numbers_stay_numbers():
    cells = ["=1+1", "@a", "-1+1", " =a", "-1.5", "+", "a=b"]
    assert list(map(as_text, cells)) == ["'=1+1", "'@a", "'-1+1", "' =a", "-1.5", "+", "a=b"]

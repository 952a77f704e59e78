"""Codes as coders write them: FACS strings, events, exports and several coders."""

import numpy as np
import pytest
from openpyxl import Workbook

import rendered_corpora as made
from risorius_training.corpora import CorpusError, load_corpus
from risorius_training.corpora.corpus import UNGRADED
from risorius_training.corpora.facs import parse_facs
from risorius_training.evaluation.metrics import icc
from risorius_training.evaluation.scores import coder_agreement

# Twelve frames, twenty a second: AU4 B from 0.1 to 0.25 s, and AU12 D from 0.2 to 0.5 s.
EVENTS = [[0, 0, 2, 2, 2, 0, 0, 0, 0, 0, 0, 0], [0, 0, 0, 0, 4, 4, 4, 4, 4, 4, 0, 0]]
MEDIA = '"#file:///C:/lab/v.avi -- offset: 0, duration: 00:00:00.600 / 0.6 / 600"'
TIMES = [
    "00:00:00.100|0.1|00:00:00.250|0.25|00:00:00.150|0.15",
    "00:00:00.200|0.2|00:00:00.500|0.5|00:00:00.300|0.3",
]
BORIS = "Observation id,Time offset (s),Subject,Behavior,Modifier #1,Behavior type"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("codes")
    made.put_video(folder / "v.avi", [picture for picture, _ in made.people()[0]])
    for name in "abcd":
        (folder / f"{name}.jpg").touch()
    return folder


@pytest.fixture
def load(folder):
    def load(*lines, name="labels.csv", **options):
        path = made.put(folder / name, [line.replace("|", "\t") for line in lines])
        return load_corpus(path, cache=folder / "cache", workers=1, **options)

    return load


@pytest.mark.parametrize(
    "text",
    ["1B+4C+R12A", "1b + 4c + r12a", "AU1B AU4C AU12A", "1B, 4C; 12(A)", "1=2+4:3+L12+R12A+"],
)
def test_facs_codes_read_the_same_however_they_are_typed(text):
    assert parse_facs(text) == {"AU01": 2, "AU04": 3, "AU12": 1}


def test_the_stronger_side_counts_and_a_visibility_code_hides_its_aus():
    assert parse_facs("L12B+R12D+25 B 26") == {"AU12": 4, "AU25": 2, "AU26": UNGRADED}
    assert [name for name, code in parse_facs("70").items() if np.isnan(code)] == [
        *("AU01", "AU02", "AU04")
    ]


@pytest.mark.parametrize("text", ["12F", "smile", "124", "1.2E+26", "12B4C"])
def test_what_is_not_facs_is_refused(load, text):
    with pytest.raises(CorpusError, match=r"line 2: .* is not FACS codes"):
        load("path,subject,facs", f"a.jpg,1,{text}")


def test_an_unlisted_au_is_absent_and_one_without_a_letter_is_present(load):
    rows = "a.jpg,1,1B+12C", "b.jpg,1,12+45", "c.jpg,1,0", "d.jpg,1,"
    corpus = load("path,subject,FACS", *rows)
    assert corpus.targets == ["AU01", "AU12", "AU45_present"]
    np.testing.assert_array_equal(corpus.codes, [[2, 3, 0], [0, UNGRADED, 1], [0, 0, 0]])
    assert np.isnan(corpus.labels[1, 1])
    assert load("path,subject,facs", *rows, targets=["AU9", "AU45"]).codes[1].tolist() == [0, 1]
    assert load("path,subject,facs", "a.jpg,1,4A", "b.jpg,1,").codes.tolist() == [[1], [0]]


def test_zeros_and_ones_are_presence_unless_the_sheet_says_otherwise(load):
    corpus = load("path,subject,AU1,AU2,AU4_r,AU6,AU7_c", "a.jpg,1,1,A,1,1,1", "b.jpg,1,0,0,0,3,0")
    assert corpus.targets == ["AU01_present", "AU02", "AU04", "AU06", "AU07_present"]
    assert corpus.labels[0].tolist() == [1] * 5
    assert "not read as intensities: AU01_present" in corpus.notes[0]


@pytest.mark.parametrize(
    "lines",
    [
        ["path,subject,onset,offset,facs", "v.avi,S,0.1,0.25,4B", "v.avi,S,0.2,0.5,12D"],
        [
            "Path;Subject;Start (s);End;AU;Intensity",
            "v.avi;S;0,1;0,25;4;2",
            "v.avi;S;0:00.2;0,5;12;D",
        ],
        ["path,subject,onset_frame,offset_frame,AU4,AU12", "v.avi,S,2,4,2,", "v.avi,S,4,9,,4"],
        [MEDIA, "", f"AU4|S|{TIMES[0]}|B", f"AU12 smile|S|{TIMES[1]}|12D", f"trial|S|{TIMES[0]}|7"],
        ["FACS|S|100|250|4B", "FACS|S|200|500|12D"],
        ["Begin Time - ss.msec|End Time - ss.msec|AU4|AU12", "0.1|0.25|B|", "0.2|0.5||4"],
        [
            f"{BORIS},Start (s),Stop (s),Media file name",
            "one,0,S,AU4,B,STATE,0.100,0.250,D:/lab/v.avi",
            "lower face,0,S,AU12D,None,STATE,0.200,0.500,D:/lab/v.avi",
        ],
        [
            *("Observation id|one", "", "Time offset (s)|0.0", ""),
            "Time|Media file path|Subject|Behavior|Modifier 1|Status",
            *("0.100|v.avi|S|4|B|START", "0.200|v.avi|S|12|D|START"),
            *("0.250|v.avi|S|4|B|STOP", "0.500|v.avi|S|12|D|STOP"),
        ],
    ],
)
def test_events_reach_their_frames_however_they_were_written(load, lines):
    corpus = load(*lines, name="v.txt")
    assert corpus.targets == ["AU04", "AU12"]
    assert corpus.codes.T.tolist() == EVENTS
    assert [item.frame for item in corpus.items] == list(range(12))
    assert corpus.items[0].person in ("S", "V")


def test_a_stretch_can_be_not_coded_and_a_point_labels_one_frame(load):
    rows = "v.avi,S,0,0.1,NA", "v.avi,S,0.22,0.22,4C", "v.avi,S,0.2,0.3,4"
    corpus = load("path,subject,onset,offset,facs", *rows)
    assert corpus.items[0].frame == 2
    assert corpus.codes[:5, 0].tolist() == [0, 0, 3, UNGRADED, 0]


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (["path,subject,onset,offset,facs", "v.avi,S,2,9,4B"], "lasts 0.6 s; if these are frames"),
        (["path,subject,onset,offset,facs", "v.avi,S,0.3,0.1,4B"], "cannot run from 0.3 to 0.1"),
        (["path,subject,onset,facs", "v.avi,S,0.3,4B"], "events need onset and offset"),
        ([MEDIA.replace("offset: 0", "offset: 40"), f"AU4||{TIMES[0]}|B"], "has a time offset"),
        ([MEDIA, f"words||{TIMES[0]}|hello"], "has no AUs; name a tier"),
        ([MEDIA, f"AU4||{TIMES[0]}|strong"], "line 2: AU4: .*expected an intensity"),
        ([f"AU4||{TIMES[0]}|B"], "the video labels was not found"),
        ([f"{BORIS},Time", "one,0,S,AU4,B,START,0.1"], "line 2: AU4 starts, but does not stop"),
    ],
)
def test_doubtful_events_are_refused_with_the_cause(load, lines, reason):
    with pytest.raises(CorpusError, match=reason):
        load(*lines)


def test_a_workbook_can_list_each_coders_export(folder):
    for coder, grade in ("first", "B"), ("second", "D"):
        made.put(folder / f"{coder}.txt", [f"AU4\t\t0.1\t0.25\t{grade}"])
    book = Workbook()
    book.active.append(["path", "subject", "coder", "export"])
    for coder in "first", "second":
        book.active.append(["v.avi", 7, coder, f"{coder}.txt"])
    book.save(folder / "labels.xlsx")
    corpus = load_corpus(folder / "labels.xlsx", cache=folder / "cache", workers=1)
    assert (corpus.items[2].person, corpus.by_coder[2].tolist()) == ("7", [[2, 4]])
    assert corpus.codes[:, 0].tolist() == [1.5 * level for level in EVENTS[0]]


def test_several_coders_give_a_median_and_a_ceiling(load):
    rows = ["a.jpg,1,x,12D", "a.jpg,1,y,12C", "b.jpg,2,x,0", "b.jpg,2,y,12A"]
    rows += ["c.jpg,3,x,12B", "c.jpg,3,y,12", "d.jpg,4,y,0", "d.jpg,4,x,0"]
    corpus = load("path,subject,coder,facs", *rows)
    assert corpus.codes[:, 0].tolist() == [3.5, 0.5, 2, 0]
    ceiling = coder_agreement(corpus)
    assert ceiling["mean"]["icc"].value == pytest.approx(icc([4, 0, 0], [3, 1, 0]))
    assert ceiling["mean"]["f1"].value == pytest.approx(4 / 5)
    assert ceiling["facs_agreement"].value == pytest.approx(2 / 3)
    with pytest.raises(CorpusError, match="name them in a column `coder`"):
        load("path,subject,who,facs", *rows)

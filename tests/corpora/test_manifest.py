import numpy as np
import pytest

from risorius.errors import ClientError
from risorius_training.corpora import load_corpus

CLEAN = "path,subject,frame,AU01,pain\nd/é.jpg,1,,1.5,\nd/v.mp4,S2,0,0,-2\nd/v.mp4,S2,10,,0.25\n"


@pytest.fixture
def load(tmp_path):
    (tmp_path / "d").mkdir()
    for name in "é.jpg", "v.mp4":
        (tmp_path / "d" / name).touch()

    def load(text, encoding="utf-8", **options):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return load_corpus(tmp_path / "labels.csv", **options)

    return load


def semicolons(text):
    return text.replace(",", ";").replace("1.5", "1,5").replace("0.25", "0,25")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + semicolons(CLEAN).replace("\n", "\r\n"),
        "sep=;\n" + semicolons(CLEAN) + ";;;;\n\n",
        "My study, 2026\n\n" + CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n\n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("path,subject", "Path,SUBJECT").replace("AU01", "au1"),
        CLEAN.replace("AU01", "AU 1").replace("d/", ".\\d\\"),
        CLEAN.replace("1.5", '"1,5"')
        .replace("-2", "\N{MINUS SIGN}2")
        .replace(",10,,", ",10.0,NA,"),
        CLEAN.replace(",1,", ",001,").replace("S2,0", "s2,0"),
        CLEAN + CLEAN,
        CLEAN.replace("é", "e\N{COMBINING ACUTE ACCENT}"),
        ",pain,AU1,frame,subject,path\n0,.25,,10,S2,d/v.mp4\n1,-2,0,0,S2,d/v.mp4\n2,,1.5,,1,d/é.jpg",
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(load, tmp_path, text):
    corpus = load(text)
    picture, video = tmp_path / "d/é.jpg", tmp_path / "d/v.mp4"
    assert corpus.items == [("1", picture, 0), ("S2", video, 0), ("S2", video, 10)]
    assert corpus.targets == ["AU01", "pain"]
    np.testing.assert_array_equal(corpus.labels, [[1.5, np.nan], [0, -2], [np.nan, 0.25]])


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("1.5", "1,5", "line 2: 6 cells, but the header has 5"),
        (",,0.25", ",0.25", "line 4: 4 cells"),
        ("1.5", '"1.5', "line 2: unexpected end of data"),
        ("1.5", "9", "line 2: AU01: 9 is outside 0 to 5"),
        ("1.5", "high", "line 2: AU01: 'high' is not a number"),
        ("-2", "inf", "line 3: pain: 'inf' is not a number"),
        ("-2", '"1,200"', "line 3: pain: 1,200 may be a decimal or thousands"),
        (",10,", ",1.000,", "line 4: a video needs a whole number"),
        (",10,", ",0,", "line 4: an earlier row gives this frame pain = -2"),
        ("S2,10", "S3,10", "line 4: an earlier row gives v.mp4 to subject S2"),
        ("S2,10", ",10", "line 4: the subject is empty"),
        ("d/é", "d/e", "line 2: there is no file"),
        ("d/é", "Q:\\d\\é", "line 2: .*(Windows drive|no file)"),
        ("pain", "au1", "more than one column for AU01"),
        ("subject", "who", "needs a header row with the columns path and subject"),
    ],
)
def test_a_faulty_manifest_names_the_line_and_the_cause(load, old, new, reason):
    with pytest.raises(ClientError, match=reason):
        load(CLEAN.replace(old, new))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_with_the_remedy(load, encoding):
    with pytest.raises(ClientError, match="save the file as CSV UTF-8"):
        load(CLEAN, encoding)


def test_facs_letters_are_intensities_and_remarks_are_no_target(load):
    corpus = load("path,subject,AU4,remark\nd/é.jpg,1,c,blurred\n")
    assert (corpus.targets, corpus.labels.tolist()) == (["AU04"], [[3]])
    assert "'remark' holds no numbers" in corpus.notes[0]


def test_only_the_wanted_targets_are_read(load):
    assert load(CLEAN.replace("-2", "?"), targets=["au1"]).labels.tolist() == [[1.5], [0]]
    with pytest.raises(ClientError, match="no labels for AU02; it has AU01, pain"):
        load(CLEAN, targets=["AU2"])

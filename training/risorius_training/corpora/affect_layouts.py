"""The corpora of valence, arousal and expression classes, in the layouts that their owners ship.

A class label becomes one 0/1 target per class: `expression_anger` and so on.
"""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from risorius.decode import VIDEO_SUFFIXES
from risorius.decode.video import probe_video
from risorius.files.sheets import parse_number, read_sheet, read_text
from risorius.temporal.network import AFFECT
from risorius_training.corpora.au_layouts import CK_FRAME
from risorius_training.corpora.corpus import TRAIN_ONLY, Coding, Corpus, CorpusError, Item, some
from risorius_training.corpora.files import (
    PICTURE,
    find_files,
    index_files,
    join_pictures,
    read_fields,
    whole_number,
)
from risorius_training.corpora.labels import class_name, number_at, one_hot

_VIDEO = "(?:{})".format("|".join("\\" + suffix for suffix in sorted(VIDEO_SUFFIXES)))
_SEWA_CLIP = r"[a-z]+_C\d+_S\d+_P(\d+)_[^/]*"
SEWA_LABELS = rf"({_SEWA_CLIP})/[^/]*_(Valence|Arousal)_(V|AV)_Aligned\.csv"
_AVEC_NAME = r"((?:Train|Devel|Test)_[a-z]{2}_\d+)"
AVEC_LABELS = rf"labels/{_AVEC_NAME}\.csv"
AFEW_LABELS = r"(\d+)/\1\.json"
CFEE_PICTURES = r"Images[^/]*/(\d+)_(\d+)_[^/]*" + PICTURE
CK_LABELS = CK_FRAME + r"_emotion\.txt"
_CK_CLASSES = (
    "neutral",
    "anger",
    "contempt",
    "disgust",
    "fear",
    "happiness",
    "sadness",
    "surprise",
)


def _ratings(path: Path, columns: Sequence[str]) -> list[list[float]]:
    header, rows = read_sheet(path, required=columns)
    at = [[name.lower() for name in header].index(column) for column in columns]
    # A line of units holds no digit, and must not count as a frame.
    rows = [(n, cells) for n, cells in rows if len(cells) == 1 or re.search(r"\d", "".join(cells))]
    if not rows:
        raise CorpusError(f"{path} has a header but no ratings")
    return [[number_at(cells[i], f"{path}, line {line}") for i in at] for line, cells in rows]


def sewa(root: Path) -> Corpus:
    """Row k rates frame k. Ratings made without sound are preferred: the model hears nothing."""
    videos = index_files(root, rf"({_SEWA_CLIP})/[^/]*{_VIDEO}")
    files = index_files(root, SEWA_LABELS)
    coding: Coding = defaultdict(dict)
    missing, with_sound = set(), 0
    for (clip, person, dimension, mode), path in files.items():
        if (clip, person) not in videos:
            missing.add(clip)
        elif mode == "V" or (clip, person, dimension, "V") not in files:
            with_sound += mode == "AV"
            for frame, (value,) in enumerate(_ratings(path, [dimension.lower()])):
                coding[Item(person, videos[clip, person], frame)][dimension.lower()] = value
    notes = [f"There is no video in {some(sorted(missing))}."] if missing else []
    notes += [f"{with_sound:,} ratings were made with sound."] if with_sound else []
    return Corpus.of("sewa", coding, notes)


def avec(root: Path) -> Corpus:
    videos = index_files(root, _AVEC_NAME + _VIDEO)
    coding: Coding = {}
    missing, official = [], {}
    for (name,), path in index_files(root, AVEC_LABELS).items():
        if (video := videos.get((name,))) is None:
            missing.append(name)
            continue
        official[name] = TRAIN_ONLY if name.startswith("TRAIN") else 0
        fps = probe_video(video).fps
        for time_s, *values in _ratings(path, ["timestamp", *AFFECT]):
            if not time_s >= 0:
                raise CorpusError(f"{path}: expected a time in seconds in each row, got {time_s}")
            coding[Item(name, video, round(time_s * fps))] = dict(zip(AFFECT, values, strict=True))
    notes = [f"There is no video of {some(missing)}."] if missing else []
    return Corpus.of("avec", coding, notes, {"official": official})


def afew_va(root: Path) -> Corpus:
    labelled: dict[tuple[str, ...], dict[str, float]] = {}
    actors, nameless = {}, []
    for (clip,), path in index_files(root, AFEW_LABELS).items():
        try:
            about = json.loads(read_text(path))
            for stem, frame in about["frames"].items():
                labelled[clip, str(int(stem))] = {n: parse_number(str(frame[n])) for n in AFFECT}
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise CorpusError(
                f"{path}: expected JSON with `frames`, each numbered and with a valence and an "
                f"arousal ({type(error).__name__}: {error})"
            ) from None
        actors[clip] = " ".join(str(about.get("actor") or "").upper().split())
        nameless += [] if actors[clip] else [clip]
    by_clip, notes = join_pictures(root, r"(\d+)/(\d+)", labelled)
    if nameless:
        notes.append(f"Clips {some(nameless)} name no actor; each counts as a person of its own.")
    coding = {i._replace(person=actors[i.person] or i.person): v for i, v in by_clip.items()}
    return Corpus.of("afew-va", coding, notes)


def cfee(root: Path) -> Corpus:
    names = _cfee_categories(root)
    pictures = [(int(match[1]), match[2], path) for match, path in find_files(root, CFEE_PICTURES)]
    unnamed = sorted({category for category, *_ in pictures} - names.keys())
    classes = {names[category] for category, *_ in pictures if category in names}
    coding = {
        Item(str(int(person)), path): one_hot(names[category], classes)
        for category, person, path in pictures
        if category in names
    }
    notes = [f"The workbook does not name categories {some(unnamed)}."] if unnamed else []
    return Corpus.of("cfee", coding, notes)


def _cfee_categories(root: Path) -> dict[int, str]:
    import xlrd

    workbooks = index_files(root, r"AU_annotation_all_subjects\.xls")
    if not workbooks:
        raise CorpusError(f"{root} lacks AU_annotation_all_subjects.xls, which names the classes")
    try:
        book = xlrd.open_workbook(workbooks[()])
        sheet = book.sheet_by_index(
            [n.strip().lower() for n in book.sheet_names()].index("summary")
        )
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, ValueError) as error:
        raise CorpusError(f"{workbooks[()]}: cannot read the sheet `summary`: {error}") from None
    rows = ([str(cell).strip() for cell in sheet.row_values(r)] for r in range(sheet.nrows))
    return {1: "neutral"} | {
        int(float(row[0])): class_name(row[1])
        for row in rows
        if len(row) > 1 and row[1] and row[0].removesuffix(".0").isdecimal()
    }


def ck_plus(root: Path) -> Corpus:
    named = {
        key: _CK_CLASSES[whole_number(fields[0], place, range(len(_CK_CLASSES)))]
        for key, path in index_files(root, CK_LABELS).items()
        for place, fields in read_fields(path, 1)
    }
    labelled = {key: one_hot(name, set(named.values())) for key, name in named.items()}
    return Corpus.of("ck+emotions", *join_pictures(root, CK_FRAME, labelled))

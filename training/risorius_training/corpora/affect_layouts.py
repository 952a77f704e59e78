"""The corpora of valence, arousal and expression classes, in the layouts that their owners ship.

A class label becomes one 0/1 target per class: `expression_anger` and so on.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from risorius.decode import VIDEO_SUFFIXES
from risorius.decode.video import probe_video
from risorius.files.sheets import parse_number, read_sheet, read_text
from risorius.temporal.network import AFFECT, CLASS_PREFIX
from risorius_training.corpora import Corpus, CorpusError, load_corpus
from risorius_training.corpora.aff_wild2 import AFF_WILD2_LABELS, load_aff_wild2
from risorius_training.corpora.corpus import TRAIN_ONLY, Coding, Item, some
from risorius_training.corpora.files import (
    find_files,
    index_files,
    read_fields,
    whole_number,
)
from risorius_training.corpora.labels import class_name, number_at, one_hot, only
from risorius_training.corpora.layouts import CK_FRAME, PICTURE, join_pictures
from risorius_training.corpora.manifest import manifest_corpus

_VIDEO = "(?:{})".format("|".join("\\" + suffix for suffix in sorted(VIDEO_SUFFIXES)))
_SEWA_CLIP = r"[a-z]+_C\d+_S\d+_P(\d+)_[^/]*"
_SEWA_LABELS = rf"({_SEWA_CLIP})/[^/]*_(Valence|Arousal)_(V|AV)_Aligned\.csv"
_AVEC_NAME = r"((?:Train|Devel|Test)_[a-z]{2}_\d+)"
_AVEC_LABELS = rf"labels/{_AVEC_NAME}\.csv"
_AFEW_LABELS = r"(\d+)/\1\.json"
_CFEE_PICTURES = r"Images[^/]*/(\d+)_(\d+)_[^/]*" + PICTURE
_CK_LABELS = CK_FRAME + r"_emotion\.txt"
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


def _sewa(root: Path) -> Corpus:
    """Row k rates frame k. Ratings made without sound are preferred: the model hears nothing."""
    videos = index_files(root, rf"({_SEWA_CLIP})/[^/]*{_VIDEO}")
    files = index_files(root, _SEWA_LABELS)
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


def _avec(root: Path) -> Corpus:
    videos = index_files(root, _AVEC_NAME + _VIDEO)
    coding: Coding = {}
    missing, official = [], {}
    for (name,), path in index_files(root, _AVEC_LABELS).items():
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


def _afew_va(root: Path) -> Corpus:
    labelled: dict[tuple[str, ...], dict[str, float]] = {}
    actors, nameless = {}, []
    for (clip,), path in index_files(root, _AFEW_LABELS).items():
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


def _cfee(root: Path) -> Corpus:
    names = _cfee_categories(root)
    pictures = [(int(match[1]), match[2], path) for match, path in find_files(root, _CFEE_PICTURES)]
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


def _ck_plus(root: Path) -> Corpus:
    named = {
        key: _CK_CLASSES[whole_number(fields[0], place, range(len(_CK_CLASSES)))]
        for key, path in index_files(root, _CK_LABELS).items()
        for place, fields in read_fields(path, 1)
    }
    labelled = {key: one_hot(name, set(named.values())) for key, name in named.items()}
    return Corpus.of("ck+emotions", *join_pictures(root, CK_FRAME, labelled))


def _manifest(path: Path) -> Corpus:
    """The usual manifest, in which a column `expression` may name each row's class."""
    header, rows = read_sheet(path, required=("path", "subject"))
    header = [name.lower() if name.lower() in (*AFFECT, "expression") else name for name in header]
    if header.count("expression") > 1:
        raise CorpusError(f"{path} has more than one column for expression")
    if "expression" in header:
        at = header.index("expression")
        names = [class_name(cells.pop(at)) for _, cells in rows]
        classes = sorted(set(filter(None, names)))
        header = [*header[:at], *header[at + 1 :], *(CLASS_PREFIX + name for name in classes)]
        for (_, cells), name in zip(rows, names, strict=True):
            cells += [str(int(name == other)) if name else "" for other in classes]
    return manifest_corpus(path, header, rows)


# Each layout's reader, and the pattern of the files that give it away.
LAYOUTS: dict[str, tuple[Callable[[Path], Corpus], str]] = {
    "sewa": (_sewa, _SEWA_LABELS),
    "avec": (_avec, _AVEC_LABELS),
    "aff-wild2": (load_aff_wild2, AFF_WILD2_LABELS),
    "afew-va": (_afew_va, _AFEW_LABELS),
    "cfee": (_cfee, _CFEE_PICTURES),
    "ck+emotions": (_ck_plus, _CK_LABELS),
}


def load_labelled(
    path: Path,
    layout: str | None = None,
    targets: Sequence[str] = (),
    rating_scale: float | None = None,
) -> Corpus:
    """A manifest, or a folder in one of `LAYOUTS` or in the layout of an AU corpus."""
    corpus = _scaled(_read(path, layout and layout.lower()), rating_scale)
    return only(corpus, targets) if targets else corpus


def _read(path: Path, layout: str | None) -> Corpus:
    if path.is_file():
        return _manifest(path)
    tried = [name for name in LAYOUTS if layout in (None, name) and path.exists()]
    found = [name for name in tried if layout or find_files(path, LAYOUTS[name][1])]
    if len(found) > 1:
        raise CorpusError(f"{path} holds {' and '.join(found)}; choose one with --layout")
    if found:
        return LAYOUTS[found[0]][0](path)
    try:
        return load_corpus(path, layout)
    except CorpusError as error:
        if "layouts are" in str(error) or (not layout and "holds no label files" in str(error)):
            raise CorpusError(f"{error}. This command also reads {', '.join(LAYOUTS)}") from None
        raise


def _scaled(corpus: Corpus, rating_scale: float | None) -> Corpus:
    """Valence and arousal from -1 to 1. The scales of SEWA and AFEW-VA are not confirmed."""
    rated = np.isin(corpus.targets, AFFECT)
    if not rated.any():
        return corpus
    scale = (10 if corpus.layout == "afew-va" else 1) if rating_scale is None else rating_scale
    if not 0 < scale < math.inf:
        raise CorpusError(f"the rating scale must be above 0, got {scale}")
    sizes = np.nan_to_num(np.abs(corpus.labels[:, rated])).max(axis=1)
    if sizes.max() > scale or (rating_scale is None and scale > 1 >= sizes.max()):
        raise CorpusError(
            f"ratings should run from -{scale:g} to {scale:g}, but the largest is {sizes.max():g}, "
            f"for {corpus.items[sizes.argmax()].path}; give the scale's end with --rating-scale"
        )
    return replace(corpus, labels=corpus.labels / np.where(rated, scale, 1))

"""The licensed AU corpora, in the layouts that their owners ship."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from risorius.files.sheets import plain_name
from risorius_training.corpora.corpus import (
    PRESENCE,
    TRAIN_ONLY,
    UNGRADED,
    Coding,
    Corpus,
    Item,
    au_name,
    some,
)
from risorius_training.corpora.files import (
    Labelled,
    index_files,
    join_pictures,
    read_fields,
    whole_number,
)

_INTENSITIES = range(6)
_NOT_CODABLE = 9
_OCCLUSION_COLUMN = "99"

DISFA_LABELS = r"(SN\d+)_au(\d+)\.txt"
DISFA_PLUS_LABELS = r"(SN\d+)/([^/]+)/AU(\d+)\.txt"
CK_FRAME = r"(S\d+)_(\d+)_(\d+)"
CK_LABELS = CK_FRAME + r"_facs\.txt"
BP4D_LABELS = r"AU(\d+)/([FM]\d{3})_(T\d+)[^/]*\.csv"
BP4D_OCCURRENCES = r"([FM]\d{3})_(T\d+)\.csv"
_UNBC_FRAME = r"(\d+-[a-z]+\d+)/([^/]+)/\2(\d+)"
UNBC_LABELS = rf"FACS/{_UNBC_FRAME}_facs\.txt"

_DISFA_FOLDS = (
    "SN003 SN004 SN005 SN007 SN008 SN017 SN023 SN025 SN029",
    "SN006 SN011 SN012 SN013 SN018 SN021 SN024 SN028 SN031",
    "SN001 SN002 SN009 SN010 SN016 SN026 SN027 SN030 SN032",
)
_BP4D_FOLDS = (
    "F004 F006 F007 F012 F014 F015 F017 F019 F021 M003 M006 M009 M015",
    "F003 F005 F011 F013 F020 F022 M002 M005 M010 M011 M013 M016 M017 M018",
    "F001 F002 F008 F009 F010 F016 F018 F023 M001 M004 M007 M008 M012 M014",
)
_BP4D_OCCURRENCE_AUS = (1, 2, 4, 6, 7, 10, 12, 14, 15, 17, 23, 24)
_UNBC_AUS = (4, 6, 7, 9, 10, 12, 20, 25, 26, 43)


def _split(folds: Iterable[str]) -> dict[str, int]:
    return {person: fold for fold, people in enumerate(folds) for person in people.split()}


def disfa(root: Path) -> Corpus:
    videos = index_files(root, r"(Left|Right)Video(SN\d+)[^/]*\.(?:avi|mp4|mkv|mov)")
    coding: Coding = defaultdict(dict)
    missing, right = set(), set()
    for (person, au), path in index_files(root, DISFA_LABELS).items():
        video = videos.get(("LEFT", person)) or videos.get(("RIGHT", person))
        if video is None:
            missing.add(person)
            continue
        if ("LEFT", person) not in videos:
            right.add(person)
        target = au_name(int(au))
        for place, (frame, value, *_) in read_fields(path, 2):
            item = Item(person, video, whole_number(frame, place, range(1, 2**31)) - 1)
            coding[item][target] = whole_number(value, place, _INTENSITIES)
    notes = [f"There is no video of {some(sorted(missing))}."] if missing else []
    notes += [f"The right camera stands in for {some(sorted(right))}."] if right else []
    return Corpus.of("disfa", coding, notes, {"3": _split(_DISFA_FOLDS)})


def disfa_plus(root: Path) -> Corpus:
    labelled: Labelled = defaultdict(dict)
    for (person, trial, au), path in index_files(root, DISFA_PLUS_LABELS).items():
        for place, (picture, value, *_) in read_fields(path, 2):
            key = person, trial, plain_name(Path(picture).stem)
            labelled[key][au_name(int(au))] = whole_number(value, place, _INTENSITIES)
    return Corpus.of("disfa+", *join_pictures(root, r"(SN\d+)/([^/]+)/([^/]+)", labelled))


def _listed_aus(path: Path) -> dict[int, float]:
    """A line per AU that is present. Without a grade from 1 to 5, its intensity is unknown."""
    grades = {
        whole_number(au, place, range(100)): whole_number(grade, place)
        for place, (au, grade, *_) in read_fields(path, 2)
    }
    return {au: grade if 1 <= grade <= 5 else UNGRADED for au, grade in grades.items()}


def ck_plus(root: Path) -> Corpus:
    listed = {key: _listed_aus(path) for key, path in index_files(root, CK_LABELS).items()}
    grades = [(au, grade) for frame in listed.values() for au, grade in frame.items()]
    graded = {au for au, grade in grades if grade != UNGRADED}
    labelled = {k: {au_name(au): frame.get(au, 0) for au in graded} for k, frame in listed.items()}
    return Corpus.of("ck+", *join_pictures(root, CK_FRAME, labelled))


def unbc(root: Path) -> Corpus:
    labelled = {}
    for key, path in index_files(root, UNBC_LABELS).items():
        listed = _listed_aus(path)
        listed[43] = UNGRADED if 43 in listed else 0  # Eyes closed is on or off.
        labelled[key] = {au_name(au): float(listed.get(au, 0)) for au in _UNBC_AUS}
    return Corpus.of("unbc", *join_pictures(root, _UNBC_FRAME, labelled))


def _bp4d_corpus(layout: str, root: Path, labelled: Labelled, offset: int) -> Corpus:
    # In the original files, which have a column for each AU up to 98, the last flags occlusion.
    occluded = {
        key
        for key, header, (_, fields) in _bp4d_rows(root)
        if header[-1] == _OCCLUSION_COLUMN and fields[len(header) - 1] == "1" and key in labelled
    }
    visible = {
        (*key[:2], str(int(key[2]) + offset)): values
        for key, values in labelled.items()
        if key not in occluded
    }
    coding, notes = join_pictures(root, r"([FM]\d{3})/(T\d+)/(\d+)", visible)
    notes += [f"{len(occluded):,} frames are left out as occluded."] if occluded else []
    fera = {key[0]: TRAIN_ONLY if int(key[0][1:]) % 2 else 0 for key in labelled}
    return Corpus.of(layout, coding, notes, {"3": _split(_BP4D_FOLDS), "fera": fera})


def _bp4d_rows(root: Path) -> Iterator[tuple[tuple[str, ...], list[str], tuple[str, list[str]]]]:
    """Each line of the occurrence files, after its frame's key and its file's header."""
    for key, path in index_files(root, r"(?!AU\d+/)[^/]+/" + BP4D_OCCURRENCES).items():
        header = next(read_fields(path, 2), ("", []))[1]
        for place, fields in list(read_fields(path, len(header)))[1:]:
            yield (*key, str(whole_number(fields[0], place))), header, (place, fields)


def _bp4d_value(text: str, place: str, levels: Iterable[int]) -> float:
    value = whole_number(text, place, (*levels, _NOT_CODABLE))
    return math.nan if value == _NOT_CODABLE else value


def bp4d(root: Path, offset: int) -> Corpus:
    labelled: Labelled = defaultdict(dict)
    for (au, person, task), path in index_files(root, BP4D_LABELS).items():
        for place, (frame, value, *_) in read_fields(path, 2):
            key = person, task, str(whole_number(frame, place))
            labelled[key][au_name(int(au))] = _bp4d_value(value, place, _INTENSITIES)
    return _bp4d_corpus("bp4d", root, labelled, offset)


def bp4d_occurrence(root: Path, offset: int) -> Corpus:
    labelled = {
        key: {
            # From the second cell on: the first heads the frame numbers, and may also read 1.
            au_name(au) + PRESENCE: _bp4d_value(fields[header.index(str(au), 1)], place, (0, 1))
            for au in _BP4D_OCCURRENCE_AUS
            if str(au) in header[1:]
        }
        for key, header, (place, fields) in _bp4d_rows(root)
    }
    return _bp4d_corpus("bp4d-occurrence", root, labelled, offset)

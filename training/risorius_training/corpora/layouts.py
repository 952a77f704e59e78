"""The licensed corpora, in the layouts that their owners ship."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from risorius.files.sheets import plain_name
from risorius_training.corpora.corpus import (
    TRAIN_ONLY,
    Coding,
    Corpus,
    CorpusError,
    Item,
    au_name,
    some,
)
from risorius_training.corpora.files import (
    find_files,
    index_files,
    read_fields,
    whole_number,
)
from risorius_training.corpora.manifest import load_manifest

# A picture's groups in its layout's pattern, the person first, and its labels.
Labelled = Mapping[tuple[str, ...], dict[str, float]]

PICTURE = r"\.(?:png|jpe?g|bmp)"
_INTENSITIES = range(6)
_NOT_CODABLE = 9

_DISFA_LABELS = r"(SN\d+)_au(\d+)\.txt"
_DISFA_PLUS_LABELS = r"(SN\d+)/([^/]+)/AU(\d+)\.txt"
CK_FRAME = r"(S\d+)_(\d+)_(\d+)"
_CK_LABELS = CK_FRAME + r"_facs\.txt"
_BP4D_LABELS = r"AU(\d+)/([FM]\d{3})_(T\d+)[^/]*\.csv"
_BP4D_OCCURRENCES = r"([FM]\d{3})_(T\d+)\.csv"
_UNBC_FRAME = r"(\d+-[a-z]+\d+)/([^/]+)/\2(\d+)"
_UNBC_LABELS = rf"FACS/{_UNBC_FRAME}_facs\.txt"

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


def _disfa(root: Path) -> Corpus:
    videos = index_files(root, r"(Left|Right)Video(SN\d+)[^/]*\.(?:avi|mp4|mkv|mov)")
    coding: Coding = defaultdict(dict)
    missing, right = set(), set()
    for (person, au), path in index_files(root, _DISFA_LABELS).items():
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


def join_pictures(root: Path, pictures: str, labelled: Labelled) -> tuple[Coding, list[str]]:
    found = index_files(root, pictures + PICTURE)
    coding = {Item(key[0], found[key]): values for key, values in labelled.items() if key in found}
    missing = ["/".join(key) for key in labelled if key not in found]
    note = (
        f"{len(missing):,} of {len(labelled):,} labelled frames have no picture: {some(missing)}."
    )
    return coding, [note] if missing else []


def _disfa_plus(root: Path) -> Corpus:
    labelled: Labelled = defaultdict(dict)
    for (person, trial, au), path in index_files(root, _DISFA_PLUS_LABELS).items():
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
    return {au: grade if 1 <= grade <= 5 else math.nan for au, grade in grades.items()}


def _ck_plus(root: Path) -> Corpus:
    listed = {key: _listed_aus(path) for key, path in index_files(root, _CK_LABELS).items()}
    grades = [(au, grade) for frame in listed.values() for au, grade in frame.items()]
    graded = {au for au, grade in grades if grade > 0}
    labelled = {k: {au_name(au): frame.get(au, 0) for au in graded} for k, frame in listed.items()}
    coding, notes = join_pictures(root, CK_FRAME, labelled)
    if unknown := sum(math.isnan(grade) for _, grade in grades):
        notes.append(f"{unknown:,} listed AUs have no intensity, and count as not coded.")
    return Corpus.of("ck+", coding, notes)


def _unbc(root: Path) -> Corpus:
    labelled = {}
    for key, path in index_files(root, _UNBC_LABELS).items():
        listed = _listed_aus(path)
        listed[43] = 43 in listed  # Eyes closed is on or off.
        labelled[key] = {au_name(au): float(listed.get(au, 0)) for au in _UNBC_AUS}
    return Corpus.of("unbc", *join_pictures(root, _UNBC_FRAME, labelled))


def _bp4d_corpus(layout: str, root: Path, labelled: Labelled) -> Corpus:
    fera = {key[0]: TRAIN_ONLY if int(key[0][1:]) % 2 else 0 for key in labelled}
    coding, notes = join_pictures(root, r"([FM]\d{3})/(T\d+)/(\d+)", labelled)
    return Corpus.of(layout, coding, notes, {"3": _split(_BP4D_FOLDS), "fera": fera})


def _bp4d_value(text: str, place: str, levels: Iterable[int]) -> float:
    value = whole_number(text, place, (*levels, _NOT_CODABLE))
    return math.nan if value == _NOT_CODABLE else value


def _bp4d(root: Path) -> Corpus:
    labelled: Labelled = defaultdict(dict)
    for (au, person, task), path in index_files(root, _BP4D_LABELS).items():
        for place, (frame, value, *_) in read_fields(path, 2):
            key = person, task, str(whole_number(frame, place))
            labelled[key][au_name(int(au))] = _bp4d_value(value, place, _INTENSITIES)
    return _bp4d_corpus("bp4d", root, labelled)


def _bp4d_occurrence(root: Path) -> Corpus:
    """Present or not is no intensity, so these targets get names of their own."""
    labelled: dict[tuple[str, ...], dict[str, float]] = {}
    for (person, task), path in index_files(root, r"(?!AU\d+/)[^/]+/" + _BP4D_OCCURRENCES).items():
        header = next(read_fields(path, 2), ("", []))[1]
        # From the second cell on: the first heads the frame numbers, and may also read 1.
        at = {au: header.index(str(au), 1) for au in _BP4D_OCCURRENCE_AUS if str(au) in header[1:]}
        for place, fields in list(read_fields(path, len(header)))[1:]:
            labelled[person, task, str(whole_number(fields[0], place))] = {
                f"{au_name(au)}_present": _bp4d_value(fields[column], place, (0, 1))
                for au, column in at.items()
            }
    return _bp4d_corpus("bp4d-occurrence", root, labelled)


# Each layout's reader, the pattern of its label files, and an example of one.
_LAYOUTS: dict[str, tuple[Callable[[Path], Corpus], str, str]] = {
    "disfa": (_disfa, _DISFA_LABELS, "SN001_au12.txt"),
    "disfa+": (_disfa_plus, _DISFA_PLUS_LABELS, "SN001/<trial>/AU12.txt"),
    "ck+": (_ck_plus, _CK_LABELS, "S005_001_00000011_facs.txt"),
    "bp4d": (_bp4d, _BP4D_LABELS, "AU12/F001_T1_AU12.csv"),
    "unbc": (_unbc, _UNBC_LABELS, "FACS/<person>/<sequence>/<sequence>001_facs.txt"),
    "bp4d-occurrence": (_bp4d_occurrence, _BP4D_OCCURRENCES, "F001_T1.csv"),
}


def load_corpus(path: Path, layout: str | None = None, targets: Sequence[str] = ()) -> Corpus:
    """A manifest file, or a folder whose layout is told from its label files unless it is named."""
    if not path.exists():
        raise CorpusError(f"there is no corpus at {path}")
    if path.is_dir():
        corpus = _LAYOUTS[_layout_of(path, layout)][0](path)
    else:
        corpus = load_manifest(path, targets)
    return corpus.only(targets) if targets else corpus


def _layout_of(root: Path, named: str | None) -> str:
    if named and named.lower() not in _LAYOUTS:
        raise CorpusError(f"unknown layout {named!r}; the layouts are {', '.join(_LAYOUTS)}")
    tried = [named.lower()] if named else list(_LAYOUTS)
    found = [name for name in tried if find_files(root, _LAYOUTS[name][1])]
    if "bp4d" in found:
        found = [name for name in found if name != "bp4d-occurrence"]
    if len(found) > 1:
        raise CorpusError(f"{root} holds {' and '.join(found)}; choose one with --layout")
    if not found:
        examples = "; ".join(f"{name}: {_LAYOUTS[name][2]}" for name in tried)
        raise CorpusError(
            f"{root} holds no label files ({examples}). For other data, name a manifest file"
        )
    return found[0]

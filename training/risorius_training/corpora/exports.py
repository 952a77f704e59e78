"""Events as ELAN and BORIS export them, read as FACS codes."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from risorius.decode import VIDEO_SUFFIXES
from risorius.errors import BadSheet
from risorius.files.sheets import (
    WORKBOOK_SUFFIXES,
    Line,
    is_missing,
    locate,
    plain_name,
    read_sheet,
    read_text,
)
from risorius_training.corpora.annotations import Annotation, boris_annotations, elan_annotations
from risorius_training.corpora.corpus import UNGRADED, CorpusError, Item, some
from risorius_training.corpora.facs import graded, parse_facs
from risorius_training.corpora.marks import CodedStretch, Mark

Export = tuple[Path, list[Annotation]]

_NAMES_AN_AU = re.compile(r"(?<![a-z])A[UD][ _-]?\d{1,2}[A-E]?(?![a-z\d])", re.IGNORECASE)
_NAMES_FACS = re.compile(r"facs|face|facial|action.?unit|(?<![a-z])aus?(?![a-z])", re.IGNORECASE)
_LOOKS_LIKE_FACS = re.compile(r"\d[A-E](?![a-z])|\d ?\+|AU ?\d", re.IGNORECASE)
_NAMES_A_CODER = re.compile(r"(?:coder|rater|annotator)[ _-]?(\w+)|@(.+)", re.IGNORECASE)
_SIDES = re.compile(r"l|r|left|right|both|(?:uni|bi)lateral", re.IGNORECASE)


def read_export(path: Path) -> Export | None:
    """None if the file is neither program's."""
    lines = _lines(path)
    annotations = boris_annotations(path, lines) or elan_annotations(path, lines)
    return (path, annotations) if annotations else None


def _lines(path: Path) -> list[Line]:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        try:
            sheet = read_sheet(path, required=["behavior"])
        except BadSheet:
            return []
        return [(1, sheet.header), *sheet.rows]
    text = read_text(path)
    delimiter = "\t" if text.count("\t") >= text.count("\n") else max(";,", key=text.count)
    # With tabs ELAN quotes nothing, so an annotation may begin with a quote and not close it.
    quoting = csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL
    rows = csv.reader(text.splitlines(), delimiter=delimiter, quoting=quoting)  # type: ignore[arg-type]
    try:
        lines = [(rows.line_num, [cell.strip().strip('"') for cell in row]) for row in rows]
    except csv.Error:
        return []
    return [(number, cells) for number, cells in lines if any(cells)]


def marks_of_export(export: Export, notes: list[str], about: Mark | None = None) -> list[Mark]:
    """`about` is a manifest's word on the video, its person and its coder, and overrules it."""
    path, annotations = export
    media = {one.media for one in annotations}
    if about and len(media) > 1:
        name = about.item.path.stem.lower()
        annotations = [a for a in annotations if PureWindowsPath(a.media).stem.lower() == name]
    if about and len(people := sorted({a.person for a in annotations} - {""})) > 1:
        annotations = [a for a in annotations if plain_name(a.person) == about.item.person]
        notes.append(f"Of {some(people)} in {path.name}, only the manifest's subject is read.")
    tiers: dict[str, list[Annotation]] = defaultdict(list)
    for one in annotations:
        tiers[one.name].append(one)
    coded = {name: own for name, own in tiers.items() if _holds_aus(name, own)}
    if not coded:
        raise CorpusError(
            f"{path} has no AUs{f' for {about.item.path.name}' if about else ''}; name a tier or "
            f"behaviour as AU12, or write codes such as 1B+4C (found: {some(list(tiers))})"
        )
    if ignored := sorted(tiers.keys() - coded.keys()):
        notes.append(f"Not read, because they hold no AUs: {some(ignored, 10)}.")
    videos = {} if about else {name: _video(name, path) for name in media}
    named = {one.media: one.person for one in annotations if one.person}
    if not about and len(named) < len(media):
        notes.append("A video whose subject is not named counts as a person of its own.")

    def marks() -> Iterator[Mark]:
        for one in (one for own in coded.values() for one in own):
            try:
                codes = _codes(one)
            except ValueError as error:
                raise CorpusError(f"{one.place}: {one.name}: {error}") from None
            if about:
                item = about.item
            else:
                person = one.person or named.get(one.media) or videos[one.media].stem
                item = Item(plain_name(person), videos[one.media])
            in_tier = _NAMES_A_CODER.search(one.name)
            coder = plain_name(one.coder or (in_tier[1] or in_tier[2] if in_tier else ""))
            mark = Mark(
                one.place, item, coder, codes, True, CodedStretch(one.onset_s, one.offset_s)
            )
            yield replace(mark, coder=about.coder) if about and about.coder else mark

    return list(marks())


def _own_codes(name: str) -> dict[str, float]:
    """Of a tier or behaviour that is itself named as an AU, or as several."""
    try:
        return parse_facs(name)
    except ValueError:
        return parse_facs(match[0]) if (match := _NAMES_AN_AU.search(name)) else {}


def _holds_aus(name: str, annotations: list[Annotation]) -> bool:
    """Bare numbers, which may count trials, are AUs only under a name that says so."""
    if _own_codes(name):
        return True
    form = r"^\W*[a-z]{0,3} ?\d" if _NAMES_FACS.search(name) else _LOOKS_LIKE_FACS.pattern
    like = [re.search(form, one.value, re.IGNORECASE) for one in annotations]
    return sum(map(bool, like)) > len(like) / 4


def _codes(one: Annotation) -> dict[str, float]:
    if not (codes := _own_codes(one.name)):
        return {} if is_missing(one.value) else parse_facs(one.value)
    for part in (part.strip() for part in one.value.split("|")):
        if is_missing(part) or _SIDES.fullmatch(part) or part.lower() == "x":
            continue
        try:
            codes = graded(codes, part)
        except ValueError as error:
            # As in a tier AU12 that holds 12B.
            repeated = _own_codes(part)
            if repeated.keys() != codes.keys():
                raise ValueError(f"{error}; expected an intensity from A to E, or none") from None
            codes |= {name: code for name, code in repeated.items() if code != UNGRADED}
    return codes


def _video(media: str, export: Path) -> Path:
    """Where the export says, or else beside it under that name or the export's own."""
    stem = (PureWindowsPath(media).stem if media else export.stem).lower()
    beside = [str(p.name) for p in sorted(export.parent.iterdir()) if p.stem.lower() == stem]
    for text in filter(None, [media, PureWindowsPath(media).name, *beside]):
        if Path(text).suffix.lower() in VIDEO_SUFFIXES:
            try:
                return locate(text, export.parent)
            except ValueError:
                continue
    raise CorpusError(
        f"{export}: the video {media or stem} was not found; put it beside the export, or name "
        "both in a manifest with the columns path, subject and export"
    )

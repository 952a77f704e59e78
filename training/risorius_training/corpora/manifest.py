"""A plain manifest: a CSV of `path`, `subject`, optionally `frame`, and a column per target."""

import math
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from risorius.aus import MAX_INTENSITY
from risorius.decode import VIDEO_SUFFIXES
from risorius.files.sheets import locate, parse_number, plain_name, read_sheet
from risorius_training.corpora.corpus import Coding, Corpus, CorpusError, Item, is_au, target_name

_FIXED = ("path", "subject", "frame")
_FACS_LETTERS = {letter: float(level) for level, letter in enumerate("ABCDE", 1)}
_LARGEST_LABEL = 1e30  # Bundles hold labels as float32.


def load_manifest(path: Path, wanted: Sequence[str] = ()) -> Corpus:
    """Paths are relative to the manifest. With `wanted`, other target columns are not read."""
    return manifest_corpus(path, *read_sheet(path, required=_FIXED[:2]), wanted)


def manifest_corpus(
    path: Path, header: list[str], table: list[tuple[int, list[str]]], wanted: Sequence[str] = ()
) -> Corpus:
    names = [name.lower() if name.lower() in _FIXED else target_name(name) for name in header]
    if twice := sorted({name for name in names if name and names.count(name) > 1}):
        raise CorpusError(f"{path} has more than one column for {', '.join(twice)}")
    rows = {line: dict(zip(names, cells, strict=True)) for line, cells in table}
    if not rows:
        raise CorpusError(f"{path} has a header but no rows")
    targets = [name for name in names if name and name not in _FIXED]
    if chosen := set(map(target_name, wanted)) & set(targets):
        targets = sorted(chosen)
    notes = []
    for name in [name for name in targets if not is_au(name)]:
        cells = {line: row[name] for line, row in rows.items()}
        if any(map(_is_number, cells.values())):
            _refuse_grouped_digits(path, name, cells)
        else:
            targets.remove(name)
            notes.append(f"The column {name!r} holds no numbers, so it is not a target.")
    if not targets:
        raise CorpusError(f"{path} has no column of labels, such as AU12")
    return Corpus.of("manifest", _coding(path, rows, targets), notes)


def _coding(path: Path, rows: dict[int, dict[str, str]], targets: list[str]) -> Coding:
    coding: Coding = {}
    owners: dict[Path, str] = {}
    find = cache(lambda text: locate(text, path.parent, sheet="manifest"))
    for line, row in rows.items():
        try:
            file = find(row["path"])
            item = Item(plain_name(row["subject"]), file, _frame(row.get("frame", ""), file))
            if not item.person:
                raise ValueError("the subject is empty")
            if owners.setdefault(file, item.person) != item.person:
                raise ValueError(f"an earlier row gives {row['path']} to subject {owners[file]}")
            known = coding.setdefault(item, {})
            for name in targets:
                value = _label(name, row[name])
                if not math.isnan(value) and known.setdefault(name, value) != value:
                    raise ValueError(f"an earlier row gives this frame {name} = {known[name]:g}")
        except ValueError as error:
            raise CorpusError(f"{path}, line {line}: {error}") from None
    return coding


def _frame(text: str, file: Path) -> int:
    if file.suffix.lower() not in VIDEO_SUFFIXES:
        return 0
    # Not three zeros: 1.000 may be a thousand.
    if not (match := re.fullmatch(r"\+?(\d{1,9})(?:[.,]00?)?", text)):
        raise ValueError(f"a video needs a whole number from 0 in the column frame, got {text!r}")
    return int(match[1])


def _label(target: str, text: str) -> float:
    if is_au(target) and text.upper() in _FACS_LETTERS:
        return _FACS_LETTERS[text.upper()]
    try:
        value = parse_number(text)
    except ValueError as error:
        raise ValueError(f"{target}: {error}; leave the cell empty if it was not coded") from None
    if is_au(target) and (value < 0 or value > MAX_INTENSITY):
        raise ValueError(
            f"{target}: {text} is outside 0 to 5; leave the cell empty if it was not coded"
        )
    if abs(value) > _LARGEST_LABEL:
        raise ValueError(f"{target}: {text} is too large")
    return value


def _is_number(text: str) -> bool:
    try:
        return not math.isnan(parse_number(text))
    except ValueError:
        return False


def _refuse_grouped_digits(path: Path, target: str, cells: dict[int, str]) -> None:
    """Without an AU's range to go by, 1,234 is a decimal only if the column shows it to be one."""
    marked = {line: text for line, text in cells.items() if re.search(r"\d[.,]\d", text)}
    doubtful = {n for n, text in marked.items() if re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", text)}
    decimal_comma = any("," in text for line, text in marked.items() if line not in doubtful)
    for line in sorted(doubtful):
        if ("," in marked[line]) != decimal_comma:
            raise CorpusError(
                f"{path}, line {line}: {target}: {marked[line]} may be a decimal or thousands; "
                "write the column with decimal points and no thousands separators"
            )

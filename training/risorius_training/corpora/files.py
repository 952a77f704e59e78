"""Finding a corpus's files by pattern, and reading its plain lists of labels."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from risorius.files.sheets import parse_number, plain_name, read_text
from risorius_training.corpora.corpus import Coding, CorpusError, Item, some

# A picture's groups in its layout's pattern, the person first, and its labels.
Labelled = Mapping[tuple[str, ...], dict[str, float]]

PICTURE = r"\.(?:png|jpe?g|bmp)"


def _walk(root: Path) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise error

    visited = set()
    for where, folders, names in os.walk(root.absolute(), onerror=refuse, followlinks=True):
        folder = Path(where)
        if folder.resolve() in visited:
            folders.clear()
            continue
        visited.add(folder.resolve())
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (f"{folder.as_posix()}/{n}" for n in sorted(names) if not n.startswith("."))


def find_files(root: Path, pattern: str) -> list[tuple[re.Match[str], Path]]:
    """The files whose paths end in `pattern`, ignoring case, parent folders and hidden files."""
    ending = _ending(pattern)
    return [(match, Path(name)) for name in _walk(root) if (match := ending.search(name))]


def index_files(root: Path, pattern: str) -> dict[tuple[str, ...], Path]:
    """`find_files` by the pattern's groups. Two files with the same groups are an error."""
    found: dict[tuple[str, ...], Path] = {}
    for match, path in find_files(root, pattern):
        key = tuple(map(plain_name, match.groups()))
        if found.setdefault(key, path) != path:
            raise CorpusError(
                f"{found[key]} and {path} stand for the same thing; name a folder that holds one"
            )
    return found


def patterns_found(root: Path, patterns: Mapping[str, str]) -> list[str]:
    """The names of those that `find_files` would find a file for."""
    files = list(_walk(root))
    return [name for name, own in patterns.items() if any(map(_ending(own).search, files))]


def _ending(pattern: str) -> re.Pattern[str]:
    return re.compile(f"/(?:{pattern})$", re.IGNORECASE)


def join_pictures(root: Path, pictures: str, labelled: Labelled) -> tuple[Coding, list[str]]:
    found = index_files(root, pictures + PICTURE)
    coding = {Item(key[0], found[key]): values for key, values in labelled.items() if key in found}
    missing = ["/".join(key) for key in labelled if key not in found]
    note = (
        f"{len(missing):,} of {len(labelled):,} labelled frames have no picture: {some(missing)}."
    )
    return coding, [note] if missing else []


def read_fields(path: Path, count: int) -> Iterator[tuple[str, list[str]]]:
    """Each line's place, for messages, and its `count` or more fields."""
    name = str(path)
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip(" \t,;"):
            continue
        fields = re.split(r"\s*[,;]\s*|\s+", line.strip())
        if len(fields) < count:
            raise CorpusError(f"{name}, line {number}: expected {count} values, got {line!r}")
        yield f"{name}, line {number}", fields


def whole_number(text: str, place: str, allowed: range | tuple[int, ...] = range(2**31)) -> int:
    """Also in exponent notation, as CK+ and UNBC-McMaster write them."""
    try:
        value = float(text)
    except ValueError:
        value = 0.5
    if not value.is_integer():
        raise CorpusError(f"{place}: expected a whole number, got {text!r}")
    if int(value) not in allowed:
        raise CorpusError(f"{place}: {text} is out of range")
    return int(value)


def parse_seconds(text: str) -> float:
    """From seconds, m:ss or h:mm:ss, each with any decimals."""
    if not re.fullmatch(r"(\d+:){0,2}\d*[.,]?\d+([eE][+-]?\d+)?", text, re.ASCII):
        raise ValueError(f"expected a time in seconds or as h:mm:ss, got {text!r}")
    parts = map(parse_number, reversed(text.split(":")))
    return sum(part * unit_s for part, unit_s in zip(parts, (1, 60, 3600), strict=False))

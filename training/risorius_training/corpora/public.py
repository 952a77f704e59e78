"""The scoring sets in a data folder (see docs/scoring.md for the layout).

Each becomes a table with a row for each file: `path`, `person`, `expression`, and its own labels.
"""

import math
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from risorius.files.sheets import parse_number, read_sheet
from risorius_training.corpora.corpus import CorpusError
from risorius_training.corpora.held_out import is_held_out

ANGLES = ("yaw", "pitch", "roll")
MIN_RECOGNISED_PERCENT = 70

_Parser = Callable[[str], Any]
_EXPRESSIONS = ("neutral", "happiness", "surprise", "anger", "sadness", "disgust", "fear")
_LONDON_PHOTOS = {"neutral": "neutral_front/{:03}_03.jpg", "smiling": "smiling_front/{:03}_08.jpg"}


def read_sets(data: Path, names: list[str]) -> dict[str, pd.DataFrame]:
    sets = {name: READERS[name](data / name).reset_index(drop=True) for name in names}
    for name, files in sets.items():
        check_present(data / name, files["path"])
    return sets


def check_present(folder: Path, paths: Collection[Path]) -> None:
    if not len(paths):
        raise CorpusError(f"{folder} lists no file that may be scored")
    if absent := [path for path in paths if not path.is_file()]:
        raise CorpusError(f"{len(absent)} of {folder.name}'s files are missing, first {absent[0]}")


def _genki(folder: Path) -> pd.DataFrame:
    angles = dict.fromkeys(ANGLES, within(-math.pi, math.pi))
    table = read_index(folder, {"smile": _whole(0, 1), **angles})
    return table[["path"]].assign(
        person=table.index,
        expression=table["smile"].map({0: "not smiling", 1: "smiling"}),
        **{f"labelled_{angle}": table[angle].map(math.degrees) for angle in ANGLES},
    )


def _ferplus(folder: Path) -> pd.DataFrame:
    table = read_index(folder, {"expression": _expression})
    return table.assign(person=table.index)


def read_pedfe(folder: Path) -> pd.DataFrame:
    """Every clip, scored or not."""
    columns = {
        "subject": _whole(0, 999),
        "expression": _expression,
        "recognised_percent": within(0, 100),
        "rated_intensity": within(0, 10),
    }
    return read_index(folder, columns).rename(columns={"subject": "person"})


def _pedfe(folder: Path) -> pd.DataFrame:
    table = read_pedfe(folder)
    held_out = [is_held_out("pedfe", person) for person in table["person"]]
    return table[(table["recognised_percent"] >= MIN_RECOGNISED_PERCENT) & pd.Series(held_out)]


def grid_clips(folder: Path, *, held_out: bool) -> list[Path]:
    """Each shows another speaker; in the order of their names, every second one is held out."""
    return sorted(folder.glob("*.mpg"))[held_out::2]


def _london(folder: Path) -> pd.DataFrame:
    columns = {"face_id": _whole(0, 999), "face_gender": _trait, "face_eth": _trait}
    people = _read(folder / "london_info.csv", columns)
    return pd.DataFrame(
        [
            (folder / photo.format(person), person, expression, gender, ethnicity)
            for person, gender, ethnicity in people.itertuples(index=False)
            if is_held_out("london", person)
            for expression, photo in _LONDON_PHOTOS.items()
        ],
        columns=["path", "person", "expression", "gender", "ethnicity"],
    )


READERS = {"genki": _genki, "ferplus": _ferplus, "london": _london, "pedfe": _pedfe}


def read_index(folder: Path, columns: Mapping[str, _Parser]) -> pd.DataFrame:
    def path(text: str) -> Path:
        return folder / text.replace("\\", "/")

    return _read(folder / "index.csv", {"path": path, **columns})


def _read(path: Path, columns: Mapping[str, _Parser]) -> pd.DataFrame:
    """The first of `columns` names each row, and may not repeat."""
    if not path.is_file():
        raise CorpusError(f"{path} is missing; lay out the set there, or leave it out with --sets")
    header, rows = read_sheet(path, required=list(columns))
    places = {name: [own.lower() for own in header].index(name) for name in columns}
    records: dict[Any, list[Any]] = {}
    for line, cells in rows:
        record = []
        for name, parse in columns.items():
            try:
                record.append(parse(cells[places[name]]))
            except ValueError as error:
                raise CorpusError(f"{path}, line {line}, column {name}: {error}") from None
        if records.setdefault(record[0], record) is not record:
            raise CorpusError(f"{path}, line {line}: {record[0]} is listed twice")
    return pd.DataFrame(records.values(), columns=list(columns))


def within(low: float, high: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        if not low <= (number := parse_number(text)) <= high:
            raise ValueError(f"expected a number from {low:g} to {high:g}, got {text!r}")
        return number

    return parse


def _whole(low: int, high: int) -> _Parser:
    def parse(text: str) -> int:
        if not (number := within(low, high)(text)).is_integer():
            raise ValueError(f"expected a whole number, got {text!r}")
        return int(number)

    return parse


def _expression(text: str) -> str:
    if text.lower() not in _EXPRESSIONS:
        raise ValueError(f"expected one of {', '.join(_EXPRESSIONS)}, got {text!r}")
    return text.lower()


def _trait(text: str) -> str:
    return text.lower() or "not given"

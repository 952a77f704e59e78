"""Which columns of a manifest hold labels, and what each row's are."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from risorius.files.sheets import is_missing, parse_number
from risorius_training.corpora.corpus import CorpusError, is_au, is_presence
from risorius_training.corpora.facs import graded, parse_facs, parse_grade
from risorius_training.corpora.labels import class_name, one_hot

_LARGEST_LABEL = 1e30  # Bundles hold labels as float32.

Row = dict[str, str]


class LabelColumns:
    """`names` are the columns that do not say whose frame a row is, or which."""

    def __init__(
        self, path: Path, rows: dict[int, Row], names: Sequence[str], intensities: Sequence[str]
    ) -> None:
        self.notes: list[str] = []
        self._intensities = intensities
        self._has_facs = "facs" in names
        self._has_grades = self._has_facs and "intensity" in names
        classes = (class_name(row["expression"]) for row in rows.values() if "expression" in names)
        self._classes = sorted(set(filter(None, classes)))
        special = ("facs", "expression", *["intensity"] * self._has_grades)
        self._plain = [name for name in names if name not in special]
        for name in [n for n in self._plain if not is_au(n) and not is_presence(n)]:
            cells = {line: row[name] for line, row in rows.items()}
            if any(map(_is_number, cells.values())):
                _refuse_grouped_digits(path, name, cells)
            else:
                self._plain.remove(name)
                self.notes.append(f"The column {name!r} holds no numbers, so it is not a target.")
        self._empty_is_neutral = self._has_facs and self._settle_empty_cells(rows)

    def __bool__(self) -> bool:
        return bool(self._plain or self._has_facs or self._classes)

    def _settle_empty_cells(self, rows: dict[int, Row]) -> bool:
        """A sheet that spells out its neutral faces has not coded the rows that it leaves empty."""
        cells = [row["facs"].lower() for row in rows.values()]
        spelt_out = any(re.fullmatch(r"(au ?)?0+(\.0)?|neutral|none", cell) for cell in cells)
        if empty := cells.count(""):
            meaning = "not coded" if spelt_out else "neutral faces; write NA if they were not coded"
            self.notes.append(f"{empty:,} rows list no FACS codes, and count as {meaning}.")
        return not spelt_out

    def read(self, row: Row) -> tuple[dict[str, float], bool]:
        """The row's codes, and whether they list all of its AUs."""
        codes = {name: self._label(name, row[name]) for name in self._plain}
        codes = {name: code for name, code in codes.items() if not math.isnan(code)}
        if self._classes and (name := class_name(row["expression"])):
            codes |= one_hot(name, self._classes)
        if not self._has_facs:
            return codes, False
        text = "0" if row["facs"].lower() == "none" else row["facs"]
        if is_missing(text):
            return codes, not text and self._empty_is_neutral
        return graded(parse_facs(text), row["intensity"] if self._has_grades else "") | codes, True

    def _label(self, target: str, text: str) -> float:
        try:
            if is_presence(target):
                grade = parse_grade(text)
                return grade if math.isnan(grade) else float(grade != 0)
            if is_au(target):
                grade = parse_grade(text)
                return 1.0 if grade < 0 and target in self._intensities else grade
            if abs(value := parse_number(text)) > _LARGEST_LABEL:
                raise ValueError(f"{text} is too large")
        except ValueError as error:
            raise ValueError(
                f"{target}: {error}; leave the cell empty if it was not coded"
            ) from None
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

"""A corpus: labelled frames, and whose they are."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from risorius.arrays import Floats
from risorius.errors import ClientError
from risorius.files.sources import natural_order

TRAIN_ONLY = -1  # The fold of people who are never scored.


class CorpusError(ClientError):
    code = "bad_corpus"


class Item(NamedTuple):
    person: str
    path: Path
    frame: int = 0  # Within a video, from 0.


Coding = dict[Item, dict[str, float]]


@dataclass(frozen=True)
class Corpus:
    """`splits` holds the corpus's customary folds by name; `notes` are for the user to read."""

    layout: str
    items: list[Item]
    targets: list[str]
    labels: Floats  # (items, targets); NaN is not coded.
    notes: list[str] = field(default_factory=list)
    splits: dict[str, dict[str, int]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        layout: str,
        coding: Coding,
        notes: list[str],
        splits: dict[str, dict[str, int]] | None = None,
    ) -> "Corpus":
        """In a fixed order, so that the order of files, rows and columns changes no result."""
        coded = {
            item: known
            for item, values in coding.items()
            if (known := {name: value for name, value in values.items() if not math.isnan(value)})
        }
        if not coded:
            raise CorpusError(" ".join(["no frame has both a picture and a label.", *notes]))
        items = sorted(
            coded, key=lambda item: (item.person, natural_order(str(item.path)), item.frame)
        )
        targets = sorted({name for values in coded.values() for name in values})
        labels = [[coded[item].get(name, math.nan) for name in targets] for item in items]
        return cls(layout, items, targets, np.array(labels), notes, splits or {})

    def only(self, names: Sequence[str]) -> "Corpus":
        targets = sorted({target_name(name) for name in names})
        if unknown := [name for name in targets if name not in self.targets]:
            raise CorpusError(
                f"the corpus has no labels for {', '.join(unknown)}; "
                f"it has {', '.join(self.targets)}"
            )
        labels = self.labels[:, [self.targets.index(name) for name in targets]]
        rows = np.flatnonzero(~np.isnan(labels).all(axis=1))
        items = [self.items[row] for row in rows]
        return Corpus(self.layout, items, targets, labels[rows], self.notes, self.splits)


def au_name(number: float) -> str:
    return f"AU{int(number):02}"


def target_name(text: str) -> str:
    """`au1`, `AU 1` and `AU01_r` are all AU01. Any other name stays as it is."""
    match = re.fullmatch(r"au[ _-]?(\d{1,2})(?:_r)?", text.strip(), re.IGNORECASE)
    return au_name(int(match[1])) if match else text.strip()


def is_au(target: str) -> bool:
    return re.fullmatch(r"AU\d\d", target) is not None


def some(names: Sequence[object], limit: int = 3) -> str:
    """The first few, for a message."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(map(str, names[:limit])) + more

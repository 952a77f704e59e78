"""A corpus: labelled frames, and whose they are."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from risorius.arrays import Floats
from risorius.errors import ClientError
from risorius.files.sources import natural_order

TRAIN_ONLY = -1  # The fold of people who are never scored.
UNGRADED = math.inf  # The code of an AU that is present, at an intensity that nobody gave.
PRESENCE = "_present"  # After an AU's name: a target that is 1 where it shows and 0 where not.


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
    codes: Floats  # (items, targets); NaN is not coded.
    notes: list[str] = field(default_factory=list)
    splits: dict[str, dict[str, int]] = field(default_factory=dict)
    by_coder: Floats | None = None  # (items, targets, coders), if some frames have several.

    @classmethod
    def of(
        cls,
        layout: str,
        coding: Coding,
        notes: list[str],
        splits: dict[str, dict[str, int]] | None = None,
    ) -> Self:
        """In a fixed order, so that the order of files, rows and columns changes no result."""
        coded = (
            item for item, values in coding.items() if not all(map(math.isnan, values.values()))
        )
        if not (items := in_order(coded)):
            raise CorpusError(" ".join(["no frame has both a picture and a label.", *notes]))
        targets = sorted({n for values in coding.values() for n, v in values.items() if v == v})
        codes = [[coding[item].get(name, math.nan) for name in targets] for item in items]
        return cls(layout, items, targets, np.array(codes, float), notes, splits or {})

    @cached_property
    def labels(self) -> Floats:
        """The codes, with NaN also where only an AU's presence is known."""
        ungraded = self.codes == UNGRADED
        return np.where(ungraded, np.nan, self.codes) if ungraded.any() else self.codes

    @cached_property
    def people(self) -> Any:
        """Each item's."""
        return np.array([item.person for item in self.items])

    def take(self, rows: Any = slice(None), targets: Sequence[str] | None = None) -> Self:
        """These rows, as numpy would pick them, of these targets."""
        targets = list(self.targets if targets is None else targets)
        rows = np.arange(len(self.items))[rows]
        cells = np.ix_(rows, [self.targets.index(name) for name in targets])
        return replace(
            self,
            items=[self.items[row] for row in rows],
            targets=targets,
            codes=self.codes[cells],
            by_coder=None if self.by_coder is None else self.by_coder[cells],
        )

    def only(self, names: Sequence[str]) -> Self:
        """These targets, and the frames that have a code for any of them."""
        targets = sorted({target_name(name) for name in names})
        if unknown := [name for name in targets if name not in self.targets]:
            raise CorpusError(
                f"the corpus has no labels for {', '.join(unknown)}; "
                f"it has {', '.join(self.targets)}"
            )
        codes = self.codes[:, [self.targets.index(name) for name in targets]]
        return self.take(~np.isnan(codes).all(axis=1), targets)

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=[*self.notes, *notes])


def in_order(items: Iterable[Item]) -> list[Item]:
    items = list(items)
    places = {path: natural_order(str(path)) for path in {item.path for item in items}}
    return sorted(items, key=lambda item: (item.person, places[item.path], item.frame))


def au_name(number: float) -> str:
    return f"AU{int(number):02}"


def target_name(text: str) -> str:
    """`au1`, `AU 1` and `AU01_r` are AU01, and `AU01_c` is AU01_present. Other names stay."""
    match = re.fullmatch(r"au[ _-]?(\d{1,2})(?:_r|(_c|_present))?", text.strip(), re.IGNORECASE)
    return au_name(int(match[1])) + PRESENCE * bool(match[2]) if match else text.strip()


def is_au(target: str) -> bool:
    """Whether it is an AU's intensity."""
    return re.fullmatch(r"AU\d\d", target) is not None


def is_presence(target: str) -> bool:
    return target.endswith(PRESENCE) and is_au(target.removesuffix(PRESENCE))


def n_people(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"


def some(names: Sequence[object], limit: int = 3) -> str:
    """The first few, for a message."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(map(str, names[:limit])) + more

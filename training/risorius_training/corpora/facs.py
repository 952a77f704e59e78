"""FACS codes as coders write them: `1B+4C+R12A`."""

import math
import re

from risorius.aus import MAX_INTENSITY
from risorius.files.sheets import is_missing, parse_number
from risorius_training.corpora.corpus import UNGRADED, au_name

# A typed 1, until the AU's other codes show whether it means a trace or only "present".
BARE_ONE = -math.inf

_WORDS = {letter: float(level) for level, letter in enumerate("abcde", 1)}
_WORDS |= dict.fromkeys(("present", "yes", "true"), UNGRADED)
_WORDS |= dict.fromkeys(("absent", "no", "false"), 0.0)
# Sides are left, right, unilateral, asymmetric, and top or bottom lip; M marks a movement.
_CODE = re.compile(
    r"(?:A[UD][ _-]?)?[LRUATBM]?(?:A[UD])?(\d{1,2})(?:\.0)?"
    r"(?: ?[(:=_-]? ?([A-E])\b\)?|([A-E])| ?[(:=] ?([0-5])\)?)?(?:[ _]?[LR]\b)?(?:[\s+,;&]+|$)"
)
# The manual's codes for what cannot be seen: the brows, the eyes, the lower face, or any of it.
_HIDDEN = {
    70: (1, 2, 4),
    71: (5, 6, 7, *range(41, 47)),
    72: range(8, 40),
    73: range(1, 100),
    74: range(1, 100),
}


def parse_facs(text: str) -> dict[str, float]:
    """The listed AUs' codes, and NaN for those that a visibility code hides.

    An AU has its stronger side's intensity. `0` and `neutral` list nothing.
    """
    codes: dict[str, float] = {}
    hidden: set[int] = set()
    rest = text.upper().strip(" +")
    while rest and rest != "NEUTRAL":
        if not (match := _CODE.match(rest)):
            raise ValueError(f"{text!r} is not FACS codes such as 1B+4C+R12A; see {rest!r}")
        number, grade, rest = int(match[1]), match[2] or match[3] or match[4], rest[match.end() :]
        if number in _HIDDEN:
            hidden.update(_HIDDEN[number])
        elif number:
            level = _WORDS.get(grade.lower()) or float(grade) if grade else UNGRADED
            codes[au_name(number)] = stronger(codes.get(au_name(number), 0), level)
    return dict.fromkeys(map(au_name, hidden), math.nan) | codes


def parse_grade(text: str) -> float:
    """An intensity from 0 to 5 or from A to E, or a word such as `present`. NaN if missing."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    value = parse_number(text)
    if value < 0 or value > MAX_INTENSITY:
        raise ValueError(f"{text} is outside 0 to 5")
    return BARE_ONE if value == 1 else value


def graded(codes: dict[str, float], grade: str) -> dict[str, float]:
    """With `grade`, from a cell of its own, for the AUs that were listed without one."""
    level = UNGRADED if is_missing(grade) else parse_grade(grade)
    return {name: level if code == UNGRADED else code for name, code in codes.items()}


def stronger(first: float, second: float) -> float:
    """A known intensity says more than an unknown one."""
    return max(first, second, key=lambda code: 1e-9 if code == UNGRADED else code)

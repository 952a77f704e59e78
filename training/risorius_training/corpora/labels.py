"""Names of targets and classes."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from risorius.files.sheets import parse_number
from risorius.temporal.network import AFFECT, CLASS_PREFIX, EXPRESSIONS
from risorius_training.corpora.corpus import PRESENCE, Corpus, CorpusError, target_name

_SYNONYMS = {
    "angry": "anger",
    "disgusted": "disgust",
    "afraid": "fear",
    "fearful": "fear",
    "happy": "happiness",
    "sad": "sadness",
    "surprised": "surprise",
    "na": "",
    "n_a": "",
    "nan": "",
    "null": "",
}


def kind_of(target: str) -> str:
    if target in AFFECT:
        return "affect"
    return "expression" if target.startswith(CLASS_PREFIX) else "intensity"


def of_kind(targets: Iterable[str], kind: str) -> list[str]:
    """With valence before arousal, and the classes in the order in which they are served."""
    usual = [*AFFECT, *(CLASS_PREFIX + name for name in EXPRESSIONS)]
    chosen = [target for target in targets if kind_of(target) == kind]
    return sorted(chosen, key=lambda target: usual.index(target) if target in usual else len(usual))


def class_name(text: str) -> str:
    """`Happy` is happiness and `Sadly angry` is sadly_angry. No class gives an empty name."""
    name = "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower()))
    return _SYNONYMS.get(name, name)


def one_hot(name: str, classes: Iterable[str]) -> dict[str, float]:
    return {CLASS_PREFIX + other: float(other == name) for other in classes}


def number_at(text: str, place: str) -> float:
    try:
        return parse_number(text)
    except ValueError as error:
        raise CorpusError(f"{place}: {error}") from None


def only(corpus: Corpus, names: Sequence[str]) -> Corpus:
    """These targets, classes or kinds of target. Frames of any other class lose their class."""
    wanted = []
    for name in names:
        own = target_name(name)
        spellings = own, own + PRESENCE, name.lower(), CLASS_PREFIX + class_name(name)
        wanted += of_kind(corpus.targets, name.lower()) or [
            next((spelling for spelling in spellings if spelling in corpus.targets), name)
        ]
    labels = corpus.codes.copy()
    classes = np.isin(corpus.targets, of_kind(wanted, "expression"))
    labels[np.ix_(labels[:, classes].sum(axis=1) == 0, classes)] = np.nan
    return replace(corpus, codes=labels).only(wanted)

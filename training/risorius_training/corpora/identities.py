"""What a bundle's card keeps of those who trained it: enough to know them again, but no name."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from risorius_training.corpora.corpus import Corpus

_FILES_PER_PERSON = 300

Card = Mapping[str, Any]


def with_people(card: Card, corpus: Corpus) -> dict[str, Any]:
    """The entries of a card that knows the people of `card` and those of `corpus`."""
    files = {
        key
        for own in _files(corpus).values()
        for path in own[:: 1 + (len(own) - 1) // _FILES_PER_PERSON]
        if (key := file_key(path))
    }
    keys = _name_keys(corpus).values()
    return {
        "person_keys": sorted({*card.get("person_keys", []), *keys}),
        "training": {"files": sorted(files | _known_files(card))},
    }


def known_people(cards: Sequence[Card], corpus: Corpus) -> list[str]:
    """Those who trained any of these models, going by their names or by the bytes of a file."""
    names = {key for card in cards for key in card.get("person_keys", [])}
    files, own = {key for card in cards for key in _known_files(card)}, _files(corpus)
    return [
        person
        for person, key in _name_keys(corpus).items()
        if key in names or (files and not files.isdisjoint(map(file_key, own[person])))
    ]


def _known_files(card: Card) -> set[str]:
    training = card.get("training")
    return set(training.get("files", [])) if isinstance(training, dict) else set()


def _name_keys(corpus: Corpus) -> dict[str, str]:
    family = corpus.layout.removesuffix("+").removesuffix("-occurrence")
    return {
        person: hashlib.sha256(f"{family}/{person}".encode()).hexdigest()[:12]
        for person in sorted({item.person for item in corpus.items})
    }


def _files(corpus: Corpus) -> dict[str, list[Path]]:
    files = defaultdict(list)
    for person, path in dict.fromkeys(item[:2] for item in corpus.items):
        files[person].append(path)
    return files


def file_key(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:10]
    except OSError:  # The extraction reports it.
        return None

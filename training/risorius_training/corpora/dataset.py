"""A corpus's labels beside the descriptors of its faces, which stay on disk."""

import hashlib
import tempfile
import threading
import weakref
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.features import DESCRIPTOR_SIZE
from risorius_training.corpora.corpus import Corpus, CorpusError, Item, some
from risorius_training.corpora.extraction import cache_folder, extract


class DescriptorFile:
    """float16 rows in a temporary file. Unlike a memory map's, rows once read take no memory."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (lives as long as self)
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def append(self, descriptor: Floats) -> None:
        self._file.seek(self._count * 2 * DESCRIPTOR_SIZE)
        self._file.write(descriptor.astype(np.float16).tobytes())
        self._count += 1

    def __getitem__(self, rows: Ints) -> Floats:
        values = np.empty((len(rows), DESCRIPTOR_SIZE), np.float32)
        with self._lock:
            for out, row in zip(values, rows.tolist(), strict=True):
                self._file.seek(row * 2 * DESCRIPTOR_SIZE)
                out[:] = np.frombuffer(self._file.read(2 * DESCRIPTOR_SIZE), np.float16)
        return values


@dataclass(frozen=True)
class Dataset:
    """`corpus` has only the frames with a face; `lost` says why each of the others is left out."""

    corpus: Corpus
    descriptors: DescriptorFile
    lost: dict[Item, str]

    @property
    def people(self) -> Any:
        return np.array([item.person for item in self.corpus.items])

    def person_keys(self) -> dict[str, str]:
        """What a bundle's card keeps of each person: enough to know them again, but no name."""
        family = self.corpus.layout.removesuffix("+").removesuffix("-occurrence")
        return {
            person: hashlib.sha256(f"{family}/{person}".encode()).hexdigest()[:12]
            for person in sorted({item.person for item in self.corpus.items})
        }

    def summary(self) -> dict[str, Any]:
        return {
            "layout": self.corpus.layout,
            "people": len(self.person_keys()),
            "frames": len(self.descriptors),
            "frames_left_out": len(self.lost),
        }


def load_dataset(
    corpus: Corpus, *, cache: Path | None = None, workers: int | None = None
) -> Dataset:
    wanted: dict[Path, dict[int, int]] = defaultdict(dict)
    for row, item in enumerate(corpus.items):
        wanted[item.path][item.frame] = row
    descriptors = DescriptorFile(cache_folder(cache))
    kept: list[int] = []
    lost: dict[Item, str] = {}
    unreadable, no_face, mismatched = [], [], []
    for path, seen in zip(wanted, extract(wanted, cache=cache, workers=workers), strict=True):
        rows, length = wanted[path], 0
        if seen.error:
            unreadable.append(seen.error)
            lost |= {corpus.items[row]: "unreadable" for row in rows.values()}
            continue
        for length, observation in enumerate(seen.observations(), 1):
            if (at := rows.get(length - 1)) is None:
                continue
            if observation.faces:
                descriptors.append(observation.faces[0].descriptor)
                kept.append(at)
            else:
                no_face.append(path.name)
                lost[corpus.items[at]] = "no face"
        if max(rows) >= length and corpus.layout == "manifest":
            raise CorpusError(
                f"the manifest labels frame {max(rows)} of {path}, whose frames are 0 to "
                f"{length - 1}; frames count from 0"
            )
        if len(rows) != length and corpus.layout != "manifest":
            mismatched.append(f"{path.name} ({length:,} frames, {len(rows):,} labelled)")
        lost |= {corpus.items[row]: "past the end" for at, row in rows.items() if at >= length}

    notes = list(corpus.notes)
    if unreadable:
        notes.append(f"{len(unreadable):,} files cannot be read: {some(unreadable)}.")
    if mismatched:
        notes.append(f"Videos and labels are cut to the shorter of the two: {some(mismatched)}.")
    if no_face:
        where = some(list(dict.fromkeys(no_face)))
        notes.append(f"{len(no_face):,} of {len(corpus.items):,} frames show no face, in {where}.")
    if not kept:
        raise CorpusError(" ".join(["no labelled frame is left.", *notes]))
    items, labels = [corpus.items[row] for row in kept], corpus.labels[kept]
    found = Corpus(corpus.layout, items, corpus.targets, labels, notes, corpus.splits)
    return Dataset(found, descriptors, lost)

"""A corpus's labels beside the descriptors of its faces, which stay on disk."""

import tempfile
import threading
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.features import DESCRIPTOR_SIZE
from risorius_training.corpora.corpus import Corpus, Item
from risorius_training.corpora.extraction import cache_folder
from risorius_training.corpora.recordings import load_recordings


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
        return self.corpus.people

    def summary(self) -> dict[str, Any]:
        return {
            "layout": self.corpus.layout,
            "people": len(set(self.people)),
            "frames": len(self.descriptors),
            "frames_left_out": len(self.lost),
        }


def load_dataset(
    corpus: Corpus, *, cache: Path | None = None, workers: int | None = None
) -> Dataset:
    """Videos are tracked, and pictures are taken one by one."""
    recordings, lost, notes = load_recordings(corpus, cache=cache, workers=workers)
    descriptors, kept = DescriptorFile(cache_folder(cache)), []
    for recording in recordings:
        for row, descriptor in zip(recording.rows.tolist(), recording.descriptors(), strict=True):
            if row >= 0:
                descriptors.append(descriptor)
                kept.append(row)
    return Dataset(corpus.take(kept).noting(*notes), descriptors, lost)

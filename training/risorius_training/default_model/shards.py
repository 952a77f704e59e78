"""Batches of described faces on disk. Each appears only when whole, so a run can be resumed."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from risorius.arrays import Floats, Image, Ints
from risorius.decode import decode_picture
from risorius.faces import Face
from risorius.features import N_MEASURES, describe
from risorius.features.descriptor import PIXELS
from risorius.features.hog import HEIGHT, WIDTH
from risorius_models.atomic import publish, staging
from risorius_training.corpora.extraction import thread_finder


def save_arrays(path: Path, arrays: dict[str, Any]) -> None:
    with staging(path) as staged:
        np.savez(staged / path.name, **arrays)
        publish(staged / path.name, path)


class Shard:
    """Collects faces, each with a row of facts and perhaps the picture that it came from."""

    def __init__(self) -> None:
        self._descriptors: list[Floats] = []
        self._rows: list[dict[str, Any]] = []
        self._jpegs: list[bytes] = []

    def add(self, image: Image, face: Face, row: dict[str, Any], jpeg: bytes = b"") -> None:
        self._descriptors.append(describe(image, face).astype(np.float16))
        self._rows.append(row)
        self._jpegs.append(jpeg)

    def look_at(self, jpeg: bytes, row: dict[str, Any], *, tracked: bool) -> None:
        """Add the face, if one is found, cropped as in a single picture or as while `tracked`."""
        image, finder = decode_picture(jpeg), thread_finder()
        face = next(iter(finder.find(image)), None)
        if face and tracked:
            face = finder.follow(image, face)
        if face:
            self.add(image, face, row)

    def save(self, path: Path) -> None:
        descriptors = np.reshape(self._descriptors, (-1, PIXELS.stop))
        arrays = {
            "_measures": descriptors[:, :N_MEASURES],
            "_pixels": descriptors[:, PIXELS].astype(np.uint8).reshape(-1, HEIGHT, WIDTH),
            "_jpegs": np.frombuffer(b"".join(self._jpegs), np.uint8),
            "_ends": np.cumsum([len(jpeg) for jpeg in self._jpegs], dtype=int),
        }
        columns = self._rows[0] if self._rows else ()
        save_arrays(path, arrays | {c: np.array([row[c] for row in self._rows]) for c in columns})


def read_rows(shards: Sequence[Path]) -> pd.DataFrame:
    tables = []
    for path in shards:
        with np.load(path) as shard:
            tables.append(pd.DataFrame({name: shard[name] for name in shard if name[0] != "_"}))
    return pd.concat([table for table in tables if len(table)], ignore_index=True)


def each_measures(shards: Sequence[Path]) -> Iterator[Floats]:
    return _each(shards, "_measures")


def read_pixels(shards: Sequence[Path]) -> Image:
    return np.concatenate(list(_each(shards, "_pixels")))


def each_descriptors(shards: Sequence[Path]) -> Iterator[Floats]:
    for measures, pixels in zip(each_measures(shards), _each(shards, "_pixels"), strict=True):
        yield np.hstack([measures, pixels.reshape(-1, HEIGHT * WIDTH)], dtype=np.float32)


def read_descriptors(shards: Sequence[Path], rows: Ints) -> Floats:
    """Of the sorted `rows`, counted through all the shards; in half precision."""
    parts, start = [], 0
    for descriptors in each_descriptors(shards):
        own = rows[(rows >= start) & (rows < start + len(descriptors))]
        parts.append(descriptors[own - start].astype(np.float16))
        start += len(descriptors)
    return np.vstack(parts)


def read_jpegs(path: Path) -> list[bytes]:
    with np.load(path) as shard:
        return [part.tobytes() for part in np.split(shard["_jpegs"], shard["_ends"])[:-1]]


def _each(shards: Sequence[Path], name: str) -> Iterator[Floats]:
    for path in shards:
        with np.load(path) as shard:
            yield shard[name]

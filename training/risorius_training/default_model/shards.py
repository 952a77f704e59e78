"""Batches of pictures on disk. Each appears only when whole, so that a run can be resumed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from risorius.arrays import Floats
from risorius.decode import decode_picture
from risorius.features import DESCRIPTOR_SIZE, FRONT_END, describe
from risorius_models.atomic import publish, staging
from risorius_training.corpora.extraction import thread_finder
from risorius_training.pool import run_all

Table = dict[str, Floats]  # Columns of one length.


def save_arrays(path: Path, arrays: dict[str, Any]) -> None:
    with staging(path) as staged:
        np.savez(staged / path.name, **arrays)
        publish(staged / path.name, path)


def save_shard(path: Path, jpegs: Sequence[bytes], rows: Sequence[dict[str, Any]]) -> None:
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    ends = np.cumsum([len(jpeg) for jpeg in jpegs])
    save_arrays(path, {"_jpegs": np.frombuffer(b"".join(jpegs), np.uint8), "_ends": ends} | columns)


def shard_jpegs(path: Path) -> list[bytes]:
    with np.load(path) as shard:
        return [part.tobytes() for part in np.split(shard["_jpegs"], shard["_ends"][:-1])]


def load_described(shards: Sequence[Path]) -> tuple[Floats, Table]:
    """The descriptor and the columns of each picture in which the front end finds a face."""
    missing = [shard for shard in shards if not _described(shard).exists()]
    run_all(_describe_shard, missing, description="Finding faces")
    descriptors, tables = [], []
    for shard in shards:
        with np.load(_described(shard)) as seen, np.load(shard) as columns:
            descriptors.append(seen["descriptors"])
            found = seen["found"]
            tables.append({name: columns[name][found] for name in columns if name[0] != "_"})
    table = {name: np.concatenate([part[name] for part in tables]) for name in tables[0]}
    return np.concatenate(descriptors), table


def _described(shard: Path) -> Path:
    return shard.parent / FRONT_END.replace("/", "-") / shard.name


def _describe_shard(shard: Path) -> None:
    """Half the faces are cropped as in a single picture, and half as while they are tracked."""
    finder = thread_finder()
    jpegs = shard_jpegs(shard)
    tracked = np.random.default_rng(len(jpegs[0])).random(len(jpegs)) < 0.5
    found, descriptors = [], []
    for i, jpeg in enumerate(jpegs):
        image = decode_picture(jpeg)
        face = next(iter(finder.find(image)), None)
        if face and tracked[i]:
            face = finder.follow(image, face)
        if face:
            found.append(i)
            descriptors.append(describe(image, face))
    rows = np.array(descriptors, np.float16).reshape(-1, DESCRIPTOR_SIZE)
    save_arrays(_described(shard), {"descriptors": rows, "found": np.array(found, int)})

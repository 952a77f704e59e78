"""Aff-Wild2, whose three tasks label the same millions of frames: held as arrays throughout."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from risorius.arrays import Floats
from risorius.temporal.network import AFFECT, CLASS_PREFIX
from risorius_training.corpora.corpus import (
    PRESENCE,
    TRAIN_ONLY,
    Corpus,
    CorpusError,
    Item,
    some,
    target_name,
)
from risorius_training.corpora.files import PICTURE, find_files, read_fields, whole_number
from risorius_training.corpora.labels import class_name, number_at

AFF_WILD2_LABELS = r"(VA|AU|EXPR)_[^/]*/(Train|Validation)[^/]*/([^/]+)\.txt"
_UNRATED = -5
_KINDS = {"va": "affect", "au": "intensity", "expr": "expression"}  # Each has its own split.


def _read_task(task: str, path: Path) -> dict[str, Floats]:
    """Each target's value per frame, from the first."""
    header = next(read_fields(path, 2), ("", []))[1]
    if not header or not all(re.match("[a-z]", name, re.IGNORECASE) for name in header):
        raise CorpusError(f"{path}: the first line should name the columns or the classes")
    lines = list(read_fields(path, 1 if task == "expr" else len(header)))[1:]
    if task == "expr":
        allowed = range(-1, len(header))
        classes = np.array([whole_number(fields[0], place, allowed) for place, fields in lines])
        return {
            CLASS_PREFIX + class_name(name): np.where(classes < 0, np.nan, classes == number)
            for number, name in enumerate(header)
        }
    for place, fields in lines:
        if any(fields[len(header) :]):
            raise CorpusError(f"{place}: {len(fields)} values, but the header has {len(header)}")
    rows = [[number_at(text, place) for text in fields[: len(header)]] for place, fields in lines]
    values = np.array(rows).reshape(-1, len(header))
    if task == "au":
        # Present or not is no intensity, so these targets get names of their own.
        names, values[values < 0] = [target_name(name) + PRESENCE for name in header], np.nan
    elif sorted(names := [name.lower() for name in header]) == sorted(AFFECT):
        values[values == _UNRATED] = np.nan
    else:
        raise CorpusError(f"{path}: expected the columns valence and arousal, got {header}")
    return dict(zip(names, values.T, strict=True))


def load_aff_wild2(root: Path) -> Corpus:
    """Nobody is named, so each video counts as a person. Labels load without pictures too."""
    videos: dict[str, dict[str, Floats]] = defaultdict(dict)
    sources, splits = {}, defaultdict[str, dict[str, int]](dict)
    for match, path in find_files(root, AFF_WILD2_LABELS):
        task, part, video = match[1].lower(), match[2].lower(), match[3]
        if video in splits[_KINDS[task]]:
            raise CorpusError(
                f"{path} labels {video} a second time; name a folder with one release"
            )
        videos[video] |= _read_task(task, path)
        sources[video] = path
        splits[_KINDS[task]][video] = TRAIN_ONLY if part == "train" else 0
    found = find_files(root, r"cropped_aligned[^/]*/([^/]+)/(\d+)" + PICTURE)
    pictures = {(match[1], int(match[2]) - 1): path for match, path in found}

    targets = sorted({target for columns in videos.values() for target in columns})
    items, blocks, missing = [], [], []
    for video, columns in sorted(videos.items()):
        block = np.full((max(map(len, columns.values())), len(targets)), np.nan, np.float32)
        for target, values in columns.items():
            block[: len(values), targets.index(target)] = values
        frames = np.flatnonzero(~np.isnan(block).all(axis=1)).tolist()
        if pictures:
            missing += [f"{video}/{k + 1}" for k in frames if (video, k) not in pictures]
            frames = [k for k in frames if (video, k) in pictures]
        items += [
            Item(video, pictures[video, k]) if pictures else Item(video, sources[video], k)
            for k in frames
        ]
        blocks.append(block[frames])
    notes = [] if pictures else ["There is no folder cropped_aligned; only the labels are read."]
    if missing:
        notes.append(f"{len(missing):,} labelled frames have no picture: {some(missing)}.")
    if not items:
        raise CorpusError(" ".join([f"{root} has no labelled frame of Aff-Wild2.", *notes]))
    return Corpus("aff-wild2", items, targets, np.concatenate(blocks), notes, dict(splits))

"""The labelled expressions of the few people in clips, on the resting faces of many in photos."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from risorius.arrays import Floats, Ints
from risorius.decode import decode_picture
from risorius.features import POSE
from risorius_training.default_model.lessons import CHANGES, Album
from risorius_training.default_model.shards import Shard, each_measures, read_jpegs, read_rows
from risorius_training.default_model.stills import OUTLINE
from risorius_training.default_model.views import KEY, add_view
from risorius_training.pool import run_all
from risorius_training.rendering.transfer import CloseUp, transfer

_PER_FRAME = 7  # On average.
_PER_SHARD = 500
_RESTING = 1  # The most that a host's intensities may add up to.
_MOST_YAW, _MOST_TURN = 22, 10  # Degrees: a host's, and from the calm frame to the moved one.
_CALM_FRAMES, _HOSTS_TRIED = 12, 5  # To choose from, by the likeness of their pose.
_DEGREES_PER_LEVEL = 3  # Of turn that a calm frame may have, for each level that it is calmer.


@dataclass(frozen=True)
class _Job:
    path: Path
    seed: int
    rows: list[dict[str, object]]
    faces: list[list[tuple[bytes, Floats]]]  # For each row: the calm, the moved and the host.


def prepare_transfers(album: Album, folder: Path, seed: int) -> list[Path]:
    shards, aus = album.shards.stills, album.labels[:, album.outputs.aus]
    outlines = read_rows(shards)[OUTLINE].to_numpy(np.float32).reshape(len(aus), -1, 2)
    poses = np.vstack([measures[:, POSE][:, :2].copy() for measures in each_measures(shards)])
    casts = _cast(np.random.default_rng(seed), album, poses)
    calm, moved, host = aus[casts.T]
    changes = pd.DataFrame(np.maximum(moved - calm, host) - moved, columns=CHANGES)
    rows = album.stills[KEY].iloc[casts[:, 1]].reset_index(drop=True).join(changes)
    jpegs = [jpeg for path in shards for jpeg in read_jpegs(path)]
    jobs = [
        _Job(
            folder / f"{seed}-{len(casts)}-{start}.npz",
            seed + start,
            rows[start:][:_PER_SHARD].to_dict("records"),
            [[(jpegs[i], outlines[i]) for i in cast] for cast in casts[start:][:_PER_SHARD]],
        )
        for start in range(0, len(casts), _PER_SHARD)
    ]
    run_all(_write, [job for job in jobs if not job.path.exists()], description="Transferring")
    return [job.path for job in jobs]


def _cast(rng: Generator, album: Album, poses: Floats) -> Ints:
    """Rows of three stills: a calm frame, a moved one of the same person, and a host."""
    stills, aus = album.stills, album.labels[:, album.outputs.aus]
    totals = pd.Series(aus.sum(axis=1)).where(stills["blurred"] == 0)
    in_clips = stills["dataset"] == "pedfe"
    may_host = (totals <= _RESTING) & ~in_clips & ~album.set_aside[: len(stills)]
    hosts = np.flatnonzero(may_host & (np.abs(poses[:, 0]) < _MOST_YAW))
    frames = totals[in_clips].dropna()
    calm = pd.Series(-1, frames.index)
    for _, own in frames.groupby(stills["person"]):
        calmest = own.nsmallest(_CALM_FRAMES)
        turns = _turns(poses[own.index, None], poses[calmest.index])
        best = (turns + _DEGREES_PER_LEVEL * calmest.to_numpy()).argmin(axis=1)
        calm[own.index] = calmest.index[best]
    calm = calm[_turns(poses[calm.index], poses[calm]) < _MOST_TURN]
    if not (len(hosts) and len(calm)):
        return np.empty((0, 3), int)
    shown = aus[calm.index].clip(max=2)
    rarity = 1 + (shown / (shown.mean(axis=0) + 0.01)).max(axis=1).astype(float) ** 0.7
    moved = rng.choice(calm.index, _PER_FRAME * len(calm), p=rarity / rarity.sum())
    tried = rng.choice(hosts, (len(moved), _HOSTS_TRIED))
    nearest = _turns(poses[tried], poses[moved, None]).argmin(axis=1)
    return np.column_stack([calm[moved], moved, tried[np.arange(len(moved)), nearest]])


def _turns(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.linalg.norm(one.astype(np.float32) - other, axis=-1))


def _write(job: _Job) -> None:
    rng, shard = np.random.default_rng(job.seed), Shard()
    for row, faces in zip(job.rows, job.faces, strict=True):
        face = transfer(*(CloseUp(decode_picture(jpeg), outline) for jpeg, outline in faces))
        add_view(rng, shard, face, row, mirrored=rng.random() < 0.5)
    shard.save(job.path)

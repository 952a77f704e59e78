"""What the default model learns from: PEDFE's clips, varied real faces and rendered ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from risorius.arrays import Floats, Ints
from risorius.aus import AU_NAMES
from risorius.features import encode
from risorius.temporal.network import EXPRESSIONS
from risorius_models.bundle import Encoder
from risorius_training.corpora import CorpusError
from risorius_training.corpora.extraction import extract
from risorius_training.corpora.held_out import is_held_out
from risorius_training.corpora.public import read_pedfe
from risorius_training.default_model.derived import FULL_RATING, calmest, derive, progress, ramp
from risorius_training.default_model.shards import load_described

_MAX_RENDERED_SHARDS = 60
_LONDON_SMILE_SIZE = 0.6
_CLIP_ONSET = (0.25, 0.6)  # The progress between which a frame turns from neutral to its class.
_RENDER_ONSET = (0.1, 0.35)  # The same for a render's strength.


class Clip(NamedTuple):
    name: str
    frames: Ints
    times: Floats
    values: Floats
    labels: Floats
    rest: Floats
    weight: float


@dataclass(frozen=True)
class Stills:
    values: Floats
    labels: Floats
    rests: Floats  # Of each still's person.
    weights: Floats


def read_clips(
    data: Path, encoder: Encoder, *, cache: Path | None, workers: int | None
) -> list[Clip]:
    """The training people's clips, each weighted by how many of its raters recognised it."""
    files = read_pedfe(data / "pedfe")
    files = files[[not is_held_out("pedfe", person) for person in files["person"]]]
    seen = extract(files["path"], cache=cache, workers=workers)
    aus = [i for i, name in enumerate(encoder.outputs) if name in AU_NAMES and name != "AU45"]
    return [
        clip
        for _, own in files.assign(seen=seen).groupby("person")
        for clip in _clips_of_person(own, encoder, aus)
    ]


def _clips_of_person(files: pd.DataFrame, encoder: Encoder, aus: list[int]) -> Iterator[Clip]:
    found = []
    for file in files.itertuples():
        if seen := [frame for frame in file.seen.observations() if frame.faces]:
            values = encode(encoder, np.array([frame.faces[0].descriptor for frame in seen]))
            found.append((file, [f.frame for f in seen], [f.timestamp for f in seen], values))
    everything = np.concatenate([values for *_, values in found])
    rest = everything[calmest(everything[:, aus])].mean(axis=0)
    for file, frames, times, values in found:
        along = progress((values - rest)[:, aus])
        classes = np.full(len(along), EXPRESSIONS.index(file.expression))
        labels = derive(
            classes, ramp(along, *_CLIP_ONSET), along * file.rated_intensity / FULL_RATING
        )
        weight = file.recognised_percent / 100
        yield Clip(file.path.name, np.array(frames), np.array(times), values, labels, rest, weight)


def _encoded(shards: Sequence[Path], encoder: Encoder) -> tuple[Floats, pd.DataFrame]:
    values, tables = [], []
    for number, shard in enumerate(shards):
        descriptors, table = load_described([shard])
        values.append(encode(encoder, descriptors))
        tables.append(pd.DataFrame(table).assign(shard=number))
    return np.concatenate(values), pd.concat(tables, ignore_index=True)


def _shards(folder: Path) -> list[Path]:
    if not (shards := sorted(folder.glob("*.npz"))):
        raise CorpusError(f"{folder} is empty; `risorius-train default` fills it")
    return shards


def _rests(values: Floats, people: Any, resting: Any) -> Floats:
    """For each row, the mean of its person's resting rows; NaN if there are none."""
    means = pd.DataFrame(values)[resting].groupby(people[resting]).mean()
    return np.asarray(means.reindex(people), np.float32)


def read_real(work: Path, encoder: Encoder, clips: Sequence[Clip]) -> dict[str, Stills]:
    """PEDFE's frames take their clip's targets. London's smiles are happiness; talk is neutral."""
    values, table = _encoded(_shards(work / "real"), encoder)
    dataset, name, frame = table["frame"].str.split("/", expand=True).to_numpy().T
    smiling = ((dataset == "london") & ~table["resting"]).to_numpy()
    classes = smiling * EXPRESSIONS.index("happiness")
    labels = derive(classes, np.ones(len(table)), smiling * _LONDON_SMILE_SIZE)
    rests, weights = _rests(values, table["shard"], ~smiling), np.ones(len(table))
    by_name = {clip.name: clip for clip in clips}
    pedfe = np.flatnonzero((dataset == "pedfe") & np.isin(name, list(by_name)))
    for row in pedfe:
        clip = by_name[name[row]]
        labels[row] = clip.labels[np.abs(clip.frames - int(frame[row])).argmin()]
        rests[row], weights[row] = clip.rest, clip.weight
    parts = {"pedfe": pedfe, "calm": (dataset != "pedfe") & ~np.isnan(rests[:, 0])}
    return {
        key: Stills(values[at], labels[at], rests[at], weights[at]) for key, at in parts.items()
    }


def read_rendered(work: Path, encoder: Encoder) -> Stills:
    """Renders of a class's usual AUs. AUs drawn at random have no class, and are left out."""
    values, table = _encoded(_shards(work / "train")[:_MAX_RENDERED_SHARDS], encoder)
    numbers = {name: i for i, name in enumerate(EXPRESSIONS)} | {"rest": 0, "speech": 0}
    people = table.groupby(["shard", "person"]).ngroup()
    rests = _rests(values, people, table["take"] == 0)
    kept = (table["kind"].isin(numbers) & (table["covered"] == 0)).to_numpy() & ~np.isnan(
        rests[:, 0]
    )
    classes, strength = (
        table["kind"][kept].map(numbers).to_numpy(),
        table["strength"][kept].to_numpy(),
    )
    labels = derive(classes, ramp(strength, *_RENDER_ONSET), strength)
    return Stills(values[kept], labels, rests[kept], np.ones(len(labels)))

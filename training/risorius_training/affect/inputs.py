"""The per-frame vectors that a GRU may read (sections 3.1 and 3.2), named on the command line."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from risorius.arrays import Floats
from risorius.errors import BadOption
from risorius.features import HOG_IDS, compute_features, learned_ids
from risorius.features.learned import COEFFICIENT
from risorius_models.bundle import Encoder
from risorius_training.affect.encoders import PRESETS, ImageEncoder
from risorius_training.affect.vectors import VectorFiles
from risorius_training.corpora import CorpusError
from risorius_training.corpora.extraction import cache_folder
from risorius_training.corpora.recordings import Recording
from risorius_training.pool import run_all

SHAPE, APPEARANCE, OTHER = "3D shape", "2D appearance", "Other"
_CHOICES = "coefficients, appearance, learned, vectors:FOLDER, onnx:SETTINGS.json, " + ", ".join(
    f"{name}:MODEL.onnx" for name in PRESETS
)
_CHUNK = 512


@dataclass(frozen=True)
class Input:
    """`read` gives a row per frame with a face; a row of NaN is a frame that has no vector."""

    name: str
    family: str
    read: Callable[[Recording], Floats]
    features: tuple[int, ...] = ()  # Their ids, if the service can compute them.


def features_of(recording: Recording, ids: Sequence[int], encoder: Encoder | None) -> Floats:
    descriptors = recording.descriptors()
    chunks = iter(lambda: list(islice(descriptors, _CHUNK)), [])
    return np.concatenate([compute_features(np.array(chunk), ids, encoder) for chunk in chunks])


def parse_inputs(texts: Sequence[str], encoder: Encoder | None) -> list[Input]:
    """Two that would share a name go by their whole text."""
    inputs = {text: parse_input(text, encoder) for text in texts or ["coefficients", "appearance"]}
    names = [one.name for one in inputs.values()]
    return [
        replace(one, name=text) if names.count(one.name) > 1 else one
        for text, one in inputs.items()
    ]


def parse_input(text: str, encoder: Encoder | None) -> Input:
    kind, _, place = text.partition(":")
    path = Path(place).expanduser()
    if place and kind == "vectors":
        return Input(path.resolve().name, SHAPE, VectorFiles(path))
    if place and kind == "onnx":
        return Input(path.stem, OTHER, ImageEncoder.from_settings(path))
    if place and kind in PRESETS:
        family = SHAPE if kind == "3ddfa" else APPEARANCE
        return Input(
            path.stem, family, ImageEncoder(PRESETS[kind].model_copy(update={"model": path}))
        )
    learned = dict(zip(learned_ids(encoder), encoder.outputs if encoder else (), strict=True))
    own = {
        "coefficients": (SHAPE, [i for i, name in learned.items() if name.startswith(COEFFICIENT)]),
        "appearance": (APPEARANCE, list(HOG_IDS)),
        "learned": (OTHER, list(learned)),
    }
    if text not in own:
        raise BadOption(f"unknown input {text!r}; the inputs are {_CHOICES}")
    family, ids = own[text]
    if not ids:
        raise BadOption(f"this model's encoder does not give the input {text!r}")
    return Input(text, family, partial(features_of, ids=ids, encoder=encoder), tuple(ids))


def read_input(
    source: Input, recordings: Sequence[Recording], *, cache: Path | None = None
) -> list[Floats]:
    """Each recording's vectors, as views of a temporary file: hours of them need not fit memory."""
    with tempfile.TemporaryFile(dir=cache_folder(cache)) as file:
        widths: list[int] = []

        def store(recording: Recording) -> None:
            values = source.read(recording).astype(np.float32)
            widths.append(values.shape[1])
            if widths[-1] != widths[0]:
                raise CorpusError(
                    f"{source.name} has {widths[-1]} numbers a frame for {recording.path}, "
                    f"but {widths[0]} for {recordings[0].path}"
                )
            file.write(values.tobytes())

        run_all(store, recordings, description=f"Reading {source.name}", workers=1)
        file.flush()
        table = np.memmap(file, np.float32, "r").reshape(-1, widths[0]).view(np.ndarray)
    return np.split(table, np.cumsum([len(recording.times) for recording in recordings])[:-1])

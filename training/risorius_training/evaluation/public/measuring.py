"""Running the product's pipeline over a set, from cached observations."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from risorius.pipeline.analyzer import Analyzer
from risorius.results import FaceResult, Flag
from risorius_training.corpora.extraction import Extracted, Footage, extract
from risorius_training.corpora.public import ANGLES
from risorius_training.evaluation.public.definitions import CLIP_QUANTILE

FLAGS: tuple[Flag, ...] = get_args(Flag)
BOX = ("x", "y", "width", "height")
_MIRRORED_SETS = ("genki", "london")


@dataclass(frozen=True)
class MeasuredSet:
    aus: list[str]
    files: pd.DataFrame  # As `read_sets` gave it.
    n_frames: int
    faces: pd.DataFrame  # A row for each frame with a face; `file` is its row in `files`.
    values: pd.DataFrame  # The rows of `files` that had a face, with their AUs and pose.
    mirrored: pd.DataFrame | None  # The AUs of the same files, flipped left to right.


def measure_sets(
    sets: dict[str, pd.DataFrame],
    analyzer: Analyzer,
    *,
    cache: Path | None = None,
    workers: int | None = None,
    **options: Any,
) -> dict[str, MeasuredSet]:
    aus = list(analyzer.targets)

    def run(files: pd.DataFrame, *, mirrored: bool = False) -> tuple[int, pd.DataFrame]:
        sources = [Footage(path, mirrored=mirrored) for path in files["path"]]
        return _measure(extract(sources, cache=cache, workers=workers), analyzer, options)

    measured = {}
    for name, files in sets.items():
        n_frames, faces = run(files)
        values = files.join(_per_file(faces, [*aus, *ANGLES]), how="inner")
        mirrored = _per_file(run(files, mirrored=True)[1], aus) if name in _MIRRORED_SETS else None
        measured[name] = MeasuredSet(aus, files, n_frames, faces, values, mirrored)
    return measured


def _measure(
    files: Iterable[Extracted], analyzer: Analyzer, options: dict[str, Any]
) -> tuple[int, pd.DataFrame]:
    n_frames, rows = 0, []
    for number, file in enumerate(files):
        stream = analyzer.stream(**options)
        for result in map(stream.measure, file.observations()):
            n_frames += 1
            rows += [(number, result["frame"], *_cells(face)) for face in result["faces"]]
    kinds = dict.fromkeys(("file", "frame", *BOX), "int64")
    kinds |= dict.fromkeys((*ANGLES, *analyzer.targets), "float64") | dict.fromkeys(FLAGS, "bool")
    return n_frames, pd.DataFrame(rows, columns=list(kinds)).astype(kinds)


def _cells(face: FaceResult) -> list[Any]:
    flags = (flag in face["flags"] for flag in FLAGS)
    return [*face["box"], *face["pose"].values(), *face["aus"].values(), *flags]


def _per_file(faces: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """A clip's value is a high quantile of its frames; for a photo that is its one value."""
    return faces.groupby("file")[columns].quantile(CLIP_QUANTILE)

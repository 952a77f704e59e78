"""Running the product's pipeline over a set, from cached observations."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from risorius.options import Options
from risorius.pipeline.analyzer import Analyzer
from risorius.pipeline.baseline import Baseline
from risorius.results import FaceResult, Flag
from risorius.temporal.network import AFFECT
from risorius_training.corpora.extraction import Extracted, Footage, extract
from risorius_training.corpora.public import ANGLES
from risorius_training.evaluation.public.definitions import CLIP_QUANTILE

Row = dict[str, Any]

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


@dataclass(frozen=True)
class Measurer:
    analyzer: Analyzer
    cache: Path | None = None
    workers: int | None = None
    calibration: str = Options.parse({}).calibration

    def extract(self, paths: Iterable[Path], *, mirrored: bool = False) -> list[Extracted]:
        sources = [Footage(path, mirrored=mirrored) for path in paths]
        return extract(sources, cache=self.cache, workers=self.workers)

    def measure(
        self,
        files: Sequence[Extracted],
        baselines: Sequence[Baseline | None] | None = None,
        outputs: Sequence[str] = (),
    ) -> tuple[int, pd.DataFrame]:
        """How many frames there are, and a row for each that has a face."""
        n_frames, rows = 0, []
        for number, file in enumerate(files):
            stream = self.analyzer.stream(calibration=self.calibration, outputs=outputs)
            if baselines and (baseline := baselines[number]):
                stream.set_baseline(baseline, 0)
            for result in map(stream.measure, file.observations()):
                n_frames += 1
                rows += [(number, result["frame"], *_cells(face)) for face in result["faces"]]
        values = (*ANGLES, *self.analyzer.targets, *(AFFECT if "affect" in outputs else ()))
        kinds = dict.fromkeys(("file", "frame", *BOX), "int64")
        kinds |= dict.fromkeys(values, "float64") | dict.fromkeys(FLAGS, "bool")
        return n_frames, pd.DataFrame(rows, columns=list(kinds)).astype(kinds)

    def measure_set(self, name: str, files: pd.DataFrame) -> MeasuredSet:
        aus, mirrored = list(self.analyzer.targets), None
        n_frames, faces = self.measure(self.extract(files["path"]))
        values = files.join(_per_file(faces, [*aus, *ANGLES]), how="inner")
        if name in _MIRRORED_SETS:
            mirrored = _per_file(self.measure(self.extract(files["path"], mirrored=True))[1], aus)
        return MeasuredSet(aus, files, n_frames, faces, values, mirrored)


def _cells(face: FaceResult) -> list[Any]:
    values = face["pose"], face["aus"], face.get("affect", {})
    flags = (flag in face["flags"] for flag in FLAGS)
    return [*face["box"], *(value for own in values for value in own.values()), *flags]


def _per_file(faces: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """A clip's value is a high quantile of its frames; for a photo that is its one value."""
    return faces.groupby("file")[columns].quantile(CLIP_QUANTILE)

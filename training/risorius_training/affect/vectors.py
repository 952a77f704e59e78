"""Per-frame vectors that another program has written, in a folder that mirrors the corpus."""

from pathlib import Path

import numpy as np

from risorius.arrays import Floats
from risorius.errors import BadOption
from risorius.files.sheets import read_sheet
from risorius.files.sources import natural_order
from risorius_training.corpora import CorpusError
from risorius_training.corpora.files import find_files, whole_number
from risorius_training.corpora.labels import number_at
from risorius_training.corpora.recordings import Recording


class VectorFiles:
    """For `a/clip.avi` or the folder `a/clip`, `clip.csv` or `clip.npy`; for a picture, its `.npy`.

    A file may be under as many of its source's parent folders as it takes to tell sources apart.
    """

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise BadOption(f"there is no folder of vectors at {folder}")
        self._folder = folder
        self._files: dict[tuple[str, ...], Path] = {}
        self._owners: dict[Path, Path] = {}
        for _, path in find_files(folder, r"[^/]+\.(?:npy|csv)"):
            key = _parts(path.relative_to(folder.absolute()).with_suffix(""))
            if self._files.setdefault(key, path) != path:
                raise CorpusError(f"{self._files[key]} and {path} stand for the same; keep one")

    def __call__(self, recording: Recording) -> Floats:
        if path := self._find(recording.path):
            return _from_table(path, recording) if _is_csv(path) else _from_array(path, recording)
        pictures = recording.seen.source.files
        paths = [self._find(pictures[i]) for i in recording.positions] if len(pictures) > 1 else []
        rows = {row: _load(path).ravel() for row, path in enumerate(paths) if path}
        if not rows:
            name = recording.path.name if recording.path.is_dir() else recording.path.stem
            raise CorpusError(f"{self._folder} has no {name}.csv or .npy for {recording.path}")
        if len({len(row) for row in rows.values()}) > 1:
            raise CorpusError(f"the vectors of the frames in {recording.path} differ in length")
        return _spread(rows, range(len(paths)))

    def _find(self, source: Path) -> Path | None:
        parts = _parts(source if source.is_dir() else source.with_suffix(""))
        endings = (parts[start:] for start in range(len(parts)))
        path = next((self._files[ending] for ending in endings if ending in self._files), None)
        if path and self._owners.setdefault(path, source) != source:
            raise CorpusError(
                f"{path} fits both {self._owners[path]} and {source}; "
                "put the vectors in folders named as the corpus's are"
            )
        return path


def _parts(path: Path) -> tuple[str, ...]:
    return tuple(part.lower() for part in path.parts)


def _is_csv(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def _load(path: Path) -> Floats:
    try:
        return np.asarray(np.load(path), np.float32)
    except (ValueError, TypeError, EOFError) as error:
        raise CorpusError(f"{path} is not an array of numbers: {error}") from None


def _from_array(path: Path, recording: Recording) -> Floats:
    values = np.atleast_2d(_load(path))
    if len(values) != recording.n_frames or not values.size:
        raise CorpusError(
            f"{path} has {len(values):,} rows for the {recording.n_frames:,} frames of "
            f"{recording.path}; where some are missing, use a CSV with a column `frame`"
        )
    return values.reshape(len(values), -1)[recording.positions]


def _from_table(path: Path, recording: Recording) -> Floats:
    header, table = read_sheet(path, required=["frame"])
    at = [name.lower() for name in header].index("frame")
    columns = [i for i, name in enumerate(header) if name and i != at]
    columns.sort(
        key=lambda i: natural_order(header[i])
    )  # So that files agree, whatever their order.
    is_folder = isinstance(recording.seen.source.path, tuple)
    rows: dict[int, Floats] = {}
    for line, cells in table:
        place = f"{path}, line {line}"
        frame = whole_number(cells[at].replace(",", "."), place)
        if not is_folder and frame >= recording.n_frames:
            raise CorpusError(
                f"{place}: the frames of {recording.path} are 0 to {recording.n_frames - 1}"
            )
        row = np.array([number_at(cells[i], f"{place}, column {header[i]}") for i in columns])
        if not np.array_equal(rows.setdefault(frame, row), row, equal_nan=True):
            raise CorpusError(f"{place}: an earlier row has other values for frame {frame}")
    if not rows or not columns:
        raise CorpusError(f"{path} holds no vectors")
    return _spread(rows, recording.numbers.tolist())


def _spread(rows: dict[int, Floats], frames: list[int] | range) -> Floats:
    missing = np.full(len(next(iter(rows.values()))), np.nan)
    return np.array([rows.get(frame, missing) for frame in frames])

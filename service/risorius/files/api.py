"""`risorius.analyze`: what the command does, from Python."""

import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from risorius.errors import BadOption, ClientError
from risorius.files.analysis import (
    AnalysisSettings,
    FileResult,
    Reader,
    analyze_shots,
    one_baseline,
)
from risorius.files.cores import cores_to_use
from risorius.files.frames import ARRAYS, frame_shots, names_or_frames
from risorius.files.outputs import Destination, Inputs
from risorius.files.provenance import describe_inputs, provenance
from risorius.files.sources import Kind, Shot, Source, Span, find_sources, read_source
from risorius.files.tables.formats import Format
from risorius.files.tables.writer import Table
from risorius.options import FaceChoice, Options
from risorius.pipeline.analyzer import Analyzer
from risorius.pipeline.baseline import Baseline
from risorius.pipeline.model import Model
from risorius_models.atomic import claim, staging

Name = str | os.PathLike[str]
Part = tuple[str, Kind, Reader]


class Analysis:
    """Made by `analyze`. Nothing is kept: each use reads the input again."""

    def __init__(
        self,
        analyzer: Analyzer,
        parts: Sequence[Part],
        settings: AnalysisSettings,
        sources: Sequence[Source] = (),
    ) -> None:
        self._analyzer, self._parts, self._settings = analyzer, parts, settings
        self._sources = sources

    def __iter__(self) -> Iterator[FileResult]:
        return self._results(self._settings.options)

    def provenance(self) -> dict[str, Any]:
        """The release, the model, the options, and the inputs with their checksums."""
        made = provenance(self._analyzer.bundle.id, self._settings)
        return {**made, "inputs": describe_inputs(self._sources)}

    def to_dataframe(self) -> Any:
        """A pandas DataFrame with the rows and columns of the CSV; `attrs` has the provenance."""
        table = self._table(Format.CSV)
        with closing(self._results(table.options)) as results:
            frame = table.dataframe(results)
        made = self.provenance()
        del made["inputs"]  # pandas copies `attrs` whole at every step, and these may be many.
        frame.attrs["provenance"] = made
        return frame

    def save(self, path: Name, format: str | None = None) -> None:
        """Write one table, and its provenance beside it. By default the suffix names the format."""
        path = Path(path).absolute()
        kind = Format.of(path) if format is None else Format(format)
        table = self._table(kind)
        inputs = Inputs(file for source in self._sources for file in source.files)
        destination = Destination.of_table(path).sparing(inputs, [path])
        with claim(path), staging(path) as folder:
            destination.check([path])
            record = {**self.provenance(), "format": kind}
            with (
                (folder / path.name).open("wb") as file,
                closing(self._results(table.options)) as rows,
            ):
                table.write(file, rows)
            destination.publish(folder, record)

    def _table(self, kind: Format) -> Table:
        mixed = len(self._parts) > 1 or self._parts[0][1] == "photos"
        return Table(kind, Model(self._analyzer.bundle), self._settings.options, with_source=mixed)

    def _results(self, options: Options) -> Generator[FileResult, None, None]:
        settings = replace(self._settings, options=options)
        for name, kind, read in self._parts:
            try:
                yield from analyze_shots(self._analyzer, kind, read, settings)
            except ClientError as error:
                raise type(error)(f"{name}: {error}") from None


def analyze(
    source: Name | Iterable[Any],
    *,
    analyzer: Analyzer | None = None,
    fps: float | None = None,
    start_s: float = 0.0,
    end_s: float | None = None,
    timestamps: Iterable[float] | None = None,
    sequence: bool = False,
    baseline: Baseline | None = None,
    baseline_face: FaceChoice | None = None,
    hindsight: bool = False,
    workers: int | None = None,
    **options: Any,
) -> Analysis:
    """Analyse a video, a picture, a folder, a camera, an iterable of those, or frames.

    Parameters
    ----------
    source
        What `risorius analyze` takes as input; or one (height, width, 3) array; or a video's
        frames, as an (n, height, width, 3) array or any iterable of arrays or of
        `risorius.decode.read_video`'s frames, which keep their times.
    analyzer : Analyzer, optional
        By default a new one, with the default bundle.
    fps, start_s, end_s
        Which frames of a video to read. For arrays and sequences, `fps` is their rate (30).
    timestamps : iterable of float, optional
        Each array's time in seconds, in place of `fps`.
    sequence : bool
        Take a folder's pictures as the frames of one video, not as unrelated photos.
    baseline : Baseline, optional
        The resting face to measure against. It goes to the face that resembles it.
    baseline_face : int or str, optional
        Whose it is, to be taken on trust: an id, or a place such as "left".
    hindsight : bool
        Use later frames too. The input is read twice, so it cannot be a camera or an iterator.
    workers : int, optional
        How many cores a video file may use; by default all. With 1, it is analysed on the
        caller's thread alone. The results are the same.
    **options
        The fields of `Options`.

    Examples
    --------
    >>> import risorius
    >>> table = risorius.analyze("sample", end_s=1).to_dataframe()
    >>> bool(table["success"].all())
    True
    """
    analyzer = analyzer or Analyzer()
    baselines = one_baseline(baseline, baseline_face)
    span = Span(fps, start_s, end_s)
    cores = cores_to_use(workers)
    settings = AnalysisSettings(Options.parse(options), span, baselines, hindsight, cores)
    settings.stream(analyzer)
    if isinstance(source, bytes) or (
        isinstance(source, np.ndarray) and source.ndim < 4 and source.dtype.kind not in "OU"
    ):
        photo: Part = ARRAYS, "photos", lambda: [Shot(ARRAYS, 0, 0.0, source)]
        return Analysis(analyzer, [photo], settings)
    are_names, items = names_or_frames(
        [source] if isinstance(source, str | os.PathLike) else source
    )
    if are_names:
        if timestamps is not None:
            raise BadOption("timestamps are for arrays; files have their own")
        found = find_sources(items, sequence=sequence)
        parts = [(each.name, each.kind, partial(read_source, each, span, cores)) for each in found]
        return Analysis(analyzer, parts, settings, found)
    if hindsight and isinstance(items, Iterator):
        raise BadOption("hindsight reads the frames twice; pass a list or an array")
    times = None if timestamps is None else [float(timestamp) for timestamp in timestamps]
    read = partial(frame_shots, items, times, span)
    return Analysis(analyzer, [(ARRAYS, "sequence", read)], settings)

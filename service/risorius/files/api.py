"""`risorius.analyze`: what the command does, from Python."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from risorius.decode.video import Selection
from risorius.errors import BadOption, ClientError
from risorius.files.analysis import AnalysisSettings, FileResult, Reader, analyze_shots
from risorius.files.sources import Kind, Shot, Span, find_sources, read_source, timed
from risorius.files.tables.formats import Format
from risorius.files.tables.writer import Table
from risorius.options import Options
from risorius.pipeline.analyzer import Analyzer
from risorius.pipeline.baseline import Baseline
from risorius.pipeline.model import Model
from risorius_models.atomic import publish, staging

Name = str | os.PathLike[str]
_ARRAYS = "array"

Part = tuple[str, Kind, Reader]


class Analysis:
    """Made by `analyze`. Nothing is kept: each use reads the input again."""

    def __init__(self, analyzer: Analyzer, parts: list[Part], settings: AnalysisSettings) -> None:
        self._analyzer, self._parts, self._settings = analyzer, parts, settings

    def __iter__(self) -> Iterator[FileResult]:
        return self._results(self._settings.options)

    def to_dataframe(self) -> Any:
        """A pandas DataFrame with the rows and columns of the CSV."""
        table = self._table(Format.CSV)
        return table.dataframe(self._results(table.options))

    def save(self, path: Name, format: str | None = None) -> None:
        """Write one table; by default in the format that the file's suffix names."""
        path = Path(path)
        table = self._table(Format.of(path) if format is None else Format(format))
        with staging(path) as folder:
            with (folder / path.name).open("wb") as file:
                table.write(file, self._results(table.options))
            publish(folder / path.name, path)

    def _table(self, kind: Format) -> Table:
        mixed = len(self._parts) > 1 or self._parts[0][1] == "photos"
        return Table(kind, Model(self._analyzer.bundle), self._settings.options, with_source=mixed)

    def _results(self, options: Options) -> Iterator[FileResult]:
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
    hindsight: bool = False,
    **options: Any,
) -> Analysis:
    """Analyse a video, a picture, a folder, a camera, a list of those, or BGR arrays.

    Parameters
    ----------
    source
        What `risorius analyze` takes as input; or one (height, width, 3) array; or a video's
        frames, as an (n, height, width, 3) array or any iterable of arrays.
    analyzer : Analyzer, optional
        By default a new one, with the default bundle.
    fps, start_s, end_s
        Which frames of a video to read. For arrays and sequences, `fps` is their rate (30).
    timestamps : iterable of float, optional
        Each array's time in seconds, in place of `fps`.
    sequence : bool
        Take a folder's pictures as the frames of one video, not as unrelated photos.
    baseline : Baseline, optional
        The resting face to measure against.
    hindsight : bool
        Use later frames too. The input is read twice, so it cannot be a camera or an iterator.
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
    settings = AnalysisSettings(
        Options.parse(options), Span(fps, start_s, end_s), baseline, hindsight
    )
    settings.stream(analyzer)
    names = [source] if isinstance(source, str | os.PathLike) else source
    if isinstance(names, list | tuple) and names and isinstance(names[0], str | os.PathLike):
        if timestamps is not None:
            raise BadOption("timestamps are for arrays; files have their own")
        found = find_sources(names, sequence=sequence)
        parts = [(s.name, s.kind, partial(read_source, s, settings.span)) for s in found]
        return Analysis(analyzer, list(parts), settings)
    if isinstance(source, bytes) or (isinstance(source, np.ndarray) and source.ndim < 4):
        return Analysis(
            analyzer, [(_ARRAYS, "photos", lambda: [Shot(_ARRAYS, 0, 0.0, source)])], settings
        )
    if hindsight and isinstance(source, Iterator):
        raise BadOption("hindsight reads the frames twice; pass a list or an array")
    times = None if timestamps is None else [float(timestamp) for timestamp in timestamps]
    read = partial(_array_shots, names, times, settings.span)
    return Analysis(analyzer, [(_ARRAYS, "sequence", read)], settings)


def _array_shots(frames: Iterable[Any], times: list[float] | None, span: Span) -> Iterator[Shot]:
    if times is None:
        yield from (Shot(_ARRAYS, *frame) for frame in timed(frames, span))
        return
    selection = Selection(span.fps, span.start_s, span.end_s)
    for index, (timestamp, frame) in enumerate(zip_longest(times, frames)):
        if timestamp is None or frame is None:
            raise BadOption(f"there must be one timestamp a frame; got {len(times)} timestamps")
        if selection.is_over(timestamp):
            return
        if selection.takes(timestamp):
            yield Shot(_ARRAYS, index, timestamp, frame)

"""The table formats. Each writes as results come, so memory does not grow with the video."""

import csv
import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from types import SimpleNamespace
from typing import Any, BinaryIO

import numpy as np
from pydantic_core import to_json

from risorius.arrays import Floats
from risorius.errors import needs_extra
from risorius.files.analysis import FileResult
from risorius.files.sheets import as_text
from risorius.files.tables.columns import Columns, TableLayout, WithEvents
from risorius.files.tables.formats import Format
from risorius.files.tables.openface import OpenFaceColumns
from risorius.options import Options
from risorius.pipeline.model import Model

# Parquet pays for each column of each group, in time and in memory that is kept until the end.
_NUMBERS_A_GROUP, _ROWS_A_GROUP = 3_000_000, 10_000

Columnwise = list[Sequence[Any]]


class Table:
    """One format for one model. `options` are those that the results must be made with."""

    def __init__(
        self, kind: Format, model: Model, options: Options, *, with_source: bool = True
    ) -> None:
        self._kind = kind
        self._layout: TableLayout = Columns(model, options.outputs)
        self.options = options
        if kind in (Format.OPENFACE, Format.OPENFACE_SPACED):
            self._layout = layout = OpenFaceColumns(model, options, with_source=with_source)
            self.options = layout.options
        elif kind is Format.PARQUET:
            _arrow()
        if "events" in options.outputs:
            self._layout = WithEvents(self._layout)

    def write(self, file: BinaryIO, results: Iterable[FileResult]) -> None:
        if self._kind is Format.JSONL:
            for result in results:
                file.write(to_json(result) + b"\n")
        elif self._kind is Format.PARQUET:
            self._write_parquet(file, results)
        else:
            self._write_csv(file, results)

    def dataframe(self, results: Iterable[FileResult]) -> Any:
        with needs_extra("tables"):
            import pandas as pd

        names = list(self._layout.columns)
        types = {str: "string", int: "Int64", float: "float64"}
        dtypes = {name: types[kind] for name, kind in self._layout.columns.items()}
        dtypes |= {"frame": "int64", "success": "int64"}

        def typed(names: list[str], columns: Columnwise) -> Any:
            pairs = zip(names, columns, strict=False)
            return pd.DataFrame({name: pd.Series(each, dtype=dtypes[name]) for name, each in pairs})

        chunks = []
        for before, numbers, after in self._chunks(results):
            start, stop = len(before), len(before) + len(numbers)
            middle = pd.DataFrame(numbers.T, columns=names[start:stop], copy=False)
            parts = [typed(names, before), middle, typed(names[stop:], after)]
            chunks.append(pd.concat(parts, axis=1))
        return pd.concat(chunks, ignore_index=True)

    def _write_csv(self, file: BinaryIO, results: Iterable[FileResult]) -> None:
        layout, is_spaced = self._layout, self._kind is Format.OPENFACE_SPACED
        # `writerow` returns what `write` does: the line, with an end that has breaks quoted.
        writer = csv.writer(SimpleNamespace(write=str.encode), lineterminator="\r\n")

        def text(cells: list[Any]) -> bytes:
            line: bytes = writer.writerow(_spaced(cells) if is_spaced else cells)
            return line[:-2]

        for count, result in enumerate(results):
            if not count:
                file.write(text(list(layout.columns)) + b"\n")
            result = {**result, "source": as_text(result["source"], is_path=True)}
            for before, numbers, after in layout.rows(result):
                middle = b"," * layout.n_numbers if numbers is None else b"," + layout.text(numbers)
                if is_spaced and numbers is not None:
                    middle = middle.replace(b",", b", ")
                file.write(text(before) + middle + (text([None, *after]) if after else b"") + b"\n")

    def _write_parquet(self, file: BinaryIO, results: Iterable[FileResult]) -> None:
        pa = _arrow()
        types = {str: pa.string(), int: pa.int64(), float: pa.float64()}
        schema = pa.schema({name: types[kind] for name, kind in self._layout.columns.items()})
        texts = [name for name, kind in self._layout.columns.items() if kind is str]
        coding = {"compression": "zstd", "use_dictionary": texts}  # Numbers lose by a dictionary.
        with pa.parquet.ParquetWriter(file, schema, **coding) as writer:
            for before, numbers, after in self._chunks(results):
                middle = (pa.array(column, from_pandas=True) for column in numbers)  # NaN is null.
                writer.write_batch(pa.record_batch([*before, *middle, *after], schema=schema))

    def _chunks(
        self, results: Iterable[FileResult]
    ) -> Iterator[tuple[Columnwise, Floats, Columnwise]]:
        """The three parts of many rows, column by column. A missing number is NaN."""
        rows = (row for result in results for row in self._layout.rows(result))
        missing = [math.nan] * self._layout.n_numbers
        while True:
            before, numbers, after = [], array("d"), []
            for row in islice(rows, min(_NUMBERS_A_GROUP // len(missing), _ROWS_A_GROUP)):
                before.append(row.before)
                numbers.fromlist(row.numbers or missing)
                after.append(row.after)
            if not before:
                return
            columns = np.frombuffer(numbers).reshape(len(before), -1).T.copy()
            yield list(zip(*before, strict=True)), columns, list(zip(*after, strict=True))


def _spaced(cells: list[Any]) -> list[Any]:
    """An empty cell gets no space, which would make readers take its column for text."""
    return cells[:1] + [None if cell is None else f" {cell}" for cell in cells[1:]]


def _arrow() -> Any:
    with needs_extra("tables"):
        import pyarrow
        import pyarrow.parquet

    return pyarrow

"""The table formats. Each writes as results come, so memory does not grow with the video."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, BinaryIO

from risorius.errors import needs_extra
from risorius.files.analysis import FileResult
from risorius.files.sheets import as_text
from risorius.files.tables.columns import Columns, Row, TableLayout, WithEvents
from risorius.files.tables.formats import Format
from risorius.files.tables.openface import OpenFaceColumns
from risorius.options import Options
from risorius.pipeline.model import Model

_CELLS_A_ROW_GROUP = 400_000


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
                line = json.dumps(result, ensure_ascii=False, separators=(",", ":"))
                file.write(line.encode() + b"\n")
        elif self._kind is Format.PARQUET:
            self._write_parquet(file, results)
        else:
            self._write_csv(file, results)

    def dataframe(self, results: Iterable[FileResult]) -> Any:
        with needs_extra("tables"):
            import pandas as pd

        columns = self._layout.columns
        types = {str: "string", int: "Int64", float: "float64"}
        dtypes = {name: types[kind] for name, kind in columns.items()}
        dtypes |= {"frame": "int64", "success": "int64"}
        chunks = [
            pd.DataFrame(rows, columns=list(columns)).astype(dtypes)
            for rows in self._chunks(results)
        ]
        return pd.concat(chunks, ignore_index=True)

    def _write_csv(self, file: BinaryIO, results: Iterable[FileResult]) -> None:
        text = io.TextIOWrapper(file, encoding="utf-8", newline="", write_through=True)
        writer = csv.writer(text, lineterminator="\n")
        style = _spaced if self._kind is Format.OPENFACE_SPACED else list
        try:
            for count, result in enumerate(results):
                if not count:
                    writer.writerow(style(list(self._layout.columns)))
                result = {**result, "source": as_text(result["source"], is_path=True)}
                writer.writerows(map(style, self._layout.rows(result)))
        finally:
            text.detach()

    def _write_parquet(self, file: BinaryIO, results: Iterable[FileResult]) -> None:
        pa = _arrow()
        types = {str: pa.string(), int: pa.int64(), float: pa.float64()}
        schema = pa.schema({name: types[kind] for name, kind in self._layout.columns.items()})
        with pa.parquet.ParquetWriter(file, schema, compression="zstd") as writer:
            for rows in self._chunks(results):
                writer.write_batch(pa.record_batch(list(zip(*rows, strict=True)), schema=schema))

    def _chunks(self, results: Iterable[FileResult]) -> Iterator[list[Row]]:
        rows = (row for result in results for row in self._layout.rows(result))
        while chunk := list(islice(rows, _CELLS_A_ROW_GROUP // len(self._layout.columns))):
            yield chunk


def _spaced(row: Row) -> Row:
    """An empty cell gets no space, which would make readers take its column for text."""
    return row[:1] + [None if cell is None else f" {cell}" for cell in row[1:]]


def _arrow() -> Any:
    with needs_extra("tables"):
        import pyarrow
        import pyarrow.parquet

    return pyarrow

"""An output folder's `summary.csv`, `events.csv` and `provenance.json`, over all its runs."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from risorius.files.outputs import Destination, Inputs, Record, read_record, records_in
from risorius.files.provenance import as_json, file_state
from risorius.files.sources import natural_order
from risorius.files.summaries.rows import (
    COUNTS,
    EVENT_COLUMNS,
    WHO,
    Cells,
    measure_columns,
    save_rows,
    whole_recording,
)
from risorius.files.summaries.trace import Trace
from risorius_models.atomic import staging

SUMMARIES = "summary.csv", "events.csv", "provenance.json"
_SPARE_PREFIX = "risorius-"  # For a folder in which the user has such files of their own.
_EVENTS = WHO + EVENT_COLUMNS
_MAY_DIFFER = "version", "model", "options", "baselines", "libraries", "format"


def pack_rows(trace: Trace, name: str) -> dict[str, Any]:
    """One input's part of the tables, to be kept in its record."""
    columns = _summary_columns(measure_columns(trace.targets, trace.extras))
    summary: list[list[Any]] = []
    events: list[list[Any]] = []
    for labels, stretch in whole_recording(trace, name):
        row = {**labels, **stretch.summary(), "note": "; ".join(stretch.notes())}
        summary.append([*map(row.get, columns)])
        events += ([*map(event.get, _EVENTS)] for event in stretch.event_rows(labels))
    names = {"targets": trace.targets, "extras": trace.extras}
    return {**names, "summary": summary, "events": events}


def summarise_folder(root: Path, into: Path, run: Record, inputs: Inputs) -> list[Path]:
    """Write the three files `into` a folder, and return them. `run` is this run's provenance."""
    with staging(into / SUMMARIES[0]) as staged:
        if not (records := _newest_records(root)):
            return []
        destination, paths = _free_place(root, into)
        destination.sparing(inputs, paths).check(paths)
        summary, events, provenance = (staged / path.name for path in paths)
        packed = [record["rows"] for record in records]
        targets, extras = (
            list(dict.fromkeys(name for rows in packed for name in rows[key]))
            for key in ("targets", "extras")
        )
        save_rows(summary, _summary_columns(measure_columns(targets, extras)), _unpacked(packed))
        rows = (dict(zip(_EVENTS, row, strict=True)) for each in packed for row in each["events"])
        save_rows(events, _EVENTS, rows)
        provenance.write_bytes(as_json(merged_provenance(run, records)))
        destination.publish(staged, {})
    return paths


def merged_provenance(run: Record, records: Iterable[Record], prefix: str = "") -> Record:
    """`run`, with every input and its table, and whatever was otherwise for that table."""
    inputs: list[Record] = []
    for record in records:
        own = {key: record[key] for key in _MAY_DIFFER if record[key] != run.get(key)}
        table = {"table": prefix + record["table"], "created": record["created"]}
        inputs += (file | table | own for file in record["inputs"])
    return {**run, "inputs": inputs}


def _newest_records(root: Path) -> list[Record]:
    """Of an input's tables in several formats, the last written stands for it."""
    newest = {}
    for path in sorted(records_in(root).glob("*.json"), key=lambda path: file_state(path)[1]):
        record = read_record(path)
        if "rows" in record and (root / record["table"]).exists():
            newest[record["table"].rpartition(".")[0]] = record
    return [newest[name] for name in sorted(newest, key=natural_order)]


def _free_place(root: Path, into: Path) -> tuple[Destination, list[Path]]:
    for prefix in ("", _SPARE_PREFIX):
        paths = [into / (prefix + name) for name in SUMMARIES]
        record = records_in(root) / f"{'' if into == root else 'hidden-'}{prefix}summaries.json"
        destination = Destination(paths[0], record, root)
        if not destination.foreign(paths):
            break
    return destination, paths


def _unpacked(packed: Iterable[dict[str, Any]]) -> Iterator[Cells]:
    for rows in packed:
        columns = _summary_columns(measure_columns(rows["targets"], rows["extras"]))
        yield from (dict(zip(columns, row, strict=True)) for row in rows["summary"])


def _summary_columns(measures: list[str]) -> list[str]:
    return [*WHO, *COUNTS, *measures, "note"]

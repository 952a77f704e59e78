"""Which files a run may replace or remove.

Never an input. A file that the user did not name, only if a record shows that we wrote it and it
has not changed since.
"""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any, Self

from risorius.errors import BadOption
from risorius.files.provenance import SOFTWARE, as_json, checksum, digest
from risorius.files.tables.formats import Format
from risorius_models.atomic import (
    InUse,
    check_replaceable,
    folded,
    keep_beside,
    publish,
    write_atomically,
)

MEMORY = ".risorius"  # The hidden folder within an output folder.
SIDECAR = ".provenance.json"
_TABLE_SUFFIXES = sorted({kind.suffix for kind in Format})

Record = dict[str, Any]


class Inputs:
    """A run's input files, under whatever name or link they are met."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._identities = {_identity(path) for path in paths} - {None}

    def __contains__(self, path: Path) -> bool:
        return _identity(path) in self._identities

    def protect(self, output: Path) -> None:
        if output in self:
            raise BadOption(f"{output} is an input, and would be replaced; name another output")


@dataclass(frozen=True)
class Destination:
    """A main file and those that go with it. Hold `staging(path)` while using it."""

    path: Path
    record: Path  # Lists the files with their checksums. Beside a table, it is the provenance.
    root: Path | None = None  # The output folder. Without one, the user has named `path`.
    overwrite: bool = False
    spared: frozenset[Path] = frozenset()  # Earlier outputs that are now inputs.

    @classmethod
    def of_table(cls, table: Path, root: Path | None = None, *, overwrite: bool = False) -> Self:
        return cls(table, _record_of(table, root), root, overwrite)

    @property
    def attachment(self) -> Path:
        return self.record.with_suffix(".npz")

    def read(self) -> Record:
        return read_record(self.record)

    def sparing(self, inputs: Inputs, wanted: Sequence[Path]) -> Self:
        for path in (*wanted, self.record):
            inputs.protect(path)
        earlier = (path for path, _ in self._listed(self.read()))
        return replace(self, spared=frozenset(path for path in earlier if path in inputs))

    def foreign(self, paths: Iterable[Path]) -> list[Path]:
        """Those of `paths` that are in the way, and not ours to replace."""
        named = None if self.root else self.path
        present = [path for path in paths if path != named and os.path.lexists(path)]
        if self.overwrite or not present:
            return []
        # A report may have come with the same table in another format.
        kin = (_record_of(self.path.with_suffix(suffix), self.root) for suffix in _TABLE_SUFFIXES)
        ours = {each for path in {self.record, *kin} for each in self._listed(read_record(path))}
        return [path for path in present if (path, checksum(path)) not in ours]

    def check(self, wanted: Sequence[Path]) -> None:
        """Refuse, before the work, what could not be published after it."""
        if in_the_way := self._foreign_record() or self.foreign(wanted):
            raise BadOption(
                f"{in_the_way[0]} is not from an earlier run, or has changed since; "
                "move it, or let --overwrite replace it"
            )
        for path in wanted:
            check_replaceable(path)

    def publish(self, staged: Path, record: Record, attachment: bytes | None = None) -> list[Path]:
        """Put the `staged` folder's files in place. Removes, and returns, those now outdated."""
        folder, earlier = self.path.parent, self.read()
        files = {folder / f.relative_to(staged): f for f in staged.rglob("*") if f.is_file()}
        sums = {path: checksum(file) for path, file in files.items()}
        outputs = {path.relative_to(folder).as_posix(): sums[path] for path in sorted(files)}
        in_the_way = set(self.foreign(files))
        # Noted first, so that the files are known to be ours even if this run is killed.
        pending = [*earlier.get("pending", ()), *outputs.items()]
        self._write({"software": SOFTWARE, **earlier, "fingerprint": None, "pending": pending})
        if attachment is not None:
            write_atomically(self.attachment, attachment)
        held = []
        for path in sorted(files, key=lambda path: path == self.path):  # The main file comes last.
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                if path in in_the_way:
                    held.append(keep_beside(files[path], path))
                elif path != self.path and checksum(path) == sums[path]:
                    with suppress(PermissionError):
                        path.touch()  # Spares a study's rerun a thousand waits for the disk.
                else:
                    publish(files[path], path)
            except InUse as error:
                held.append(str(error))
        if held:
            raise InUse("; ".join(held))
        removed = self._remove(each for each in self._listed(earlier) if each[0] not in files)
        self._write({"software": SOFTWARE, **record, "outputs": outputs})
        return removed

    def adopt(self, paths: Iterable[Path]) -> None:
        names = {path.relative_to(self.path.parent).as_posix(): checksum(path) for path in paths}
        self._write({"software": SOFTWARE, "outputs": names})

    def withdraw(self) -> None:
        """Remove the files, as far as they are ours, and their record."""
        if record := self.read():
            self._remove(self._listed(record))
            self.record.unlink()

    def _listed(self, record: Record) -> list[tuple[Path, str | None]]:
        pairs = [*record.get("outputs", {}).items(), *record.get("pending", ())]
        within = ((PurePath(name), sha256) for name, sha256 in pairs)
        return [
            (self.path.parent / name, sha256)
            for name, sha256 in within
            if sha256 and not name.anchor and ".." not in name.parts
        ]

    def _remove(self, listed: Iterable[tuple[Path, str | None]]) -> list[Path]:
        removed = []
        for path, sha256 in listed:
            if path not in self.spared and checksum(path) == sha256:
                path.unlink()
                removed.append(path)
        for folder in sorted({path.parent for path in removed} - {self.path.parent}, reverse=True):
            with suppress(OSError):  # Unless it is empty.
                folder.rmdir()
        return removed

    def _foreign_record(self) -> list[Path]:
        in_sight = self.root is None and not self.overwrite and os.path.lexists(self.record)
        return [self.record] if in_sight and not self.read() else []

    def _write(self, record: Record) -> None:
        # Indenting is slow, and a hidden record may hold a summary's every cell.
        data = json.dumps(record).encode() if self.root else as_json(record)
        write_atomically(self.record, data)


def records_in(root: Path) -> Path:
    return root / MEMORY / "records"


def read_record(path: Path) -> Record:
    """Empty if it is missing, damaged or not ours."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) and record.get("software") == SOFTWARE else {}


def _record_of(table: Path, root: Path | None) -> Path:
    if root is None:
        return table.with_name(table.name + SIDECAR)
    return records_in(root) / f"{digest(folded(table.relative_to(root).as_posix()))}.json"


def _identity(path: Path) -> tuple[int, int] | Path | None:
    try:
        status = path.stat()
    except OSError:
        return None
    # Some network drives number every file 0.
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()

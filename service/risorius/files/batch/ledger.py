"""An output folder's memory: which input each name belongs to, and which are finished."""

import hashlib
import json
import os
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path, PurePosixPath

from risorius.files.batch.job import Job
from risorius.files.sources import Source
from risorius_models.atomic import write_atomically

_FOLDER = ".risorius"


class Ledger:
    """One small file an input, so that several runs can share a folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._receipts: dict[str, dict[str, str]] = {}  # By the input's path.
        for path in (folder / _FOLDER).glob("*.json"):
            with suppress(ValueError, KeyError, TypeError):  # Its input is analysed again.
                receipt = json.loads(path.read_bytes())
                self._receipts[receipt["input"]] = {key: receipt[key] for key in ("name", "done")}
        self._fingerprints: dict[str, str] = {}

    def tables(self, sources: Sequence[Source], suffix: str) -> list[Path]:
        """A table's path for each source: its own if it has one, else the plainest that is free."""
        taken = {_folded(receipt["name"]) for receipt in self._receipts.values()}
        new = [source for source in sources if _key(source) not in self._receipts]
        wanted = Counter(name for source in new for name in set(map(_folded, _names(source))))

        def name_for(source: Source) -> str:
            if receipt := self._receipts.get(_key(source)):
                return receipt["name"]
            *plain, unique = _names(source)
            free = (n for n in plain if wanted[_folded(n)] == 1 and _folded(n) not in taken)
            return next(free, unique)

        return [self._folder / (name_for(source) + suffix) for source in sources]

    def is_finished(self, job: Job) -> bool:
        done = self._receipts.get(_key(job.sources[0]), {}).get("done")
        return done == _fingerprint(job) and all(path.exists() for path in job.paths)

    def foreign_file(self, job: Job) -> Path | None:
        """A file that `job` would replace although no run into this folder wrote it."""
        if _key(job.sources[0]) in self._receipts:
            return None
        return next((path for path in job.paths if path.exists()), None)

    def begin(self, job: Job) -> None:
        # Taken now, so that an input which changes during the run is not counted as finished.
        self._fingerprints[_key(job.sources[0])] = _fingerprint(job)
        self._write(job, "")

    def finish(self, job: Job) -> None:
        self._write(job, self._fingerprints[_key(job.sources[0])])

    def _write(self, job: Job, done: str) -> None:
        key = _key(job.sources[0])
        name = job.paths[0].relative_to(self._folder).with_suffix("").as_posix()
        receipt = json.dumps({"input": key, "name": name, "done": done})
        (self._folder / _FOLDER).mkdir(parents=True, exist_ok=True)
        write_atomically(self._folder / _FOLDER / f"{_digest(key)}.json", receipt.encode())


def file_state(path: Path) -> tuple[int, int]:
    """Size and time of last change; zeros for a file that reading will report as missing."""
    try:
        status = path.stat()
    except OSError:
        return 0, 0
    return status.st_size, status.st_mtime_ns


def _key(source: Source) -> str:
    return str(source.path)


def _names(source: Source) -> Iterator[str]:
    """Names without a suffix, plainest first. The last belongs to this source alone."""
    parts = source.path.parts[1:] or ("root",)
    paths = [PurePosixPath(*parts[-depth:]) for depth in range(source.depth, len(parts) + 1)]
    for path in paths:
        if not source.pictures:
            yield str(path.with_suffix(""))
        yield str(path)
    yield f"{parts[-1]}-{_digest(_key(source))[:8]}"


def _folded(name: str) -> str:
    """As the disks of macOS and Windows compare names."""
    return unicodedata.normalize("NFC", name).casefold()


def _fingerprint(job: Job) -> str:
    settings = job.settings
    baseline = settings.baseline and settings.baseline.to_dict()
    asked = [settings.options.model_dump(), asdict(settings.span), settings.hindsight, baseline]
    made = [version("risorius"), job.model_id, job.format, job.sources[0].kind]
    files = [(path.name, file_state(path)) for path in job.sources[0].files]
    return _digest(json.dumps([asked, made, job.report, job.annotate, files]))


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]

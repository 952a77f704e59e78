"""Which input each name in an output folder belongs to."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from risorius.files.outputs import MEMORY, Destination
from risorius.files.provenance import digest, file_state
from risorius.files.sources import ANNOTATED, Source
from risorius_models.atomic import claim, folded, write_atomically

_RESERVED = {"summary", "events"}  # The folder's own tables.
_SAME_RUN_NS = 60 * 10**9


def claim_tables(folder: Path, sources: Sequence[Source], suffix: str) -> list[Path]:
    """A table's path for each source: its own if it has one, else the plainest that is free.

    A name is its input's from then on, whichever runs share the folder.
    """
    with claim(folder / MEMORY / "names", wait=True):
        names = _claimed(folder)
        new = [source for source in sources if str(source.path) not in names]
        taken = _RESERVED | set(map(folded, names.values()))
        for source, name in zip(new, free_names(new, taken), strict=True):
            names[str(source.path)] = name
            _write(folder, str(source.path), name)
    return [folder / (names[str(source.path)] + suffix) for source in sources]


def free_names(sources: Sequence[Source], taken: set[str]) -> Iterator[str]:
    choices = [list(_names(source)) for source in sources]
    wanted = Counter(name for names in choices for name in set(map(folded, names)))
    for *plain, unique in choices:
        yield next((n for n in plain if wanted[folded(n)] == 1 and folded(n) not in taken), unique)


def _claimed(folder: Path) -> dict[str, str]:
    names = {}
    for path in (folder / MEMORY).glob("*.json"):
        with suppress(ValueError, KeyError, TypeError):  # Its input gets a name anew.
            entry = json.loads(path.read_bytes())
            if entry["name"] not in _RESERVED:
                names[entry["input"]] = entry["name"]
            if entry.get("done"):
                _upgrade(folder, entry["name"], file_state(path)[1])
                _write(folder, entry["input"], entry["name"])
    return names


def _upgrade(folder: Path, name: str, done_ns: int) -> None:
    """Release 0.1.0 listed no files: its own are those written just before it noted "done"."""
    suffixes = ".csv", ".jsonl", ".parquet", ".html", f"{ANNOTATED}.mp4"
    paths = (folder / (name + suffix) for suffix in suffixes)
    ours = [path for path in paths if 0 <= done_ns - file_state(path)[1] < _SAME_RUN_NS]
    if ours:
        ours += (folder / (name + ANNOTATED)).glob("*.jpg")
        Destination.of_table(ours[0], folder).adopt(ours)


def _write(folder: Path, key: str, name: str) -> None:
    entry = json.dumps({"input": key, "name": name})
    write_atomically(folder / MEMORY / f"{digest(key)}.json", entry.encode())


def _names(source: Source) -> Iterator[str]:
    """Names without a suffix, plainest first. The last belongs to this source alone."""
    parts = source.path.parts[1:] or ("root",)
    paths = [PurePosixPath(*parts[-depth:]) for depth in range(source.depth, len(parts) + 1)]
    for path in paths:
        if not source.pictures:
            yield str(path.with_suffix(""))
        yield str(path)
    yield f"{parts[-1]}-{digest(str(source.path))[:8]}"

"""Which input each name in an output folder belongs to."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from risorius.errors import BadOption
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
    path = folder / MEMORY / "names.json"
    with claim(path, wait=True):
        first_release = [] if path.exists() else list(path.parent.glob("*.json"))
        names = dict(_upgraded(folder, first_release)) | _read(path)
        new = [source for source in sources if str(source.path) not in names]
        taken = _RESERVED | set(map(folded, names.values()))
        names.update(zip((str(source.path) for source in new), free_names(new, taken), strict=True))
        if new or first_release:
            write_atomically(path, json.dumps(names).encode())
    return [folder / (names[str(source.path)] + suffix) for source in sources]


def free_names(sources: Sequence[Source], taken: set[str]) -> Iterator[str]:
    choices = [list(_names(source)) for source in sources]
    wanted = Counter(name for names in choices for name in set(map(folded, names)))
    for *plain, unique in choices:
        yield next((n for n in plain if wanted[folded(n)] == 1 and folded(n) not in taken), unique)


def _read(path: Path) -> dict[str, str]:
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError):  # A guess could give one input another's table.
        raise BadOption(f"{path} is damaged; remove its folder, or name another output") from None


def _upgraded(folder: Path, receipts: list[Path]) -> Iterator[tuple[str, str]]:
    """Release 0.1.0 listed no files: its own are those written just before it noted "done"."""
    suffixes = ".csv", ".jsonl", ".parquet", ".html", f"{ANNOTATED}.mp4"
    for path in receipts:
        with suppress(ValueError, KeyError, TypeError):  # Its input gets a name anew.
            receipt, done_ns = json.loads(path.read_bytes()), file_state(path)[1]
            name = receipt["name"]
            paths = (folder / (name + suffix) for suffix in suffixes if receipt["done"])
            if ours := [p for p in paths if 0 <= done_ns - file_state(p)[1] < _SAME_RUN_NS]:
                ours += (folder / (name + ANNOTATED)).glob("*.jpg")
                Destination.of_table(ours[0], folder).adopt(ours)
            if folded(name) not in _RESERVED:
                yield receipt["input"], name


def _names(source: Source) -> Iterator[str]:
    """Names without a suffix, plainest first. The last belongs to this source alone."""
    parts = source.path.parts[1:] or ("root",)
    paths = [PurePosixPath(*parts[-depth:]) for depth in range(source.depth, len(parts) + 1)]
    for path in paths:
        if not source.pictures:
            yield str(path.with_suffix(""))
        yield str(path)
    yield f"{parts[-1]}-{digest(str(source.path))[:8]}"

"""What made a table: the release, the model, the options and the inputs."""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from risorius import __version__
from risorius.files.analysis import AnalysisSettings
from risorius.files.sources import Source

SOFTWARE = "Risorius"
_LIBRARIES = "av", "numba", "numpy", "onnxruntime", "opencv-python-headless", "pillow"


def provenance(model_id: str, settings: AnalysisSettings) -> dict[str, Any]:
    baselines = [
        {"from": origin, "face": face, "frames": rest.frames, "id": digest(rest.to_dict())}
        for rest, face, origin in settings.baselines
    ]
    return {
        "software": SOFTWARE,
        "version": __version__,
        "model": model_id,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "libraries": _libraries(),
        "options": {
            **settings.options.model_dump(mode="json", exclude={"regions"}),
            **asdict(settings.span),
            "hindsight": settings.hindsight,
        },
        "baselines": baselines,
    }


def describe_inputs(sources: Iterable[Source]) -> list[dict[str, Any]]:
    """Paths are as the user wrote them, and a camera's has no password."""
    inputs = []
    for source in sources:
        names = [str(Path(source.name, name)) for name in source.pictures] or [source.name]
        files: Sequence[Path | None] = source.files or [None]
        inputs += [describe_file(*each) for each in zip(names, files, strict=True)]
    return inputs


def describe_file(name: str, path: Path | None) -> dict[str, Any]:
    sha256 = path and checksum(path)
    size = {"bytes": file_state(path)[0], "sha256": sha256} if path and sha256 else {}
    return {"path": name, **size}


def checksum(path: Path) -> str | None:
    """None for what is no readable file."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def file_state(path: Path) -> tuple[int, int]:
    """Size and time of last change; zeros for a file that reading will report as missing."""
    try:
        status = path.stat()
    except OSError:
        return 0, 0
    return status.st_size, status.st_mtime_ns


def source_state(source: Source) -> list[Any]:
    return [source.kind, *((path.name, file_state(path)) for path in source.files)]


def digest(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]


def as_json(value: Any) -> bytes:
    text = json.dumps(value, indent=1, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace")


@cache
def _libraries() -> dict[str, str]:
    versions = {}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):  # conda names some of them otherwise.
            versions[name] = version(name)
    return versions

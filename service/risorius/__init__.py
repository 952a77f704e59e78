"""Facial Action Unit intensities from pictures and video."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from risorius.files.api import analyze
    from risorius.pipeline.analyzer import Analyzer
    from risorius.pipeline.baseline import Baseline
    from risorius.pipeline.stream import Stream

__all__ = ["SAMPLE_CLIP", "Analyzer", "Baseline", "Stream", "analyze"]

SAMPLE_CLIP = Path(__file__).with_name("sample.mp4")

# Imported on first use: the client and `--help` should not wait for numba and OpenCV.
_HOMES = {
    "Analyzer": "pipeline.analyzer",
    "Baseline": "pipeline.baseline",
    "Stream": "pipeline.stream",
    "analyze": "files.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

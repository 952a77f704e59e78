"""Facial Action Unit intensities from pictures and video."""

from pathlib import Path
from typing import TYPE_CHECKING

from risorius.lazy import on_first_use

if TYPE_CHECKING:
    from risorius.files.api import analyze
    from risorius.files.study.api import study
    from risorius.pipeline.analyzer import Analyzer
    from risorius.pipeline.baseline import Baseline
    from risorius.pipeline.stream import Stream

__all__ = ["SAMPLE_CLIP", "Analyzer", "Baseline", "Stream", "analyze", "study"]
__version__ = "0.2.0"

SAMPLE_CLIP = Path(__file__).with_name("sample.mp4")

# Imported on first use: the client and `--help` should not wait for numba and OpenCV.
_HOMES = {
    "Analyzer": "pipeline.analyzer",
    "Baseline": "pipeline.baseline",
    "Stream": "pipeline.stream",
    "analyze": "files.api",
    "study": "files.study.api",
}
__getattr__ = on_first_use(__name__, _HOMES)

"""Running `risorius`, and looking at what it leaves."""

import sys
import time
from pathlib import Path

import cv2
import numpy as np
from typer.testing import CliRunner

from portraits import scene
from risorius import SAMPLE_CLIP
from risorius.cli import app
from risorius.decode import read_video

COMMAND = [sys.executable, "-c", "from risorius.cli import main; main()"]
PATIENCE_S = 300  # Only a hang takes this long, even where a busy machine must compile first.
_SUMMARIES = "summary.csv", "events.csv", "provenance.json"


def run(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def listing(folder):
    """The inputs' own outputs."""
    files = (path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file())
    names = (path.as_posix() for path in files if ".risorius" not in path.parts)
    return sorted(name for name in names if name not in _SUMMARIES)


def wait_for(find):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def resting():
    return cv2.resize(next(read_video(SAMPLE_CLIP)).image, (320, 240), interpolation=cv2.INTER_AREA)


def conversation():
    """A resting face on the left, and a smiling one on the right."""
    return np.hstack([resting(), scene(("collins", 160), width=320)])

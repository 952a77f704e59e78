from pathlib import Path

import cv2
import numpy as np
from typer.testing import CliRunner

from risorius.aus import AU_NAMES
from risorius_training.cli import app

DOCS = Path(__file__).parents[2] / "docs"


def test_each_picture_shows_rest_beside_a_movement(sources, tmp_path, monkeypatch):
    names = ["AU12", "AU15", "AU25"]  # They share a crop, so only their right halves may differ.
    monkeypatch.setattr("risorius_training.default_model.gallery.AU_NAMES", names)
    folders = "--ict", sources, "--data", sources, "--work", sources / "work", "-o", tmp_path
    assert CliRunner().invoke(app, ["render", "--gallery", *map(str, folders)]).exit_code == 0
    mouths = np.stack([cv2.imread(str(tmp_path / f"{au}.webp")) for au in names]).astype(int)
    rest, moved = np.split(np.abs(np.diff(mouths, axis=0)) > 25, 2, axis=2)
    assert (moved.sum(axis=(1, 2, 3)) > 100 + 10 * rest.sum(axis=(1, 2, 3))).all()


def test_the_manual_names_and_shows_every_au():
    page = (DOCS / "action-units.md").read_text("utf-8")
    for au, name in AU_NAMES.items():
        assert f"### {au}: {name}\n" in page and f"(aus/{au}.webp)" in page

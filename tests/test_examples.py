"""The examples run as they are. The avatar's test is with the page's, which have a browser."""

import json
import runpy
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pytest

import risorius

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(scope="module")
def smile_began_s():
    """By the movements that were rendered."""
    truth = np.genfromtxt(
        Path(__file__).parent / "data/sample_labels.csv", delimiter=",", names=True
    )
    (frame,) = np.flatnonzero(np.diff((truth["AU12"] >= 1).astype(int)) > 0)
    return frame / 30


def test_smile_to_trigger(server, smile_began_s, monkeypatch, capsys):
    script = str(EXAMPLES / "smile_to_trigger.py")
    monkeypatch.setattr(
        sys, "argv", [script, f"--video={risorius.SAMPLE_CLIP}", f"--url={server.url}"]
    )
    runpy.run_path(script, run_name="__main__")
    *words, seconds, _ = capsys.readouterr().out.splitlines()[0].split()
    assert words == ["face", "0", "smiled", "at"]
    assert float(seconds) == pytest.approx(smile_began_s, abs=0.3)


def test_notebook(smile_began_s):
    matplotlib.use("agg")
    names = {}
    for cell in json.loads((EXAMPLES / "first_look.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert np.nanmax(names["axes"].lines[2].get_ydata()) > 2.5
    names["plt"].close("all")
    smiles = names["episodes"].query("au == 'AU12'")
    assert smiles["onset"].iloc[0] == pytest.approx(smile_began_s, abs=0.3)

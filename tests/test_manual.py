"""The Python examples of the pages that a new user reads first run as printed."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def run_examples(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(page):
        for block in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S):
            exec(block, {})
        return capsys.readouterr().out

    return run


def test_first_numbers_finds_the_smile(run_examples):
    onset, offset = map(float, re.findall(r"\d\.\d", run_examples("docs/first-numbers.md")))
    assert onset < 1.8 < offset


def test_affect_names_the_smile(run_examples):
    assert re.search(r"^2\.0 \{'valence.* happiness$", run_examples("docs/affect.md"), re.M)


def test_calibration_saves_a_baseline(run_examples, tmp_path):
    run_examples("docs/calibration.md")
    assert (tmp_path / "p01.json").exists()

import os
import re
from pathlib import Path

import pytest

from risorius.errors import BadOption
from risorius.server.metrics import Metrics
from risorius.server.settings import Settings

MANUAL = Path(__file__).parents[2] / "docs/serving.md"


@pytest.fixture(autouse=True)
def _no_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("RISORIUS_")]:
        monkeypatch.delenv(name)


def test_flag_wins_over_variable_and_empty_variable_is_unset(monkeypatch):
    for name, value in {"PORT": "1", "WORKERS": "3", "HOST": "", "LOG_LEVEL": "DEBUG"}.items():
        monkeypatch.setenv(f"RISORIUS_{name}", value)
    found = Settings.load({"port": 2, "workers": None})
    assert (found.port, found.workers, found.host, found.log_level) == (2, 3, "127.0.0.1", "debug")


def test_origins_are_spelled_as_browsers_send_them():
    found = Settings.load({"allow_origins": ["https://A.example:443/, http://b:80", "http://c:81"]})
    assert found.allow_origins == ("https://a.example", "http://b", "http://c:81")


@pytest.mark.parametrize(
    ("name", "value"),
    [("PORT", "tcp://x:1"), ("WORKERS", "0"), ("ALLOW_ORIGINS", "lab.example"), ("API_KEYS", " ,")],
)
def test_bad_variable_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"RISORIUS_{name}", value)
    with pytest.raises(BadOption, match=f"RISORIUS_{name}"):
        Settings.load({})


def test_manual_lists_every_setting_and_metric():
    manual = MANUAL.read_text()
    names = {name.lower() for name in re.findall(r"\| `RISORIUS_(\w+)` \|", manual)}
    assert names == set(Settings.model_fields)
    exposed = re.findall(r"# TYPE (risorius_\w+)", Metrics().exposition().decode())
    listed = re.findall(r"^\| `(risorius_\w+)` \|", manual, re.MULTILINE)
    assert set(listed) == {name for name in exposed if not name.endswith("_created")}

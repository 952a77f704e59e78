import doctest
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MODULES = [
    ".".join(path.relative_to(ROOT / top).with_suffix("").parts)
    for top in ("service", "model_store", "training")
    for path in sorted((ROOT / top).rglob("*.py"))
    if b">>> " in path.read_bytes()
]


@pytest.mark.parametrize("name", MODULES)
def test_examples_in_docstrings_give_what_they_show(name):
    failed, attempted = doctest.testmod(import_module(name))
    assert attempted
    assert not failed

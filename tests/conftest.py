from contextlib import ExitStack

import pytest

import risorius
from serving import running_server


@pytest.fixture(scope="session")
def analyzer():
    return risorius.Analyzer()


@pytest.fixture(scope="session")
def server():
    """A real service with default settings and one worker. Tests must leave it running."""
    with running_server() as running:
        yield running
    assert "Traceback" not in "".join(running.log)


@pytest.fixture
def start_server():
    """`start_server(*flags, env={})` gives a service of the test's own."""
    with ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(running_server(*flags, **options))

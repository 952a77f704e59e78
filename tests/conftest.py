from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

import affect_corpora
import risorius
from risorius_training.corpora.source import CorpusSource
from serving import running_server

# These checks go by the wall clock.
settings.register_profile("patient", deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("patient")


@pytest.fixture(scope="session")
def analyzer():
    return risorius.Analyzer()


@pytest.fixture(scope="session")
def server():
    """A real service with one worker. Tests must leave it running."""
    with running_server() as running:
        yield running
    assert "Traceback" not in "".join(running.log)


@pytest.fixture
def start_server():
    """`start_server(*flags, env={})` gives a service of the test's own."""
    with ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(running_server(*flags, **options))


@pytest.fixture(scope="session")
def face_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("faces")


@pytest.fixture(scope="session")
def sewa(tmp_path_factory):
    """Tests must leave it as it is."""
    return affect_corpora.sewa(tmp_path_factory.mktemp("SEWA"))


@pytest.fixture(scope="session")
def observe(face_cache):
    def recordings(path, **options):
        source = CorpusSource(path, cache=face_cache, workers=1, **options)
        corpus, found = source.recordings(source.read(affect=True))
        return found, corpus.notes

    return recordings

import pytest

import affect_corpora
from risorius_training.corpora.affect_layouts import load_labelled
from risorius_training.corpora.recordings import load_recordings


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
        return load_recordings(load_labelled(path), cache=face_cache, workers=1, **options)

    return recordings

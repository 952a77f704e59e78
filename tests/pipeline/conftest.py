from pathlib import Path

import numpy as np
import pytest

import risorius
from risorius.decode import read_video


@pytest.fixture(scope="session")
def frames():
    return [frame.image for frame in read_video(risorius.SAMPLE_CLIP)]


@pytest.fixture(scope="session")
def truth():
    return np.genfromtxt(
        Path(__file__).parents[1] / "data/sample_labels.csv", delimiter=",", names=True
    )


@pytest.fixture
def resting(frames):
    return frames[0]


@pytest.fixture
def smiling(frames, truth):
    return frames[truth["AU12"].argmax() + 5]

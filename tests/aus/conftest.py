from pathlib import Path

import numpy as np
import pytest

from risorius.features import DESCRIPTOR_SIZE, HOG
from risorius_training.corpora.corpus import Corpus, Item
from risorius_training.corpora.dataset import Dataset, DescriptorFile


@pytest.fixture
def synthetic(tmp_path):
    """Datasets of noise, in which the first HOG value is AU01 plus each person's own offset."""

    def make(offsets, frames=40, layout="manifest"):
        rng, descriptors, coding = np.random.default_rng(0), DescriptorFile(tmp_path), {}
        for person in offsets:
            for frame in range(frames):
                labels = {"AU01": max(0, rng.integers(-3, 6)), "noise": rng.normal()}
                coding[Item(person, Path("/clip.mp4"), frame)] = labels
        corpus = Corpus.of(layout, coding, [])
        for item, level in zip(corpus.items, corpus.labels[:, 0], strict=True):
            descriptor = rng.normal(size=DESCRIPTOR_SIZE)
            descriptor[HOG.start] = level + offsets[item.person] + 0.1 * rng.normal()
            descriptors.append(descriptor)
        return Dataset(corpus, descriptors, {})

    return make

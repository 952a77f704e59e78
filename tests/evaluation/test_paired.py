from pathlib import Path

import numpy as np
import pytest

from risorius_training.corpora.corpus import Corpus, Item
from risorius_training.evaluation.paired import compare
from risorius_training.evaluation.scores import Readings


@pytest.mark.parametrize(("noisier", "verdict"), [(1.002, "unclear"), (1.5, "better")])
def test_a_difference_counts_only_if_it_is_large_enough_to_matter(noisier, verdict):
    rng = np.random.default_rng(0)
    labels, noise = rng.integers(0, 6, (400, 1)).astype(float), rng.normal(0, 0.7, (400, 1))
    items = [Item(str(i % 20), Path(f"{i}.jpg")) for i in range(400)]
    ours, theirs = (Readings.of(labels + times * noise, ["AU12"]) for times in (1, noisier))
    found = compare(Corpus("manifest", items, ["AU12"], labels), ours, theirs)
    assert found["difference"]["mean"]["icc"].low > 0
    assert found["verdict"] == verdict

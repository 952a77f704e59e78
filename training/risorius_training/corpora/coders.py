"""One label from those of several coders."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from risorius.arrays import Floats
from risorius_training.corpora.corpus import UNGRADED, Coding, Corpus, Item, is_au


def merge_coders(layout: str, codings: dict[str, Coding], notes: list[str]) -> Corpus:
    """A frame's coders fill `by_coder` in the order of their names."""
    given: dict[Item, list[dict[str, float]]] = defaultdict(list)
    for coder in sorted(codings):
        for item, codes in codings[coder].items():
            given[item].append(codes)
    known = {
        i: {n: c for own in each for n, c in own.items() if c == c} for i, each in given.items()
    }
    corpus = Corpus.of(layout, known, notes)
    if (most := max(map(len, given.values()))) == 1:
        return corpus
    by_coder = np.full((*corpus.codes.shape, most), np.nan)
    for row, item in zip(by_coder, corpus.items, strict=True):
        for slot, codes in enumerate(given[item]):
            row[:, slot] = [codes.get(name, math.nan) for name in corpus.targets]
    merged = [
        _median(own) if is_au(name) else np.ma.masked_invalid(own).mean(axis=1).filled(np.nan)
        for name, own in zip(corpus.targets, by_coder.swapaxes(0, 1), strict=True)
    ]
    shared = sum(len(given[item]) > 1 for item in corpus.items)
    return replace(corpus, codes=np.column_stack(merged), by_coder=by_coder).noting(
        f"{shared:,} frames have several coders; an AU's label is their median."
    )


def _median(codes: Floats) -> Floats:
    """Of (frames, coders). A coder who gave no grade is taken to agree with those who did."""
    grade = _known_median(np.where((codes > 0) & (codes < UNGRADED), codes, np.nan))
    median = _known_median(np.where(codes == UNGRADED, np.fmax(grade, 1)[:, None], codes))
    return np.where((median > 0) & np.isnan(grade), UNGRADED, median)


def _known_median(codes: Floats) -> Floats:
    median, some = np.full(len(codes), np.nan), ~np.isnan(codes).all(axis=1)
    median[some] = np.nanmedian(codes[some], axis=1)
    return median

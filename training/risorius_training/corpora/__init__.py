"""Reading labelled corpora from disk, in their owners' layouts or from a manifest."""

from risorius_training.corpora.corpus import Corpus, CorpusError
from risorius_training.corpora.registry import load_corpus

__all__ = ["Corpus", "CorpusError", "load_corpus"]

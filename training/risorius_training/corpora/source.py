"""A corpus as the user named it, and the steps from there to its faces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from risorius_training.corpora.corpus import Corpus, n_people
from risorius_training.corpora.dataset import Dataset, load_dataset
from risorius_training.corpora.recordings import Recording, load_recordings
from risorius_training.corpora.registry import layout_of, load_corpus


@dataclass(frozen=True)
class CorpusSource:
    """`tell` gets what the user should read before a long run. See `load_corpus` for the rest."""

    path: Path
    layout: str | None = None
    targets: Sequence[str] = ()
    frame_offset: int = 0
    cache: Path | None = None
    workers: int | None = None
    tell: Callable[[str], object] = lambda line: None
    rating_scale: float | None = None
    fps: float | None = None  # This and `delay_s` default to what suits the layout.
    delay_s: float | None = None

    def read(self, *, affect: bool = False) -> Corpus:
        return load_corpus(
            self.path,
            self.layout,
            self.targets,
            affect=affect,
            rating_scale=self.rating_scale,
            frame_offset=self.frame_offset,
            cache=self.cache,
            workers=self.workers,
        )

    def dataset(self, corpus: Corpus) -> Dataset:
        dataset = load_dataset(corpus, cache=self.cache, workers=self.workers)
        self._describe(dataset.corpus, f"{len(dataset.people):,} labelled frames", dataset.people)
        return dataset

    def recordings(self, corpus: Corpus) -> tuple[Corpus, list[Recording]]:
        usual = layout_of(corpus)
        recordings, _, notes = load_recordings(
            corpus,
            fps=usual.fps if self.fps is None else self.fps,
            delay_s=usual.delay_s if self.delay_s is None else self.delay_s,
            cache=self.cache,
            workers=self.workers,
        )
        corpus = corpus.noting(*notes)
        self._describe(corpus, f"{len(recordings):,} recordings", [r.person for r in recordings])
        return corpus, recordings

    def _describe(self, corpus: Corpus, size: str, people: Sequence[str]) -> None:
        self.tell(
            f"{corpus.layout}: {size} of {n_people(len(set(people)))}; {', '.join(corpus.targets)}"
        )
        for note in corpus.notes:
            self.tell(f"note: {note}")

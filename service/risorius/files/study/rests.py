"""Taking a study's baselines, as tasks whose results are kept for the next run."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np

from risorius import __version__
from risorius.files.analysis import (
    AnalysisSettings,
    baseline_from_elsewhere,
    observations,
    resting_baseline,
)
from risorius.files.batch.task import ModelName, Outcome, Progress
from risorius.files.outputs import MEMORY, Record, read_record
from risorius.files.provenance import (
    SOFTWARE,
    as_json,
    describe_inputs,
    digest,
    file_state,
    source_state,
)
from risorius.files.sources import Source, Span, read_source
from risorius.files.study.seats import FACES_TO_CHOOSE_FROM, chosen_face
from risorius.options import FaceChoice, Options
from risorius.pipeline.analyzer import Analyzer
from risorius.pipeline.baseline import Baseline
from risorius.pipeline.calibration import HindsightBaseline
from risorius.pipeline.front_end import Observation, SeenFace
from risorius_models.atomic import write_atomically

_LOOKS_A_SECOND = 10.0
_MOST_LOOKS = 400  # At one face in one recording. They are thinned evenly.


class Sitting(NamedTuple):
    source: Source
    span: Span
    face: FaceChoice | None


class Rest(NamedTuple):
    """Where a baseline comes from."""

    origin: str
    kind: Literal["saved", "file", "span", "learned"]
    sittings: tuple[Sitting, ...]


@dataclass(frozen=True)
class RestTask:
    rest: Rest
    model: ModelName
    path: Path
    sittings: tuple[Sitting, ...]  # The rest's, each with the rate that it is read at.
    cores: int = 1

    @classmethod
    def within(cls, folder: Path, rest: Rest, model: ModelName, fps: float | None) -> "RestTask":
        """`fps` is the study's."""
        sittings = []
        for source, span, face in rest.sittings:
            # It times a sequence; and ids are those of the analysis only if the frames are.
            as_analysed = source.kind == "sequence" or isinstance(face, int)
            rate = fps if as_analysed else _LOOKS_A_SECOND if rest.kind == "learned" else None
            sittings.append(Sitting(source, replace(span, fps=rate), face))
        read = [
            (str(s.source.path), source_state(s.source), asdict(s.span), s.face) for s in sittings
        ]
        key = digest([__version__, model.id, rest.kind, read])
        return cls(rest, model, folder / MEMORY / "baselines" / f"{key}.json", tuple(sittings))

    @property
    def name(self) -> str:
        return f"the baseline from {self.rest.origin}"

    @property
    def weight(self) -> int:
        files = (file for sitting in self.rest.sittings for file in sitting.source.files)
        return 1 + sum(file_state(file)[0] for file in files)

    def read(self) -> Record:
        """Empty until it has run. Its `baseline` is None if no calm face was there to learn."""
        return read_record(self.path)

    def on_cores(self, cores: int) -> Self:
        return replace(self, cores=cores)

    def run(self, analyzer: Analyzer, progress: Progress) -> Outcome:
        found = self._take(analyzer, progress)
        is_separate = self.rest.kind in ("saved", "file")
        inputs = describe_inputs(each.source for each in self.rest.sittings if is_separate)
        record = {"software": SOFTWARE, "baseline": found and found.to_dict(), "inputs": inputs}
        write_atomically(self.path, as_json(record))
        return Outcome()

    def _take(self, analyzer: Analyzer, progress: Progress) -> Baseline | None:
        kind, sittings = self.rest.kind, self.sittings
        if kind == "saved":
            return Baseline.load(sittings[0].source.path)
        if kind != "learned":
            take = resting_baseline if kind == "span" else baseline_from_elsewhere
            return take(analyzer, *sittings[0])
        learner = HindsightBaseline(analyzer.bundle)
        for number, (source, span, face) in enumerate(sittings):
            options = Options.parse({"max_faces": 1 if face is None else FACES_TO_CHOOSE_FROM})
            settings = AnalysisSettings(options, cores=self.cores)
            kind_read = "sequence" if source.kind == "photos" else source.kind  # Under one id.
            shots = read_source(source, span, self.cores)
            seen = observations(analyzer, kind_read, shots, settings)
            for look in _looks(seen, face):
                learner.add(look)
            progress((number + 1) / len(sittings))
        return learner.result()


def _looks(seen: Iterable[Observation], choice: FaceChoice | None) -> list[SeenFace]:
    """Unflagged views of the chosen face, or else of the one that is seen most."""
    looks: dict[int, list[SeenFace]] = {}
    counts: Counter[int] = Counter()
    size = (0, 0)
    for observation in seen:
        size = observation.size
        for face in observation.faces:
            kept, before = looks.setdefault(face.id, []), counts[face.id]
            counts[face.id] += 1
            stride = 1 << (before // _MOST_LOOKS).bit_length()  # Doubles whenever `kept` is full.
            if before % stride == 0:
                if len(kept) == _MOST_LOOKS:
                    del kept[1::2]
                kept.append(face)
    boxes = {
        i: np.median([face.box for face in kept], axis=0).tolist() for i, kept in looks.items()
    }
    chosen = chosen_face(choice, counts, boxes, size)
    return [] if chosen is None else [face for face in looks[chosen] if not face.flags]

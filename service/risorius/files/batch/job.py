"""One unit of work: some sources into one table, with a report and annotations on request."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from risorius.files.analysis import (
    AnalysisSettings,
)
from risorius.files.batch.execution import execute
from risorius.files.batch.task import ModelName, Outcome, Progress
from risorius.files.outputs import Destination
from risorius.files.provenance import (
    checksum,
    digest,
    file_state,
    provenance,
    source_state,
)
from risorius.files.report.overlay import annotated_name
from risorius.files.sources import ANNOTATED, Source
from risorius.files.tables.formats import Format
from risorius.pipeline.analyzer import Analyzer


@dataclass(frozen=True)
class Job:
    """It holds only names and settings, so it can be sent to another process or machine."""

    sources: tuple[Source, ...]
    destination: Destination | None  # None is standard output.
    format: Format
    settings: AnalysisSettings
    model: ModelName
    report: bool = False
    annotate: bool = False
    in_study: bool = False  # Its trace is kept, and its sheet says whose the recording is.

    @property
    def name(self) -> str:
        return self.sources[0].name if len(self.sources) == 1 else f"{len(self.sources)} inputs"

    @property
    def weight(self) -> int:
        return 1 + sum(file_state(path)[0] for source in self.sources for path in source.files)

    @property
    def report_path(self) -> Path | None:
        return self._beside(".html") if self.report else None

    @property
    def annotated_path(self) -> Path | None:
        suffix = ANNOTATED if self.sources[0].kind == "photos" else f"{ANNOTATED}.mp4"
        return self._beside(suffix) if self.annotate else None

    @property
    def paths(self) -> list[Path]:
        table = self.destination and self.destination.path
        return [path for path in (table, self.report_path, self.annotated_path) if path]

    @property
    def files(self) -> list[Path]:
        """`paths`, with a folder of annotated photos listed file by file."""
        folder = self.annotated_path
        if not folder or self.sources[0].kind != "photos":
            return self.paths
        photos = (file.name for source in self.sources for file in source.files)
        return [*self.paths[:-1], *(folder / annotated_name(photo) for photo in photos)]

    def fingerprint(self) -> str:
        """Changes with anything that would change the table."""
        made = provenance(self.model.id, self.settings)
        baselines = [(given["face"], given["id"]) for given in made["baselines"]]
        asked = [made["version"], made["model"], made["options"], baselines, self.format]
        return digest([asked, *map(source_state, self.sources)])

    def is_finished(self) -> bool:
        place = self.destination
        if not place or not place.root or place.overwrite:
            return False
        record = place.read()
        outputs = {place.path.parent / name for name in record.get("outputs", ())}
        return (
            all(path in outputs and path.exists() for path in self.files)
            and record.get("fingerprint") == self.fingerprint()
            and (not self.in_study or record.get("trace", "") == checksum(place.attachment))
        )

    def on_cores(self, cores: int) -> Self:
        return replace(self, settings=replace(self.settings, cores=cores))

    def run(self, analyzer: Analyzer, progress: Progress) -> Outcome:
        return execute(self, analyzer, progress)

    def _beside(self, suffix: str) -> Path | None:
        return self.destination.path.with_suffix(suffix) if self.destination else None

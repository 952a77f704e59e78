"""What a worker is handed, and what it hands back."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol, Self

from risorius.errors import BadOption, RisoriusError
from risorius.pipeline.analyzer import Analyzer
from risorius_models.errors import ModelError

PROGRESS_EVERY_S = 0.2
Progress = Callable[[float], None]  # Takes the share of a task that is done.

logger = logging.getLogger(__name__)
_local = threading.local()


class ModelName(NamedTuple):
    folder: Path | None
    id: str


@dataclass
class Outcome:
    frames: int = 0
    with_face: int = 0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    removed: list[Path] = field(default_factory=list)
    published: bool = False
    skipped: bool = False


class Task(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def model(self) -> ModelName: ...

    @property
    def weight(self) -> int:
        """In proportion to the time that it will take, roughly."""

    def on_cores(self, cores: int) -> Self:
        """The same task, free to use so many."""

    def run(self, analyzer: Analyzer, progress: Progress) -> Outcome: ...


def load_analyzer(folder: Path | None) -> tuple[Analyzer, ModelName]:
    _local.analyzer = analyzer = Analyzer(folder)
    return analyzer, ModelName(folder and folder.absolute(), analyzer.bundle.id)


def attempt(task: Task, progress: Progress = lambda share: None) -> Outcome:
    """A worker's edge: whatever goes wrong with one task is its outcome."""
    try:
        analyzer = getattr(_local, "analyzer", None)
        if analyzer is None or analyzer.bundle.id != task.model.id:
            analyzer, _ = load_analyzer(task.model.folder)
        if analyzer.bundle.id != task.model.id:
            raise BadOption(f"the worker has model {analyzer.bundle.id}, not {task.model.id}")
        return task.run(analyzer, progress)
    except BrokenPipeError:  # Whoever waited for this task has gone.
        raise
    except (RisoriusError, ModelError, OSError) as error:
        return Outcome(problems=[f"{task.name}: {error}"])
    except Exception as error:
        logger.exception("%s failed", task.name)
        return Outcome(problems=[f"{task.name}: internal error: {error!r}"])

"""Which baselines each of a study's recordings is measured against."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from risorius.errors import BadBaseline
from risorius.files.analysis import GivenBaseline
from risorius.files.batch.crew import Crew
from risorius.files.batch.job import Job
from risorius.files.batch.task import Outcome
from risorius.files.outputs import Record
from risorius.files.sources import Span
from risorius.files.study.design import Design, DesignRow
from risorius.files.study.rests import Rest, RestTask, Sitting
from risorius.options import FaceChoice
from risorius.pipeline.baseline import Baseline

Owed = list[tuple[Rest, FaceChoice | None]]  # One recording's baselines, and whose each is.


def plan_baselines(design: Design, *, learn: bool) -> dict[Path, Owed]:
    """A row's baseline serves its person in that recording, and wherever they have no other."""
    people: dict[Any, list[DesignRow]] = defaultdict(list)
    for row in design.rows:
        people[row.who].append(row)
    recordings = design.by_recording()
    plan: dict[Path, Owed] = {path: [] for path in recordings}
    for rows in people.values():
        given = {row.rest.origin: row.rest for row in rows if row.rest}
        fallback = _learned(rows, recordings) if learn and not given else None
        fallback = fallback or next(iter(given.values()), None)
        visits: dict[Path, list[DesignRow]] = defaultdict(list)
        for row in rows:
            visits[row.source.path].append(row)
        for path, visit in visits.items():
            own = _own_rest(design, visit)
            if own is None and len(given) > 1:
                raise design.fault(
                    visit[0], f"{visit[0].person} has {len(given)} baselines; say which serves here"
                )
            if rest := own or fallback:
                faces = {row.face for row in visit}
                plan[path].append((rest, faces.pop() if len(faces) == 1 else None))
    return {path: _without_rivals(owed) for path, owed in plan.items()}


class TakenBaselines:
    """Takes all that `plan` needs, or finds them from an earlier run."""

    def __init__(
        self, plan: dict[Path, Owed], folder: Path, template: Job, crew: Crew, *, redo: bool
    ) -> None:
        rests = dict.fromkeys(rest for owed in plan.values() for rest, _ in owed)
        fps = template.settings.span.fps
        tasks = [RestTask.within(folder, rest, template.model, fps) for rest in rests]
        self._plan = plan
        self._problems: dict[Rest, str] = {}
        if waiting := [task for task in tasks if redo or not task.read()]:
            crew.say(f"Taking {len(waiting):,} baseline{'s' * (len(waiting) > 1)}")
            crew.run(waiting, self._ended)
        self._records = {task.rest: task.read() for task in tasks}

    def of(self, recording: Path) -> tuple[GivenBaseline, ...]:
        """Raises `BadBaseline` if one of them could not be taken."""
        given = []
        for rest, face in self._plan[recording]:
            if rest in self._problems:
                raise BadBaseline(self._problems[rest])
            if saved := self._records[rest]["baseline"]:
                given.append(GivenBaseline(Baseline.from_dict(saved), face, rest.origin))
        return tuple(given)

    def notes(self) -> Iterable[str]:
        for rest, record in self._records.items():
            if record and not record["baseline"]:
                yield f"there is no calm face in {rest.origin}, so they have no baseline"

    def inputs(self) -> list[Record]:
        files = (file for record in self._records.values() for file in record.get("inputs", ()))
        return list({file["path"]: file for file in files}.values())

    def _ended(self, task: RestTask, outcome: Outcome) -> None:
        if outcome.problems:
            self._problems[task.rest] = outcome.problems[0]


def _own_rest(design: Design, visit: list[DesignRow]) -> Rest | None:
    given = [(row, row.rest) for row in visit if row.rest]
    for row, rest in given:
        if rest.origin != given[0][1].origin:
            raise design.fault(
                row,
                f"row {given[0][0].line} gives this person another baseline in the same "
                "recording, which is measured once, against one",
            )
    return given[0][1] if given else None


def _learned(rows: list[DesignRow], recordings: dict[Path, list[DesignRow]]) -> Rest:
    """From whole recordings; but where people take turns in one place, from their own rows."""
    sittings = set()
    shared = {
        (path, other.face)
        for path in {row.source.path for row in rows}
        for other in recordings[path]
        if other.who != rows[0].who
    }
    for row in rows:
        takes_turns = (row.source.path, row.face) in shared
        span = Span(None, row.start_s or 0.0, row.end_s) if takes_turns else Span()
        sittings.add(Sitting(row.source, span, row.face))
    # In an order of their own, so that sorting the sheet changes nothing.
    ordered = sorted(sittings, key=lambda each: (each.source.path, repr(each[1:])))
    origin = f"the recordings of {rows[0].person}" if rows[0].person else rows[0].source.name
    return Rest(origin, "learned", tuple(ordered))


def _without_rivals(owed: Owed) -> Owed:
    """People who take turns in one place cannot be told by it, so they go by resemblance."""
    places = [face for _, face in owed]
    told = ((rest, face if places.count(face) == 1 else None) for rest, face in owed)
    return sorted(told, key=lambda each: (each[0].origin, str(each[1])))

"""`risorius.study`: from a design sheet to everything in the output folder."""

import json
import math
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from risorius.errors import BadBaseline, BadOption, needs_extra
from risorius.files.analysis import AnalysisSettings
from risorius.files.batch.crew import Crew, Voice, shown
from risorius.files.batch.folder import SUMMARIES, merged_provenance
from risorius.files.batch.job import Job
from risorius.files.batch.run import run_jobs
from risorius.files.batch.task import load_analyzer
from risorius.files.outputs import Destination, Inputs, Record, records_in
from risorius.files.provenance import as_json, describe_file, digest, provenance
from risorius.files.sheets import read_sheet
from risorius.files.sources import Span
from risorius.files.study.baselines import TakenBaselines, plan_baselines
from risorius.files.study.comparing import Factor, choose_factors
from risorius.files.study.design import Design, read_design, sheet_of
from risorius.files.study.measuring import Findings
from risorius.files.study.report import REPORT, write_report
from risorius.files.study.seats import FACES_TO_CHOOSE_FROM
from risorius.files.summaries.rows import save_rows
from risorius.files.summaries.trace import extras_of
from risorius.files.tables.formats import Format
from risorius.files.tables.writer import Table
from risorius.options import Options
from risorius.pipeline.model import Model
from risorius_models.atomic import claim_folder, staging

RECORDINGS = "recordings"
_SUMMARY, _EVENTS, _PROVENANCE = SUMMARIES
_MAIN_FILES = *SUMMARIES, REPORT


@dataclass(frozen=True)
class Study:
    """A finished study's folder. `problems` says what could not be analysed."""

    folder: Path
    problems: list[str]

    @property
    def summary(self) -> Any:
        """`summary.csv` as a pandas DataFrame."""
        return self._table(_SUMMARY)

    @property
    def events(self) -> Any:
        return self._table(_EVENTS)

    @property
    def provenance(self) -> Any:
        return json.loads((self.folder / _PROVENANCE).read_bytes())

    @property
    def report(self) -> Path:
        return self.folder / REPORT

    def _table(self, name: str) -> Any:
        with needs_extra("tables"):
            import pandas as pd

        # A person "007" and a condition "None" stay what they are.
        as_typed = {"dtype": {"person": str}, "keep_default_na": False, "na_values": [""]}
        return pd.read_csv(self.folder / name, **as_typed)


def study(
    sheet: str | os.PathLike[str] | Any,
    output: str | os.PathLike[str],
    *,
    by: str | Sequence[str] = (),
    window_s: float | None = None,
    learn_baselines: bool = False,
    format: str = "csv",
    fps: float | None = None,
    sequence: bool = False,
    hindsight: bool = False,
    annotate: bool = False,
    model: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    show: Voice = "bar",
    **options: Any,
) -> Study:
    """Analyse and summarise every row of a study's sheet, as `risorius study` does.

    Parameters
    ----------
    sheet : path or DataFrame
        Paths in it are relative to the file; in a DataFrame, to the working folder.
    output : path
        The folder for the results. What is finished there is not analysed again.
    by : str or list of str
        The columns that the report compares by; "a,b" crosses two.
    window_s : float, optional
        How long a row with a start and no end lasts. By default, until the next such row.
    learn_baselines : bool
        Learn the resting face of each person who has no baseline from all their recordings.
    show : {"bar", "all", "errors", "none"}
        What goes to standard error. Unless errors do, failed recordings give a warning.
    **options
        The fields of `Options`. The other keywords are the command's flags.
    """
    if window_s is not None and not 0 < window_s < math.inf:
        raise BadOption(f"a window lasts more than 0 seconds, got {window_s}")
    settings = AnalysisSettings(Options.parse(options), Span(fps), (), hindsight)
    design, about_sheet, sheet_files = _read(sheet, window_s, sequence)
    factors = choose_factors(design, [by] if isinstance(by, str) else by)
    plan = plan_baselines(design, learn=learn_baselines)
    rests = [rest for owed in plan.values() for rest, _ in owed]
    if rests and settings.options.calibration == "off":
        raise BadOption("calibration is off, so the baselines cannot be used")
    analyzer, model_name = load_analyzer(None if model is None else Path(model))
    settings.stream(analyzer)  # Refuses, once for all recordings, what this model cannot give.
    ready, kind = Model(analyzer.bundle), Format(format)
    Table(kind, ready, settings.options)
    sources = {row.source for row in design.rows} | {s.source for r in rests for s in r.sittings}
    inputs = Inputs([*sheet_files, *(file for source in sources for file in source.files)])

    folder, crew = Path(output).absolute(), Crew(workers, scheduler, show)
    main_files = [folder / name for name in _MAIN_FILES]
    with claim_folder(folder):
        place = Destination(main_files[0], records_in(folder) / "study.json", folder, overwrite)
        place = place.sparing(inputs, main_files)
        place.check(main_files)
        for note in design.notes:
            crew.say(f"{design.name}, {note}")
        template = Job((), None, kind, settings, model_name, True, annotate, in_study=True)
        baselines = TakenBaselines(plan, folder, template, crew, redo=overwrite)
        for note in baselines.notes():
            design.notes.append(note)
            crew.say(note)
        jobs, failed = _jobs(design, template, baselines, crew)
        fates = failed | run_jobs(jobs, folder / RECORDINGS, inputs, crew, overwrite=overwrite)
        made = provenance(model_name.id, settings)
        made |= {"window_s": window_s, "learn_baselines": learn_baselines}
        kinds = sorted({"file" if rest.kind == "saved" else rest.kind for rest in rests})
        made |= {"format": kind, "sheet": about_sheet, "baseline_kinds": kinds}
        made["baseline_inputs"] = baselines.inputs()
        findings = Findings(design, fates, list(ready.targets), extras_of(ready, settings.options))
        _write(place, findings, factors, made, crew)
    crew.say(f"{design.name}: {len(design.rows):,} rows -> {shown(*main_files)}")
    if crew.problems and show in ("bar", "none"):
        first, count = crew.problems[0], len(crew.problems)
        warnings.warn(f"{count} of the study's inputs failed; the first: {first}", stacklevel=2)
    return Study(folder, crew.problems)


def _read(sheet: Any, window_s: float | None, sequence: bool) -> tuple[Design, Record, list[Path]]:
    """The design, the sheet's provenance, and its file if it has one."""
    if isinstance(sheet, str | os.PathLike):
        path = Path(sheet)
        table, name, folder, files = (
            read_sheet(path, required=["path"]),
            path.name,
            path.parent,
            [path],
        )
        about = describe_file(name, path)
    elif hasattr(sheet, "itertuples"):
        table, name, folder, files = sheet_of(sheet), "Study", Path(), []
        about = {"path": None, "id": digest(table)}
    else:
        raise BadOption(f"a sheet is a path or a pandas DataFrame, got {type(sheet).__name__}")
    return read_design(table, name, folder, window_s=window_s, sequence=sequence), about, files


def _jobs(
    design: Design, template: Job, baselines: TakenBaselines, crew: Crew
) -> tuple[list[Job], dict[Path, Job | str]]:
    """A job for each recording; and why those whose baseline failed get none."""
    jobs: list[Job] = []
    failed: dict[Path, Job | str] = {}
    for path, rows in design.by_recording().items():
        source, options = rows[0].source, template.settings.options
        if any(row.face is not None for row in rows):
            max_faces = max(options.max_faces, FACES_TO_CHOOSE_FROM)
            options = Options.parse({**dict(options), "max_faces": max_faces})
        try:
            settings = replace(template.settings, options=options, baselines=baselines.of(path))
        except BadBaseline as error:
            failed[path] = problem = f"{source.name}: {error}"
            crew.counts["failed"] += 1
            crew.fail(problem)
        else:
            jobs.append(replace(template, sources=(source,), settings=settings))
    return jobs, failed


def _write(
    place: Destination, findings: Findings, factors: list[Factor], made: Record, crew: Crew
) -> None:
    folder = place.path.parent
    with staging(place.path) as staged:
        findings.measure(staged, folder)
        measured = findings.measured
        save_rows(staged / _SUMMARY, findings.summary_columns, (each.cells for each in measured))
        events = (event for each in measured for event in each.events)
        save_rows(staged / _EVENTS, findings.event_columns, events)
        records = (recording.record for recording in findings.recordings if recording.job)
        whole = merged_provenance(made, records, f"{RECORDINGS}/")
        whole["failed"] = crew.problems
        (staged / _PROVENANCE).write_bytes(as_json(whole))
        write_report(staged, folder, findings, factors, made)
        # Annotations and figures are there to be worked on.
        editable = {folder / file.relative_to(staged): file for file in staged.glob("*/**/*")}
        for path in place.foreign(path for path, file in editable.items() if file.is_file()):
            editable[path].unlink()
            crew.say(f"{shown(path)} has been edited, so it is left as it is")
        place.publish(staged, {})

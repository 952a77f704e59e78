"""From a command's inputs to jobs, and from jobs to a finished run."""

import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from risorius import __version__
from risorius.errors import BadOption
from risorius.files.batch.crew import Crew, shown
from risorius.files.batch.folder import summarise_folder
from risorius.files.batch.job import Job
from risorius.files.batch.ledger import claim_tables
from risorius.files.batch.task import Outcome
from risorius.files.outputs import MEMORY, Destination, Inputs
from risorius.files.provenance import provenance
from risorius.files.tables.formats import Format
from risorius_models.atomic import claim


def parse_output(output: str | None, kind: Format | None) -> tuple[Path | None, bool, Format]:
    """Where `-o` points (None: standard output), whether that is a folder, and the format."""
    if output is None or output == "-":
        if kind is Format.PARQUET:
            raise BadOption("Parquet needs a file or folder: name one with -o")
        return None, False, kind or Format.CSV
    path = Path(output).absolute()
    if path.is_dir() or output.endswith(("/", os.sep)) or not path.suffix:
        return path, True, kind or Format.CSV
    named = Format.of(Path(output))
    if kind and kind.suffix != named.suffix:
        raise BadOption(f"--format {kind} writes {kind.suffix} files, but the output is {output}")
    return path, False, kind or named


def run_into_table(
    job: Job, table: Path | None, inputs: Inputs, crew: Crew, *, overwrite: bool
) -> None:
    """All of `job`'s sources into one table. None is standard output."""
    kinds = [source.kind for source in job.sources]
    if "camera" in kinds and len(kinds) > 1:
        raise BadOption("a camera must be the only input")
    if crew.scheduler and (not table or "camera" in kinds):
        raise BadOption("--scheduler needs files as input, and a file or folder for -o")
    is_one = len(kinds) == 1 or (set(kinds) == {"photos"} and not job.annotate)
    if (job.report or job.annotate) and not (table and is_one):
        raise BadOption("--report and --annotate need -o: a folder, or a file for a single input")
    if table:
        job = _placed(job, Destination.of_table(table, overwrite=overwrite), inputs)
    else:
        crew.say(f"Risorius {__version__}, model {job.model.id}")
    with claim(table) if table else nullcontext():
        crew.run([job], partial(_tell, crew), with_bar=bool(table) or not sys.stdout.isatty())


def run_into_folder(
    whole: Job, folder: Path, inputs: Inputs, crew: Crew, *, overwrite: bool
) -> None:
    """A table for each of `whole`'s sources, and the folder's summaries."""
    if any(source.kind == "camera" for source in whole.sources):
        name = f"camera-{datetime.now():%Y%m%d-%H%M%S}{whole.format.suffix}"
        run_into_table(whole, folder / name, inputs, crew, overwrite=overwrite)
        return
    jobs = [replace(whole, sources=(source,)) for source in whole.sources]
    run_jobs(jobs, folder, inputs, crew, overwrite=overwrite)
    # The tools that read OpenFace's folders take every file in sight for a recording.
    hidden = whole.format in (Format.OPENFACE, Format.OPENFACE_SPACED)
    into = folder / MEMORY / "summaries" if hidden else folder
    run = {**provenance(whole.model.id, whole.settings), "format": whole.format}
    if paths := summarise_folder(folder, into, run, inputs):
        crew.say(f"The whole folder -> {shown(*paths)}")


def run_jobs(
    jobs: Sequence[Job], folder: Path, inputs: Inputs, crew: Crew, *, overwrite: bool
) -> dict[Path, Job | str]:
    """Give each job, of one source, its place in `folder`, and run those that are not finished.

    Returns, by the source's path, the job with its place; or why it has no table.
    """
    fates: dict[Path, Job | str] = {}

    def ended(job: Job, outcome: Outcome) -> None:
        _tell(crew, job, outcome)
        has_table = outcome.published or outcome.skipped
        fates[job.sources[0].path] = job if has_table else outcome.problems[-1]

    present = []
    for job in jobs:
        if os.path.exists(job.sources[0].path):  # noqa: PTH110 (never raises)
            present.append(job)
        else:  # A mistyped path should not lay claim to a name.
            ended(job, Outcome(problems=[f"{job.name}: No such file or directory"]))
    sources = [job.sources[0] for job in present]
    tables = claim_tables(folder, sources, jobs[0].format.suffix) if present else []
    waiting = []
    for job, table in zip(present, tables, strict=True):
        try:
            job = _placed(job, Destination.of_table(table, folder, overwrite=overwrite), inputs)
        except BadOption as error:
            ended(job, Outcome(problems=[f"{job.name}: {error}"]))
            continue
        if job.is_finished():
            ended(job, Outcome(skipped=True))
        else:
            waiting.append(job)
    crew.run(waiting, ended)
    crew.say_counts()
    return fates


def _placed(job: Job, destination: Destination, inputs: Inputs) -> Job:
    wanted = replace(job, destination=destination).files
    return replace(job, destination=destination.sparing(inputs, wanted))


def _tell(crew: Crew, job: Job, outcome: Outcome) -> None:
    crew.counts["failed" if outcome.problems else "skipped" if outcome.skipped else "done"] += 1
    for problem in outcome.problems:
        crew.fail(problem)
    if outcome.published:
        found = f"a face in {outcome.with_face:,} of {outcome.frames:,} frames"
        crew.say(f"{job.name}: {found} -> {shown(*job.paths)}")
    for note in outcome.notes:
        crew.say(f"{job.name}: {note}")
    if outcome.removed:
        more = f" and {len(outcome.removed) - 2:,} more" * (len(outcome.removed) > 2)
        crew.say(f"{job.name}: removed, as out of date: {shown(*outcome.removed[:2])}{more}")

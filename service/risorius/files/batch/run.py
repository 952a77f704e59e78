"""From a command's inputs to jobs, and from jobs to a finished run."""

import os
import sys
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from rich import progress as bars
from rich.console import Console

from risorius.errors import BadOption
from risorius.files.batch.job import Job, Outcome, attempt
from risorius.files.batch.ledger import Ledger, file_state
from risorius.files.batch.pool import run_locally, run_on_cluster
from risorius.files.tables.formats import Format


def destination(output: str | None, kind: Format | None) -> tuple[Path | None, bool, Format]:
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


class Batch:
    """Runs `whole`, or with a `folder` a job for each of its sources, and tells how it goes."""

    def __init__(self, whole: Job, folder: Path | None, *, overwrite: bool, quiet: bool) -> None:
        _check(whole, folder)
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._quiet = quiet
        self._jobs = [whole]
        self._ledger: Ledger | None = None
        self._failed = self._done = self._skipped = 0
        if folder and whole.sources[0].kind == "camera":
            name = f"camera-{datetime.now():%Y%m%d-%H%M%S}{whole.format.suffix}"
            self._jobs = [replace(whole, table=folder / name)]
        elif folder:
            self._ledger = Ledger(folder)
            self._jobs = self._split(whole, self._ledger, overwrite)

    def run(self, workers: int, scheduler: str | None) -> bool:
        """Returns whether everything was analysed."""
        # Largest first, so that no core is left alone with a long video at the end.
        weighed = sorted(((_weight(job), job) for job in self._jobs), key=lambda pair: -pair[0])
        weights, jobs = [weight for weight, _ in weighed], [job for _, job in weighed]
        if scheduler and any(not job.table or job.sources[0].kind == "camera" for job in jobs):
            raise BadOption("--scheduler needs files as input, and a file or folder for -o")
        shares = [0.0] * len(jobs)
        with self._bar() as bar:
            task = bar.add_task(f"0/{len(jobs)}", total=sum(weights))

            def note(number: int, update: float | Outcome) -> None:
                if isinstance(update, Outcome):
                    self._ended(jobs[number], update)
                share = 1.0 if isinstance(update, Outcome) else update
                count = f"{min(self._done + self._failed, len(jobs))}/{len(jobs)}"
                bar.update(
                    task, advance=weights[number] * (share - shares[number]), description=count
                )
                shares[number] = share

            if len(jobs) == 1 and not scheduler:
                note(0, attempt(jobs[0], lambda share: note(0, share)))
            elif jobs:
                pool = run_on_cluster(jobs, scheduler) if scheduler else run_locally(jobs, workers)
                with closing(pool):
                    for number, update in pool:
                        note(number, update)
        if self._skipped or self._done + self._failed > 1:
            self._say(f"{self._done} done, {self._skipped} already finished, {self._failed} failed")
        return not self._failed

    def _split(self, whole: Job, ledger: Ledger, overwrite: bool) -> list[Job]:
        jobs = []
        tables = ledger.tables(whole.sources, whole.format.suffix)
        for source, table in zip(whole.sources, tables, strict=True):
            job = replace(whole, sources=(source,), table=table)
            if not overwrite and ledger.is_finished(job):
                self._skipped += 1
            elif not overwrite and (path := ledger.foreign_file(job)):
                fault = f"{_shown(path)} is not from an earlier run; --overwrite replaces it"
                self._ended(job, Outcome(problems=[f"{job.name}: {fault}"]))
            elif not source.path.exists():  # A mistyped path should not lay claim to a name.
                self._ended(job, Outcome(problems=[f"{job.name}: No such file or directory"]))
            else:
                ledger.begin(job)
                jobs.append(job)
        return jobs

    def _ended(self, job: Job, outcome: Outcome) -> None:
        for problem in outcome.problems:
            self._print(f"error: {problem}")
        if outcome.problems:
            self._failed += 1
            return
        self._done += 1
        if self._ledger:
            self._ledger.finish(job)
        if job.paths:
            found = f"a face in {outcome.with_face:,} of {outcome.frames:,} frames"
            self._say(f"{job.name}: {found} -> {', '.join(map(_shown, job.paths))}")

    def _bar(self) -> bars.Progress:
        rows_on_screen = any(job.table is None for job in self._jobs) and sys.stdout.isatty()
        return bars.Progress(
            bars.TextColumn("{task.description}"),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeRemainingColumn(),
            bars.TextColumn("left"),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
            speed_estimate_period=600,
            disable=self._quiet or rows_on_screen or not self._console.is_terminal,
        )

    def _say(self, line: str) -> None:
        if not self._quiet:
            self._print(line)

    def _print(self, line: str) -> None:
        # A file's name must not drive the terminal.
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)
        self._console.print(text, soft_wrap=True)


def _check(whole: Job, folder: Path | None) -> None:
    kinds = [source.kind for source in whole.sources]
    if "camera" in kinds and len(kinds) > 1:
        raise BadOption("a camera must be the only input")
    if whole.report and set(kinds) == {"photos"}:
        raise BadOption("a report needs a video, a camera, or a folder with --sequence")
    if (whole.report or whole.annotate) and not folder and (len(kinds) > 1 or not whole.table):
        raise BadOption("--report and --annotate need -o: a folder, or a file for a single input")


def _weight(job: Job) -> int:
    states = (file_state(path) for source in job.sources for path in source.files)
    return 1 + sum(size for size, _ in states)


def _shown(path: Path) -> str:
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)

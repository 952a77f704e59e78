"""Running tasks wherever the user asked, and telling how it goes."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Literal, TypeVar

from rich import progress as bars
from rich.console import Console

from risorius.files.batch.pool import run_locally, run_on_cluster
from risorius.files.batch.task import Outcome, Task, attempt
from risorius.files.cores import cores_to_use, outlasts_the_rest

Voice = Literal["all", "errors", "bar", "none"]
T = TypeVar("T", bound=Task)


class Crew:
    """`voice` is what goes to standard error; "all" includes the bar, on a terminal."""

    def __init__(self, workers: int | None, scheduler: str | None, voice: Voice) -> None:
        self.scheduler = scheduler
        self.problems: list[str] = []
        self.counts: Counter[Literal["done", "skipped", "failed"]] = Counter()
        self._workers, self._voice = cores_to_use(workers), voice
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)

    def run(
        self, tasks: Sequence[T], ended: Callable[[T, Outcome], None], *, with_bar: bool = True
    ) -> None:
        # Largest first, so that no core is left alone with a long video at the end.
        weighed = sorted(((task.weight, task) for task in tasks), key=lambda pair: -pair[0])
        weights = [weight for weight, _ in weighed]
        total, cores = sum(weights), 1 if self.scheduler else self._workers
        tasks = [
            task.on_cores(cores) if outlasts_the_rest(weight, total, cores) else task
            for weight, task in weighed
        ]
        shares, n_ended = [0.0] * len(tasks), 0
        with self._bar(with_bar) as bar:
            line = bar.add_task(f"0/{len(tasks)}", total=total)

            def note(number: int, update: float | Outcome) -> None:
                nonlocal n_ended
                if isinstance(update, Outcome):
                    n_ended += 1
                    ended(tasks[number], update)
                share = 1.0 if isinstance(update, Outcome) else update
                advance, shares[number] = weights[number] * (share - shares[number]), share
                bar.update(line, advance=advance, description=f"{n_ended}/{len(tasks)}")

            if len(tasks) == 1 and not self.scheduler:
                note(0, attempt(tasks[0], lambda share: note(0, share)))
            elif tasks:
                pool = (
                    run_on_cluster(tasks, self.scheduler)
                    if self.scheduler
                    else run_locally(tasks, self._workers)
                )
                with closing(pool):
                    for number, update in pool:
                        note(number, update)

    def fail(self, problem: str) -> None:
        self.problems.append(problem)
        if self._voice in ("all", "errors"):
            self._print(f"error: {problem}")

    def say(self, line: str) -> None:
        if self._voice == "all":
            self._print(line)

    def say_counts(self) -> None:
        done, skipped, failed = self.counts["done"], self.counts["skipped"], self.counts["failed"]
        if skipped or done + failed > 1:
            self.say(f"{done} done, {skipped} already finished, {failed} failed")

    def _print(self, line: str) -> None:
        # A file's name must not drive the terminal.
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)
        self._console.out(text)

    def _bar(self, wanted: bool) -> bars.Progress:
        can_draw = self._console.is_terminal or self._console.is_jupyter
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
            disable=not (wanted and can_draw and self._voice in ("all", "bar")),
        )


def shown(*paths: Path) -> str:
    here = Path.cwd()
    return ", ".join(str(p.relative_to(here) if p.is_relative_to(here) else p) for p in paths)

"""Independent jobs on several cores, with a progress bar."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed
from joblib.parallel import LokyBackend
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def run_all(
    function: Callable[[Item], Outcome],
    items: Sequence[Item],
    *,
    description: str,
    workers: int | None = None,
    threads: bool = False,
) -> list[Outcome]:
    """`function` of each item, in order. By default there is a process for each usable core.

    Each job gets one BLAS thread, so its result does not depend on the number of workers.
    """
    if not items:
        return []
    parallel = Parallel(
        n_jobs=min(workers or cpu_count(), len(items)),
        return_as="generator",
        backend="threading" if threads else LokyBackend(inner_max_num_threads=1),
    )
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    bar = Progress(*columns, console=Console(stderr=True), redirect_stdout=False)
    with threadpool_limits(1), bar:
        outcomes = parallel(map(delayed(function), items))
        return list(bar.track(outcomes, len(items), description=description))

"""Running many jobs: in processes on this machine, or on a Dask cluster."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import cast

from risorius.errors import BadOption, needs_extra
from risorius.files.batch.job import Job, Outcome, attempt

_STOP_S = 5.0
_CONNECT_S = 10.0

# A job's place in the list, with the share of it that is done or how it ended.
Updates = Generator[tuple[int, float | Outcome], None, None]


def run_locally(jobs: Sequence[Job], workers: int) -> Updates:
    """A worker that dies, as a decoder may on a damaged file, costs only the job in its hands."""
    waiting = deque(enumerate(jobs))
    idle: list[_Worker] = []
    busy: dict[Connection, tuple[int, _Worker]] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                worker = idle.pop() if idle else _Worker()
                number, job = waiting.popleft()
                busy[worker.pipe] = number, worker
                with suppress(OSError):  # If it is dead, reading will show it.
                    worker.pipe.send(job)
            for pipe in cast("list[Connection]", wait(list(busy))):
                number, worker = busy[pipe]
                try:
                    update = pipe.recv()
                except (EOFError, OSError):
                    fate = f"its worker died (exit status {busy.pop(pipe)[1].stop()})"
                    update = Outcome(problems=[f"{jobs[number].name}: {fate}"])
                else:
                    if isinstance(update, Outcome):
                        idle.append(busy.pop(pipe)[1])
                yield number, update
    finally:
        everyone = idle + [worker for _, worker in busy.values()]
        for worker in everyone:
            worker.pipe.close()
        for worker in everyone:
            worker.stop()


def run_on_cluster(jobs: Sequence[Job], scheduler: str) -> Updates:
    """The scheduler gives a lost worker's jobs to another."""
    with needs_extra("batch"):
        from distributed import Client, as_completed
        from distributed.comm import get_address_host

    try:
        get_address_host(scheduler)  # Given a malformed one, a client hangs as it is collected.
        client = Client(scheduler, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BadOption(f"no Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        numbers = {client.submit(attempt, job, pure=False): n for n, job in enumerate(jobs)}
        for future in as_completed(list(numbers), loop=client.loop):
            number = numbers.pop(future)  # Dropped, so that the cluster can forget it.
            job = jobs[number]
            try:
                outcome = future.result()
            except Exception as error:
                outcome = Outcome(problems=[f"{job.name}: the cluster could not run it: {error}"])
            yield number, outcome


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()

    def stop(self) -> int | None:
        self.pipe.close()
        self._process.join(_STOP_S)
        self._process.kill()
        self._process.join()
        return self._process.exitcode


def _work(pipe: Connection) -> None:
    """Ends, and takes its half-written files with it, once the other end of `pipe` is closed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(attempt(pipe.recv(), pipe.send))

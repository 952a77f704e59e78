"""Running many tasks: in processes on this machine, or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from types import ModuleType
from typing import cast

from risorius.cpus import ONE_THREAD
from risorius.errors import BadOption, needs_extra
from risorius.files.batch.task import Outcome, Task, attempt

_STOP_S = 5.0
_CONNECT_S = 10.0

# A task's place in the list, with the share of it that is done or how it ended.
Updates = Generator[tuple[int, float | Outcome], None, None]


def run_locally(tasks: Sequence[Task], workers: int) -> Updates:
    """A worker that dies, as a decoder may on a damaged file, costs only the task in its hands."""
    waiting = deque(enumerate(tasks))
    idle: list[_Worker] = []
    busy: dict[Connection, tuple[int, _Worker]] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                worker = idle.pop() if idle else _Worker()
                number, task = waiting.popleft()
                busy[worker.pipe] = number, worker
                with suppress(OSError):  # If it is dead, reading will show it.
                    worker.pipe.send(task)
            for pipe in cast("list[Connection]", wait(list(busy))):
                number, worker = busy[pipe]
                try:
                    update = pipe.recv()
                except (EOFError, OSError):
                    fate = f"its worker died (exit status {busy.pop(pipe)[1].stop()})"
                    update = Outcome(problems=[f"{tasks[number].name}: {fate}"])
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


def run_on_cluster(tasks: Sequence[Task], scheduler: str) -> Updates:
    """The scheduler gives a lost worker's tasks to another."""
    with needs_extra("batch"):
        from distributed import Client, as_completed
        from distributed.comm import get_address_host

    try:
        get_address_host(scheduler)  # Given a malformed one, a client hangs as it is collected.
        client = Client(scheduler, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BadOption(f"no Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        numbers = {client.submit(attempt, task, pure=False): n for n, task in enumerate(tasks)}
        for future in as_completed(list(numbers), loop=client.loop):
            number = numbers.pop(future)  # Dropped, so that the cluster can forget it.
            task = tasks[number]
            try:
                outcome = future.result()
            except Exception as error:
                outcome = Outcome(problems=[f"{task.name}: the cluster could not run it: {error}"])
            yield number, outcome


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(theirs,), daemon=True)
        with _as_a_program_of_ours():
            self._process.start()
        theirs.close()

    def stop(self) -> int | None:
        self.pipe.close()
        self._process.join(_STOP_S)
        self._process.kill()
        self._process.join()
        return self._process.exitcode


@contextmanager
def _as_a_program_of_ours() -> Iterator[None]:
    """A new process would run the caller's script again, and give each library a thread a core."""
    main, unset = sys.modules["__main__"], ONE_THREAD.keys() - os.environ.keys()
    sys.modules["__main__"] = ModuleType("__main__")
    os.environ.update({name: ONE_THREAD[name] for name in unset})
    try:
        yield
    finally:
        sys.modules["__main__"] = main
        for name in unset:
            del os.environ[name]


def _work(pipe: Connection) -> None:
    """Ends, and takes its half-written files with it, once the other end of `pipe` is closed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(attempt(pipe.recv(), pipe.send))

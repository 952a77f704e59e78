"""One worker process, as the parent sees it. Jobs are answered in the order of submission."""

import asyncio
import os
import sys
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Self, TypeVar, cast

from risorius.cpus import ONE_THREAD
from risorius.errors import RisoriusError
from risorius.server.errors import WorkerFailed
from risorius.server.settings import Settings
from risorius.server.workers.jobs import WorkerJob
from risorius.server.workers.pipe import pack, take_messages
from risorius.server.workers.turns import Share

T = TypeVar("T")


class NotStarted(Exception):
    """The process ended before it reached this job, so another process may run it."""


class WorkerProcess(asyncio.SubprocessProtocol):
    def __init__(self, on_exit: Callable[[], None]) -> None:
        self._loop = asyncio.get_running_loop()
        self.exited: asyncio.Future[int | None] = self._loop.create_future()
        self._on_exit = on_exit
        self._answers: deque[tuple[asyncio.Future[Any] | None, Share | None]] = deque()
        self._received = bytearray()
        self._job_began = 0.0

    @classmethod
    async def spawn(cls, settings: Settings, on_exit: Callable[[], None]) -> Self:
        _, process = await asyncio.get_running_loop().subprocess_exec(
            lambda: cls(on_exit),
            sys.executable,
            "-P",  # Import nothing from the working folder.
            *("-m", "risorius.server.workers.main", settings.log_level, settings.log_format),
            stderr=None,
            env=os.environ | ONE_THREAD,
        )
        return process

    @property
    def pid(self) -> int:
        return self._transport.get_pid()

    @property
    def busy_s(self) -> float:
        """How long the job in hand has taken so far."""
        return time.perf_counter() - self._job_began if self._answers else 0.0

    def submit(self, job: WorkerJob[T], share: Share | None = None) -> asyncio.Future[T]:
        """`share` is charged with the time that the job takes."""
        answer: asyncio.Future[T] = self._loop.create_future()
        if self.exited.done():
            answer.set_exception(NotStarted())
        else:
            self._write(job, answer, share)
        return answer

    def post(self, job: WorkerJob[None]) -> None:
        """Submit a job whose answer nobody needs."""
        if not self.exited.done():
            self._write(job, None, None)

    async def kill(self) -> None:
        if not self.exited.done():
            self._transport.kill()
        await asyncio.shield(self.exited)

    def _write(
        self, job: WorkerJob[Any], answer: asyncio.Future[Any] | None, share: Share | None
    ) -> None:
        if not self._answers:
            self._job_began = time.perf_counter()
        self._answers.append((answer, share))
        if not self._stdin.is_closing():
            self._stdin.writelines(pack(job))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._received += data
        for message in take_messages(self._received):
            if self._answers:  # Else these are the last words of a process already given up.
                answer, share = self._answers.popleft()
                began, self._job_began = self._job_began, time.perf_counter()
                if share:
                    share.charge(self._job_began - began)
                _settle(answer, message)

    def process_exited(self) -> None:
        self._on_exit()
        self.exited.set_result(self._transport.get_returncode())
        self._transport.close()
        if self._answers:
            _settle(
                self._answers.popleft()[0], WorkerFailed("the worker failed and is being replaced")
            )
        while self._answers:
            _settle(self._answers.popleft()[0], NotStarted())


def _settle(answer: asyncio.Future[Any] | None, outcome: object) -> None:
    if answer is None or answer.cancelled():
        return
    if isinstance(outcome, RisoriusError | NotStarted):
        answer.set_exception(outcome)
    else:
        answer.set_result(outcome)

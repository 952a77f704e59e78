"""The life of one WebSocket: the wire fills the inbox, and one task answers from it."""

import asyncio
import time
from contextlib import suppress
from enum import Enum, auto

from pydantic import Field
from pydantic_core import to_json
from starlette.websockets import WebSocket, WebSocketDisconnect
from websockets.frames import CloseCode

from risorius.errors import ClientError, RisoriusError
from risorius.options import Options
from risorius.protocol import Mode, Ready, error_reply
from risorius.server.access import SUBPROTOCOL, check_access
from risorius.server.errors import IdleTimeout, WorkerFailed
from risorius.server.logs import log
from risorius.server.stream.conversation import Conversation
from risorius.server.stream.inbox import Inbox, needs_worker
from risorius.server.stream.wire import Wire
from risorius.server.workers.pool import Service
from risorius.server.workers.slot import Worker

_FAREWELL_TIMEOUT_S = 1.0
_ALREADY_CLOSED = (WebSocketDisconnect, RuntimeError)  # By the client, or by uvicorn.


class StreamOptions(Options):
    mode: Mode = Field("live", description="What happens when the service falls behind.")


class State(Enum):
    OPEN = auto()
    DRAINING = auto()  # Nothing more is read; what was accepted is answered.
    GONE = auto()


async def serve_stream(socket: WebSocket, service: Service) -> None:
    """An error that is raised before the socket is accepted becomes an HTTP refusal."""
    check_access(socket, service.settings)
    try:
        options = service.parse_options(StreamOptions, socket.query_params.multi_items())
    except ClientError as error:
        with suppress(OSError):
            await _accept(socket)
            await _close_with(error, socket, service)
        return
    await Session(socket, service, options, *service.admit_stream()).run()


class Session:
    def __init__(
        self, socket: WebSocket, service: Service, options: StreamOptions, worker: Worker, id: int
    ) -> None:
        self._socket, self._service, self._worker, self._id = socket, service, worker, id
        self._wire = Wire.of(socket.scope)
        self._mode = options.mode
        self._conversation = Conversation(worker, id, options, service.metrics)
        self._inbox = Inbox(options.mode, service.settings.max_frame_bytes)
        self._state = State.OPEN
        self._news = asyncio.Event()
        self._pause: asyncio.TimerHandle | None = None
        self._idle_since: float | None = None  # None while the client is waiting for us.

    async def run(self) -> None:
        began = time.monotonic()
        self._worker.streams[self._id] = self._conversation.opening
        self._service.on_drain.add(self._drain)
        log("stream_opened", stream=self._id, mode=self._mode)
        cause = "client"
        try:
            await _accept(self._socket)
            await self._open()
            await self._converse()
            if self._state is State.DRAINING:
                cause = "shutdown"
                with suppress(*_ALREADY_CLOSED):
                    await self._socket.close(CloseCode.SERVICE_RESTART, "shutting down; reconnect")
        except RisoriusError as error:
            cause = error.code
            await _close_with(error, self._socket, self._service)
        except OSError:  # The client left during the handshake.
            pass
        finally:
            self._service.on_drain.remove(self._drain)
            self._worker.close_stream(self._id)
            frames, seconds = self._inbox.n_frames, round(time.monotonic() - began, 3)
            log("stream_closed", stream=self._id, cause=cause, frames=frames, seconds=seconds)

    def offer(self, message: bytes | str) -> bool:
        inbox = self._inbox
        if self._state is not State.OPEN or self._pause or inbox.is_full:
            return False
        if (pause_s := inbox.pause_s) > 0:
            self._pause = asyncio.get_running_loop().call_later(pause_s + 0.005, self._end_pause)
            return False
        if isinstance(message, str):
            inbox.put_text(message)
        else:
            inbox.put_picture(message)
        if inbox.entries:
            self._news.set()
        return True

    def disconnected(self) -> None:
        self._state = State.GONE
        self._news.set()

    def _end_pause(self) -> None:
        self._pause = None
        self._wire.deliver()

    def _drain(self) -> None:
        if self._state is State.OPEN:
            self._state = State.DRAINING
            self._news.set()

    async def _open(self) -> None:
        async with self._worker.turn:
            with suppress(WorkerFailed):  # Its replacement opens the stream.
                await self._worker.run(self._conversation.opening())
        model = self._service.model
        ready: Ready = {
            "type": "ready",
            "mode": self._mode,
            "model": model["id"],
            "targets": model["targets"],
            "options": self._conversation.options,
            "limits": model["limits"],
        }
        self._wire.send_texts([to_json(ready)])

    async def _converse(self) -> None:
        limit_s = self._service.settings.idle_timeout_s
        self._wire.listen(self)
        try:
            async with asyncio.timeout(None) as deadline:
                watch = asyncio.create_task(self._watch(deadline, limit_s))
                await self._answer()
        except TimeoutError:
            raise IdleTimeout(f"the client neither sent nor read for {limit_s:g} s") from None
        finally:
            watch.cancel()
            self._wire.listen(None)

    async def _watch(self, deadline: asyncio.Timeout, limit_s: float) -> None:
        """Cheaper than a timer for every message."""
        while True:
            idle_s = 0.0 if self._idle_since is None else time.monotonic() - self._idle_since
            if idle_s >= limit_s:
                deadline.reschedule(0)
                return
            await asyncio.sleep(limit_s - idle_s)

    async def _answer(self) -> None:
        while self._state is not State.GONE:
            if self._inbox.entries:
                self._idle_since = None
                self._wire.send_texts(await self._take_turn())
                self._idle_since = time.monotonic()
                await self._wire.writable.wait()
                self._wire.deliver()
            elif self._state is State.DRAINING:
                return
            else:
                self._idle_since = self._idle_since or time.monotonic()
                self._news.clear()
                await self._news.wait()

    async def _take_turn(self) -> list[bytes]:
        """Answer up to the first entry that needs the worker.

        The frame is chosen only once the turn has come, so in live mode it is the newest. Nothing
        is sent during a turn, so a client that does not read never holds the worker.
        """
        replies: list[bytes] = []
        async with self._worker.turn:
            await self._worker.wait_until_ready()
            while self._inbox.entries and self._state is not State.GONE:
                entry = self._inbox.take()
                replies += await self._conversation.answer(entry)
                if needs_worker(entry):
                    break
        return replies


async def _accept(socket: WebSocket) -> None:
    await socket.accept(SUBPROTOCOL if SUBPROTOCOL in socket.scope["subprotocols"] else None)


async def _close_with(error: RisoriusError, socket: WebSocket, service: Service) -> None:
    service.metrics.count_error(error)
    ours = not isinstance(error, ClientError)
    code = CloseCode.TRY_AGAIN_LATER if ours else CloseCode.POLICY_VIOLATION
    with suppress(*_ALREADY_CLOSED, TimeoutError):
        async with asyncio.timeout(_FAREWELL_TIMEOUT_S):
            await socket.send_text(to_json(error_reply(error)).decode())
            await socket.close(code, error.code)

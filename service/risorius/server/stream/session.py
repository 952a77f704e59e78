"""The life of one WebSocket: one task fills the inbox, and another answers from it."""

import asyncio
import time
from contextlib import suppress
from enum import Enum, auto

from pydantic_core import to_json
from starlette.requests import HTTPConnection
from starlette.types import Message, Receive, Send
from websockets.frames import CloseCode

from risorius.errors import ClientError, RisoriusError
from risorius.protocol import Ready
from risorius.server.access import SUBPROTOCOL, check_access
from risorius.server.errors import IdleTimeout, WorkerFailed
from risorius.server.logs import log
from risorius.server.stream.closing import ALREADY_CLOSED, close, close_with
from risorius.server.stream.conversation import Conversation, StreamOptions
from risorius.server.stream.inbox import Inbox, needs_worker
from risorius.server.workers.pool import Service
from risorius.server.workers.seat import Seat


class State(Enum):
    OPEN = auto()
    DRAINING = auto()  # Nothing more is accepted; what was accepted is answered.
    GONE = auto()


async def serve_stream(
    handshake: HTTPConnection, receive: Receive, send: Send, service: Service
) -> None:
    """An error that is raised before the socket is accepted becomes an HTTP refusal."""
    check_access(handshake, service.settings)
    await receive()  # websocket.connect
    subprotocol = SUBPROTOCOL if SUBPROTOCOL in (handshake.get("subprotocols") or ()) else None
    acceptance: Message = {"type": "websocket.accept", "subprotocol": subprotocol, "headers": []}
    try:
        options = service.parse_options(StreamOptions, handshake.query_params.multi_items())
    except ClientError as error:
        with suppress(OSError):
            await send(acceptance)
            await close_with(error, send, service.metrics)
        return
    await Session(receive, send, service, options, service.admit_stream()).run(acceptance)


class Session:
    def __init__(
        self, receive: Receive, send: Send, service: Service, options: StreamOptions, seat: Seat
    ) -> None:
        self._receive, self._send, self._service, self._seat = receive, send, service, seat
        self._mode = options.mode
        self._conversation = Conversation(seat, options, service, self._is_gone)
        self._inbox = Inbox(self._mode, service.settings.max_frame_bytes, service.budget.account())
        self._state = State.OPEN
        self._news, self._room = asyncio.Event(), asyncio.Event()
        self._idle_since: float | None = None  # None while the client is waiting for us.

    async def run(self, acceptance: Message) -> None:
        began, stream_id = time.monotonic(), self._seat.stream_id
        self._seat.occupy(self._conversation.opening, live=self._mode == "live")
        self._service.on_drain.add(self._drain)
        log("stream_opened", stream=stream_id, mode=self._mode)
        cause = "client"
        try:
            await self._send(acceptance)
            await self._open()
            await self._converse()
            if self._state is State.DRAINING:
                cause = "shutdown"
                with suppress(*ALREADY_CLOSED):
                    await close(self._send, CloseCode.SERVICE_RESTART, "shutting down; reconnect")
        except RisoriusError as error:
            cause = error.code
            await close_with(error, self._send, self._service.metrics)
        except OSError:  # The client left during the handshake.
            pass
        finally:
            self._service.on_drain.remove(self._drain)
            self._seat.vacate()
            self._inbox.clear()
            frames, seconds = self._inbox.n_frames, round(time.monotonic() - began, 3)
            log("stream_closed", stream=stream_id, cause=cause, frames=frames, seconds=seconds)

    async def _is_gone(self) -> bool:
        return self._state is State.GONE

    def _drain(self) -> None:
        if self._state is State.OPEN:
            self._state = State.DRAINING
            self._news.set()

    async def _open(self) -> None:
        with suppress(WorkerFailed):  # Its replacement opens the stream.
            await self._seat.run(self._conversation.opening())
        self._seat.end_turn()
        model = self._service.model
        ready: Ready = {
            "type": "ready",
            "mode": self._mode,
            "model": model["id"],
            "targets": model["targets"],
            "options": self._conversation.options,
            "limits": model["limits"],
        }
        await self._reply([to_json(ready)])

    async def _converse(self) -> None:
        limit_s = self._service.settings.idle_timeout_s
        try:
            async with asyncio.timeout(None) as deadline:
                helpers = [
                    *map(asyncio.create_task, (self._read(), self._watch(deadline, limit_s)))
                ]
                # As a task, it is not resumed through every layer of the framework for each frame.
                await asyncio.create_task(self._answer())
        except TimeoutError:
            raise IdleTimeout(f"the client neither sent nor read for {limit_s:g} s") from None
        finally:
            for task in helpers:
                task.cancel()

    async def _watch(self, deadline: asyncio.Timeout, limit_s: float) -> None:
        """Cheaper than a timer for every message."""
        while True:
            idle_s = 0.0 if self._idle_since is None else time.monotonic() - self._idle_since
            if idle_s >= limit_s:
                deadline.reschedule(0)
                return
            await asyncio.sleep(limit_s - idle_s)

    async def _read(self) -> None:
        """While this does not ask for a message, the web server stops reading the socket."""
        while self._state is not State.GONE:
            if self._inbox.is_full:
                self._room.clear()
                await self._room.wait()
            elif (pause_s := self._inbox.pause_s) > 0:
                await asyncio.sleep(pause_s + 0.005)
            else:
                self._put(await self._receive())

    def _put(self, message: Message) -> None:
        if message["type"] == "websocket.disconnect":
            self._state = State.GONE
        elif self._state is State.OPEN and message.get("text") is not None:
            self._inbox.put_text(message["text"])
        elif self._state is State.OPEN:
            self._inbox.put_picture(message["bytes"])
        if self._inbox.entries or self._state is State.GONE:
            self._news.set()

    async def _answer(self) -> None:
        while self._state is not State.GONE:
            if self._inbox.entries:
                self._idle_since = None
                replies = await self._take_turn()
                self._inbox.release()
                self._room.set()
                self._idle_since = time.monotonic()
                await self._reply(replies)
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
        try:
            await self._seat.take_turn()
            while self._inbox.entries and self._state is not State.GONE:
                entry = self._inbox.take()
                replies += await self._conversation.answer(entry)
                if needs_worker(entry):
                    break
        finally:
            self._seat.end_turn()
        return replies

    async def _reply(self, replies: list[bytes]) -> None:
        try:
            for reply in replies:
                await self._send({"type": "websocket.send", "text": reply.decode()})
        except ALREADY_CLOSED:
            self._state = State.GONE

"""uvicorn, set up for pictures and for clients that flood, vanish or never read."""

import asyncio
import time
from collections import deque
from collections.abc import Generator
from contextlib import contextmanager
from typing import Any, Protocol, Self, cast

import uvicorn
from starlette.types import ASGIApp, Scope
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.protocol import State

from risorius.server.settings import Settings

_EXTENSION = "risorius.wire"
# A picture this far over the limit is still read, so that its stream can go on.
_TOLERATED_EXCESS_BYTES = 16 * 2**20
_SLICE_BYTES = 2**15
_MOST_UNSENT_BYTES = 16 * 2**20


class Listener(Protocol):
    def offer(self, message: bytes | str) -> bool:
        """False if there is no room. The listener then calls `deliver` when there is."""

    def disconnected(self) -> None: ...


class Wire(WebSocketsSansIOProtocol):
    """A WebSocket whose messages skip ASGI, which still opens and closes it.

    uvicorn's own way costs a queue, a task switch and two system calls for every message.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._listener: Listener | None = None
        self._unparsed = memoryview(b"")
        self._slice_bytes = _SLICE_BYTES
        self._parsed: deque[bytes | str] = deque()
        self._abort: asyncio.TimerHandle | None = None

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cast(Self, scope["extensions"].pop(_EXTENSION))

    def listen(self, listener: Listener | None) -> None:
        self._listener = listener
        if listener and self.disconnected:
            listener.disconnected()
        self.deliver()

    def deliver(self) -> None:
        """Offer what has arrived, and read on only if all of it is taken."""
        while (self._parsed or self._unparsed) and not self.transport.is_closing():
            if not self._parsed:
                self._parse_slice()
            elif self.close_sent or (self._listener and self._listener.offer(self._parsed[0])):
                self._parsed.popleft()
            else:
                break
        if bool(self._parsed) != self.read_paused and not self.transport.is_closing():
            self.read_paused = not self.read_paused
            (self.transport.pause_reading if self.read_paused else self.transport.resume_reading)()

    def send_texts(self, texts: list[bytes]) -> None:
        """Never blocks: the sender waits on `writable` before it makes more."""
        if self.conn.state is State.OPEN and not self.transport.is_closing():
            for text in texts:
                self.conn.send_text(text)
            self.transport.write(b"".join(self.conn.data_to_send()))

    def data_received(self, data: bytes) -> None:
        self._unparsed = memoryview(bytes(self._unparsed) + data)
        self.deliver()

    def send_receive_event_to_app(self) -> None:
        data, self.frames = b"".join(self.frames), []
        is_text = self.curr_msg_data_type == "text"
        self._parsed.append(data.decode(errors="replace") if is_text else data)

    def handle_ping(self) -> None:
        super().handle_ping()
        if self.transport.get_write_buffer_size() > _MOST_UNSENT_BYTES:  # Pongs skip flow control.
            self.transport.abort()

    async def run_asgi(self) -> None:
        cast(Scope, self.scope)["extensions"][_EXTENSION] = self
        await super().run_asgi()
        self.listen(None)
        if not self.disconnected:  # `close` waits for ever on a peer that does not read.
            self._abort = self.loop.call_later(self.close_timeout, self.transport.abort)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._listener:
            self._listener.disconnected()
        if self._abort:
            self._abort.cancel()
        # The parser is in a reference cycle: half a picture would wait for a full collection.
        self.conn.reader.discard()
        self.frames, self._parsed, self._unparsed = [], deque(), memoryview(b"")

    def _parse_slice(self) -> None:
        """One read can hold 30,000 tiny messages; parsing them all would stall every stream."""
        piece, rest = self._unparsed[: self._slice_bytes], self._unparsed[self._slice_bytes :]
        self._unparsed = rest or memoryview(b"")
        super().data_received(piece)  # type: ignore[arg-type]
        self._slice_bytes = 2**10 if len(self._parsed) > 8 else _SLICE_BYTES


class WebServer(uvicorn.Server):
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        config = uvicorn.Config(
            app,
            http=HttpToolsProtocol,
            ws=Wire,
            ws_max_size=settings.max_frame_bytes + _TOLERATED_EXCESS_BYTES,
            ws_per_message_deflate=False,  # Pictures are compressed already.
            ws_ping_timeout=None,  # Under back-pressure a pong waits behind the frames.
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=1,
        )
        super().__init__(config)
        self._idle_timeout_s = settings.idle_timeout_s
        self._between_requests: dict[tuple[HttpToolsProtocol, object], float] = {}

    async def on_tick(self, counter: int) -> bool:
        if counter % 5 == 0:
            self._close_idle_connections()
        return await super().on_tick(counter)

    def _close_idle_connections(self) -> None:
        """uvicorn waits for ever on a request that never begins, or whose headers never end."""
        now, before = time.monotonic(), self._between_requests
        self._between_requests = {
            (http, http.cycle): before.get((http, http.cycle), now)
            for http in self.server_state.connections
            if isinstance(http, HttpToolsProtocol)
            and (http.cycle is None or http.cycle.response_complete)
        }
        for (http, _), since in self._between_requests.items():
            if now - since >= self._idle_timeout_s:
                http.transport.abort()

    @property
    def has_websockets(self) -> bool:
        return any(isinstance(c, Wire) for c in self.server_state.connections)

    @contextmanager
    def capture_signals(self) -> Generator[None, None, None]:
        """uvicorn would close the streams on a signal, before they are drained."""
        yield

"""uvicorn, set up for pictures and for clients that flood, vanish or never read."""

import asyncio
from collections.abc import Generator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp
from uvicorn._types import ASGIReceiveEvent
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from risorius.server.settings import Settings

# A picture this far over the limit is still read, so that its stream can go on.
_TOLERATED_EXCESS_BYTES = 16 * 2**20
_SLICE_BYTES = 2**14
_MOST_PARSED_AHEAD = 32
_MOST_UNSENT_BYTES = 16 * 2**20


class BoundedWebSocket(WebSocketsSansIOProtocol):
    """Bounds the time and memory that one connection can take."""

    _unparsed = memoryview(b"")
    _abort: asyncio.TimerHandle | None = None

    def data_received(self, data: bytes) -> None:
        self._unparsed = memoryview(bytes(self._unparsed) + data)
        self._parse()
        if self.transport.get_write_buffer_size() > _MOST_UNSENT_BYTES:  # Pongs skip flow control.
            self.transport.abort()

    async def receive(self) -> ASGIReceiveEvent:
        self._parse()
        return await super().receive()

    def _parse(self) -> None:
        # One read can hold 30,000 tiny messages. Parsing them at once would stall every stream.
        # Reading stays paused meanwhile, since the queue is never empty while bytes are left.
        while self._unparsed and not self.transport.is_closing():
            if self.queue.qsize() >= _MOST_PARSED_AHEAD and not self.close_sent:
                return
            piece, self._unparsed = self._unparsed[:_SLICE_BYTES], self._unparsed[_SLICE_BYTES:]
            super().data_received(piece)  # type: ignore[arg-type]
        self._unparsed = memoryview(b"")

    async def run_asgi(self) -> None:
        await super().run_asgi()
        if not self.disconnected:  # `close` waits for ever on a peer that does not read.
            self._abort = self.loop.call_later(self.close_timeout, self.transport.abort)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._abort is not None:
            self._abort.cancel()
        # The parser is in a reference cycle: half a picture would wait for a full collection.
        self.conn.reader.discard()


class WebServer(uvicorn.Server):
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        config = uvicorn.Config(
            app,
            ws=BoundedWebSocket,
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

    @property
    def has_websockets(self) -> bool:
        return any(isinstance(c, BoundedWebSocket) for c in self.server_state.connections)

    @contextmanager
    def capture_signals(self) -> Generator[None, None, None]:
        """uvicorn would close the streams on a signal, before they are drained."""
        yield

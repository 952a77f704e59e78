"""All the sockets: how many there may be, and how long one may do nothing."""

import asyncio
import gc
import sys
import time
from collections.abc import Generator
from contextlib import contextmanager, suppress
from typing import Any

import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.auto import AutoHTTPProtocol

from risorius.server.sockets.connection import Connection
from risorius.server.workers.pool import Service

_STATE_KEY = "risorius.connection"
# A picture this far over the limit is still read, so that its stream can go on.
_TOLERATED_EXCESS_BYTES = 16 * 2**20
_MOST_IDLE_CONNECTIONS = 4096
_RESERVED_FILES, _RESERVED_FILES_A_WORKER = 96, 8
_MOST_GARBAGE_BYTES = 2**20
# A request is lost if it meets the closing of its connection, so the other end should close first.
# Clients and proxies keep a connection for 5 s to 10 minutes.
_KEPT_S = 620


class Gate:
    """Wraps an app, so as to know which connections have a request or a stream in progress."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service
        self._connections: set[Connection] = set()
        # In each, the longest idle comes first.
        self._unheard_since: dict[Connection, float] = {}  # New, or within a request's headers.
        self._kept_since: dict[Connection, float] = {}  # Answered, and silent ever since.
        self._bulk_queue = asyncio.Lock()
        self._n_garbage_bytes = 0
        reserved = _RESERVED_FILES + _RESERVED_FILES_A_WORKER * service.settings.workers
        wanted = service.max_clients + _MOST_IDLE_CONNECTIONS
        files = _allow_files(wanted + reserved)
        self._max_connections = max(files - reserved, files // 4)

    @property
    def has_websockets(self) -> bool:
        return any(connection.send for connection in self._connections)

    def connect(self, *, app_state: dict[str, Any], **arguments: Any) -> Connection:
        """uvicorn's protocol factory. With no file to spare, the longest idle socket makes way."""
        if len(self._connections) >= self._max_connections:
            kinds = filter(None, (self._unheard_since, self._kept_since))
            if oldest := dict(next(iter(idle_since.items())) for idle_since in kinds):
                self._drop(min(oldest, key=oldest.__getitem__))
        account, metrics = self._service.budget.account(), self._service.metrics
        connection = Connection(account, self._bulk_queue, metrics, self._stir, self._forget)
        state = app_state | {_STATE_KEY: connection}
        connection.set_protocol(AutoHTTPProtocol(app_state=state, **arguments))  # type: ignore[call-arg]
        self._connections.add(connection)
        self._unheard_since[connection] = time.monotonic()
        return connection

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection: Connection = scope["state"].pop(_STATE_KEY)

        async def receive_message() -> Message:
            message = await receive()
            if message["type"] == "websocket.receive":
                connection.end_message()
            return message

        self._end_idleness(connection)
        connection.n_calls += 1
        connection.n_unfinished_bytes = 0
        if scope["type"] == "websocket":
            connection.send = send
        try:
            await self._app(scope, receive_message if connection.send else receive, send)
        finally:
            connection.n_calls -= 1
            if connection not in self._connections:
                self._free_parser(connection)
            elif not connection.n_calls:
                idle_since = self._unheard_since if connection.send else self._kept_since
                idle_since[connection] = time.monotonic()

    async def close_idle(self) -> None:
        """uvicorn waits for ever on a request that never begins, or whose headers never end."""
        limit_s = self._service.settings.idle_timeout_s
        await asyncio.gather(
            self._expire(self._unheard_since, limit_s),
            self._expire(self._kept_since, max(limit_s, _KEPT_S)),
        )

    async def _expire(self, idle_since: dict[Connection, float], limit_s: float) -> None:
        while True:
            now = time.monotonic()
            oldest, since = next(iter(idle_since.items()), (None, now))
            if oldest and now - since >= limit_s:
                self._drop(oldest)
            else:
                await asyncio.sleep(since + limit_s - now)

    def _stir(self, connection: Connection) -> None:
        if self._kept_since.pop(connection, None) is not None:
            self._unheard_since[connection] = time.monotonic()

    def _end_idleness(self, connection: Connection) -> bool:
        """Returns whether the connection was idle."""
        since = self._unheard_since.pop(connection, None), self._kept_since.pop(connection, None)
        return since != (None, None)

    def _drop(self, connection: Connection) -> None:
        self._end_idleness(connection)
        self._connections.remove(connection)
        connection.abort()

    def _forget(self, connection: Connection) -> None:
        self._connections.discard(connection)
        if self._end_idleness(connection):
            self._free_parser(connection)

    def _free_parser(self, connection: Connection) -> None:
        """It is in a reference cycle, so half a picture would wait for a full collection."""
        self._n_garbage_bytes += connection.n_unfinished_bytes if connection.send else 0
        if self._n_garbage_bytes > _MOST_GARBAGE_BYTES:
            self._n_garbage_bytes = 0
            asyncio.get_running_loop().call_later(0.002, gc.collect)  # Once its tasks have ended.


class WebServer(uvicorn.Server):
    def __init__(self, gate: Gate, max_frame_bytes: int) -> None:
        config = uvicorn.Config(
            gate,
            http=gate.connect,  # type: ignore[arg-type]
            ws="websockets-sansio",
            ws_max_size=max_frame_bytes + _TOLERATED_EXCESS_BYTES,
            ws_per_message_deflate=False,  # Pictures are compressed already.
            ws_ping_timeout=None,  # Under back-pressure a pong waits behind the frames.
            timeout_keep_alive=2**31,  # The gate closes idle connections.
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=1,
        )
        super().__init__(config)

    @contextmanager
    def capture_signals(self) -> Generator[None, None, None]:
        """uvicorn would close the streams on a signal, before they are drained."""
        yield


def _allow_files(wanted: int) -> int:
    """Raise the limit on open files towards `wanted`, and return how many of those it allows."""
    if sys.platform == "win32":
        return wanted
    import resource

    soft, hard = (
        wanted if limit == resource.RLIM_INFINITY else min(limit, wanted)
        for limit in resource.getrlimit(resource.RLIMIT_NOFILE)
    )
    if soft < hard:
        with suppress(OSError, ValueError):  # macOS has a ceiling below its hard limit.
            ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard, ceiling))
            return hard
    return soft

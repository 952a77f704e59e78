"""One client's socket. It stands between asyncio and the web server, and parses nothing."""

import asyncio
import sys
import time
from collections import deque
from collections.abc import Callable
from typing import Any, cast

from starlette.types import Send

from risorius.server.budget import Account
from risorius.server.errors import OverCapacity
from risorius.server.metrics import Metrics
from risorius.server.stream.closing import close_with

_READ_AHEAD_BYTES = _BYTES_AT_A_GO = 2**17
_BULK_BYTES = 2**20
_SMALLEST_SLICE_BYTES, _LARGEST_SLICE_BYTES = 2**10, 2**15
_SLOW_SLICE_S = 0.001
_MOST_UNSENT_BYTES = 16 * 2**20
_ROOM_TIMEOUT_S = 5.0
_CLOSE_TIMEOUT_S = 10.0
_REFUSED_TIMEOUT_S = 2.0
# By the wall clock, a busy machine would make any frame look like a flood. On Windows, a thread's
# own clock is too coarse.
_work_clock = time.perf_counter if sys.platform == "win32" else time.thread_time


class Connection(asyncio.Protocol, asyncio.Transport):
    """The protocol of the real transport, and the transport of the web server's protocol."""

    def __init__(
        self,
        account: Account,
        bulk_queue: asyncio.Lock,
        metrics: Metrics,
        on_data_between_calls: Callable[["Connection"], None],
        on_lost: Callable[["Connection"], None],
    ) -> None:
        super().__init__()
        self.send: Send | None = None  # The WebSocket's, once this is one.
        self.n_calls = 0  # Of the app. A request may begin while the last one is tidying up.
        self.n_unfinished_bytes = 0  # Of the message or request that is arriving.
        self._account, self._metrics, self._on_lost = account, metrics, on_lost
        self._bulk_queue, self._on_data_between_calls = bulk_queue, on_data_between_calls
        self._loop = asyncio.get_running_loop()
        self._transport: asyncio.Transport | None = None
        self._unread: deque[bytes | memoryview] = deque()
        self._n_unread_bytes = self._n_taken_bytes = self._largest_message_bytes = 0
        self._slice_bytes = 4 * _SMALLEST_SLICE_BYTES
        self._server_is_full = self._socket_is_paused = self._is_refused = False
        self._later: asyncio.Handle | asyncio.Task[None] | None = None
        self._abort: asyncio.Handle | None = None

    # What asyncio calls.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._protocol.connection_made(self)

    def data_received(self, data: bytes) -> None:
        if not self.n_calls:
            self._on_data_between_calls(self)
        self._unread.append(data)
        self._n_unread_bytes += len(data)
        self._pass_on()

    def connection_lost(self, exc: Exception | None) -> None:
        for pending in filter(None, (self._later, self._abort)):
            pending.cancel()
        self._unread.clear()
        self._account.set(0)
        self._transport = None
        self._protocol.connection_lost(exc)
        self._on_lost(self)

    def pause_writing(self) -> None:
        self._protocol.pause_writing()

    def resume_writing(self) -> None:
        self._protocol.resume_writing()

    # What the web server calls.

    def set_protocol(self, protocol: asyncio.BaseProtocol) -> None:
        self._protocol = cast(asyncio.Protocol, protocol)

    def get_extra_info(self, name: str, default: Any = None) -> Any:
        return self._transport.get_extra_info(name, default) if self._transport else default

    def is_closing(self) -> bool:
        return self._transport is None or self._transport.is_closing()

    def write(self, data: "bytes | bytearray | memoryview[Any]") -> None:
        if self._transport and not self._transport.is_closing():
            self._transport.write(data)
            if self._transport.get_write_buffer_size() > _MOST_UNSENT_BYTES:
                self.abort()  # Pongs skip flow control.

    def pause_reading(self) -> None:
        self._server_is_full = True

    def resume_reading(self) -> None:
        self._server_is_full = False
        if self._unread and not self._later:
            self._later = self._loop.call_soon(self._go_on)

    def close(self) -> None:
        if self._transport and not self._abort:
            self._transport.close()  # Which waits for ever on a peer that does not read.
            self._abort = self._loop.call_later(_CLOSE_TIMEOUT_S, self.abort)

    def abort(self) -> None:
        if self._transport:
            self._transport.abort()

    # The flow between the two.

    def end_message(self) -> None:
        """The app has the message, and accounts for it from here on."""
        self._largest_message_bytes = max(self._largest_message_bytes, self.n_unfinished_bytes)
        self.n_unfinished_bytes = 0
        self._account.set(0)

    def _go_on(self) -> None:
        self._later, self._n_taken_bytes = None, 0
        self._pass_on()

    def _pass_on(self) -> None:
        while self._unread and not (self._server_is_full or self._later or self.is_closing()):
            if self._is_refused:  # Read and thrown away, so that the sender gets to read why.
                self._take(self._n_unread_bytes)
            elif self.send:
                self._pass_slice()
            else:
                self._protocol.data_received(self._take(self._n_unread_bytes))
            if self._n_taken_bytes >= _BYTES_AT_A_GO and not self._later:
                self._give_way()
        # Reading a little ahead saves two system calls a message, and shows when a client leaves.
        pause = self._n_unread_bytes > _READ_AHEAD_BYTES
        if pause != self._socket_is_paused and self._transport and not self.is_closing():
            self._socket_is_paused = pause
            (self._transport.pause_reading if pause else self._transport.resume_reading)()

    def _give_way(self) -> None:
        """Large transfers go on one at a time, so that the loop turns quickly under any number."""

        async def queue() -> None:
            async with self._bulk_queue:
                await asyncio.sleep(0)
            self._go_on()

        is_bulk = self.n_unfinished_bytes > _BULK_BYTES
        self._later = (
            self._loop.create_task(queue()) if is_bulk else self._loop.call_soon(self._go_on)
        )

    def _pass_slice(self) -> None:
        """One read can hold 30,000 tiny messages; parsing them all would stall every stream."""
        needed = self.n_unfinished_bytes + self._slice_bytes
        if needed > self._account.allowance:
            # Room for a whole picture at once, or many streams would each wait with half of one.
            needed = max(needed, self._largest_message_bytes)
            if not self._account.try_set(needed):
                self._later = self._loop.create_task(self._wait_for_room(needed))
                return
        piece, began = self._take(self._slice_bytes), _work_clock()
        self._protocol.data_received(piece)
        if _work_clock() - began >= _SLOW_SLICE_S:
            self._slice_bytes = _SMALLEST_SLICE_BYTES
            self._later = self._loop.call_later(_SLOW_SLICE_S, self._go_on)
        else:
            self._slice_bytes = min(self._slice_bytes + len(piece), _LARGEST_SLICE_BYTES)

    def _take(self, most_bytes: int) -> bytes:
        data = self._unread.popleft()
        if len(data) > most_bytes:
            data = memoryview(data)
            self._unread.appendleft(data[most_bytes:])
            data = data[:most_bytes]
        self._n_unread_bytes -= len(data)
        self._n_taken_bytes += len(data)
        self.n_unfinished_bytes += len(data)
        return bytes(data)

    async def _wait_for_room(self, n_bytes: int) -> None:
        try:
            await self._account.wait_to_set(n_bytes, _ROOM_TIMEOUT_S)
        except OverCapacity as error:
            self._is_refused = True
            self._abort = self._abort or self._loop.call_later(_REFUSED_TIMEOUT_S, self.abort)
            await close_with(error, cast(Send, self.send), self._metrics)
        self._go_on()

"""A stream's connection, which is made again whenever it is lost with requests unanswered."""

import asyncio
import json
import logging
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from risorius.carryover import Carryover
from risorius.client.endpoint import REPLY_TIMEOUT_S, Endpoint
from risorius.client.errors import ConnectionFailed, ServiceError
from risorius.client.framing import Framing
from risorius.decode.window import Picture
from risorius.protocol import CalibrationEnded, Ready
from risorius.results import Result

Message = dict[str, Any]

_MOST_FRUITLESS_CONNECTIONS = 5
_logger = logging.getLogger("risorius.client")


@dataclass(eq=False)
class Request:
    """A frame or a command. `reply` is given an exception as its result if the stream fails."""

    message: Message
    picture: bytes | None = None
    frame: int | None = None
    framing: Framing | None = None
    # If `picture` is a region: the frame, should it be needed after all.
    whole: Picture | None = None
    reply: asyncio.Future[Message | Exception] = field(default_factory=asyncio.Future)

    def drop(self) -> None:
        timestamp = self.message["timestamp"]
        self.settle({"type": "dropped", "frame": self.frame, "timestamp": timestamp})

    def settle(self, outcome: Message | Exception) -> None:
        self.picture = self.whole = None
        self.reply.set_result(outcome)


class Link:
    """Every request gets one reply, in order: commands carry an id so that they do too."""

    def __init__(self, endpoint: Endpoint, options: dict[str, Any], window: int) -> None:
        self._endpoint, self._options, self._window = endpoint, options, window
        self._unsent: deque[Request] = deque()
        self._sent: deque[Request] = deque()
        self._changed = asyncio.Event()
        self._failure: Exception | None = None
        self._carryover = Carryover()
        self._n_replies = 0
        self._is_calibrating = False
        self.calibrated: CalibrationEnded | None = None
        self.framing = Framing()

    async def open(self) -> None:
        socket = await self._endpoint.persist(self._connect)
        self._task = asyncio.create_task(self._run(socket))
        await asyncio.sleep(0)  # Once it runs, the task closes the socket however it ends.

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def submit(self, request: Request) -> None:
        """Waits while the service is behind; a live frame replaces the one that waits instead."""
        live = self.ready["mode"] == "live"
        while self._unsent and not self._failure:
            await asyncio.sleep(0)  # The writer may only need its turn.
            if self._unsent and live and request.frame is not None:
                if self._unsent[-1].frame is not None:
                    self._unsent.pop().drop()
                break
            if self._unsent and not self._failure:
                await self._change()
        if self._failure:
            raise self._failure
        if request.message["type"] == "reset":
            self.framing = Framing()
        self._unsent.append(request)
        self._changed.set()

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    async def _connect(self) -> ClientConnection:
        first_id = self._carryover.next_face_id
        options = self._options | ({"first_face_id": first_id} if first_id else {})
        if options["mode"] == "live" and options.get("regions") is None:
            try:
                return await self._connect_with(options | {"regions": True})
            except ServiceError as error:
                if "unknown option 'regions'" not in str(error):  # A service from before them.
                    raise
        return await self._connect_with(options)

    async def _connect_with(self, options: dict[str, Any]) -> ClientConnection:
        try:
            socket = await connect(
                self._endpoint.url("ws", "/v1/stream", options),
                additional_headers=self._endpoint.headers,
                proxy=None,  # Faces go to the address that was named, and nowhere else.
                compression=None,
                max_size=None,
                ping_timeout=None,  # Under back-pressure a ping waits behind the frames.
                close_timeout=1,
            )
            try:
                first = json.loads(await asyncio.wait_for(socket.recv(), REPLY_TIMEOUT_S))
                if first["type"] == "error":
                    retry_after_s = 1.0 if first["code"] == "worker_failed" else None
                    raise ServiceError(first["message"], first["code"], retry_after_s=retry_after_s)
            except BaseException:
                await socket.close()
                raise
        except InvalidStatus as error:
            status, body = error.response.status_code, error.response.body
            retry_after = error.response.headers.get("Retry-After", "")
            raise ServiceError.from_response(status, body, retry_after) from None
        except (OSError, EOFError, WebSocketException) as error:
            raise self._endpoint.unreachable(error) from None
        self.ready = cast(Ready, first)
        return socket

    async def _run(self, socket: ClientConnection) -> None:
        failure: Exception = ConnectionFailed("the stream is closed")
        fruitless = 0
        try:
            while True:
                before = self._n_replies
                await self._exchange(socket)
                fruitless = fruitless + 1 if self._sent and self._n_replies == before else 0
                if not self._endpoint.retry_s or fruitless >= _MOST_FRUITLESS_CONNECTIONS:
                    raise ConnectionFailed(
                        f"the connection to {self._endpoint.name} was lost "
                        f"(close code {socket.close_code})"
                    )
                socket = await self._reconnect()
        except Exception as error:
            failure = error
        finally:
            self._failure = failure
            for request in (*self._sent, *self._unsent):
                request.settle(failure)
            self._changed.set()

    async def _reconnect(self) -> ClientConnection:
        self._unsent.extendleft(reversed(self._sent))
        self._sent.clear()
        self.framing = Framing()
        while not self._unsent:
            await self._change()
        _logger.warning("The connection to %s was lost; reconnecting", self._endpoint.name)
        model = self.ready["model"]
        socket = await self._endpoint.persist(self._connect)
        if self.ready["model"] != model:
            _logger.warning("The model changed from %s to %s", model, self.ready["model"])
        if self.ready["mode"] == "live":
            for stale in [request for request in self._unsent if request.frame is not None][:-1]:
                self._unsent.remove(stale)
                stale.drop()
        for baseline in reversed(self._carryover.baselines):
            restoring = {"type": "set_baseline", "baseline": baseline, "face_id": None}
            self._unsent.appendleft(Request(restoring))
        if self._is_calibrating:  # The face may have stopped resting by now.
            self._end_calibration({"type": "calibrated", "baselines": {}, "refused": {}})
        return socket

    def _end_calibration(self, ended: CalibrationEnded) -> None:
        self._is_calibrating, self.calibrated = False, ended
        for face_id, baseline in ended["baselines"].items():
            self._carryover.give(baseline, int(face_id))

    async def _exchange(self, socket: ClientConnection) -> None:
        writer = asyncio.create_task(self._write(socket))
        try:
            with suppress(ConnectionClosed):
                await self._read(socket)
        finally:
            writer.cancel()
            await socket.close()

    async def _write(self, socket: ClientConnection) -> None:
        with suppress(ConnectionClosed):
            while True:
                while not self._unsent or len(self._sent) >= self._window:
                    await self._change()
                request = self._unsent.popleft()
                self._sent.append(request)
                self._sent_at = time.monotonic()
                self._changed.set()
                if request.whole is not None and request.framing is not self.framing:
                    request.picture = await self._endpoint.encode(request.whole, live=True)
                    request.whole = None
                    del request.message["region"]
                message, picture = request.message, request.picture
                if request.frame is None:
                    message = message | {"id": 0}
                await socket.send(json.dumps(message))
                if picture is not None:
                    await socket.send(picture)

    async def _read(self, socket: ClientConnection) -> None:
        while True:
            try:
                async with asyncio.timeout(REPLY_TIMEOUT_S):
                    message = json.loads(await socket.recv())
            except TimeoutError:
                if self._sent and time.monotonic() - self._sent_at >= REPLY_TIMEOUT_S:
                    return
                continue
            if message["type"] == "calibrated":
                self._end_calibration(message)
            elif "frame" in message or "id" in message:
                self._answer(self._sent.popleft(), message)
            else:  # The service is about to close, and says why.
                _logger.info("%s: %s", self._endpoint.name, message.get("message"))

    def _answer(self, request: Request, reply: Message) -> None:
        asked = request.message
        if request.frame is not None:
            reply["frame"] = request.frame
            self._n_replies += 1
        if request.framing is self.framing and reply["type"] == "error":
            self.framing = Framing()
        if reply.get("code") == "bad_region" and request.whole is not None:
            self._replace_region(request)
            return
        if reply["type"] == "result":
            if request.framing:
                request.framing.see(cast(Result, reply))
            self._carryover.see([face["id"] for face in reply["faces"]])
        elif reply["type"] != "error" and asked["type"] in ("set_baseline", "resting_photo"):
            self._carryover.give((asked | reply)["baseline"], asked["face_id"])
        elif asked["type"] == "reset":
            self._carryover.reset()
            self._is_calibrating = False
        elif reply["type"] != "error" and asked["type"] == "calibrate":
            self._is_calibrating, self.calibrated = True, None
        request.settle(reply)
        self._changed.set()

    def _replace_region(self, request: Request) -> None:
        """The stream's worker is new, and has seen no whole frame."""
        if self._sent or self._unsent:
            request.drop()
        else:
            self._unsent.append(request)
        self._changed.set()

"""A stream of frames, for asyncio."""

import asyncio
import json
import math
import time
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Iterable
from typing import cast

import numpy as np

from risorius.client.endpoint import AnyBaseline, Endpoint, baseline_data
from risorius.client.errors import ServiceError
from risorius.client.framing import Framing
from risorius.client.link import Link, Message, Request
from risorius.decode.window import LazyPicture, Picture
from risorius.errors import BadBaseline, BadPicture, BadTimestamp
from risorius.options import FaceChoice
from risorius.protocol import (
    MAX_TEXT_LENGTH,
    MAX_TIMESTAMP,
    BaselineData,
    CalibrationEnded,
    Ready,
    Reply,
    error_reply,
    too_many_bytes,
)
from risorius.results import Result

TimedPicture = tuple[Picture, float | None]

_LIVE_PATIENCE_S = 0.01
_WORTH_DECODING = 500_000  # Pixels. A camera's smaller JPEG is better passed on than cut.


class AsyncRemoteStream:
    """Made by `AsyncClient.stream`.

    When the connection is lost it is made again. Frame numbers go on, unanswered frames are sent
    again (in live mode, only the newest), faces get new ids, and baselines are restored.
    """

    def __init__(self, endpoint: Endpoint, link: Link) -> None:
        self._endpoint, self._link = endpoint, link
        self._unread: deque[Request] = deque()
        self._news = asyncio.Event()
        self._in_order = asyncio.Lock()
        self._n_frames = 0
        self._clock_zero: float | None = None

    @property
    def ready(self) -> Ready:
        """The service's greeting: its model, its limits and the options in force."""
        return self._link.ready

    @property
    def outstanding(self) -> int:
        """How many frames have been sent whose replies have not been received."""
        return len(self._unread)

    async def process(self, picture: Picture, timestamp: float | None = None) -> Result:
        """Send one frame and wait for its result. Any other reply raises `ServiceError`."""
        reply = await _reply_to(await self._submit_frame(picture, timestamp))
        return cast(Result, _checked(reply))

    async def send(self, picture: Picture, timestamp: float | None = None) -> int:
        """Send a frame taken at `timestamp` seconds (by default, now), and return its number."""
        request = await self._submit_frame(picture, timestamp)
        self._unread.append(request)
        self._news.set()
        return cast(int, request.frame)

    async def receive(self) -> Reply:
        """The reply to the oldest frame given to `send`: a result, `dropped` or an error."""
        while not self._unread or not self._unread[0].reply.done():
            if self._unread:
                await asyncio.wait([self._unread[0].reply])
            else:
                self._news.clear()
                await self._news.wait()
        return cast(Reply, await _reply_to(self._unread.popleft()))

    async def step(self, picture: Picture, timestamp: float | None = None) -> list[Reply]:
        """Send a frame, and receive the replies that have come. Suits a capture loop."""
        await self.send(picture, timestamp)
        if self._unread and self._is_live:  # Else this result would be shown a frame late.
            await asyncio.wait([self._unread[-1].reply], timeout=_LIVE_PATIENCE_S)
        replies: list[Reply] = []
        while self._unread and (oldest := self._unread[0].reply).done():
            if replies and isinstance(oldest.result(), Exception):
                break
            replies.append(await self.receive())
        return replies

    async def map(
        self, frames: Iterable[TimedPicture] | AsyncIterable[TimedPicture]
    ) -> AsyncIterator[Reply]:
        """One reply for each (picture, timestamp), with several frames on their way at a time."""
        failure = None
        try:
            async for frame in frames if isinstance(frames, AsyncIterable) else _each(frames):
                for reply in await self.step(*frame):
                    yield reply
        except Exception as error:  # The frames before a fault still get their replies.
            failure = error
        while self.outstanding:
            yield await self.receive()
        if failure:
            raise failure

    async def calibrate(self, duration_s: float = 1.0, face_id: FaceChoice | None = None) -> None:
        """Take the next frame with a face, and those within `duration_s` of it, as resting."""
        await self._command(
            {"type": "calibrate", "duration_s": duration_s, "face_id": face_id, "notify": True}
        )

    async def take_calibration(self) -> CalibrationEnded | None:
        """What `calibrate` came to, if the frames sent so far have ended it. It is given once."""
        await self._command({"type": "ping"})
        ended, self._link.calibrated = self._link.calibrated, None
        return ended

    async def resting_photo(
        self, picture: Picture, face_id: FaceChoice | None = None, *, face: FaceChoice | None = None
    ) -> BaselineData:
        """Calibrate from a photo. `face` chooses in the photo, and `face_id` in the stream."""
        data = await self._endpoint.encode(picture)
        if len(data) > (limit := self.ready["limits"]["max_frame_bytes"]):
            raise too_many_bytes(limit)
        reply = await self._command(
            {"type": "resting_photo", "face": face, "face_id": face_id}, data
        )
        return cast(BaselineData, reply["baseline"])

    async def baseline(self, face_id: FaceChoice | None = None) -> BaselineData:
        """Export a face's baseline, as data that `json` can save."""
        reply = await self._command({"type": "get_baseline", "face_id": face_id})
        return cast(BaselineData, reply["baseline"])

    async def set_baseline(self, baseline: AnyBaseline, face_id: FaceChoice | None = None) -> None:
        data = baseline_data(baseline)
        if len(json.dumps(data)) > MAX_TEXT_LENGTH // 2:
            raise BadBaseline("this is too large to be a baseline")
        await self._command({"type": "set_baseline", "baseline": data, "face_id": face_id})

    async def reset(self) -> None:
        """Forget faces, baselines and the last timestamp. Frame numbers go on."""
        await self._command({"type": "reset"})

    @property
    def _is_live(self) -> bool:
        return self.ready["mode"] == "live"

    async def _submit_frame(self, picture: Picture, timestamp: float | None) -> Request:
        if timestamp is None:
            self._clock_zero = self._clock_zero or time.perf_counter()
            timestamp = round(time.perf_counter() - self._clock_zero, 6)
        if not abs(timestamp) < MAX_TIMESTAMP:
            raise BadTimestamp(f"timestamp should be a finite number of seconds, got {timestamp}")
        async with self._in_order:
            request = await self._frame_request(picture, float(timestamp))
            if len(request.picture or b"") > (limit := self.ready["limits"]["max_frame_bytes"]):
                request.settle({**error_reply(too_many_bytes(limit)), "frame": request.frame})
            else:
                await self._link.submit(request)
            self._n_frames += 1
        return request

    async def _frame_request(self, picture: Picture, timestamp: float) -> Request:
        shape = _shape_to_cut(picture) if self._is_live else ()
        if shape != self._link.framing.shape:
            self._link.framing = Framing(shape)
        framing = self._link.framing
        cut = framing.next_cut(timestamp) if shape else None
        try:
            data = await self._endpoint.encode(picture, live=self._is_live, cut=cut)
        except BadPicture:
            if not isinstance(picture, LazyPicture) or not picture.encoded:
                raise
            data, cut = picture.encoded, None  # The service answers a damaged frame.
        request = Request({"type": "frame", "timestamp": timestamp}, data, self._n_frames, framing)
        if cut:
            request.message["region"] = cut.region
            # The caller may fill the same array again.
            request.whole = picture.copy() if isinstance(picture, np.ndarray) else picture
        return request

    async def _command(self, message: Message, picture: bytes | None = None) -> Message:
        request = Request(message, picture)
        async with self._in_order:
            await self._link.submit(request)
        return _checked(await _reply_to(request))


def _shape_to_cut(picture: Picture) -> tuple[int, ...]:
    """Empty for a picture that always goes whole."""
    if isinstance(picture, LazyPicture):
        is_small = math.prod(picture.size) < _WORTH_DECODING
        return () if picture.encoded and is_small else picture.size
    return picture.shape if isinstance(picture, np.ndarray) else ()


async def _reply_to(request: Request) -> Message:
    outcome = await asyncio.shield(request.reply)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _checked(reply: Message) -> Message:
    if reply["type"] == "error":
        raise ServiceError(reply["message"], reply["code"])
    if reply["type"] == "dropped":
        raise ServiceError("a newer frame took this one's place", "dropped")
    return reply


async def _each(frames: Iterable[TimedPicture]) -> AsyncIterator[TimedPicture]:
    for frame in frames:
        yield frame

"""The client for plain code: the asyncio one, run on a thread of its own."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, Self

from anyio.from_thread import BlockingPortal, start_blocking_portal

from risorius.client.asynchronous import AsyncClient
from risorius.client.endpoint import DEFAULT_URL, AnyBaseline
from risorius.client.streaming import AsyncRemoteStream, TimedPicture
from risorius.decode.window import Picture
from risorius.options import FaceChoice
from risorius.protocol import BaselineData, CalibrationEnded, Mode, ModelInfo, Ready, Reply
from risorius.results import Result


class RemoteStream:
    """Made by `Client.stream`. The methods are those of `AsyncRemoteStream`."""

    def __init__(self, portal: BlockingPortal, stream: AsyncRemoteStream) -> None:
        self._call, self._stream = portal.call, stream

    @property
    def ready(self) -> Ready:
        return self._stream.ready

    @property
    def outstanding(self) -> int:
        return self._stream.outstanding

    def process(self, picture: Picture, timestamp: float | None = None) -> Result:
        return self._call(self._stream.process, picture, timestamp)

    def send(self, picture: Picture, timestamp: float | None = None) -> int:
        return self._call(self._stream.send, picture, timestamp)

    def receive(self) -> Reply:
        return self._call(self._stream.receive)

    def step(self, picture: Picture, timestamp: float | None = None) -> list[Reply]:
        return self._call(self._stream.step, picture, timestamp)

    def map(self, frames: Iterable[TimedPicture]) -> Iterator[Reply]:
        """`frames` is read in the calling thread, where cameras and signal handlers belong."""
        failure = None
        try:
            for frame in frames:
                yield from self.step(*frame)
        except Exception as error:  # The frames before a fault still get their replies.
            failure = error
        while self.outstanding:
            yield self.receive()
        if failure:
            raise failure

    def calibrate(self, duration_s: float = 1.0, face_id: FaceChoice | None = None) -> None:
        self._call(self._stream.calibrate, duration_s, face_id)

    def take_calibration(self) -> CalibrationEnded | None:
        return self._call(self._stream.take_calibration)

    def resting_photo(
        self, picture: Picture, face_id: FaceChoice | None = None, *, face: FaceChoice | None = None
    ) -> BaselineData:
        return self._call(partial(self._stream.resting_photo, face=face), picture, face_id)

    def baseline(self, face_id: FaceChoice | None = None) -> BaselineData:
        return self._call(self._stream.baseline, face_id)

    def set_baseline(self, baseline: AnyBaseline, face_id: FaceChoice | None = None) -> None:
        self._call(self._stream.set_baseline, baseline, face_id)

    def reset(self) -> None:
        self._call(self._stream.reset)


class Client:
    """A running service. Use it in `with`. The arguments and methods are those of `AsyncClient`."""

    def __init__(
        self,
        url: str = DEFAULT_URL,
        *,
        api_key: str | None = None,
        retry_s: float = 30.0,
        jpeg_quality: int | None = None,
    ) -> None:
        self._client = AsyncClient(url, api_key=api_key, retry_s=retry_s, jpeg_quality=jpeg_quality)
        self._open_portal: BlockingPortal | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._open_portal = portal = stack.enter_context(start_blocking_portal())
            stack.enter_context(portal.wrap_async_context_manager(self._client))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        self._open_portal = None
        self._stack.__exit__(*failure)

    def model(self) -> ModelInfo:
        model: ModelInfo = self._portal.call(self._client.model)
        return model

    def analyze(
        self, picture: Picture, *, baseline: AnyBaseline | None = None, **options: Any
    ) -> Result:
        analyze = partial(self._client.analyze, baseline=baseline, **options)
        return self._portal.call(analyze, picture)

    def baseline(self, picture: Picture, face: FaceChoice | None = None) -> BaselineData:
        return self._portal.call(self._client.baseline, picture, face)

    @contextmanager
    def stream(
        self, *, mode: Mode | None = None, baseline: AnyBaseline | None = None, **options: Any
    ) -> Iterator[RemoteStream]:
        opening = self._client.stream(mode=mode, baseline=baseline, **options)
        with self._portal.wrap_async_context_manager(opening) as stream:
            yield RemoteStream(self._portal, stream)

    @property
    def _portal(self) -> BlockingPortal:
        if self._open_portal is None:
            raise RuntimeError("a Client works inside `with Client(...) as client:`")
        return self._open_portal

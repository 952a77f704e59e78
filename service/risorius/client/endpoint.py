"""Where the service is, how pictures are prepared for it, and how long to keep trying."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Protocol, TypeVar
from urllib.parse import parse_qsl, urlencode, urlsplit

from risorius.arrays import Image
from risorius.client.errors import ConnectionFailed, ServiceError
from risorius.client.framing import Cut
from risorius.decode.window import ArrayPicture, FrameWindow, LazyPicture, Picture
from risorius.errors import BadOption, BadPicture
from risorius.protocol import BaselineData

T = TypeVar("T")

DEFAULT_URL = "http://127.0.0.1:8000"
REPLY_TIMEOUT_S = 90.0  # Longer than the service waits for a worker.
_FIRST_CONTACT_S = 3.0  # Enough for a service that is just being started.
_LIVE_JPEG_QUALITY = 90


class _Exportable(Protocol):
    def to_dict(self) -> BaselineData: ...


AnyBaseline = BaselineData | _Exportable


def baseline_data(baseline: AnyBaseline) -> BaselineData:
    return baseline if isinstance(baseline, dict) else baseline.to_dict()


def _checked(image: Image) -> ArrayPicture:
    shape, dtype = getattr(image, "shape", ()), getattr(image, "dtype", type(image).__name__)
    if dtype != "uint8" or shape[2:] != (3,) or 0 in shape:
        raise BadPicture(f"expected encoded bytes or a uint8 BGR array, got {dtype} {shape}")
    return ArrayPicture(image)


class Endpoint:
    def __init__(
        self, url: str, api_key: str | None, retry_s: float, jpeg_quality: int | None
    ) -> None:
        try:
            parts = urlsplit(url if "://" in url else f"http://{url}")
            if parts.scheme not in ("http", "https", "ws", "wss") or not parts.hostname:
                raise ValueError("it needs a host, and the scheme http, https, ws or wss")
            parts.port  # noqa: B018  Raises if it is no number.
        except ValueError as error:
            raise BadOption(f"the service's address is not like {DEFAULT_URL}: {error}") from None
        key = (api_key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise BadOption("an API key must be printable ASCII")
        if jpeg_quality is not None and not 1 <= jpeg_quality <= 100:
            raise BadOption(f"the JPEG quality must be from 1 to 100, got {jpeg_quality}")
        self.secure = parts.scheme in ("https", "wss")
        self.name = parts.netloc.rpartition("@")[2]
        self.headers = {"X-API-Key": key} if key else {}
        self.options = dict(parse_qsl(parts.query, keep_blank_values=True))
        self.retry_s = retry_s
        self._root = parts.netloc + parts.path.rstrip("/").removesuffix("/v1/stream")
        self._is_local = parts.hostname in ("127.0.0.1", "localhost", "::1")
        self._jpeg_quality = jpeg_quality
        self._has_answered = False

    def url(self, scheme: str, path: str, options: Mapping[str, Any] = {}) -> str:
        given = {name: value for name, value in options.items() if value is not None}
        query = f"?{urlencode(given, doseq=True)}" if given else ""
        return f"{scheme}{'s' if self.secure else ''}://{self._root}{path}{query}"

    async def encode(
        self, picture: Picture, *, live: bool = False, cut: Cut | None = None
    ) -> bytes:
        if isinstance(picture, bytes | bytearray | memoryview):
            return bytes(picture)
        lazy = picture if isinstance(picture, LazyPicture) else _checked(picture)
        if lazy.encoded and not cut and not self._jpeg_quality:
            return lazy.encoded
        return await asyncio.to_thread(self._encode_pixels, lazy, live, cut)

    def _encode_pixels(self, picture: LazyPicture, live: bool, cut: Cut | None) -> bytes:
        import cv2

        if cut:
            window, shrink = FrameWindow(*cut.region), cut.shrink
            size = window.width // shrink, window.height // shrink
            if picture.encoded:
                picture.shrunk(shrink)  # Read to its end, so that any damage is found.
            image = cv2.resize(
                picture.part(window, shrink).image, size, interpolation=cv2.INTER_AREA
            )
        else:
            image = picture.whole()
        if quality := self._jpeg_quality or (live and _LIVE_JPEG_QUALITY):
            return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
        # Both are exact. BMP costs next to no time, and on one machine its size costs nothing.
        uncompressed = self._is_local and image.nbytes < 8 * 2**20
        return cv2.imencode(".bmp" if uncompressed else ".png", image)[1].tobytes()

    async def persist(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Repeat `attempt` for up to `retry_s` while the service is away, starting or full."""
        began, pause_s = time.monotonic(), 0.1
        while True:
            try:
                outcome = await attempt()
                self._has_answered = True
                return outcome
            except ServiceError as error:
                self._has_answered = True
                wait_s = max(pause_s, error.retry_after_s or 0)
                if error.retry_after_s is None or time.monotonic() + wait_s > began + self.retry_s:
                    raise
            except ConnectionFailed:
                wait_s = pause_s
                limit_s = min(
                    self.retry_s, self.retry_s if self._has_answered else _FIRST_CONTACT_S
                )
                if time.monotonic() + wait_s > began + limit_s:
                    raise
            # Spread out, so that the clients of a restarted service do not all return at once.
            await asyncio.sleep(wait_s * random.uniform(1, 1.3))
            pause_s = min(2 * pause_s, 2.0)

    def unreachable(self, cause: Exception) -> ConnectionFailed:
        refused = isinstance(cause, ConnectionRefusedError)
        reason = "connection refused" if refused else str(cause) or type(cause).__name__
        return ConnectionFailed(
            f"cannot reach the service at {self.name} ({reason}); is `risorius serve` running?"
        )

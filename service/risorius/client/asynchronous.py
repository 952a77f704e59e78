"""The client, for asyncio."""

import json
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property
from typing import Any, Self, cast

import httpx

from risorius.client.endpoint import (
    DEFAULT_URL,
    REPLY_TIMEOUT_S,
    AnyBaseline,
    Endpoint,
    baseline_data,
)
from risorius.client.errors import ServiceError
from risorius.client.link import Link
from risorius.client.streaming import AsyncRemoteStream
from risorius.decode.window import Picture
from risorius.options import FaceChoice
from risorius.protocol import BaselineData, Mode, ModelInfo
from risorius.results import Result

_FRAMES_ON_THEIR_WAY = 16


class AsyncClient:
    """A running service. Use it in `async with`.

    Parameters
    ----------
    url : str
        The service's address, as `http://` or `ws://`. Proxy variables are ignored.
    api_key : str, optional
    retry_s : float
        How long to keep trying while the service is away, starting or full. 0 never reconnects.
    jpeg_quality : int, optional
        Send arrays as JPEG. By default they are sent exactly, and only live frames as JPEG.
    """

    def __init__(
        self,
        url: str = DEFAULT_URL,
        *,
        api_key: str | None = None,
        retry_s: float = 30.0,
        jpeg_quality: int | None = None,
    ) -> None:
        self._endpoint = Endpoint(url, api_key, retry_s, jpeg_quality)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if "_http" in vars(self):
            await self._http.aclose()

    async def model(self) -> ModelInfo:
        return cast(ModelInfo, await self._request("GET", "/v1/model", {}))

    async def analyze(
        self, picture: Picture, *, baseline: AnyBaseline | None = None, **options: Any
    ) -> Result:
        """One encoded picture or BGR array. `options` are the fields of `Options`."""
        data = await self._endpoint.encode(picture)
        body: dict[str, Any] = {"content": data}
        if baseline is not None:
            fields = {"baseline": json.dumps(baseline_data(baseline))}
            body = {"files": {"image": data}, "data": fields}
        options = self._endpoint.options | options
        return cast(Result, await self._request("POST", "/v1/analyze", options, **body))

    async def baseline(self, picture: Picture, face: FaceChoice | None = None) -> BaselineData:
        """The baseline of a resting photo. If it shows several faces, `face` must choose one."""
        data = await self._endpoint.encode(picture)
        reply = await self._request("POST", "/v1/baseline", {"face": face}, content=data)
        return cast(BaselineData, reply)

    @asynccontextmanager
    async def stream(
        self,
        *,
        mode: Mode | None = None,
        baseline: AnyBaseline | None = None,
        baseline_face: FaceChoice | None = None,
        **options: Any,
    ) -> AsyncIterator[AsyncRemoteStream]:
        """Open a tracked sequence. It is lossless unless `mode` is "live"."""
        chosen = {"mode": "lossless"} | self._endpoint.options | options
        link = Link(self._endpoint, chosen | ({"mode": mode} if mode else {}), _FRAMES_ON_THEIR_WAY)
        await link.open()
        try:
            stream = AsyncRemoteStream(self._endpoint, link)
            if baseline is not None:
                await stream.set_baseline(baseline, baseline_face)
            yield stream
        finally:
            await link.close()

    @cached_property
    def _http(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            headers=self._endpoint.headers,
            timeout=httpx.Timeout(REPLY_TIMEOUT_S, connect=10),
            trust_env=False,  # Faces go to the address that was named, and nowhere else.
            verify=ssl.create_default_context(),  # The system's authorities, as for streams.
        )

    async def _request(self, method: str, path: str, options: dict[str, Any], **body: Any) -> Any:
        url = self._endpoint.url("http", path, options)

        async def attempt() -> Any:
            try:
                response = await self._exchange(method, url, body)
            except httpx.TransportError as error:
                raise self._endpoint.unreachable(error) from None
            if response.status_code == 200:
                return response.json()
            retry_after = response.headers.get("Retry-After", "")
            refusal = ServiceError.from_response(
                response.status_code, response.content, retry_after
            )
            if refusal.code == "worker_failed":  # This picture may be the cause: spare the others.
                refusal.retry_after_s = None
            raise refusal

        return await self._endpoint.persist(attempt)

    async def _exchange(self, method: str, url: str, body: dict[str, Any]) -> httpx.Response:
        """A kept connection may be closed just as it is used, and any request can be repeated."""
        steps: list[str] = []

        async def trace(step: str, _: object) -> None:
            steps.append(step)

        while True:
            try:
                return await self._http.request(method, url, extensions={"trace": trace}, **body)
            except (httpx.NetworkError, httpx.RemoteProtocolError):
                if "connection.connect_tcp.started" in steps:  # A new one has failed.
                    raise

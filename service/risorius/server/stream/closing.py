"""Ending a WebSocket with its reason."""

import asyncio
from contextlib import suppress

from pydantic_core import to_json
from starlette.types import Send
from websockets.frames import CloseCode

from risorius.errors import ClientError, RisoriusError
from risorius.protocol import error_reply
from risorius.server.metrics import Metrics

ALREADY_CLOSED = (OSError, RuntimeError)  # By the client, or by the server.
_FAREWELL_TIMEOUT_S = 1.0


async def close_with(error: RisoriusError, send: Send, metrics: Metrics) -> None:
    metrics.count_error(error)
    ours = not isinstance(error, ClientError)
    code = CloseCode.TRY_AGAIN_LATER if ours else CloseCode.POLICY_VIOLATION
    with suppress(*ALREADY_CLOSED):  # TimeoutError is an OSError.
        async with asyncio.timeout(_FAREWELL_TIMEOUT_S):
            await send({"type": "websocket.send", "text": to_json(error_reply(error)).decode()})
            await close(send, code, error.code)


async def close(send: Send, code: CloseCode, reason: str) -> None:
    await send({"type": "websocket.close", "code": int(code), "reason": reason})

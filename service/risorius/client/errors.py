"""What a client raises."""

import json
from typing import Self

from risorius.errors import RisoriusError


class ServiceError(RisoriusError):
    """The service's refusal. `code` is one of those in docs/protocol.md."""

    def __init__(self, message: str, code: str = "", *, retry_after_s: float | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.retry_after_s = retry_after_s  # None: trying again would not help.

    @classmethod
    def from_response(cls, status: int, body: bytes | bytearray, retry_after: str) -> Self:
        wait_s = float(retry_after) if retry_after.isdecimal() else 0.0
        retry_after_s = wait_s if status in (429, 502, 503, 504) else None
        try:
            error = json.loads(body)
            return cls(error["message"], error["code"], retry_after_s=retry_after_s)
        except (ValueError, TypeError, KeyError):
            message = f"HTTP {status} came back, from a proxy or from something other than Risorius"
            return cls(message, f"http_{status}", retry_after_s=retry_after_s)


class ConnectionFailed(RisoriusError, ConnectionError):
    code = "connection_failed"

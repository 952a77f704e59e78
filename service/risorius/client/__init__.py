"""Clients of a running service, blocking and asynchronous. docs/client.md has examples."""

from risorius.client.asynchronous import AsyncClient
from risorius.client.blocking import Client, Stream
from risorius.client.errors import ConnectionFailed, ServiceError
from risorius.client.streaming import AsyncStream

__all__ = ["AsyncClient", "AsyncStream", "Client", "ConnectionFailed", "ServiceError", "Stream"]

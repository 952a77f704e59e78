"""Clients of a running service, blocking and asynchronous. docs/client.md has examples."""

from risorius.client.asynchronous import AsyncClient
from risorius.client.blocking import Client, RemoteStream
from risorius.client.errors import ConnectionFailed, ServiceError
from risorius.client.streaming import AsyncRemoteStream

__all__ = [
    "AsyncClient",
    "AsyncRemoteStream",
    "Client",
    "ConnectionFailed",
    "RemoteStream",
    "ServiceError",
]

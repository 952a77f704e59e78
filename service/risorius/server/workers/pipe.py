"""Messages between the parent and its own workers: a length, then a pickle."""

import pickle
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

from risorius.server.workers.jobs import Analysed, Process

_LENGTH = struct.Struct("<Q")
# Sent for every frame, as plain tuples: pickle goes through the import system for each class.
_FREQUENT: tuple[Any, ...] = (Process, Analysed)


def pack(message: Any) -> bytes:
    kind = _FREQUENT.index(type(message)) if isinstance(message, _FREQUENT) else None
    data = pickle.dumps(
        (kind, message if kind is None else tuple(message)), pickle.HIGHEST_PROTOCOL
    )
    return _LENGTH.pack(len(data)) + data


def read_messages(file: BinaryIO) -> Iterator[Any]:
    """Blocks for each message, and ends when the writer has gone."""
    while len(header := file.read(_LENGTH.size)) == _LENGTH.size:
        (length,) = _LENGTH.unpack(header)
        if len(data := file.read(length)) < length:
            return
        yield _unpack(data)


def take_messages(buffer: bytearray) -> Iterator[Any]:
    """Removes the whole messages from the start of `buffer`."""
    while len(buffer) >= _LENGTH.size:
        end = _LENGTH.size + _LENGTH.unpack_from(buffer)[0]
        if len(buffer) < end:
            return
        message = _unpack(buffer[_LENGTH.size : end])
        del buffer[:end]
        yield message


def _unpack(data: bytes | bytearray) -> Any:
    kind, message = pickle.loads(data)
    return message if kind is None else _FREQUENT[kind]._make(message)

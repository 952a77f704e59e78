"""Messages between the parent and its own workers: a length, a pickle, then any large picture."""

import pickle
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

from risorius.server.workers.jobs import Analysed, Analyze, Process

_LENGTHS = struct.Struct("<QQ")
_LARGE_BYTES = 2**16
# Sent for every picture, as plain tuples: pickle goes through the import system for each class.
_FREQUENT: tuple[Any, ...] = (Process, Analysed, Analyze)


def pack(message: Any) -> list[bytes]:
    """A job's large `picture` stays out of the pickle, and so is copied at neither end."""
    large = b""
    if len(getattr(message, "picture", b"")) > _LARGE_BYTES:
        large, message = message.picture, message._replace(picture=b"")
    kind = _FREQUENT.index(type(message)) if isinstance(message, _FREQUENT) else None
    data = pickle.dumps(
        (kind, message if kind is None else tuple(message)), pickle.HIGHEST_PROTOCOL
    )
    first = _LENGTHS.pack(len(data), len(large)) + data
    return [first, large] if large else [first]


def read_messages(file: BinaryIO) -> Iterator[Any]:
    """Blocks for each message, and ends when the writer has gone."""
    while len(header := file.read(_LENGTHS.size)) == _LENGTHS.size:
        lengths = _LENGTHS.unpack(header)
        parts = [file.read(length) for length in lengths]
        if sum(map(len, parts)) < sum(lengths):
            return
        yield _unpack(parts.pop(0), parts.pop())


def take_messages(buffer: bytearray) -> Iterator[Any]:
    """Removes the whole answers from the start of `buffer`. They hold no picture."""
    while len(buffer) >= _LENGTHS.size:
        end = _LENGTHS.size + _LENGTHS.unpack_from(buffer)[0]
        if len(buffer) < end:
            return
        message = _unpack(buffer[_LENGTHS.size : end])
        del buffer[:end]
        yield message


def _unpack(data: bytes | bytearray, large: bytes = b"") -> Any:
    kind, fields = pickle.loads(data)
    message = fields if kind is None else _FREQUENT[kind]._make(fields)
    return message._replace(picture=large) if large else message

"""Messages between the parent and its own workers: two lengths, a pickle, then any payload."""

import pickle
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

from risorius.server.workers.jobs import Analysed, Analyze, MakeBaseline, Process

_LENGTHS = struct.Struct("<QQ")
_LARGE_BYTES = 2**16
# The first field of each is its payload, a picture or JSON, which stays out of the pickle. The
# others go as a plain tuple, since pickle goes through the import system for each class.
_CARRIERS: tuple[Any, ...] = (Process, Analysed, Analyze, MakeBaseline)
_KINDS = {carrier: kind for kind, carrier in enumerate(_CARRIERS)}


def pack(message: Any) -> list[bytes]:
    """A large payload is copied at neither end."""
    kind = _KINDS.get(type(message))
    payload, rest = (b"", message) if kind is None else (message[0], message[1:])
    data = pickle.dumps((kind, rest), pickle.HIGHEST_PROTOCOL)
    first = _LENGTHS.pack(len(data), len(payload)) + data
    return [first, payload] if len(payload) > _LARGE_BYTES else [first + payload]


def read_messages(file: BinaryIO) -> Iterator[Any]:
    """Blocks for each message, and ends when the writer has gone."""
    while len(header := file.read(_LENGTHS.size)) == _LENGTHS.size:
        data_bytes, payload_bytes = _LENGTHS.unpack(header)
        parts = [file.read(data_bytes), file.read(payload_bytes)]
        if len(parts[0]) < data_bytes or len(parts[1]) < payload_bytes:
            return
        yield _unpack(parts.pop(0), parts.pop())


def take_messages(buffer: bytearray) -> Iterator[Any]:
    """Removes the whole answers from the start of `buffer`."""
    while len(buffer) >= _LENGTHS.size:
        data_bytes, payload_bytes = _LENGTHS.unpack_from(buffer)
        middle = _LENGTHS.size + data_bytes
        if len(buffer) < (end := middle + payload_bytes):
            return
        message = _unpack(buffer[_LENGTHS.size : middle], bytes(buffer[middle:end]))
        del buffer[:end]
        yield message


def _unpack(data: bytes | bytearray, payload: bytes) -> Any:
    kind, rest = pickle.loads(data)
    return rest if kind is None else _CARRIERS[kind](payload, *rest)

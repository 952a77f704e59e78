"""Messages between the parent and its own workers: a length, then a pickle."""

import pickle
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

_LENGTH = struct.Struct("<Q")


def pack(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(data)) + data


def read_messages(file: BinaryIO) -> Iterator[Any]:
    """Blocks for each message, and ends when the writer has gone."""
    while len(header := file.read(_LENGTH.size)) == _LENGTH.size:
        (length,) = _LENGTH.unpack(header)
        if len(data := file.read(length)) < length:
            return
        yield pickle.loads(data)


def take_messages(buffer: bytearray) -> Iterator[Any]:
    """Removes the whole messages from the start of `buffer`."""
    while len(buffer) >= _LENGTH.size:
        end = _LENGTH.size + _LENGTH.unpack_from(buffer)[0]
        if len(buffer) < end:
            return
        message = pickle.loads(buffer[_LENGTH.size : end])
        del buffer[:end]
        yield message

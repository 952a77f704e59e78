"""Whether a video file is whole, judged by the lengths that its container declares.

The decoder cannot tell: it ends a cut-off file as quietly as a whole one, and a container's
frame count is only an estimate.
"""

import io
import struct
from typing import BinaryIO

_MP4_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")
_MP4_DATA_BOXES = (b"mdat", b"moov", b"moof")
_MATROSKA_HEADER = 0x1A45DFA3
_MATROSKA_SEGMENT = 0x18538067
_MATROSKA_CLUSTER = 0x1F43B675
_AVI_UNKNOWN_LENGTH = 0xFFFFFFFF  # Written to a pipe, so never filled in.
_BLANK_BYTES = 256


def is_cut_off(file: BinaryIO) -> bool:
    """True if an MP4, MOV, AVI, Matroska or WebM file ends early or has a hole in it."""
    size = file.seek(0, io.SEEK_END)
    head = _read(file, 0, 12)
    if head[4:8] in _MP4_FIRST_BOXES:
        return _mp4_is_cut_off(file, size)
    if head.startswith(b"RIFF"):
        return _avi_is_cut_off(file, size)
    if head.startswith(_MATROSKA_HEADER.to_bytes(4)):
        return _matroska_is_cut_off(file, size)
    return False


def ends_blank(file: BinaryIO) -> bool:
    """True if the file ends in zeros, as an interrupted download or copy does."""
    size = file.seek(0, io.SEEK_END)
    return not any(_read(file, max(size - _BLANK_BYTES, 0), _BLANK_BYTES))


def _read(file: BinaryIO, at: int, count: int) -> bytes:
    file.seek(at)
    return file.read(count)


def _mp4_is_cut_off(file: BinaryIO, size: int) -> bool:
    at = 0
    while at + 16 <= size:
        length, kind, long_length = struct.unpack(">I4sQ", _read(file, at, 16))
        length = long_length if length == 1 else length
        if length < 8:  # 0 means "to the end of the file".
            return False
        at += length
        if at > size:  # Some phones append data of their own, which is no box at all.
            return kind in _MP4_DATA_BOXES
    return False


def _avi_is_cut_off(file: BinaryIO, size: int) -> bool:
    """Step over every chunk. A file over 1 GB is a series of RIFF lists."""
    at = end = 0
    while at + 8 <= size:
        kind, length = struct.unpack("<4sI", _read(file, at, 8))
        if kind == b"RIFF":
            end = size if length == _AVI_UNKNOWN_LENGTH else at + 8 + length
        elif at >= end:
            return False
        elif not kind.decode("latin-1").isprintable():
            return True
        at += 12 if kind in (b"RIFF", b"LIST") else 8 + length + length % 2
    return max(at - 1, end) > size


def _matroska_is_cut_off(file: BinaryIO, size: int) -> bool:
    """Step over every block. Browsers write segments and clusters of unknown length."""
    at, end = 0, size
    while at < end:
        head = _read(file, at, 12).ljust(12, b"\0")
        id_width = 9 - head[0].bit_length()
        length_width = 9 - head[id_width].bit_length()
        if id_width > 4 or length_width > 8:
            return True
        kind = int.from_bytes(head[:id_width])
        unknown = (1 << 7 * length_width) - 1
        length = int.from_bytes(head[id_width : id_width + length_width]) & unknown
        at += id_width + length_width
        if kind == _MATROSKA_SEGMENT:
            end = size if length == unknown else at + length
        elif kind != _MATROSKA_CLUSTER:
            at += length
    return at > size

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


def is_cut_off(file: BinaryIO) -> bool:
    """True if an MP4, MOV, AVI, Matroska or WebM file ends before its contents do."""
    size = file.seek(0, io.SEEK_END)
    head = _read(file, 0, 12)
    if head[4:8] in _MP4_FIRST_BOXES:
        return _mp4_is_cut_off(file, size)
    if head.startswith(b"RIFF"):
        return _avi_is_cut_off(file, size)
    if head.startswith(_MATROSKA_HEADER.to_bytes(4)):
        return _matroska_is_cut_off(file, size)
    return False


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
    at = 0
    while at + 8 <= size:  # A file over 1 GB is a series of RIFF chunks.
        kind, length = struct.unpack("<4sI", _read(file, at, 8))
        if kind != b"RIFF" or length == 0xFFFFFFFF:  # Written to a pipe, so never filled in.
            return False
        at += 8 + length
    return at > size


def _matroska_is_cut_off(file: BinaryIO, size: int) -> bool:
    """Step over the segment's elements, and into those of unknown length, as browsers write."""
    at, end = 0, size
    while at < end:
        head = _read(file, at, 12).ljust(12, b"\0")
        id_width = 9 - head[0].bit_length()
        length_width = 9 - head[id_width].bit_length()
        if id_width > 4 or length_width > 8:
            return True
        unknown = (1 << 7 * length_width) - 1
        length = int.from_bytes(head[id_width : id_width + length_width]) & unknown
        at += id_width + length_width
        if length == unknown:
            continue
        if int.from_bytes(head[:id_width]) == _MATROSKA_SEGMENT:
            end = at + length
        else:
            at += length
    return at > size

"""Whether a video file is whole. FFmpeg ends a cut-off one as quietly as any other."""

import io
from typing import BinaryIO

from av.video.stream import VideoStream

from risorius.decode.pyav import last_index_entry

MP4, AVI, MATROSKA = "mov", "avi", "matroska"
_MATROSKA_SEGMENT = 0x18538067
_MATROSKA_CLUSTER = 0x1F43B675
_AVI_UNKNOWN_LENGTH = 2**30  # Written to a pipe, so never filled in.


def family(stream: VideoStream) -> str:
    return stream.container.format.name.partition(",")[0]


def is_cut_off(file: BinaryIO, stream: VideoStream, last_dts: int | None) -> bool:
    """For a stream that has been read to its end. Only MP4, AVI and Matroska declare lengths."""
    size, kind = file.seek(0, io.SEEK_END), family(stream)
    if kind == MP4:
        last = last_index_entry(stream)
        return (last.pos + last.size if last else _end_of_mp4_media(file, size)) > size
    if kind == AVI and last_dts is not None and stream.frames < _AVI_UNKNOWN_LENGTH:
        return _avi_is_short(stream, last_dts)
    return kind == MATROSKA and _matroska_is_cut_off(file, size)


def _end_of_mp4_media(file: BinaryIO, size: int) -> int:
    """Where the last `mdat` box says that it ends."""
    at = end = 0
    while at < size:
        file.seek(at)
        head = file.read(16)
        length = int.from_bytes(head[8:] if head[:4] == b"\0\0\0\1" else head[:4])
        if length < 8:  # It lasts to the end of the file, or is no box.
            break
        at += length
        end = at if head[4:8] == b"mdat" else end
    return end


def _avi_is_short(stream: VideoStream, last_dts: int) -> bool:
    """Its length counts dropped frames too; the index, which comes last, holds only real ones."""
    if (last := last_index_entry(stream)) and last.timestamp > last_dts:
        return True
    one_frame = 1 / float(stream.time_base * (stream.guessed_rate or 1))
    return last_dts + 2 * max(one_frame, 1) < stream.frames


def _matroska_is_cut_off(file: BinaryIO, size: int) -> bool:
    """FFmpeg skips a fault with only a line in its log, so we step over every block.

    Browsers write segments and clusters of unknown length.
    """
    at, end = 0, size
    while at < end:
        file.seek(at)
        head = file.read(12).ljust(12, b"\0")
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

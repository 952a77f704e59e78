"""Starting late in a file without decoding what comes before, and still numbering frames rightly.

Reading packets costs a small fraction of decoding them, and where each packet is one frame with
its own time, a frame's number is the count of packets that are shown before it.
"""

from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from av.error import FFmpegError
from av.packet import Packet
from av.video.stream import VideoStream

from risorius.decode.containers import MATROSKA, MP4, family

_A_PACKET_A_FRAME = ("h264", "hevc", "vp9", "av1", "prores", "mjpeg")


class Shortcut(NamedTuple):
    packets: int  # How many to leave out.
    shown: list[int]  # The times of the frames up to the start, in order, in the stream's ticks.

    def index_of(self, ticks: int) -> int:
        return bisect_left(self.shown, ticks)


def find_shortcut(
    stream: VideoStream, packets: Iterable["Packet[VideoStream]"], start_s: float
) -> Shortcut | None:
    counted = stream.codec_context.codec.canonical_name in _A_PACKET_A_FRAME
    if not counted or family(stream) not in (MP4, MATROSKA):
        return None
    shown: list[int] = []
    keys: list[tuple[int, int]] = []
    with suppress(FFmpegError):  # Decoding will meet the fault, and report it.
        for number, packet in enumerate(packets):
            if not packet.size:
                break
            if packet.pts is None or (packet.pts < keys[0][1] if keys else not packet.is_keyframe):
                return None  # Which frame is the first cannot be told without decoding.
            if packet.is_keyframe:
                if shown and stream.time_base * (packet.pts - shown[0]) > start_s:
                    break
                keys.append((number, packet.pts))
            if not packet.is_discard:
                shown.append(packet.pts)
    if len(keys) < 3 or len(set(shown)) < len(shown) or not shown:
        return None
    # One key frame earlier than needed, as frames after a key frame may lean on ones before it.
    return Shortcut(keys[-2][0], sorted(shown))

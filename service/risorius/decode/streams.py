"""The video stream within a file, a pipe or a connection, and its decoded frames."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress

from av.container import InputContainer
from av.error import FFmpegError
from av.packet import Packet
from av.stream import Disposition
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from risorius.decode.containers import AVI, MATROSKA, MP4, family
from risorius.decode.pyav import leave_unread, shown_at
from risorius.decode.timing import USUAL_FPS
from risorius.errors import BadVideo

# By default FFmpeg studies a stream for five seconds before it gives the first frame.
QUICK_START = {"analyzeduration": "500000", "fpsprobesize": "0"}
_NOT_FILM = Disposition.attached_pic | Disposition.timed_thumbnails
SMALL_PIXELS = 1280 * 720  # Up to this size, a frame is decoded faster than it is analysed.
_MOST_THREADS = 4


def video_stream(container: InputContainer) -> VideoStream:
    """The main one, set to decode on the calling thread. The others are no longer read."""
    films = [stream for stream in container.streams.video if not stream.disposition & _NOT_FILM]
    if not films:
        what = "sound and cover art" if container.streams.video else "sound"
        raise BadVideo(f"there is no video in it{f', only {what}' * bool(container.streams.audio)}")
    best = container.streams.best("video")
    chosen = next((film for film in films if best and film.index == best.index), films[0])
    if not chosen.codec_context:
        raise BadVideo("its video uses a codec that is not supported")
    for other in container.streams:
        if other.index != chosen.index:
            leave_unread(other)
    chosen.codec_context.thread_count = 1
    return chosen


def share_decoding(stream: VideoStream, cores: int) -> None:
    """Decode several frames at once, if they are a camera's large ones."""
    context = stream.codec_context
    codec = context.codec.canonical_name
    is_usual = codec in ("h264", "hevc") and family(stream) in (MP4, MATROSKA)
    if cores > 1 and is_usual and context.width * context.height > SMALL_PIXELS:
        context.thread_type, context.thread_count = "FRAME", min(cores, _MOST_THREADS)
        context.options["err_detect"] = "explode"


def nominal_fps(stream: VideoStream) -> float:
    fps = float(stream.average_rate or stream.guessed_rate or 0)
    return fps if 0 < fps < math.inf else USUAL_FPS


def own_time_s(frame: VideoFrame, stream: VideoStream) -> float | None:
    ticks = shown_at(frame, stream)
    return None if ticks is None else float(stream.time_base * ticks)


class NeedsOneThread(Exception):
    """Shared decoding has met a flaw, and would not end where one thread does."""


class Decoder:
    """Gives the frames of `packets` up to the first fault, and notes whether there was one."""

    def __init__(self, stream: VideoStream, packets: Iterable["Packet[VideoStream]"]) -> None:
        self._stream, self._packets = stream, packets
        self.failed = False
        self.last_dts: int | None = None
        self._frames_owed = 0

    def __iter__(self) -> Iterator[VideoFrame]:
        try:
            yield from self._until_a_fault()
        except FFmpegError:
            self.failed = True
        with suppress(FFmpegError):
            yield from self._decode(None)

    def _decode(self, packet: "Packet[VideoStream] | None") -> list[VideoFrame]:
        if self._stream.codec_context.thread_count == 1:
            return self._stream.decode(packet)
        with suppress(FFmpegError):
            frames = self._stream.decode(packet)
            self._frames_owed += (packet is not None and not packet.is_discard) - len(frames)
            # PyAV drops an error that follows a frame, as one in the last packets does.
            is_short = packet is None and self._frames_owed > 0
            if not is_short and not any(frame.is_corrupt for frame in frames):
                return frames
        raise NeedsOneThread

    def _until_a_fault(self) -> Iterator[VideoFrame]:
        # There, "corrupt" means cut short. In a broadcast it also marks a harmless join.
        exact = family(self._stream) in (MP4, AVI)
        begun = family(self._stream) == MP4  # Its first frame is where its time starts.
        for packet in self._packets:
            if not packet.size:
                continue
            if exact and packet.is_corrupt:
                self.failed = True
                return
            self.last_dts = packet.dts
            begun = begun or packet.is_keyframe
            try:
                frames = self._decode(packet)
            except FFmpegError:
                if begun:
                    raise
                continue  # A recording of a broadcast starts between two key frames.
            begun = begun or bool(frames)
            yield from frames

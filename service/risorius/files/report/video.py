"""The annotated video: an MP4 that browsers play, with the recording's own times and sound."""

import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
from av.audio.frame import AudioFrame
from av.container import InputContainer, OutputContainer
from av.error import FFmpegError
from av.filter import Graph
from av.video.frame import VideoFrame
from av.video.reformatter import Colorspace

from risorius.arrays import Image
from risorius.decode.streams import video_stream
from risorius.errors import ClientError
from risorius.files.analysis import FileResult, Watcher
from risorius.files.report.overlay import Overlay

# In order of preference. An LGPL build of FFmpeg lacks the first.
_ENCODERS = {
    "libx264": {"preset": "veryfast", "crf": "21"},
    "libopenh264": {"b": "4M"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "crf": "30", "b": "0"},
}
_TICK = Fraction(1, 90_000)
_MAX_FPS = 60  # As a hint to the encoder. Browsers' recordings claim 1,000.
_SAMPLE_RATE = 48_000
_BT601 = 6  # FFmpeg's number for the matrix that it converts by. Untagged, players would guess.


@contextmanager
def annotated_video(
    path: Path, original: Path | None, fps: float, targets: tuple[str, ...], max_faces: int
) -> Iterator[Watcher]:
    """Gives what takes the frames. The sound comes from `original`."""
    film: _Film | None = None

    def add(image: Image, result: FileResult) -> None:
        nonlocal film
        if film is None:
            name = f"file:{os.fspath(path)}"  # Never an address, whatever the name.
            output = av.open(name, "w", "mp4", options={"movflags": "+faststart"})
            stack.enter_context(output)
            sound = stack.enter_context(closing(_sound(original, result["timestamp"])))
            overlay = Overlay(result["size"], targets, max_faces)
            film = _Film(output, overlay, fps, result["timestamp"], sound)
        film.add(image, result)

    try:
        with ExitStack() as stack:
            yield add
            if film:
                film.finish()
    except FFmpegError as error:
        raise OSError(f"the annotated video cannot be written: {error.strerror}") from None


class _Film:
    def __init__(
        self,
        output: OutputContainer,
        overlay: Overlay,
        fps: float,
        start_s: float,
        sound: Iterator[AudioFrame],
    ) -> None:
        self._output, self._overlay, self._start_s, self._sound = output, overlay, start_s, sound
        codec = next((name for name in _ENCODERS if name in av.codecs_available), "mpeg4")
        rate = Fraction(min(fps, _MAX_FPS)).limit_denominator(1001)
        video = output.add_stream(codec, rate, options=_ENCODERS.get(codec, {}))
        assert isinstance(video, av.VideoStream)
        context = video.codec_context
        context.width, context.height = overlay.size
        context.pix_fmt, context.colorspace, context.thread_count = "yuv420p", _BT601, 1
        context.time_base, context.max_b_frames = _TICK, 0
        self._video, self._step, self._pts = video, round(1 / (rate * _TICK)), -1
        self._next_sound = next(sound, None)
        self._audio = output.add_stream("aac", _SAMPLE_RATE) if self._next_sound else None

    def add(self, image: Image, result: FileResult) -> None:
        frame = VideoFrame.from_ndarray(self._overlay.paint(image, result), "bgr24")
        frame = frame.reformat(format="yuv420p", dst_colorspace=Colorspace.ITU601)
        self._pts = max(round((result["timestamp"] - self._start_s) / _TICK), self._pts + 1)
        frame.pts, frame.time_base, frame.duration = self._pts, _TICK, self._step
        self._output.mux(self._video.encode(frame))
        while self._audio and self._next_sound:
            if (self._next_sound.time or 0) >= (self._pts + self._step) * _TICK:
                break
            self._output.mux(self._audio.encode(self._next_sound))
            self._next_sound = next(self._sound, None)

    def finish(self) -> None:
        self._output.mux(self._video.encode(None))
        if self._audio:
            self._output.mux(self._audio.encode(None))


def _sound(path: Path | None, start_s: float) -> Generator[AudioFrame, None, None]:
    """Stereo, timed from the picture at `start_s`, with gaps filled. It ends at any damage."""
    if path is None:
        return
    with suppress(FFmpegError, ClientError):
        with _opened(path) as container:
            first = next(container.decode(video_stream(container)), None)
            origin_s = (first and first.time) or 0.0
        with _opened(path) as container:
            yield from _resampled(container, origin_s + start_s)


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    """As for its frames, FFmpeg may read this file and nothing that it points to."""
    only = {"protocol_whitelist": "none"}
    with path.open("rb") as file, av.open(file, "r", container_options=only) as container:
        yield container


def _resampled(container: InputContainer, from_s: float) -> Iterator[AudioFrame]:
    if not container.streams.audio:
        return
    stream, graph = container.streams.audio[0], Graph()
    graph.link_nodes(
        graph.add_abuffer(template=stream),
        graph.add("atrim", f"start={from_s:.6f}"),
        graph.add("asetpts", f"PTS-({from_s:.6f})/TB"),
        graph.add("aresample", f"{_SAMPLE_RATE}:async=1:first_pts=0:min_hard_comp=0.02"),
        graph.add("aformat", "sample_fmts=fltp:channel_layouts=stereo"),
        graph.add("abuffersink"),
    ).configure()
    graph.set_audio_frame_size(1024)
    for frame in container.decode(stream):
        graph.push(frame)
        with suppress(BlockingIOError):  # The graph wants more.
            while isinstance(ready := graph.pull(), AudioFrame):
                yield ready

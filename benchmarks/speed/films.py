"""Clips as H.264, coded as cameras and phones do: a key frame every few seconds, and B-frames."""

import io
import tempfile
from contextlib import contextmanager
from functools import cache
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import av

from benchmarks.speed.media import FPS
from risorius.decode import decode_picture

_CODING = {"preset": "veryfast", "crf": "21"}


class Film(NamedTuple):
    path: Path
    frames: int
    max_faces: int


@contextmanager
def filmed(clips, frames):
    """An MP4 of so many `frames` for each clip, which plays forwards and backwards in it."""
    with tempfile.TemporaryDirectory() as folder:
        films = [Film(Path(folder, f"{n}.mp4"), frames, c.max_faces) for n, c in enumerate(clips)]
        for film, clip in zip(films, clips, strict=True):
            there_and_back = (*clip.pictures, *clip.pictures[::-1])
            _repeat(encoded(there_and_back[:frames], "mp4"), film)
        yield films


@cache
def encoded(pictures, container, **coding):
    data, images = io.BytesIO(), map(decode_picture, pictures)
    with av.open(data, "w", container) as output:
        stream = output.add_stream("libx264", FPS, _CODING | coding)
        stream.height, stream.width = decode_picture(pictures[0]).shape[:2]
        for number, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts = number
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return data.getvalue()


def _repeat(data, film):
    """Copying packets takes no time, and encoding does."""

    def packets():
        for lap in count():
            with av.open(io.BytesIO(data)) as source:
                [video] = source.streams.video
                shift = lap * round(video.frames / FPS / video.time_base)
                for packet in source.demux(video):
                    if packet.size:
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        yield packet

    with av.open(io.BytesIO(data)) as model, av.open(film.path, "w") as output:
        stream = output.add_stream_from_template(model.streams.video[0])
        for packet in islice(packets(), film.frames):
            packet.stream = stream
            output.mux(packet)

"""What needs a wall clock, and so a quiet machine: scaling, streams held, and start-up."""

import asyncio
import json
import subprocess
import time
from itertools import cycle, islice

import numpy as np
from websockets.asyncio.client import connect

from benchmarks.service import RISORIUS, running_service
from benchmarks.speed.media import FPS

_FLOOD_FRAMES = 250
_HOLD_S = 5
_MAX_P99_MS = 33


def capacity(media, oracle):
    pictures = media.one_face(640, 480)[0].pictures
    there_and_back = pictures + pictures[::-1]
    yield "Workers", "Frames a second", "Ratio", f"Streams held at {FPS} a second", "p99, ms"
    with running_service(1) as one, running_service(2) as two:
        turns = [[asyncio.run(_flood(s, there_and_back)) for s in (one, two)] for _ in range(3)]
        rates = np.median(turns, axis=0)
        for workers, service, rate in zip((1, 2), (one, two), rates, strict=True):
            held, p99_ms = _most_streams(service, there_and_back, int(rate / FPS))
            yield workers, f"{rate:.0f}", f"{rate / rates[0]:.2f}", held, f"{p99_ms:.1f}"


def start(media, oracle):
    def serve():
        with running_service():
            return time.perf_counter()

    def show_help():
        subprocess.run([*RISORIUS, "--help"], check=True, capture_output=True)
        return time.perf_counter()

    yield "From launch to", "Seconds, median of 5"
    for name, launch in (("`serve` ready, one worker", serve), ("`--help` printed", show_help)):
        marks = [(time.perf_counter(), launch()) for _ in range(5)]
        yield name, f"{np.median(np.diff(marks)):.2f}"


def _most_streams(service, pictures, most):
    """The most streams with no drop and a p99 round trip under the limit, counting down."""
    for count in range(most, 0, -1):
        p99_ms = asyncio.run(_hold(service, pictures, count))
        if p99_ms < _MAX_P99_MS:
            return count, p99_ms
    return 0, np.nan


async def _flood(service, pictures, n_streams=4):
    started = time.perf_counter()
    streams = (_stream(service, pictures, "lossless", _FLOOD_FRAMES) for _ in range(n_streams))
    await asyncio.gather(*streams)
    return n_streams * _FLOOD_FRAMES / (time.perf_counter() - started)


async def _hold(service, pictures, count):
    """The p99 round trip in ms, leaving out each stream's first second; infinite after a drop."""
    # Cameras are not synchronised with each other.
    starts = time.perf_counter() + 0.3 + np.random.default_rng(0).random(count) / FPS
    n_frames = (_HOLD_S + 1) * FPS
    streams = (_stream(service, pictures, "live", n_frames, first) for first in starts)
    trips_ms = np.array(await asyncio.gather(*streams))[:, FPS:]
    return np.percentile(trips_ms, 99) if np.isfinite(trips_ms).all() else np.inf


async def _stream(service, pictures, mode, n_frames, first_at=None):
    """Each frame's ms from when it was due to its result. Unpaced without `first_at`."""
    url = service.stream_url(f"mode={mode}")
    due = (first_at or 0) + np.arange(n_frames) / FPS
    async with connect(url, proxy=None, compression=None) as socket:
        await socket.recv()

        async def send():
            for at, data in zip(due, islice(cycle(pictures), n_frames), strict=True):
                await asyncio.sleep(at - time.perf_counter())
                await socket.send(data)

        async def receive():
            trips_ms = []
            for at in due:
                analysed = json.loads(await socket.recv())["type"] == "result"
                trips_ms.append(1e3 * (time.perf_counter() - at) if analysed else np.inf)
            return trips_ms

        return (await asyncio.gather(send(), receive()))[1]

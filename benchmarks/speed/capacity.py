"""What needs a wall clock, and so a quiet machine: scaling, streams held, and start-up."""

import asyncio
import json
import os
import subprocess
import time
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from itertools import cycle, islice
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from websockets.asyncio.client import ClientConnection

from benchmarks.load import open_stream, until_empty
from benchmarks.service import RISORIUS, running_service
from benchmarks.speed.media import FPS
from risorius.client import AsyncClient
from risorius.client.endpoint import Endpoint
from risorius.decode import decode_picture

_FLOOD_FRAMES = 200
_SETTLING_FRAMES, _HELD_FRAMES = FPS // 2, 2 * FPS
_MAX_P99_MS = 33
_MOST_STREAMS = 31


class Trial(NamedTuple):
    """The round trip's p99, infinite after a drop or a lost face, and then a frame's costs."""

    n_streams: int = 0
    p99_ms: float = np.nan
    kilobytes: float = np.nan
    service_ms: float = np.nan
    client_ms: float = np.nan


def capacity(media, oracle):
    pictures = _there_and_back(media.one_face(640, 480)[0].pictures)
    yield "Workers", "Frames a second", "Ratio", f"Streams held at {FPS} a second", "p99, ms"
    with running_service(1) as one, running_service(2) as two:
        turns = [[asyncio.run(_flood(s, pictures)) for s in (one, two)] for _ in range(3)]
        rates = np.median(turns, axis=0)
        for workers, service, rate in zip((1, 2), (one, two), rates, strict=True):
            held = _most_streams(service, _plain_client, pictures, int(rate / FPS))
            yield workers, f"{rate:.0f}", f"{rate / rates[0]:.2f}", held[0], f"{held.p99_ms:.1f}"


def streams(media, oracle):
    """720p cameras on one worker.

    The whole service has one core to itself, and all the clients share another. Real cameras encode
    on machines of their own, so the plain client's JPEGs are made beforehand, and ours, which is
    given arrays, encodes each frame's region once for all streams. The rest of the clients' time is
    reported, and is in the round trip: it can only lower the count.
    """
    pictures = media.one_face(1280, 720)[0].pictures
    clients = {
        "Plain: whole frames": (_plain_client, pictures),
        "Ours: regions": (_our_client, [decode_picture(data) for data in pictures]),
    }
    held_title, each = f"Streams held at {FPS} a second", "a frame"
    yield "Client", held_title, "p99, ms", f"KB {each}", f"Service, ms {each}", f"Client, ms {each}"
    cores = os.sched_getaffinity(0)
    with (
        _on_core(max(cores)),
        running_service(1) as service,
        _on_core(min(cores)),
        _encoding_once(),
    ):
        for name, (client, frames) in clients.items():
            held = _most_streams(service, client, _there_and_back(frames), _MOST_STREAMS)
            figures = f"{held.p99_ms:.1f}", f"{held.kilobytes:.1f}", f"{held.service_ms:.2f}"
            yield name, held.n_streams, *figures, f"{held.client_ms:.2f}"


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


TABLES = capacity, streams, start


def _there_and_back(frames):
    return frames + frames[::-1]


@contextmanager
def _on_core(core):
    """Threads and processes that start meanwhile stay there."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


@asynccontextmanager
async def _plain_client(service, mode):
    """Gives a function that sends a frame, and one that receives a reply."""
    async with open_stream(service, f"mode={mode}") as socket:
        await socket.recv()

        async def receive():
            return json.loads(await socket.recv())

        yield socket.send, receive


@asynccontextmanager
async def _our_client(service, mode):
    async with AsyncClient(service.stream_url("")) as client, client.stream(mode=mode) as stream:
        yield stream.send, stream.receive


def _most_streams(service, client, frames, most):
    """By bisection, the most with no drop and a p99 round trip under the limit."""
    best = Trial()
    while best.n_streams < most:
        trial = asyncio.run(_hold(service, client, frames, (best.n_streams + most + 1) // 2))
        best, most = (trial, most) if trial.p99_ms < _MAX_P99_MS else (best, trial.n_streams - 1)
    return best


async def _flood(service, pictures, n_streams=4):
    async def stream():
        async with _plain_client(service, "lossless") as ends:
            await _play(*ends, pictures, np.zeros(_FLOOD_FRAMES))

    started = time.perf_counter()
    await asyncio.gather(*(stream() for _ in range(n_streams)))
    return n_streams * _FLOOD_FRAMES / (time.perf_counter() - started)


async def _hold(service, client, frames, count):
    await until_empty(service)
    async with AsyncExitStack() as stack:
        sizes = stack.enter_context(_sizes_sent())
        streams = [await stack.enter_async_context(client(service, "live")) for _ in range(count)]
        for ends in streams:  # Cameras do not all begin, and have their faces found, at once.
            await _play(*ends, frames, np.zeros(1))
        sizes.clear()
        # Nor are they synchronised.
        starts = time.perf_counter() + np.random.default_rng(0).random((count, 1)) / FPS
        due = starts + np.arange(_SETTLING_FRAMES + _HELD_FRAMES) / FPS
        before_s = np.array([service.cpu_s(), time.process_time()])
        playing = (_play(*ends, frames, own) for ends, own in zip(streams, due, strict=True))
        trips_ms = np.array(await asyncio.gather(*playing))[:, _SETTLING_FRAMES:]
        spent_s = [service.cpu_s(), time.process_time()] - before_s
    p99_ms = np.percentile(trips_ms, 99) if np.isfinite(trips_ms).all() else np.inf
    return Trial(count, p99_ms, sum(sizes) / 1e3 / due.size, *1e3 * spent_s / due.size)


async def _play(send, receive, frames, due):
    """Each frame's ms from when it was due to its result."""

    async def send_all():
        for at, frame in zip(due, islice(cycle(frames), len(due)), strict=True):
            await asyncio.sleep(at - time.perf_counter())
            await send(frame)

    async def receive_all():
        trips_ms = []
        for at in due:
            analysed = (await receive()).get("faces")
            trips_ms.append(1e3 * (time.perf_counter() - at) if analysed else np.inf)
        return trips_ms

    return (await asyncio.gather(send_all(), receive_all()))[1]


def _encoding_once():
    made, encode = {}, Endpoint.encode

    async def remembering(endpoint, image, **how):
        if (key := (id(image), str(how))) not in made:
            made[key] = await encode(endpoint, image, **how)
        return made[key]

    return patch.object(Endpoint, "encode", remembering)


@contextmanager
def _sizes_sent():
    sizes, send = [], ClientConnection.send

    def counting(socket, message):
        sizes.append(len(message))
        return send(socket, message)

    with patch.object(ClientConnection, "send", counting):
        yield sizes

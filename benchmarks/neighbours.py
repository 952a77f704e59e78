"""Clients that are a burden by accident, each in turn beside a live stream on every worker.

Each is a context manager that starts its load and, on leaving, ends it. It counts what became of
its requests in `outcomes`.
"""

import asyncio
import json
import resource
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from multiprocessing import get_context

import cv2
import numpy as np
import psutil
from websockets.exceptions import ConnectionClosed

from benchmarks.load import FPS, MB, PATIENCE_S, as_sent, metric, open_stream, play, require, until

MAX_FILES = 1024  # The service's limit, hard as well as soft.
_MOST_MB = 1500
_LARGEST_PICTURE_BYTES = 64 * MB


@asynccontextmanager
async def scans(service, outcomes, small):
    """Two clients keep posting a small JPEG of 64 megapixels in 2,000 scans."""
    picture = _many_scans(1000 if small else 8000)
    async with _tasks(_keep_posting(service, picture, outcomes, pause_s=0.1) for _ in range(2)):
        yield
        await until(lambda: outcomes)
    require(set(outcomes) == {413}, f"expected only refusals, got {outcomes}")


@asynccontextmanager
async def abandoned(service, outcomes, small):
    """64 posts of a small PNG of 64 megapixels, whose sender leaves a moment later."""
    picture, count = (_flat_png(2500), 16) if small else (_flat_png(8000), 64)
    before = [metric(service, "errors_total", code="abandoned"), _http_results(service)]

    async def post_and_leave(wait):
        links = [await _begin_post(service, len(picture), picture) for _ in range(count)]
        await wait
        for _, writer in links:
            writer.close()
            await writer.wait_closed()

    if small:  # However slow the sender is, it leaves before the workers get on.
        with _stopped(service.process.children()):
            posted = count * len(picture)
            await post_and_leave(until(lambda: metric(service, "buffered_bytes") == posted))
    async with _tasks([] if small else [post_and_leave(asyncio.sleep(0.5))]):
        yield
        await until(lambda: metric(service, "buffered_bytes") < len(picture))
    outcomes["dropped"] = int(metric(service, "errors_total", code="abandoned") - before[0])
    outcomes["analysed"] = int(_http_results(service) - before[1])
    require(outcomes["dropped"] > count / 2, f"most should have been dropped, got {outcomes}")


@asynccontextmanager
async def photos(service, outcomes, small):
    """Nine clients keep posting that PNG, and JPEGs with no face, and wait for the answers."""
    pictures = [_photo(640, 480)]
    if not small:
        pictures = [_flat_png(8000), _photo(4000, 3000), _photo(1920, 1080)] * 3
    async with _tasks(_keep_posting(service, picture, outcomes) for picture in pictures):
        yield
        await until(lambda: outcomes)
    require(set(outcomes) == {200}, f"expected only results, got {outcomes}")


@asynccontextmanager
async def large_frames(service, outcomes, small):
    """A lossless stream whose frames are that PNG."""
    picture = _flat_png(5000 if small else 8000)

    async def stream():
        async with open_stream(service, "mode=lossless") as socket:
            await socket.recv()
            for _ in range(1000):
                await socket.send(picture)
                outcomes.update([json.loads(await socket.recv())["type"]])

    async with _tasks([stream()]):
        yield
        await until(lambda: outcomes)
    require(set(outcomes) == {"result"}, f"expected only results, got {outcomes}")


@asynccontextmanager
async def uploads(service, outcomes, small):
    """16 uploads of 64 MiB that stop short of their end."""

    async def upload():
        reader, writer = await _begin_post(service, _LARGEST_PICTURE_BYTES)
        try:
            await _send_zeros(writer.transport, writer.drain, 1 if small else 63)
            outcomes.update([await _status(reader)])
        finally:
            writer.close()

    async with _tasks(upload() for _ in range(16)):
        yield
        await until(lambda: outcomes.total() >= 14)
        require(await _post(service, _photo(640, 480)) == 200, "a small photo was refused")
    require(set(outcomes) == {503}, f"expected refusals, got {outcomes}")


@asynccontextmanager
async def half_frames(service, outcomes, small):
    """16 streams each send a frame of 64 MiB that stops short of its end."""
    start = as_sent(bytes(2**16))[:2] + _LARGEST_PICTURE_BYTES.to_bytes(8) + b"mask"

    async def send():
        client = await open_stream(service, "mode=lossless")
        try:
            with suppress(ConnectionClosed, OSError):
                client.transport.write(start)
                await _send_zeros(client.transport, client.drain, 16 if small else 63)
            await client.wait_closed()
            outcomes[client.close_code] += 1
        finally:
            client.transport.abort()

    async def watch():
        for _ in range(5 * PATIENCE_S):
            buffered_mb = round(await asyncio.to_thread(metric, service, "buffered_bytes") / MB)
            outcomes["MB buffered"] = max(outcomes["MB buffered"], buffered_mb)
            await asyncio.sleep(0.2)

    async with _tasks([watch(), *(send() for _ in range(16))]):
        yield
        await until(lambda: outcomes["MB buffered"] > 100)
    require(small or outcomes[1013], f"expected some to be told to try later, got {outcomes}")
    require(outcomes["MB buffered"] * MB <= metric(service, "max_buffered_bytes"), "over budget")


@asynccontextmanager
async def idle(service, outcomes, small):
    """1,100 connections that send nothing. At the end, a worker has to be replaced."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 4 * MAX_FILES), hard))
    links = [await asyncio.open_connection("127.0.0.1", service.port) for _ in range(1100)]

    async def probe():
        for _ in range(1000):
            outcomes.update([await _ask(service, b"GET /health/live HTTP/1.1\r\nHost: x\r\n\r\n")])
            await asyncio.sleep(0.2)

    async with _tasks([probe()]):
        yield
        await until(lambda: outcomes)
        restarts, ready = metric(service, "worker_restarts_total"), service.ready_workers()
        min(service.process.children(), key=psutil.Process.create_time).kill()
        await until(lambda: metric(service, "worker_restarts_total") > restarts)
        await until(lambda: service.ready_workers() == ready)
    require(set(outcomes) == {200}, f"the health check failed: {outcomes}")
    outcomes["workers replaced"] = 1
    for _, writer in links:
        writer.close()


async def _beside(neighbour, service, clip, small):
    outcomes, memory_mb = Counter(), []
    n_frames, n_streams = 10 if small else 10 * FPS, int(service.ready_workers())
    # In a process of their own, the live clients wait only for the service.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(int).result()
        playing = partial(_play_live, replace(service, process=None), clip, n_frames, n_streams)
        async with _tasks([_watch_memory(service, memory_mb)]), neighbour(service, outcomes, small):
            streams = await asyncio.wrap_future(pool.submit(playing))
    kinds = Counter(reply["type"] for replies in streams for reply in replies)
    require(not kinds["error"], f"the live streams had errors: {kinds}")
    require(max(memory_mb) < _MOST_MB, f"the service took {max(memory_mb):.0f} MB")
    p50, p99 = np.percentile(np.concatenate([*map(_waits_ms, streams)]), [50, 99])
    return (
        f"round trip p50 {p50:.1f} ms, p99 {p99:.1f} ms, {kinds['result']} of {kinds.total()} "
        f"analysed; peak memory {max(memory_mb):.0f} MB; the neighbour: {dict(outcomes)}"
    )


def _play_live(service, clip, n_frames, n_streams):
    async def play_all():
        streams = (play(service, clip, n_frames, fps=FPS) for _ in range(n_streams))
        return await asyncio.gather(*streams)

    return asyncio.run(play_all())


def _waits_ms(replies):
    """From each frame's sending to its result or, if it was dropped, to the next result."""
    waits_s, answered = [], np.nan
    for reply in reversed(replies):
        answered = reply["received"] if reply["type"] == "result" else answered
        waits_s.append(answered - reply["sent"])
    return 1000 * np.array(waits_s)


async def _watch_memory(service, samples_mb):
    for tick in range(40 * PATIENCE_S):
        if tick % 20 == 0:
            family = [service.process, *await asyncio.to_thread(service.process.children)]
        with suppress(psutil.NoSuchProcess):
            samples_mb.append(sum(member.memory_info().rss for member in family) / MB)
        await asyncio.sleep(0.025)


@contextmanager
def _stopped(processes):
    for process in processes:
        process.suspend()
    try:
        yield
    finally:
        for process in processes:
            process.resume()


@asynccontextmanager
async def _tasks(coroutines):
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(coroutine) for coroutine in coroutines]
        yield
        for task in tasks:
            task.cancel()


async def _keep_posting(service, picture, outcomes, pause_s=0):
    deadline = time.perf_counter() + PATIENCE_S
    while time.perf_counter() < deadline:
        outcomes.update([await _post(service, picture)])
        await asyncio.sleep(pause_s)


def _head(length):
    return f"POST /v1/analyze HTTP/1.1\r\nHost: x\r\nContent-Length: {length}\r\n\r\n".encode()


async def _begin_post(service, length, body=b""):
    reader, writer = await asyncio.open_connection("127.0.0.1", service.port)
    writer.write(_head(length) + body)
    return reader, writer


async def _post(service, picture):
    return await _ask(service, _head(len(picture)) + picture)


async def _ask(service, request):
    reader, writer = await asyncio.open_connection("127.0.0.1", service.port)
    try:
        writer.write(request)
        return await _status(reader)
    finally:
        writer.close()


async def _status(reader):
    return int((await reader.readline()).split()[1])


async def _send_zeros(transport, drain, megabytes):
    zeros = bytes(MB // 4)
    for _ in range(4 * megabytes):
        if not transport.is_closing():
            transport.write(zeros)
            await drain()
            await asyncio.sleep(0)


def _http_results(service):
    return metric(service, "frames_total", interface="http", outcome="result")


@cache
def _flat_png(side):
    return cv2.imencode(".png", np.full((side, side), 128, np.uint8))[1].tobytes()


def _many_scans(side):
    flat = np.full((side, side), 128, np.uint8)
    jpeg = cv2.imencode(".jpg", flat, [cv2.IMWRITE_JPEG_PROGRESSIVE, 1])[1].tobytes()
    return jpeg[:-2] + jpeg[jpeg.rindex(b"\xff\xda") : -2] * 2000 + jpeg[-2:]


def _photo(width, height):
    grain = np.random.default_rng(0).integers(0, 256, (height // 8, width // 8, 3), np.uint8)
    return cv2.imencode(".jpg", cv2.resize(grain, (width, height)))[1].tobytes()


CHECKS = {
    neighbour.__name__: partial(_beside, neighbour)
    for neighbour in (scans, abandoned, photos, large_frames, uploads, half_frames, idle)
}

"""Real service processes under overload, floods, kills, cut connections and bad neighbours.

    python -m benchmarks.resilience [CHECK ...] [--small]

All traffic stays on loopback and ends by itself. A lost reply, a lost stream, a leak or too much
memory makes the exit status 1. Timings are only reported. `--small` is the quick version that the
tests run.
"""

import argparse
import asyncio
import json
import math
import socket
import struct
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle, islice

import cv2
import numpy as np
import uvloop
from websockets.exceptions import ConnectionClosed

from benchmarks import neighbours
from benchmarks.load import (
    FPS,
    MB,
    PATIENCE_S,
    as_sent,
    memory_mb,
    metric,
    open_stream,
    play,
    require,
    until,
    until_empty,
)
from benchmarks.service import running_service
from risorius import SAMPLE_CLIP
from risorius.decode import read_video


async def overload(service, clip, small):
    """Live streams offer three times what one worker was just seen to analyse."""
    measured = await asyncio.gather(
        *(play(service, clip, 20 if small else 600, mode="lossless") for _ in range(4))
    )
    capacity = sum(map(len, measured)) / _span_s(measured)
    await until_empty(service)
    n_streams = min(math.ceil(3 * capacity / FPS), int(metric(service, "max_streams")))
    fps, duration_s = 3 * capacity / n_streams, 1 if small else 15
    streams = await asyncio.gather(
        *(
            play(service, clip, math.ceil(fps * duration_s), fps=fps, delay_s=i / n_streams / fps)
            for i in range(n_streams)
        )
    )
    kinds = Counter(reply["type"] for replies in streams for reply in replies)
    shares = [len(_results(replies)) for replies in streams]
    require(not kinds["error"], f"expected no errors, got {kinds}")
    # The small run's few frames may make the capacity seem lower than it is.
    require(small or kinds["dropped"], f"expected drops, got {kinds}")
    require(min(shares), "a stream got no result")
    offered = kinds.total() / _span_s(streams)
    return (
        f"capacity {capacity:.0f} frames/s; {n_streams} streams offered {offered:.0f} "
        f"({offered / capacity:.1f} times); {dict(kinds)}, one reply each; "
        f"{min(shares)} to {max(shares)} results a stream; {_latencies(streams)}"
    )


async def flood(service, clip, small):
    """One 30 frames/s stream, alone and then beside three clients that never read."""
    n_frames = 15 if small else 300
    alone = await play(service, clip, n_frames, fps=FPS)
    before = memory_mb(service)
    abuses = [("live", clip[0]), ("lossless&outputs=landmarks", clip[0]), ("live", "{")]
    flooders = [await _flood(service, f"mode={mode}", message) for mode, message in abuses]
    try:
        beside = await play(service, clip, n_frames, fps=FPS)
        growth = memory_mb(service) - before
    finally:
        for task in flooders:
            task.cancel()
        await asyncio.wait(flooders)
    require(growth.sum() < 40, f"memory grew by {growth} MB")
    return (
        f"alone: {_latencies([alone])}; beside the floods: {_latencies([beside])}, "
        f"{len(_results(beside))} of {n_frames} analysed; memory {_growth(growth)}"
    )


async def kill(service, clip, small):
    """A worker gets SIGKILL under eight streams, half live and half lossless."""
    recovered = asyncio.Event()
    playing = asyncio.gather(
        *(
            play(
                service, clip, PATIENCE_S * FPS, mode=mode, fps=10 if small else FPS, end=recovered
            )
            for mode in ["live"] * 4 + ["lossless"] * 4
        )
    )
    await until(lambda: metric(service, "active_streams") == 8)
    await asyncio.sleep(0.5 if small else 3)
    workers = service.process.children()
    workers[0].kill()
    killed = time.perf_counter()
    await until(lambda: metric(service, "worker_restarts_total"))
    await until(lambda: metric(service, "workers_ready") == len(workers))
    down_s = time.perf_counter() - killed
    await asyncio.sleep(0.5 if small else 3)
    recovered.set()
    streams = await playing
    errors = [reply["code"] for replies in streams for reply in replies if "code" in reply]
    require(errors in ([], ["worker_failed"]), f"only the frame in hand may fail, got {errors}")
    require(all(replies[-1].get("faces") for replies in streams), "a stream did not go on")
    return (
        f"8 of 8 streams went on; {sum(map(len, streams))} frames, one reply each, "
        f"{len(errors)} failed; the replacement was ready after {down_s:.1f} s"
    )


async def cut(service, clip, small):
    """Each connection has a frame analysed, sends half of a 1 MB frame, and vanishes."""
    count = 40 if small else 1000
    half = as_sent(bytes(MB))[: MB // 2]

    async def cut_some(n):
        for index in range(n):
            await _cut_one(service, clip[0], half, abruptly=index % 2)
        await until_empty(service)
        await asyncio.sleep(0.2)  # For a garbage collection.
        return memory_mb(service)

    memory, files = await cut_some(20), service.process.num_fds()
    growth = await cut_some(count) - memory
    await until(lambda: service.process.num_fds() <= files)
    files_after = service.process.num_fds()
    # In a short run, only the parent, which held the half frames, is past its first growth.
    require((growth[0] if small else growth.sum()) < 8, f"memory grew by {growth} MB")
    return f"{count} cut; open files {files} -> {files_after}; memory {_growth(growth)}"


async def memory(service, clip, small):
    """Two lossless streams: 80% small frames with a face, 15% tiny and blank, 5% junk."""
    part = 100 if small else 10_000
    faces = [_jpeg(cv2.resize(_pixels(picture), (256, 192))) for picture in clip]
    blank = _jpeg(np.zeros((32, 32, 3), np.uint8))
    mix = [*islice(cycle(faces), 80), *[blank] * 15, *[b"junk"] * 5]
    done, tracked, samples = 0, 0, []

    def note(reply):
        nonlocal done, tracked
        done, tracked = done + 1, tracked + bool(reply.get("faces"))
        if done % (2 * part) == 0:
            samples.append(memory_mb(service))

    options = ["lossless", "lossless&calibration=auto"]
    n_frames = (3 if small else 10) * part
    await asyncio.gather(*(play(service, mix, n_frames, mode=m, each=note) for m in options))
    growth = samples[-1] - samples[0]
    require(tracked > done / 2, f"only {tracked} of {done} frames had a face")
    # A leak grows in every part. A short run also sees a worker's buffers used for the first time.
    leaked_mb = 2 * np.diff(np.sum(samples, axis=1)).min() if small else growth.sum()
    require(leaked_mb < 5, f"memory grew by {growth} MB")
    steps = " ".join(f"{sample.sum():.1f}" for sample in samples)
    return (
        f"{done} frames, {tracked} with a face; MB after each {2 * part}: {steps}; "
        f"{_growth(growth)}"
    )


async def _flood(service, query, message):
    client = await open_stream(service, query)
    client.transport.pause_reading()
    one = as_sent(message)
    burst = one * math.ceil(MB / 4 / len(one))

    async def send():
        try:
            with suppress(ConnectionClosed):
                for _ in range(20_000):
                    client.transport.write(burst)
                    await client.drain()
                    await asyncio.sleep(0)
        finally:
            client.transport.abort()

    return asyncio.create_task(send())


async def _cut_one(service, picture, half_frame, abruptly):
    client = await open_stream(service, "mode=lossless")
    await client.recv()
    await client.send(picture)
    require(json.loads(await client.recv())["type"] == "result", "the service stopped answering")
    client.transport.write(half_frame)
    while client.transport.get_write_buffer_size():
        await asyncio.sleep(0.001)
    await asyncio.sleep(0.003)
    if abruptly:  # A reset in place of an orderly end.
        raw = client.transport.get_extra_info("socket")
        raw.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.transport.abort()


def _growth(mb):
    return f"{mb[0]:+.1f} MB in the parent, {mb[1]:+.1f} MB in workers"


def _results(replies):
    return [reply for reply in replies if reply["type"] == "result"]


def _span_s(streams):
    return max(s[-1]["received"] for s in streams) - min(s[0]["sent"] for s in streams)


def _latencies(streams):
    results = [result for replies in streams for result in _results(replies)]
    p50, p99 = np.percentile([result["latency_ms"]["total"] for result in results], [50, 99])
    trip = np.percentile([result["received"] - result["sent"] for result in results], 99) * 1000
    return f"server p50 {p50:.1f} ms, p99 {p99:.1f} ms, round trip p99 {trip:.1f} ms"


def _jpeg(image):
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def _pixels(picture):
    return cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR)


CHECKS = {check.__name__: check for check in (overload, flood, cut, memory, kill)}
CHECKS |= neighbours.CHECKS


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=", ".join(CHECKS))
    parser.add_argument("--small", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.checks) - set(CHECKS):
        parser.error(f"no such check: {', '.join(sorted(unknown))}")
    clip = [_jpeg(frame.image) for frame in islice(read_video(SAMPLE_CLIP), 40)]
    clip += clip[::-1]  # There and back, so that repeating it makes no jump.
    names = arguments.checks or list(CHECKS)
    # The small checks share a service. A full one has its own.
    for group in [names] if arguments.small else [[name] for name in names]:
        workers = 2 if group[0] in ("kill", *neighbours.CHECKS) and not arguments.small else 1
        with running_service(workers, neighbours.MAX_FILES) as service:
            for name in group:
                uvloop.run(until_empty(service))
                print(
                    f"{name}: {uvloop.run(CHECKS[name](service, clip, arguments.small))}",
                    flush=True,
                )


if __name__ == "__main__":
    main()

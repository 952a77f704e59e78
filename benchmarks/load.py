"""A well-behaved client, and readings of a service, for the resilience checks."""

import asyncio
import json
import sys
import time
from itertools import cycle, islice

import numpy as np
from prometheus_client.parser import text_string_to_metric_families
from websockets.asyncio.client import connect
from websockets.frames import Frame, Opcode

FPS = 30
MB = 2**20
PATIENCE_S = 120


async def play(service, pictures, count, *, mode="live", fps=None, delay_s=0, end=None, each=None):
    """Send frames while reading replies, and require one reply a frame, in order."""
    replies, sent = [], asyncio.Queue()

    async def send(socket):
        began = time.perf_counter() + delay_s
        for number, picture in enumerate(islice(cycle(pictures), count)):
            await asyncio.sleep(began + number / fps - time.perf_counter() if fps else 0)
            if end and end.is_set():
                break
            sent.put_nowait((number, time.perf_counter()))
            await socket.send(json.dumps({"type": "frame", "timestamp": number / (fps or FPS)}))
            await socket.send(picture)
        sent.put_nowait(None)
        await socket.send('{"type": "reset", "id": 0}')

    async with open_stream(service, f"mode={mode}") as socket:
        await socket.recv()
        sender = asyncio.create_task(send(socket))
        while frame := await sent.get():
            reply = json.loads(await asyncio.wait_for(socket.recv(), PATIENCE_S))
            require(reply["frame"] == frame[0], f"expected frame {frame[0]}, got {reply}")
            (each or replies.append)(reply | {"sent": frame[1], "received": time.perf_counter()})
        await sender
        require(json.loads(await socket.recv())["type"] == "ok", "a frame had a second reply")
    return replies


def open_stream(service, query):
    url = service.stream_url(query)
    return connect(url, proxy=None, compression=None, ping_interval=None, open_timeout=PATIENCE_S)


def as_sent(message):
    text = isinstance(message, str)
    frame = Frame(Opcode.TEXT, message.encode()) if text else Frame(Opcode.BINARY, message)
    return frame.serialize(mask=True)


def require(condition, complaint):
    if not condition:
        sys.exit(f"failed: {complaint}")


async def until(condition):
    deadline = time.perf_counter() + PATIENCE_S
    while not await asyncio.to_thread(condition):
        require(time.perf_counter() < deadline, "the service did not reach the expected state")
        await asyncio.sleep(0.05)


async def until_empty(service):
    """Earlier clients have gone, with all that they sent."""
    await until(lambda: metric(service, "active_streams") == metric(service, "buffered_bytes") == 0)


def metric(service, name, **labels):
    connection = service.connect()
    connection.request("GET", "/metrics")
    families = text_string_to_metric_families(connection.getresponse().read().decode())
    connection.close()
    return sum(
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == f"risorius_{name}" and labels.items() <= sample.labels.items()
    )


def memory_mb(service):
    """Resident memory of the parent, and of its workers together."""
    workers = sum(worker.memory_info().rss for worker in service.process.children())
    return np.array([service.process.memory_info().rss, workers]) / MB

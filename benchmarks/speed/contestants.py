"""The ways to analyse a clip. Each returns the CPU seconds spent and the number of faces found."""

import csv
import json
import math
import time
from contextlib import closing
from functools import cache

import numpy as np
from websockets.sync.client import connect

import risorius
from benchmarks.speed.media import FPS
from risorius.files.tables.formats import Format


def mediapipe(oracle, clip):
    return oracle("time_pictures", clip.warm_up, clip.pictures, clip.still, clip.max_faces)


def python(analyzer, clip, outputs=""):
    options = {"max_faces": clip.max_faces, "outputs": outputs}
    stream = analyzer.stream(**options)

    def analyze(data, timestamp):
        return analyzer.analyze(data, **options) if clip.still else stream.process(data, timestamp)

    return _time(clip, analyze, time.process_time)


def websocket(service, clip, outputs=""):
    """One frame at a time, as from a camera, so that the server gains nothing from a backlog."""
    query = f"mode=lossless&max_faces={clip.max_faces}&outputs={outputs}"
    with connect(service.stream_url(query), proxy=None, max_size=None) as socket:
        socket.recv()

        def analyze(data, timestamp):
            socket.send(json.dumps({"type": "frame", "timestamp": timestamp}))
            socket.send(data)
            return json.loads(socket.recv())

        return _time(clip, analyze, service.cpu_s)


def rest(service, clip, outputs=""):
    with closing(service.connect()) as connection:

        def analyze(data, timestamp):
            query = f"max_faces={clip.max_faces}&outputs={outputs}"
            connection.request("POST", f"/v1/analyze?{query}", data)
            return json.load(connection.getresponse())

        return _time(clip, analyze, service.cpu_s)


def video(analyzer, film, outputs="", format=Format.CSV):
    table = film.path.with_suffix(format.suffix)
    options = {"outputs": outputs, "max_faces": film.max_faces, "workers": 1}
    started = time.process_time()
    risorius.analyze(film.path, analyzer=analyzer, **options).save(table, format)
    spent_s = time.process_time() - started
    if format is not Format.CSV:
        return spent_s, math.nan
    with table.open(encoding="utf-8") as file:
        return spent_s, sum(int(row["success"]) for row in csv.DictReader(file))


def mediapipe_video(oracle, film):
    return oracle("time_video", str(film.path))


def take_turns(inputs, *sides):
    """For each side, its CPU ms and its faces, in a frame of `inputs`."""
    totals = np.sum([[side(item) for side in sides] for item in inputs], axis=0)
    return totals * (1e3, 1) / sum(item.frames for item in inputs)


def beside(ours_ms, theirs_ms):
    return f"{ours_ms:.2f} ({theirs_ms / ours_ms:.2f})"


@cache
def warm_analyzer():
    analyzer = risorius.Analyzer()
    analyzer.warm_up()
    return analyzer


def _time(clip, analyze, cpu_s):
    for number, data in enumerate(clip.warm_up):
        analyze(data, number / FPS)
    started = cpu_s()
    numbered = enumerate(clip.pictures, len(clip.warm_up))
    faces = sum(len(analyze(data, number / FPS)["faces"]) for number, data in numbered)
    return cpu_s() - started, faces

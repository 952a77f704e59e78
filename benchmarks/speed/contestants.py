"""The ways to analyse a clip. Each returns the CPU seconds spent and the number of faces found."""

import json
import time
from contextlib import closing
from pathlib import Path

from websockets.sync.client import connect

import risorius
from benchmarks.speed.media import FPS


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
    with connect(service.stream_url(query), proxy=None) as socket:
        socket.recv()

        def analyze(data, timestamp):
            socket.send(json.dumps({"type": "frame", "timestamp": timestamp}))
            socket.send(data)
            return json.loads(socket.recv())

        return _time(clip, analyze, service.cpu_s)


def rest(service, clip, outputs=""):
    with closing(service.connect()) as connection:

        def analyze(data, timestamp):
            connection.request("POST", f"/v1/analyze?outputs={outputs}", data)
            return json.load(connection.getresponse())

        return _time(clip, analyze, service.cpu_s)


def video_to_csv(analyzer, path, outputs=""):
    table = Path(path).with_suffix(".csv")
    table.unlink(missing_ok=True)
    started = time.process_time()
    risorius.analyze(path, analyzer=analyzer, outputs=outputs).save(table)
    spent_s = time.process_time() - started
    header, *rows = (line.split(",") for line in table.read_text().splitlines())
    return spent_s, sum(int(row[header.index("success")]) for row in rows)


def _time(clip, analyze, cpu_s):
    for number, data in enumerate(clip.warm_up):
        analyze(data, number / FPS)
    started = cpu_s()
    numbered = enumerate(clip.pictures, len(clip.warm_up))
    faces = sum(len(analyze(data, number / FPS)["faces"]) for number, data in numbered)
    return cpu_s() - started, faces

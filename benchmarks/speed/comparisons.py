"""CPU time against MediaPipe's and onnxruntime's, the two sides taking turns on one core."""

import os
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

import risorius
from benchmarks.service import running_service
from benchmarks.speed import contestants
from benchmarks.speed.media import FPS
from risorius.decode import decode_picture
from risorius.runtime import load_network


def networks(media, oracle):
    yield "Network", "Ours, ms", "onnxruntime, ms", "Ratio"
    for name, side in (("mesh", 192), ("detector_short", 128), ("detector_full", 192)):
        picture = decode_picture(media.one_face(640, 480)[0].pictures[0])
        image = cv2.resize(picture, (side, side))[None]
        ours = load_network(name)
        with patch.dict(os.environ, RISORIUS_RUNTIME="onnxruntime"):
            theirs = load_network(name)
        rounds = [[_median_ms(network, image) for network in (ours, theirs)] for _ in range(5)]
        ours_ms, theirs_ms = np.median(rounds, axis=0)
        yield name, f"{ours_ms:.2f}", f"{theirs_ms:.2f}", f"{theirs_ms / ours_ms:.1f}"


def frames(media, oracle):
    cases = {
        "640x480, one face": partial(media.one_face, 640, 480),
        "720p, one face": partial(media.one_face, 1280, 720),
        "1080p, one face": partial(media.one_face, 1920, 1080),
        "640x480, four faces": partial(media.four_faces, 640, 480),
        "1080p, four faces": partial(media.four_faces, 1920, 1080),
        "640x480, no face": partial(media.no_face, 640, 480),
        "1080p, no face": partial(media.no_face, 1920, 1080),
        "Photos as given": partial(media.photos, 20),
        "Photos, 3 megapixels": partial(media.photos, 4, (2000, 1500)),
        "Photos, 12 megapixels": partial(media.photos, 2, (4000, 3000)),
    }
    analyzer = _warm_analyzer()
    sides = partial(contestants.python, analyzer), partial(contestants.mediapipe, oracle)
    yield "Input", "Ours, ms", "MediaPipe, ms", "Ratio", "Faces a frame, ours", "MediaPipe's"
    for name, make_clips in cases.items():
        clips = make_clips()
        count = sum(len(clip.pictures) for clip in clips)
        (ours_s, our_faces), (theirs_s, their_faces) = _take_turns(clips, *sides) / count
        times = f"{1e3 * ours_s:.2f}", f"{1e3 * theirs_s:.2f}", f"{theirs_s / ours_s:.2f}"
        yield name, *times, f"{our_faces:.2f}", f"{their_faces:.2f}"


def interfaces(media, oracle):
    analyzer = _warm_analyzer()
    clips = media.one_face(640, 480)
    stills = [replace(clip, still=True) for clip in clips]
    count = sum(len(clip.pictures) for clip in clips)
    extras = [output for output in analyzer.outputs if output != "aus"]
    choices = {"AUs": "", **{f"+ {name}": name for name in extras}, "All": ",".join(extras)}
    baseline = partial(contestants.mediapipe, oracle)
    with running_service() as service, tempfile.TemporaryDirectory() as folder:
        videos = [_write_video(clip, Path(folder, f"{n}.mp4")) for n, clip in enumerate(clips)]
        columns = {
            "Python": (clips, partial(contestants.python, analyzer), baseline),
            "WebSocket": (clips, partial(contestants.websocket, service), baseline),
            "REST": (stills, partial(contestants.rest, service), baseline),
            "Video to CSV": (
                videos,
                partial(contestants.video_to_csv, analyzer),
                partial(oracle, "time_video"),
            ),
        }
        cells = []
        for inputs, ours, theirs in columns.values():
            sides = [partial(ours, outputs=outputs) for outputs in choices.values()]
            *ours_ms, theirs_ms = 1e3 * _take_turns(inputs, *sides, theirs)[:, 0] / count
            cells.append([f"{ms:.2f} ({theirs_ms / ms:.2f})" for ms in ours_ms])
            cells[-1].append(f"{theirs_ms:.2f}")
    yield "Outputs: ms (ratio)", *columns
    yield from zip([*choices, "MediaPipe"], *cells, strict=True)


def shrinking(media, oracle):
    """What decoding at reduced size does to the AUs, beside how much they move anyway."""
    analyzer = risorius.Analyzer()

    def aus(pictures):
        stream = analyzer.stream(smoothing=False)
        results = (stream.process(picture, n / FPS) for n, picture in enumerate(pictures))
        return np.array([list(face["aus"].values()) for r in results for face in r["faces"]])

    yield "Frames", "Mean change in AUs", "99th percentile", "Mean change between frames"
    for name, size in (("720p", (1280, 720)), ("1080p", (1920, 1080))):
        clips = [clip.pictures[:20] for clip in media.one_face(*size)]
        full = [aus(map(decode_picture, clip)) for clip in clips]
        change = np.abs(np.concatenate([aus(clip) for clip in clips]) - np.concatenate(full))
        motion = np.abs(np.concatenate([np.diff(values, axis=0) for values in full]))
        figures = change.mean(), np.percentile(change, 99), motion.mean()
        yield name, *(f"{figure:.3f}" for figure in figures)


def _take_turns(inputs, *sides):
    """For each side, its CPU seconds and faces over all inputs."""
    return np.sum([[side(item) for side in sides] for item in inputs], axis=0)


def _warm_analyzer():
    analyzer = risorius.Analyzer()
    analyzer.warm_up()
    return analyzer


def _median_ms(network, image):
    spent_s = []
    for _ in range(15):
        started = time.process_time()
        network(image)
        spent_s.append(time.process_time() - started)
    return 1e3 * np.median(spent_s)


def _write_video(clip, path):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), FPS, (640, 480))
    for data in clip.pictures:
        writer.write(decode_picture(data))
    writer.release()
    return str(path)

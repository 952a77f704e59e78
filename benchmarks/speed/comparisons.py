"""CPU time against MediaPipe's and onnxruntime's, the two sides taking turns on one core."""

import os
import time
from functools import partial
from unittest.mock import patch

import cv2
import numpy as np

from benchmarks.service import running_service
from benchmarks.speed import contestants
from benchmarks.speed.contestants import beside, mediapipe_video, take_turns, warm_analyzer
from benchmarks.speed.films import filmed
from benchmarks.speed.media import FPS
from risorius.decode import decode_picture
from risorius.files.tables.formats import Format
from risorius.runtime import load_network

_AGAINST_MEDIAPIPE = "Ours, ms", "MediaPipe, ms", "Ratio", "Faces a frame, ours", "MediaPipe's"


def networks(media, oracle):
    yield "Network", "Ours, ms", "onnxruntime, ms", "Ratio"
    for name, side in (("mesh", 192), ("detector_short", 128), ("detector_full", 192)):
        picture = decode_picture(media.one_face(640, 480)[0].pictures[0])
        image = cv2.resize(picture, (side, side))[None]
        ours = load_network(name, rounded=name != "detector_short")  # As in a video.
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
    yield "Input", *_AGAINST_MEDIAPIPE
    for name, make_clips in cases.items():
        yield name, *_against_mediapipe(make_clips(), oracle)


def footage(media, oracle):
    """The same on the further folders."""
    yield "Input", *_AGAINST_MEDIAPIPE
    named = {media.videos_name, media.photos_name}
    for other in media.others:
        videos, photos = other.videos_name, other.photos_name
        if videos not in named:
            yield f"{videos}, as filmed", *_against_mediapipe(other.as_filmed(), oracle)
            for name, size in (("640x480", (640, 480)), ("1080p", (1920, 1080))):
                yield f"{videos}, {name}", *_against_mediapipe(other.one_face(*size), oracle)
        if photos not in named:
            yield f"{photos}, photos", *_against_mediapipe(other.photos(20), oracle)
        named |= {videos, photos}


def interfaces(media, oracle):
    """Each output on the first footage, and AUs alone on the second."""
    analyzer = warm_analyzer()
    extras = [output for output in analyzer.outputs if output != "aus"]
    choices = {"AUs": "", **{f"+ {name}": name for name in extras}, "All": ",".join(extras)}
    second = media.second
    yield "Outputs: ms (ratio)", "Python", "WebSocket", "REST", "Video to CSV"
    with running_service() as service:
        rows = partial(_interface_rows, service, oracle)
        clips = media.one_face(640, 480)
        yield from rows(clips, [clip.as_photos(clip.frames // 2 + 1) for clip in clips], choices)
        if second is not media:
            name = f"AUs, {second.videos_name} and {second.photos_name}"
            yield next(rows(second.one_face(640, 480), second.photos(20), {name: ""}))


def formats(media, oracle):
    analyzer = warm_analyzer()
    kinds = Format.CSV, Format.PARQUET, Format.OPENFACE, Format.JSONL
    choices = {"AUs": "", "All": analyzer.outputs}
    sides = [
        partial(contestants.video, analyzer, outputs=outputs, format=kind)
        for outputs in choices.values()
        for kind in kinds
    ]
    clip = media.second.one_face(640, 480)[0]
    with filmed([clip], 1) as [first]:
        contestants.video(analyzer, first, format=Format.PARQUET)  # Imports pyarrow.
    with filmed([clip], 10 * clip.frames) as films:
        *ours_ms, theirs_ms = take_turns(films, *sides, partial(mediapipe_video, oracle))[:, 0]
    yield "Video to a table: ms (ratio)", "CSV", "Parquet", "OpenFace", "JSON Lines"
    for name, row in zip(choices, np.reshape(ours_ms, (len(choices), -1)), strict=True):
        yield name, *(beside(ms, theirs_ms) for ms in row)


def shrinking(media, oracle):
    """What decoding at reduced size does to the AUs, beside how much they move anyway."""
    analyzer = warm_analyzer()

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


def _against_mediapipe(clips, oracle):
    sides = partial(contestants.python, warm_analyzer()), partial(contestants.mediapipe, oracle)
    (ours_ms, our_faces), (theirs_ms, their_faces) = take_turns(clips, *sides)
    return [f"{x:.2f}" for x in (ours_ms, theirs_ms, theirs_ms / ours_ms, our_faces, their_faces)]


def _interface_rows(service, oracle, clips, photos, choices):
    analyzer, baseline = warm_analyzer(), partial(contestants.mediapipe, oracle)
    cells = []
    with filmed(clips, 2 * clips[0].frames) as films:
        for inputs, ours, theirs in (
            (clips, partial(contestants.python, analyzer), baseline),
            (clips, partial(contestants.websocket, service), baseline),
            (photos, partial(contestants.rest, service), baseline),
            (films, partial(contestants.video, analyzer), partial(mediapipe_video, oracle)),
        ):
            sides = [partial(ours, outputs=outputs) for outputs in choices.values()]
            *ours_ms, theirs_ms = take_turns(inputs, *sides, theirs)[:, 0]
            cells.append([*(beside(ms, theirs_ms) for ms in ours_ms), f"{theirs_ms:.2f}"])
    yield from zip([*choices, "MediaPipe"], *cells, strict=True)


def _median_ms(network, image):
    spent_s = []
    for _ in range(15):
        started = time.process_time()
        network(image)
        spent_s.append(time.process_time() - started)
    return 1e3 * np.median(spent_s)

"""What sending only the region that a stream asks for saves, and what it does to the AUs.

python -m benchmarks.regions VIDEOS

VIDEOS holds clips of one person each. They are placed in a 720p frame and moved about in it.
"""

import argparse
import time
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

import risorius
from risorius.decode import read_video

FPS, SIZE = 30, (1280, 720)
# Sideways, in heights of the face, at each time in seconds.
MOVEMENTS = {
    "As filmed": lambda s: 0.0,
    "Swaying, up to 1.6 faces a second": lambda s: 0.5 * np.sin(np.pi * s),
    "Darting, 4 faces a second": lambda s: np.interp(
        s, [0.7, 0.95, 1.8, 2.05], [-0.5, 0.5, 0.5, -0.5]
    ),
    "Darting, 8 faces a second": lambda s: np.interp(
        s, [0.7, 0.85, 1.8, 1.95], [-0.6, 0.6, 0.6, -0.6]
    ),
}


def staged(clip, box, face_px, movement, noise):
    scale = face_px / box[3]
    for number, image in enumerate(clip):
        x = SIZE[0] / 2 + face_px * movement(number / FPS) - scale * (box[0] + box[2] / 2)
        y = SIZE[1] / 2 - scale * (box[1] + box[3] / 2)
        matrix = np.array([[scale, 0, x], [0, scale, y]])
        frame = cv2.warpAffine(image, matrix, SIZE, borderValue=(110, 120, 130))
        yield cv2.add(frame, noise[number % 64 :][: SIZE[1]])


def encoded(image):
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def cut(frame, asked):
    (x, y, width, height), shrink = asked["region"], asked["region_shrink"]
    size = width // shrink, height // shrink
    return cv2.resize(frame[y : y + height, x : x + width], size, interpolation=cv2.INTER_AREA)


def compare(analyzer, frames, lag):
    """For each frame and side: the result, the bytes sent and the CPU seconds."""
    streams = [analyzer.stream(regions=regions, smoothing=False) for regions in (True, False)]
    rows = []
    for number, frame in enumerate(frames):
        asked = rows[-lag][0][0] if number >= lag else {"region": None}
        whole, region = encoded(frame), asked["region"]
        sent = (encoded(cut(frame, asked)) if region else whole, region), (whole, None)
        rows.append([])
        for stream, (data, where) in zip(streams, sent, strict=True):
            started = time.process_time()
            result = stream.process(data, number / FPS, region=where)
            rows[-1].append((result, len(data), time.process_time() - started))
    return rows


def summary(rows):
    pairs = [(ours[0]["faces"], theirs[0]["faces"]) for ours, theirs in rows]
    trusted = [(a[0], b[0]) for a, b in pairs if a and b and "out_of_region" not in a[0]["flags"]]
    change = np.abs([[a["aus"][au] - b["aus"][au] for au in a["aus"]] for a, b in trusted])
    ours, theirs = np.sum([[side[1:] for side in row] for row in rows], axis=0)
    return (
        f"{change.mean():.3f}",
        f"{np.percentile(change, 99):.2f}",
        f"{change.max():.2f}",
        f"{1 - len(trusted) / sum(bool(b) for _, b in pairs):.1%}",
        str(sum(a[0]["id"] != b[0]["id"] for a, b in pairs if a and b)),
        *(f"{share:.0%}" for share in ours / theirs),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("videos", type=Path)
    parser.add_argument("--lag", type=int, default=4, help="frames that a client has under way")
    parser.add_argument("--clips", type=int, default=10)
    arguments = parser.parse_args()
    paths = sorted(arguments.videos.glob("[!.]*"))[: arguments.clips]
    clips = [[frame.image for frame in islice(read_video(path), 75)] for path in paths]
    analyzer = risorius.Analyzer()
    analyzer.warm_up()
    boxes = [analyzer.analyze(clip[0])["faces"][0]["box"] for clip in clips]
    noise = np.random.default_rng(0).integers(0, 7, (SIZE[1] + 64, SIZE[0], 1), np.uint8)
    noise = noise.repeat(3, axis=2)
    print(
        "| Head | Mean change in AUs | 99th percentile | Largest | Frames flagged or left out "
        "| Wrong ids | Bytes | CPU time |"
    )
    for name, movement in MOVEMENTS.items():
        rows = []
        for number, (clip, box) in enumerate(zip(clips, boxes, strict=True)):
            frames = staged(clip, box, (340, 180)[number % 2], movement, noise)
            rows += compare(analyzer, frames, arguments.lag)
        print(f"| {' | '.join([name, *summary(rows)])} |")


if __name__ == "__main__":
    main()

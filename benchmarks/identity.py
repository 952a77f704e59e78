"""How often face ids are right through crossings, losses, cuts and posters, on composed clips.

python -m benchmarks.identity VIDEOS

VIDEOS holds one clip of 75 frames or more for each person, all from one studio, as GRID's are.
"""

import argparse
from collections import defaultdict
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from risorius.decode import read_video
from risorius.faces import FaceFinder, Tracker
from risorius.pipeline.resemblance import traits_in

FPS = 25
OVAL = cv2.ellipse(np.zeros((150, 120), np.uint8), (60, 75), (56, 74), 0, 0, 360, 1, -1) > 0
APART_PX = 110


def track(finder, images, max_faces=1, pause_s=0):
    """Each frame's faces. `pause_s` passes halfway."""
    tracker = Tracker(finder, max_faces, traits=traits_in)
    times = [i / FPS + pause_s * (2 * i >= len(images)) for i in range(len(images))]
    return [tracker.update(image, time) for image, time in zip(images, times, strict=True)]


def same_id(finder, images, pause_s=0):
    """Whether the first and last frames have the same id; None if either has no face."""
    first, *_, last = track(finder, images, 1, pause_s)
    return first[0].id == last[0].id if first and last else None


def heads(finder, clip):
    box = finder.find(clip[0])[0].box
    scale, (x, y) = 100 / box.side, box.centre
    matrix = np.array([[scale, 0, 60 - scale * x], [0, scale, 85 - scale * y]])
    return [cv2.warpAffine(i, matrix, (120, 150), borderMode=cv2.BORDER_REPLICATE) for i in clip]


def crossing_is_right(finder, front, back, n_frames, drop_px, max_faces):
    places = np.linspace(20, 340, n_frames).astype(int)
    images = np.full((n_frames, 270, 480, 3), (120, 110, 100), np.uint8)
    for image, x, near, far in zip(images, places, front, back, strict=False):
        image[50 + drop_px : 200 + drop_px, 360 - x : 480 - x][OVAL] = far[OVAL]
        image[50:200, x : x + 120][OVAL] = near[OVAL]
    people = defaultdict(set)
    for x, faces in zip(places + 60, track(finder, images, max_faces), strict=True):
        for face in faces if abs(2 * x - 480) > APART_PX else ():
            people[face.id].add((face.box.centre[0] < 240) == (x < 240))
    unmixed = all(len(seen) == 1 for seen in people.values())
    return unmixed and (len(people) == 2 if max_faces == 2 else bool(people))


def interruptions(finder, clip):
    x, y, width, height = map(round, finder.find(clip[0])[0].box)
    empty = clip[0].copy()
    empty[max(y - 40, 0) : y + height + 20, max(x - 30, 0) : x + width + 30] = clip[0][10, 10]
    hand = y + height // 2, (45, 80), (120, 150, 200)
    yield "A blackout of 0.4 s", clip[:10] + [0 * clip[0]] * 10 + clip[20:30]
    yield "Away for 2 s", clip[:10] + [empty] * 50 + clip[60:70]
    yield (
        "A hand-sized patch passes",
        [
            cv2.ellipse(image.copy(), (14 * i - 50, hand[0]), hand[1], 0, 0, 360, hand[2], -1)
            for i, image in enumerate(clip[:40])
        ],
    )
    yield (
        "Exposure falls to 55%",
        clip[:6] + [cv2.convertScaleAbs(i, alpha=0.55) for i in clip[6:12]],
    )


def beside_a_portrait(finder, clip, portrait, rng):
    """Whether the speaker is measured from 1.2 s after they come, or at once after a loss."""
    height, width = clip[0].shape[:2]
    for scale in (0.6, 1.2):
        wall = np.full((round(1.2 * height), round(2.2 * width), 3), 128, np.uint8)
        hung = cv2.resize(portrait, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        wall[: len(hung), -hung.shape[1] :] = hung
        grain = rng.integers(0, 8, (5, *wall.shape), np.uint8)
        walls = [cv2.add(wall, grain[i % 5]) for i in range(60)]
        both = [image.copy() for image in walls]
        for image, frame in zip(both, clip, strict=False):
            image[:height, :width] = frame
        for name, images, start in (
            ("Hidden for a frame", [*both[:35], walls[35], *both[36:45]], 36),
            ("Arrives late", walls[:12] + both[12:50], 42),
        ):
            frames = track(finder, images)[start:]
            right = all(faces and faces[0].box.centre[0] < width for faces in frames)
            yield f"{name}, beside a {'smaller' if scale < 1 else 'larger'} portrait", right


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("videos", type=Path)
    paths = sorted(parser.parse_args().videos.glob("[!.]*"))
    clips = [[frame.image for frame in islice(read_video(path), 75)] for path in paths]
    finder = FaceFinder()
    cut_out = [heads(finder, clip) for clip in clips]
    scores = defaultdict(list)
    pairs = [(i, (i + step) % len(clips)) for step in (1, 3) for i in range(len(clips))]
    for n, (a, b) in enumerate(pairs):
        path = cut_out[a], cut_out[b], (40, 70)[n % 2], (0, 25, 0, 45)[n % 4]
        for max_faces in (2, 1):
            right = crossing_is_right(finder, *path, max_faces)
            scores[f"Crossing, at most {max_faces}"].append(right)
        for black in (0, 4):
            images = clips[a][30:36] + [0 * clips[a][0]] * black + clips[b][:6]
            scores[f"Cut through {black} black frames"].append(same_id(finder, images) is False)
        black = [0 * clips[a][0]] * 2
        images = clips[a][30:36] + black + clips[b][:6]
        scores["Another person a minute later"].append(same_id(finder, images, 60) is False)
    for number, clip in enumerate(clips):
        for name, images in interruptions(finder, clip):
            scores[name].append(same_id(finder, images) is True)
        moved = [cv2.convertScaleAbs(np.roll(i, 50, axis=1)[20:], alpha=0.7) for i in clip[40:46]]
        images = [image[20:] for image in clip[:6]] + [0 * moved[0]] * 2 + moved
        scores["Back a minute later, elsewhere and dimmer"].append(
            same_id(finder, images, 60) is True
        )
        portrait = clips[number - 1][0]
        for name, right in beside_a_portrait(finder, clip, portrait, np.random.default_rng(number)):
            scores[name].append(right)
    for name, results in scores.items():
        print(f"| {name} | {sum(results)} of {len(results)} |")


if __name__ == "__main__":
    main()

"""How many faces are found in galleries, wide shots and rolled pictures, and at what cost.

python -m benchmarks.finding PORTRAITS NO_FACES [PHOTOS ...]

PORTRAITS holds square portraits, as the London set's are, and NO_FACES pictures without a face.
Each folder of PHOTOS, which may be of any kind, gives further galleries and rolls.
"""

import argparse
import time
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

import risorius

GALLERIES = [
    (1280, 720, 3),
    (1280, 720, 4),
    (1920, 1080, 3),
    (1920, 1080, 4),
    (1920, 1080, 5),
    (1920, 1080, 7),
    (3840, 2160, 7),
]
EYE_SPAN_PX = 20


def eye_span(analyzer, portrait):
    points = np.array(analyzer.analyze(portrait, outputs="landmarks")["faces"][0]["landmarks"])
    return np.linalg.norm(points[[33, 133]].mean(axis=0) - points[[263, 362]].mean(axis=0))


def resized(picture, factor):
    return cv2.resize(picture, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


def as_portraits(analyzer, folder):
    """Each photo's lone face amid a square that is eight eye spans wide. Profiles are left out."""
    for path in sorted(folder.rglob("*.jpg")):
        photo = cv2.imread(str(path))
        faces = analyzer.analyze(photo, max_faces=2)["faces"]
        if len(faces) == 1 and abs(faces[0]["pose"]["yaw"]) < 30:
            span, (x, y, width, height) = eye_span(analyzer, photo), faces[0]["box"]
            half = round(4 * span)
            shift = np.float32([[1, 0, half - x - width // 2], [0, 1, half - y - height // 2]])
            yield cv2.warpAffine(photo, shift, (2 * half, 2 * half), borderValue=(40,) * 3), span


def gallery(people, width, height, n):
    """Each head fills its tile, or has its eyes `EYE_SPAN_PX` apart if that makes it larger."""
    picture = np.full((height, width, 3), 40, np.uint8)
    across, down, centres = width // n, height // n, []
    for place, (portrait, span) in enumerate(islice(people, n * n)):
        small = resized(portrait, max(down / len(portrait), EYE_SPAN_PX / span))
        tile = cv2.getRectSubPix(small, (across - 4, down - 4), (len(small) / 2,) * 2)
        x, y = place % n * across, place // n * down
        picture[y : y + down - 4, x : x + across - 4] = tile
        centres.append((x + across / 2, y + down / 2))
    return picture, centres


def wide_shot(people, background, width, height, count, rng):
    picture, centres = cv2.resize(background, (width, height)), []
    while len(centres) < count:
        portrait, span = next(people)
        small = resized(portrait, EYE_SPAN_PX / span)
        x, y = rng.integers(0, (width - len(small), height - len(small)))
        centre = x + len(small) / 2, y + len(small) / 2
        if all(np.abs(np.subtract(centre, other)).max() > 170 for other in centres):
            picture[y : y + len(small), x : x + len(small)] = small
            centres.append(centre)
    return picture, centres


def report(analyzer, name, scenes, max_faces=64):
    hits = total = extra = seconds = 0
    for picture, centres in scenes:
        jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
        began = time.process_time()
        faces = analyzer.analyze(jpeg, max_faces=max_faces)["faces"]
        seconds += time.process_time() - began
        boxes = [face["box"] for face in faces]
        found = sum(
            any(x < cx < x + w and y < cy < y + h for x, y, w, h in boxes) for cx, cy in centres
        )
        hits, total, extra = hits + found, total + len(centres), extra + len(faces) - found
    print(f"| {name} | {hits} of {total} | {extra} false | {1000 * seconds / len(scenes):.0f} ms |")


def rolled(picture, degrees):
    matrix = cv2.getRotationMatrix2D((len(picture) / 2 - 0.5,) * 2, -degrees, 1)
    flags, border = cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
    return cv2.warpAffine(picture, matrix, picture.shape[:2], flags=flags, borderMode=border)


def far_away(portrait):
    """Half as large, in a frame of about 800 by 500."""
    grey = (200, 200, 200)
    small = cv2.pyrDown(portrait)
    return cv2.copyMakeBorder(small, 140, 140, 300, 300, cv2.BORDER_CONSTANT, value=grey)


def report_rolls(analyzer, name, portraits, angles, frame=lambda portrait: portrait):
    upright = [analyzer.analyze(frame(portrait))["faces"][0] for portrait in portraits]
    for degrees in angles:
        changes, true_rolls = [], 0
        for portrait, plain in zip(portraits, upright, strict=True):
            for face in analyzer.analyze(frame(rolled(portrait, degrees)))["faces"]:
                changes.append(max(abs(face["aus"][au] - plain["aus"][au]) for au in plain["aus"]))
                error = face["pose"]["roll"] - plain["pose"]["roll"] - degrees
                true_rolls += abs((error + 180) % 360 - 180) < 3
        print(
            f"| {name}, rolled by {degrees} | {true_rolls} of {len(portraits)} at the true roll | "
            f"{sum(c <= 0.3 for c in changes)} with all AUs within 0.3 | worst {max(changes):.2f} |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("portraits", type=Path)
    parser.add_argument("no_faces", type=Path)
    parser.add_argument("photos", type=Path, nargs="*")
    arguments = parser.parse_args()
    analyzer, rng = risorius.Analyzer(), np.random.default_rng(0)
    analyzer.warm_up()
    portraits = [
        cv2.pyrDown(cv2.imread(str(p))) for p in sorted(arguments.portraits.rglob("*.jpg"))
    ]
    people = cycle([(portrait, eye_span(analyzer, portrait)) for portrait in portraits])
    empty = [cv2.imread(str(path)) for path in sorted(arguments.no_faces.glob("*.jpg"))]
    casts = {folder: cycle(as_portraits(analyzer, folder)) for folder in arguments.photos}
    for folder, cast in ({arguments.portraits: people} | casts).items():
        for width, height, n in GALLERIES:
            scenes = [gallery(cast, width, height, n) for _ in range(100 // n**2)]
            report(analyzer, f"{folder.name}: {n}x{n} gallery, {width}x{height}", scenes)
    for width, height, count in ((640, 480, 2), (1920, 1080, 12), (3840, 2160, 25)):
        scenes = [wide_shot(people, e, width, height, count, rng) for e in empty]
        report(analyzer, f"Eyes 20 px apart, {width}x{height}", scenes)
    alone = [wide_shot(people, e, 1920, 1080, 1, rng) for e in empty]
    report(analyzer, "One such face, max_faces 1", alone, 1)
    for zoom in (1, 3, 6):
        scenes = [(cv2.resize(e, None, fx=zoom, fy=zoom), []) for e in empty]
        report(analyzer, f"No face, enlarged {zoom} times", scenes)
    report_rolls(analyzer, "Near", portraits[::5], (3, 14, 20, 30, 45, 90, 120, 180, -135, -70))
    report_rolls(analyzer, "Far", portraits[::5], (30, 90, 180, -135, -70), far_away)
    for folder, cast in casts.items():
        others = [portrait for portrait, _ in islice(cast, 50)]
        report_rolls(analyzer, folder.name, others, (45, 90, 180, -110))


if __name__ == "__main__":
    main()

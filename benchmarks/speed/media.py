"""The user's videos and photos, made into the JPEG frames that cameras of each size would send."""

import sys
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import cycle, islice

import cv2
import numpy as np

from risorius.decode import PICTURE_SUFFIXES, VIDEO_SUFFIXES, decode_picture, read_video
from risorius.faces import FaceFinder

FPS = 30
WARM_UP_FRAMES = 3
_JPEG_QUALITY = 85
# Enlarged footage is smoother than a sensor's, and would decode too quickly without this.
_NOISE_GREY_LEVELS = 2.0


@dataclass(frozen=True)
class Clip:
    """One round of a comparison. Each side starts a new stream and first sees `warm_up`."""

    warm_up: list[bytes]
    pictures: list[bytes]
    still: bool = False
    max_faces: int = 1

    @property
    def frames(self):
        return len(self.pictures)

    def as_photos(self, count=None):
        return replace(self, warm_up=self.warm_up[:1], pictures=self.pictures[:count], still=True)


def find_pictures(folder):
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in PICTURE_SUFFIXES)
    return paths or sys.exit(f"error: there are no pictures in {folder}")


def spread(items, count):
    """`count` of them, from all over the list."""
    return [
        items[n * len(items) // count if count < len(items) else n % len(items)]
        for n in range(count)
    ]


@dataclass(frozen=True)
class Sizes:
    rounds: int
    frames: int  # Of each clip.
    long_frames: int
    study_clips: int


class Media:
    """One folder of videos and one of photos. `others` are further ones, to compare with."""

    def __init__(self, videos, photos, no_face, sizes, others=()):
        self.paths = sorted(p for p in videos.rglob("[!.]*") if p.suffix.lower() in VIDEO_SUFFIXES)
        if not self.paths:
            sys.exit(f"error: there are no videos in {videos}")
        self.videos_name, self.photos_name = videos.name, photos.name
        self.sizes, self.others = sizes, list(others)
        self._rounds, self._frames = sizes.rounds, sizes.frames + WARM_UP_FRAMES
        self._photos = find_pictures(photos)
        self._scenes = [
            decode_picture(path.read_bytes())
            for path in islice(cycle(find_pictures(no_face)), sizes.rounds)
        ]
        self.one_face, self.gallery = cache(self._one_face), cache(self._gallery)

    @property
    def second(self):
        """The next footage, or this if there is no other."""
        return self.others[0] if self.others else self

    @cached_property
    def _videos(self):
        return [_read(path, self._frames) for path in spread(self.paths, self._rounds + 3)]

    def as_filmed(self):
        return [_clip(video) for video in self._videos[: self._rounds]]

    def _one_face(self, width, height):
        """Each video at the frame's full height, with scenery on both sides."""
        clips = []
        for video, scene in zip(self._videos, self._scenes, strict=False):
            backdrop = cv2.resize(scene, (width, height))
            clips.append(_clip(_place(image, backdrop) for image in video))
        return clips

    def four_faces(self, width, height):
        tile = cv2.resize(self._scenes[0], (width // 2, height // 2))

        def mosaic(images):
            tiles = [_place(image, tile) for image in images]
            return np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])])

        groups = (self._videos[first : first + 4] for first in range(self._rounds))
        return [_clip(map(mosaic, zip(*group, strict=True)), max_faces=4) for group in groups]

    def _gallery(self, side, width, height):
        """A call with `side` by `side` people. A frame costs many faces' time, so it is short."""
        count = WARM_UP_FRAMES + max(self.sizes.frames // 6, 1)
        tile = np.zeros((height // side, width // side, 3), np.uint8)
        frames = np.zeros((count, height, width, 3), np.uint8)
        finder = FaceFinder()
        for seat, path in enumerate(spread(self.paths, side * side)):
            top, left = np.multiply(divmod(seat, side), tile.shape[:2])
            images = _read(path, count)
            view = _around_the_face(finder, images[0])
            tiles = [_place(image[view], tile) for image in images]
            frames[:, top : top + tile.shape[0], left : left + tile.shape[1]] = tiles
        return _clip(frames, max_faces=side * side)

    def no_face(self, width, height):
        """A slow pan across each scene."""
        wide = (cv2.resize(scene, (width + self._frames, height)) for scene in self._scenes)
        return [_clip(scene[:, x : x + width] for x in range(self._frames)) for scene in wide]

    def photos(self, count, size=None):
        """`count` photos a round: as they are, or enlarged to `size`."""
        paths = iter(spread(self._photos, count * self._rounds))
        clips = []
        for scene in self._scenes:
            pictures = [path.read_bytes() for path in islice(paths, count)]
            if size:
                backdrop = cv2.resize(scene, size)
                placed = (_place(decode_picture(data), backdrop) for data in pictures)
                pictures = [_film(image, number) for number, image in enumerate(placed)]
            clips.append(Clip(pictures[:1], pictures, still=True))
        return clips


def _read(path, count):
    frames = [frame.image for frame in islice(read_video(path), count)]
    return list(islice(cycle(frames + frames[::-1]), count))


def _around_the_face(finder, image):
    """As a webcam frames it: half as high as the picture."""
    for face in finder.find(image):
        (x, y), side = face.box.centre, face.box.side
        spans = (y, side), (x, 1.7 * side)
        return tuple(slice(max(round(at - half), 0), round(at + half)) for at, half in spans)
    return np.s_[:]


def _place(image, backdrop):
    height, width = backdrop.shape[:2]
    scale = min(height / image.shape[0], width / image.shape[1])
    fitted = cv2.resize(image, (int(image.shape[1] * scale), int(image.shape[0] * scale)))
    top, left = (height - fitted.shape[0]) // 2, (width - fitted.shape[1]) // 2
    frame = backdrop.copy()
    frame[top : top + fitted.shape[0], left : left + fitted.shape[1]] = fitted
    return frame


def _clip(images, max_faces=1):
    frames = [_film(image, number) for number, image in enumerate(images)]
    return Clip(frames[:WARM_UP_FRAMES], frames[WARM_UP_FRAMES:], max_faces=max_faces)


def _film(image, number):
    height, width = image.shape[:2]
    noise = _noise(height + 64, width)[number % 64 :][:height]
    noisy = cv2.add(image, noise, dtype=cv2.CV_8U)
    return cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


@cache
def _noise(height, width):
    grey = np.random.default_rng(0).normal(0, _NOISE_GREY_LEVELS, (height, width, 1))
    return grey.round().astype(np.int8).repeat(3, axis=2)

"""The user's videos and photos, made into the JPEG frames that cameras of each size would send."""

import sys
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice

import cv2
import numpy as np

from risorius.decode import PICTURE_SUFFIXES, decode_picture, read_video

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


def find_pictures(folder):
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in PICTURE_SUFFIXES)
    return paths or sys.exit(f"error: there are no pictures in {folder}")


class Media:
    def __init__(self, videos, photos, no_face, *, rounds, frames):
        paths = sorted(path for path in videos.glob("[!.]*") if path.is_file())
        if not paths:
            sys.exit(f"error: there are no videos in {videos}")
        self._rounds, self._frames = rounds, frames + WARM_UP_FRAMES
        self._videos = [self._read(path) for path in islice(cycle(paths), rounds + 3)]
        self._photos = find_pictures(photos)
        self._scenes = [
            decode_picture(path.read_bytes())
            for path in islice(cycle(find_pictures(no_face)), rounds)
        ]
        self.one_face = cache(self._one_face)

    def _read(self, path):
        frames = [frame.image for frame in islice(read_video(path), self._frames)]
        return list(islice(cycle(frames + frames[::-1]), self._frames))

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

    def no_face(self, width, height):
        """A slow pan across each scene."""
        wide = (cv2.resize(scene, (width + self._frames, height)) for scene in self._scenes)
        return [_clip(scene[:, x : x + width] for x in range(self._frames)) for scene in wide]

    def photos(self, count, size=None):
        """`count` photos a round: as they are, or enlarged to `size`."""
        stride = max(len(self._photos) // (count * self._rounds), 1)
        paths = cycle(self._photos[::stride])
        clips = []
        for scene in self._scenes:
            pictures = [path.read_bytes() for path in islice(paths, count)]
            if size:
                backdrop = cv2.resize(scene, size)
                placed = (_place(decode_picture(data), backdrop) for data in pictures)
                pictures = [_film(image, number) for number, image in enumerate(placed)]
            clips.append(Clip(pictures[:1], pictures, still=True))
        return clips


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

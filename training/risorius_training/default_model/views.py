"""Each real face again, as other cameras, lights and mishaps would show it."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from risorius.arrays import Floats
from risorius.decode import decode_picture
from risorius_training.default_model.shards import Shard, read_jpegs, read_rows
from risorius_training.default_model.stills import OUTLINE
from risorius_training.pool import run_all
from risorius_training.rendering import spoils
from risorius_training.rendering.camera import Camera, crop_tightly, draw_camera, photograph
from risorius_training.rendering.people import smooth_noise
from risorius_training.rendering.props import backdrop
from risorius_training.rendering.studio import SIZE

KEY = ["dataset", "path", "frame"]
# For each still, on average. A clip's frames are already views of each other.
_VIEWS = {"fairface": 3, "pedfe": 1.2, "grid": 5, "london": 24}
_SPOILED_SHARE, _ROUGH_CAMERA_SHARE = 0.24, 0.4
_SPOIL_CHANCES = {
    spoils.dark_glasses: 0.1,
    spoils.face_mask: 0.04,
    spoils.hand: 0.12,
    spoils.motion_blur: 0.17,
    spoils.defocus: 0.05,
    spoils.overexposure: 0.12,
    spoils.cut_chin: 0.2,
    spoils.wrong_aspect: 0.2,
}


def prepare_views(stills: Sequence[Path], folder: Path) -> list[Path]:
    jobs = [(path, folder / path.name) for path in stills]
    run_all(_write, [job for job in jobs if not job[1].exists()], description="Varying faces")
    return [path for _, path in jobs]


def _write(job: tuple[Path, Path]) -> None:
    stills, path = job
    rng, shard = np.random.default_rng(zlib.crc32(path.stem.encode())), Shard()
    rows = read_rows([stills])
    outlines = rows[OUTLINE].to_numpy(np.float32).reshape(len(rows), -1, 2)
    keys = rows[KEY].to_dict("records")
    for key, jpeg, outline in zip(keys, read_jpegs(stills), outlines, strict=True):
        close_up = decode_picture(jpeg)
        for view in range(int(_VIEWS[key["dataset"]] + rng.random())):
            spoiled, camera = _vary(rng, close_up, outline)
            canvas = cv2.flip(spoiled.canvas, 1) if view % 2 == 0 else spoiled.canvas
            row = key | {"made_hidden": spoiled.hidden, "made_blurred": spoiled.blurred}
            shard.look_at(photograph(rng, canvas, camera), row, tracked=rng.random() < 0.5)
    shard.save(path)


def _vary(rng: Generator, close_up: Floats, outline: Floats) -> tuple[spoils.Spoiled, Camera]:
    """A longer, wider or slanted face, under other light and in other surroundings."""
    stretch = np.eye(2) + rng.normal(0, 0.035, (2, 2))
    matrix = np.c_[stretch, (1 - stretch.sum(axis=1)) * SIZE / 2]
    picture, outline = (
        cv2.warpAffine(close_up, matrix, (SIZE, SIZE)),
        cv2.transform(outline[None], matrix)[0],
    )
    canvas = _relit(rng, picture, outline)
    if rng.random() < 0.75:  # The outline of PEDFE's black mask would give its faces away.
        black = cv2.inRange(picture, (0, 0, 0), (7, 7, 7))
        empty = cv2.dilate(cv2.erode(black, np.ones((9, 9))), np.ones((13, 13)))
        cv2.copyTo(backdrop(rng, SIZE), empty, canvas)
    if rng.random() < _SPOILED_SHARE:
        spoil = [*_SPOIL_CHANCES][rng.choice(len(_SPOIL_CHANCES), p=[*_SPOIL_CHANCES.values()])]
        return spoil(rng, canvas, outline), _good_camera(rng)
    if rng.random() < 0.15:
        crop_tightly(rng, canvas, outline)
    rough = rng.random() < _ROUGH_CAMERA_SHARE
    return spoils.Spoiled(canvas), draw_camera(rng) if rough else _good_camera(rng)


def _good_camera(rng: Generator) -> Camera:
    return Camera(blur_px=0.2, noise=rng.uniform(0, 1) ** 2 * 4, quality=int(rng.integers(70, 96)))


def _relit(rng: Generator, picture: Floats, outline: Floats) -> Floats:
    left, top, width, height = cv2.boundingRect(outline[17:].clip(0, SIZE - 2))
    level = float(picture[top : top + height, left : left + width].mean()) + 1
    light = np.exp(rng.uniform(0, 0.25) * smooth_noise(rng, int(rng.integers(2, 6)), (SIZE, SIZE)))
    return np.asarray(picture * (light[..., None] * np.float32((120 / level) ** 0.7)), np.float32)

"""Each real face again, as other cameras, lights and mishaps would show it."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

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
from risorius_training.rendering.transfer import CloseUp

KEY = ["dataset", "path", "frame"]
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


class _Kind(NamedTuple):
    prefix: str
    views: dict[str, float]  # For each still, on average.
    spoil: spoils.Spoil | None = None  # Or else now and then one, by their chances.


# A clip's frames are already views of each other. A wrong aspect ratio gets no flag, so it must
# be seen often enough to change nothing.
_KINDS = (
    _Kind("", {"fairface": 3, "pedfe": 1.2, "grid": 5, "london": 24}),
    _Kind(
        "stretched-", {"fairface": 0.6, "pedfe": 0.1, "grid": 1, "london": 8}, spoils.wrong_aspect
    ),
)


def prepare_views(stills: Sequence[Path], folder: Path) -> list[Path]:
    jobs = [(path, folder / (kind.prefix + path.name), kind) for kind in _KINDS for path in stills]
    run_all(_write, [job for job in jobs if not job[1].exists()], description="Varying faces")
    return [path for _, path, _ in jobs]


def _write(job: tuple[Path, Path, _Kind]) -> None:
    stills, path, kind = job
    rng, shard = np.random.default_rng(zlib.crc32(path.stem.encode())), Shard()
    rows = read_rows([stills])
    outlines = rows[OUTLINE].to_numpy(np.float32).reshape(len(rows), -1, 2)
    keys = rows[KEY].to_dict("records")
    for key, jpeg, outline in zip(keys, read_jpegs(stills), outlines, strict=True):
        face = CloseUp(decode_picture(jpeg), outline)
        for view in range(int(kind.views[key["dataset"]] + rng.random())):
            add_view(rng, shard, face, key, mirrored=view % 2 == 0, spoil=kind.spoil)
    shard.save(path)


def add_view(
    rng: Generator,
    shard: Shard,
    face: CloseUp,
    row: dict[str, Any],
    *,
    mirrored: bool,
    spoil: spoils.Spoil | None = None,
) -> None:
    spoiled, camera = _vary(rng, face, spoil)
    canvas = cv2.flip(spoiled.canvas, 1) if mirrored else spoiled.canvas
    row = row | {"made_hidden": spoiled.hidden, "made_blurred": spoiled.blurred}
    shard.look_at(photograph(rng, canvas, camera), row, tracked=rng.random() < 0.5)


def _vary(
    rng: Generator, face: CloseUp, spoil: spoils.Spoil | None
) -> tuple[spoils.Spoiled, Camera]:
    """A longer, wider or slanted face, under other light and in other surroundings."""
    stretch = np.eye(2) + rng.normal(0, 0.035, (2, 2))
    matrix = np.c_[stretch, (1 - stretch.sum(axis=1)) * SIZE / 2]
    picture = cv2.warpAffine(face.picture, matrix, (SIZE, SIZE))
    outline = cv2.transform(face.outline[None], matrix)[0]
    canvas = _relit(rng, picture, outline)
    if rng.random() < 0.75:  # The outline of PEDFE's black mask would give its faces away.
        black = cv2.inRange(picture, (0, 0, 0), (7, 7, 7))
        empty = cv2.dilate(cv2.erode(black, np.ones((9, 9))), np.ones((13, 13)))
        cv2.copyTo(backdrop(rng, SIZE), empty, canvas)
    if not spoil and rng.random() < _SPOILED_SHARE:
        spoil = [*_SPOIL_CHANCES][rng.choice(len(_SPOIL_CHANCES), p=[*_SPOIL_CHANCES.values()])]
    if spoil:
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

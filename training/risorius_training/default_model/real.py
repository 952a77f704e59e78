"""Real faces for self-training: each frame as it is, mirrored, and roughed up several ways."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from risorius.arrays import Floats, Image
from risorius.decode import VIDEO_SUFFIXES, decode_picture, probe_video, read_video
from risorius.faces import Face
from risorius.faces.crop import Square
from risorius.faces.points import IBUG_68
from risorius_training.corpora.extraction import thread_finder
from risorius_training.corpora.held_out import is_held_out
from risorius_training.corpora.public import read_pedfe
from risorius_training.default_model.shards import save_shard
from risorius_training.pool import run_all
from risorius_training.rendering.camera import Camera, crop_tightly, draw_camera, photograph
from risorius_training.rendering.people import smooth_noise
from risorius_training.rendering.props import backdrop
from risorius_training.rendering.studio import SIZE

N_CLEAN = 2  # Views 0 and 1 are the frame and its mirror image.
_FRAMES_PER_CLIP = {"pedfe": 8, "grid": 25}
_VIEWS = {"london": 24, "pedfe": 6, "grid": 6}


@dataclass(frozen=True)
class _Job:
    dataset: str
    person: str
    files: tuple[Path, ...]
    path: Path


def london_photos(data: Path, kind: str, *, held_out: bool) -> list[Path]:
    photos = sorted((data / "london" / f"{kind}_front").glob("*.jpg"))
    return [p for p in photos if is_held_out("london", p.name.split("_")[0]) == held_out]


def _files_by_person(data: Path) -> dict[tuple[str, str], list[Path]]:
    """Only who each file shows is used: no expression class reaches the AU model."""
    files = defaultdict(list)
    for kind in ("neutral", "smiling"):
        for path in london_photos(data, kind, held_out=False):
            files["london", path.name.split("_")[0]].append(path)
    for clip in read_pedfe(data / "pedfe").itertuples():
        if not is_held_out("pedfe", clip.person):
            files["pedfe", str(clip.person)].append(clip.path)
    for path in sorted((data / "grid").glob("*.mpg")):
        files["grid", path.stem].append(path)
    return files


def prepare_real(data: Path, folder: Path) -> list[Path]:
    """A shard for each training person of London, PEDFE and GRID."""
    jobs = [
        _Job(dataset, person, tuple(files), folder / f"{dataset}-{person}.npz")
        for (dataset, person), files in _files_by_person(data).items()
    ]
    run_all(
        _write, [job for job in jobs if not job.path.exists()], description="Varying real faces"
    )
    return [job.path for job in jobs]


def _write(job: _Job) -> None:
    rng = np.random.default_rng(zlib.crc32(job.path.stem.encode()))
    jpegs, rows = [], []
    for path in job.files:
        for index, image in _frames(path, job.dataset):
            for face in thread_finder().find(image):
                about = {"person": job.path.stem, "frame": f"{job.dataset}/{path.name}/{index}"}
                for view in range(_VIEWS[job.dataset]):
                    jpegs.append(_view(rng, image, face, view))
                    rows.append(about | {"view": view, "resting": "neutral" in path.parent.name})
    save_shard(job.path, jpegs, rows)


def _frames(path: Path, dataset: str) -> Iterator[tuple[int, Image]]:
    if path.suffix not in VIDEO_SUFFIXES:
        yield 0, decode_picture(path.read_bytes())
        return
    video = probe_video(path)
    last = video.fps * video.duration_s - 1
    wanted = set(np.linspace(0, last, _FRAMES_PER_CLIP[dataset]).astype(int).tolist())
    yield from ((frame.index, frame.image) for frame in read_video(path) if frame.index in wanted)


def _view(rng: Generator, image: Image, face: Face, view: int) -> bytes:
    matrix = Square(*face.box.centre, 1.5 * face.box.side).matrix(SIZE)
    if view >= N_CLEAN:  # A longer, wider or slanted face.
        stretch = np.eye(2) + rng.normal(0, 0.045, (2, 2))
        matrix = matrix @ np.vstack([np.c_[stretch, (1 - stretch.sum(1)) * SIZE / 2], [0, 0, 1]])
    blurred = cv2.blur(image, (2, 2)) if matrix[0, 0] > 2 else image
    canvas = cv2.warpAffine(blurred, matrix, (SIZE, SIZE), flags=cv2.WARP_INVERSE_MAP | 1)
    canvas, camera = canvas.astype(np.float32), Camera(blur_px=0.2, noise=0)
    if view >= N_CLEAN:
        outline = cv2.transform(
            face.landmarks[None, IBUG_68, :2], cv2.invertAffineTransform(matrix)
        )
        canvas, camera = _roughen(rng, canvas, outline[0]), draw_camera(rng)
    return photograph(rng, cv2.flip(canvas, 1) if view % 2 else canvas, camera)


def _roughen(rng: Generator, canvas: Floats, outline: Floats) -> Floats:
    """Even out the exposure, then change the light, the surroundings and the face's proportions."""
    left, top, width, height = cv2.boundingRect(outline[17:].clip(0, SIZE - 2))
    level = float(canvas[top : top + height, left : left + width].mean())
    empty = cv2.morphologyEx(
        (canvas.max(axis=2) < 8).astype(np.uint8), cv2.MORPH_OPEN, np.ones((9, 9))
    )
    light = np.exp(rng.uniform(0, 0.3) * smooth_noise(rng, int(rng.integers(2, 6)), (SIZE, SIZE)))
    canvas = canvas * (light[..., None] * np.float32((125 / level) ** 0.8))
    if rng.random() < 0.7:  # PEDFE's black mask would give its faces away.
        cv2.copyTo(backdrop(rng, SIZE), cv2.dilate(empty, np.ones((3, 3))), canvas)
    if rng.random() < 0.3:
        crop_tightly(rng, canvas, outline)
    grid = np.indices((SIZE, SIZE), np.float32)[::-1].transpose(1, 2, 0)
    return cv2.remap(canvas, grid + 1.8 * smooth_noise(rng, 4, (SIZE, SIZE), 2), None, 1)

"""The real faces that may train: photos, and ten frames a second of clips, as they are."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from risorius.arrays import Image
from risorius.decode import VIDEO_SUFFIXES, decode_picture, read_video
from risorius.faces import Face
from risorius.faces.crop import Square
from risorius.faces.points import IBUG_68
from risorius_training.corpora.extraction import thread_finder
from risorius_training.corpora.held_out import is_held_out
from risorius_training.corpora.model_labelled import read_labels
from risorius_training.corpora.public import grid_clips, read_pedfe
from risorius_training.default_model.shards import Shard
from risorius_training.pool import run_all
from risorius_training.rendering.studio import SIZE

OUTLINE = [f"{axis}{point}" for point in range(len(IBUG_68)) for axis in "xy"]
_PHOTOS_PER_SHARD = 400
_FRAME_STEP = 3


@dataclass(frozen=True)
class _Job:
    dataset: str
    folder: Path
    files: list[tuple[Path, str]]  # Each with its person.
    labelled: set[tuple[str, int]]
    path: Path


def london_photos(data: Path, kind: str, *, held_out: bool) -> list[Path]:
    photos = sorted((data / "london" / f"{kind}_front").glob("*.jpg"))
    return [p for p in photos if is_held_out("london", p.name.split("_")[0]) == held_out]


def training_files(data: Path) -> dict[str, list[tuple[Path, str]]]:
    """Each set's files, with whom they show. No expression class is read."""
    london = [
        p for kind in ("neutral", "smiling") for p in london_photos(data, kind, held_out=False)
    ]
    clips = read_pedfe(data / "pedfe").itertuples()
    return {
        "fairface": [(p, p.stem) for p in sorted((data / "fairface" / "train").glob("*.jpg"))],
        "london": [(p, p.name.split("_")[0]) for p in london],
        "pedfe": [(c.path, str(c.person)) for c in clips if not is_held_out("pedfe", c.person)],
        "grid": [(p, p.stem) for p in grid_clips(data / "grid", held_out=False)],
    }


def prepare_stills(data: Path, labels: Path | None, folder: Path) -> list[Path]:
    """Beside its descriptor, each face keeps a close-up, with its `OUTLINE` there."""
    frames = read_labels("pedfe", "train", labels)
    labelled = set(zip(frames["path"], frames["frame"], strict=True))
    jobs = []
    for dataset, files in training_files(data).items():
        parts = defaultdict(list)
        for number, (path, person) in enumerate(files):
            part = person if path.suffix in VIDEO_SUFFIXES else number // _PHOTOS_PER_SHARD
            parts[folder / f"{dataset}-{part}.npz"].append((path, person))
        jobs += [_Job(dataset, data / dataset, own, labelled, path) for path, own in parts.items()]
    run_all(_write, [job for job in jobs if not job.path.exists()], description="Finding faces")
    return sorted(job.path for job in jobs)


def _write(job: _Job) -> None:
    shard = Shard()
    for path, person in job.files:
        name = path.relative_to(job.folder).as_posix()
        wanted = {frame for file, frame in job.labelled if file == name}
        for frame, time_s, image, face in _faces(path, wanted):
            matrix = Square(*face.box.centre, 1.5 * face.box.side).matrix(SIZE)
            points = face.landmarks[None, IBUG_68, :2]
            outline = cv2.transform(points, cv2.invertAffineTransform(matrix)).ravel()
            row: dict[str, object] = {
                "dataset": job.dataset,
                "person": f"{job.dataset}-{person}",
                "path": name,
            }
            row |= {"frame": frame, "time_s": time_s} | dict(zip(OUTLINE, outline, strict=True))
            shard.add(image, face, row, _close_up(image, matrix))
    shard.save(job.path)


def _faces(path: Path, wanted: set[int]) -> Iterator[tuple[int, float, Image, Face]]:
    finder = thread_finder()
    if path.suffix not in VIDEO_SUFFIXES:
        image = decode_picture(path.read_bytes())
        yield from ((0, 0.0, image, face) for face in finder.find(image))
        return
    face = None
    for frame in read_video(path):
        if frame.index % _FRAME_STEP == 0 or frame.index in wanted:
            near = face or next(iter(finder.find(frame.image)), None)
            if face := near and finder.follow(frame.image, near):
                yield frame.index, frame.timestamp, frame.image, face


def _close_up(image: Image, matrix: np.ndarray) -> bytes:
    """Black where the picture ends."""
    smooth = cv2.blur(image, (2, 2)) if matrix[0, 0] > 2 else image
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    close_up = cv2.warpAffine(smooth, matrix, (SIZE, SIZE), flags=flags)
    return cv2.imencode(".jpg", close_up, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes()

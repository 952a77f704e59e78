"""Rendered videos with their true intensities: the sample clip, and corpora of sequences."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from risorius.decode import decode_picture
from risorius_training.default_model.renders import open_studio
from risorius_training.pool import run_all
from risorius_training.rendering.actions import AUS, action_of
from risorius_training.rendering.camera import Camera
from risorius_training.rendering.people import Person
from risorius_training.rendering.scene import Light, View, draw_view
from risorius_training.rendering.sequences import Gesture, blink, draw_events, film
from risorius_training.rendering.studio import Render, Setting, Studio, draw_setting

_SAMPLE_FPS, _SAMPLE_S = 30, 8
_SAMPLE_EVENTS = [
    blink(0.6),
    Gesture(action_of({12: 3.8, 6: 2.8, 25: 2.6}), 1.0, 0.9),
    Gesture(action_of({1: 3.5, 2: 3.8, 5: 3, 26: 3}), 2.9, 0.7),
    blink(4.4),
    Gesture(action_of({4: 4, 7: 2}), 4.7, 0.7),
    Gesture(action_of({15: 3.5, 17: 3, 1: 2}), 6.3, 0.6),
]
_SEQUENCE_FPS, _SEQUENCE_S = 15, 8


def sample_person(studio: Studio, rng: np.random.Generator) -> Person:
    """An even blend of twelve faces, so that it is nobody's."""
    return replace(studio.person(rng, plain=True), seed=4)


def sample_setting(height: int, width: int) -> Setting:
    shade = np.linspace(1.1, 0.8, height, dtype=np.float32)[:, None, None]
    backdrop = shade * np.full((height, width, 3), [150, 132, 120], np.float32)
    return Setting(
        backdrop, Light(), Camera(blur_px=0.7, gains=(1.1, 1.1, 1.1), noise=0, quality=98)
    )


def render_sample(studio_file: Path, video: Path) -> None:
    """Write the sample clip, and its labels beside it."""
    studio, rng = open_studio(studio_file), np.random.default_rng(3)
    person, setting = sample_person(studio, rng), sample_setting(480, 640)
    times = (np.arange(_SAMPLE_FPS * _SAMPLE_S) / _SAMPLE_FPS).tolist()
    shots = film(rng, studio, person, _SAMPLE_EVENTS, View(px_per_cm=15.5), setting, times)
    _write_clip(video, shots, _SAMPLE_FPS)


@dataclass(frozen=True)
class _Job:
    studio: Path
    video: Path
    seed: tuple[int, int]


def render_sequences(studio: Path, folder: Path, *, n_people: int, seed: int) -> Path:
    """A clip for each of `n_people`; returns the manifest, which has a row for each frame."""
    jobs = [_Job(studio, folder / f"{seed}-{n:04d}.avi", (seed, n)) for n in range(n_people)]
    missing = [job for job in jobs if not job.video.with_suffix(".csv").exists()]
    run_all(_render_sequence, missing, description="Rendering sequences")
    tables = [job.video.with_suffix(".csv").read_text().splitlines() for job in jobs]
    manifest = folder / "manifest.csv"
    manifest.write_text("\n".join([tables[0][0], *(row for t in tables for row in t[1:])]) + "\n")
    return manifest


def _render_sequence(job: _Job) -> None:
    studio, rng = open_studio(job.studio), np.random.default_rng(job.seed)
    times = (np.arange(_SEQUENCE_FPS * _SEQUENCE_S) / _SEQUENCE_FPS).tolist()
    events, view = draw_events(rng, _SEQUENCE_S), draw_view(rng, spread=0.6)
    shots = film(rng, studio, studio.person(rng), events, view, draw_setting(rng), times)
    _write_clip(job.video, shots, _SEQUENCE_FPS)


def _write_clip(video: Path, shots: Iterable[Render], fps: int) -> None:
    """The labels are written last, so that they mark a finished clip."""
    video.parent.mkdir(parents=True, exist_ok=True)
    taken = list(shots)
    height, width = decode_picture(taken[0].jpeg).shape[:2]
    writer = cv2.VideoWriter(str(video), cv2.VideoWriter.fourcc(*"MJPG"), fps, (width, height))
    for shot in taken:
        writer.write(decode_picture(shot.jpeg))
    writer.release()
    with video.with_suffix(".csv").open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["path", "subject", "frame", *AUS])
        for frame, shot in enumerate(taken):
            table.writerow(
                [video.name, video.stem, frame, *(round(shot.labels[a], 2) for a in AUS)]
            )

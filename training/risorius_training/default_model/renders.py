"""The rendered corpus: a few pictures each of very many made-up people."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np

from risorius_training.default_model.shards import Shard, save_arrays
from risorius_training.pool import run_all
from risorius_training.rendering.actions import Action, draw_action
from risorius_training.rendering.head import Head, load_head
from risorius_training.rendering.scene import draw_view
from risorius_training.rendering.skins import Skins, fit_skins
from risorius_training.rendering.studio import Studio, draw_setting

Draw = Callable[[np.random.Generator], Action]

PEOPLE_PER_SHARD = 50
SHOTS_PER_PERSON = 9  # The first is at rest.


def prepare_studio(ict: Path, photos: Sequence[Path], path: Path) -> Path:
    """Fit the photos once, into a file that each worker can open."""
    if not path.exists():
        head = load_head(ict)
        arrays = asdict(head) | asdict(fit_skins(head, photos))
        arrays["shapes"], arrays["names"] = list(head.shapes.values()), list(head.shapes)
        save_arrays(path, arrays)
    return path


@cache
def open_studio(path: Path) -> Studio:
    with np.load(path) as saved:
        shapes = dict(zip(saved["names"].tolist(), saved["shapes"], strict=True))
        head = Head(
            saved["neutral"], saved["triangles"], saved["identities"], shapes, saved["landmarks"]
        )
        skins = Skins(saved["offsets"], saved["textures"], saved["colours"], saved["irises"])
    return Studio(head, skins)


@dataclass(frozen=True)
class _Job:
    studio: Path
    path: Path
    seed: int
    people: range
    draw: Draw


def render_corpus(
    studio: Path, folder: Path, *, n_people: int, seed: int, draw: Draw = draw_action
) -> list[Path]:
    """Render what is not in `folder` yet, and return the shards."""
    people = range(n_people)
    parts = [people[start:][:PEOPLE_PER_SHARD] for start in people[::PEOPLE_PER_SHARD]]
    jobs = [
        _Job(studio, folder / f"{seed}-{part.start}-{part.stop}.npz", seed, part, draw)
        for part in parts
    ]
    run_all(_render_shard, [job for job in jobs if not job.path.exists()], description="Rendering")
    return sorted(job.path for job in jobs)


def _render_shard(job: _Job) -> None:
    studio, rng = open_studio(job.studio), np.random.default_rng([job.seed, job.people.start])
    shard = Shard()
    for number in job.people:
        person, usual = studio.person(rng), draw_setting(rng)
        for take in range(SHOTS_PER_PERSON):
            action = job.draw(rng) if take else Action()
            view = draw_view(rng, spread=1.0 if take else 0.7)
            # A baseline is mostly used in the sitting where it was taken, but not always.
            setting = draw_setting(rng) if take and rng.random() < 0.3 else usual
            covered = take > 0 and rng.random() < 0.04
            shot = studio.shoot(rng, person, action, view, setting, covered=covered)
            about: dict[str, object] = {
                "person": number,
                "take": take,
                "same_setting": setting is usual,
            }
            about["eye_span_px"] = 6.3 * view.px_per_cm * setting.camera.scale
            shard.look_at(shot.jpeg, shot.labels | about, tracked=rng.random() < 0.5)
    shard.save(job.path)

"""The whole recipe. Each stage keeps its results in the work folder, so a run can be resumed."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from risorius.arrays import Floats
from risorius.errors import ClientError
from risorius.features import FRONT_END, HOG_IDS, TRIPLET_IDS, learned_ids
from risorius_models.bundle import Bundle, Encoder, Regressor
from risorius_training.estimators import fit_regressor
from risorius_training.pool import run_all
from risorius_training.recipe.encoder import fit_encoder, prepare_lessons
from risorius_training.recipe.real import london_photos, prepare_real
from risorius_training.recipe.renders import prepare_studio, render_corpus
from risorius_training.recipe.shards import Table, load_described
from risorius_training.rendering.actions import AUS

# The encoder's outputs look too good on its own training rows, so IRKR gets other people.
_REGRESSOR_SHARE = 0.12
_REFERENCES = 1500
# In life an AU is active less often than in the renders.
ACTIVE_PRIOR = 0.5
IRKR: dict[str, Any] = {"n_components": 2, "max_features": 11, "alpha": "auto"}

_SOURCES = [
    ("ICT Face Model Light", "USC Institute for Creative Technologies", "MIT"),
    ("Face Research Lab London Set", "DeBruine and Jones", "CC BY 4.0"),
    ("Padova Emotional Dataset of Facial Expressions", "Miolla, Cardaioli and Scarpazza", "CC0"),
    ("GRID corpus", "Cooke, Barker, Cunningham and Shao", "CC BY 4.0"),
]


@dataclass(frozen=True)
class Folders:
    ict: Path
    data: Path
    work: Path

    def studio(self, *, held_out: bool) -> Path:
        photos = london_photos(self.data, "neutral", held_out=held_out)
        if not photos:
            raise ClientError(f"{self.data} holds no london/neutral_front/*.jpg")
        return prepare_studio(self.ict, photos, self.work / f"studio-{_split(held_out)}.npz")

    def renders(self, *, held_out: bool, n_people: int, seed: int) -> list[Path]:
        studio, folder = self.studio(held_out=held_out), self.work / _split(held_out)
        return render_corpus(studio, folder, n_people=n_people, seed=seed)


def _split(held_out: bool) -> str:
    return "held-out" if held_out else "train"


def make_default(folders: Folders, *, n_people: int, steps: int, seed: int) -> Bundle:
    real = load_described(prepare_real(folders.data, folders.work / "real"))
    shards = folders.renders(held_out=False, n_people=n_people, seed=seed)
    kept = max(round(_REGRESSOR_SHARE * len(shards)), 1)
    return fit_default(
        load_described(shards[kept:]), load_described(shards[:kept]), real, steps=steps, seed=seed
    )


def fit_default(
    renders: tuple[Floats, Table],
    other_renders: tuple[Floats, Table],
    real: tuple[Floats, Table],
    *,
    steps: int,
    seed: int,
) -> Bundle:
    lessons = prepare_lessons(renders, real, steps=steps // 2, seed=seed)
    encoder = fit_encoder(lessons, steps=steps, seed=seed)
    rest = renders[0][renders[1]["take"] == 0].mean(axis=0, dtype=np.float64)
    card = {
        "name": "default",
        "labels": "Rendered movements, and model-labelled real frames. No human FACS codes.",
        "training": {
            "renders": len(renders[0]) + len(other_renders[0]),
            "real_pictures": len(real[0]),
            "real_people": len(np.unique(real[1]["person"])),
            "steps": steps,
            "seed": seed,
        },
        "sources": [dict(zip(("name", "by", "licence"), row, strict=True)) for row in _SOURCES],
    }
    return Bundle(
        fit_regressors(encoder, *other_renders, seed), rest, FRONT_END, encoder, card=card
    )


def fit_regressors(
    encoder: Encoder, descriptors: Floats, table: Table, seed: int
) -> dict[str, Regressor]:
    """IRKR starts from each AU's learned feature, and adds whatever explains its errors."""
    learned = dict(zip(encoder.outputs, learned_ids(encoder), strict=True))
    candidates = np.r_[TRIPLET_IDS, HOG_IDS, [learned[name] for name in AUS]]

    def fit(name: str) -> Regressor:
        regressor = fit_regressor(
            descriptors,
            table[name],
            table["person"],
            candidates=candidates,
            encoder=encoder,
            start=[learned[name]],
            n_samples=_REFERENCES,
            seed=seed,
            **IRKR,
        )
        return replace(
            regressor, weights=regressor.weights * np.where(regressor.labels > 0, ACTIVE_PRIOR, 1)
        )

    return dict(zip(AUS, run_all(fit, AUS, description="Fitting IRKR", threads=True), strict=True))

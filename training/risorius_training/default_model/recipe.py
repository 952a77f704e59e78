"""The whole recipe. Each stage keeps its results in the work folder, so a run can be resumed."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from risorius.arrays import Floats
from risorius.errors import ClientError
from risorius.features import FRONT_END, learned_ids
from risorius_models.bundle import Bundle, Encoder, Regressor
from risorius_training.default_model.encoder import fit_encoder, prepare_lessons, relabel
from risorius_training.default_model.real import london_photos, prepare_real
from risorius_training.default_model.renders import prepare_studio, render_corpus
from risorius_training.default_model.shards import Table, load_described
from risorius_training.estimators import fit_regressor
from risorius_training.pool import run_all
from risorius_training.rendering.actions import AUS, draw_drill

# The encoder's outputs look too good on its own training rows, so IRKR gets other people.
_REGRESSOR_SHARE = 0.12
_REFERENCES = 1500
_ALPHA = 20.0
_WEIGHT_PER_LEVEL = 0.18
_DRILL_SHARE, _DRILL_SEED = 0.2, 1000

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
    drills = render_corpus(
        folders.studio(held_out=False),
        folders.work / "drills",
        n_people=round(_DRILL_SHARE * n_people),
        seed=_DRILL_SEED + seed,
        draw=draw_drill,
    )
    kept = max(round(_REGRESSOR_SHARE * len(shards)), 1)
    renders, other_renders = load_described(shards[kept:] + drills), load_described(shards[:kept])

    lessons = prepare_lessons(renders, real, steps=steps // 2, seed=seed)
    lessons = relabel(lessons, real[1], steps=steps // 2, seed=seed)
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
    """IRKR starts from each AU's learned feature, and adds others that explain its errors.

    Triplets and HOG are not offered: chosen on renders, they do harm on real faces.
    """
    learned = dict(zip(encoder.outputs, learned_ids(encoder), strict=True))

    def fit(name: str) -> Regressor:
        regressor = fit_regressor(
            descriptors,
            table[name],
            table["person"],
            candidates=[learned[other] for other in AUS],
            encoder=encoder,
            start=[learned[name]],
            n_samples=_REFERENCES,
            seed=seed,
            n_components=2,
            max_features=11,
            alpha=_ALPHA,
        )
        # In life faces rest far more than in the renders. Faint references count for little, so
        # that resting faces read as quiet, and strong ones for nearly as much as rest.
        shares = np.where(regressor.labels > 0, regressor.labels * _WEIGHT_PER_LEVEL, 1)
        return replace(regressor, weights=regressor.weights * np.maximum(shares, 0.02))

    return dict(zip(AUS, run_all(fit, AUS, description="Fitting IRKR", threads=True), strict=True))

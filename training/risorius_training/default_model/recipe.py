"""The whole recipe. Each stage keeps its results in the work folder, so a run can be resumed."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from risorius.features import FRONT_END, N_MEASURES, encode
from risorius_models.bundle import Bundle
from risorius_training.corpora.identities import file_key
from risorius_training.corpora.public import read_pedfe
from risorius_training.default_model import affect
from risorius_training.default_model.encoder import fit_stand_in, join_branches, resting_rows
from risorius_training.default_model.folders import Folders
from risorius_training.default_model.lessons import Album, Shards
from risorius_training.default_model.networks import school as schooling
from risorius_training.default_model.networks.school import School
from risorius_training.default_model.regressors import fit_regressors
from risorius_training.default_model.renders import render_corpus
from risorius_training.default_model.shards import each_descriptors, read_descriptors
from risorius_training.default_model.stills import prepare_stills, training_files
from risorius_training.default_model.transfers import prepare_transfers
from risorius_training.default_model.views import prepare_views
from risorius_training.rendering.actions import draw_drill, draw_stillness

# Further renders, each with its folder and seed, and for this share of the people.
_LESSONS, _LESSON_SHARE = (("drills", 1000, draw_drill), ("stillness", 2000, draw_stillness)), 0.25
_RESTING_SAMPLE = 2000

_SOURCES = [
    ("FairFace", "Kärkkäinen and Joo", "CC BY 4.0"),
    ("Padova Emotional Dataset of Facial Expressions", "Miolla, Cardaioli and Scarpazza", "CC0"),
    ("Face Research Lab London Set", "DeBruine and Jones", "CC BY 4.0"),
    ("GRID corpus", "Cooke, Barker, Cunningham and Shao", "CC BY 4.0"),
    ("ICT Face Model Light", "USC Institute for Creative Technologies", "MIT"),
]


@dataclass(frozen=True, kw_only=True)
class Commission:
    n_people: int  # To render.
    effort: float  # Scales every network's number of steps.
    seed: int
    pretrained: bool = True


def open_school(folders: Folders, labels: Path | None, order: Commission) -> School:
    stills = prepare_stills(folders.data, labels, folders.work / "stills")
    renders = folders.renders(held_out=False, n_people=order.n_people, seed=order.seed)
    studio, n_people = folders.studio(held_out=False), round(_LESSON_SHARE * order.n_people)
    for name, seed, draw in _LESSONS:
        renders += render_corpus(
            studio, folders.work / name, n_people=n_people, seed=seed + order.seed, draw=draw
        )
    shards = Shards(stills, prepare_views(stills, folders.work / "views"), renders)
    transfers = prepare_transfers(Album(shards, labels), folders.work / "transfers", order.seed)
    corpus = Album(replace(shards, transfers=transfers), labels)
    plan = schooling.PLAN.scaled(order.effort)
    taught = repr((order, plan, len(corpus.people))).encode() + corpus.labels.tobytes()
    folder = folders.work / f"networks-{hashlib.sha256(taught).hexdigest()[:10]}"
    return School(corpus, plan, folder, order.seed, pretrained=order.pretrained)


def make_default(folders: Folders, labels: Path | None, order: Commission) -> Bundle:
    school = open_school(folders, labels, order)
    corpus, shards = school.corpus, school.corpus.shards.all
    encoder, gains = join_branches(school)
    features = np.vstack([encode(encoder, descriptors) for descriptors in each_descriptors(shards)])
    assert encoder.vision is not None
    vision = replace(encoder.vision, stand_in=fit_stand_in(school, features))
    encoder = replace(encoder, vision=vision)
    resting = resting_rows(school)
    resting = resting[:: max(len(resting) // _RESTING_SAMPLE, 1)]
    bundle = Bundle(
        fit_regressors(corpus, school.lessons, encoder, features, gains, order.seed),
        read_descriptors(shards, resting)[:, :N_MEASURES].mean(axis=0, dtype=np.float64),
        FRONT_END,
        encoder,
        card=_card(folders.data, corpus, order),
    )
    clips = read_pedfe(folders.data / "pedfe")
    clips.index = [path.relative_to(folders.data / "pedfe").as_posix() for path in clips["path"]]
    recipe = replace(affect.RECIPE, updates=max(round(order.effort * affect.RECIPE.updates), 1))
    return affect.add_affect(bundle, corpus, school.lessons, features, clips, recipe, order.seed)


def _card(data: Path, corpus: Album, order: Commission) -> dict[str, Any]:
    files = training_files(data)
    paths = [path for own in files.values() for path, _ in own]
    return {
        "name": "default",
        "labels": "Model-labelled real faces, and rendered movements. No human FACS codes.",
        "training": {
            "labelled_faces": int(corpus.labelled.sum()),
            "real_faces": len(corpus.stills),
            "renders": len(corpus.renders),
            "effort": order.effort,
            "seed": order.seed,
            "files": sorted(filter(None, map(file_key, paths))),
        },
        "sources": [dict(zip(("name", "by", "licence"), row, strict=True)) for row in _SOURCES],
    }

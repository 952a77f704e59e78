"""Render the small corpus on which adaptation is measured.

python -m benchmarks.rendered_corpus WORK/studio-held-out.npz FOLDER

The studio comes from the default model's recipe. Its skins trained nothing in that model.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

from risorius_training.aus.published import DISFA_AUS
from risorius_training.default_model.renders import open_studio
from risorius_training.rendering.actions import draw_action
from risorius_training.rendering.scene import draw_view
from risorius_training.rendering.studio import draw_setting

PEOPLE, EXPRESSIONS = 24, 40
STRENGTHS = (0.6, 0.9, 1.0)  # Three frames of each expression, as alike as a video's.


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studio", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    studio, rng = open_studio(arguments.studio), np.random.default_rng(0)
    arguments.folder.mkdir(parents=True)
    rows = [["path", "subject", *DISFA_AUS]]
    for subject in range(PEOPLE):
        person, setting = studio.person(rng), draw_setting(rng)
        for _ in range(EXPRESSIONS):
            action, view = draw_action(rng), draw_view(rng, spread=0.5)
            for strength in STRENGTHS:
                shot = studio.shoot(rng, person, action.scaled(strength), view, setting)
                name = f"{len(rows):04}.jpg"
                (arguments.folder / name).write_bytes(shot.jpeg)
                rows.append([name, subject, *(round(shot.labels[au]) for au in DISFA_AUS)])
    with (arguments.folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)


if __name__ == "__main__":
    main()

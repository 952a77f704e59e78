"""The manual's pictures of the Action Units: one face at rest, beside the same with one AU."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from risorius.arrays import Image
from risorius.aus import AU_NAMES, MAX_INTENSITY
from risorius.decode import decode_picture
from risorius_training.default_model.clips import sample_person, sample_setting
from risorius_training.default_model.renders import open_studio
from risorius_training.rendering.actions import Action, action_of
from risorius_training.rendering.scene import Light, View

_VIEW = View(px_per_cm=30)
_CANVAS_PX = 800
_HALF_WIDTH_PX = 200
# The rows of the canvas that show each movement.
_BROWS, _MIDDLE, _MOUTH, _JAW = slice(120, 420), slice(220, 590), slice(380, 690), slice(380, 745)
_ROWS = dict.fromkeys((1, 2, 4, 5, 7, 45), _BROWS) | {6: _MIDDLE, 9: _MIDDLE, 26: _JAW, 27: _JAW}
_GAP_PX = 8


def render_gallery(studio_file: Path, folder: Path) -> None:
    """Write `AU01.webp` and so on, of the sample clip's face."""
    studio, rng = open_studio(studio_file), np.random.default_rng(3)
    person = sample_person(studio, rng)
    # A harder light than the clip's, which shows the furrows.
    setting = replace(sample_setting(_CANVAS_PX, _CANVAS_PX), light=Light(key=0.45))

    def picture(action: Action) -> Image:
        whole = decode_picture(studio.shoot(rng, person, action, _VIEW, setting).jpeg)
        return whole[:, _CANVAS_PX // 2 - _HALF_WIDTH_PX : _CANVAS_PX // 2 + _HALF_WIDTH_PX]

    folder.mkdir(parents=True, exist_ok=True)
    rest, gap = picture(Action()), np.full((_CANVAS_PX, _GAP_PX, 3), 255, np.uint8)
    for name in AU_NAMES:
        au = int(name.removeprefix("AU"))
        pair = np.hstack([rest, gap, picture(action_of({au: MAX_INTENSITY}))])
        _, webp = cv2.imencode(".webp", pair[_ROWS.get(au, _MOUTH)], [cv2.IMWRITE_WEBP_QUALITY, 80])
        (folder / f"{name}.webp").write_bytes(webp.tobytes())

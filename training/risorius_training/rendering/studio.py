"""Taking labelled pictures of made-up people."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from risorius.arrays import Floats
from risorius.features.learned import COEFFICIENT, COVERED, GAZE
from risorius_training.rendering import props
from risorius_training.rendering.actions import AUS, SIDED, Action
from risorius_training.rendering.camera import Camera, crop_tightly, draw_camera, photograph
from risorius_training.rendering.head import Head, extra_shapes
from risorius_training.rendering.muscles import Movement, Muscles
from risorius_training.rendering.people import Person, draw_person
from risorius_training.rendering.scene import Light, Painter, View, draw_light
from risorius_training.rendering.skins import Skins

SIZE = 256
LEFT, RIGHT = "_left", "_right"
POSE_LABELS = ("yaw", "pitch", "roll")
_COVERED_SPOTS = [62, 57, 48, 54, 30, 37, 44, 27]


@dataclass(frozen=True, eq=False)
class Setting:
    """What stays the same while one person is filmed."""

    backdrop: Floats
    light: Light
    camera: Camera
    crop_seed: int | None = None


@dataclass(frozen=True, eq=False)
class Render:
    jpeg: bytes
    labels: dict[str, float]


def draw_setting(rng: Generator) -> Setting:
    crop_seed = int(rng.integers(2**31)) if rng.random() < 0.35 else None
    return Setting(props.backdrop(rng, SIZE), draw_light(rng), draw_camera(rng), crop_seed)


class Studio:
    def __init__(self, head: Head, skins: Skins) -> None:
        self._head = head
        self._skins = skins
        self._shapes = head.shapes | extra_shapes(head)
        self._muscles = Muscles(head, self._shapes)
        self._painter = Painter(head)

    def person(self, rng: Generator, *, plain: bool = False) -> Person:
        return draw_person(rng, self._head, self._shapes, self._skins, plain=plain)

    def shoot(
        self,
        rng: Generator,
        person: Person,
        action: Action,
        view: View,
        setting: Setting,
        *,
        covered: bool = False,
    ) -> Render:
        movement = self._muscles.move(person, action, view.look)
        canvas = setting.backdrop.copy()
        props.add_back_hair(canvas, person, view)
        self._painter.paint(canvas, person, movement, view, setting.light)
        if person.fringe:
            props.add_fringe(canvas, person, view)
        if person.glasses:
            props.add_glasses(canvas, person, view)
        outline = view.project(movement.vertices[self._head.landmarks], canvas.shape)[:, :2]
        if covered:
            spot = outline[rng.choice(_COVERED_SPOTS)]
            props.add_cover(rng, canvas, spot, 6.3 * view.px_per_cm, person.skin_colour)
        if setting.crop_seed is not None:
            crop_tightly(np.random.default_rng(setting.crop_seed), canvas, outline)
        return Render(
            photograph(rng, canvas, setting.camera), self._labels(movement, view, covered)
        )

    def _labels(self, movement: Movement, view: View, covered: bool) -> dict[str, float]:
        labels = dict(zip(AUS, movement.intensities.max(axis=1).tolist(), strict=True))
        for name in SIDED:
            labels[name + LEFT], labels[name + RIGHT] = movement.intensities[AUS.index(name)]
        for name in self._head.shapes:
            labels[COEFFICIENT + name] = min(max(movement.weights.get(name, 0.0), 0.0), 1.0)
        labels.update(zip(GAZE, view.gaze, strict=True))
        labels.update(zip(POSE_LABELS, (view.yaw, view.pitch, view.roll), strict=True))
        labels[COVERED] = float(covered)
        return labels

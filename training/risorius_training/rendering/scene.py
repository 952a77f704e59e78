"""Posing, lighting and drawing one moved head."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from risorius.arrays import Floats
from risorius_training.rendering import shading
from risorius_training.rendering.actions import AT
from risorius_training.rendering.head import (
    EYE_CENTRE,
    LEFT_EYE,
    N_SKIN,
    PARTS,
    RIGHT_EYE,
    Head,
    Part,
)
from risorius_training.rendering.muscles import Movement
from risorius_training.rendering.people import Person
from risorius_training.rendering.raster import interpolate, rasterise, vertex_normals
from risorius_training.rendering.skins import texture_px
from risorius_training.rendering.wrinkles import furrows

_IN_MOUTH = np.isin(PARTS, [Part.MOUTH, Part.GUMS, Part.TEETH])
_PIVOT = np.array([0, 0.5, 8], np.float32)
# Drawn as if this much deeper, so that eyeballs and teeth never poke through a fitted skin.
_SET_BACK_CM = np.array([0, 0, 0.9, 0.45, 0.45, 0.8], np.float32)[PARTS]


@dataclass(frozen=True)
class View:
    """Angles in degrees, with the signs of a result's `pose` and `gaze`."""

    yaw: float = 0.0
    pitch: float = 0.0
    roll: float = 0.0
    look: tuple[float, float] = (0.0, 0.0)  # The eyes' yaw and pitch in the head.
    distance_cm: float = 70.0
    px_per_cm: float = 10.5

    @cached_property
    def rotation(self) -> Floats:
        turn = Rotation.from_euler("yxz", [self.yaw, -self.pitch, -self.roll], degrees=True)
        return np.asarray(turn.as_matrix(), np.float32)

    @cached_property
    def eye_rotation(self) -> Floats:
        turn = Rotation.from_euler("xy", [-self.look[1], self.look[0]], degrees=True)
        return np.asarray(turn.as_matrix(), np.float32)

    @property
    def gaze(self) -> tuple[float, float]:
        x, y, z = self.rotation @ self.eye_rotation[:, 2]
        return float(np.degrees(np.arctan2(x, z))), float(np.degrees(np.arcsin(y)))

    def project(self, points: Floats, size: tuple[int, ...]) -> Floats:
        """Head coordinates to pixels and depth in a picture of `size` (height, width)."""
        posed = (points - _PIVOT) @ self.rotation.T
        zoom = self.px_per_cm * self.distance_cm / (self.distance_cm - posed[:, 2])
        posed[:, 0] = size[1] / 2 + zoom * posed[:, 0]
        posed[:, 1] = size[0] / 2 - zoom * posed[:, 1]
        posed[:, 2] *= -1
        return np.asarray(posed, np.float32)


@dataclass(frozen=True)
class Light:
    azimuth_deg: float = 15.0
    elevation_deg: float = 20.0
    key: float = 0.3  # The share that comes from that direction.
    gloss: float = 0.05
    sunken: float = 0.15  # How much darker hollows are.

    @property
    def packed(self) -> Floats:
        a, e = np.radians([self.azimuth_deg, self.elevation_deg])
        direction = [np.sin(a) * np.cos(e), np.sin(e), np.cos(a) * np.cos(e)]
        return np.array([*direction, self.key, self.gloss, self.sunken], np.float32)


def draw_view(rng: Generator, *, spread: float = 1.0) -> View:
    wide = spread * (1.9 if rng.random() < 0.3 else 1.0)
    yaw, pitch, roll = np.clip(rng.normal(0, wide * np.array([12, 8, 5])), -50, 50).tolist()
    look = rng.normal([0, -2], [12, 8])
    if rng.random() < 0.55:  # Towards the camera.
        look = rng.normal([-yaw, -pitch], 4)
    across, up = np.clip(look, [-33, -28], [33, 20]).tolist()
    return View(yaw, pitch, roll, (across, up), rng.uniform(35, 130), rng.uniform(9, 10.5))


def draw_light(rng: Generator) -> Light:
    azimuth, elevation = np.clip(rng.normal([0, 22], [35, 24]), -80, 80).tolist()
    gloss = max(rng.uniform(-0.05, 0.2), 0)
    return Light(azimuth, elevation, 0.05 + 0.7 * rng.beta(1.3, 1.7), gloss, rng.uniform(0, 0.4))


class Painter:
    def __init__(self, head: Head) -> None:
        self._head = head
        # Left out: the back of the head, which no view shows.
        behind = head.neutral[:, 2] < -5
        unseen = behind[head.triangles].all(axis=1) | _is_inner_eye(head.triangles)
        self._triangles = head.triangles[~unseen]
        self._surface = np.zeros((len(PARTS), 8), np.float32)
        self._surface[:, shading.PART] = PARTS
        self._surface[:N_SKIN, 3:5] = texture_px(head.neutral[:N_SKIN])
        self._surface[N_SKIN:, shading.SPOT] = _mouth_light(head.neutral)[N_SKIN:]
        # The photos were lit from the front, and that light is already in the textures.
        normals = vertex_normals(head.neutral, head.triangles)
        self._surface[:, shading.BAKED] = 0.66 + 0.3 * np.clip(normals @ [0, 0.25, 0.97], 0, 1)
        self._lids = [_lid_cover(head, side) for side in ("_L", "_R")]

    def paint(
        self, canvas: Floats, person: Person, movement: Movement, view: View, light: Light
    ) -> None:
        """Draw on a float BGR `canvas`."""
        points = view.project(movement.vertices, canvas.shape)
        points[:, 2] += _SET_BACK_CM
        nearest, hits = rasterise(points, self._triangles, canvas.shape[0], canvas.shape[1])
        values = self._vertex_values(person, movement, view)
        surface = interpolate(values, self._triangles, nearest, hits)
        depth = hits[..., 2] - _SET_BACK_CM[self._triangles[:, 0]][nearest]
        soft = cv2.blur(np.minimum(depth, 12), (int(1.3 * view.px_per_cm) | 1,) * 2)
        packed = light.packed
        occluded = cv2.blur(shading.occlusion(depth, soft, packed, view.px_per_cm), (3, 3))
        relief = _relief(furrows(movement.wrinkles, person.wrinkle_variants), packed, view)
        palette = np.stack([0.8 * person.skin_colour, person.iris_colour, person.teeth_colour])
        shading.shade(canvas, nearest, surface, occluded, person.texture, relief, palette, packed)

    def _vertex_values(self, person: Person, movement: Movement, view: View) -> Floats:
        values = self._surface.copy()
        values[:, :3] = vertex_normals(movement.vertices, self._triangles) @ view.rotation.T
        parted = movement.intensities[AT[25], 0]
        values[_IN_MOUTH, shading.SPOT] *= min(0.25 + 0.4 * parted, 1.0)
        values[:N_SKIN, 5] = movement.closure @ self._lids
        for eye, sign in ((LEFT_EYE, 1), (RIGHT_EYE, -1)):
            shift = (person.vertices[eye][::32] - self._head.neutral[eye][::32]).mean(axis=0)
            centre = EYE_CENTRE * np.array([sign, 1, 1], np.float32) + shift
            values[eye, 3:6] = (movement.vertices[eye] - centre) @ view.eye_rotation
        return values


def _is_inner_eye(triangles: Floats) -> Floats:
    """ICT models the iris as a second shell inside each eyeball; ours is painted on the first."""
    first = triangles[:, 0] - LEFT_EYE.start
    return np.asarray((first >= 0) & (first % (RIGHT_EYE.start - LEFT_EYE.start) >= 770))


def _mouth_light(neutral: Floats) -> Floats:
    """Light falls off into the mouth, and the lower teeth lie in the lip's shadow."""
    level = np.interp(neutral[:, 2], [6.5, 8.5, 10.3], [0.1, 0.35, 1.0])
    level *= np.where((PARTS == Part.TEETH) & (neutral[:, 1] < -3.9), 0.8, 1.0)
    return np.where(PARTS == Part.EYE_SOCKET, 0.75, level)


def _lid_cover(head: Head, side: str) -> Floats:
    """The upper lid above its lashes, which an open eye's photo does not show."""
    travel = -head.shapes["eyeBlink" + side][:N_SKIN, 1]
    return np.asarray(np.interp(travel / travel.max(), [0.03, 0.2, 0.6, 0.8], [0, 0.75, 0.75, 0]))


def _relief(depths: Floats, light: Floats, view: View) -> Floats:
    """A furrow is dark, and the wall that faces the light is brighter than the other."""
    x, y, _ = light[:3] @ view.rotation
    gain = 1.1 * light[3]
    slopes = np.array(
        [[0, -gain * (y + 0.2), 0], [gain * x, -0.3, -gain * x], [0, gain * (y + 0.2), 0]]
    )
    return cv2.max(cv2.filter2D(depths, -1, slopes, delta=1), 0.35)

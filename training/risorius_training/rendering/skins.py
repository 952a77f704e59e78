"""Resting photos, turned into head shapes and into textures that all share one layout."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial import KDTree

from risorius.arrays import Floats, Image
from risorius.decode import decode_picture
from risorius.errors import ClientError
from risorius.faces import FaceFinder
from risorius.faces.points import IBUG_68, INNER_LIPS
from risorius.faces.pose import normalise_pose
from risorius_training.rendering.head import LEFT_EYE, MOUTH_INSIDE, N_SKIN, RIGHT_EYE, Head

# A texture is the generic head seen from the front.
PX_PER_CM = 15
TEXTURE_WIDTH, TEXTURE_HEIGHT = 300, 420
_ORIGIN_PX = np.array([(TEXTURE_WIDTH - 1) / 2, 15 * PX_PER_CM])

_N_MESH = 468
_EYE_SPAN_CM = 6.3
_EYE_LEVEL_CM = 3.34
_MAX_LIP_GAP_CM = 0.25
_JAW, _RIGHT_LIDS, _LEFT_LIDS, _LIPS = slice(17), slice(36, 42), slice(42, 48), slice(48, 68)
_FAR_POINTS = np.array([(x, y) for x in (-16, 0, 16) for y in (-20, 20)], float)


@dataclass(frozen=True, eq=False)
class Skins:
    offsets: Floats  # (n, N_VERTICES, 3) from the generic head.
    textures: Image  # (n, TEXTURE_HEIGHT, TEXTURE_WIDTH, 3)
    colours: Floats  # (n, 3) of the cheeks.
    irises: Floats  # (n, 3)


def texture_px(points_cm: Floats) -> Floats:
    return np.asarray(points_cm[..., :2] * [PX_PER_CM, -PX_PER_CM] + _ORIGIN_PX, np.float32)


def texture_grid_cm() -> tuple[Floats, Floats]:
    """x of each column, shape (1, width), and y of each row, shape (height, 1)."""
    x = (np.arange(TEXTURE_WIDTH) - _ORIGIN_PX[0]) / PX_PER_CM
    y = (_ORIGIN_PX[1] - np.arange(TEXTURE_HEIGHT)) / PX_PER_CM
    return x[None].astype(np.float32), y[:, None].astype(np.float32)


def fit_skins(head: Head, photos: Sequence[Path]) -> Skins:
    """Fit the frontal `photos` that show a face with closed lips."""
    finder = FaceFinder()
    seen = []
    for path in photos:
        image = decode_picture(path.read_bytes())
        for face in finder.find(image):
            flat = _frontal_cm(face.landmarks)
            if abs(np.subtract(*flat[INNER_LIPS, 1])) < _MAX_LIP_GAP_CM:
                seen.append((image, face.landmarks, flat))
    if len(seen) < 2:
        raise ClientError(
            f"need 2 or more resting faces; found {len(seen)} in {len(photos)} photos"
        )
    images, landmarks, flats = zip(*seen, strict=True)
    anchors = _anchors(head, np.mean(flats, axis=0))
    textures = _textures(head, anchors, images, np.stack(landmarks)[:, :_N_MESH, :2])
    cheeks = texture_px(np.array([[-3.6, 0.4], [3.6, 0.4], [0, 2.5]])).astype(int)
    patches = [textures[:, y - 8 : y + 8, x - 8 : x + 8] for x, y in cheeks]
    colours = np.median(np.concatenate(patches, axis=1), axis=(1, 2))
    irises = [_iris_colour(image, points) for image, points in zip(images, landmarks, strict=True)]
    offsets = _offsets(head, anchors, np.stack(flats))
    return Skins(offsets, textures, colours.astype(np.float32), np.array(irises, np.float32))


def _frontal_cm(landmarks: Floats) -> Floats:
    shape = np.empty(landmarks.size, np.float32)
    normalise_pose(landmarks, shape)
    flat = shape.reshape(-1, 3)[:_N_MESH, :2] * [_EYE_SPAN_CM, -_EYE_SPAN_CM]
    return np.asarray(flat - flat[IBUG_68[[36, 39, 42, 45]]].mean(axis=0) + [0, _EYE_LEVEL_CM])


def _anchors(head: Head, mean_face: Floats) -> Floats:
    """Where each landmark lies on the generic head, through the 68 points that both define."""
    source, target = mean_face[IBUG_68], head.neutral[head.landmarks, :2].astype(float)
    # The two schemes space the jaw differently: only its outline is shared.
    steps = np.linspace(0, 16, 400)
    outline = np.stack([np.interp(steps, range(17), target[_JAW, k]) for k in range(2)], axis=1)
    target[_JAW] = outline[KDTree(outline).query(source[_JAW])[1]]
    return np.asarray(mean_face + _warp(source, (target - source)[None], mean_face)[0])


def _warp(points: Floats, moves: Floats, at: Floats) -> Floats:
    """Spread each set of (n, len(points), 2) `moves` smoothly, fading far from the face."""
    moves = np.pad(moves, ((0, 0), (0, len(_FAR_POINTS)), (0, 0)))
    spline = RBFInterpolator(np.vstack([points, _FAR_POINTS]), moves.swapaxes(0, 1), smoothing=0.03)
    return np.asarray(spline(at).swapaxes(0, 1))


def _offsets(head: Head, anchors: Floats, flats: Floats) -> Floats:
    """Identity shapes first, since they bring depth with them; a smooth warp does the rest."""
    facing = np.flatnonzero(head.neutral[:N_SKIN, 2] > 3)
    nearest = facing[KDTree(head.neutral[facing, :2]).query(anchors)[1]]
    basis = head.identities[:, nearest, :2].reshape(len(head.identities), -1)
    moves = (flats - anchors).reshape(len(flats), -1)
    weights = np.linalg.solve(basis @ basis.T + np.eye(len(basis)), basis @ moves.T).T
    offsets = np.tensordot(weights.astype(np.float32), head.identities, 1)
    rest = _warp(anchors, (moves - weights @ basis).reshape(flats.shape), head.neutral[:, :2])
    for solid, around in ((LEFT_EYE, _LEFT_LIDS), (RIGHT_EYE, _RIGHT_LIDS), (MOUTH_INSIDE, _LIPS)):
        rest[:, solid] = rest[:, head.landmarks[around]].mean(axis=1, keepdims=True)
    offsets[..., :2] += rest
    return offsets


def _textures(head: Head, anchors: Floats, images: Sequence[Image], landmarks: Floats) -> Image:
    x, y = np.broadcast_arrays(*texture_grid_cm())
    # Drawn in a little at the sides, where the backdrop would otherwise be painted on the head.
    limit = np.interp(y, [-15, -8, -5, 0, 8, 15], [4.0, 4.0, 4.8, 6.6, 6.6, 3.0])
    inside = np.stack([np.clip(x, -limit, limit), np.clip(y, -10.5, 13.5)], axis=-1)
    spline = RBFInterpolator(anchors, landmarks.swapaxes(0, 1), smoothing=0.03)
    maps = spline(inside.reshape(-1, 2)).astype(np.float32).reshape(*x.shape, len(images), 2)
    textures = []
    for i, image in enumerate(images):
        texture = cv2.remap(image, maps[:, :, i, 0], maps[:, :, i, 1], cv2.INTER_LINEAR)
        textures.append(_without_eyes(head, texture))
    return np.stack(textures)


def _without_eyes(head: Head, texture: Image) -> Image:
    """Paint over the whites, which a closing lid would stretch across itself."""
    holes = np.zeros(texture.shape[:2], np.uint8)
    for lids in (_RIGHT_LIDS, _LEFT_LIDS):
        outline = texture_px(head.neutral[head.landmarks[lids]])
        cv2.fillPoly(holes, [outline.round().astype(np.int32)], 1)
    return cv2.inpaint(texture, holes, 2, cv2.INPAINT_TELEA)


def _iris_colour(image: Image, landmarks: Floats) -> Floats:
    # Halfway from each pupil to its rim, at the sides and below.
    points = [(landmarks[c] + landmarks[c + k]) / 2 for c in (468, 473) for k in (1, 3, 4)]
    return np.asarray(np.median([image[round(y), round(x)] for x, y, _ in points], axis=0))

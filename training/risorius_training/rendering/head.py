"""The ICT Face Model Light. Centimetres; x to the subject's left, y up, z out of the face."""

import json
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.errors import ClientError

N_SKIN = 11248
N_VERTICES = 24591  # The rest are lashes and films, which need transparency.
N_IDENTITIES = 60
LEFT_EYE, RIGHT_EYE = slice(21451, 23021), slice(23021, N_VERTICES)
MOUTH_INSIDE = slice(14062, 21451)
EYE_CENTRE = np.array([3.15, 3.6, 7.9], np.float32)  # The left eye's.
MOUTH_LINE_Y = -3.37


class Part(IntEnum):
    SKIN = 0
    MOUTH = 1
    EYE_SOCKET = 2
    GUMS = 3
    TEETH = 4
    EYEBALL = 5


_PART_STARTS = [0, N_SKIN, 13294, 14062, 17039, 21451]
PARTS = (np.searchsorted(_PART_STARTS, np.arange(N_VERTICES), side="right") - 1).astype(np.int32)


@dataclass(frozen=True, eq=False)
class Head:
    neutral: Floats  # (N_VERTICES, 3)
    triangles: Ints
    identities: Floats  # (N_IDENTITIES, N_VERTICES, 3) offsets.
    shapes: dict[str, Floats]  # Offsets at full weight.
    landmarks: Ints  # The vertices of the 68 iBUG points.


def load_head(folder: Path) -> Head:
    """Read a checkout of ICT-FaceKit."""
    neutral_file = next(folder.rglob("generic_neutral_mesh.obj"), None)
    if neutral_file is None:
        raise ClientError(f"{folder} is not ICT-FaceKit: it holds no generic_neutral_mesh.obj")
    models = neutral_file.parent
    neutral = _vertices(neutral_file)
    identities = [_vertices(models / f"identity{i:03d}.obj") for i in range(N_IDENTITIES)]
    shapes = {
        path.stem: _vertices(path) - neutral
        for path in sorted(models.glob("*.obj"))
        if path.stem.startswith(("brow", "cheek", "eye", "jaw", "mouth", "nose"))
    }
    indices = json.loads((models / "vertex_indices.json").read_bytes())
    landmarks = np.array(indices["idx_to_landmark_verts"])
    return Head(
        neutral, _triangles(neutral_file), np.stack(identities) - neutral, shapes, landmarks
    )


def _rows(path: Path, kind: str) -> list[str]:
    return [line[2:] for line in path.read_text().splitlines() if line.startswith(kind + " ")]


def _vertices(path: Path) -> Floats:
    return np.loadtxt(_rows(path, "v")[:N_VERTICES], np.float32, usecols=(0, 1, 2))


def _triangles(path: Path) -> Ints:
    faces = [[int(corner.split("/")[0]) - 1 for corner in row.split()] for row in _rows(path, "f")]
    fans = [(face[0], face[i], face[i + 1]) for face in faces for i in range(1, len(face) - 1)]
    return np.array([fan for fan in fans if max(fan) < N_VERTICES], np.int32)


def extra_shapes(head: Head) -> dict[str, Floats]:
    """Movements that ICT lacks, as smooth fields over its skin."""
    x, y, z = head.neutral.T
    front = np.clip((z - 6) / 2, 0, 1) * (PARTS <= Part.MOUTH)

    def bump(cx: float, cy: float, sx: float, sy: float) -> Floats:
        return np.asarray(front * np.exp(-(((x - cx) / sx) ** 2 + ((y - cy) / sy) ** 2) / 2))

    def field(weight: Floats, dx: Floats | float, dy: Floats | float, dz: float = 0) -> Floats:
        return np.stack([weight * dx, weight * dy, weight * dz], axis=1).astype(np.float32)

    above_eyes = np.clip((y - 3.7) / 1.2, 0, 1)
    lips = bump(0, MOUTH_LINE_Y, 2.6, 1.2)
    shapes = {
        "lipsThin": field(lips, 0, -0.62 * (y - MOUTH_LINE_Y), -0.1),
        "lipsNarrow": field(bump(0, MOUTH_LINE_Y, 3.2, 1.5), -0.2 * x, 0),
        "lipsBulge": field(bump(0, -2.3, 1.9, 0.5) + bump(0, -4.3, 1.9, 0.45), 0, 0, 0.35),
        "mouthLift": field(bump(0, -4.5, 1.8, 2.0), 0, 0.3, 0.15),
        "noseWide": field(bump(0, -0.5, 1.9, 0.9), 0.16 * x, 0.06 * np.abs(x)),
    }
    for side, sign in (("_L", 1), ("_R", -1)):
        inward = -np.tanh(x)
        inner_brow = bump(sign * 1.6, 5.7, 1.5, 1.5) * above_eyes
        shapes["browKnit" + side] = field(inner_brow, 0.3 * inward, -0.36, 0.1)
        shapes["browPinch" + side] = field(inner_brow, 0.3 * inward, 0, 0.1)
        shapes["browSlant" + side] = field(inner_brow, 0.06 * inward, 0.42)
        shapes["browLift" + side] = field(bump(sign * 3.8, 6.2, 1.8, 2.0) * above_eyes, 0, 0.5)
        shapes["cornerOut" + side] = field(bump(sign * 2.7, -3.5, 1.3, 1.3), sign * 0.5, 0, -0.2)
        shapes["cornerUp" + side] = field(bump(sign * 2.6, -3.5, 1.0, 1.2), 0, 0.5)
    return shapes

"""A stand-in for the ICT head: a dome with a nose, whose shapes are bumps of known size."""

from functools import cache

import numpy as np
from scipy.spatial import KDTree

import risorius
from risorius.decode import read_video
from risorius.faces.points import IBUG_68
from risorius_training.rendering.head import (
    LEFT_EYE,
    MOUTH_LINE_Y,
    N_IDENTITIES,
    N_SKIN,
    N_VERTICES,
    RIGHT_EYE,
    Head,
)

JAW_CM = 3.0  # How far jawOpen lowers the jaw.
EYE_Y, LID_CM = 3.45, 0.35
# Where the shapes of one side act, how far they reach, and how they move the skin.
SIDED = {
    "browInnerUp": (1.5, 5.5, 1.2, 0, 0.6),
    "browOuterUp": (4.2, 5.5, 1.2, 0, 0.6),
    "browDown": (2.8, 5.5, 1.5, 0, -0.5),
    "cheekRaiser": (3.5, 1.5, 1.0, 0, 0.3),
    "cheekSquint": (3.5, 2.0, 1.0, 0, 0.1),
    "cheekPuff": (4.0, -2.5, 1.2, 0.4, 0),
    "noseSneer": (1.2, 0.0, 1.0, 0, 0.5),
    "mouthSmile": (2.5, -3.4, 1.2, 0.6, 0.9),
    "mouthDimple": (2.5, -3.4, 0.8, 0.3, 0),
    "mouthFrown": (2.5, -3.4, 1.0, 0, -0.5),
    "mouthStretch": (2.5, -3.4, 1.2, 0.6, -0.1),
    "mouthPress": (2.0, -3.4, 0.8, 0.1, 0),
}
# How far each moves the upper and the lower lid, or lip, upwards.
LIDS = {"eyeBlink": (-0.7, 0), "eyeWide": (0.2, 0), "eyeSquint": (0, 0.2), "eyeLookIn": (0, 0)}
LIDS |= {"eyeLookOut": (0, 0), "eyeLookUp": (0.1, 0), "eyeLookDown": (-0.2, 0)}
SIDED_LIPS = {"mouthUpperUp": (0.3, 0), "mouthLowerDown": (0, -0.3)}
LIPS = {"mouthShrugUpper": (0.5, 0), "mouthShrugLower": (0, 0.2), "mouthClose": (0, JAW_CM)}
LIPS |= {"mouthRollUpper": (-0.2, 0), "mouthRollLower": (0, 0.2), "mouthFunnel": (0.2, -0.2)}
SIDEWAYS = {"jawLeft": 1, "jawRight": -1, "mouthLeft": 1, "mouthRight": -1, "jawForward": 0}


@cache
def toy_head():
    neutral = np.zeros((N_VERTICES, 3), np.float32)
    triangles = [_sheet(neutral, 0, (152, 74), (-8, 8), (-10, 12))]
    for eye, x in (LEFT_EYE, 3.15), (RIGHT_EYE, -3.15):
        across, up = (x - 1.1, x + 1.1), (EYE_Y - LID_CM, EYE_Y + LID_CM)
        triangles.append(_sheet(neutral, eye.start, (10, 20), across, up, lift=0.9))
    identities = np.zeros((N_IDENTITIES, N_VERTICES, 3), np.float32)
    identities[0, :, 0] = 0.02 * neutral[:, 0]
    landmarks = KDTree(neutral[:N_SKIN, :2]).query(_outline_cm())[1]
    return Head(neutral, np.vstack(triangles), identities, _shapes(neutral), landmarks)


def _sheet(vertices, start, size, across, up, lift=0.0):
    x, y = np.meshgrid(np.linspace(*across, size[1]), np.linspace(*up, size[0]))
    z = lift + 10.8 - (x / 3.2) ** 2 - (y / 7) ** 2 + 2 * np.exp(-(x**2) - (y / 1.8) ** 2)
    vertices[start : start + x.size] = np.c_[x.ravel(), y.ravel(), z.ravel()]
    at = start + np.arange(x.size, dtype=np.int32).reshape(size)
    a, b, c, d = (part.ravel() for part in (at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]))
    return np.r_[np.c_[a, b, c], np.c_[a, c, d]]


def _outline_cm():
    """The sample's face, with its lids and inner lips put where the shapes expect them."""
    picture = next(read_video(risorius.SAMPLE_CLIP)).image
    (face,) = risorius.Analyzer().analyze(picture, outputs="landmarks")["faces"]
    points = np.array(face["landmarks"])[IBUG_68, :2]
    right, left = points[36:42].mean(axis=0), points[42:48].mean(axis=0)
    points = (points - (right + left) / 2) * [6.3, -6.3] / (left - right)[0] + [0, EYE_Y]
    points[[37, 38, 43, 44], 1], points[[40, 41, 46, 47], 1] = EYE_Y + LID_CM, EYE_Y - LID_CM
    points[61:64, 1], points[65:68, 1] = MOUTH_LINE_Y + 0.1, MOUTH_LINE_Y - 0.1
    return points


def _shapes(neutral):
    x, y, _ = neutral.T

    def bump(cx, cy, reach):
        return np.exp(-((np.hypot(x - cx, y - cy) / (1.5 * reach)) ** 4))

    def moved(weight, dx, dy):
        return np.c_[weight * dx, weight * dy, 0 * weight].astype(np.float32)

    lips, upper_lip = bump(0, MOUTH_LINE_Y, 1.8), y > MOUTH_LINE_Y
    shapes = {name: moved(lips, 0, np.where(upper_lip, *up)) for name, up in LIPS.items()}
    shapes |= {name: moved(lips, dx, 0) for name, dx in SIDEWAYS.items()}
    shapes["mouthPucker"] = moved(lips, -0.3 * x, 0)
    shapes["jawOpen"] = moved(~upper_lip * (np.abs(x) < 6.5), 0, -JAW_CM)
    for side, sign in ("_L", 1), ("_R", -1):
        for name, (cx, cy, reach, dx, dy) in SIDED.items():
            shapes[name + side] = moved(bump(sign * cx, cy, reach), sign * dx, dy)
        for name, up in LIDS.items():
            shapes[name + side] = moved(bump(sign * 3.15, EYE_Y, 0.9), 0, np.where(y > EYE_Y, *up))
        for name, up in SIDED_LIPS.items():
            shapes[name + side] = moved(lips, 0, np.where(upper_lip, *up))
    return dict(sorted(shapes.items()))

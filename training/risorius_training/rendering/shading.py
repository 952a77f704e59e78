"""Colouring the rasterised head."""

import math

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.jit import kernel

# The columns of the per-pixel surface. On skin, SPOT is the texel and how far a closing lid has
# smoothed it; on an eyeball, the offset from the line of sight; in the mouth, its darkness.
NORMAL, SPOT, BAKED, PART = 0, 3, 6, 7
# The rows of the palette.
LID, IRIS, TEETH = 0, 1, 2

_SKIN, _EYE_SOCKET, _TEETH, _EYEBALL = 0, 2, 4, 5
_IRIS_CM = 0.6


@kernel
def occlusion(depth: Floats, soft_depth: Floats, light: Floats, px_per_cm: float) -> Floats:
    """Per pixel: how sunken it is, and how far in the key light's shadow, both from 0 to 1."""
    height, width = depth.shape
    out = np.zeros((height, width, 2), np.float32)
    for y in range(height):
        for x in range(width):
            here = depth[y, x]
            if not math.isfinite(here):
                continue
            out[y, x, 0] = min(max(here - soft_depth[y, x], 0) * 1.6, 1)
            for reach in (0.35, 0.9, 1.8, 3.0):
                qx = int(x + 0.5 + light[0] * reach * px_per_cm)
                qy = int(y + 0.5 - light[1] * reach * px_per_cm)
                if 0 <= qx < width and 0 <= qy < height:
                    blocked = (here - light[2] * reach - depth[qy, qx]) * 3
                    out[y, x, 1] = max(out[y, x, 1], min(blocked, 1))
    return out


@kernel
def shade(
    canvas: Floats,
    nearest: Ints,
    surface: Floats,
    occluded: Floats,
    texture: Floats,
    relief: Floats,
    palette: Floats,
    light: Floats,
) -> None:
    """Paint the head on `canvas`. `light` is its direction, key share, gloss and sunken gain."""
    key, gloss = light[3], light[4]
    half = math.sqrt(2 + 2 * light[2])
    colour = np.empty(3, np.float32)
    for y in range(canvas.shape[0]):
        for x in range(canvas.shape[1]):
            if nearest[y, x] < 0:
                continue
            s = surface[y, x]
            part = int(s[PART] + 0.5)
            facing = s[NORMAL] * light[0] + s[NORMAL + 1] * light[1] + s[NORMAL + 2] * light[2]
            lit = 1 - 0.85 * occluded[y, x, 1]
            ambient = 0.62 + 0.3 * s[NORMAL + 2] + 0.14 * s[NORMAL + 1]
            level = (1 - key) * ambient + key * 1.15 * max(facing + 0.1, 0) * lit
            level *= 1 - light[5] * occluded[y, x, 0]
            shine = max((facing + s[NORMAL + 2]) / half, 0) ** 32 * lit * gloss
            if part == _SKIN:
                level *= _skin(colour, s, texture, relief, palette) / s[BAKED]
            elif part == _EYEBALL:
                shine = _eye(colour, s, palette, light)
                level *= 1 - 0.45 * occluded[y, x, 0]
            else:
                _inside(colour, part, palette)
                level, shine = (0.25 + 0.75 * level) * s[SPOT], 0.0
            for k in range(3):
                canvas[y, x, k] = colour[k] * level + 255 * shine


@kernel
def _skin(colour: Floats, s: Floats, texture: Floats, relief: Floats, palette: Floats) -> float:
    """Set `colour`, and return the gain that wrinkles give it."""
    u = min(max(s[SPOT], 0), texture.shape[1] - 1.001)
    v = min(max(s[SPOT + 1], 0), texture.shape[0] - 1.001)
    i, j = int(v), int(u)
    a, b = v - i, u - j
    for k in range(3):
        top = texture[i, j, k] + b * (texture[i, j + 1, k] - texture[i, j, k])
        bottom = texture[i + 1, j, k] + b * (texture[i + 1, j + 1, k] - texture[i + 1, j, k])
        value = top + a * (bottom - top)
        colour[k] = value + s[SPOT + 2] * (palette[LID, k] - value)
    top = relief[i, j] + b * (relief[i, j + 1] - relief[i, j])
    bottom = relief[i + 1, j] + b * (relief[i + 1, j + 1] - relief[i + 1, j])
    return float(top + a * (bottom - top))


@kernel
def _eye(colour: Floats, s: Floats, palette: Floats, light: Floats) -> float:
    """Set `colour`, and return the glint."""
    radius = math.hypot(s[SPOT], s[SPOT + 1])
    white = min(max((radius - _IRIS_CM) * 12 + 0.5, 0), 1)
    iris = min(max((radius - 0.2) * 12, 0.15), 1) * min(max((0.72 - radius) * 4, 0.4), 1)
    for k in range(3):
        sclera = (0.62 * palette[TEETH, 2] + 0.3 * palette[LID, k]) * (1.08 - 0.22 * radius)
        colour[k] = white * sclera + (1 - white) * iris * palette[IRIS, k]
    glint = math.hypot(s[SPOT] - 0.35 * light[0], s[SPOT + 1] - 0.35 * light[1])
    return float(max(1 - glint / 0.13, 0) * min(8 * light[4], 1))


@kernel
def _inside(colour: Floats, part: int, palette: Floats) -> None:
    if part == _TEETH:
        colour[:] = palette[TEETH]
    elif part == _EYE_SOCKET:
        colour[0], colour[1], colour[2] = (
            palette[LID, 0] * 0.8,
            palette[LID, 1] * 0.7,
            palette[LID, 2],
        )
    else:
        colour[0], colour[1], colour[2] = 100, 95, 175

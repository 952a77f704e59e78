"""Made-up people, each blended from several fitted skins and given habits of their own."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from risorius.arrays import Floats, Ints
from risorius_training.rendering.head import MOUTH_INSIDE, Head
from risorius_training.rendering.skins import TEXTURE_HEIGHT, TEXTURE_WIDTH, Skins, texture_grid_cm
from risorius_training.rendering.wrinkles import N_VARIANTS, WRINKLED

_X, _Y = texture_grid_cm()

# How faces differ at rest beyond the photos: a shape's spread, and its drift with age.
_AT_REST = {
    "cornerUp": (0.15, -0.3),
    "cornerOut": (0.15, 0.0),
    "browLift": (0.18, -0.3),
    "browSlant": (0.12, 0.0),
    "lipsThin": (0.12, 0.3),
    "eyeWide": (0.1, -0.25),
}
# How deep each of `WRINKLED` can be at rest in old age.
_ETCHED = {"AU01": 0.4, "AU02": 0.4, "AU04": 0.25, "AU06": 0.35, "AU07": 0.6, "AU10": 0.3}
_ETCHED |= {"AU12": 0.55, "AU15": 0.4, "AU17": 0.15}


@dataclass(frozen=True, eq=False)
class Person:
    vertices: Floats
    texture: Floats
    skin_colour: Floats
    iris_colour: Floats
    teeth_colour: Floats
    hair_colour: Floats
    etched: Floats  # Wrinkle amounts at rest, (len(WRINKLED), 1).
    wrinkling: Floats  # Wrinkle amounts at full intensity, likewise.
    wrinkle_variants: Ints  # (len(WRINKLED), 2)
    seed: int  # Of the habits of movement, and of what is worn.
    glasses: bool = False
    fringe: bool = False


def draw_person(
    rng: Generator, head: Head, shapes: dict[str, Floats], skins: Skins, *, plain: bool = False
) -> Person:
    """A `plain` person is an even blend of many, who looks like none of them."""
    chosen = rng.choice(len(skins.offsets), min(12 if plain else 4, len(skins.offsets)), False)
    age = 0.0 if plain else max(rng.uniform(-1, 1), 0.0)
    colour = skins.colours[chosen[0]].copy()
    if plain:
        vertices = head.neutral + skins.offsets[chosen].mean(axis=0)
        texture = skins.textures[chosen].mean(axis=0, dtype=np.float32)
        colour = skins.colours[chosen].mean(axis=0)
    else:
        vertices = _shape(rng, head, shapes, skins.offsets, chosen, age)
        if rng.random() < 0.2:
            colour *= rng.uniform(0.45, 0.9) ** np.array([1.15, 1.1, 0.9], np.float32)
        texture = _texture(rng, skins, chosen, colour)
    hair = rng.uniform(15, 110 + 90 * age) * np.array([rng.uniform(0.55, 1), 0.85, 1], np.float32)
    if not plain:
        _add_marks(rng, texture, hair, colour)
    etched = [_ETCHED.get(kind, 0.0) * (age + 0.15) * rng.uniform(0, 1.2) for kind in WRINKLED]
    variants = rng.integers(N_VARIANTS, size=(len(WRINKLED), 2))
    variants[:2] = variants[0, 0]
    return Person(
        vertices,
        texture,
        colour,
        skins.irises[chosen[0]] * np.float32(rng.uniform(0.6, 1.1)),
        (rng.uniform(170, 245) * np.array([rng.uniform(0.78, 0.96), 0.96, 1])).astype(np.float32),
        hair,
        np.array(etched)[:, None],
        rng.uniform(0.7, 1.5) * rng.uniform(0.5, 1.3, (len(WRINKLED), 1)),
        variants,
        int(rng.integers(2**31)),
        glasses=not plain and rng.random() < 0.17,
        fringe=not plain and rng.random() < 0.12,
    )


def _shape(
    rng: Generator, head: Head, shapes: dict[str, Floats], offsets: Floats, chosen: Ints, age: float
) -> Floats:
    """Mostly the first person's shape; weights of unit length keep the variety of real faces."""
    weights = rng.normal(0, 0.45, len(chosen))
    weights[0] = 1
    weights /= np.linalg.norm(weights)
    mean = offsets[:: max(len(offsets) // 16, 1)].mean(axis=0)
    vertices = head.neutral + mean
    vertices += np.tensordot(weights.astype(np.float32), offsets[chosen] - mean, 1)
    vertices += np.tensordot(rng.normal(0, 0.35, 20).astype(np.float32), head.identities[:20], 1)
    for name, (spread, drift) in _AT_REST.items():
        weight = float(rng.normal(drift * age, spread))
        for shape in (name, name + "_L", name + "_R"):
            if shape in shapes:
                vertices += weight * shapes[shape]
    if age == 0 and rng.random() < 0.3:
        _make_younger(vertices, rng.uniform(0.2, 1))
    vertices[MOUTH_INSIDE, 1] += rng.normal(-0.05, 0.12)
    return np.asarray(vertices)


def _make_younger(vertices: Floats, youth: float) -> None:
    """Children have a short lower face and a flat nose and brow."""
    x, y, z = vertices.T
    z -= 0.4 * youth * np.maximum(z - 9.6, 0) * np.clip(y + 2.5, 0, 1)
    x *= 1 - 0.12 * youth * np.clip(1 - y / 2, 0, 1) * np.exp(-((x / 5) ** 2))
    y -= 0.2 * youth * np.minimum(y - 2.8, 0)


def smooth_noise(rng: Generator, cells: int, size: tuple[int, int], channels: int = 1) -> Floats:
    """Noise of about unit spread and `cells` bumps a side; `size` is width, height."""
    coarse = rng.standard_normal((cells, cells, channels), np.float32)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def _texture(rng: Generator, skins: Skins, chosen: Ints, colour: Floats) -> Floats:
    """Two skins brought to one colour, each taking whole regions so that detail is not blurred."""
    first, second = (
        cv2.transform(skins.textures[i].astype(np.float32), np.diag(colour / skins.colours[i]))
        for i in chosen[:2]
    )
    slope = rng.choice([-0.5, 0.5, 0]) * (_Y - 1)
    share = np.clip(0.5 + slope + 0.7 * smooth_noise(rng, 3, (TEXTURE_WIDTH, TEXTURE_HEIGHT)), 0, 1)
    share = share.astype(np.float32)
    texture = cv2.blendLinear(first, second, share, 1 - share)
    return cv2.flip(texture, 1) if rng.random() < 0.5 else texture


def _blob(x: float, y: float, width: float, height: float) -> Floats:
    """A soft mark at ±x."""
    return np.asarray(
        np.exp(-(((np.abs(_X) - x) / width) ** 2)) * np.exp(-(((_Y - y) / height) ** 2))
    )


def _add_marks(rng: Generator, texture: Floats, hair: Floats, skin: Floats) -> None:
    """Blotches, shadowed eyes, lipstick, and perhaps a moustache or a beard."""
    size = (TEXTURE_WIDTH, TEXTURE_HEIGHT)
    if rng.random() < 0.25:  # Fair or sparse brows.
        fading = np.minimum(1.5 * _blob(3.3, 5.7, 2.6, 1.0), 1) * rng.uniform(0.3, 0.85)
        texture += fading[..., None] * (skin - texture)
    shade = 1 + rng.uniform(0, 0.05) * smooth_noise(rng, int(rng.integers(8, 60)), size)
    shade *= 1 - max(rng.uniform(-0.4, 0.45), 0) * _blob(3.2, rng.uniform(3, 4.2), 1.8, 1.0)
    shade *= 1 - max(rng.uniform(-1.2, 0.5), 0) * _blob(0, -3.4, 2.2, 0.8) ** 0.7
    texture *= shade[..., None]
    if rng.random() < 0.14:
        cover = 1.4 * _blob(1.0, -2.0, 1.7, 0.55)
        if rng.random() < 0.7:
            cover += 1.5 * _blob(0, -7, rng.uniform(2, 6), 1.8) + _blob(3.2, -4, 0.7, 1.8)
            cover += rng.integers(2) * _blob(6, -3, 1.8, 3)
        strands = smooth_noise(rng, 130, size)
        cover = np.clip(cover * rng.uniform(0.4, 1) * (1 + 0.3 * strands), 0, 0.92)
        texture += cover[..., None] * (hair - texture)

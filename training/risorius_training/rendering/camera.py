"""What a cheap camera, a tight crop and compression do to a picture."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from risorius.arrays import Floats, Image


@dataclass(frozen=True)
class Camera:
    scale: float = 1.0
    blur_px: float = 0.5
    gains: tuple[float, float, float] = (1.0, 1.0, 1.0)
    gamma: float = 1.0
    lift: float = 0.0
    saturation: float = 1.0
    noise: float = 1.0
    quality: int = 92
    enlarge: float = 1.0  # After the noise, as when a thumbnail is blown up.


def draw_camera(rng: Generator) -> Camera:
    small = rng.random() < 0.25
    scale = rng.uniform(0.28, 0.55) if small else min(rng.uniform(0.6, 1.2), 1)
    exposure = rng.uniform(0.4, 0.8) if rng.random() < 0.2 else rng.uniform(0.8, 1.35)
    blue, green, red = (exposure * np.exp(rng.normal(0, [0.13, 0.04, 0.07]))).tolist()
    return Camera(
        scale,
        rng.uniform(0.3, 0.8) if small or rng.random() < 0.85 else rng.uniform(0.8, 1.8),
        (blue, green, red),
        float(np.exp(rng.normal(0, 0.22))),
        max(rng.uniform(-30, 25), 0),
        0.0 if rng.random() < 0.25 else rng.uniform(0.6, 1.4),
        rng.uniform(0, 1) ** 2 * 6 * min(exposure, 1),
        int(rng.integers(65 if small else 45, 96)),
        rng.uniform(0.7, 1) / scale if small and rng.random() < 0.7 else 1.0,
    )


def photograph(rng: Generator, canvas: Floats, camera: Camera) -> bytes:
    """A float BGR `canvas` as the JPEG that `camera` would give."""
    image: Image = cv2.convertScaleAbs(cv2.max(canvas, 0.0), alpha=0.85)
    image = cv2.GaussianBlur(image, (0, 0), camera.blur_px + 0.35 * (1 / camera.scale - 1))
    image = cv2.resize(image, None, fx=camera.scale, fy=camera.scale)
    mixing = camera.saturation * np.eye(3) + (1 - camera.saturation) * np.array([0.11, 0.59, 0.3])
    image = cv2.transform(image, mixing * np.array(camera.gains) / 0.85)
    curve = camera.lift + (255 - camera.lift) * (np.arange(256) / 255) ** camera.gamma
    grain = rng.standard_normal((*image.shape[:2], 1), np.float32) * np.float32(camera.noise)
    image = np.clip(cv2.LUT(image, curve.astype(np.float32)) + grain, 0, 255).astype(np.uint8)
    if camera.enlarge != 1:
        zoom = camera.enlarge
        image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, camera.quality])[1].tobytes()


def crop_tightly(rng: Generator, canvas: Floats, outline: Floats) -> None:
    """Blank what lies outside a box around the 68 points `outline`, or outside their jaw."""
    low, high = outline.min(axis=0), outline.max(axis=0)
    size = high - low
    left, top = low - size * [rng.uniform(-0.06, 0.12), rng.uniform(0, 0.3)]
    right, bottom = high + size * [rng.uniform(-0.06, 0.12), rng.uniform(-0.08, 0.1)]
    corners = np.array([[left, top], [left, bottom], [right, bottom], [right, top]])
    if rng.random() < 0.45:
        jaw = outline[:17] + rng.normal(0, 0.012 * size[0], 2)
        jaw = jaw.mean(axis=0) + (jaw - jaw.mean(axis=0)) * rng.uniform(0.92, 1.04, 2)
        corners = np.vstack([[jaw[0, 0], top], jaw, [jaw[-1, 0], top]])
    outside = np.ones(canvas.shape[:2], np.uint8)
    cv2.fillPoly(outside, [corners.astype(np.int32)], 0)
    fill = np.full_like(canvas, 0 if rng.random() < 0.5 else rng.uniform(0, 255))
    cv2.copyTo(fill, outside, canvas)

import cv2
import numpy as np
import pytest
from scipy.ndimage import sobel

from portraits import scene
from risorius.faces import FaceFinder
from risorius.features import HOG, describe, patch_outlines
from risorius.features.hog import HEIGHT, WIDTH, aligned_face, alignment, hog


@pytest.fixture(scope="module")
def portrait():
    image = scene(("hopper", 240))
    return image, FaceFinder().find(image)[0]


def plain_hog(grey, patches):
    gx, gy = (sobel(grey.astype(float), axis, mode="nearest") for axis in (1, 0))
    angles = np.arange(8)[:, None, None] * np.pi / 8
    along = np.abs(gx * np.cos(angles) + gy * np.sin(angles))
    votes = np.maximum(along - np.hypot(gx, gy) * np.cos(np.pi / 8), 0)
    votes[:, :, [0, -1]] = 0
    blocks = votes.reshape(8, HEIGHT // 2, 2, WIDTH // 2, 2).sum(axis=(2, 4))

    def shares(start, length, n_blocks):
        edges, left = (start + length * np.arange(5)[:, None] / 4) / 2, np.arange(n_blocks)
        return np.clip(np.minimum(edges[1:], left + 1) - np.maximum(edges[:-1], left), 0, None)

    cells = np.array(
        [
            np.einsum("ry,dyx,cx->rcd", shares(y, h, HEIGHT // 2), blocks, shares(x, w, WIDTH // 2))
            * (16 / (w * h))
            for x, y, w, h in patches
        ]
    ).reshape(26, -1)
    contrast = cells.mean(axis=1, keepdims=True)
    return cells / ((contrast + contrast[16:].mean()) / 2 + 0.02)


def test_kernel_agrees_with_its_formula(portrait):
    image, face = portrait
    matrix, patches = alignment(face.landmarks, 1.0)
    patches[-1, :2] = -9.3, HEIGHT - 11.6  # Partly outside.
    grey, values = aligned_face(image, matrix), np.empty(3328, np.float32)
    hog(grey, patches, values)
    np.testing.assert_allclose(values**2, plain_hog(grey, patches).ravel(), rtol=1e-3, atol=1e-3)


def test_flat_picture_gives_zeros(portrait):
    image, face = portrait
    assert not describe(np.full_like(image, 90), face)[HOG].any()


def test_patches_are_centred_on_their_landmarks(portrait):
    _, face = portrait
    centres = patch_outlines(face.landmarks).mean(axis=1)
    np.testing.assert_allclose(centres[[16, 22, 23]], face.landmarks[[9, 61, 291], :2], atol=0.01)


def test_turning_and_enlarging_the_picture_changes_little(portrait):
    image, face = portrait
    matrix = cv2.getRotationMatrix2D((240, 120), 20, 3.5) + np.array([[0, 0, 200], [0, 0, 300]])
    turned = cv2.warpAffine(image, matrix, (900, 900), flags=cv2.INTER_CUBIC)
    other = describe(turned, FaceFinder().find(turned)[0])
    assert np.corrcoef(describe(image, face)[HOG], other[HOG])[0, 1] > 0.85

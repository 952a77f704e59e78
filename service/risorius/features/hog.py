"""Histograms of oriented gradients on the eye-aligned face (Nicolle 2016, 6.1)."""

import math

import cv2
import numpy as np

from risorius.arrays import Floats, Image
from risorius.faces.points import LEFT_EYE_CORNERS, RIGHT_EYE_CORNERS
from risorius.jit import kernel

WIDTH, HEIGHT = 96, 128
N_DIRECTIONS = 8
N_CELLS = 4  # Along each side of a patch, and patches along each side of the grid.
PATCH_LENGTH = N_CELLS * N_CELLS * N_DIRECTIONS

_EYE_SPAN = 46.0  # Between the eyes' centres, in aligned pixels.
EYE_ROW = 34.0
_EYE_CORNERS = np.array([*RIGHT_EYE_CORNERS, *LEFT_EYE_CORNERS])
_PATCH_SIDE = 28.0
# Each patch is centred between two landmarks: glabella, nose bridge, eyes, nasolabial folds,
# mouth corners, lips and chin.
_PATCH_POINTS = np.array(
    [
        [9, 9],
        [6, 197],
        [33, 145],
        [263, 374],
        [203, 205],
        [423, 425],
        [61, 61],
        [291, 291],
        [13, 14],
        [200, 199],
    ]
)
_N_GRID = N_CELLS * N_CELLS
N_PATCHES = _N_GRID + len(_PATCH_POINTS)

_ANGLES = np.arange(N_DIRECTIONS) * np.pi / N_DIRECTIONS
_COS, _SIN = np.cos(_ANGLES).astype(np.float32), np.sin(_ANGLES).astype(np.float32)
_REACH = np.float32(math.cos(math.pi / N_DIRECTIONS))
_NOISE_FLOOR = 0.02


@kernel
def alignment(landmarks: Floats, stretch: float) -> tuple[Floats, Floats]:
    """The (2, 3) map from aligned to picture pixels, and each patch's aligned x, y, width, height.

    The eyes' span is taken in 3D, so the face does not grow when the head turns. A face
    that is `stretch` times too long is shortened.
    """
    right = (landmarks[_EYE_CORNERS[0]] + landmarks[_EYE_CORNERS[1]]) / 2
    left = (landmarks[_EYE_CORNERS[2]] + landmarks[_EYE_CORNERS[3]]) / 2
    across = left - right
    scale = max(math.sqrt((across * across).sum()) / _EYE_SPAN, 1e-3)
    angle = math.atan2(across[1], across[0])
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    x = (left[0] + right[0]) / 2 - cos * WIDTH / 2 + sin * stretch * EYE_ROW
    y = (left[1] + right[1]) / 2 - sin * WIDTH / 2 - cos * stretch * EYE_ROW

    patches = np.empty((N_PATCHES, 4), np.float32)
    for i in range(_N_GRID):
        patches[i, 2], patches[i, 3] = WIDTH / N_CELLS, HEIGHT / N_CELLS
        patches[i, 0], patches[i, 1] = i % N_CELLS * patches[i, 2], i // N_CELLS * patches[i, 3]
    for i in range(_N_GRID, N_PATCHES):
        a, b = landmarks[_PATCH_POINTS[i - _N_GRID, 0]], landmarks[_PATCH_POINTS[i - _N_GRID, 1]]
        dx, dy = (a[0] + b[0]) / 2 - x, (a[1] + b[1]) / 2 - y
        patches[i, 0] = (cos * dx + sin * dy) / scale**2 - _PATCH_SIDE / 2
        patches[i, 1] = (cos * dy - sin * dx) / (stretch * scale**2) - _PATCH_SIDE / 2
        patches[i, 2] = patches[i, 3] = _PATCH_SIDE
    return np.array([[cos, -sin * stretch, x], [sin, cos * stretch, y]]), patches


def aligned_face(image: Image, matrix: Floats) -> Image:
    """The (HEIGHT, WIDTH) grey face. A large one is sampled twice as finely, against aliasing."""
    fine = 2 if math.hypot(matrix[0, 0], matrix[1, 0]) > 2.5 else 1
    if fine > 1:
        matrix = matrix @ np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]])
    face = cv2.warpAffine(
        image,
        matrix,
        (WIDTH * fine, HEIGHT * fine),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    grey = cv2.cvtColor(face, cv2.COLOR_BGR2GRAY)
    return cv2.resize(grey, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) if fine > 1 else grey


def patch_outlines(landmarks: Floats) -> Floats:
    """The four corners of each patch in the picture, (N_PATCHES, 4, 2)."""
    matrix, patches = alignment(landmarks, 1.0)
    corners = patches[:, None, :2] + patches[:, None, 2:] * [[0, 0], [1, 0], [1, 1], [0, 1]]
    return np.asarray(corners @ matrix[:, :2].T + matrix[:, 2])


@kernel
def hog(grey: Image, patches: Floats, out: Floats) -> None:
    """Fill `out` with N_PATCHES x 4 x 4 cells x 8 directions.

    A pixel with Sobel gradient g gives direction d the vote max(0, |g.d| - |g| cos(pi / 8)).
    Votes are pooled over blocks of 2x2 pixels, and a cell takes each block by the share that it
    covers, so that values move smoothly with the landmarks. A cell's value is the square root of
    its mean vote over a contrast: half its patch's mean, half that of all landmark patches.
    """
    integral = _integral_votes(grey)
    cells = out.reshape(N_PATCHES, PATCH_LENGTH)
    contrast = np.empty(N_PATCHES, np.float32)
    corners = np.empty((N_CELLS + 1, N_CELLS + 1, N_DIRECTIONS), np.float32)
    for p in range(N_PATCHES):
        _sample_corners(integral, patches[p], corners)
        per_pixel = N_CELLS * N_CELLS / (patches[p, 2] * patches[p, 3])
        for row in range(N_CELLS):
            for column in range(N_CELLS):
                for d in range(N_DIRECTIONS):
                    below = corners[row + 1, column + 1, d] - corners[row + 1, column, d]
                    above = corners[row, column + 1, d] - corners[row, column, d]
                    at = (row * N_CELLS + column) * N_DIRECTIONS + d
                    cells[p, at] = max(below - above, np.float32(0)) * per_pixel
        contrast[p] = cells[p].mean()
    overall = contrast[_N_GRID:].mean()
    for p in range(N_PATCHES):
        gain = np.float32(1 / ((contrast[p] + overall) / 2 + _NOISE_FLOOR))
        for i in range(PATCH_LENGTH):
            cells[p, i] = math.sqrt(cells[p, i] * gain)


@kernel
def _integral_votes(grey: Image) -> Floats:
    """Votes summed above and left of each block corner: (HEIGHT/2 + 1, WIDTH/2 + 1, directions)."""
    integral = np.zeros((HEIGHT // 2 + 1, WIDTH // 2 + 1, N_DIRECTIONS), np.float32)
    votes = np.zeros((N_DIRECTIONS, WIDTH), np.float32)  # Each column's sum down to this row.
    gx, gy = np.zeros(WIDTH, np.float32), np.zeros(WIDTH, np.float32)
    floor = np.zeros(WIDTH, np.float32)
    for y in range(HEIGHT):
        up, mid, down = grey[max(y - 1, 0)], grey[y], grey[min(y + 1, HEIGHT - 1)]
        for x in range(WIDTH - 2):
            rising = np.int32(up[x + 2]) - np.int32(down[x])
            falling = np.int32(down[x + 2]) - np.int32(up[x])
            sideways = np.int32(mid[x + 2]) - np.int32(mid[x])
            downward = np.int32(down[x + 1]) - np.int32(up[x + 1])
            gx[x + 1] = np.int32(falling + rising + 2 * sideways)
            gy[x + 1] = np.int32(falling - rising + 2 * downward)
        for x in range(WIDTH):
            floor[x] = _REACH * math.sqrt(gx[x] * gx[x] + gy[x] * gy[x])
        for d in range(N_DIRECTIONS):
            cos, sin = _COS[d], _SIN[d]
            for x in range(WIDTH):
                votes[d, x] += max(abs(cos * gx[x] + sin * gy[x]) - floor[x], np.float32(0))
        if y % 2:
            row = integral[y // 2 + 1]
            for x in range(WIDTH // 2):
                for d in range(N_DIRECTIONS):
                    row[x + 1, d] = row[x, d] + (votes[d, 2 * x] + votes[d, 2 * x + 1])
    return integral


@kernel
def _sample_corners(integral: Floats, patch: Floats, corners: Floats) -> None:
    """Interpolate the integral at the corners of a patch's cells."""
    for row in range(N_CELLS + 1):
        y = min(max((patch[1] + patch[3] * row / N_CELLS) / 2, 0), HEIGHT // 2)
        top = min(int(y), HEIGHT // 2 - 1)
        for column in range(N_CELLS + 1):
            x = min(max((patch[0] + patch[2] * column / N_CELLS) / 2, 0), WIDTH // 2)
            left = min(int(x), WIDTH // 2 - 1)
            fx, fy = np.float32(x - left), np.float32(y - top)
            for d in range(N_DIRECTIONS):
                a, b = integral[top, left, d], integral[top, left + 1, d]
                c, e = integral[top + 1, left, d], integral[top + 1, left + 1, d]
                above, below = a + fx * (b - a), c + fx * (e - c)
                corners[row, column, d] = above + fy * (below - above)

"""A small software rasteriser."""

import math

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.jit import kernel


@kernel
def rasterise(points: Floats, triangles: Ints, height: int, width: int) -> tuple[Ints, Floats]:
    """The nearest front-facing triangle at each pixel (-1 for none), and two weights and a depth.

    `points` are x right and y down in pixels, and depth. The weights are the barycentric
    coordinates of the triangle's second and third corners.
    """
    nearest = np.full((height, width), -1, np.int32)
    hits = np.full((height, width, 3), np.inf, np.float32)
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        ax, ay = points[a, 0], points[a, 1]
        bx, by, cx, cy = points[b, 0] - ax, points[b, 1] - ay, points[c, 0] - ax, points[c, 1] - ay
        area = bx * cy - by * cx
        if area >= 0:
            continue
        left = max(math.ceil(ax + min(bx, cx, 0)), 0)
        right = min(math.floor(ax + max(bx, cx, 0)), width - 1)
        top = max(math.ceil(ay + min(by, cy, 0)), 0)
        bottom = min(math.floor(ay + max(by, cy, 0)), height - 1)
        for y in range(top, bottom + 1):
            for x in range(left, right + 1):
                u = ((x - ax) * cy - (y - ay) * cx) / area
                v = (bx * (y - ay) - by * (x - ax)) / area
                if u < -1e-4 or v < -1e-4 or u + v > 1 + 1e-4:
                    continue
                depth = (1 - u - v) * points[a, 2] + u * points[b, 2] + v * points[c, 2]
                if depth < hits[y, x, 2]:
                    nearest[y, x] = t
                    hits[y, x, 0], hits[y, x, 1], hits[y, x, 2] = u, v, depth
    return nearest, hits


@kernel
def interpolate(values: Floats, triangles: Ints, nearest: Ints, hits: Floats) -> Floats:
    """Per-vertex `values` at each pixel, and 0 where no triangle is."""
    out = np.zeros((nearest.shape[0], nearest.shape[1], values.shape[1]), np.float32)
    for y in range(nearest.shape[0]):
        for x in range(nearest.shape[1]):
            t = nearest[y, x]
            if t >= 0:
                a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
                u, v = hits[y, x, 0], hits[y, x, 1]
                for k in range(values.shape[1]):
                    out[y, x, k] = (1 - u - v) * values[a, k] + u * values[b, k] + v * values[c, k]
    return out


@kernel
def vertex_normals(vertices: Floats, triangles: Ints) -> Floats:
    normals = np.zeros_like(vertices)
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        for k in range(3):
            i, j = (k + 1) % 3, (k + 2) % 3
            part = (vertices[b, i] - vertices[a, i]) * (vertices[c, j] - vertices[a, j])
            part -= (vertices[b, j] - vertices[a, j]) * (vertices[c, i] - vertices[a, i])
            normals[a, k] += part
            normals[b, k] += part
            normals[c, k] += part
    for i in range(len(normals)):
        length = math.sqrt(normals[i, 0] ** 2 + normals[i, 1] ** 2 + normals[i, 2] ** 2) + 1e-12
        for k in range(3):
            normals[i, k] /= length
    return normals

"""The table that OpenFace 2's FeatureExtraction writes, less its shape parameters.

Its axes are the camera's: x to the picture's right, y down, z away. Our angles are taken from
the line between the face and the camera, so they are turned by that line's direction.
"""

import math
from collections.abc import Iterator
from itertools import chain, groupby
from operator import add, itemgetter

import numpy as np

from risorius.arrays import Floats
from risorius.faces.points import LEFT_EYE_CORNERS, RIGHT_EYE_CORNERS
from risorius.files.analysis import FileResult
from risorius.files.tables.columns import TableRow, output_groups, shortest, values
from risorius.files.tables.openface_points import CENTRES, EYES, FACE, POINTS, USED
from risorius.options import Options
from risorius.pipeline.events import PRESENT
from risorius.pipeline.model import Model
from risorius.results import FaceResult, Gaze, Pose

_INTENSITY_AUS = (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26, 45)
_PRESENCE_AUS = sorted((*_INTENSITY_AUS, 28))
_OUTER_EYE_SPAN_MM = 90.0  # An adult's, roughly; distances are no better than this guess.
_OUTER_CORNERS = RIGHT_EYE_CORNERS[0], LEFT_EYE_CORNERS[0]
_USED_OF = itemgetter(*USED)


class OpenFaceColumns:
    """Values have OpenFace's decimals. Columns that it lacks come after its own, as in ours."""

    def __init__(self, model: Model, options: Options, *, with_source: bool) -> None:
        self._one_face = options.max_faces == 1
        self._with_source = with_source
        self._with_gaze = "gaze" in model.outputs
        self._intensity = [au for n in _INTENSITY_AUS if (au := f"AU{n:02}") in model.targets]
        self._presence = [au for n in _PRESENCE_AUS if (au := f"AU{n:02}") in model.targets]
        self._extras = output_groups(model, options.outputs)
        needed = ("landmarks", "gaze") if self._with_gaze else ("landmarks",)
        self.options = Options.parse({**dict(options), "outputs": options.outputs + needed})
        gaze = {f"gaze_{eye}_{axis}": 6 for eye in (0, 1) for axis in "xyz"}
        decimals: dict[str, int | None] = {
            **({**gaze, "gaze_angle_x": 3, "gaze_angle_y": 3} if self._with_gaze else {}),
            **{f"eye_lmk_{axis}_{i}": 1 for axis in "xyXYZ" for i in range(len(POINTS[EYES]))},
            **{f"pose_{kind}{axis}": n for kind, n in (("T", 1), ("R", 3)) for axis in "xyz"},
            **{f"{axis}_{i}": 1 for axis in "xyXYZ" for i in range(len(POINTS[FACE]))},
            **{f"{au}_r": 2 for au in self._intensity},
            **{f"{au}_c": 2 for au in self._presence},
            **{name: None for group in self._extras for name in group.names},
        }
        self.n_numbers = len(decimals)
        # Most numbers are rounded already, and the shortest form of tenths has one decimal.
        self._runs: list[tuple[slice, bytes | None]] = []
        start = 0
        for n, run in groupby(decimals.values()):
            count = len(list(run))
            pattern = None if n in (1, None) else ",".join([f"%.{n}f"] * count).encode()
            self._runs.append((slice(start, start + count), pattern))
            start += count
        first = ["frame", "face_id", "timestamp", "confidence", "success"]
        last = ["source"] if with_source else []
        self.columns: dict[str, type] = dict.fromkeys([*first, *decimals, *last], str)

    def rows(self, result: FileResult) -> Iterator[TableRow]:
        frame, timestamp = result["frame"] + 1, f"{result['timestamp']:.3f}"
        source = (result["source"],) if self._with_source else ()
        for face in result["faces"]:
            first = [frame, 0 if self._one_face else face["id"], timestamp]
            first += [f"{face['confidence']:.2f}", 1]
            yield TableRow(first, self._of(face, result["size"]), source)
        if not result["faces"]:
            yield TableRow(
                [frame, 0 if self._one_face else None, timestamp, "0.00", 0], None, source
            )

    def text(self, numbers: list[float]) -> bytes:
        return b",".join(
            pattern % tuple(numbers[run]) if pattern else shortest(numbers[run])
            for run, pattern in self._runs
        )

    def _of(self, face: FaceResult, size: list[int]) -> list[float]:
        landmarks = np.fromiter(chain(*_USED_OF(face["landmarks"])), float).reshape(-1, 3)
        pixels = POINTS @ landmarks  # Too small for BLAS to start threads.
        mm = in_space(pixels, [face["landmarks"][i] for i in _OUTER_CORNERS], *size)
        points = np.hstack([pixels[:, :2], mm]).round(1)
        position, *irises = (CENTRES @ mm).tolist()
        aus = face["aus"]
        return [
            *(_gaze_values(face["gaze"], irises) if self._with_gaze else ()),
            *points[EYES].T.ravel().tolist(),
            *(round(along, 1) for along in position),
            *head_angles(face["pose"], line_of_sight(position)),
            *points[FACE].T.ravel().tolist(),
            *(aus[au] for au in self._intensity),
            # Rounded first, so that presence agrees with the intensity as it is written.
            *(round(aus[au], 2) >= PRESENT for au in self._presence),
            *values(self._extras, face),
        ]


def in_space(pixels: Floats, outer_corners: list[list[float]], width: int, height: int) -> Floats:
    """Millimetres, with the focal length that OpenFace guesses from the picture's size."""
    focal_px = (500 * width / 640 + 500 * height / 480) / 2
    mm_a_pixel = _OUTER_EYE_SPAN_MM / math.dist(*outer_corners)
    depth = (pixels[:, 2:] + (focal_px - sum(z for *_, z in outer_corners) / 2)) * mm_a_pixel
    mm: Floats = (pixels - (width / 2, height / 2, 0)) * (depth / focal_px)
    mm[:, 2:] = depth
    return mm


def line_of_sight(position: list[float]) -> Floats:
    """The rotation Ry Rx that takes the camera's axis to the line through `position`."""
    x, y, z = position
    (cy, sy), (cx, sx) = _cos_sin(math.atan2(x, z)), _cos_sin(-math.atan2(y, math.hypot(x, z)))
    return np.array([[cy, sy * sx, sy * cx], [0, cx, -sx], [-sy, cy * sx, cy * cx]])


def head_angles(pose: Pose, sight: Floats) -> tuple[float, float, float]:
    """Radians, such that the head's rotation is Rx Ry Rz. Ours is Rz Rx Ry."""
    angles = -pose["pitch"], -pose["yaw"], pose["roll"]
    (cx, sx), (cy, sy), (cz, sz) = map(_cos_sin, map(math.radians, angles))
    ours = [
        [cz * cy - sz * sx * sy, -sz * cx, cz * sy + sz * sx * cy],
        [sz * cy + cz * sx * sy, cz * cx, sz * sy - cz * sx * cy],
        [-cx * sy, sx, cx * cy],
    ]
    r = (sight @ ours).tolist()
    yaw = math.atan2(r[0][2], math.hypot(r[0][0], r[0][1]))
    return math.atan2(-r[1][2], r[2][2]), yaw, math.atan2(-r[0][1], r[0][0])


def gaze_vector(gaze: Gaze, sight: Floats) -> list[float]:
    (cy, sy), (cp, sp) = _cos_sin(math.radians(gaze["yaw"])), _cos_sin(math.radians(gaze["pitch"]))
    vector: list[float] = (sight @ (sy * cp, -sp, -cy * cp)).tolist()
    return vector


def _gaze_values(gaze: Gaze, irises: list[list[float]]) -> list[float]:
    """Each eye's vector, and their mean's angles in radians: positive to the right, and down."""
    first, second = (gaze_vector(gaze, line_of_sight(iris)) for iris in irises)
    x, y, z = map(add, first, second)
    return [*first, *second, math.atan2(x, -z), math.atan2(y, -z)]


def _cos_sin(angle: float) -> tuple[float, float]:
    return math.cos(angle), math.sin(angle)

"""The table that OpenFace 2's FeatureExtraction writes, as far as we can fill it.

Its axes are the camera's: x to the picture's right, y down, z away. Our angles are taken from
the line between the face and the camera, so they are turned by that line's direction.
"""

import math
from collections.abc import Iterator

import numpy as np

from risorius.arrays import Floats
from risorius.faces.points import IBUG_68, LEFT_EYE_CORNERS, RIGHT_EYE_CORNERS
from risorius.files.analysis import FileResult
from risorius.files.tables.columns import Row, output_groups, values
from risorius.options import Options
from risorius.pipeline.events import PRESENT
from risorius.pipeline.model import Model
from risorius.results import FaceResult, Gaze, Pose

_INTENSITY_AUS = (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26, 45)
_PRESENCE_AUS = sorted((*_INTENSITY_AUS, 28))
_OUTER_EYE_SPAN_MM = 90.0  # An adult's, roughly; distances are no better than this guess.
_POINTS: list[int] = IBUG_68.tolist()


class OpenFaceColumns:
    """Values are text, with OpenFace's decimals. Columns that it lacks come after its own."""

    def __init__(self, model: Model, options: Options, *, with_source: bool) -> None:
        self._one_face = options.max_faces == 1
        self._with_source = with_source
        self._with_gaze = "gaze" in model.outputs
        self._intensity = [au for n in _INTENSITY_AUS if (au := f"AU{n:02}") in model.targets]
        self._presence = [au for n in _PRESENCE_AUS if (au := f"AU{n:02}") in model.targets]
        self._extras = output_groups(model, options.outputs)
        needed = ("landmarks", "gaze") if self._with_gaze else ("landmarks",)
        self.options = Options.parse({**dict(options), "outputs": options.outputs + needed})
        self._measures = [
            *(["gaze_angle_x", "gaze_angle_y"] if self._with_gaze else []),
            *(f"pose_{kind}{axis}" for kind in "TR" for axis in "xyz"),
            *(f"{axis}_{i}" for axis in "xy" for i in range(len(_POINTS))),
            *(f"{au}_r" for au in self._intensity),
            *(f"{au}_c" for au in self._presence),
            *(name for group in self._extras for name in group.names),
        ]
        first = ["frame", "face_id", "timestamp", "confidence", "success"]
        last = ["source"] if with_source else []
        self.columns: dict[str, type] = dict.fromkeys(first + self._measures + last, str)

    def rows(self, result: FileResult) -> Iterator[Row]:
        frame, timestamp = result["frame"] + 1, f"{result['timestamp']:.3f}"
        source = [result["source"]] if self._with_source else []
        for face in result["faces"]:
            first = [frame, 0 if self._one_face else face["id"], timestamp]
            yield [*first, f"{face['confidence']:.2f}", 1, *self._of(face, result["size"]), *source]
        if not result["faces"]:
            first = [frame, 0 if self._one_face else None, timestamp]
            yield [*first, "0.00", 0, *[None] * len(self._measures), *source]

    def _of(self, face: FaceResult, size: list[int]) -> list[str]:
        landmarks = face["landmarks"]
        points = [landmarks[i] for i in _POINTS]
        eye_span_px = math.dist(landmarks[RIGHT_EYE_CORNERS[0]], landmarks[LEFT_EYE_CORNERS[0]])
        position = head_position(np.mean(points, axis=0), eye_span_px, *size)
        sight = line_of_sight(position)
        gaze = gaze_angles(face["gaze"], sight) if self._with_gaze else ()
        aus = face["aus"]
        return [
            *(f"{angle:.3f}" for angle in gaze),
            *(f"{mm:.1f}" for mm in position),
            *(f"{angle:.3f}" for angle in head_angles(face["pose"], sight)),
            *(f"{point[axis]:.1f}" for axis in (0, 1) for point in points),
            *(f"{aus[au]:.2f}" for au in self._intensity),
            # Rounded first, so that presence agrees with the intensity as it is written.
            *("1.00" if round(aus[au], 2) >= PRESENT else "0.00" for au in self._presence),
            *(f"{value:.4f}" for value in values(self._extras, face)),
        ]


def head_position(centre_px: Floats, eye_span_px: float, width: int, height: int) -> list[float]:
    """Millimetres, with the focal length that OpenFace guesses from the picture's size."""
    focal_px = (500 * width / 640 + 500 * height / 480) / 2
    ray_px = centre_px[0] - width / 2, centre_px[1] - height / 2, focal_px
    return [float(value) * _OUTER_EYE_SPAN_MM / eye_span_px for value in ray_px]


def line_of_sight(position: list[float]) -> Floats:
    """The rotation that takes the camera's axis to the line through `position`."""
    x, y, z = position
    return _turn(1, math.atan2(x, z)) @ _turn(0, -math.atan2(y, math.hypot(x, z)))


def head_angles(pose: Pose, sight: Floats) -> tuple[float, float, float]:
    """Radians, such that the head's rotation is Rx Ry Rz."""
    r = sight @ _turn(2, math.radians(pose["roll"])) @ _turn(0, -math.radians(pose["pitch"]))
    r = r @ _turn(1, -math.radians(pose["yaw"]))
    yaw = math.atan2(r[0, 2], math.hypot(r[0, 0], r[0, 1]))
    return math.atan2(-r[1, 2], r[2, 2]), yaw, math.atan2(-r[0, 1], r[0, 0])


def gaze_angles(gaze: Gaze, sight: Floats) -> tuple[float, float]:
    """Radians; positive to the picture's right, and down."""
    yaw, pitch = math.radians(gaze["yaw"]), math.radians(gaze["pitch"])
    x, y, z = -(sight @ _turn(1, -yaw) @ _turn(0, -pitch))[:, 2]
    return math.atan2(x, -z), math.atan2(y, -z)


def _turn(axis: int, angle: float) -> Floats:
    """The right-handed rotation about one axis."""
    a, b = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.eye(3)
    matrix[a, a] = matrix[b, b] = math.cos(angle)
    matrix[a, b], matrix[b, a] = -math.sin(angle), math.sin(angle)
    return matrix

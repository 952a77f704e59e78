"""When a result should not be trusted."""

from risorius.faces import Face
from risorius.faces.points import INNER_49
from risorius.features.descriptor import POSE, Description
from risorius.pipeline.regression import Prediction
from risorius.results import Flag

MIN_EYE_SPAN_PX = 20
MAX_YAW_DEG = 40
MAX_PITCH_DEG = 30
MIN_BRIGHTNESS, MAX_BRIGHTNESS = 20, 220
MAX_SQUARED_DISTANCE = 9.0
# Raised when the encoder's output of the same name passes the limit.
LEARNED_FLAGS: tuple[Flag, ...] = ("blurred", "covered")
LEARNED_LIMIT = 0.5


def picture_flags(size: tuple[int, int], face: Face, description: Description) -> list[Flag]:
    """`face` is in the pixels of the whole frame, of this width and height."""
    yaw, pitch, _ = description.descriptor[POSE].tolist()
    flags: list[Flag] = []
    if description.eye_span_px < MIN_EYE_SPAN_PX:
        flags.append("too_small")
    if abs(yaw) > MAX_YAW_DEG or abs(pitch) > MAX_PITCH_DEG:
        flags.append("turned_away")
    if description.brightness < MIN_BRIGHTNESS:
        flags.append("too_dark")
    if description.brightness > MAX_BRIGHTNESS:
        flags.append("too_bright")
    if _leaves_frame(size, face):
        flags.append("out_of_frame")
    return flags


def model_flags(prediction: Prediction, flags_at: dict[Flag, int]) -> list[Flag]:
    flags = [flag for flag, at in flags_at.items() if prediction.learned[at] > LEARNED_LIMIT]
    if prediction.distances.max() > MAX_SQUARED_DISTANCE:
        flags.append("unfamiliar")
    return flags


def _leaves_frame(size: tuple[int, int], face: Face) -> bool:
    """Whether any of the brows, eyes, nose or lips is outside the picture."""
    width, height = size
    x, y, box_width, box_height = face.box
    if min(x, y, width - x - box_width, height - y - box_height) >= 0:
        return False
    points = face.landmarks[INNER_49, :2]
    return bool(((points < 0) | (points > (width, height))).any())

"""Which window of a frame its faces need, and whether a window has held them."""

import math
from collections.abc import Iterable

from risorius.decode.window import FramePart, FrameWindow
from risorius.faces.face import Face

_STEP = 16  # JPEG's and video's blocks.
_READ_BEYOND = 0.15  # How far outside a face's box, in sides, it is described and recognised.
# Around the mesh's crop, in sides of the face. A client sends its region some frames later; at
# hand, the whole frame can be had as soon as the window proves too small.
REMOTE_MARGIN, MARGIN_AT_HAND = 0.25, 0.05


def window_around(
    faces: Iterable[Face], zoom: int, margin: float, shrink: int, size: tuple[int, int]
) -> FrameWindow | None:
    """For faces that were found `zoom` times smaller. It can be cut `shrink` times smaller."""
    left = top = math.inf
    right = bottom = -math.inf
    for face in faces:
        x, y, side, angle = face.square
        reach = side / 2 * (abs(math.cos(angle)) + abs(math.sin(angle))) + margin * face.box.side
        left, right = min(left, x - reach), max(right, x + reach)
        top, bottom = min(top, y - reach), max(bottom, y + reach)
    step = _STEP * shrink
    x, y = max(int(left * zoom // step) * step, 0), max(int(top * zoom // step) * step, 0)
    width = min(math.ceil((right + 1) * zoom / step) * step, size[0]) - x
    height = min(math.ceil((bottom + 1) * zoom / step) * step, size[1]) - y
    return FrameWindow(x, y, width, height) if width > 0 and height > 0 else None


def holds(part: FramePart, face: Face) -> bool:
    """Whether the part has all that the frame has of a face, which is in the part's pixels."""
    image, window, _, (frame_width, frame_height) = part
    x, y, width, height = face.box
    beyond = _READ_BEYOND * max(width, height)
    return (
        (x >= beyond or not window.x)
        and (y >= beyond or not window.y)
        and (x + width + beyond <= image.shape[1] or window.x + window.width == frame_width)
        and (y + height + beyond <= len(image) or window.y + window.height == frame_height)
    )

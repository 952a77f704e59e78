"""Which face a user means by an id or by a place in the picture."""

import math
from collections.abc import Mapping, Sequence

from risorius.faces.crop import Box
from risorius.options import FaceChoice

_FAR_SIDE = 0.1  # Of the picture's width or height, past its centre.


def choose_face(
    choice: FaceChoice, boxes: Mapping[int, Sequence[float]], size: Sequence[int]
) -> int | None:
    """The id among `boxes`, if any fits. `size` is the picture's width and height.

    A lone face on the right is not "the left one": that person may be yet to come.
    """
    if isinstance(choice, int):
        return choice if choice in boxes else None
    if not boxes:
        return None
    distances = {face_id: _distance(choice, Box(*box), size) for face_id, box in boxes.items()}
    nearest = min(distances, key=distances.__getitem__)
    is_a_side = choice not in ("middle", "largest")
    return None if is_a_side and len(boxes) == 1 and distances[nearest] > _FAR_SIDE else nearest


def _distance(place: str, box: Box, size: Sequence[int]) -> float:
    x, y = (at / max(side, 1) - 0.5 for at, side in zip(box.centre, size, strict=True))
    sides = {"left": x, "right": -x, "top": y, "bottom": -y}
    return (sides | {"middle": math.hypot(x, y), "largest": -box.side})[place]

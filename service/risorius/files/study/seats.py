"""Which of a recording's faces a row of the sheet means."""

from collections.abc import Mapping, Sequence

import numpy as np

from risorius.faces.choice import choose_face
from risorius.faces.crop import Box
from risorius.files.summaries.trace import Trace
from risorius.options import FaceChoice

FACES_TO_CHOOSE_FROM = 4  # At least this many are followed where a row chooses one.
_GLIMPSE = 0.2  # Whoever is seen less than this share of the longest stay only passed by.


def chosen_face(
    choice: FaceChoice | None,
    counts: Mapping[int, int],
    boxes: Mapping[int, Sequence[float]],
    size: Sequence[int],
) -> int | None:
    """By the frames that each face is seen in, and its usual box. No choice: the one seen most."""
    if choice is None or isinstance(choice, int):
        longest = max(counts, key=counts.__getitem__, default=None)
        return longest if choice is None else choice if choice in counts else None
    return choose_face(choice, {face_id: boxes[face_id] for face_id in _stayers(counts)}, size)


class Seats:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        stayers = _stayers({face_id: len(face) for face_id, face in trace.faces.items()})
        self._usual = {face_id: trace.faces[face_id].usual_box() for face_id in stayers}

    def faces(self, choice: FaceChoice | None, frames: range) -> list[int]:
        """The chosen face, and whoever else takes its place within `frames`."""
        trace = self._trace
        if choice is None or isinstance(choice, int):
            return [face_id for face_id in trace.faces if choice in (None, face_id)]
        seen = {i: part for i, face in trace.faces.items() if len(part := face.within(frames))}
        boxes = {face_id: part.usual_box() for face_id, part in seen.items()}
        here = _stayers({face_id: len(part) for face_id, part in seen.items()})
        # With those who are away just now, so that their neighbours do not move up.
        seated = self._usual | {face_id: boxes[face_id] for face_id in here}
        if (chosen := choose_face(choice, seated, trace.size)) is None:
            return []
        there = (i for i in seen if i == chosen or Box(*boxes[i]).overlap(Box(*seated[chosen])) > 0)
        return [face_id for face_id in there if face_id == chosen or self._apart(face_id, chosen)]

    def _apart(self, *pair: int) -> bool:
        """Whether two faces are hardly ever in view together."""
        first, second = (self._trace.faces[face_id].frames for face_id in pair)
        return bool(np.isin(first, second).sum() <= _GLIMPSE * min(len(first), len(second)))


def _stayers(counts: Mapping[int, int]) -> list[int]:
    least = _GLIMPSE * max(counts.values(), default=0)
    return [face_id for face_id, count in counts.items() if count >= least]

"""What a stream keeps when its tracker is lost with a worker or a connection."""

from collections import deque
from collections.abc import Sequence

from risorius.options import MAX_FACES, FaceChoice
from risorius.protocol import BaselineData


class Carryover:
    """A new tracker cannot tell who was who, so its ids start at `next_face_id`.

    The `baselines` are given to it without ids, and each finds its person again.
    """

    def __init__(self, max_faces: int = 1) -> None:
        self._max_faces = max_faces
        self.reset()

    def reset(self) -> None:
        self.everyone: BaselineData | None = None
        self.next_face_id = 0
        self._given: deque[tuple[int | None, BaselineData]] = deque(maxlen=MAX_FACES)
        self._personal: dict[int, BaselineData] = {}
        self._in_view: Sequence[int] = ()

    def see(self, face_ids: Sequence[int]) -> None:
        self._in_view = face_ids
        if face_ids:
            self.next_face_id = max(self.next_face_id, max(face_ids) + 1)

    @property
    def baselines(self) -> list[BaselineData]:
        """Oldest first, as a later one replaces an earlier one of the same person."""
        return [baseline for _, baseline in self._given]

    def give(self, baseline: BaselineData, face: FaceChoice | None) -> None:
        face_id = face if isinstance(face, int) else None
        for entry in list(self._given):
            if entry[1] == baseline or (face_id is not None and entry[0] == face_id):
                self._given.remove(entry)
        self._given.append((face_id, baseline))
        if face_id is None:
            self.everyone, self._personal = baseline, {}
        elif self._max_faces == 1:
            self._personal = {face_id: baseline}

    def hand_over(self) -> BaselineData | None:
        """The baseline of the face that was in view, which passes to the next id."""
        baseline = self._personal.get(self._in_view[0]) if self._in_view else None
        if baseline is not None:
            self._personal, self._in_view = {self.next_face_id: baseline}, (self.next_face_id,)
        return baseline
